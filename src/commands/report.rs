//! `spvhunt report`.

use crate::options::KnownArgs;
use crate::summary::{announce, conclude};
use anyhow::{Result, ensure};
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
    /// List only the findings that are not known
    #[arg(long)]
    new: bool,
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
        folder.recognise(&known);
        let mut findings = Vec::from_iter(folder.findings());
        findings.retain(|(_, finding)| !self.new || finding.known.is_none());
        findings.sort_by_key(|(_, finding)| finding.known.is_some());
        for (path, finding) in findings {
            writeln!(std::io::stdout(), "{}", announce(finding, &path, &known))?;
        }
        conclude(&mut folder, &known, !self.new)?;
        Ok(ExitCode::SUCCESS)
    }
}
