//! Why a run ends without a prediction.

pub(crate) const BRANCH_CONDITION: &str = "a branch's condition";

/// Why a case has no prediction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The module has undefined behaviour on these inputs.
    #[error("undefined behaviour: {0}")]
    Undefined(String),
    /// It may be well defined, but a branch or an address has more than one allowed value.
    #[error("no single execution: {0}")]
    Indeterminate(String),
    /// It ran for too long, and may never end.
    #[error("out of fuel")]
    OutOfFuel,
    /// It uses something that the reference does not model.
    #[error("the reference lacks {0}")]
    Unsupported(String),
}

impl Stop {
    #[cold]
    pub(crate) fn undefined(what: impl ToString) -> Self {
        Self::Undefined(what.to_string())
    }

    #[cold]
    pub(crate) fn indeterminate(what: impl ToString) -> Self {
        Self::Indeterminate(what.to_string())
    }

    #[cold]
    pub(crate) fn unsupported(what: impl ToString) -> Self {
        Self::Unsupported(what.to_string())
    }

    /// For what spirv-val would have refused.
    #[cold]
    pub(crate) fn malformed() -> Self {
        Self::unsupported("a meaning for invalid SPIR-V")
    }

    /// Adds the place in the module.
    #[cold]
    pub(crate) fn at(self, place: &str) -> Self {
        match self {
            Self::Undefined(what) => Self::Undefined(format!("{what}, at {place}")),
            Self::Indeterminate(what) => Self::Indeterminate(format!("{what}, at {place}")),
            other => other,
        }
    }
}
