//! Indices that are in range whatever the inputs.

use super::Value;
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{I32, Ty, U32};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};

impl Generator {
    /// An index into something with `count` parts.
    pub(crate) fn index(&mut self, count: u32) -> Word {
        if self.opts(Feature::DynamicIndexing, 55) {
            return self.dynamic_index(count).id;
        }
        let (ty, index) = (self.index_type(), self.dice.below(count));
        self.splat(ty, index.into())
    }

    /// Vulkan lets only dynamically uniform indices into an array of push constants.
    pub(crate) fn index_into(&mut self, variable: &Variable, count: u32) -> Word {
        if variable.class != StorageClass::PushConstant {
            return self.index(count);
        }
        if self.opts(Feature::DynamicIndexing, 55) {
            return self.uniform_index(count).id;
        }
        let index = self.dice.below(count);
        self.uint(index)
    }

    /// A number from a buffer, which every invocation loads alike.
    pub(crate) fn uniform_index(&mut self, count: u32) -> Value {
        let (ty, index) = (self.index_type(), self.data.below(count));
        self.buffered(ty, &[index.into()])
    }

    /// A loop's counter, a number from a buffer that no compiler can bound, or a guarded value.
    pub(crate) fn dynamic_index(&mut self, count: u32) -> Value {
        let counters = self.function.counters.iter().filter(|(_, bound)| *bound <= count);
        if let Some(&(counter, _)) = self.dice.among(counters)
            && self.dice.chance(60)
            && self.takes_index_of(counter.ty)
        {
            return counter;
        }
        if self.dice.chance(20) {
            return self.uniform_index(count);
        }
        let ty = self.index_type();
        match self.dice.below(8) {
            0 => {
                let operands =
                    [self.splat(ty, (count - 1).into()), self.computed_below(ty, count).id];
                self.op(Op::ISub, ty, &operands)
            }
            _ => self.computed_below(ty, count),
        }
    }

    fn index_type(&mut self) -> Ty {
        let usual = self.dice.pick(&[U32, U32, I32]);
        let ty = if self.dice.chance(20) { self.new_type(Ty::is_integer) } else { usual };
        if self.takes_index_of(ty) { ty.with_lanes(1) } else { usual }
    }

    fn takes_index_of(&mut self, ty: Ty) -> bool {
        ty.bits() == 32 || self.takes(Feature::OddWidthIndices)
    }
}
