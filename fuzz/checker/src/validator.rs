//! spirv-val on a user's module, which can take it hours or all memory.

use crate::{Checker, Outcome, Scope, Settings, SetupError};
use spvhunt_case::{Case, ValidatorOptions};
use std::time::Duration;

/// Runs spirv-val in a worker, within the limits that a subject has.
pub struct Validator(Checker);

/// Why a module may not be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("not valid: {0}")]
    Invalid(String),
    #[error("spirv-val crashes on it, or takes over {0} s")]
    NoAnswer(String),
}

impl Validator {
    pub fn start(options: ValidatorOptions, timeout: Option<Duration>) -> Result<Self, SetupError> {
        let mut settings = Settings::new("reference");
        (settings.validator, settings.timeout) = (options, timeout.unwrap_or(settings.timeout));
        Checker::start(settings).map(Self)
    }

    pub fn validate(&mut self, words: &[u32]) -> Result<Result<(), Refusal>, SetupError> {
        // A worker validates a case before it looks at the variant, and none has an empty name.
        let case = Case { words: words.to_vec(), ..Case::default() };
        Ok(match self.0.check(&case, &Scope::Variant(String::new()))?.outcome {
            Outcome::Unsupported(_) => Ok(()),
            Outcome::InvalidInput(cause) => Err(Refusal::Invalid(cause)),
            _ => Err(Refusal::NoAnswer(self.0.settings().timeout.as_secs_f64().to_string())),
        })
    }
}
