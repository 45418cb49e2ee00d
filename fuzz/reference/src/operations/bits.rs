//! Bitwise instructions, shifts and bit fields.

use super::{Operation, Out};
use crate::value::{Known, Loss, Value, mask, signed};
use spvhunt_spirv::spirv::Op;

impl Operation<'_> {
    pub(super) fn bitwise(&self, out: Out) -> bool {
        let width = self.argument(0).width();
        // RelaxedPrecision may run the instruction at 16 bits.
        let is_narrowed = self.is_relaxed() && width == 32;
        let within = |end: u64| match end {
            _ if end > width.into() => Err(Loss::Undefined),
            17.. if is_narrowed => Err(Loss::Doubtful),
            _ => Ok(()),
        };
        let shift = |amount: u64| within(amount.saturating_add(1)).map(|()| amount);
        // A field of no bits may start at the width, which is too far for a shift.
        let field = |offset: u64, count: u64| {
            within(offset.saturating_add(count)).map(|()| (offset.min(63), count as u32))
        };
        match self.op {
            Op::Not => self.on_bits(out, |[a]| Ok(!a)),
            Op::BitwiseAnd => self.on_bits(out, |[a, b]| Ok(a & b)),
            Op::BitwiseOr => self.on_bits(out, |[a, b]| Ok(a | b)),
            Op::BitwiseXor => self.on_bits(out, |[a, b]| Ok(a ^ b)),
            Op::ShiftLeftLogical => self.bounded(out, 1, |[a, b]| Ok(a << shift(b)?)),
            Op::ShiftRightLogical => self.bounded(out, 1, |[a, b]| Ok(a >> shift(b)?)),
            Op::ShiftRightArithmetic => {
                self.bounded(out, 1, |[a, b]| Ok((signed(a, width) >> shift(b)?) as u64));
            }
            Op::BitCount => self.on_bits(out, |[a]| Ok(a.count_ones().into())),
            Op::BitReverse => self.on_bits(out, |[a]| {
                within(width.into()).map(|()| a.reverse_bits() >> (64 - width))
            }),
            Op::BitFieldInsert => self.bounded(out, 2, |[base, insert, offset, count]| {
                let (offset, count) = field(offset, count)?;
                Ok(base & !(mask(count) << offset) | (insert & mask(count)) << offset)
            }),
            Op::BitFieldUExtract => self.bounded(out, 1, |[base, offset, count]| {
                field(offset, count).map(|(offset, count)| base >> offset & mask(count))
            }),
            Op::BitFieldSExtract => self.bounded(out, 1, |[base, offset, count]| {
                let (offset, count) = field(offset, count)?;
                Ok(if count == 0 { 0 } else { signed(base >> offset, count) as u64 })
            }),
            _ => return false,
        }
        true
    }

    /// As `on_bits`, where the operands from `first_bound` on can make the result undefined.
    pub(super) fn bounded<const N: usize>(
        &self,
        out: Out,
        first_bound: usize,
        function: impl Fn([u64; N]) -> Known<u64>,
    ) {
        self.on_bits(out, function);
        for (lane, result) in out.iter_mut().enumerate() {
            if *result == Value::UNKNOWN
                && (first_bound..N).any(|index| self.argument(index).lane(lane).bits().is_err())
            {
                *result = Value::DOUBTFUL;
            }
        }
    }
}
