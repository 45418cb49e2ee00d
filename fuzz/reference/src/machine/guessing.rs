//! Where a run that follows one execution makes its choices.

use super::{Invocation, Machine};
use crate::value::Value;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op;

impl Machine<'_> {
    fn has_derivatives(&self, invocation: &Invocation) -> bool {
        let callers = invocation.calls.iter().map(|(caller, _)| caller.label);
        let labels = callers.chain([invocation.at.label]);
        self.guesser.as_ref().is_some_and(|guesser| guesser.is_undivided(labels))
    }

    /// Fills in a derivative that is unknown.
    pub(super) fn guess_derivative(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
        out: &mut [Value],
    ) {
        let is_derivative =
            (Op::DPdx as u32..=Op::FwidthCoarse as u32).contains(&(instruction.op() as u32));
        let Some(guesser) = self.guesser.as_ref().filter(|_| is_derivative) else { return };
        let operand = self.operand(invocation, instruction.operands.first());
        for (lane, value) in out.iter_mut().enumerate() {
            if *value == Value::UNKNOWN && self.has_derivatives(invocation) {
                *value = guesser.derivative(instruction.op(), operand.lane(lane), operand.scalar);
            }
        }
    }

    /// One of an image's levels, for a level of detail that comes from derivatives.
    pub(super) fn guess_level(&self, invocation: &Invocation, levels: u32) -> Option<i64> {
        let guesser = self.guesser.as_ref().filter(|_| self.has_derivatives(invocation))?;
        Some(guesser.by_device([0, 1, levels - 1]).min(levels - 1).into())
    }
}
