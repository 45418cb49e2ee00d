//! Finding or making an operand. Nothing here branches, so it may be used in any block.

use super::{Fact, Value};
use crate::generator::Generator;
use crate::module::{BOOL, Ty};
use crate::ops::logic;
use smallvec::SmallVec;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, Word};

/// How far back a search for an operand looks.
const HORIZON: usize = 48;

impl Generator {
    /// Makes a result available, and sees to it that it reaches an output.
    pub(crate) fn offer(&mut self, value: Value) {
        self.function.values.push(value);
        self.set_waiting(value, true);
    }

    /// Makes a value that has a use already available for more.
    pub(crate) fn share(&mut self, value: Value) -> Value {
        self.function.values.push(value);
        value
    }

    pub(crate) fn is_waiting(&self, value: &Value) -> bool {
        self.waiting.get(value.id as usize) == Some(&true)
    }

    pub(crate) fn set_waiting(&mut self, value: Value, waiting: bool) {
        let index = value.id as usize;
        self.waiting.resize(self.waiting.len().max(index + 1), false);
        self.waiting[index] = waiting;
    }

    /// Takes the latest value that waits for a use.
    pub(crate) fn take_waiting(&mut self, accepts: impl Fn(&Self, Value) -> bool) -> Option<Value> {
        let mut values = self.function.values.iter().rev().take(HORIZON);
        let value = *values.find(|value| self.is_waiting(value) && accepts(self, **value))?;
        self.set_waiting(value, false);
        Some(value)
    }

    /// Takes a value that waits for a use if there is one, else any recent one.
    pub(crate) fn take(&mut self, accepts: impl Fn(&Self, Value) -> bool) -> Option<Value> {
        let skip = self.dice.pick(&[0, 0, 1, 2, 4]);
        self.take_waiting(&accepts).or_else(|| {
            let values = self.function.values.iter().rev().take(HORIZON).copied();
            let others =
                values.filter(|&value| value.id != self.last_operand && accepts(self, value));
            others.take(skip + 1).last()
        })
    }

    /// A value of any precision.
    pub(crate) fn value(&mut self, ty: Ty) -> Value {
        self.bounded(ty, Fact::ANY)
    }

    /// A value on which all implementations agree.
    pub(crate) fn exact(&mut self, ty: Ty) -> Value {
        self.bounded(ty, Fact::WIDE)
    }

    /// A value whose floats are within `limit`. It is seldom a constant.
    pub(crate) fn bounded(&mut self, ty: Ty, limit: Fact) -> Value {
        self.operand(ty, limit, 4)
    }

    /// As [`Self::bounded`], for an operand that is often a constant.
    pub(crate) fn second(&mut self, ty: Ty, limit: Fact) -> Value {
        self.operand(ty, limit, 40)
    }

    fn operand(&mut self, ty: Ty, limit: Fact, constant_percent: u32) -> Value {
        let value = self.find_or_make(ty, limit, constant_percent);
        self.last_operand = value.id;
        value
    }

    fn find_or_make(&mut self, ty: Ty, limit: Fact, constant_percent: u32) -> Value {
        let [constant, reuse, adapt] =
            [constant_percent, 70, 75].map(|odds| self.dice.chance(odds));
        let fits = |_: &Self, value: Value| value.ty == ty && value.fact.within(limit);
        let tamable = |_: &Self, value: Value| value.ty == ty && ty.is_float() && value.fact.exact;
        if let Some(value) = self.take_waiting(fits) {
            return value;
        }
        if constant {
            return self.random_constant(ty, limit);
        }
        if let Some(value) = self.take_waiting(tamable) {
            return self.bring_within(value, limit);
        }
        if reuse && let Some(value) = self.take(fits) {
            return value;
        }
        let adaptable = |_: &Self, value: Value| value.ty.is_vector() && value.fact.exact;
        let value = if !ty.is_vector() && (adapt || ty.is_aggregate()) {
            self.construct(ty, limit)
        } else if ty.is_bool() {
            logic::comparison(self, ty.lanes())
        } else if adapt && let Some(other) = self.take_waiting(adaptable) {
            self.adapt(other, ty, limit)
        } else {
            self.input(ty, limit)
        };
        self.share(value)
    }

    /// A composite from its parts.
    pub(crate) fn construct(&mut self, ty: Ty, limit: Fact) -> Value {
        let parts: SmallVec<[Value; 4]> =
            self.parts(ty).into_iter().map(|part| self.second(part, limit)).collect();
        self.compose(ty, &parts)
    }

    pub(crate) fn compose(&mut self, ty: Ty, parts: &[Value]) -> Value {
        let ids: SmallVec<[Word; 4]> = parts.iter().map(|part| part.id).collect();
        let fact = parts.iter().fold(Fact::UNIT, |fact, part| fact.join(part.fact));
        self.op(Op::CompositeConstruct, ty, &ids).with(fact)
    }

    /// An integer as wide as `ty`, of either signedness if the case mixes them.
    pub(crate) fn loosely_signed(&mut self, ty: Ty) -> Ty {
        if self.opts(Feature::MixedSignedness, 20) { ty.integer(!ty.is_signed()) } else { ty }
    }

    /// The integer type for an opcode that reads its operands as `signed`.
    pub(crate) fn signed_for(&mut self, ty: Ty, signed: bool) -> Ty {
        let keeps = ty.is_signed() == signed || self.opts(Feature::MixedSignedness, 60);
        if keeps { ty } else { ty.integer(signed) }
    }

    /// What a branch turns on. A few are constant, which leaves dead paths to remove.
    pub(crate) fn condition(&mut self) -> Word {
        self.operand(BOOL, Fact::WIDE, 8).id
    }
}
