//! Values: what is known of them, where operands come from and where results go.

mod convert;
mod fact;
mod guards;
mod indices;
mod inputs;
mod operands;
mod palette;
mod sinks;

pub(crate) use fact::Fact;

use crate::module::Ty;
use spvhunt_spirv::spirv::Word;

/// An SSA value. Its integers and booleans are the same on every conforming implementation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub(crate) id: Word,
    pub(crate) ty: Ty,
    pub(crate) fact: Fact,
}

impl Value {
    pub(crate) fn new(id: Word, ty: Ty) -> Self {
        Self { id, ty, fact: Fact::UNIT }
    }

    pub(crate) fn with(self, fact: Fact) -> Self {
        let has_no_floats = self.ty.is_integer() || self.ty.is_bool();
        Self { fact: if has_no_floats { Fact::UNIT } else { fact }, ..self }
    }
}
