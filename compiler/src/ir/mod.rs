//! The typed SSA form that every pass and the back end work on.
//!
//! A [`Shader`] is one entry point: interned [`Types`], [`Variable`]s and [`Function`]s.
//! `text/` gives the text form, and `validate/lowered.rs` the form that the back end receives.

mod alu;
mod function;
mod image;
mod io;
mod op;
mod shader;
mod types;
mod variable;

pub use io::{Slot, Stage};
pub use shader::{ExecutionModes, Primitive, Shader};

pub(crate) use alu::{Alu, AtomicOp, Signature};
pub(crate) use function::{Block, BlockId, Function, Instruction, Terminator, Value};
pub(crate) use image::{ImageAccess, ImageAction, Role};
pub(crate) use io::{Interpolation, Io, IoData, Sampling, location_count, system_value};
pub(crate) use op::{Axis, Effect, FunctionId, InterpolateAt, Op, Route, Scope};
pub(crate) use shader::FloatControls;
pub(crate) use spvhunt_spirv::spirv::BuiltIn;
pub(crate) use types::{Dim, ImageType, Scalar, Type, TypeId, Types};
pub(crate) use variable::{Binding, Layout, Member, Mode, Variable, VariableId};

/// Defines a typed 32-bit index into one of the arenas.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $name {
            pub(crate) const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub(crate) const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
use handle;
