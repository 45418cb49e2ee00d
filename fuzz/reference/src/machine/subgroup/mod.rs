//! Workgroups whose invocations talk through subgroup operations.
//!
//! A *tangle* is the invocations that execute an instruction together. The whole workgroup runs in
//! tangles as maximal reconvergence forms them, and an operation works on each subgroup's part of
//! one. Where the module is promised less, a device may form others, and the result is unknown.

mod arithmetic;
mod masks;
mod operations;
mod tangles;

use super::{Invocation, Machine, Pause, name};
use crate::memory::Classes;
use crate::{Spread, Stop};
use spvhunt_case::{SubgroupSizes, is_subgroup_operation};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Op, Scope};
use tangles::Tangles;

/// What an entry point's execution modes promise of invocations that have diverged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reconvergence {
    /// A workgroup that enters a construct together, and all leaves by its merge block, rejoins.
    Workgroup,
    /// So does a subgroup, whatever the others do.
    Subgroup,
    Maximal,
}

/// How a run treats subgroups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subgroups {
    pub(crate) sizes: SubgroupSizes,
    pub(crate) spread: Spread,
    /// Takes the tangles for promised, which gives one of the executions that Vulkan allows.
    pub(crate) is_trusting: bool,
    /// A result has been unknown for want of a promise.
    pub(crate) has_doubted: bool,
}

impl Subgroups {
    pub(crate) const TYPICAL: Self = Self {
        sizes: SubgroupSizes::TYPICAL,
        spread: Spread::Packed,
        is_trusting: false,
        has_doubted: false,
    };
}

impl<'a> Machine<'a> {
    /// Runs a workgroup to its end.
    pub(crate) fn run_in_tangles(
        &mut self,
        group: &mut [Invocation<'a>],
        promise: Reconvergence,
    ) -> Result<(), Stop> {
        let mut tangles = Tangles::new(self.program.module, group, promise);
        while let Some(tangle) = tangles.next() {
            self.run_tangle(group, &tangle, &mut tangles)?;
        }
        Ok(())
    }

    /// Runs a tangle until it branches, calls or returns.
    fn run_tangle(
        &mut self,
        group: &mut [Invocation<'a>],
        tangle: &[usize],
        tangles: &mut Tangles,
    ) -> Result<(), Stop> {
        let mut header = None;
        loop {
            let instruction = group[tangle[0]].at.rest.first().ok_or_else(Stop::malformed)?;
            let op = instruction.op();
            if is_subgroup_operation(op) || self.is_subgroup_barrier(&group[0], instruction) {
                // A tangle is in the order of subgroups and lanes.
                for part in tangles.parts(tangle) {
                    let is_sure = tangles.is_sure(part[0]) || self.subgroups.is_trusting;
                    self.subgroup_operation(group, part, instruction, is_sure)
                        .map_err(|stop| stop.at(&name(instruction)))?;
                }
                continue;
            }
            let selectors = (op == Op::Switch).then(|| {
                let selector = instruction.operands.first();
                let bits = |&own: &usize| self.operand(&group[own], selector).lane(0).bits();
                tangle.iter().map(|own| bits(own).unwrap_or(0)).collect::<Vec<_>>()
            });
            let mut ordered = None;
            for &own in tangle {
                if let Some(Pause::Barrier(classes)) = self.advance(&mut group[own])? {
                    ordered = Some(ordered.unwrap_or(u8::MAX) & classes.0);
                }
            }
            match (op, ordered) {
                (_, Some(_)) if tangle.len() < group.len() => {
                    return Err(Stop::undefined("some invocations miss a control barrier"));
                }
                (_, Some(classes)) => self.pass_barrier(Classes(classes)),
                (Op::SelectionMerge | Op::LoopMerge, _) => header = Some(instruction),
                (Op::FunctionCall, _) => {
                    tangles.call(tangle);
                    return Ok(());
                }
                (Op::Return | Op::ReturnValue, _) => {
                    tangles.leave_function(tangle);
                    return Ok(());
                }
                (Op::Branch | Op::BranchConditional | Op::Switch, _) => {
                    let selector = |nth: usize| selectors.as_ref().map_or(0, |all| all[nth]);
                    let ways = tangle.iter().enumerate();
                    let ways: Vec<_> =
                        ways.map(|(nth, &own)| (group[own].at.label, selector(nth))).collect();
                    tangles.branch(tangle, &ways, header, instruction);
                    return Ok(());
                }
                _ => {}
            }
        }
    }

    fn is_subgroup_barrier(&self, any: &Invocation, instruction: &Instruction) -> bool {
        instruction.op() == Op::ControlBarrier
            && self.scope(any, instruction, 0) == Some(Scope::Subgroup)
    }

    fn scope(&self, invocation: &Invocation, of: &Instruction, index: usize) -> Option<Scope> {
        Scope::from_u32(self.operand(invocation, of.operands.get(index)).lane(0).bits().ok()? as u32)
    }

    /// Orders memory within a subgroup, if all of it is here.
    fn subgroup_barrier(
        &mut self,
        group: &mut [Invocation<'a>],
        part: &[usize],
        barrier: &Instruction,
        is_sure: bool,
    ) -> Result<(), Stop> {
        let first = &group[part[0]];
        let members = group.iter().filter(|other| other.seat.subgroup == first.seat.subgroup);
        let orders = is_sure
            && members.count() == part.len()
            && self.scope(first, barrier, 1) != Some(Scope::Invocation);
        let classes = if orders { self.ordered_classes(first, barrier, 2).0 } else { 0 };
        for &own in part {
            self.advance(&mut group[own])?;
            for (class, epoch) in group[own].subgroup_epochs.iter_mut().enumerate() {
                *epoch = epoch.saturating_add((classes >> class & 1).into());
            }
        }
        Ok(())
    }
}
