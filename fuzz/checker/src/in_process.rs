//! A subject in this process: running its variants and adding their results up to a verdict.

use crate::oracles::{InputSearch, Lineage, NewerJudge};
use crate::stop::Stop;
use crate::subject::{Subject, run_variant};
use crate::trial::{Activity, Tally, Trial};
use crate::verdict::BEYOND_REFERENCE;
use crate::{
    Explanation, Failure, FuzzTarget, Kind, Outcome, Scope, Settings, SetupError, SubjectInfo,
    Verdict, subject_clock, subjects,
};
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, FeatureSet, Observed, validate};
use std::fs::File;
use std::path::PathBuf;
use tempfile::TempDir;

/// Whether spirv-val must still see a case.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Validity {
    Unknown,
    Trusted,
}

/// How many other sets of inputs to try.
pub(crate) type Tries = usize;

/// A checker with no worker. It survives a subject's panic, but not an abort or a hang.
pub struct InProcess {
    subject: Box<dyn Subject>,
    allowed: FeatureSet,
    settings: Settings,
    newer_judge: NewerJudge,
    pub(crate) lineage: Lineage,
    scratch: PathBuf,
    activity: Option<File>,
    _own_scratch: Option<TempDir>,
}

impl InProcess {
    pub fn open(settings: Settings) -> Result<Self, SetupError> {
        let scratch = tempfile::Builder::new().prefix("spvhunt-").tempdir()?;
        let mut opened = Self::open_in(settings, scratch.path().to_owned(), None)?;
        opened.inspect()?;
        Ok(Self { _own_scratch: Some(scratch), ..opened })
    }

    pub(crate) fn open_in(
        settings: Settings,
        scratch: PathBuf,
        activity: Option<File>,
    ) -> Result<Self, SetupError> {
        settings.validator.check().map_err(|error| SetupError(error.to_string()))?;
        let (subject, allowed) = subjects::open(&settings)?;
        let newer_judge = NewerJudge::new(subjects::program_folders(&settings)?);
        Ok(Self {
            subject,
            allowed,
            settings,
            newer_judge,
            lineage: Lineage::default(),
            scratch,
            activity,
            _own_scratch: None,
        })
    }

    pub(crate) fn inspect(&mut self) -> Result<SubjectInfo, SetupError> {
        self.subject.inspect().map(|()| self.info())
    }

    pub fn info(&self) -> SubjectInfo {
        let info = self.subject.info();
        SubjectInfo { features: info.features.intersection(self.allowed), ..info }
    }

    pub fn check(&mut self, case: &Case, scope: &Scope) -> Result<Verdict, SetupError> {
        self.check_with(case, scope, Validity::Unknown, 0)
    }

    /// As [`check`](Self::check), with `tries` other sets of inputs. A failure may be of any set.
    #[doc(hidden)]
    pub fn search(
        &mut self,
        case: &Case,
        scope: &Scope,
        tries: usize,
    ) -> Result<Verdict, SetupError> {
        self.check_with(case, scope, Validity::Trusted, tries)
    }

    /// Runs the variants of a fuzz target.
    pub fn check_as(&mut self, target: &FuzzTarget, case: &Case) -> Result<Verdict, SetupError> {
        let result = self.with_trial(case, Validity::Unknown, |subject, trial| {
            let variants = subject.variants(trial).into_iter().filter(|name| target.runs(name));
            run_variants(subject, trial, variants.collect())
        });
        result.unwrap_or_else(|invalid| Ok(Verdict::of(Outcome::InvalidInput(invalid))))
    }

    pub(crate) fn check_with(
        &mut self,
        case: &Case,
        scope: &Scope,
        validity: Validity,
        tries: Tries,
    ) -> Result<Verdict, SetupError> {
        let result = self.with_trial(case, validity, |subject, trial| {
            let search = InputSearch::new(case, tries);
            let trial = &mut Trial {
                search: (tries > 0 && case.expectations.is_empty() && trial.lineage.is_none())
                    .then_some(&search),
                activity: trial.activity.clone(),
                tally: Tally::default(),
                predictions: Vec::new(),
                ..*trial
            };
            if let Scope::Seeking(_, focus) = scope {
                trial.focus = Some(*focus);
            }
            let (variants, skipped) = select_variants(subject, trial, scope);
            Ok(Verdict { skipped, ..run_variants(subject, trial, variants)? })
        });
        result.unwrap_or_else(|invalid| Ok(Verdict::of(Outcome::InvalidInput(invalid))))
    }

    /// A verdict, with what the subject computed if it executes.
    pub(crate) fn observe(
        &mut self,
        case: &Case,
    ) -> Result<(Verdict, Option<Observed>), SetupError> {
        let result = self.with_trial(case, Validity::Unknown, |subject, trial| {
            trial.is_observed = true;
            let variants = subject.variants(trial);
            let verdict = run_variants(subject, trial, variants)?;
            Ok((verdict, trial.tally.observed.take()))
        });
        result.unwrap_or_else(|invalid| Ok((Verdict::of(Outcome::InvalidInput(invalid)), None)))
    }

    /// Each instruction that the simulator runs for the case, with what it wrote.
    pub(crate) fn trace(&mut self, case: &Case) -> Result<String, SetupError> {
        let traced = self.with_trial(case, Validity::Unknown, |subject, trial| {
            (trial.tally.traces, trial.is_observed) = (Some(Vec::new()), true);
            let variants = subject.variants(trial);
            run_variants(subject, trial, variants)?;
            let traces = trial.tally.traces.iter().flatten();
            Ok(traces.map(|(variant, trace)| format!("{variant}, simulated:\n{trace}\n")).collect())
        });
        traced.map_err(|cause| SetupError(format!("cannot trace an invalid case: {cause}")))?
    }

    pub(crate) fn explain(
        &mut self,
        case: &Case,
        failure: &Failure,
    ) -> Result<Explanation, SetupError> {
        let explained = self.with_trial(case, Validity::Unknown, |subject, trial| {
            trial.run_parent(subject, &failure.variant);
            let mut explanation = subject.explain(failure, trial);
            if failure.kind == Kind::WrongResult {
                (trial.tally.first_mismatch, trial.tally.traces) = (None, Some(Vec::new()));
                trial.tally.differs_from_parent = false;
                // Only the place of the mismatch, and the way there, are wanted.
                let _ = run_variant(subject, trial, &failure.variant);
                if trial.tally.blames_parent {
                    (explanation.culprit, explanation.rule) = (None, None);
                    explanation.blames_parent = true;
                }
                explanation.attachments.splice(0..0, trial.machine_evidence());
                (explanation.derivation, explanation.amber) = trial.evidence(subject.rasteriser());
                explanation.derivation.take_if(|_| trial.tally.differs_from_parent);
            }
            explanation
        });
        explained.map_err(|cause| SetupError(format!("cannot explain an invalid case: {cause}")))
    }

    pub(crate) fn culprit(&mut self, case: &Case, failure: &Failure) -> Option<String> {
        let culprit = self.with_trial(case, Validity::Trusted, |subject, trial| {
            trial.run_parent(subject, &failure.variant);
            subject.culprit(failure, trial).filter(|_| !trial.tally.blames_parent)
        });
        culprit.ok()?
    }

    /// Fails with the reason if the case is not valid.
    fn with_trial<T>(
        &mut self,
        case: &Case,
        validity: Validity,
        work: impl FnOnce(&mut dyn Subject, &mut Trial) -> T,
    ) -> Result<T, String> {
        let step = "spirv-val on the input".to_owned();
        let file = self.activity.as_ref();
        let activity = Activity { file, step, in_oracle: true, ..Activity::default() };
        activity.publish();
        let module = case.module().map_err(|error| error.to_string())?;
        if validity == Validity::Unknown && !self.settings.accepts_invalid_input {
            validate(&case.words, &self.settings.validator).map_err(|error| error.to_string())?;
        }
        let mut trial = Trial {
            case,
            module: &module,
            settings: &self.settings,
            scratch: &self.scratch,
            newer_judge: &self.newer_judge,
            focus: None,
            lineage: self.lineage.parent.as_ref().map(|_| &self.lineage),
            search: None,
            is_observed: false,
            subgroups: spvhunt_case::SubgroupSizes::TYPICAL,
            activity,
            tally: Tally::default(),
            predictions: Vec::new(),
        };
        trial.check_pipelines()?;
        trial.activity.in_oracle = false;
        self.subject.begin_case();
        Ok(work(&mut *self.subject, &mut trial))
    }
}

/// The variants to run, and those that the scope skips.
fn select_variants(
    subject: &dyn Subject,
    trial: &mut Trial,
    scope: &Scope,
) -> (Vec<String>, Vec<String>) {
    if let Scope::Variant(variant) | Scope::Seeking(variant, _) = scope {
        return (vec![variant.clone()], Vec::new());
    }
    let variants = subject.variants(trial);
    let may_skip =
        *scope == Scope::Quick && !variants.iter().all(|name| subject.is_slow(name, trial));
    variants.into_iter().partition(|name| !(may_skip && subject.is_slow(name, trial)))
}

fn run_variants(
    subject: &mut dyn Subject,
    trial: &mut Trial,
    variants: Vec<String>,
) -> Result<Verdict, SetupError> {
    let start = subject_clock::seconds();
    let mut failures: Vec<Failure> = Vec::new();
    let (mut unsupported, mut inconclusive) = (Vec::new(), None);
    let mut unjudged = Vec::new();
    for variant in &variants {
        match run_variant(subject, trial, variant) {
            Ok(()) => {}
            Err(Stop::Broken(error)) => return Err(error),
            Err(Stop::Invalid(reason)) => return Ok(Verdict::of(Outcome::InvalidInput(reason))),
            Err(Stop::Unsupported(feature)) => unsupported.push((variant, feature)),
            Err(Stop::Inconclusive(reason)) => {
                inconclusive = inconclusive.or(Some((reason, false)))
            }
            Err(Stop::BeyondReference(reason)) => {
                unjudged.push(format!("{variant} was not compared: {reason}"));
                inconclusive.get_or_insert((format!("{BEYOND_REFERENCE}{reason}"), true));
            }
            Err(Stop::BeyondSimulator(reason)) => {
                unjudged.push(format!("{variant} was not compared: {reason}"));
                inconclusive.get_or_insert((reason, true));
            }
            Err(Stop::Failed(failure)) => {
                trial.tally.has_wrong_result |= failure.kind == Kind::WrongResult;
                if failures.iter().all(|earlier| earlier.signature != failure.signature) {
                    failures.push(Failure { variant: variant.clone(), ..*failure });
                }
            }
        }
    }
    // A draw and its stages show different outputs, so one that goes unjudged leaves the others.
    let tally = &mut trial.tally;
    if let Some(of_stages) = tally.of_stages {
        (tally.compared, tally.uncompared) = of_stages.max((tally.compared, tally.uncompared));
        if tally.compared > 0 && inconclusive.take_if(|(_, is_beyond)| *is_beyond).is_some() {
            tally.notes.append(&mut unjudged);
        }
    }
    let is_draw_unsupported = tally.of_stages.is_some()
        && tally.compared == 0
        && unsupported.first().is_some_and(|first| *first.0 == variants[0]);
    inconclusive.take_if(|_| is_draw_unsupported);
    if let Some(stages) = trial.other_stages().filter(|_| unsupported.len() < variants.len()) {
        inconclusive.get_or_insert((format!("{BEYOND_REFERENCE}{stages} are not run"), true));
    }
    if trial.case.samples_pixels() {
        trial.tally.notes.push("only the corners and centre of each EXPECT are drawn".to_owned());
    }
    let nothing_applied = unsupported.len() == variants.len()
        || is_draw_unsupported
        || (trial.tally.compared == 0 && !trial.case.expectations.is_empty());
    let beyond_reference = failures.is_empty() && matches!(inconclusive, Some((_, true)));
    let outcome = match (inconclusive, unsupported.first()) {
        _ if !failures.is_empty() => Outcome::Finding(failures),
        (Some((reason, _)), _) => Outcome::Inconclusive(reason),
        (None, Some((_, feature))) if nothing_applied => Outcome::Unsupported(feature.clone()),
        _ if variants.is_empty() => Outcome::Unsupported(trial.no_entry_point()),
        _ => {
            let notes = unsupported.iter().map(|(variant, what)| format!("{variant} lacks {what}"));
            Outcome::Pass(notes.chain(trial.tally.notes.drain(..)).collect::<Vec<_>>().join("; "))
        }
    };
    Ok(Verdict {
        outcome,
        compared: trial.tally.compared,
        uncompared: trial.tally.uncompared,
        held_to_parent: trial.tally.held_to_parent,
        cpu_seconds: (subject_clock::seconds() - start).max(0.0),
        simulator_seconds: trial.tally.simulator_seconds,
        skipped: Vec::new(),
        shared: Vec::new(),
        changed: trial.tally.changed,
        other_sets: trial.tally.other_sets,
        search_seconds: trial.tally.search_seconds,
        signals: std::mem::take(&mut trial.tally.signals),
        failing_inputs: trial.tally.failing_inputs.take().map(Box::new),
        steps: trial.tally.steps,
        beyond_reference,
        sought: trial.tally.sought.clone(),
        variants_run: variants,
    })
}
