//! Subgroup operations, as formulas over ballots and shuffles.

use super::term::{Operand as _, Term};
use super::translator::Translator;
use super::{Result, malformed};
use crate::ir::{Alu, BuiltIn, Op, Route, Scalar, Shader, TypeId};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, ExecutionMode, GroupOperation, Op as S};
use spvhunt_spirv::{InstructionExt, Module};

/// The entry point's subgroups.
#[derive(Clone, Copy, Default)]
pub(super) struct Wave {
    pub size: i64,
    /// It asks for that, and has operations that could tell.
    pub reconverges_maximally: bool,
}

impl Wave {
    pub(super) fn of(module: &Module, entry: &Instruction, shader: &Shader) -> Self {
        let asks = module.execution_modes.iter().any(|mode| {
            mode.id_at(0) == entry.id_at(1)
                && mode.operands.contains(&ExecutionMode::MaximallyReconvergesKHR.into())
        });
        let is_for_subgroups = |operand: &Operand| {
            matches!(*operand, Operand::Capability(capability)
                if (Capability::GroupNonUniform..=Capability::GroupNonUniformQuad).contains(&capability)
                    || matches!(capability, Capability::SubgroupBallotKHR | Capability::SubgroupVoteKHR
                        | Capability::GroupNonUniformRotateKHR | Capability::QuadControlKHR))
        };
        let can_tell = module.capabilities.iter().flat_map(|c| &c.operands).any(is_for_subgroups);
        let size = shader.gpu.wave_size(shader.stage).into();
        Self { size, reconverges_maximally: asks && can_tell }
    }
}

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn subgroup(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        let name = source.class.opname;
        if !name.starts_with("GroupNonUniform") && !name.starts_with("Subgroup") {
            return Ok(None);
        }
        // What is left is the values: a scope and a group operation are operands of other kinds.
        let ids = source.operands.iter().filter_map(|operand| match *operand {
            Operand::IdRef(id) => Some(id),
            _ => None,
        });
        let operands = ids.map(|id| self.term(id)).collect::<Result<Vec<_>>>()?;
        let at = |index: usize| operands.get(index).copied().ok_or_else(|| malformed(source));
        let index = |index| Ok::<_, crate::Error>(at(index)?.resize(Alu::ZExt, Scalar::I32));
        let operation = source.operands.iter().find_map(|operand| match *operand {
            Operand::GroupOperation(operation) => Some(operation),
            _ => None,
        });
        let cluster = |index| match operands.get(index).map(|size: &Term| size.constant()) {
            None => Ok(self.wave.size),
            Some(Some(size @ 1..)) => Ok(size.min(self.wave.size as u64) as i64),
            Some(_) => Err(malformed(source)),
        };
        let lane = || self.own_lane();
        let none = |condition| self.ballot(condition).equals(0);
        let in_quad = |condition| self.ballot(condition) >> widened(lane() & !3) & 15;
        Ok(Some(match source.op() {
            S::GroupNonUniformElect => lane().equals(lowest(self.active_lanes())),
            S::GroupNonUniformAll | S::SubgroupAllKHR => none(!at(0)?),
            S::GroupNonUniformAny | S::SubgroupAnyKHR => !none(at(0)?),
            S::GroupNonUniformQuadAllKHR => in_quad(!at(0)?).equals(0),
            S::GroupNonUniformQuadAnyKHR => !in_quad(at(0)?).equals(0),
            S::GroupNonUniformAllEqual | S::SubgroupAllEqualKHR => {
                none(!at(0)?.equals(self.in_first_lane(at(0)?)).fold(|all, next| all & next))
            }
            S::GroupNonUniformBallot | S::SubgroupBallotKHR => {
                let lanes = self.ballot(at(0)?);
                let [low, high] = [lanes, lanes >> 32].map(|x| x.convert(Alu::Narrow, Scalar::I32));
                low.vector([low, high, 0.like(low), 0.like(low)])
            }
            S::GroupNonUniformInverseBallot => has_lane(self.mask(at(0)?), lane()),
            S::GroupNonUniformBallotBitExtract => has_lane(self.mask(at(0)?), index(1)?),
            S::GroupNonUniformBallotBitCount => {
                let mask = self.mask(at(0)?);
                let counted = match operation {
                    Some(GroupOperation::InclusiveScan) => mask & lanes_below(2, lane()),
                    Some(GroupOperation::ExclusiveScan) => mask & lanes_below(1, lane()),
                    _ => mask,
                };
                counted.unary(Alu::BitCount).resize(Alu::ZExt, self.result_shape(source)?.0)
            }
            S::GroupNonUniformBallotFindLSB => {
                lowest(self.mask(at(0)?)).resize(Alu::ZExt, self.result_shape(source)?.0)
            }
            S::GroupNonUniformBallotFindMSB => {
                highest(self.mask(at(0)?)).resize(Alu::ZExt, self.result_shape(source)?.0)
            }
            S::GroupNonUniformBroadcastFirst | S::SubgroupFirstInvocationKHR => {
                self.in_first_lane(at(0)?)
            }
            S::GroupNonUniformBroadcast | S::SubgroupReadInvocationKHR => {
                self.shuffle(at(0)?, index(1)?, Route::Uniform)
            }
            S::GroupNonUniformShuffle => self.shuffle(at(0)?, index(1)?, Route::Any),
            S::GroupNonUniformShuffleXor => self.shuffle(at(0)?, lane() ^ index(1)?, Route::Any),
            S::GroupNonUniformShuffleUp => self.shuffle(at(0)?, lane() - index(1)?, Route::Any),
            S::GroupNonUniformShuffleDown => self.shuffle(at(0)?, lane() + index(1)?, Route::Any),
            S::GroupNonUniformRotateKHR => {
                let (lane, within) = (lane(), cluster(2)? - 1);
                self.shuffle(at(0)?, lane & !within | (lane + index(1)?) & within, Route::Any)
            }
            S::GroupNonUniformQuadBroadcast => {
                self.shuffle(at(0)?, lane() & !3 | index(1)?, Route::Quad)
            }
            S::GroupNonUniformQuadSwap => {
                self.shuffle(at(0)?, lane() ^ (index(1)? + 1), Route::Quad)
            }
            op => {
                return Ok(operation
                    .and_then(|how| self.scan(op, how, *operands.first()?, cluster(1).ok()?)));
            }
        }))
    }

    pub(super) fn own_lane(&self) -> Term<'a> {
        self.emit(Op::SystemValue(BuiltIn::SubgroupLocalInvocationId, 0), TypeId::I32, &[])
    }

    fn ballot(&self, condition: Term) -> Term<'a> {
        self.emit(Op::Ballot, Scalar::I64.id(), &[condition])
    }

    pub(super) fn active_lanes(&self) -> Term<'a> {
        self.ballot(self.build(|b| b.constant(TypeId::BOOL, 1)))
    }

    fn in_first_lane(&self, value: Term<'a>) -> Term<'a> {
        self.shuffle(value, lowest(self.active_lanes()), Route::Uniform)
    }

    /// The bits of SPIR-V's ballot that stand for a lane.
    fn mask(&self, ballot: Term<'a>) -> Term<'a> {
        let low = widened(ballot.part(0));
        if self.wave.size > 32 { low | widened(ballot.part(1)) << 32 } else { low }
    }

    /// Any scalar or vector, in pieces of 32 bits.
    pub(super) fn shuffle(&self, value: Term<'a>, lane: Term<'a>, route: Route) -> Term<'a> {
        let word = |word| self.emit(Op::Shuffle(route), TypeId::I32, &[word, lane]);
        let scalar = |own: Term<'a>| match own.scalar() {
            Scalar::Bool => !word(own.convert(Alu::ZExt, Scalar::I32)).equals(0),
            ty => {
                let bits = own.bits();
                let piece = |bits: Term<'a>| {
                    word(bits.resize(Alu::ZExt, Scalar::I32)).resize(Alu::ZExt, ty.as_int())
                };
                let low = piece(bits);
                let whole = if ty.bits() == 64 { low | piece(bits >> 32) << 32 } else { low };
                whole.convert(Alu::Bitcast, ty)
            }
        };
        value.vector(value.lanes().into_iter().map(scalar))
    }
}

pub(super) fn widened(word: Term) -> Term {
    word.convert(Alu::ZExt, Scalar::I64)
}

/// The lanes below `lane` for a `bit` of 1, and with it for 2.
pub(super) fn lanes_below(bit: i64, lane: Term) -> Term {
    let lane = widened(lane);
    (bit.like(lane) << lane) - 1
}

fn has_lane<'a>(mask: Term<'a>, lane: Term<'a>) -> Term<'a> {
    (mask >> widened(lane) & 1).equals(1)
}

fn lowest(mask: Term) -> Term {
    mask.unary(Alu::TrailingZeros).convert(Alu::Narrow, Scalar::I32)
}

/// -1 if there is none.
pub(super) fn highest(mask: Term) -> Term {
    let zeros = mask.unary(Alu::LeadingZeros).convert(Alu::Narrow, Scalar::I32);
    63.like(zeros) - zeros
}
