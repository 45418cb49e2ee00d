//! What SPIR-V means under Vulkan: an interpreter that predicts what a case may output.

use spvhunt_case::{Case, Expectation, Observed, Place, Rasteriser, ScalarType};
use spvhunt_spirv::Module;
use std::fmt;

/// Why a case has no prediction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The module has undefined behaviour on these inputs.
    #[error("undefined behaviour: {0}")]
    Undefined(String),
    /// It may be well defined, but a branch or an address has more than one allowed value.
    #[error("no single execution: {0}")]
    Indeterminate(String),
    #[error("out of fuel")]
    OutOfFuel,
    #[error("the reference lacks {0}")]
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Prediction(());

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub compared: usize,
    pub uncompared: usize,
    pub mismatches: Vec<Mismatch>,
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    pub place: Place,
    pub scalar: ScalarType,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.place)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Allowed(());

impl Allowed {
    pub fn exact_bits(&self) -> Option<u64> {
        None
    }

    pub fn range(&self) -> Option<(f64, f64)> {
        None
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }
}

pub fn predict(_: &Case, _: &Module, _: Rasteriser) -> Result<Prediction, Stop> {
    Err(Stop::Unsupported("an interpreter".to_owned()))
}

pub fn explain(_: &Case, _: &Module, _: Rasteriser, _: Place) -> Option<String> {
    None
}

impl Prediction {
    pub fn compare(&self, _: &Observed) -> Comparison {
        Comparison::default()
    }

    pub fn compare_translation(&self, _: &Prediction) -> Comparison {
        Comparison::default()
    }

    pub fn check_expectations(&self, _: &[Expectation]) -> Comparison {
        Comparison::default()
    }

    pub fn check_observed_expectations(&self, _: &Observed, _: &[Expectation]) -> Comparison {
        Comparison::default()
    }

    pub fn outputs(&self) -> impl Iterator<Item = (Place, ScalarType, Allowed)> {
        std::iter::empty()
    }

    pub fn expectations(&self) -> Vec<Expectation> {
        Vec::new()
    }
}
