//! `spvhunt check`.

use super::line::Line;
use super::recheck;
use crate::inputs::case_files;
use crate::options::SubjectArgs;
use crate::stages::StageArgs;
use crate::{EXIT_ERROR, EXIT_FINDING};
use anyhow::{Result, ensure};
use spvhunt_case::{Case, FileError};
use spvhunt_checker::{Checker, Outcome, Scope};
use spvhunt_triage::finding_folders;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Run files through subjects with every oracle, or check stored findings again
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spvhunt check shaders/ test.amber --subject naga --subject lavapipe
  spvhunt check hunt                   is each finding fixed, still failing, changed or untested?
  git bisect run sh -c 'ninja -C build || exit 125; spvhunt check --bisect hunt/findings/ID'")]
pub(crate) struct Check {
    /// .spv, .spvasm and .amber files, folders of them, or findings folders
    #[arg(value_name = "FILE|DIR", required_unless_present = "bisect")]
    paths: Vec<PathBuf>,
    /// Print one JSON object for each file and subject
    #[arg(long)]
    json: bool,
    /// Run only this configuration of the subject, as named in a report
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    variant: Option<String>,
    /// For `git bisect run`: exit 0 if the finding passes, 1 for the same bug, else 125
    #[arg(long, value_name = "FINDING", conflicts_with_all = ["paths", "variant", "link", "specialise"])]
    bisect: Option<PathBuf>,
    #[command(flatten)]
    subjects: SubjectArgs,
    #[command(flatten)]
    stages: StageArgs,
}

impl Check {
    pub(super) fn run(self) -> Result<ExitCode> {
        if let Some(finding) = &self.bisect {
            ensure!(self.subjects.subjects.len() <= 1, "--bisect takes only one --subject");
            return Ok(recheck::bisect(finding, &self.subjects, self.json));
        }
        if self.stages.link {
            return self.check_linked().map(ExitCode::from);
        }
        let mut checkers = Vec::new();
        let mut status = 0;
        for path in &self.paths {
            if let Some(findings) = finding_folders(path)? {
                ensure!(
                    self.variant.is_none() && self.stages.specialise.is_empty(),
                    "{}: --variant and --specialise do not apply to stored findings",
                    path.display()
                );
                status = status.max(recheck::all(&findings, &self.subjects, self.json)?);
                continue;
            }
            if checkers.is_empty() {
                checkers = self.start()?;
            }
            for file in case_files(path)? {
                status = status.max(self.check_file(&file, &mut checkers)?);
            }
        }
        Ok(ExitCode::from(status))
    }

    fn start(&self) -> Result<Vec<Checker>> {
        Ok(self.subjects.settings()?.into_iter().map(Checker::start).collect::<Result<_, _>>()?)
    }

    fn check_linked(&self) -> Result<u8> {
        let files =
            self.paths.iter().map(|path| case_files(path)).collect::<Result<Vec<_>>>()?.concat();
        let case = self.stages.linked(&files, &self.subjects.validator.options()?)?;
        let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        self.check_case(Path::new(&names.join(" + ")), &case, &mut self.start()?)
    }

    fn check_file(&self, file: &Path, checkers: &mut [Checker]) -> Result<u8> {
        match self.stages.load(file) {
            Ok(case) => self.check_case(file, &case, checkers),
            Err(error) => self.refuse(error, checkers),
        }
    }

    /// Gives the exit status that this case calls for.
    fn check_case(&self, file: &Path, case: &Case, checkers: &mut [Checker]) -> Result<u8> {
        let scope = self.variant.clone().map_or(Scope::Every, Scope::Variant);
        let mut status = 0;
        for index in 0..checkers.len() {
            let verdict = checkers[index].check(case, &scope)?;
            match &verdict.outcome {
                Outcome::InvalidInput(cause) => {
                    return self
                        .refuse(FileError::new(file, format!("not valid: {cause}")), checkers);
                }
                Outcome::Finding(_) => status = EXIT_FINDING,
                _ => {}
            }
            Line::new(file, &checkers[index], &verdict).print(self.json)?;
        }
        Ok(status)
    }

    /// Reports a file that no subject can be given, and lets the others go on.
    fn refuse(&self, error: FileError, checkers: &[Checker]) -> Result<u8> {
        let outcome = match error.unsupported {
            true => Outcome::Unsupported(error.cause.clone()),
            false => Outcome::InvalidInput(error.cause.clone()),
        };
        eprintln!("spvhunt: {error}");
        for checker in checkers.iter().filter(|_| self.json) {
            Line::of_outcome(&error.path, checker, &outcome).print(true)?;
        }
        Ok(EXIT_ERROR)
    }
}
