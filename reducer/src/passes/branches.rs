//! Selections and switches.

use super::{Edit, change, edit};
use crate::base::Base;
use crate::draft::{Draft, erase};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, branch_targets, merge_instruction, statement};

/// Sends a header straight to its merge block.
pub(super) fn skip_constructs(base: &Base) -> Vec<Edit> {
    let skips = base.blocks().filter_map(|(at, block)| {
        let merge = merge_instruction(block)?.id_at(0)?;
        Some(edit(move |draft| {
            draft.remove(at.with_index(at.index - 1));
            draft.set_terminator(at, statement(Op::Branch, [merge]));
            enter(draft, at.function, merge)
        }))
    });
    skips.collect()
}

/// Always takes the `SIDE`th target of a selection, or the last if it has fewer.
pub(super) fn fold<const SIDE: usize>(base: &Base) -> Vec<Edit> {
    let folds = base.blocks().filter_map(|(at, block)| {
        merge_instruction(block).filter(|merge| merge.op() == Op::SelectionMerge)?;
        Some(take(at, branch_targets(base.at(at)).take(SIDE + 1).last()?))
    });
    folds.collect()
}

/// Always takes one target of a branch: any case of a switch, a break or a continue.
pub(super) fn take_one(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, _) in base.blocks().filter(|(at, _)| base.at(*at).op() != Op::Branch) {
        for target in branch_targets(base.at(at)) {
            edits.push(take(at, target));
            if base.at(at).op() == Op::Switch {
                // The switch stays for the sake of its breaks.
                edits.push(change(move |draft| {
                    let switch = draft.at(at);
                    switch.operands.truncate(1);
                    switch.operands.push(Operand::IdRef(target));
                    draft.rewire(at.function);
                }));
            }
        }
    }
    edits
}

pub(super) fn remove_cases(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, switch) in base.body().filter(|(_, each)| each.op() == Op::Switch) {
        // Last first, so that the positions of the others hold.
        for case in (1..switch.operands.len() / 2).rev() {
            edits.push(change(move |draft| {
                draft.at(at).operands.drain(2 * case..2 * case + 2);
                draft.rewire(at.function);
            }));
        }
    }
    edits
}

fn take(at: At, target: Word) -> Edit {
    change(move |draft| draft.set_terminator(at, statement(Op::Branch, [target])))
}

/// A block that was never entered may end in OpUnreachable, which must not run.
pub(super) fn enter(draft: &mut Draft, function: usize, label: Word) -> Option<()> {
    let block = draft.base.flow(function).block(label)?;
    if draft.block(function, block).instructions.last()?.op() == Op::Unreachable {
        let plain_return = draft.plain_return(function)?;
        let instructions = &mut draft.block(function, block).instructions;
        instructions.iter_mut().for_each(erase);
        *instructions.last_mut()? = plain_return;
    }
    Some(())
}
