//! Making composites, taking them apart, and copying values.

use super::term::{Term, Terms};
use super::translator::Translator;
use super::{Result, literal_at, malformed};
use crate::ir::{Alu, Op, Scalar, Type};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op as S;

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn composite(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        let indices = |first| (first..source.operands.len()).map(|at| literal_at(source, at));
        Ok(Some(match source.op() {
            S::Undef => {
                let ty = self.data_type(source)?;
                self.build(|b| b.constant(ty, 0))
            }
            // Types have no layout, so a logical copy has the type of its operand.
            S::CopyObject | S::CopyLogical | S::ExpectKHR => {
                let value = self.operand(source, 0)?;
                if value.shape().is_some() && value.constant().is_none() {
                    value.unary(Alu::Copy)
                } else {
                    value
                }
            }
            S::Select => {
                self.data_type(source)?;
                let condition = self.operand(source, 0)?;
                condition.select(self.operand(source, 1)?, self.operand(source, 2)?)
            }
            S::CompositeConstruct => {
                let (ty, mut parts) = (self.data_type(source)?, self.operands(source, 0)?);
                if matches!(self.type_of(ty), Type::Vector(..)) {
                    parts = parts.iter().flat_map(|part| part.lanes()).collect();
                }
                self.emit(Op::Construct, ty, &parts)
            }
            S::CompositeExtract => {
                let whole = self.operand(source, 0)?;
                indices(1).try_fold(whole, |whole, index| index.map(|index| whole.part(index)))?
            }
            S::CompositeInsert => {
                let (new, mut whole) = (self.operand(source, 0)?, self.operand(source, 1)?);
                let mut levels = Vec::new();
                for index in indices(2) {
                    if let Some(&(_, outer_index)) = levels.last() {
                        whole = whole.part(outer_index);
                    }
                    levels.push((whole, index?));
                }
                levels.into_iter().rfold(new, |part, (whole, index)| {
                    self.emit(Op::Insert(index), whole.ty(), &[whole, part])
                })
            }
            S::VectorShuffle => {
                let (first, second) = (self.operand(source, 0)?, self.operand(source, 1)?);
                let lane = |index| match index {
                    // This selector leaves the lane undefined.
                    u32::MAX => first.part(0),
                    _ if index < first.lane_count() => first.part(index),
                    _ => second.part(index - first.lane_count()),
                };
                let lanes = indices(2).map(|index| index.map(lane)).collect::<Result<Terms>>()?;
                self.emit(Op::Construct, self.data_type(source)?, &lanes)
            }
            S::VectorExtractDynamic => {
                let (lanes, index) = (self.operand(source, 0)?.lanes(), self.operand(source, 1)?);
                let chosen = lanes
                    .into_iter()
                    .zip(0i64..)
                    .reduce(|(others, _), (lane, at)| (index.equals(at).select(lane, others), at));
                chosen.ok_or_else(|| malformed(source))?.0
            }
            S::VectorInsertDynamic => {
                let lanes = self.operand(source, 0)?.lanes().into_iter().zip(0i64..);
                let (new, index) = (self.operand(source, 1)?, self.operand(source, 2)?);
                new.vector(lanes.map(|(lane, at)| index.equals(at).select(new, lane)))
            }
            S::Bitcast => {
                let (to, _) = self.result_shape(source)?;
                let value = self.operand(source, 0)?;
                if to == Scalar::Bool || value.scalar() == Scalar::Bool {
                    return Err(malformed(source));
                }
                super::packing::reinterpret(value, to)
            }
            _ => return Ok(None),
        }))
    }
}
