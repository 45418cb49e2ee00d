//! Votes, ballots and the built-ins, checked against each other.

use super::lanes::BALLOT;
use crate::generator::Generator;
use crate::module::{BOOL, U32};
use crate::values::{Fact, Value};
use spvhunt_case::Feature::{self, SubgroupElection, SubgroupMasks, Subgroups};
use spvhunt_spirv::spirv::{BuiltIn, GroupOperation, Op};

/// Gives two values that must be equal, from the ballot of the active lanes.
type Identity = fn(&mut Generator, Value) -> [Value; 2];

const IDENTITIES: &[(Feature, Identity)] = &[
    (Subgroups, |g, active| [g.active_lanes(), active]),
    (Subgroups, vote),
    (Subgroups, vote),
    (Subgroups, own_bit),
    (Subgroups, first_value),
    (Subgroups, numbers),
    (SubgroupElection, elect),
    (SubgroupElection, all_equal),
    (SubgroupMasks, count),
    (SubgroupMasks, search),
    (SubgroupMasks, built_in_mask),
];

pub(super) fn check(g: &mut Generator, active: Value) -> Value {
    let allowed: Vec<_> = IDENTITIES.iter().filter(|row| g.may(row.0)).collect();
    let &(feature, identity) = g.dice.pick(&allowed);
    g.uses(feature);
    let [a, b] = identity(g, active);
    g.are_same(a, b)
}

fn in_first_lane(g: &mut Generator, value: Value) -> Value {
    g.across(Op::GroupNonUniformBroadcastFirst, value.ty, &[value.id])
}

fn first_lane(g: &mut Generator) -> Value {
    let own = g.own_lane();
    in_first_lane(g, own)
}

fn vote(g: &mut Generator, active: Value) -> [Value; 2] {
    let condition = g.divergent_condition();
    let ballot = g.ballot(condition);
    if g.dice.chance(50) {
        return [
            g.across(Op::GroupNonUniformAll, BOOL, &[condition.id]),
            g.are_same(ballot, active),
        ];
    }
    let (any, nobody) =
        (g.across(Op::GroupNonUniformAny, BOOL, &[condition.id]), g.constant(BALLOT, &[0; 4]));
    [g.op(Op::LogicalNot, BOOL, &[any.id]), g.are_same(ballot, nobody)]
}

fn own_bit(g: &mut Generator, _: Value) -> [Value; 2] {
    let condition = g.divergent_condition();
    let ballot = g.ballot(condition);
    if g.opts(SubgroupMasks, 60) {
        return [g.across(Op::GroupNonUniformInverseBallot, BOOL, &[ballot.id]), condition];
    }
    let own = g.own_lane();
    [g.has_lane(ballot, own), condition]
}

fn first_value(g: &mut Generator, _: Value) -> [Value; 2] {
    let ty = g.subgroup_type(|_| true);
    let (x, first) = (g.bounded(ty, Fact::CARRIED), first_lane(g));
    [in_first_lane(g, x), g.across(Op::GroupNonUniformShuffle, ty, &[x.id, first.id])]
}

/// A subgroup has one number, which is below their count.
fn numbers(g: &mut Generator, _: Value) -> [Value; 2] {
    let [id, count] = [BuiltIn::SubgroupId, BuiltIn::NumSubgroups].map(|b| g.subgroup_built_in(b));
    let is_within = g.holds(Op::ULessThan, id, count);
    [g.choice(is_within, id, count), in_first_lane(g, id)]
}

fn elect(g: &mut Generator, _: Value) -> [Value; 2] {
    let (own, first) = (g.own_lane(), first_lane(g));
    [g.across(Op::GroupNonUniformElect, BOOL, &[]), g.are_same(own, first)]
}

fn all_equal(g: &mut Generator, active: Value) -> [Value; 2] {
    let ty = g.subgroup_type(|ty| !ty.is_bool() || ty.lanes() == 1);
    let x = g.bounded(ty, Fact::CARRIED);
    let first = in_first_lane(g, x);
    let agrees = g.are_same(x, first);
    let agreeing = g.ballot(agrees);
    [g.across(Op::GroupNonUniformAllEqual, BOOL, &[x.id]), g.are_same(agreeing, active)]
}

fn count(g: &mut Generator, _: Value) -> [Value; 2] {
    let (scan, mask) = g.dice.pick(&[
        (GroupOperation::InclusiveScan, BuiltIn::SubgroupLeMask),
        (GroupOperation::ExclusiveScan, BuiltIn::SubgroupLtMask),
    ]);
    let (lanes, mask) = (g.exact(BALLOT), g.subgroup_built_in(mask));
    let masked = g.pair(Op::BitwiseAnd, lanes, mask);
    [(scan, lanes), (GroupOperation::Reduce, masked)]
        .map(|(how, of)| g.across(Op::GroupNonUniformBallotBitCount, U32, &[how as u32, of.id]))
}

/// The own lane is the highest of those up to it, and the lowest of those from it.
fn search(g: &mut Generator, active: Value) -> [Value; 2] {
    let (op, mask) = g.dice.pick(&[
        (Op::GroupNonUniformBallotFindMSB, BuiltIn::SubgroupLeMask),
        (Op::GroupNonUniformBallotFindLSB, BuiltIn::SubgroupGeMask),
    ]);
    let mask = g.subgroup_built_in(mask);
    let masked = g.pair(Op::BitwiseAnd, active, mask);
    [g.across(op, U32, &[masked.id]), g.own_lane()]
}

fn built_in_mask(g: &mut Generator, _: Value) -> [Value; 2] {
    let (mask, relation) = g.dice.pick(&[
        (BuiltIn::SubgroupEqMask, Op::IEqual),
        (BuiltIn::SubgroupGeMask, Op::UGreaterThanEqual),
        (BuiltIn::SubgroupGtMask, Op::UGreaterThan),
        (BuiltIn::SubgroupLeMask, Op::ULessThanEqual),
        (BuiltIn::SubgroupLtMask, Op::ULessThan),
    ]);
    let (mask, any, last, own) =
        (g.subgroup_built_in(mask), g.exact(U32), g.last_lane(), g.own_lane());
    let lane = g.pair(Op::BitwiseAnd, any, last);
    [g.has_lane(mask, lane), g.holds(relation, lane, own)]
}
