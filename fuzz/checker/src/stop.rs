//! How the run of one variant ends, if not with a pass.

use crate::{Failure, SetupError};

#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// Names the feature that the subject lacks.
    Unsupported(String),
    Inconclusive(String),
    /// Inconclusive, though only the results went unjudged: the subject got through the case.
    BeyondReference(String),
    /// The same, where it is the simulator that cannot judge them. The text says so itself.
    BeyondSimulator(String),
    /// The subject was given something invalid, so the fault is ours.
    Invalid(String),
    Failed(Box<Failure>),
    /// Ends the whole run with exit status 2.
    Broken(SetupError),
}

impl Stop {
    pub(crate) fn beyond_reference(reason: impl ToString) -> Self {
        Self::BeyondReference(reason.to_string())
    }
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
