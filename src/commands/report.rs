//! `spvhunt report`.

use crate::options::KnownArgs;
use crate::settle::announce;
use anyhow::{Result, ensure};
use spvhunt_checker::{KnownFindings, Outcome};
use spvhunt_triage::{Folder, is_findings_folder};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// List a findings folder, and write its index.html and junit.xml again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvhunt report hunt --known ours.toml")]
pub(crate) struct Report {
    /// A folder that `fuzz` or `triage` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    known: KnownArgs,
}

impl Report {
    pub(super) fn run(self) -> Result<ExitCode> {
        ensure!(
            is_findings_folder(&self.folder),
            "{}: not a findings folder",
            self.folder.display()
        );
        let known = self.known.load()?;
        let mut folder = Folder::open(&self.folder)?;
        for (path, finding) in folder.findings() {
            writeln!(std::io::stdout(), "{}", announce(finding, &path, &known))?;
        }
        conclude(&mut folder, &known)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes a folder's summary and pages and prints its totals. Gives the number of findings that
/// are not known.
pub(super) fn conclude(folder: &mut Folder, known: &KnownFindings) -> Result<usize> {
    folder.flush()?;
    folder.write_pages(known)?;
    let mut out = std::io::stdout().lock();
    for (name, tally) in &folder.summary().subjects {
        let counts = Outcome::NAMES.iter().zip(tally.verdicts()).filter(|(_, count)| *count > 0);
        let counts: Vec<_> = counts.map(|(name, count)| format!(", {count} {name}")).collect();
        writeln!(out, "{name}: {} cases{}", tally.cases, counts.concat())?;
    }
    let waiting = folder.pending()?.len();
    if waiting > 0 {
        writeln!(
            out,
            "{waiting} failures wait for triage; running again on this folder takes them up"
        )?;
    }
    let all = folder.findings().count();
    let new =
        folder.findings().filter(|(_, f)| known.find(&f.subject, &f.signature).is_none()).count();
    let page = folder.root().join("index.html");
    let noun = if all == 1 { "finding" } else { "findings" };
    writeln!(out, "{all} {noun}, {new} of them not known: {}", page.display())?;
    Ok(new)
}
