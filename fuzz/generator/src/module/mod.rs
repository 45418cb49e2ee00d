//! The module under construction: its words, types and constants.

mod builder;
mod constants;
mod fast_math;
mod types;

pub(crate) use builder::{Builder, Section};
pub(crate) use constants::{Scalars, all_ones};
pub(crate) use types::{Aggregate, BOOL, Extent, F32, I32, MatrixLayout, Part, Ty, U32};
