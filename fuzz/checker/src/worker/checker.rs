//! The checker: replaces workers as they die, and turns each death into a verdict.

use super::child::{Child, Death, NoAnswer};
use super::chips::{self, Children};
use super::protocol::{Answer, Request};
use super::switches;
use crate::cause::cures_of;
use crate::in_process::Validity;
use crate::subjects::Setup;
use crate::{
    Explanation, Failure, Kind, Outcome, Scope, Settings, SetupError, SubjectInfo, Verdict, crash,
    subjects,
};
use rustix::process::Signal;
use spvhunt_case::{Case, Observed};
use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

/// Explaining may run a case many times over, to bisect.
const EXPLAIN_TIMEOUTS: u32 = 10;

/// Checks cases on one subject, in a worker process.
pub struct Checker {
    settings: Settings,
    info: SubjectInfo,
    setup: Setup,
    children: Children,
    pub(super) baseline: Option<Box<Self>>,
    /// The baseline is the same kind of subject, so their variants mean the same.
    pub(super) baseline_is_alike: bool,
    pub(super) parent: Option<Case>,
    retired_cpu_seconds: f64,
    subject_cpu_seconds: f64,
}

impl Checker {
    /// Starts this program again as a worker: see [`WORKER_ARGUMENT`](crate::WORKER_ARGUMENT).
    pub fn start(mut settings: Settings) -> Result<Self, SetupError> {
        let baseline = settings.baseline.clone().map(|subject| {
            Self::start(Settings { subject, fault: None, baseline: None, ..settings.clone() })
        });
        let baseline = baseline.transpose()?.map(Box::new);
        let baseline_is_alike = subjects::is_like_baseline(&settings)?;
        subjects::apply_limits(&mut settings)?;
        let mut setup = subjects::setup(&settings)?;
        let (children, info) = chips::start_all(&settings, &mut setup)?;
        Ok(Self {
            settings,
            info,
            setup,
            children,
            baseline,
            baseline_is_alike,
            parent: None,
            retired_cpu_seconds: 0.0,
            subject_cpu_seconds: 0.0,
        })
    }

    pub fn info(&self) -> &SubjectInfo {
        &self.info
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The chips that a driver compiles for. Other subjects have none.
    pub fn chips(&self) -> &[String] {
        &self.setup.chips
    }

    /// The default chips that did not start, and why.
    pub fn missing_chips(&self) -> &[(String, SetupError)] {
        &self.setup.missing_chips
    }

    /// The CPU time of all its workers so far.
    pub fn cpu_seconds(&self) -> f64 {
        self.retired_cpu_seconds
            + self.children.values().map(|child| child.cpu_seconds).sum::<f64>()
            + self.baseline.as_ref().map_or(0.0, |baseline| baseline.cpu_seconds())
    }

    /// The part of that time which is charged to the subject and its validator.
    pub fn subject_cpu_seconds(&self) -> f64 {
        self.subject_cpu_seconds
    }

    /// Replaces the time limit of later cases.
    pub fn set_timeout(&mut self, timeout: Duration) {
        // A worker has its own copy, by which it waits for a device.
        if std::mem::replace(&mut self.settings.timeout, timeout) != timeout {
            self.restart();
        }
    }

    /// Makes the next case run in a fresh process.
    pub fn restart(&mut self) {
        let retired = std::mem::take(&mut self.children).into_values();
        self.retired_cpu_seconds += retired.map(|child| child.cpu_seconds).sum::<f64>();
    }

    /// Does `work` in a fresh process, and keeps the present one for what comes after. A worker is
    /// slow until its driver or glslang has set itself up.
    pub fn afresh<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let warm = std::mem::take(&mut self.children);
        let result = work(self);
        self.restart();
        self.children = warm;
        result
    }

    pub fn check(&mut self, case: &Case, scope: &Scope) -> Result<Verdict, SetupError> {
        let verdict = self.check_alone(case, scope, Validity::Unknown)?;
        self.without_shared(case, verdict)
    }

    /// As [`check`](Self::check), without spirv-val on the case: the caller vouches for it.
    pub fn check_valid(&mut self, case: &Case, scope: &Scope) -> Result<Verdict, SetupError> {
        let verdict = self.check_alone(case, scope, Validity::Trusted)?;
        self.without_shared(case, verdict)
    }

    /// Whatever the baseline does.
    pub(super) fn check_alone(
        &mut self,
        case: &Case,
        scope: &Scope,
        validity: Validity,
    ) -> Result<Verdict, SetupError> {
        Ok(self.judge(&Request::Check(Cow::Borrowed(case), scope.clone(), validity, 0))?.0)
    }

    /// A verdict, with what the subject computed if it executes cases.
    pub fn observe(&mut self, case: &Case) -> Result<(Verdict, Option<Observed>), SetupError> {
        self.judge(&Request::Observe(Cow::Borrowed(case)))
    }

    /// Each instruction that the simulator runs, with what it wrote. Empty if it runs none.
    pub fn trace(&mut self, case: &Case) -> Result<String, SetupError> {
        match self.ask_at_length(&Request::Trace(Cow::Borrowed(case)))? {
            Ok(Answer::Traced(trace)) => Ok(trace),
            Ok(_) => Err(SetupError("the worker answered out of turn".to_owned())),
            Err(death) => Err(SetupError(self.verdict_on(*death).outcome.message().to_owned())),
        }
    }

    /// What the subject can add to a report. If it dies trying, the explanation says so.
    pub fn explain(&mut self, case: &Case, failure: &Failure) -> Result<Explanation, SetupError> {
        let request = Request::Explain(Cow::Borrowed(case), failure.clone());
        let mut explanation = match self.ask_at_length(&request)? {
            Ok(Answer::Explained(explanation)) => explanation,
            Ok(_) => return Err(SetupError("the worker answered out of turn".to_owned())),
            Err(death) => {
                let incomplete = Some(self.verdict_on(*death).outcome.message().to_owned());
                Explanation { incomplete, ..Explanation::default() }
            }
        };
        if failure.kind == Kind::WrongResult && explanation.culprit.is_none() {
            (explanation.culprit, explanation.rule) = self.culprit_in_parent(case, failure)?;
            explanation.blames_parent |= explanation.culprit.is_some();
        }
        explanation.related_variants.extend_from_slice(&self.setup.chips);
        if failure.kind == Kind::WrongResult
            && explanation.culprit.is_none()
            && self.parent.is_none()
        {
            explanation.culprit = switches::culprit(&self.settings, &self.setup, case, failure);
        }
        let scope = Scope::Variant(failure.variant.clone());
        let cures =
            cures_of(case, failure, |case| self.check_alone(case, &scope, Validity::Unknown))?;
        let named = cures.first().filter(|_| failure.is_grouped_by_operations());
        explanation.trigger = named.map(|cure| cure.trigger.to_owned());
        explanation.cures = Some(cures.iter().map(|cure| cure.name.to_owned()).collect());
        Ok(explanation)
    }

    /// The pass or stage that first goes wrong on a valid case, if the subject can tell and
    /// survives the search for it. That of a hang costs too much to look for here.
    pub fn culprit(
        &mut self,
        case: &Case,
        failure: &Failure,
    ) -> Result<Option<String>, SetupError> {
        if failure.kind == Kind::Hang {
            return Ok(None);
        }
        let request = Request::Culprit(Cow::Borrowed(case), failure.clone());
        Ok(match self.ask_at_length(&request)? {
            Ok(Answer::Culprit(culprit)) => culprit,
            _ => None,
        })
    }

    pub(super) fn ask_at_length(
        &mut self,
        request: &Request,
    ) -> Result<Result<Answer, Box<Death>>, SetupError> {
        let chip = chips::select(&self.setup, request).0.remove(0);
        self.ask(&chip, request, self.settings.timeout.saturating_mul(EXPLAIN_TIMEOUTS))
    }

    pub(super) fn judge(
        &mut self,
        request: &Request,
    ) -> Result<(Verdict, Option<Observed>), SetupError> {
        let (selected, skipped) = chips::select(&self.setup, request);
        let (mut verdicts, mut observed) = (Vec::new(), None);
        for chip in selected {
            let (verdict, seen) = self.judge_on(&chip, request)?;
            observed = observed.or(seen);
            verdicts.push((chip, verdict));
        }
        let mut verdict = chips::merge(verdicts);
        verdict.skipped.extend(skipped);
        Ok((verdict, observed))
    }

    fn judge_on(
        &mut self,
        chip: &Option<String>,
        request: &Request,
    ) -> Result<(Verdict, Option<Observed>), SetupError> {
        let mut answer = self.ask(chip, request, self.settings.timeout)?;
        // No bug raises these in the worker itself: an operator or the kernel's OOM killer did.
        let outside = [Signal::KILL, Signal::TERM].map(|signal| Some(signal.as_raw()));
        if answer.as_ref().is_err_and(|d| d.status.is_some_and(|s| outside.contains(&s.signal()))) {
            answer = self.ask(chip, request, self.settings.timeout)?;
        }
        match answer {
            Ok(Answer::Checked(verdict, observed)) => Ok((verdict, observed)),
            Ok(_) => Err(SetupError("the worker answered out of turn".to_owned())),
            Err(_) if self.settings.validation_layer => self.judge_without_layer(chip, request),
            Err(death) => Ok((self.verdict_on(*death), None)),
        }
    }

    /// The validation layer has crashes and hangs of its own, which are not the driver's.
    fn judge_without_layer(
        &mut self,
        chip: &Option<String>,
        request: &Request,
    ) -> Result<(Verdict, Option<Observed>), SetupError> {
        let gpu = chip.clone().or(self.settings.gpu.clone());
        let mut bare = Self::start(Settings {
            validation_layer: false,
            baseline: None,
            gpu,
            ..self.settings.clone()
        })?;
        bare.parent.clone_from(&self.parent);
        let (mut verdict, observed) = bare.judge_on(chip, request)?;
        self.retired_cpu_seconds += bare.cpu_seconds();
        self.subject_cpu_seconds += bare.subject_cpu_seconds;
        if let Outcome::Pass(_) = verdict.outcome {
            let reason = "the validation layer crashed or hung; the case passes without it";
            verdict.outcome = Outcome::Inconclusive(reason.to_owned());
        }
        Ok((verdict, observed))
    }

    fn ask(
        &mut self,
        chip: &Option<String>,
        request: &Request,
        limit: Duration,
    ) -> Result<Result<Answer, Box<Death>>, SetupError> {
        let child = match self.children.entry(chip.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let child = Child::start(&self.settings, &self.setup, chip.as_deref())?;
                entry.insert(child)
            }
        };
        let with_parent =
            |parent| Request::WithParent(Cow::Borrowed(parent), request.clone().into());
        let before = child.subject_seconds;
        let result =
            child.ask(self.parent.as_ref().map(with_parent).as_ref().unwrap_or(request), limit);
        self.subject_cpu_seconds += child.subject_seconds - before;
        if result.is_err() || child.needs_restart {
            self.retired_cpu_seconds += child.cpu_seconds;
            self.children.remove(chip);
        }
        match result {
            Ok(answer) => Ok(Ok(answer)),
            Err(NoAnswer::Death(death)) => Ok(Err(death)),
            Err(NoAnswer::Setup(error)) => Err(error),
        }
    }

    fn verdict_on(&self, Death { status, log, activity, other_inputs }: Death) -> Verdict {
        let step = &activity.step;
        let seconds = self.settings.timeout.as_secs_f64();
        let failure = match status {
            Some(status) => {
                subjects::without_llvm_frames(crash::diagnose(status, &log, step), &log)
            }
            None => {
                let message = format!("no answer after {seconds} s in {step}");
                Failure::new(Kind::Hang, step, "no answer", message).vague()
            }
        };
        let outcome = if activity.in_oracle {
            Outcome::Inconclusive(format!("an oracle failed after {step}: {}", failure.signature))
        } else {
            Outcome::Finding(vec![Failure { variant: activity.variant, ..failure }])
        };
        Verdict { failing_inputs: other_inputs.map(Box::new), ..Verdict::of(outcome) }
    }
}
