//! Reductions and scans, checked against a loop over the lanes.

use super::Promise;
use crate::generator::Generator;
use crate::module::{BOOL, Ty, U32, all_ones};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, GroupOperation, Op};

/// Any number of these that a workgroup has add up exactly, even as halves.
const SMALL: Fact = Fact::dyadic(4.0, 1);
/// The most trips of a check's loop, in all invocations together.
const MAX_TRIPS: u32 = 5000;

#[derive(Clone, Copy)]
enum Step {
    Core(Op),
    Extended(Glsl),
}

/// A subgroup operation, the instruction that joins two values likewise, and its identity.
#[derive(Clone, Copy)]
pub(super) struct Combination(pub(super) Op, Step, u64);

pub(super) fn combination(g: &mut Generator, ty: Ty) -> Combination {
    use Op::*;
    let core = |op, step, identity| Combination(op, Step::Core(step), identity);
    let extended = |op, step, identity| Combination(op, Step::Extended(step), identity);
    if ty.is_bool() {
        return g.dice.pick(&[
            core(GroupNonUniformLogicalAnd, LogicalAnd, 1),
            core(GroupNonUniformLogicalOr, LogicalOr, 0),
            core(GroupNonUniformLogicalXor, LogicalNotEqual, 0),
        ]);
    } else if ty.is_float() {
        // The identities of the extremes are infinite. These are beyond every operand too.
        let [one, high, low] = [1.0, 64.0, -64.0].map(|number| ty.scalar().encode(number));
        return g.dice.pick(&[
            core(GroupNonUniformFAdd, FAdd, 0),
            core(GroupNonUniformFMul, FMul, one),
            extended(GroupNonUniformFMin, Glsl::FMin, high),
            extended(GroupNonUniformFMax, Glsl::FMax, low),
        ]);
    }
    let ones = all_ones(ty.bits());
    let [min, max] = match ty.is_signed() {
        true => [
            extended(GroupNonUniformSMin, Glsl::SMin, ones >> 1),
            extended(GroupNonUniformSMax, Glsl::SMax, ones ^ ones >> 1),
        ],
        false => [
            extended(GroupNonUniformUMin, Glsl::UMin, ones),
            extended(GroupNonUniformUMax, Glsl::UMax, 0),
        ],
    };
    g.dice.pick(&[
        core(GroupNonUniformIAdd, IAdd, 0),
        core(GroupNonUniformIAdd, IAdd, 0),
        core(GroupNonUniformIMul, IMul, 1),
        core(GroupNonUniformBitwiseAnd, BitwiseAnd, ones),
        core(GroupNonUniformBitwiseOr, BitwiseOr, 0),
        core(GroupNonUniformBitwiseXor, BitwiseXor, 0),
        min,
        max,
    ])
}

impl Combination {
    fn join(self, g: &mut Generator, a: Value, b: Value) -> Value {
        match self.1 {
            Step::Core(op) => g.pair(op, a, b),
            Step::Extended(op) => g.glsl(op, a.ty, &[a.id, b.id]),
        }
    }

    fn scan(self, g: &mut Generator, operation: GroupOperation, x: Value) -> Value {
        g.across(self.0, x.ty, &[operation as u32, x.id])
    }

    /// An operand whose results are exact in any order.
    fn operand(self, g: &mut Generator, ty: Ty) -> Value {
        if self.0 != Op::GroupNonUniformFMul {
            return g.bounded(ty, if ty.is_float() { SMALL } else { Fact::WIDE });
        }
        let [one, minus, two] = [1.0, -1.0, 2.0].map(|x| Value::new(g.splat_float(ty, x), ty));
        let (is_negative, operands) =
            (g.divergent_condition(), [g.invocation_index().id, g.uint(3)]);
        let (sign, is_early) =
            (g.choice(is_negative, minus, one), g.op(Op::ULessThan, BOOL, &operands));
        g.choice(is_early, two, sign)
    }

    /// Sets aside the first lane's verdict where its exclusive scan is infinite.
    fn without_infinity(self, g: &mut Generator, is_right: Value) -> Value {
        if !matches!(self.0, Op::GroupNonUniformFMin | Op::GroupNonUniformFMax) {
            return is_right;
        }
        let (lane, yes) = (g.own_lane(), g.constant(BOOL, &[1]));
        let first = g.across(Op::GroupNonUniformBroadcastFirst, U32, &[lane.id]);
        let is_first = g.are_same(lane, first);
        g.choice(is_first, yes, is_right)
    }
}

pub(super) fn check(g: &mut Generator, active: Value) -> Value {
    use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
    let has_vector_logic = g.may(Feature::VectorLogic);
    let ty = g.subgroup_type(|ty| has_vector_logic || !ty.is_bool() || ty.lanes() == 1);
    let how = combination(g, ty);
    let x = how.operand(g, ty);
    // Without a promise for subgroups, a loop's trips must be the same in the whole workgroup.
    let ends_early = g.entry.subgroups != Some(Promise::Workgroup) && g.may(Feature::SubgroupMasks);
    let trips = if ends_early { g.entry.invocations } else { 64 } * g.function.repeats;
    if !(g.can_branch() && trips * g.entry.invocations <= MAX_TRIPS && g.opts(Feature::Loops, 85)) {
        let [before, through] = [ExclusiveScan, InclusiveScan].map(|scan| how.scan(g, scan, x));
        let joined = how.join(g, before, x);
        let is_right = g.are_same(joined, through);
        return how.without_infinity(g, is_right);
    }
    g.function.cost += trips * g.entry.invocations / 10;
    let against_loop = |g: &mut Generator, operation: GroupOperation, cluster: u32| {
        let size = Value::new(g.uint(cluster), U32);
        let operands = [operation as u32, x.id, size.id];
        let result =
            g.across(how.0, ty, &operands[..2 + usize::from(operation == ClusteredReduce)]);
        let end = if ends_early && g.takes(Feature::SubgroupMasks) {
            let last = g.across(Op::GroupNonUniformBallotFindMSB, U32, &[active.id]);
            g.with_constant(Op::IAdd, last, 1)
        } else {
            g.subgroup_built_in(BuiltIn::SubgroupSize)
        };
        let (own, identity) = (g.own_lane(), Value::new(g.splat(ty, how.2), ty));
        let expected = g.fold_up_to(end, identity, |g, lane, total| {
            let is_here = g.has_lane(active, lane);
            let source = g.choice(is_here, lane, own);
            let term = g.across(Op::GroupNonUniformShuffle, ty, &[x.id, source.id]);
            let is_within = match operation {
                InclusiveScan => g.holds(Op::ULessThanEqual, lane, own),
                ExclusiveScan => g.holds(Op::ULessThan, lane, own),
                ClusteredReduce => {
                    let distance = g.pair(Op::BitwiseXor, lane, own);
                    g.holds(Op::ULessThan, distance, size)
                }
                _ => is_here,
            };
            let (counts, next) =
                (g.pair(Op::LogicalAnd, is_here, is_within), how.join(g, total, term));
            g.choice(counts, next, total)
        });
        let is_right = g.are_same(result, expected);
        if operation == ExclusiveScan { how.without_infinity(g, is_right) } else { is_right }
    };
    if g.opts(Feature::SubgroupClusters, 30) {
        g.module.capability(Capability::GroupNonUniformClustered);
        return g.with_cluster(|g, size| against_loop(g, ClusteredReduce, size));
    }
    let operation = g.dice.pick(&[Reduce, InclusiveScan, ExclusiveScan]);
    against_loop(g, operation, 1)
}

/// The difference of two scans is the invocation's own value, which goes on as any other does.
pub(crate) fn own_term(g: &mut Generator) {
    let ty = g.subgroup_type(Ty::is_integer);
    let (op, undo) = g.dice.pick(&[
        (Op::GroupNonUniformIAdd, Op::ISub),
        (Op::GroupNonUniformBitwiseXor, Op::BitwiseXor),
    ]);
    let x = g.exact(ty);
    let [through, before] = [GroupOperation::InclusiveScan, GroupOperation::ExclusiveScan]
        .map(|scan| g.across(op, ty, &[scan as u32, x.id]));
    let own = g.pair(undo, through, before);
    g.offer(own);
}
