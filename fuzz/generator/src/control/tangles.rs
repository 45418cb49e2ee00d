//! Control flow that splits and rejoins a subgroup. Ballots taken before a branch say which lanes
//! must be together after it, and an operation there is checked against them.

use super::{calls, exits, loops, selection, switch};
use crate::generator::Generator;
use crate::module::{BOOL, U32};
use crate::subgroups::{self, Promise, check};
use crate::values::Value;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{BuiltIn, LoopControl, Op};

type Construct = fn(&mut Generator);

pub(crate) fn can_split(g: &Generator) -> bool {
    g.entry.subgroups == Some(Promise::Maximal) && subgroups::is_promised(g) && g.can_branch()
}

pub(crate) fn can_leave(g: &Generator) -> bool {
    can_split(g) && (exits::can_return(g) || exits::can_break(g) && g.may(Feature::EarlyExits))
}

pub(crate) fn can_branch_by_subgroup(g: &Generator) -> bool {
    g.entry.subgroups != Some(Promise::Workgroup) && subgroups::is_promised(g) && g.can_branch()
}

fn constructs(g: &Generator) -> Vec<(Feature, Construct)> {
    let all: [(_, Construct, _); 4] = [
        (Feature::Selections, selection::selection, true),
        (Feature::Switch, switch::switch, true),
        (Feature::Loops, loops::counted_loop, loops::can_loop(g)),
        (Feature::Calls, calls::call, calls::can_call(g) && can_split(g)),
    ];
    all.into_iter().filter(|row| row.2 && g.may(row.0)).map(|row| (row.0, row.1)).collect()
}

pub(crate) fn can_rejoin(g: &Generator) -> bool {
    subgroups::is_promised(g) && g.can_branch() && !constructs(g).is_empty()
}

/// Writes code that every invocation gets to the end of.
fn confined(g: &mut Generator, body: impl FnOnce(&mut Generator)) {
    let targets = std::mem::take(&mut g.function.targets);
    let was_confined = std::mem::replace(&mut g.function.is_confined, true);
    body(g);
    (g.function.targets, g.function.is_confined) = (targets, was_confined);
}

/// The lanes that enter a construct together are together after it.
pub(crate) fn rejoin(g: &mut Generator) {
    let ((feature, construct), before) = (g.dice.pick(&constructs(g)), g.active_lanes());
    g.uses(feature);
    confined(g, construct);
    let is_right = check(g, before);
    g.report(is_right);
}

/// An arm has the lanes whose condition is true.
pub(crate) fn split(g: &mut Generator) {
    let condition = g.divergent_condition();
    let taking = if g.dice.chance(50) {
        g.ballot(condition)
    } else {
        let opposite = g.op(Op::LogicalNot, BOOL, &[condition.id]);
        let (all, others) = (g.active_lanes(), g.ballot(opposite));
        g.pair(Op::BitwiseXor, all, others)
    };
    let is_right = if g.dice.chance(30) {
        // An arm this small invites a compiler to run it unconditionally.
        let seen = g.value_if(condition, taking, Generator::active_lanes);
        g.are_same(seen, taking)
    } else {
        g.check_if(condition, |g| {
            let count = g.dice.pick(&[0, 0, 1, 2]);
            confined(g, |g| g.statements(count));
            g.drain(0);
            check(g, taking)
        })
    };
    g.report(is_right);
}

/// Those that break, continue or return are apart from those that stay, and from other trips.
pub(crate) fn leave(g: &mut Generator) {
    let condition = g.divergent_condition();
    let opposite = g.op(Op::LogicalNot, BOOL, &[condition.id]);
    let (going, staying) = (g.ballot(condition), g.ballot(opposite));
    g.only_if(condition.id, |g| {
        let is_right = check(g, going);
        g.store_verdict(is_right);
        !exits::leave(g)
    });
    let is_right = check(g, staying);
    g.report(is_right);
}

/// A loop that takes the lanes with the first one's key in each trip, as engines do for descriptors.
pub(crate) fn waterfall(g: &mut Generator) {
    let number = if g.dice.chance(60) { g.invocation_index() } else { g.exact(U32) };
    let key = g.with_constant(Op::BitwiseAnd, number, 3);
    let [header, test, found, missed, latch, merge] = [(); 6].map(|()| g.module.id());
    g.emit(Op::Branch, &[header]);
    g.begin_block(header);
    g.emit(Op::LoopMerge, &[merge, latch, LoopControl::NONE.bits()]);
    g.emit(Op::Branch, &[test]);
    g.begin_block(test);
    let first = g.across(Op::GroupNonUniformBroadcastFirst, U32, &[key.id]);
    let is_turn = g.are_same(key, first);
    let taken = g.ballot(is_turn);
    g.selection_merge(missed);
    g.branch_conditional(is_turn.id, [found, missed]);
    g.begin_block(found);
    // This block is the only way out, so its values may be used after the loop.
    let is_right = check(g, taken);
    g.emit(Op::Branch, &[merge]);
    for (label, next) in [(missed, latch), (latch, header)] {
        g.begin_block(label);
        g.emit(Op::Branch, &[next]);
    }
    g.begin_block(merge);
    g.report(is_right);
    g.offer(first);
}

/// Some subgroups take a branch, and rejoin within it after a loop of uneven trips.
pub(crate) fn uniform_branch(g: &mut Generator) {
    let is_taken = if g.dice.chance(70) {
        let condition = g.divergent_condition();
        g.across(Op::GroupNonUniformAny, BOOL, &[condition.id])
    } else {
        let id = g.subgroup_built_in(BuiltIn::SubgroupId);
        let next = g.with_constant(Op::IAdd, id, 1);
        g.is_odd(next)
    };
    let before = g.active_lanes();
    let is_right = g.check_if(is_taken, |g| {
        let (index, zero) = (g.invocation_index(), g.constant(U32, &[0]));
        let trips = g.with_constant(Op::BitwiseAnd, index, 3);
        let counted = g.fold_up_to(trips, zero, |g, _, count| g.with_constant(Op::IAdd, count, 1));
        let (has_counted, is_right) = (g.are_same(counted, trips), check(g, before));
        g.pair(Op::LogicalAnd, has_counted, is_right)
    });
    g.report(is_right);
}

impl Generator {
    /// What `body` gives where `condition` holds, and else `otherwise`.
    fn value_if(
        &mut self,
        condition: Value,
        otherwise: Value,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let mut operands = vec![otherwise.id, self.function.label];
        self.only_if(condition.id, |g| {
            operands.extend([body(g).id, g.function.label]);
            true
        });
        self.op(Op::Phi, otherwise.ty, &operands)
    }

    /// The verdict of a check that runs only where `condition` holds.
    pub(crate) fn check_if(
        &mut self,
        condition: Value,
        check: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let yes = self.constant(BOOL, &[1]);
        self.value_if(condition, yes, check)
    }

    /// A loop whose `step` gets each number below `end` and the value so far. It must not branch.
    pub(crate) fn fold_up_to(
        &mut self,
        end: Value,
        initial: Value,
        step: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let [header, body, latch, merge] = [(); 4].map(|()| self.module.id());
        let (before, zero) = (self.function.label, self.uint(0));
        self.emit(Op::Branch, &[header]);
        self.begin_block(header);
        // Each with the place of its operand from the back edge.
        let phis = [Value::new(zero, U32), initial].map(|first| {
            let phi = self.op(Op::Phi, first.ty, &[first.id, before, 0, latch]);
            (phi, self.function.code.0.len() - 2)
        });
        let [(number, _), (total, _)] = phis;
        let goes_on = self.op(Op::ULessThan, BOOL, &[number.id, end.id]);
        self.emit(Op::LoopMerge, &[merge, latch, LoopControl::NONE.bits()]);
        self.emit(Op::BranchConditional, &[goes_on.id, body, merge]);
        self.begin_block(body);
        let next_total = step(self, number, total);
        self.emit(Op::Branch, &[latch]);
        self.begin_block(latch);
        let next = [self.with_constant(Op::IAdd, number, 1), next_total];
        self.emit(Op::Branch, &[header]);
        phis.iter().zip(next).for_each(|(phi, next)| self.function.code.0[phi.1] = next.id);
        self.begin_block(merge);
        total
    }
}
