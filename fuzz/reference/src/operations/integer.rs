//! Integer arithmetic and comparisons. The opcode gives the signedness, never the type.

use super::{Argument, Operation, Out};
use crate::Stop;
use crate::program::Flags;
use crate::value::{Known, Loss, Value, mask, part, signed};
use smallvec::SmallVec;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Op;
use std::ops::RangeInclusive;

/// The number that `bits` stand for.
pub(super) fn number(bits: u64, width: u32, is_signed: bool) -> i128 {
    if is_signed { signed(bits, width).into() } else { bits.into() }
}

pub(super) fn representable(width: u32, is_signed: bool) -> RangeInclusive<i128> {
    if is_signed { -(1 << (width - 1))..=(1 << (width - 1)) - 1 } else { 0..=(1 << width) - 1 }
}

impl Operation<'_> {
    pub(super) fn integer(&self, out: Out) -> Result<bool, Stop> {
        let width = self.argument(0).width();
        let s = |bits| signed(bits, width);
        let natural = |a, b| if s(a) < 0 || s(b) < 0 { Err(Loss::Undefined) } else { Ok(a % b) };
        if self.result.flags.has(Flags::NO_SIGNED_WRAP) {
            self.forbid_wrapping(true)?;
        }
        if self.result.flags.has(Flags::NO_UNSIGNED_WRAP) {
            self.forbid_wrapping(false)?;
        }
        if matches!(self.op, Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod) {
            self.check_division()?;
        }
        match self.op {
            Op::IAdd => self.on_bits(out, |[a, b]| Ok(a.wrapping_add(b))),
            Op::ISub => self.on_bits(out, |[a, b]| Ok(a.wrapping_sub(b))),
            Op::IMul => self.on_bits(out, |[a, b]| Ok(a.wrapping_mul(b))),
            Op::SNegate => self.on_bits(out, |[a]| Ok(a.wrapping_neg())),
            Op::UDiv => self.on_bits(out, |[a, b]| Ok(a / b)),
            Op::UMod => self.on_bits(out, |[a, b]| Ok(a % b)),
            Op::SDiv => self.on_bits(out, |[a, b]| Ok(s(a).wrapping_div(s(b)) as u64)),
            // Without maintenance8, Vulkan leaves both undefined for a negative operand.
            Op::SRem | Op::SMod => self.on_bits(out, |[a, b]| natural(a, b)),
            Op::IEqual => self.on_bits(out, |[a, b]| Ok((a == b).into())),
            Op::INotEqual => self.on_bits(out, |[a, b]| Ok((a != b).into())),
            Op::ULessThan => self.on_bits(out, |[a, b]| Ok((a < b).into())),
            Op::ULessThanEqual => self.on_bits(out, |[a, b]| Ok((a <= b).into())),
            Op::UGreaterThan => self.on_bits(out, |[a, b]| Ok((a > b).into())),
            Op::UGreaterThanEqual => self.on_bits(out, |[a, b]| Ok((a >= b).into())),
            Op::SLessThan => self.on_bits(out, |[a, b]| Ok((s(a) < s(b)).into())),
            Op::SLessThanEqual => self.on_bits(out, |[a, b]| Ok((s(a) <= s(b)).into())),
            Op::SGreaterThan => self.on_bits(out, |[a, b]| Ok((s(a) > s(b)).into())),
            Op::SGreaterThanEqual => self.on_bits(out, |[a, b]| Ok((s(a) >= s(b)).into())),
            Op::IAddCarry => self.extended(out, |a, b| u128::from(a) + u128::from(b)),
            Op::ISubBorrow => self.extended(out, |a, b| {
                u128::from(a.wrapping_sub(b) & mask(width)) | u128::from(a < b) << width
            }),
            Op::UMulExtended => self.extended(out, |a, b| u128::from(a) * u128::from(b)),
            Op::SMulExtended => {
                self.extended(out, |a, b| (i128::from(s(a)) * i128::from(s(b))) as u128);
            }
            Op::SDot | Op::SDotAccSat => out.push(self.integer_dot(true, true).into()),
            Op::UDot | Op::UDotAccSat => out.push(self.integer_dot(false, false).into()),
            Op::SUDot | Op::SUDotAccSat => out.push(self.integer_dot(true, false).into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check_division(&self) -> Result<(), Stop> {
        let (dividends, divisors) = (self.argument(0), self.argument(1));
        let (width, is_signed) = (divisors.width(), !matches!(self.op, Op::UDiv | Op::UMod));
        for lane in 0..self.result.len as usize {
            let Ok(divisor) = divisors.lane(lane).bits() else {
                return Err(Stop::indeterminate("a divisor is not exactly known"));
            };
            if divisor & mask(dividends.width()) == 0 {
                return Err(Stop::undefined("division by zero"));
            }
            if is_signed && divisor == mask(width) {
                match dividends.lane(lane).bits() {
                    Ok(dividend) if dividend != 1 << (width - 1) => {}
                    Ok(_) => return Err(Stop::undefined("the most negative integer over -1")),
                    Err(_) => return Err(Stop::indeterminate("a signed division may overflow")),
                }
            }
        }
        Ok(())
    }

    fn forbid_wrapping(&self, is_signed: bool) -> Result<(), Stop> {
        let (left, right) = (self.argument(0), self.argument(1));
        if !matches!(self.op, Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::ShiftLeftLogical) {
            return Ok(());
        }
        let width = left.width();
        for lane in 0..self.result.len as usize {
            let bits = |argument: Argument| {
                let may_wrap = |_| Stop::indeterminate("an operation that must not wrap may do so");
                argument.lane(lane).bits().map_err(may_wrap)
            };
            let a = number(bits(left)?, width, is_signed);
            let b = || bits(right).map(|b| number(b, width, is_signed));
            let exact = match self.op {
                Op::IAdd => Some(a + b()?),
                Op::ISub => Some(a - b()?),
                Op::IMul => a.checked_mul(b()?),
                Op::SNegate => Some(-a),
                _ => a.checked_mul(1 << bits(right)?.min(64)),
            };
            if !exact.is_some_and(|exact| representable(width, is_signed).contains(&exact)) {
                let kind = if is_signed { "NoSignedWrap" } else { "NoUnsignedWrap" };
                return Err(Stop::undefined(format_args!("overflow under {kind}")));
            }
        }
        Ok(())
    }

    /// A result of twice the width, as a struct of the low halves and the high halves.
    fn extended(&self, out: Out, function: impl Fn(u64, u64) -> u128) {
        let (a, b) = (self.argument(0), self.argument(1));
        for shift in [0, a.width()] {
            out.extend((0..a.values.len()).map(|lane| -> Value {
                let half = || {
                    let whole = function(a.lane(lane).bits()?, b.lane(lane).bits()?);
                    let half = Value::Bits((whole >> shift) as u64 & mask(a.width()));
                    if self.is_relaxed() { Err(Loss::Doubtful) } else { Ok(half) }
                };
                half().into()
            }));
        }
    }

    fn integer_dot(&self, is_left_signed: bool, is_right_signed: bool) -> Known<Value> {
        let is_packed = matches!(self.operands.last(), Some(Operand::PackedVectorFormat(_)));
        let numbers = |index, is_signed| -> Known<SmallVec<[i128; 4]>> {
            let vector = self.argument(index);
            if is_packed {
                let byte = |index| Ok(number(part(vector.lane(0), index, 8).bits()?, 8, is_signed));
                return (0..4).map(byte).collect();
            }
            vector.lanes().map(|lane| Ok(number(lane.bits()?, vector.width(), is_signed))).collect()
        };
        let pairs = numbers(0, is_left_signed)?.into_iter().zip(numbers(1, is_right_signed)?);
        let width = self.result.scalar.bits();
        if matches!(self.op, Op::SDot | Op::UDot | Op::SUDot) {
            let sum = pairs.fold(0i128, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)));
            return Ok(Value::Bits(sum as u64 & mask(width)));
        }
        // Only the last addition saturates, and the products may be added in any order.
        let fits = representable(width, is_left_signed);
        let (mut negative, mut positive) = (0i128, 0i128);
        for product in pairs.map(|(a, b)| a.saturating_mul(b)) {
            let sum = if product < 0 { &mut negative } else { &mut positive };
            *sum = sum.saturating_add(product);
        }
        if !fits.contains(&negative) || !fits.contains(&positive) {
            return Err(Loss::Doubtful);
        }
        let accumulator = number(self.argument(2).lane(0).bits()?, width, is_left_signed);
        let sum = (negative + positive + accumulator).clamp(*fits.start(), *fits.end());
        Ok(Value::Bits(sum as u64 & mask(width)))
    }
}
