//! What a test file says that a case leaves in its buffers.

use crate::{Descriptor, ScalarType};
use serde::{Deserialize, Serialize};

/// A claim about one scalar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The line of the file that makes the claim.
    pub line: u32,
    pub descriptor: Descriptor,
    pub offset: usize,
    pub scalar: ScalarType,
    pub expected: Expected,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Expected {
    Value {
        bits: u64,
        tolerance: Option<Tolerance>,
    },
    /// The same as the scalar at this offset of another buffer.
    SameAs(Descriptor),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tolerance {
    Absolute(f64),
    Percent(f64),
}
