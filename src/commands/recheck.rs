//! `spvhunt check` on stored findings.

use super::line::{Line, Printer};
use crate::EXIT_FINDING;
use crate::options::SubjectArgs;
use anyhow::{Result, ensure};
use spvhunt_case::Case;
use spvhunt_checker::{Checker, KnownFindings};
use spvhunt_triage::{Finding, Status, recheck};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// What makes `git bisect run` skip a commit.
const EXIT_SKIP: u8 = 125;

/// Gives the exit status: a finding if any still fails, in the same way or another.
pub(super) fn all(
    findings: &[PathBuf],
    options: &SubjectArgs,
    known: &KnownFindings,
    printer: &mut Printer,
) -> Result<u8> {
    if findings.is_empty() {
        eprintln!("spvhunt: the folder has no findings to check");
    }
    let mut checker = None;
    let mut exit = 0;
    let named = options.subjects.iter().map(Some);
    for subject in named.chain(options.subjects.is_empty().then_some(None)) {
        for folder in findings {
            let status = one(folder, subject, options, known, printer, &mut checker)?;
            if let Status::StillFailing | Status::Changed = status {
                exit = EXIT_FINDING;
            }
        }
    }
    Ok(exit)
}

pub(super) fn bisect(
    finding: &Path,
    options: &SubjectArgs,
    known: &KnownFindings,
    printer: &mut Printer,
) -> ExitCode {
    let folder = finding.parent().filter(|_| finding.is_file()).unwrap_or(finding);
    ExitCode::from(
        match one(folder, options.subjects.first(), options, known, printer, &mut None) {
            Ok(Status::Fixed) => 0,
            Ok(Status::StillFailing) => EXIT_FINDING,
            Ok(Status::Changed | Status::Untested) => EXIT_SKIP,
            Err(error) => {
                eprintln!("spvhunt: {error:#}");
                EXIT_SKIP
            }
        },
    )
}

/// `subject` stands in for the finding's own, to try another build of it. `running` keeps a worker
/// from one finding to the next.
fn one(
    folder: &Path,
    subject: Option<&String>,
    options: &SubjectArgs,
    known: &KnownFindings,
    printer: &mut Printer,
    running: &mut Option<Checker>,
) -> Result<Status> {
    let finding = Finding::load(folder)?;
    // Without them the module would get seeded inputs, and might look fixed.
    let inputs = folder.join("reduced.inputs.json");
    ensure!(inputs.exists(), "{}: this file of the finding is missing", inputs.display());
    let reduced = Case::load(&folder.join("reduced.spv"))?;
    let mut settings = options.apply(finding.settings.clone())?;
    // Whether a finding is fixed does not depend on what it was compared with.
    settings.baseline = None;
    if let Some(subject) = subject {
        settings.subject.clone_from(subject);
    }
    let checker = match running.take().filter(|checker| *checker.settings() == settings) {
        Some(checker) => running.insert(checker),
        None => running.insert(Checker::start(settings)?),
    };
    let parent =
        finding.needs_parent.then(|| Case::load(&folder.join("parent.spv"))).transpose()?;
    let parent = parent.map(|parent| Case { words: parent.words, ..reduced.clone() });
    let (status, verdict) =
        checker.with_parent(parent.as_ref(), |it| recheck(it, &finding, &reduced))?;
    let same = (status == Status::StillFailing)
        .then(|| (finding.failure.clone(), finding.standing(known)));
    let mut line = Line::new(folder, checker, &verdict, same.as_slice());
    line.status = Some(status.to_string());
    printer.print(&line)?;
    Ok(status)
}
