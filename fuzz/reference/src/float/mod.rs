//! Floating point as Vulkan bounds it ("Precision and Operation of SPIR-V Instructions").

mod arithmetic;
mod format;
mod functions;
mod geometry;
mod interval;
mod real;
mod specials;
mod split;

pub(crate) use arithmetic::{Arithmetic, Controls, Rounding};
pub use format::FloatFormat;
pub(crate) use format::power_of_two;
pub(crate) use geometry::Lanes;
pub(crate) use interval::Interval;
pub(crate) use real::Real;
