//! Operands that keep an instruction inside its domain.

use super::{Fact, Value};
use crate::generator::Generator;
use crate::module::{Scalars, Ty, all_ones};
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

impl Generator {
    /// An integer in `0..count` in every lane.
    pub(crate) fn below(&mut self, ty: Ty, count: u32) -> Value {
        if self.dice.chance(30) {
            let lanes: Scalars = (0..ty.lanes()).map(|_| self.data.below(count).into()).collect();
            return self.constant(ty, &lanes);
        }
        self.computed_below(ty, count)
    }

    /// As [`Self::below`], and never a constant.
    pub(crate) fn computed_below(&mut self, ty: Ty, count: u32) -> Value {
        let value = self.exact(ty);
        let last = u64::from(count - 1);
        if count.is_power_of_two() && self.dice.chance(80) {
            self.with_constant(Op::BitwiseAnd, value, last)
        } else if ty.is_signed() {
            let [low, high] = [0, last].map(|end| self.splat(ty, end));
            self.glsl(Glsl::SClamp, ty, &[value.id, low, high])
        } else if self.dice.chance(70) {
            self.with_constant(Op::UMod, value, count.into())
        } else {
            let last = self.splat(ty, last);
            self.glsl(Glsl::UMin, ty, &[value.id, last])
        }
    }

    /// An integer of at most `bits` bits.
    pub(crate) fn narrow(&mut self, ty: Ty, bits: u32) -> Value {
        let value = self.exact(ty);
        self.with_constant(Op::BitwiseAnd, value, all_ones(bits))
    }

    /// A divisor that is not 0, nor -1 if it is read as `signed`, nor negative unless it may be.
    pub(crate) fn divisor(&mut self, ty: Ty, signed: bool, may_be_negative: bool) -> Value {
        let (ones, sign) = (all_ones(ty.bits()), 1 << (ty.bits() - 1));
        let mask = if signed && !may_be_negative { ones >> 1 } else { ones };
        let safe = |bits: u64| match bits & mask {
            0 => 3,
            bits if signed && bits == ones => ones - 2,
            bits => bits,
        };
        if self.dice.chance(50) {
            let lanes: Scalars =
                self.random_scalars(ty, Fact::UNIT).into_iter().map(safe).collect();
            return self.constant(ty, &lanes);
        }
        // One bit is set, and for a signed divisor another is cleared; the rest are partly known.
        let set = safe(self.edge_integer(ty.bits()));
        let mut value = self.exact(ty);
        if signed {
            let cleared = if set & sign == 0 { sign } else { 1 << set.trailing_ones() };
            value = self.with_constant(Op::BitwiseAnd, value, !cleared);
        } else if self.dice.chance(50) {
            let kept = self.edge_integer(ty.bits());
            value = self.with_constant(Op::BitwiseAnd, value, kept);
        }
        self.with_constant(Op::BitwiseOr, value, set)
    }

    /// An exact float in `low..=high`, whose ends are multiples of 1/8.
    pub(crate) fn between(&mut self, ty: Ty, low: f64, high: f64) -> Value {
        let fact = Fact::dyadic(low.abs().max(high.abs()).ceil(), 3);
        if self.dice.chance(50) {
            let steps = (low * 8.0) as i32..=(high * 8.0) as i32;
            let lanes = (0..ty.lanes()).map(|_| f64::from(self.data.between(steps.clone())) / 8.0);
            let lanes: Vec<_> = lanes.collect();
            return self.given(ty, &lanes).with(fact);
        }
        let value = self.bounded(ty, Fact { fraction: 3, ..Fact::WIDE });
        let [low, high] = [low, high].map(|end| self.splat_float(ty, end));
        self.glsl(Glsl::FClamp, ty, &[value.id, low, high]).with(fact)
    }

    /// An odd multiple of 1/16: never zero, a tie, or the edge of a texel.
    pub(crate) fn off_grid(&mut self, ty: Ty) -> Value {
        let fact = Fact::dyadic(5.0, 4);
        if self.dice.chance(40) {
            let lanes =
                (0..ty.lanes()).map(|_| f64::from(self.data.between(-16..=23) * 2 + 1) / 16.0);
            let lanes: Vec<_> = lanes.collect();
            return self.given(ty, &lanes).with(fact);
        }
        let value = self.bounded(ty, Fact::INPUT);
        let nudge = self.splat_float(ty, 0.0625);
        self.op(Op::FAdd, ty, &[value.id, nudge]).with(fact)
    }

    /// These very numbers, mostly from memory so that they are not folded. The caller knows
    /// their fact.
    pub(crate) fn given(&mut self, ty: Ty, numbers: &[f64]) -> Value {
        let scalars: Scalars = numbers.iter().map(|&number| ty.scalar().encode(number)).collect();
        if self.dice.chance(30) { self.constant(ty, &scalars) } else { self.buffered(ty, &scalars) }
    }
}
