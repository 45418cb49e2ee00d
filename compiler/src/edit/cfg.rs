//! Keeping the control-flow graph in order.

use crate::ir::{BlockId, Function, Op, Value};
use smallvec::SmallVec;
use std::mem::take;

/// Each block's predecessors according to the terminators, in order and without repeats.
pub(crate) fn predecessors(function: &Function) -> Vec<SmallVec<[BlockId; 4]>> {
    let mut lists = vec![SmallVec::new(); function.blocks.len()];
    for block in function.block_ids() {
        for target in function[block].terminator.targets() {
            let list: &mut SmallVec<_> = &mut lists[target.index()];
            if list.last() != Some(&block) {
                list.push(block);
            }
        }
    }
    lists
}

pub(crate) fn phis(function: &Function, block: BlockId) -> impl Iterator<Item = Value> {
    function[block].instructions.iter().copied().take_while(|&value| function[value].op == Op::Phi)
}

fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let entry = BlockId::new(0);
    let mut seen = vec![false; function.blocks.len()];
    seen[0] = true;
    let mut order = Vec::with_capacity(seen.len());
    let mut stack = vec![(entry, function[entry].terminator.targets())];
    while let Some((block, targets)) = stack.last_mut() {
        // Going from the last target puts the first one first in the result.
        match targets.next_back() {
            Some(target) if !std::mem::replace(&mut seen[target.index()], true) => {
                stack.push((target, function[target].terminator.targets()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Removes unreachable blocks, and the predecessors and phi operands of edges that are gone, and
/// puts the blocks in reverse postorder. Gives each block's former number.
pub(crate) fn tidy(function: &mut Function) -> Vec<BlockId> {
    let order = reverse_postorder(function);
    let mut renumbered = vec![None; function.blocks.len()];
    for (new, old) in order.iter().enumerate() {
        renumbered[old.index()] = Some(BlockId::new(new));
    }
    let mut old_blocks = take(&mut function.blocks);
    function.blocks = order.iter().map(|old| take(&mut old_blocks[old.index()])).collect();
    for target in function.blocks.iter_mut().flat_map(|block| block.terminator.targets_mut()) {
        *target = renumbered[target.index()].expect("a reachable block's target is reachable");
    }

    let mut leads_to = vec![None; order.len()];
    for (block, actual) in function.block_ids().zip(predecessors(function)) {
        for predecessor in actual {
            leads_to[predecessor.index()] = Some(block);
        }
        let survivor = |old: &BlockId| {
            renumbered[old.index()].filter(|new| leads_to[new.index()] == Some(block))
        };
        let listed = take(&mut function[block].predecessors);
        function[block].predecessors = listed.iter().filter_map(survivor).collect();
        if function[block].predecessors.len() < listed.len() {
            for phi in phis(function, block).collect::<Vec<_>>() {
                let mut edges = listed.iter();
                function[phi].operands.retain(|_| edges.next().and_then(survivor).is_some());
            }
        }
    }
    order
}
