//! What the commands print of a findings folder.

use anyhow::Result;
use spvhunt_checker::{KnownFindings, Outcome, Standing};
use spvhunt_triage::{Finding, Folder, ShaderTally, Tally};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

/// Without `--verbose`, this many of the symptoms that a change fixes are named.
const FIXES_SHOWN: usize = 8;
/// Of a larger corpus, it names only the shaders of which nothing was compared.
const SHADERS_SHOWN: usize = 50;

/// Such as ` [known: naga-wide-switch]`; nothing for a bug that is like no known one.
pub(crate) fn label(standing: Standing) -> String {
    match standing {
        Standing::Known(bug) if bug.missing_feature => format!(" [missing feature: {}]", bug.name),
        Standing::Known(bug) => format!(" [known] {}", bug.name),
        Standing::Resembles(bug, difference) => {
            format!(" [new; like {}, but {difference}]", bug.name)
        }
        _ => String::new(),
    }
}

/// Two lines on a finding: what it is, and where its report is.
pub(crate) fn announce(finding: &Finding, folder: &Path, known: &KnownFindings) -> String {
    format!(
        "{} {}{}{}\n    {} ({} instructions)",
        finding.subject,
        finding.signature,
        label(finding.standing(known)),
        if finding.flaky { " [flaky]" } else { "" },
        folder.join("report.md").display(),
        finding.reduced_instructions,
    )
}

/// Writes a folder's summary and pages and prints its totals. Gives the number of new findings.
pub(crate) fn conclude(folder: &mut Folder, known: &KnownFindings, verbose: bool) -> Result<usize> {
    folder.recognise(known);
    folder.flush()?;
    folder.write_pages(known)?;
    let (summary, out) = (folder.summary(), &mut std::io::stdout().lock());
    print_verdicts(out, &summary, verbose)?;
    let mut rows: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for (name, tally) in &summary.subjects {
        rows.entry(name).or_default()[2] = tally.missing_features.len();
    }
    for (_, finding) in folder.findings() {
        rows.entry(&finding.subject).or_default()[usize::from(finding.known.is_some())] += 1;
    }
    if rows.values().any(|row| *row != [0; 3]) {
        let width = rows.keys().map(|name| name.len()).fold(0, usize::max);
        writeln!(out, "{:width$}  new bugs  known bugs  missing features", "")?;
        for (name, [new, known, missing]) in &rows {
            writeln!(out, "{name:width$}  {new:8}  {known:10}  {missing:16}")?;
        }
    }
    let waiting = folder.pending()?.len();
    if waiting > 0 {
        writeln!(
            out,
            "waiting for triage: {}; running again on this folder goes on with that",
            counted(waiting as u64, "failure")
        )?;
    }
    let (all, new) = (folder.findings().count(), rows.values().map(|row| row[0]).sum());
    let page = folder.root().join("index.html");
    let all = counted(all as u64, "finding");
    writeln!(out, "{all}, {new} of them not known: {}", page.display())?;
    Ok(new)
}

pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn print_verdicts(out: &mut impl Write, summary: &Tally, verbose: bool) -> Result<()> {
    for (name, tally) in &summary.subjects {
        let counts = Outcome::NAMES.iter().zip(tally.verdicts()).filter(|(_, count)| *count > 0);
        let counts: String = counts.map(|(name, count)| format!(", {count} {name}")).collect();
        let covered = match (100 * tally.expressions).checked_div(tally.possible_expressions) {
            Some(share @ 1..) => format!("; {share}% of expressions covered"),
            _ => String::new(),
        };
        writeln!(out, "{name}: {}{counts}{covered}", counted(tally.cases, "case"))?;
        if tally.pass > 0 && tally.compared == 0 {
            writeln!(out, "    no output was compared")?;
        }
        if tally.shared > 0 {
            writeln!(out, "    {} failures are the baseline's too", tally.shared)?;
        }
        let mut fixed = Vec::from_iter(&tally.fixed);
        fixed.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let rest =
            fixed.split_off(if verbose { fixed.len() } else { fixed.len().min(FIXES_SHOWN) });
        for (signature, count) in fixed {
            writeln!(out, "    fixed in {}: {signature}", counted(*count, "case"))?;
        }
        if !rest.is_empty() {
            writeln!(out, "    and {} more fixes, which --verbose lists", rest.len())?;
        }
        for (note, count) in tally.missing_features.iter().filter(|_| verbose) {
            writeln!(out, "    missing feature in {}: {note}", counted(*count, "case"))?;
        }
        print_shaders(out, &tally.shaders, verbose)?;
    }
    for (name, reason) in &summary.skipped_shaders {
        writeln!(out, "skipped {name}: {reason}")?;
    }
    Ok(())
}

fn print_shaders(
    out: &mut impl Write,
    shaders: &BTreeMap<String, ShaderTally>,
    verbose: bool,
) -> Result<()> {
    let shows_all = verbose || shaders.len() <= SHADERS_SHOWN;
    for (name, shader) in shaders.iter().filter(|(_, it)| shows_all || it.compared == 0) {
        let ShaderTally { variants, compared, reason, .. } = shader;
        let reason = reason.as_deref().or((*variants == 0).then_some("not reached yet"));
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        let variants = counted(*variants, "variant");
        writeln!(out, "    {name}: {variants}, {compared} compared{reason}")?;
    }
    if shaders.len() > 1 {
        let sum = |count: fn(&ShaderTally) -> u64| shaders.values().map(count).sum::<u64>();
        writeln!(
            out,
            "    {} of {} shaders had outputs compared, in {} of {} variants, {} with their parents{}",
            sum(|it| u64::from(it.compared > 0)),
            shaders.len(),
            sum(|it| it.compared),
            sum(|it| it.variants),
            sum(|it| it.held_to_parent),
            if shows_all { "" } else { "; --verbose lists each" },
        )?;
    }
    Ok(())
}
