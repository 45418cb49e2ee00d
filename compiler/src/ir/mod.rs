//! The typed SSA form that every pass and the back end work on.
//!
//! A [`Shader`] is one entry point: interned [`Types`], [`Variable`]s and [`Function`]s.
//! `docs/compiler.md` gives the text form and the lowered form that the back end receives.

mod alu;
mod function;
mod image;
mod io;
mod op;
mod shader;
mod types;
mod variable;

pub use crate::text::ParseError;
pub use alu::{Alu, Signature};
pub use function::{Block, BlockId, Function, Instruction, Terminator, Value};
pub use image::{Dim, ImageAccess, ImageAction, ImageType, Role};
pub use io::{Interpolation, Io, IoData, Sampling, Slot};
pub use op::{AtomicOp, Axis, Effect, InterpolateAt, Op, Scope};
pub use shader::{FloatControls, FunctionId, Modes, Primitive, Shader, Stage};
pub use spvhunt_spirv::spirv::BuiltIn;
pub use types::{Scalar, Type, TypeId, Types};
pub use variable::{Binding, Layout, Member, Mode, Variable, VariableId};

/// Defines a typed 32-bit index into one of the arenas.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
use handle;
