//! What a test file says that a case leaves in its buffers.

use crate::{Descriptor, Place, ScalarType};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A claim about one scalar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The line of the file that makes the claim.
    pub line: u32,
    pub descriptor: Descriptor,
    /// In bytes.
    pub offset: usize,
    pub scalar: ScalarType,
    pub expected: Expected,
}

/// A claim about a scalar of memory or of a colour attachment, for a script to check.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Claim {
    pub place: Place,
    pub scalar: ScalarType,
    pub expected: Expected,
}

impl Claim {
    pub fn new(place: Place, scalar: ScalarType, expected: Expected) -> Self {
        Self { place, scalar, expected }
    }
}

impl From<&Expectation> for Claim {
    fn from(&Expectation { descriptor, offset, scalar, ref expected, .. }: &Expectation) -> Self {
        Self::new(Place::Memory { descriptor, offset }, scalar, expected.clone())
    }
}

/// What a claim asks of its scalar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Expected {
    Value {
        bits: u64,
        /// Takes the place of `bits` where other values will do.
        bounds: Option<Bounds>,
    },
    /// The same as the scalar at this offset of another buffer.
    SameAs(Descriptor),
}

/// The numbers that satisfy a claim. They are not rounded to the scalar's type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Bounds {
    /// Both ends are included.
    Within {
        low: f64,
        high: f64,
    },
    AtLeast(f64),
    AtMost(f64),
    Except(f64),
}

impl Bounds {
    /// Whether some number from `least` to `greatest` satisfies the claim.
    pub fn admit(self, least: f64, greatest: f64) -> bool {
        match self {
            Self::Within { low, high } => low <= greatest && least <= high,
            Self::AtLeast(low) => low <= greatest,
            Self::AtMost(high) => least <= high,
            Self::Except(value) if value.is_nan() => !least.is_nan(),
            Self::Except(value) => least != value || greatest != value,
        }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Within { low, high } => write!(f, "from {low:?} to {high:?}"),
            Self::AtLeast(low) => write!(f, "at least {low:?}"),
            Self::AtMost(high) => write!(f, "at most {high:?}"),
            Self::Except(value) => write!(f, "other than {value:?}"),
        }
    }
}
