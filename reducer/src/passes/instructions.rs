//! Runs of instructions. The users of a removed value get zero.

use super::{Edit, change};
use crate::base::Base;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, is_terminator};

/// Stores, barriers, calls and whatever else is not there for its result.
pub(super) fn remove_effects(base: &Base) -> Vec<Edit> {
    remove(base, |each| is_effect(base, each))
}

pub(super) fn remove_values(base: &Base) -> Vec<Edit> {
    remove(base, |each| !is_effect(base, each))
}

pub(super) fn remove_all(base: &Base) -> Vec<Edit> {
    remove(base, |_| true)
}

fn is_effect(base: &Base, instruction: &Instruction) -> bool {
    instruction.op() == Op::FunctionCall
        || instruction.result_id.is_none_or(|id| base.uses(id).is_empty())
}

fn remove(base: &Base, is_chosen: impl Fn(&Instruction) -> bool) -> Vec<Edit> {
    let is_structure = |op| is_terminator(op) || matches!(op, Op::SelectionMerge | Op::LoopMerge);
    let chosen = base.body().filter(|(_, each)| !is_structure(each.op()) && is_chosen(each));
    chosen.map(|(at, _)| change(move |draft| draft.remove(at))).collect()
}
