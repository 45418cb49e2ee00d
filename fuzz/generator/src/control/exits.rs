//! Ways out of a construct: break, continue, return and the ends of a fragment.

use super::Edge;
use crate::generator::Generator;
use crate::module::{BOOL, U32};
use crate::values::Fact;
use spvhunt_case::{Feature, Stage};
use spvhunt_spirv::spirv::{Capability, Op, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetKind {
    LoopMerge,
    Continue,
    SwitchMerge,
}

/// A block that is yet to come, and the edges that lead to it so far.
pub(super) struct Target {
    pub(super) kind: TargetKind,
    pub(super) label: Word,
    pub(super) edges: Vec<Edge>,
}

/// The targets that may be branched to from here (SPIR-V §2.11.3): the innermost loop's, and the
/// innermost switch's if no loop lies between.
fn legal_targets(g: &Generator) -> Vec<usize> {
    let targets = &g.function.targets;
    let innermost = |kind| targets.iter().rposition(|target| target.kind == kind);
    let (merge, next) = (innermost(TargetKind::LoopMerge), innermost(TargetKind::Continue));
    let switch = innermost(TargetKind::SwitchMerge).filter(|&switch| Some(switch) > next);
    [merge, next, switch].into_iter().flatten().collect()
}

pub(crate) fn can_break(g: &Generator) -> bool {
    !g.function.is_straight && !g.function.targets.is_empty()
}

pub(super) fn can_return(g: &Generator) -> bool {
    g.may(Feature::EarlyReturns)
        && !g.function.is_sealed
        && !g.function.is_confined
        && (g.function.call_depth > 0 || g.entry.may_return_early)
}

pub(crate) fn can_discard(g: &Generator) -> bool {
    g.entry.stage == Stage::Fragment
        && !g.function.is_shared
        && !g.function.is_sealed
        && g.can_branch()
}

pub(super) fn branch_to(g: &mut Generator, target: usize) {
    let edge = g.branch(g.function.targets[target].label);
    g.function.targets[target].edges.push(edge);
}

/// Ends the block by leaving its construct, if there is a way.
pub(super) fn leave(g: &mut Generator) -> bool {
    let targets = if g.may(Feature::EarlyExits) { legal_targets(g) } else { Vec::new() };
    if targets.is_empty() && !can_return(g) {
        return false;
    }
    if g.can_branch() && g.may(Feature::Selections) && g.opts_unreachable(12) {
        leave_both_ways(g);
    } else if targets.is_empty() || can_return(g) && g.dice.chance(20) {
        return_early(g);
    } else {
        g.uses(Feature::EarlyExits);
        let target = g.dice.pick(&targets);
        branch_to(g, target);
    }
    true
}

/// A selection whose merge block nothing reaches.
fn leave_both_ways(g: &mut Generator) {
    g.uses(Feature::Selections);
    let condition = g.condition();
    let [yes, no, merge] = [(); 3].map(|()| g.module.id());
    g.selection_merge(merge);
    g.branch_conditional(condition, [yes, no]);
    let known = g.function.values.len();
    for label in [yes, no] {
        g.scoped(|g| {
            g.begin_block(label);
            leave(g);
        });
        g.function.values.truncate(known);
    }
    g.begin_block(merge);
    g.emit(Op::Unreachable, &[]);
}

fn return_early(g: &mut Generator) {
    g.uses(Feature::EarlyReturns);
    if g.function.call_depth > 0 {
        return return_digest(g);
    }
    g.entry.may_have_left = true;
    if g.has_output_buffer() && !g.leftovers().is_empty() {
        g.drain(0);
    } else {
        g.store_before_exit();
    }
    g.emit(Op::Return, &[]);
}

/// Returns an integer that the scope's leftovers are folded into.
pub(super) fn return_digest(g: &mut Generator) {
    let ty = g.function.result.map_or_else(|| g.new_type(|ty| ty.of(U32) == ty), |result| result.0);
    let value = g.digest(&g.leftovers(), ty).unwrap_or_else(|| g.second(ty, Fact::WIDE));
    g.function.result = Some((ty, Fact::UNIT));
    g.emit(Op::ReturnValue, &[value.id]);
}

/// A conditional break or continue, which needs no merge instruction.
pub(crate) fn conditional_break(g: &mut Generator) {
    let condition = g.condition();
    let target = g.dice.pick(&legal_targets(g));
    let next = g.module.id();
    let mut arms = [g.function.targets[target].label, next];
    if g.dice.chance(40) {
        arms.reverse();
    }
    g.branch_conditional(condition, arms);
    let edge = g.edge();
    g.function.targets[target].edges.push(edge.clone());
    g.join(next, &[edge]);
}

/// Ends the fragment, though seldom when it runs, since its outputs would be lost.
pub(crate) fn discard(g: &mut Generator, op: Op) {
    match op {
        Op::TerminateInvocation => g.module.extension_before(6, "SPV_KHR_terminate_invocation"),
        Op::DemoteToHelperInvocation => {
            g.module.extension_before(6, "SPV_EXT_demote_to_helper_invocation");
            g.module.capability(Capability::DemoteToHelperInvocation);
        }
        _ => {}
    }
    let condition = if g.dice.chance(25) {
        g.condition()
    } else {
        let operands = [g.exact(U32).id, g.uint(0x5eed)];
        g.op(Op::IEqual, BOOL, &operands).id
    };
    g.entry.may_have_left = true;
    g.only_if(condition, |g| {
        if g.has_output_buffer() {
            g.store_before_exit();
        }
        g.emit(op, &[]);
        op == Op::DemoteToHelperInvocation
    });
}
