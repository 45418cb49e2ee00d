//! `index.html` and `junit.xml`: a whole folder at a glance.

use super::plot::Plot;
use super::render;
use crate::{Folder, SubjectTally, Tally};
use minijinja::{Value, context};
use spvhunt_checker::{KnownFindings, Outcome};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const REASONS_SHOWN: usize = 5;
/// A subject that judged less than this share of its cases gets a warning.
const HEALTHY_SHARE: f64 = 0.5;

pub(crate) fn overview(folder: &Folder, known: &KnownFindings) -> (String, String) {
    let summary = folder.summary();
    let findings = folder.findings().map(|(path, finding)| {
        context! {
            id => path.file_name().map(|name| name.to_string_lossy()),
            assembly => std::fs::read_to_string(path.join("reduced.spvasm")).unwrap_or_default(),
            known => finding.standing(known).known(),
            ..Value::from_serialize(finding)
        }
    });
    let all = || folder.findings().map(|(_, finding)| finding);
    let context = context! {
        summary,
        duration => duration(summary.seconds),
        findings => findings.collect::<Vec<_>>(),
        subjects => summary.subjects.iter().map(|(name, tally)| subject(name, tally)).collect::<Vec<_>>(),
        finding_subjects => all().map(|finding| &finding.subject).collect::<BTreeSet<_>>(),
        kinds => all().map(|finding| finding.kind).collect::<BTreeSet<_>>(),
        verdict_names => Outcome::NAMES,
        plots => plots(&summary, all().map(|finding| finding.found_after_seconds).collect()),
    };
    (
        render("index.html", include_str!("../../templates/index.html"), context.clone()),
        render("junit.xml", include_str!("../../templates/junit.xml"), context),
    )
}

fn subject(name: &str, tally: &SubjectTally) -> Value {
    let percent = |count: u64| 100.0 * count as f64 / tally.cases.max(1) as f64;
    let verdicts = Outcome::NAMES.iter().zip(tally.verdicts());
    let verdicts =
        verdicts.map(|(name, count)| context! { name, count, percent => percent(count) });
    let mut reasons: Vec<_> = tally.reasons.iter().collect();
    reasons.sort_by_key(|(_, count)| Reverse(**count));
    reasons.truncate(REASONS_SHOWN);
    context! {
        name,
        tally,
        reasons,
        verdicts => verdicts.collect::<Vec<_>>(),
        tests_little => percent(tally.pass + tally.finding) < 100.0 * HEALTHY_SHARE,
    }
}

fn plots(summary: &Tally, mut found_after: Vec<f64>) -> [Plot; 3] {
    found_after.sort_by(f64::total_cmp);
    let steps =
        found_after.into_iter().zip(0..).flat_map(|(at, before)| [(at, before), (at, before + 1)]);
    let history = summary.history.iter();
    let cases = history.clone().map(|moment| (moment.seconds, moment.cases));
    let features = history.map(|moment| (moment.seconds, moment.features as u64));
    let end = summary.seconds;
    [
        Plot::new("Cases", cases.chain([(end, summary.cases)]).collect(), end),
        Plot::new("Features", features.chain([(end, summary.features as u64)]).collect(), end),
        Plot::new("Findings", steps.collect(), end),
    ]
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
