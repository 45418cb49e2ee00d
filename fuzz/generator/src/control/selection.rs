//! If and if-else.

use super::exits;
use crate::generator::Generator;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, SelectionControl, Word};

pub(crate) fn selection(g: &mut Generator) {
    let condition = g.condition();
    let merge = g.module.id();
    // An arm that is the merge block is absent.
    let mut arms = [g.module.id(), if g.dice.chance(55) { g.module.id() } else { merge }];
    if g.dice.chance(25) {
        arms.reverse();
    }
    g.selection_merge(merge);
    g.branch_conditional(condition, arms);
    let header = g.edge();
    let exiting_arm = g.dice.below(if g.function.targets.is_empty() { 8 } else { 4 });
    let mut edges = Vec::new();
    for (number, label) in (0..).zip(arms) {
        if label == merge {
            edges.push(header.clone());
            continue;
        }
        g.function.values.clone_from(&header.values);
        g.scoped(|g| {
            g.join(label, std::slice::from_ref(&header));
            g.arm();
            if !(number == exiting_arm && exits::leave(g)) {
                edges.push(g.branch(merge));
            }
        });
    }
    g.join(merge, &edges);
}

impl Generator {
    pub(super) fn selection_merge(&mut self, merge: Word) {
        let control = if self.opts(Feature::ControlHints, 30) {
            self.dice.pick(&[SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN])
        } else {
            SelectionControl::NONE
        };
        self.emit(Op::SelectionMerge, &[merge, control.bits()]);
    }

    pub(super) fn branch_conditional(&mut self, condition: Word, [yes, no]: [Word; 2]) {
        let weights = [self.dice.below(4), 1 + self.dice.below(100)];
        let weights: &[u32] = if self.opts(Feature::BranchWeights, 8) { &weights } else { &[] };
        self.function.code.push_parts(Op::BranchConditional, &[&[condition, yes, no], weights]);
    }

    /// Runs `body` if `condition` holds. `body` says whether it left its block open.
    pub(crate) fn only_if(&mut self, condition: Word, body: impl FnOnce(&mut Self) -> bool) {
        let (label, merge) = (self.module.id(), self.module.id());
        self.selection_merge(merge);
        self.branch_conditional(condition, [label, merge]);
        let known = self.function.values.len();
        self.scoped(|g| {
            g.begin_block(label);
            if body(g) {
                g.emit(Op::Branch, &[merge]);
            }
        });
        self.function.values.truncate(known);
        self.begin_block(merge);
    }
}
