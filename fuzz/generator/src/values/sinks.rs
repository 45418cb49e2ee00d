//! Leading every result to an output, so that no optimiser can delete the test.

use super::{Fact, Value};
use crate::generator::Generator;
use crate::module::{Ty, U32};
use spvhunt_spirv::spirv::Op;

impl Generator {
    /// The values of the innermost scope that nothing has used, oldest first.
    pub(crate) fn leftovers(&self) -> Vec<Value> {
        let values = &self.function.values[self.function.scope.values..];
        values.iter().filter(|value| self.is_waiting(value)).copied().collect()
    }

    /// Stores or folds the scope's leftovers until about `keep` wait, for phis or outputs to take.
    pub(crate) fn drain(&mut self, keep: usize) {
        self.read_back_variables();
        let mut leftovers = self.leftovers();
        if leftovers.len() <= keep {
            return;
        }
        if self.has_output_buffer() {
            leftovers.truncate(leftovers.len() - keep);
            return leftovers.into_iter().for_each(|value| self.store_result(value));
        }
        // Rounded values cannot be folded, so they are the first to stay.
        leftovers.sort_by_key(|value| !value.fact.exact);
        leftovers.truncate(leftovers.len() + 1 - keep.max(1));
        let lanes = leftovers.iter().map(|value| value.ty.lanes()).fold(1, u32::max);
        if let Some(digest) = self.digest(&leftovers, U32.with_lanes(lanes)) {
            self.offer(digest);
        }
    }

    /// Folds the exact ones among `values` into one integer of type `ty`.
    pub(crate) fn digest(&mut self, values: &[Value], ty: Ty) -> Option<Value> {
        let mut digest: Option<Value> = None;
        for &value in values.iter().filter(|value| value.fact.exact) {
            self.set_waiting(value, false);
            let mut part = self.some_vector(value);
            if part.ty.is_integer() && part.ty.bits() > ty.bits() {
                part = self.at_32_bits(part);
            }
            let part = self.adapt(part, ty, Fact::WIDE);
            let op = self.dice.pick(&[Op::IAdd, Op::ISub, Op::BitwiseXor]);
            digest = Some(digest.map_or(part, |digest| self.op(op, ty, &[digest.id, part.id])));
        }
        digest
    }

    /// Whether [`Self::sink`] has somewhere to put a value.
    pub(crate) fn can_sink(&self) -> bool {
        self.has_output_buffer() || self.is_top_level() && self.free_locations() > 1
    }

    /// Writes a value to a buffer or a stage output, if one is within reach.
    pub(crate) fn sink(&mut self, value: Value) {
        let has_location = self.is_top_level() && self.free_locations() > 0;
        if has_location && (!self.has_output_buffer() || self.dice.chance(60)) {
            self.write_varying(value, false);
        } else if self.has_output_buffer() {
            self.store_result(value);
        }
    }
}
