//! The public face: options, the first checks, and the result.

use spvhunt_case::{Case, ValidatorOptions};

/// Options for one reduction.
#[must_use]
pub struct Reducer<'a> {
    jobs: usize,
    validator: Option<ValidatorOptions>,
    should_stop: &'a (dyn Fn() -> bool + Sync),
    on_best: Option<&'a mut dyn FnMut(&Case, Progress)>,
}

/// Where a reduction stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The reduction that made the latest step.
    pub pass: &'static str,
    pub instructions: usize,
    /// Calls of the predicate so far.
    pub tests: usize,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    pub case: Case,
    /// Calls of the predicate.
    pub tests: usize,
    /// The case is a fixed point; false if the reduction was stopped first.
    pub finished: bool,
}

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
    pub fn new() -> Self {
        let validator = Some(ValidatorOptions::default());
        Self { jobs: 1, validator, should_stop: &|| false, on_best: None }
    }

    /// How many candidates are tried at once. The result does not depend on it.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// How candidates are validated; `None` turns validation off.
    pub fn validator(self, validator: Option<ValidatorOptions>) -> Self {
        Self { validator, ..self }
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
        self,
        case: &Case,
        is_interesting: &(dyn Fn(usize, &Case) -> bool + Sync),
    ) -> Result<Reduced, ReduceError> {
        if let Some(options) = &self.validator {
            spvhunt_case::validate(&case.words, options)
                .map_err(|error| ReduceError::Invalid(error.to_string()))?;
        }
        if !is_interesting(self.jobs - 1, case) {
            return Err(ReduceError::NotInteresting);
        }
        if let Some(on_best) = self.on_best {
            on_best(
                case,
                Progress { pass: "input", instructions: case.instruction_count(), tests: 1 },
            );
        }
        Ok(Reduced { case: case.clone(), tests: 1, finished: !(self.should_stop)() })
    }
}
