//! Blocks that need not be blocks.

use super::{Edit, change, edit};
use crate::base::Base;
use crate::draft::erase;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, merge_instruction, substitute};

/// Appends a block to its only predecessor. Later blocks come first, so a chain folds up whole.
pub(super) fn merge(base: &Base) -> Vec<Edit> {
    let merges = base.blocks().filter_map(|(At { function, block, .. }, code)| {
        let &[first] = base.flow(function).predecessors(block) else { return None };
        let (label, predecessor) = (code.label_id()?, base.block(function, first));
        let is_plain_branch = predecessor.instructions.last()?.op() == Op::Branch;
        let is_loop_header = merge_instruction(predecessor).is_some();
        if first >= block || !is_plain_branch || is_merge_block(base, label) {
            return None;
        }
        if is_loop_header && merge_instruction(code).is_some() {
            return None;
        }
        let into = predecessor.label_id()?;
        Some(edit(move |draft| {
            let mut moved = std::mem::take(&mut draft.block(function, block).instructions);
            for phi in moved.iter().filter(|each| each.op() == Op::Phi) {
                draft.replace(phi.result_id?, phi.id_at(0)?);
            }
            let instructions = &mut draft.block(function, first).instructions;
            instructions.pop();
            if is_loop_header {
                moved.insert(moved.len().checked_sub(1)?, instructions.pop()?);
            }
            instructions.append(&mut moved);
            draft.replace(label, into);
            Some(())
        }))
    });
    merges.collect()
}

/// Sends the predecessors of a block that only branches on to where it leads.
pub(super) fn bypass(base: &Base) -> Vec<Edit> {
    let bypasses = base.blocks().filter_map(|(at, code)| {
        let [branch] = &code.instructions[..] else { return None };
        let (label, target) = (code.label_id()?, branch.id_at(0)?);
        let &from = base.flow(at.function).predecessors(at.block).first()?;
        let from = base.block(at.function, from).label_id()?;
        (branch.op() == Op::Branch).then(|| {
            change(move |draft| {
                for &user in draft.base.uses(label) {
                    let user = draft.at(user);
                    let new = if user.op() == Op::Phi { from } else { target };
                    substitute([user], label, new);
                }
                draft.rewire(at.function);
            })
        })
    });
    bypasses.collect()
}

/// First all of a function's unreachable code, then block by block.
pub(super) fn remove_unreachable(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, code) in base.blocks().filter(|(at, _)| !base.flow(at.function).is_reachable(at.block))
    {
        edits.push(change(move |draft| draft.rewire(at.function)));
        if code.label_id().is_some_and(|label| base.uses(label).is_empty()) {
            edits.push(change(move |draft| {
                draft.block(at.function, at.block).label.iter_mut().for_each(erase)
            }));
        }
    }
    edits
}

fn is_merge_block(base: &Base, label: Word) -> bool {
    base.uses(label).iter().map(|&at| base.at(at)).any(|user| {
        matches!(user.op(), Op::SelectionMerge | Op::LoopMerge) && user.id_at(0) == Some(label)
    })
}
