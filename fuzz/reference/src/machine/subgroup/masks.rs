//! The instructions on ballots, which need nothing from other invocations.

use super::operations::{Part, Results};
use crate::operations::Argument;
use crate::spread::{Seat, lanes_below};
use crate::value::{Known, Loss, Value};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{GroupOperation, Op};

/// A ballot's bits for the lanes that the subgroup has. The other components do not matter.
fn lanes(seat: Seat, ballot: Argument) -> Known<u128> {
    let word = |index| Ok(u128::from(ballot.lane(index as usize).bits()?) << (32 * index));
    Ok((0..seat.size.div_ceil(32)).map(word).sum::<Known<u128>>()? & lanes_below(seat.size))
}

impl Part<'_> {
    /// `None` for an instruction of another kind.
    pub(super) fn on_masks(&self) -> Option<Results> {
        let number = |number: Option<u32>| Ok(Value::Bits(number.ok_or(Loss::Undefined)?.into()));
        Some(match self.first().op {
            Op::GroupNonUniformInverseBallot if !self.is_uniform(0) => {
                self.each(|_, _| Err(Loss::Doubtful))
            }
            Op::GroupNonUniformInverseBallot => self
                .each(|seat, own| Ok((lanes(seat, own.argument(0))? >> seat.lane & 1 == 1).into())),
            Op::GroupNonUniformBallotBitExtract => {
                self.each(|seat, own| match own.argument(1).lane(0).bits()? {
                    index if index >= seat.size.into() => Err(Loss::Undefined),
                    index => Ok((lanes(seat, own.argument(0))? >> index & 1 == 1).into()),
                })
            }
            Op::GroupNonUniformBallotBitCount => self.each(|seat, own| {
                let end = match own.operands.first() {
                    Some(Operand::GroupOperation(GroupOperation::InclusiveScan)) => seat.lane + 1,
                    Some(Operand::GroupOperation(GroupOperation::ExclusiveScan)) => seat.lane,
                    _ => seat.size,
                };
                number(Some((lanes(seat, own.argument(1))? & lanes_below(end)).count_ones()))
            }),
            Op::GroupNonUniformBallotFindLSB => self.each(|seat, own| {
                let lanes = lanes(seat, own.argument(0))?;
                number((lanes != 0).then(|| lanes.trailing_zeros()))
            }),
            Op::GroupNonUniformBallotFindMSB => {
                self.each(|seat, own| number(lanes(seat, own.argument(0))?.checked_ilog2()))
            }
            _ => return None,
        })
    }
}
