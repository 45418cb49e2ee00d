//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy.

use crate::ir::{BlockId, Function};
use smallvec::SmallVec;

pub(crate) struct Dominators {
    parents: Vec<usize>,
    /// Where each block's subtree starts in a preorder walk of the tree, and its size.
    spans: Vec<(usize, usize)>,
}

impl Dominators {
    /// Every block but the entry must have a predecessor that comes before it.
    pub(crate) fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut parents = vec![0; count];
        let mut sources: SmallVec<[usize; 8]> = SmallVec::new();
        for round in 0.. {
            let mut changed = false;
            for block in 1..count {
                sources.clear();
                sources.extend(function.blocks[block].predecessors.iter().map(|p| p.index()));
                // From the latest, a ladder of early exits is climbed once and not once a rung.
                sources.sort_unstable_by(|a, b| b.cmp(a));
                let known = sources.iter().copied().filter(|&source| round > 0 || source < block);
                let parent = known
                    .reduce(|a, b| common_ancestor(&parents, a, b))
                    .expect("a block follows one of its predecessors");
                changed |= std::mem::replace(&mut parents[block], parent) != parent;
            }
            if round > 0 && !changed {
                break;
            }
        }

        let mut spans = vec![(0, 1); count];
        for block in (1..count).rev() {
            spans[parents[block]].1 += spans[block].1;
        }
        let mut next_free = vec![1; count];
        for block in 1..count {
            spans[block].0 = next_free[parents[block]];
            next_free[parents[block]] += spans[block].1;
            next_free[block] = spans[block].0 + 1;
        }
        Self { parents, spans }
    }

    /// The immediate dominator; for the entry, itself.
    pub(crate) fn parent(&self, block: BlockId) -> BlockId {
        BlockId::new(self.parents[block.index()])
    }

    /// A block dominates itself.
    pub(crate) fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (start, size) = self.spans[above.index()];
        (start..start + size).contains(&self.spans[below.index()].0)
    }

    /// Every block, each directly followed by those that it dominates.
    pub(crate) fn preorder(&self) -> Vec<BlockId> {
        let mut order = vec![BlockId::new(0); self.spans.len()];
        for (block, span) in self.spans.iter().enumerate() {
            order[span.0] = BlockId::new(block);
        }
        order
    }

    /// For each block, the joins at which its dominance ends.
    pub(crate) fn frontiers(&self, function: &Function) -> Vec<SmallVec<[BlockId; 4]>> {
        let mut frontiers = vec![SmallVec::new(); self.parents.len()];
        for join in function.block_ids() {
            for mut runner in function[join].predecessors.iter().copied() {
                while runner != self.parent(join) && frontiers[runner.index()].last() != Some(&join)
                {
                    frontiers[runner.index()].push(join);
                    runner = self.parent(runner);
                }
            }
        }
        frontiers
    }
}

fn common_ancestor(parents: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b { a = parents[a] } else { b = parents[b] }
    }
    a
}
