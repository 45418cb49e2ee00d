//! The core instructions that work lane by lane: arithmetic, comparisons and conversions.

use super::term::{Operand, Term};
use super::translator::Translator;
use super::{Result, unsupported};
use crate::Fault;
use crate::ir::{Alu, Scalar};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Decoration, FPRoundingMode, Op as S};

type Unary = for<'a> fn(Term<'a>, Scalar) -> Term<'a>;
type Binary = for<'a> fn(Term<'a>, Term<'a>) -> Term<'a>;

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn arithmetic(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        let op = source.op();
        Ok(Some(if let Some(alu) = direct(op) {
            self.operand(source, 0)?.binary(alu, self.operand(source, 1)?)
        } else if let Some(formula) = binary(op) {
            formula(self.operand(source, 0)?, self.operand(source, 1)?)
        } else if let Some(formula) = unary(op) {
            formula(self.operand(source, 0)?, self.result_shape(source)?.0)
        } else if op == S::FConvert {
            self.float_conversion(source)?
        } else if op == S::FmaKHR {
            let operands = self.operands(source, 0)?;
            self.emit(crate::ir::Op::Alu(Alu::Fma), self.result_type(source)?, &operands)
        } else {
            return Ok(None);
        }))
    }

    fn float_conversion(&mut self, source: &Instruction) -> Result<Term<'a>> {
        let (value, to) = (self.operand(source, 0)?, self.result_shape(source)?.0);
        let decorated = self.globals.decorations.of_result(source);
        let rounding = decorated.get(Decoration::FPRoundingMode).and_then(FPRoundingMode::from_u32);
        let alu = match rounding.filter(|_| to.bits() < value.scalar().bits()) {
            None => Alu::FConvert,
            Some(FPRoundingMode::RTE) => Alu::FConvertRte,
            Some(FPRoundingMode::RTZ) => Alu::FConvertRtz,
            Some(other) => return unsupported(format!("the rounding mode {other:?}")),
        };
        Ok(value.convert(alu, to))
    }
}

fn direct(op: S) -> Option<Alu> {
    Some(match op {
        S::IAdd => Alu::IAdd,
        S::ISub => Alu::ISub,
        S::IMul => Alu::IMul,
        S::UDiv => Alu::UDiv,
        S::SDiv => Alu::SDiv,
        S::UMod => Alu::URem,
        S::SRem => Alu::SRem,
        S::FAdd => Alu::FAdd,
        S::FSub => Alu::FSub,
        S::FMul | S::VectorTimesScalar => Alu::FMul,
        S::FDiv => Alu::FDiv,
        S::BitwiseAnd | S::LogicalAnd => Alu::And,
        S::BitwiseOr | S::LogicalOr => Alu::Or,
        S::BitwiseXor => Alu::Xor,
        S::IEqual | S::LogicalEqual => Alu::IEq,
        S::INotEqual | S::LogicalNotEqual => Alu::INe,
        S::ULessThan => Alu::ULt,
        S::ULessThanEqual => Alu::ULe,
        S::SLessThan => Alu::SLt,
        S::SLessThanEqual => Alu::SLe,
        S::FOrdEqual => Alu::FEq,
        S::FUnordNotEqual => Alu::FNe,
        S::FOrdLessThan => Alu::FLt,
        S::FOrdLessThanEqual => Alu::FLe,
        _ => return None,
    })
}

fn binary(op: S) -> Option<Binary> {
    Some(match op {
        S::UGreaterThan => |x, y| y.binary(Alu::ULt, x),
        S::UGreaterThanEqual => |x, y| y.binary(Alu::ULe, x),
        S::SGreaterThan => |x, y| y.binary(Alu::SLt, x),
        S::SGreaterThanEqual => |x, y| y.binary(Alu::SLe, x),
        S::FOrdGreaterThan => |x, y| y.less(x),
        S::FOrdGreaterThanEqual => |x, y| y.binary(Alu::FLe, x),
        S::FOrdNotEqual => |x, y| x.less(y) | y.less(x),
        S::FUnordEqual => |x, y| !(x.less(y) | y.less(x)),
        S::FUnordLessThan => |x, y| !y.binary(Alu::FLe, x),
        S::FUnordLessThanEqual => |x, y| !y.less(x),
        S::FUnordGreaterThan => |x, y| !x.binary(Alu::FLe, y),
        S::FUnordGreaterThanEqual => |x, y| !x.less(y),
        S::ShiftLeftLogical => |x, y| shift(Alu::Shl, x, y),
        S::ShiftRightLogical => |x, y| shift(Alu::LShr, x, y),
        S::ShiftRightArithmetic => |x, y| shift(Alu::AShr, x, y),
        S::SMod => |x, y| {
            let remainder = x.binary(Alu::SRem, y);
            let wrong_sign = (remainder ^ y).less(0) & remainder.binary(Alu::INe, 0);
            wrong_sign.select(remainder + y, remainder)
        },
        S::FRem => |x, y| x - y * (x / y).unary(Alu::Trunc),
        S::FMod => |x, y| x - y * (x / y).unary(Alu::Floor),
        S::Dot => |x, y| x.dot(y),
        _ => return None,
    })
}

/// Each formula also gets the scalar type of the result.
fn unary(op: S) -> Option<Unary> {
    Some(match op {
        S::SNegate | S::FNegate => |x, _| -x,
        S::Not | S::LogicalNot => |x, _| !x,
        S::Any => |x, _| x.fold(|a, b| a | b),
        S::All => |x, _| x.fold(|a, b| a & b),
        S::IsNan => |x, _| x.is_nan(),
        S::IsInf => |x, _| x.is_infinite(),
        S::BitReverse => |x, _| x.unary(Alu::BitReverse),
        S::BitCount => |x, to| x.unary(Alu::BitCount).resize(Alu::ZExt, to),
        S::UConvert => |x, to| x.resize(Alu::ZExt, to),
        S::SConvert => |x, to| x.resize(Alu::SExt, to),
        S::ConvertFToU => |x, to| x.convert(Alu::FToU, to),
        S::ConvertFToS => |x, to| x.convert(Alu::FToS, to),
        S::ConvertUToF => |x, to| x.convert(Alu::UToF, to),
        S::ConvertSToF => |x, to| x.convert(Alu::SToF, to),
        S::QuantizeToF16 => |x, _| {
            let rounded =
                x.convert(Alu::FConvertRte, Scalar::F16).convert(Alu::FConvert, Scalar::F32);
            let is_tiny = rounded.unary(Alu::FAbs).less(half::f16::MIN_POSITIVE.to_f64());
            is_tiny.select(0.0.like(x).with_sign_of(x), rounded)
        },
        _ => return None,
    })
}

/// SPIR-V lets the amount have any width.
fn shift<'a>(alu: Alu, value: Term<'a>, amount: Term<'a>) -> Term<'a> {
    if Fault::ShiftKeepsAmountWidth.is_active() {
        return value.binary(alu, amount);
    }
    value.binary(alu, amount.resize(Alu::ZExt, value.scalar()))
}
