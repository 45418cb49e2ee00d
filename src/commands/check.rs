//! `spvhunt check`.

use super::line::{Line, Printer};
use super::recheck;
use crate::input_search::tries_for;
use crate::inputs::{case_files, in_source_terms};
use crate::options::{BaselineArgs, KnownArgs, SubjectArgs};
use crate::stages::StageArgs;
use crate::{EXIT_ERROR, EXIT_FINDING};
use anyhow::{Result, ensure};
use spvhunt_case::{Case, FileError};
use spvhunt_checker::{Checker, Failure, Kind, KnownFindings, Outcome, Scope, Standing, Verdict};
use spvhunt_triage::{Lead, finding_folders, leads};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

/// A failure that could be a known bug is reduced for this long at most, to tell.
const REDUCTION_LIMIT: Duration = Duration::from_secs(120);
/// A hang's reduction nearly always takes all the time that it is given.
const HANG_LIMIT: Duration = Duration::from_secs(30);

/// Run files through subjects with every oracle, or check stored findings again
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spvhunt check shaders/ test.amber --subject naga --subject lavapipe
  spvhunt check hunt                   is each finding fixed, still failing, changed or untested?
  git bisect run sh -c 'ninja -C build || exit 125; spvhunt check --bisect hunt/findings/ID'")]
pub(crate) struct Check {
    /// .spv, .spvasm and .amber files, GLSL, HLSL and WGSL, folders of them, or findings folders
    #[arg(value_name = "FILE|DIR", required_unless_present = "bisect")]
    paths: Vec<PathBuf>,
    /// Print one JSON object for each file and subject
    #[arg(long)]
    json: bool,
    /// Run only this configuration of the subject, as named in a report
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    variant: Option<String>,
    /// Also hold the results to those of this module, which must mean the same, on the same inputs
    #[arg(long, value_name = "FILE", conflicts_with = "bisect")]
    parent: Option<PathBuf>,
    /// For `git bisect run`: exit 0 if the finding passes, 1 for the same bug, else 125
    #[arg(long, value_name = "FINDING", conflicts_with_all = ["paths", "variant", "link", "specialise", "baseline"])]
    bisect: Option<PathBuf>,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    subjects: SubjectArgs,
    #[command(flatten)]
    stages: StageArgs,
}

/// One run of the command.
struct Run<'a> {
    options: &'a Check,
    known: KnownFindings,
    /// Started for the first file.
    checkers: Vec<Checker>,
    /// With --link, each subject's verdict on the whole.
    linked: Vec<Verdict>,
    printer: Printer,
    /// The module of `--parent`.
    parent: Option<Vec<u32>>,
}

impl Check {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (known, mut printer) = (self.known.load()?, Printer::new(self.json));
        if let Some(finding) = &self.bisect {
            ensure!(self.subjects.subjects.len() <= 1, "--bisect takes only one --subject");
            return Ok(recheck::bisect(finding, &self.subjects, &known, &mut printer));
        }
        let parent = match &self.parent {
            Some(file) => Some(self.subjects.loader()?.load(file)??.words),
            None => None,
        };
        let mut run = Run {
            options: &self,
            known,
            checkers: Vec::new(),
            linked: Vec::new(),
            printer,
            parent,
        };
        let status = if self.stages.link { run.check_linked()? } else { run.check_each()? };
        run.printer.finish()?;
        Ok(ExitCode::from(status))
    }
}

/// Each method gives the exit status that what it checked calls for.
impl Run<'_> {
    fn check_each(&mut self) -> Result<u8> {
        let Check { paths, variant, stages, subjects, baseline, .. } = self.options;
        let (mut status, sources) = (0, subjects.validator.sources()?);
        for path in paths {
            if let Some(findings) = finding_folders(path)? {
                ensure!(
                    variant.is_none()
                        && stages.specialise.is_empty()
                        && self.parent.is_none()
                        && baseline.baseline.is_none(),
                    "{}: --variant, --specialise, --parent and --baseline do not apply to stored findings",
                    path.display()
                );
                status =
                    status.max(recheck::all(&findings, subjects, &self.known, &mut self.printer)?);
                continue;
            }
            self.start()?;
            for file in case_files(path)? {
                status = status.max(match stages.load(&file, &sources) {
                    Ok(case) => self.check_case(&file, &case, tries_for(&file))?,
                    Err(error) => self.refuse(error)?,
                });
            }
        }
        Ok(status)
    }

    fn start(&mut self) -> Result<()> {
        if self.checkers.is_empty() {
            let subjects = self.options.baseline.apply(self.options.subjects.settings()?)?;
            self.checkers = subjects.into_iter().map(Checker::start).collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    fn check_linked(&mut self) -> Result<u8> {
        let Check { paths, stages, subjects, .. } = self.options;
        let files = paths.iter().map(|path| case_files(path)).collect::<Result<Vec<_>>>()?.concat();
        let (case, parts) = stages.linked(&files, subjects.loader()?)?;
        let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        self.start()?;
        let tries = files.iter().map(|file| tries_for(file)).min().unwrap_or(0);
        let mut status = self.check_case(Path::new(&names.join(" + ")), &case, tries)?;
        // One stage may keep a subject from the others, as by a feature that it lacks.
        if self.linked.len() == self.checkers.len() && self.options.variant.is_none() {
            for (file, part) in files.iter().zip(&parts) {
                status = status.max(self.check_case(file, part, tries_for(file))?);
            }
        }
        Ok(status)
    }

    fn check_case(&mut self, file: &Path, case: &Case, tries: usize) -> Result<u8> {
        let scope = self.options.variant.clone().map_or(Scope::Every, Scope::Variant);
        let (mut status, mut has_variant) = (0, false);
        let parent = self.parent.clone().map(|words| Case { words, ..case.clone() });
        for (index, checker) in self.checkers.iter_mut().enumerate() {
            let (mut verdict, searched) =
                checker.with_parent(parent.as_ref(), |it| it.search(case, &scope, tries))?;
            if self.linked.get(index).is_some_and(|whole| !adds_to(whole, &verdict)) {
                continue;
            }
            let case = &*searched;
            has_variant |= !verdict.lacks_variant();
            match &mut verdict.outcome {
                Outcome::InvalidInput(cause) => {
                    let cause = in_source_terms(cause, file, case);
                    return self.refuse(FileError::new(file, format!("not valid: {cause}")));
                }
                Outcome::Inconclusive(reason) if !reason.contains("output") => {
                    *reason = in_source_terms(reason, file, case);
                }
                _ => {}
            }
            // Telling a known bug may take a reduction, which would part a case from its parent.
            let known = if parent.is_some() { &KnownFindings::default() } else { &self.known };
            let bugs = identify(checker, known, case, &verdict, &scope)?;
            let missing = bugs.iter().map(|bug| bug.1.known().filter(|bug| bug.missing_feature));
            match missing.collect::<Option<Vec<_>>>().as_deref() {
                Some([feature, ..]) => verdict.outcome = Outcome::Unsupported(feature.note.clone()),
                _ if verdict.failures().is_empty() => {}
                _ => status = EXIT_FINDING,
            }
            if self.options.stages.link && self.linked.len() == index {
                self.linked.push(verdict.clone());
            } else if matches!(verdict.outcome, Outcome::Unsupported(_)) && self.options.stages.link
            {
                continue;
            }
            let fixed = checker.fixes(case, &scope)?;
            let mut line = Line::new(file, checker, &verdict, &bugs);
            line.fixed.extend(fixed.iter().map(|failure| &*failure.signature));
            if let Cow::Owned(failing) = &searched {
                line.inputs = Some(serde_json::from_str(&failing.inputs_json())?);
            }
            self.printer.print(&line)?;
        }
        if let Some(variant) = &self.options.variant {
            ensure!(has_variant, "--variant: none of the subjects has a variant {variant:?}");
        }
        Ok(status)
    }

    /// Reports a file that no subject can be given, and lets the others go on.
    fn refuse(&mut self, error: FileError) -> Result<u8> {
        let outcome = match error.unsupported {
            true => Outcome::Unsupported(error.cause.clone()),
            false => Outcome::InvalidInput(error.cause.clone()),
        };
        eprintln!("spvhunt: {error}");
        for checker in &self.checkers {
            match self.printer.json {
                true => self.printer.print(&Line::of_outcome(&error.path, checker, &outcome))?,
                false => self.printer.count(outcome.name()),
            }
        }
        Ok(EXIT_ERROR)
    }
}

/// Whether one of the linked files shows more alone than they all do together.
fn adds_to(whole: &Verdict, part: &Verdict) -> bool {
    part.compared > whole.compared && whole.failures().is_empty()
        || part.failures().iter().any(|failure| whole.repeat_of(failure).is_none())
}

/// Each bug in a failing case, with whether it is known.
fn identify<'k>(
    checker: &mut Checker,
    known: &'k KnownFindings,
    case: &Case,
    verdict: &Verdict,
    scope: &Scope,
) -> Result<Vec<(Failure, Standing<'k>)>> {
    let subject = &checker.settings().subject;
    let is_alike =
        |failure: &Failure| known.bugs().any(|bug| bug.is_of(subject) && bug.could_show(failure));
    if !verdict.failures().iter().any(is_alike) {
        return Ok(verdict
            .failures()
            .iter()
            .map(|failure| (failure.clone(), Standing::New))
            .collect());
    }
    let leads = leads(checker, known, case, verdict, scope)?.into_iter();
    let identify = |lead: Lead| {
        let limit = if lead.failure.kind == Kind::Hang { HANG_LIMIT } else { REDUCTION_LIMIT };
        Ok((lead.failure.clone(), lead.standing(checker, known, limit)?))
    };
    leads.map(identify).collect()
}
