//! `index.html` and `junit.xml`: a whole folder at a glance.

use super::plot::Trend;
use super::{render, rows};
use crate::{Folder, SubjectTally};
use minijinja::{Value, context};
use spvhunt_case::FileError;
use spvhunt_checker::{Kind, KnownFindings, Outcome};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const REASONS_SHOWN: usize = 5;
/// A subject that judged less than this share of its cases gets a warning.
const HEALTHY_SHARE: f64 = 0.5;

/// Also brings up to date the archives that the page links to.
pub(crate) fn overview(
    folder: &Folder,
    known: &KnownFindings,
) -> Result<(String, String), FileError> {
    let summary = folder.summary();
    let mut all =
        Vec::from_iter(folder.findings().map(|(path, it)| (path, it, it.standing(known))));
    // A wrong result goes unnoticed by users, so it matters most.
    all.sort_by_key(|(_, it, standing)| (standing.known().is_some(), it.kind != Kind::WrongResult));
    let rows = all.iter().map(|(path, it, standing)| rows::finding(folder, path, it, *standing));
    let first_seen = |is_new: bool| {
        let these = all.iter().filter(|(.., standing)| standing.known().is_none() == is_new);
        these.map(|(_, finding, _)| finding.found_after_seconds).collect()
    };
    let context = context! {
        summary,
        duration => duration(summary.seconds),
        findings => rows.collect::<Result<Vec<_>, _>>()?,
        unconfirmed => rows::unconfirmed(folder)?,
        waiting => folder.waiting_count()?,
        subjects => Vec::from_iter(summary.subjects.iter().map(|(name, it)| subject(name, it))),
        finding_subjects => BTreeSet::from_iter(all.iter().map(|(_, it, _)| &it.subject)),
        kinds => BTreeSet::from_iter(all.iter().map(|(_, it, _)| it.kind)),
        trend => (summary.cases > 0).then(|| Trend::new(&summary, first_seen(true), first_seen(false))),
        style => Value::from_safe_string(include_str!("../../templates/page.css").to_owned()),
        script => Value::from_safe_string(include_str!("../../templates/page.js").to_owned()),
    };
    Ok((
        render("index.html", include_str!("../../templates/index.html"), context.clone()),
        render("junit.xml", include_str!("../../templates/junit.xml"), context),
    ))
}

fn subject(name: &str, tally: &SubjectTally) -> Value {
    let percent = |count: u64| 100.0 * count as f64 / tally.cases.max(1) as f64;
    let verdicts = Outcome::NAMES.iter().zip(tally.verdicts()).map(|(&name, count)| {
        // On the page a finding is always a bug, and never a case that shows one.
        let name = if name == "finding" { "fail" } else { name };
        context! { name, count, percent => percent(count) }
    });
    context! {
        name,
        tally,
        reasons => Vec::from_iter(commonest_first(&tally.reasons).into_iter().take(REASONS_SHOWN)),
        missing_features => commonest_first(&tally.missing_features),
        fixed => commonest_first(&tally.fixed),
        verdicts => verdicts.collect::<Vec<_>>(),
        tests_little => percent(tally.pass + tally.finding) < 100.0 * HEALTHY_SHARE,
    }
}

fn commonest_first(counts: &BTreeMap<String, u64>) -> Vec<(&String, &u64)> {
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(**count));
    counts
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
