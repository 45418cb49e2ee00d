//! The emitters of the instruction table, by family. Each guards its operands, so that the
//! instruction is defined for every value that they can take.

pub(crate) mod approximate;
pub(crate) mod arrays;
pub(crate) mod atomic;
pub(crate) mod composite;
pub(crate) mod conversion;
pub(crate) mod debug;
pub(crate) mod descriptors;
pub(crate) mod division;
pub(crate) mod exponent;
pub(crate) mod float;
pub(crate) mod float_atomic;
pub(crate) mod fragment;
pub(crate) mod image;
pub(crate) mod integer;
pub(crate) mod logic;
pub(crate) mod matrix;
pub(crate) mod memory;
pub(crate) mod pressure;
pub(crate) mod sampling;
pub(crate) mod specialisation;
mod texture;
pub(crate) mod workgroup_blocks;
