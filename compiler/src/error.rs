//! Why a module was not compiled.

use std::fmt;

/// Why an entry point was not compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module needs the named feature.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The module breaks a rule of SPIR-V or Vulkan.
    #[error("invalid module: {0}")]
    Invalid(String),
    /// The options select no entry point, or several.
    #[error("{0}")]
    EntryPoint(String),
    /// The module is larger in some respect than the compiler or the GPU allows.
    #[error("over the limit of {limit} {what}")]
    Limit { what: &'static str, limit: u64 },
    /// For a valid module, a bug in the compiler.
    #[error(transparent)]
    Validation(Box<ValidationFailure>),
}

/// Everything that the validator found after one pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR after {pass}: {}", errors[0])]
#[non_exhaustive]
pub struct ValidationFailure {
    /// The pass that ran last.
    pub pass: &'static str,
    /// Never empty.
    pub errors: Vec<Violation>,
    /// The IR, with each error under its line.
    pub listing: String,
}

/// One broken rule. It prints as the rule, a colon and the detail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The same words whatever the module, so fit for a signature.
    pub rule: &'static str,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.rule, self.detail)
    }
}
