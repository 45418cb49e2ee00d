//! A function's control-flow graph and dominators.

use crate::InstructionExt;
use rspirv::dr::{Block, Function, Instruction};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The labels that a terminator may branch to, with repeats.
pub fn branch_targets(terminator: &Instruction) -> impl Iterator<Item = Word> {
    let (skipped, taken) = match terminator.op() {
        Op::Branch => (0, 1),
        Op::BranchConditional | Op::Switch => (1, usize::MAX),
        _ => (0, 0),
    };
    terminator.ids().skip(skipped).take(taken)
}

/// The OpSelectionMerge or OpLoopMerge of a header block.
pub fn merge_instruction(block: &Block) -> Option<&Instruction> {
    let before_terminator = block.instructions.iter().nth_back(1)?;
    matches!(before_terminator.op(), Op::SelectionMerge | Op::LoopMerge)
        .then_some(before_terminator)
}

/// Blocks are named by their index in the function. A branch to an unknown label is ignored.
#[derive(Clone, Debug)]
pub struct Flow {
    by_label: FxHashMap<Word, usize>,
    predecessors: Vec<Vec<usize>>,
    /// Each block's subtree in a preorder of the dominator tree; empty if it is unreachable.
    dominated: Vec<Range<usize>>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let blocks = || function.blocks.iter().enumerate();
        let by_label: FxHashMap<_, _> =
            blocks().filter_map(|(index, block)| Some((block.label_id()?, index))).collect();
        let mut successors = vec![Vec::new(); function.blocks.len()];
        let mut predecessors = successors.clone();
        for (index, block) in blocks() {
            let targets = block.instructions.last().into_iter().flat_map(branch_targets);
            for &target in targets.filter_map(|label| by_label.get(&label)) {
                if predecessors[target].last() != Some(&index) {
                    predecessors[target].push(index);
                    successors[index].push(target);
                }
            }
        }
        let dominated = dominated_ranges(&postorder(&successors), &predecessors);
        Self { by_label, predecessors, dominated }
    }

    pub fn block(&self, label: Word) -> Option<usize> {
        self.by_label.get(&label).copied()
    }

    /// Once each, unreachable ones too.
    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        !self.dominated[block].is_empty()
    }

    /// A reachable block dominates itself. False if either block is unreachable.
    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.is_reachable(block) && self.dominated[dominator].contains(&self.dominated[block].start)
    }
}

fn postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut seen = vec![false; successors.len()];
    let mut stack = Vec::from_iter(successors.first().map(|first| (0, first.iter())));
    while let Some((block, rest)) = stack.last_mut() {
        seen[*block] = true;
        match rest.find(|&&next| !seen[next]) {
            Some(&next) => stack.push((next, successors[next].iter())),
            None => order.extend(stack.pop().map(|(block, _)| block)),
        }
    }
    order
}

/// Cooper, Harvey and Kennedy's iteration, then a numbering of the tree that it gives.
fn dominated_ranges(postorder: &[usize], predecessors: &[Vec<usize>]) -> Vec<Range<usize>> {
    let count = predecessors.len();
    let mut ranges = vec![0..0; count];
    let Some((&entry, others)) = postorder.split_last() else { return ranges };
    let mut rank = vec![0; count];
    postorder.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
    const UNKNOWN: usize = usize::MAX;
    let mut parent = vec![UNKNOWN; count];
    parent[entry] = entry;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in others.iter().rev() {
            let known = predecessors[block].iter().copied().filter(|&p| parent[p] != UNKNOWN);
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    let deeper = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *deeper = parent[*deeper];
                }
                a
            });
            let common = common.unwrap_or(UNKNOWN);
            changed |= std::mem::replace(&mut parent[block], common) != common;
        }
    }
    let mut sizes = vec![1; count];
    others.iter().for_each(|&block| sizes[parent[block]] += sizes[block]);
    ranges[entry] = 0..sizes[entry];
    let mut free = vec![1; count];
    for &block in others.iter().rev() {
        let start = free[parent[block]];
        free[parent[block]] += sizes[block];
        (ranges[block], free[block]) = (start..start + sizes[block], start + 1);
    }
    ranges
}
