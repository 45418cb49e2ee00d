//! `spvhunt triage`.

use super::report::conclude;
use crate::EXIT_ERROR;
use crate::inputs::files;
use crate::interrupt::Interrupt;
use crate::options::{KnownArgs, SubjectArgs};
use crate::settle::{Patience, REDUCTION_LIMIT, Settled, announce, lock, settle};
use anyhow::{Context, Result};
use spvhunt_case::{Case, FileError, is_case_file};
use spvhunt_checker::{Checker, KnownFindings, Outcome, Scope};
use spvhunt_triage::{Folder, Sighting, cases_of_artifact, finding_folders, is_artifact};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Instant;

/// Gather failing modules, libFuzzer artifacts and other campaigns into one findings folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spvhunt triage shards/* --out merged
  spvhunt triage fuzz/artifacts --out hunt")]
pub(crate) struct Triage {
    /// Findings folders, case files, libFuzzer artifacts, or folders of them; they are only read
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The findings folder to add to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    subjects: SubjectArgs,
}

struct Desk<'a> {
    options: &'a SubjectArgs,
    folder: Mutex<Folder>,
    known: KnownFindings,
    interrupt: Interrupt,
    checkers: Vec<Checker>,
}

impl Triage {
    pub(super) fn run(self) -> Result<ExitCode> {
        for path in &self.paths {
            path.metadata().with_context(|| path.display().to_string())?;
        }
        let mut desk = Desk {
            options: &self.subjects,
            known: self.known.load()?,
            folder: Mutex::new(Folder::open(&self.out)?),
            interrupt: Interrupt::install()?,
            checkers: Vec::new(),
        };
        let before: BTreeSet<_> = lock(&desk.folder).findings().map(|(path, _)| path).collect();
        let mut status = 0;
        for path in &self.paths {
            if finding_folders(path)?.is_some() {
                desk.merge(path)?;
                continue;
            }
            for file in files(path, |file| is_case_file(file) || is_artifact(file))? {
                if let Some(error) = desk.examine(&file)? {
                    eprintln!("spvhunt: {error}");
                    status = EXIT_ERROR;
                }
            }
        }
        let mut folder = lock(&desk.folder);
        for (path, finding) in folder.findings().filter(|(path, _)| !before.contains(path)) {
            writeln!(std::io::stdout(), "{}", announce(finding, &path, &desk.known))?;
        }
        conclude(&mut folder, &desk.known)?;
        Ok(ExitCode::from(status))
    }
}

impl Desk<'_> {
    fn merge(&self, campaign: &Path) -> Result<()> {
        let waiting = lock(&self.folder).merge(campaign)?;
        let mut running: Option<Checker> = None;
        for mut sighting in waiting {
            sighting.origin =
                origin(&sighting.settings.subject, &sighting.case, &sighting.failure.signature);
            let fitting = running.take().filter(|checker| *checker.settings() == sighting.settings);
            match fitting.map_or_else(|| Checker::start(sighting.settings.clone()), Ok) {
                Ok(checker) => self.settle(running.insert(checker), &sighting)?,
                Err(error) => {
                    eprintln!("spvhunt: a failure from {} must wait: {error}", campaign.display());
                    lock(&self.folder).add_pending(&sighting)?;
                }
            }
        }
        Ok(())
    }

    /// Gives what is wrong with the file, if it is not a valid case.
    fn examine(&mut self, file: &Path) -> Result<Option<FileError>> {
        if self.checkers.is_empty() {
            self.checkers = self
                .options
                .settings()?
                .into_iter()
                .map(Checker::start)
                .collect::<Result<_, _>>()?;
        }
        let mut checkers = std::mem::take(&mut self.checkers);
        let result = checkers
            .iter_mut()
            .map(|checker| self.examine_on(file, checker))
            .find_map(Result::transpose);
        self.checkers = checkers;
        result.transpose()
    }

    fn examine_on(&self, file: &Path, checker: &mut Checker) -> Result<Option<FileError>> {
        let cases = match is_case_file(file) {
            true => Case::load(file).map(|case| vec![case]),
            false => cases_of_artifact(file, checker),
        };
        let cases = match cases {
            Ok(cases) => cases,
            Err(error) => return Ok(Some(error)),
        };
        for case in cases.iter().take_while(|_| !self.interrupt.is_raised()) {
            let verdict = checker.check(case, &Scope::Every)?;
            if let Outcome::InvalidInput(cause) = &verdict.outcome {
                return Ok(Some(FileError::new(file, format!("not valid: {cause}"))));
            }
            for failure in verdict.failures() {
                let settings = checker.settings().clone();
                let origin = origin(&settings.subject, case, &failure.signature);
                self.settle(
                    checker,
                    &Sighting::new(settings, failure.clone(), case.clone(), origin, 0.0),
                )?;
            }
        }
        Ok(None)
    }

    fn settle(&self, checker: &mut Checker, sighting: &Sighting) -> Result<()> {
        if lock(&self.folder).has_origin(&sighting.origin) {
            return Ok(lock(&self.folder).remove_pending(sighting)?);
        }
        let Self { folder, known, interrupt, .. } = self;
        let patience = Patience { pause: None, deadline: Instant::now() + REDUCTION_LIMIT };
        if let (Settled::Unconfirmed, _) =
            settle(checker, sighting, folder, known, interrupt, patience)?
        {
            eprintln!("spvhunt: did not repeat: {}", sighting.failure.signature);
        }
        Ok(())
    }
}

/// Names one failure of one module, so that seeing it again does not count it again.
fn origin(subject: &str, case: &Case, signature: &str) -> String {
    format!("{:016x} {subject} {signature}", case.module_hash())
}
