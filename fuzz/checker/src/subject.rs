//! What every compiler under test provides.

use crate::trial::Trial;
use crate::{Explanation, Failure, SetupError, SubjectInfo};
use spvhunt_case::Rasteriser;

/// Why a variant did not simply pass.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// Names the feature that the subject lacks.
    Unsupported(String),
    Inconclusive(String),
    /// The subject was given something invalid, so the fault is ours.
    Invalid(String),
    Failed(Box<Failure>),
    /// Ends the whole run with exit status 2.
    Broken(SetupError),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Broken(error.into())
    }
}

/// A compiler under test. It lives in a worker process, and may panic, abort or hang.
///
/// A *variant* is one way of running it: a GPU, an output language, a list of passes. Its name
/// must hold all that `run` needs, since a case is reduced under the variant that failed.
pub(crate) trait Subject {
    /// Called before `info`, and not in a worker that only replaces another.
    fn inspect(&mut self) -> Result<(), SetupError> {
        Ok(())
    }

    /// Starts what a variant needs, outside the time limit of the case that comes next.
    fn prepare(&mut self, _variant: &str) -> Result<(), SetupError> {
        Ok(())
    }

    fn info(&self) -> SubjectInfo;

    /// The variants for this case, quickest and most basic first.
    fn variants(&self, trial: &Trial) -> Vec<String>;

    /// Whether a campaign runs this variant only on novel cases and a sample of the rest.
    fn is_slow(&self, _variant: &str) -> bool {
        false
    }

    /// Called before the first variant of each case, to drop what was kept from the last one.
    fn begin_case(&mut self) {}

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop>;

    /// Describes a failure of this trial's case. It may run variants again, unless that would
    /// kill or hang the worker.
    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation;

    /// What the subject's results are predicted for.
    fn rasteriser(&self) -> Rasteriser {
        Rasteriser::Chained
    }
}
