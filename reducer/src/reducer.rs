//! The public face: options, the first checks, and the result.

use crate::base::Base;
use crate::draft::{Draft, Leftovers, Numbering};
use crate::search::Search;
use crate::tester::{Jobs, Tester};
use spvhunt_case::{Case, ValidatorOptions, assemble, validate};
use std::sync::Arc;

type Observer<'a> = &'a mut dyn FnMut(&Case, Progress);

/// Options for one reduction.
#[must_use]
pub struct Reducer<'a> {
    jobs: usize,
    validator: Option<ValidatorOptions>,
    on_device: bool,
    should_stop: &'a (dyn Fn() -> bool + Sync),
    on_best: Option<Observer<'a>>,
}

/// Where a reduction stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The reduction that made the latest step.
    pub pass: &'static str,
    /// In the best case so far.
    pub instructions: usize,
    /// Calls of the predicate so far.
    pub tests: usize,
}

/// The smallest interesting case that was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    pub case: Case,
    /// Calls of the predicate.
    pub tests: usize,
    /// The case is a fixed point; false if the reduction was stopped first.
    pub finished: bool,
}

/// A fault of the input or of the predicate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReduceError {
    #[error("the input is not interesting")]
    NotInteresting,
    #[error("the test accepts anything, even an empty module")]
    AcceptsAnything,
    #[error("the test is flaky: it gave different answers for the same module")]
    Flaky,
    #[error("the input is not valid: {0}")]
    Invalid(String),
}

impl Default for Reducer<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Reducer<'a> {
    /// One job, the default validator, and no limit.
    pub fn new() -> Self {
        let validator = Some(ValidatorOptions::default());
        Self { jobs: 1, validator, on_device: false, should_stop: &|| false, on_best: None }
    }

    /// How many candidates are tried at once. The result does not depend on it.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// How candidates are validated; `None` turns validation off.
    pub fn validator(self, validator: Option<ValidatorOptions>) -> Self {
        Self { validator, ..self }
    }

    /// The result is for a Vulkan device. A dispatch, and then a whole draw, is preferred even to
    /// a smaller case, and a case that Amber can express stays so.
    pub fn on_device(self) -> Self {
        Self { on_device: true, ..self }
    }

    /// Asked before each test; once it says yes, the best case so far is the result.
    pub fn stop_when(self, should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { should_stop, ..self }
    }

    /// Called with the input once it has proved interesting, and then with each smaller case.
    pub fn on_best(self, on_best: &'a mut dyn FnMut(&Case, Progress)) -> Self {
        Self { on_best: Some(on_best), ..self }
    }

    /// Reduces `case`. The predicate's first argument is a job index below `jobs`, which no two
    /// calls share at one time.
    pub fn run(
        &mut self,
        case: &Case,
        is_interesting: &(dyn Fn(usize, &Case) -> bool + Sync),
    ) -> Result<Reduced, ReduceError> {
        let invalid = |error: &dyn ToString| ReduceError::Invalid(error.to_string());
        let module = case.module().map_err(|error| invalid(&error))?;
        if let Some(options) = &self.validator {
            validate(&case.words, options).map_err(|error| invalid(&error))?;
        }
        let tester =
            Tester::new(is_interesting, self.should_stop, self.validator.clone(), self.on_device);
        let reduced =
            |case: &Case, finished| Reduced { case: case.clone(), tests: tester.tests(), finished };
        match check_predicate(&tester, case) {
            // A test that is cut short says nothing.
            Err(_) if tester.is_stopped() => return Ok(reduced(case, false)),
            checked => checked?,
        }
        let mut ignore = |_: &Case, _| {};
        let on_best: Observer = match &mut self.on_best {
            Some(on_best) => &mut **on_best,
            None => &mut ignore,
        };
        let instructions = case.instruction_count();
        on_best(case, Progress { pass: "input", instructions, tests: tester.tests() });

        let best = Arc::new(Base::new(case.clone(), module));
        let numbering = ignores_ids(&tester, &best).then_some(Numbering::Rising);
        let best = std::thread::scope(|scope| {
            let jobs = Jobs::new(scope, &tester, self.jobs);
            let exhausted = Default::default();
            let mut search = Search { jobs, best, numbering, on_best, exhausted };
            search.run();
            search.best
        });
        let finished = !tester.is_stopped();
        if finished && !(0..2).all(|_| tester.test(0, &best.case)) && !tester.is_stopped() {
            return Err(ReduceError::Flaky);
        }
        Ok(reduced(&best.case, finished))
    }
}

fn check_predicate(tester: &Tester, case: &Case) -> Result<(), ReduceError> {
    let first = tester.test(0, case);
    let repeats = if first { 1 } else { 3 };
    if (0..repeats).any(|_| !tester.is_stopped() && tester.test(0, case) != first) {
        return Err(ReduceError::Flaky);
    }
    if !first {
        return Err(ReduceError::NotInteresting);
    }
    // Two stages, since a bug may well be that one of them cannot be compiled at all.
    let compute = "GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1";
    let empty: Vec<_> =
        [compute, "Vertex %main \"main\""].into_iter().filter_map(empty_shader).collect();
    let accepts_all = || empty.iter().all(|case| !tester.is_stopped() && tester.test(0, case));
    match accepts_all() {
        true if (0..2).all(|_| accepts_all()) => Err(ReduceError::AcceptsAnything),
        true => Err(ReduceError::Flaky),
        false => Ok(()),
    }
}

fn empty_shader(entry_point: &str) -> Option<Case> {
    let text = format!(
        "; Version: 1.0
         OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint {entry_point}
         %void = OpTypeVoid
         %signature = OpTypeFunction %void
         %main = OpFunction %void None %signature
         %entry = OpLabel
         OpReturn
         OpFunctionEnd"
    );
    Case::from_module(assemble(&text).ok()?).ok()
}

fn ignores_ids(tester: &Tester, base: &Base) -> bool {
    let renumbered = Draft::new(base).finish(Leftovers::Keep, Some(Numbering::Falling));
    renumbered.is_some_and(|(case, _)| {
        !tester.is_stopped() && tester.is_valid(&case) && tester.test(0, &case)
    })
}
