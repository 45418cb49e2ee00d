//! Loops to a single trip.

use super::branches::enter;
use super::{Edit, edit};
use crate::base::Base;
use crate::draft::Draft;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, branch_targets, merge_instruction, statement, substitute};

pub(super) fn run_once(base: &Base) -> Vec<Edit> {
    let loops = base.blocks().filter_map(|(header, block)| {
        let merge = merge_instruction(block).filter(|merge| merge.op() == Op::LoopMerge)?;
        let (exit, continuing) = (merge.id_at(0)?, merge.id_at(1)?);
        Some(edit(move |draft| unloop(draft, header, exit, continuing)))
    });
    loops.collect()
}

/// Takes no conditional break or continue, and leaves where it would have repeated.
fn unloop(draft: &mut Draft, header: At, exit: Word, continuing: Word) -> Option<()> {
    let base = draft.base;
    let function = header.function;
    let flow = base.flow(function);
    let end_of =
        |block| At::new(function, block, base.block(function, block).instructions.len() - 1);
    draft.remove(header.with_index(header.index - 1));
    draft.rewire(function);
    enter(draft, function, exit)?;
    for shortcut in [exit, continuing] {
        for at in flow.predecessors(flow.block(shortcut)?).iter().map(|&block| end_of(block)) {
            let merge = merge_instruction(base.block(function, at.block));
            let other = branch_targets(draft.at(at)).find(|&target| target != shortcut);
            if let Some(other) = other
                && flow.dominates(header.block, at.block)
                && merge.is_none_or(|_| at == header)
            {
                draft.set_terminator(at, statement(Op::Branch, [other]));
            }
        }
    }
    let mut sources = flow.predecessors(header.block).iter().copied();
    let Some(latch) = sources.find(|&block| flow.dominates(header.block, block)) else {
        return Some(());
    };
    draft.set_terminator(end_of(latch), statement(Op::Branch, [exit]));

    // Code after the loop sees the values that the trip would have handed to the next one.
    let (latch_label, after) = (base.block(function, latch).label_id()?, flow.block(exit)?);
    for phi in
        base.block(function, header.block).instructions.iter().filter(|each| each.op() == Op::Phi)
    {
        let inputs: Vec<Word> = phi.ids().collect();
        let next = inputs.chunks_exact(2).find(|pair| pair[1] == latch_label)?[0];
        let old = phi.result_id?;
        for &at in base
            .uses(old)
            .iter()
            .filter(|at| at.function == function && flow.dominates(after, at.block))
        {
            substitute([draft.at(at)], old, next);
        }
    }
    Some(())
}
