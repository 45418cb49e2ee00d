//! Reductions and scans over whichever lanes are active.
//!
//! Each lane starts with its own value and the number of the active lane before it. A step joins it
//! with what that lane has, and takes over that lane's predecessor, which doubles the run covered.

use super::subgroups::{highest, lanes_below, widened};
use super::term::{Operand as _, Term};
use super::translator::Translator;
use crate::Fault;
use crate::ir::{Alu, Route};
use spvhunt_spirv::spirv::{GroupOperation, Op as S};

/// How two values combine, and the identity in the type of `model`.
fn combination(op: S, model: Term) -> Option<(Alu, Term)> {
    let sign = 1i64 << (model.width() - 1);
    Some(match op {
        S::GroupNonUniformIAdd => (Alu::IAdd, 0.like(model)),
        S::GroupNonUniformIMul => (Alu::IMul, 1.like(model)),
        S::GroupNonUniformUMin => (Alu::UMin, (-1).like(model)),
        S::GroupNonUniformUMax => (Alu::UMax, 0.like(model)),
        S::GroupNonUniformSMin => (Alu::SMin, (!sign).like(model)),
        S::GroupNonUniformSMax => (Alu::SMax, sign.like(model)),
        S::GroupNonUniformBitwiseAnd | S::GroupNonUniformLogicalAnd => (Alu::And, (-1).like(model)),
        S::GroupNonUniformBitwiseOr | S::GroupNonUniformLogicalOr => (Alu::Or, 0.like(model)),
        S::GroupNonUniformBitwiseXor | S::GroupNonUniformLogicalXor => (Alu::Xor, 0.like(model)),
        S::GroupNonUniformFAdd => (Alu::FAdd, 0.0.like(model)),
        S::GroupNonUniformFMul => (Alu::FMul, 1.0.like(model)),
        S::GroupNonUniformFMin => (Alu::FMin, f64::INFINITY.like(model)),
        S::GroupNonUniformFMax => (Alu::FMax, f64::NEG_INFINITY.like(model)),
        _ => return None,
    })
}

impl<'a> Translator<'a> {
    /// `None` for an instruction or a group operation that is lacking.
    pub(super) fn scan(
        &self,
        op: S,
        operation: GroupOperation,
        value: Term<'a>,
        cluster: i64,
    ) -> Option<Term<'a>> {
        let (alu, identity) = combination(op, value)?;
        let (lane, mut members) = (self.own_lane(), self.active_lanes());
        if cluster < self.wave.size {
            members = members & ((1i64 << cluster) - 1).like(members) << widened(lane & -cluster);
        }
        let candidates =
            if Fault::ScanCountsAbsentLanes.is_active() { (-1).like(members) } else { members };
        let before = highest(candidates & lanes_below(1, lane));
        let (mut total, mut source) = (value, before);
        for _ in 0..cluster.ilog2() {
            let is_done = source.less(0);
            let from = is_done.select(lane, source);
            total = is_done.select(total, self.shuffle(total, from, Route::Any).binary(alu, total));
            source = self.shuffle(source, from, Route::Any);
        }
        Some(match operation {
            GroupOperation::InclusiveScan => total,
            GroupOperation::ExclusiveScan => {
                let is_first = before.less(0);
                let from = is_first.select(lane, before);
                is_first.select(identity, self.shuffle(total, from, Route::Any))
            }
            GroupOperation::Reduce => self.shuffle(total, highest(members), Route::Uniform),
            GroupOperation::ClusteredReduce => self.shuffle(total, highest(members), Route::Any),
            _ => return None,
        })
    }
}
