//! Turning a value into one of another type, without undefined behaviour.

use super::{Fact, Value};
use crate::generator::Generator;
use crate::module::{F32, I32, Ty};
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

impl Generator {
    /// An exact scalar or vector as a number of type `ty`, within `limit`.
    pub(crate) fn adapt(&mut self, value: Value, ty: Ty, limit: Fact) -> Value {
        let value = self.reshape(value, ty.lanes());
        if value.ty.is_bool() {
            let [yes, no] = [1.0, 0.0].map(|number| self.splat_float(ty, number));
            return self.op(Op::Select, ty, &[value.id, yes, no]);
        }
        match (value.ty.is_float(), ty.is_float()) {
            (false, false) => self.convert_integer(value, ty),
            (false, true) => self.integer_to_float(value, ty, limit),
            (true, false) => {
                let scaled = self.float_to_integer(value);
                self.convert_integer(scaled, ty)
            }
            (true, true) => {
                let narrower = if ty.bits() < value.ty.bits() { ty } else { value.ty };
                let value = self.bring_within(value, limit.meet(Fact::addend(narrower)));
                self.convert_float(value, ty)
            }
        }
    }

    /// Drops lanes or repeats them.
    pub(crate) fn reshape(&mut self, value: Value, lanes: u32) -> Value {
        let (ty, have) = (value.ty.with_lanes(lanes), value.ty.lanes());
        let first = self.dice.below(have);
        if have == lanes {
            value
        } else if lanes == 1 {
            self.extract(value, first)
        } else if have == 1 {
            self.compose(ty, &[value; 4][..lanes as usize])
        } else {
            let selectors = (0..lanes).map(|lane| (first + lane) % have);
            let operands: Vec<_> = [value.id; 2].into_iter().chain(selectors).collect();
            self.op(Op::VectorShuffle, ty, &operands).with(value.fact)
        }
    }

    pub(crate) fn convert_integer(&mut self, value: Value, ty: Ty) -> Value {
        let resized = value.ty.with_bits(ty.bits() as u8);
        let op = if resized.is_signed() { Op::SConvert } else { Op::UConvert };
        let value = if resized == value.ty { value } else { self.op(op, resized, &[value.id]) };
        if resized == ty { value } else { self.op(Op::Bitcast, ty, &[value.id]) }
    }

    /// The caller sees to it that the value is in range.
    pub(crate) fn convert_float(&mut self, value: Value, ty: Ty) -> Value {
        if value.ty == ty {
            return value;
        }
        let is_lossless = ty.bits() > value.ty.bits() || value.fact.within(Fact::addend(ty));
        let fact = if is_lossless { value.fact } else { Fact::rounded(value.fact.magnitude) };
        self.op(Op::FConvert, ty, &[value.id]).with(fact)
    }

    /// Keeps as many of the low or the high bits as `limit` has room for.
    pub(crate) fn integer_to_float(&mut self, value: Value, ty: Ty, limit: Fact) -> Value {
        let room = limit.meet(Fact::CARRIED).magnitude.log2() as u32;
        let (signed, dropped) = (value.ty.is_signed(), u64::from(value.ty.bits() - room - 1));
        let small = if signed && self.dice.chance(40) && self.takes_shift_of(value.ty) {
            self.with_constant(Op::ShiftRightArithmetic, value, dropped)
        } else {
            self.with_constant(Op::BitwiseAnd, value, (1 << room) - 1)
        };
        let op = if signed { Op::ConvertSToF } else { Op::ConvertUToF };
        self.op(op, ty, &[small.id]).with(Fact::dyadic(f64::from(1 << room), 0))
    }

    /// A 32-bit integer that shows the fraction too.
    fn float_to_integer(&mut self, value: Value) -> Value {
        let mut value = self.bring_within(value, Fact::addend(value.ty));
        if value.fact.fraction > 0 {
            if value.ty.bits() == 16 {
                value = self.convert_float(value, value.ty.of(F32));
            }
            let scale = self.splat_float(value.ty, f64::from(1 << value.fact.fraction));
            value = self.op(Op::FMul, value.ty, &[value.id, scale]);
        }
        self.op(Op::ConvertFToS, value.ty.of(I32), &[value.id])
    }

    /// Brings an exact float within `limit`.
    pub(crate) fn bring_within(&mut self, mut value: Value, limit: Fact) -> Value {
        let ty = value.ty;
        if value.fact.magnitude > limit.magnitude {
            let [low, high] =
                [-limit.magnitude, limit.magnitude].map(|end| self.splat_float(ty, end));
            let fact = Fact { magnitude: limit.magnitude, ..value.fact };
            value = self.glsl(Glsl::FClamp, ty, &[value.id, low, high]).with(fact);
        }
        if value.fact.fraction > limit.fraction {
            let op = self.dice.pick(&[Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::RoundEven]);
            value = self.glsl(op, ty, &[value.id]).with(Fact { fraction: 0, ..value.fact });
        }
        value
    }

    /// The value at 32 bits, for a place that cannot hold its own type.
    pub(crate) fn at_32_bits(&mut self, value: Value) -> Value {
        let ty = value.ty.with_bits(32);
        if value.ty.is_bool() {
            self.adapt(value, ty, Fact::ANY)
        } else if ty.is_float() && value.ty.bits() == 64 && value.fact.magnitude > 1e30 {
            let [low, high] = [-65536.0, 65536.0].map(|end| self.splat_float(value.ty, end));
            let clamped = self.glsl(Glsl::FClamp, value.ty, &[value.id, low, high]);
            self.convert_float(clamped.with(Fact::rounded(65536.0)), ty)
        } else if ty.is_float() {
            self.convert_float(value, ty)
        } else if value.ty.bits() == 64 {
            let [shift, divide] = if ty.is_signed() {
                [Op::ShiftRightArithmetic, Op::SDiv]
            } else {
                [Op::ShiftRightLogical, Op::UDiv]
            };
            let (op, operand) =
                if self.takes_shift_of(value.ty) { (shift, 32) } else { (divide, 1 << 32) };
            let high = self.with_constant(op, value, operand);
            let folded = self.op(Op::IAdd, value.ty, &[value.id, high.id]);
            self.convert_integer(folded, ty)
        } else {
            self.convert_integer(value, ty)
        }
    }

    /// One scalar or vector out of a matrix or an aggregate.
    pub(crate) fn some_vector(&mut self, value: Value) -> Value {
        let (mut ty, mut operands) = (value.ty, vec![value.id]);
        while !ty.is_vector() {
            let index = self.dice.below(self.part_count(ty));
            operands.push(index);
            ty = self.part(ty, index);
        }
        if ty == value.ty {
            return value;
        }
        self.op(Op::CompositeExtract, ty, &operands).with(value.fact)
    }
}
