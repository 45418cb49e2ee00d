//! Leading every result to an output, so that no optimiser can delete the test.

use super::{Fact, Value};
use crate::generator::Generator;
use crate::module::{Part, Ty, U32};
use spvhunt_case::Stage;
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

    /// Gives a value a place of its own in the output buffer.
    pub(crate) fn store_result(&mut self, mut value: Value) {
        self.set_waiting(value, false);
        let is_storable = self.leaves(value.ty).into_iter().all(self.storable());
        let part = if let Some(aggregate) = self.aggregate(value.ty).filter(|a| a.extent.is_some())
        {
            let matrix = aggregate.parts[0].matrix.filter(|_| aggregate.is_array);
            Part { ty: value.ty, offset: 0, matrix }
        } else if is_storable && !value.ty.is_aggregate() {
            self.lay_out(value.ty, 1)
        } else if value.ty.is_vector() {
            value = self.at_32_bits(value);
            Part::plain(value.ty)
        } else {
            let count = self.part_count(value.ty);
            let first = self.dice.below(count);
            for index in (first..count).take(2) {
                let part = self.extract(value, index);
                self.store_result(part);
            }
            return;
        };
        let variable = self.output_variable(part, &[]);
        self.store(&variable, value);
    }

    /// Shows that an invocation got here before it leaves, by a result that would be lost.
    pub(crate) fn store_before_exit(&mut self) {
        let mut values = self.function.values.iter().rev();
        let latest = values.find(|value| self.is_waiting(value) && value.fact.exact).copied();
        let value = latest.unwrap_or_else(|| self.constant(U32, &[1]));
        if self.has_output_buffer() {
            self.store_result(value);
        } else if self.entry.stage == Stage::Fragment && self.free_locations() > 2 {
            self.write_varying(value, false);
        }
        // It has yet to reach an output on the other paths.
        self.set_waiting(value, latest.is_some());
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
