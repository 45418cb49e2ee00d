//! Buffers, their layout, and the variables that code loads and stores.

mod buffers;
mod layout;
mod narrow;
mod operands;
mod variables;

pub(crate) use buffers::{BlockKind, Buffers};
pub(crate) use variables::Variable;
