//! Barriers and atomic instructions.

use super::{Invocation, Machine, Pause};
use crate::Stop;
use crate::memory::{Atomic, AtomicScope, Class, Classes};
use crate::value::{Space, Value, mask};
use spvhunt_case::Stage;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{MemorySemantics, Op, Scope};

const BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const ONE_WAY: MemorySemantics = MemorySemantics::ACQUIRE.union(MemorySemantics::RELEASE);
const CLASSES: [(MemorySemantics, Class); 3] = [
    (MemorySemantics::UNIFORM_MEMORY, Class::Buffer),
    (MemorySemantics::IMAGE_MEMORY, Class::Image),
    (MemorySemantics::WORKGROUP_MEMORY, Class::Workgroup),
];

impl<'a> Machine<'a> {
    fn reach(
        &self,
        invocation: &Invocation,
        of: &Instruction,
        index: usize,
    ) -> Result<AtomicScope, Stop> {
        let scope = self.operand(invocation, of.operands.get(index)).lane(0).decided("a scope")?;
        Ok(match Scope::from_u32(scope as u32) {
            Some(Scope::Workgroup) => AtomicScope::Workgroup,
            Some(Scope::Device | Scope::QueueFamily | Scope::CrossDevice) => AtomicScope::Device,
            _ => AtomicScope::Less,
        })
    }

    fn semantics(
        &self,
        invocation: &Invocation,
        of: &Instruction,
        index: usize,
    ) -> MemorySemantics {
        let bits = self.operand(invocation, of.operands.get(index)).lane(0).bits();
        MemorySemantics::from_bits_truncate(bits.unwrap_or(0) as u32)
    }

    /// The memory that the semantics at `index` both release and acquire.
    pub(super) fn ordered_classes(
        &self,
        invocation: &Invocation,
        barrier: &Instruction,
        index: usize,
    ) -> Classes {
        let semantics = self.semantics(invocation, barrier, index);
        let named = CLASSES.iter().filter(|row| semantics.contains(row.0));
        let all = named.fold(0, |all, row| all | row.1.bit());
        Classes(if semantics.intersects(BOTH_WAYS) { all } else { 0 })
    }

    pub(super) fn pass_barrier(&mut self, ordered: Classes) {
        for (class, epoch) in self.epochs.iter_mut().enumerate() {
            *epoch += u32::from(ordered.0 >> class & 1);
        }
    }

    pub(super) fn barrier(
        &mut self,
        invocation: &mut Invocation<'a>,
        barrier: &Instruction,
    ) -> Result<Option<Pause>, Stop> {
        let is_control = barrier.op() == Op::ControlBarrier;
        let first = usize::from(is_control);
        let semantics = self.semantics(invocation, barrier, first + 1);
        if self.reach(invocation, barrier, first)? != AtomicScope::Less {
            invocation.fenced.0 |= self.ordered_classes(invocation, barrier, first + 1).0;
        }
        let joins_group = is_control && self.reach(invocation, barrier, 0)? != AtomicScope::Less;
        // A memory barrier may pair with an atomic, and a subgroup may be the whole workgroup.
        self.memory.has_other_ordering |= !joins_group || semantics.intersects(ONE_WAY);
        if !joins_group {
            return Ok(None);
        }
        if !matches!(self.stage, Stage::Compute | Stage::TessellationControl) {
            return Err(Stop::malformed());
        }
        let fenced = std::mem::take(&mut invocation.fenced);
        Ok(Some(Pause::Barrier(Classes(fenced.0 | Class::Output.bit()))))
    }

    /// Runs the invocations of a workgroup or a patch from barrier to barrier.
    pub(crate) fn run_group(&mut self, group: &mut [Invocation<'a>]) -> Result<(), Stop> {
        loop {
            let (mut ordered, mut waiting) = (u8::MAX, 0);
            for invocation in group.iter_mut() {
                match self.run(invocation)? {
                    Pause::Barrier(classes) => {
                        (ordered, waiting) = (ordered & classes.0, waiting + 1)
                    }
                    Pause::Finished => {}
                    _ => return Err(Stop::malformed()),
                }
            }
            if waiting == 0 {
                return Ok(());
            }
            if waiting < group.len() || !group.iter().all(|other| other.is_level_with(&group[0])) {
                return Err(Stop::undefined("some invocations miss a control barrier"));
            }
            self.pass_barrier(Classes(ordered));
        }
    }

    pub(super) fn atomic(
        &mut self,
        invocation: &mut Invocation<'a>,
        instruction: &Instruction,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let (pointer, pointee) = self.pointer(invocation, instruction, 0)?;
        let scalar = self.program.ty(pointee).scalar;
        let value = |index| self.operand(invocation, instruction.operands.get(index)).lane(0);
        let negated = |bits: u64| Value::Bits(bits.wrapping_neg() & mask(scalar.bits()));
        let (kind, operand) = match instruction.op() {
            Op::AtomicLoad => (Atomic::Load, Value::UNDEFINED),
            Op::AtomicStore | Op::AtomicExchange => (Atomic::Exchange, value(3)),
            Op::AtomicCompareExchange => (Atomic::CompareExchange, value(4)),
            Op::AtomicIIncrement => (Atomic::Add, Value::Bits(1)),
            Op::AtomicIDecrement => (Atomic::Add, negated(1)),
            Op::AtomicIAdd => (Atomic::Add, value(3)),
            Op::AtomicISub => (Atomic::Add, value(3).bits().map(negated).into()),
            Op::AtomicSMin => (Atomic::SMin, value(3)),
            Op::AtomicUMin => (Atomic::UMin, value(3)),
            Op::AtomicSMax => (Atomic::SMax, value(3)),
            Op::AtomicUMax => (Atomic::UMax, value(3)),
            Op::AtomicAnd => (Atomic::And, value(3)),
            Op::AtomicOr => (Atomic::Or, value(3)),
            Op::AtomicFAddEXT => (Atomic::FAdd, value(3)),
            Op::AtomicFMinEXT => (Atomic::FMin, value(3)),
            Op::AtomicFMaxEXT => (Atomic::FMax, value(3)),
            _ => (Atomic::Xor, value(3)),
        };
        let (operands, reach) = ([operand, value(5)], self.reach(invocation, instruction, 1)?);
        let semantics = self.semantics(invocation, instruction, 2);
        self.memory.has_other_ordering |= semantics.intersects(BOTH_WAYS | ONE_WAY);
        let (Space::Shared(region) | Space::Bytes(region)) = pointer.space else {
            return Err(Stop::malformed());
        };
        let old = if invocation.is_discarded {
            Value::UNDEFINED
        } else {
            let access = self.access_to(invocation, region, pointer.offset, scalar, true);
            self.reach_by(pointer, access, kind != Atomic::Load)?;
            let old = self.memory.atomic(access, kind, reach, operands)?;
            if let Some(trace) = &mut self.trace {
                trace.read(invocation.number, pointer.space, pointer.offset, scalar, old);
                trace.write(invocation.number, pointer.space, pointer.offset);
            }
            old
        };
        out.extend(instruction.result_id.map(|_| old));
        Ok(())
    }
}

impl Invocation<'_> {
    /// Whether both are at one instruction, reached through the same calls.
    fn is_level_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|each| each.calls.iter().map(|call| call.1));
        std::ptr::eq(self.at.rest, other.at.rest) && own.eq(others)
    }
}
