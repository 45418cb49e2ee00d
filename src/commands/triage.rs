//! `spvhunt triage`.

use crate::EXIT_ERROR;
use crate::input_search::tries_for;
use crate::inputs::{files, is_case};
use crate::interrupt::{Interrupt, unless_interrupted};
use crate::options::{KnownArgs, SubjectArgs};
use crate::settle::{REDUCTION_LIMIT, State, Turn, lock};
use crate::summary::{announce, conclude};
use anyhow::{Context, Result};
use spvhunt_case::{Case, FileError};
use spvhunt_checker::{Checker, KnownFindings, Outcome, Scope};
use spvhunt_triage::{Folder, Sighting, cases_of_artifact, finding_folders, is_artifact, leads};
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

struct Gatherer<'a> {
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
        let mut gatherer = Gatherer {
            options: &self.subjects,
            known: self.known.load()?,
            folder: Mutex::new(Folder::open(&self.out)?),
            interrupt: Interrupt::install()?,
            checkers: Vec::new(),
        };
        lock(&gatherer.folder).recognise(&gatherer.known);
        let before: BTreeSet<_> = lock(&gatherer.folder).findings().map(|(path, _)| path).collect();
        // All findings first, since one of them may spare a reduction.
        let mut others = Vec::new();
        for path in &self.paths {
            match finding_folders(path)? {
                Some(_) => lock(&gatherer.folder).merge_knowing(path, &gatherer.known)?,
                None => others.push(path),
            }
        }
        let mut status = 0;
        unless_interrupted(gatherer.take_up_pending())?;
        let mut examine = |path: &PathBuf| {
            for file in files(path, |file| is_case(file) || is_artifact(file))? {
                if let Some(error) = gatherer.examine(&file)? {
                    eprintln!("spvhunt: {error}");
                    status = EXIT_ERROR;
                }
            }
            Ok(())
        };
        unless_interrupted(others.into_iter().try_for_each(&mut examine))?;
        let mut folder = lock(&gatherer.folder);
        for (path, finding) in folder.findings().filter(|(path, _)| !before.contains(path)) {
            writeln!(std::io::stdout(), "{}", announce(finding, &path, &gatherer.known))?;
        }
        conclude(&mut folder, &gatherer.known, false)?;
        Ok(ExitCode::from(status))
    }
}

impl Gatherer<'_> {
    /// Each sighting runs under the settings of the campaign that saw it.
    fn take_up_pending(&self) -> Result<()> {
        let mut waiting = lock(&self.folder).pending()?;
        waiting.sort_by_cached_key(|each| (each.settings.subject.clone(), each.case.words.len()));
        for alike in waiting.chunk_by(|a, b| a.settings == b.settings) {
            match Checker::start(alike[0].settings.clone()) {
                Ok(mut checker) => alike
                    .iter()
                    .take_while(|_| !self.interrupt.is_raised())
                    .try_for_each(|sighting| self.settle(&mut checker, sighting))?,
                Err(error) => eprintln!("spvhunt: {} failures must wait: {error}", alike.len()),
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
        let cases = match is_case(file) {
            true => {
                Case::load_with(file, &self.options.validator.sources()?).map(|case| vec![case])
            }
            false => cases_of_artifact(file, checker),
        };
        let cases = match cases {
            Ok(cases) => cases,
            Err(error) => return Ok(Some(error)),
        };
        let tries = if is_case(file) { tries_for(file) } else { 0 };
        for case in cases.iter().take_while(|_| !self.interrupt.is_raised()) {
            let (verdict, case) = checker.search(case, &Scope::Every, tries)?;
            if let Outcome::InvalidInput(cause) = &verdict.outcome {
                return Ok(Some(FileError::new(file, format!("not valid: {cause}"))));
            }
            for lead in leads(checker, &self.known, &case, &verdict, &Scope::Every)? {
                let mut sighting =
                    Sighting::alone(checker.settings().clone(), lead.failure, lead.case);
                sighting.shader = is_case(file).then(|| file.display().to_string());
                if lock(&self.folder).is_new(&sighting) {
                    self.settle(checker, &sighting)?;
                }
            }
        }
        Ok(None)
    }

    fn settle(&self, checker: &mut Checker, sighting: &Sighting) -> Result<()> {
        let Self { folder, known, interrupt, .. } = self;
        let deadline = Instant::now() + REDUCTION_LIMIT;
        let turn = Turn { sighting, folder, known, interrupt, pause: None, deadline };
        match turn.take(checker)? {
            State::GivenUp => eprintln!("spvhunt: did not repeat: {}", sighting.failure.signature),
            State::MissingFeature(note) => {
                eprintln!("spvhunt: a missing feature, and no bug: {note}")
            }
            _ => {}
        }
        Ok(())
    }
}
