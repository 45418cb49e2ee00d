//! Operations that take another lane's value, checked wherever that lane is active.

use crate::generator::Generator;
use crate::module::{BOOL, Ty, U32};
use crate::ops::memory;
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{MemorySemantics, Op, Scope};

const MOVES: [(Op, Feature); 9] = [
    (Op::GroupNonUniformBroadcast, Feature::Subgroups),
    (Op::GroupNonUniformShuffle, Feature::Subgroups),
    (Op::GroupNonUniformShuffleXor, Feature::Subgroups),
    (Op::GroupNonUniformShuffleUp, Feature::SubgroupShifts),
    (Op::GroupNonUniformShuffleDown, Feature::SubgroupShifts),
    (Op::GroupNonUniformRotateKHR, Feature::SubgroupRotation),
    (Op::GroupNonUniformRotateKHR, Feature::SubgroupRotation),
    (Op::GroupNonUniformQuadBroadcast, Feature::SubgroupQuads),
    (Op::GroupNonUniformQuadSwap, Feature::SubgroupQuads),
];

pub(super) fn choose(g: &mut Generator, has_quads: bool) -> Op {
    let is_allowed = |row: &_| matches!(*row, (_, feature) if g.may(feature) && (has_quads || feature != Feature::SubgroupQuads));
    let allowed: Vec<_> = MOVES.into_iter().filter(is_allowed).collect();
    let (op, feature) = g.dice.pick(&allowed);
    g.uses(feature);
    if feature == Feature::SubgroupRotation {
        g.module.extension("SPV_KHR_subgroup_rotate");
    }
    op
}

/// The operand after the value: a lane, a mask, a distance or a direction.
pub(super) fn amount(g: &mut Generator, op: Op) -> Value {
    let reach = match op {
        Op::GroupNonUniformQuadSwap => 3,
        Op::GroupNonUniformQuadBroadcast => 4,
        _ => g.entry.invocations.next_power_of_two().max(4),
    };
    let may_be_computed = match op {
        Op::GroupNonUniformQuadSwap => false,
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast => g.module.version >= 5,
        _ => true,
    };
    let any = g.data.below(reach);
    let number = g.data.pick(&[any, any, 1, reach / 2]).into();
    let computed = match op {
        Op::GroupNonUniformShuffle => g.exact(U32),
        _ if may_be_computed && g.dice.chance(40) => g.buffered(U32, &[number]),
        _ => return g.constant(U32, &[number]),
    };
    g.with_constant(Op::BitwiseAnd, computed, (reach - 1).into())
}

/// The lane that `op` reads, which may be beyond the subgroup.
fn source(g: &mut Generator, op: Op, amount: Value, cluster: Option<u32>) -> Value {
    let own = g.own_lane();
    match op {
        Op::GroupNonUniformShuffleXor => g.pair(Op::BitwiseXor, own, amount),
        Op::GroupNonUniformShuffleUp => g.pair(Op::ISub, own, amount),
        Op::GroupNonUniformShuffleDown => g.pair(Op::IAdd, own, amount),
        Op::GroupNonUniformRotateKHR => {
            let within = match cluster {
                Some(size) => Value::new(g.uint(size - 1), U32),
                None => g.last_lane(),
            };
            let sum = g.pair(Op::IAdd, own, amount);
            let change = g.pair(Op::BitwiseXor, sum, own);
            let change = g.pair(Op::BitwiseAnd, change, within);
            g.pair(Op::BitwiseXor, own, change)
        }
        Op::GroupNonUniformQuadBroadcast => {
            let quad = g.with_constant(Op::BitwiseAnd, own, !3);
            g.pair(Op::BitwiseOr, quad, amount)
        }
        Op::GroupNonUniformQuadSwap => {
            let mask = g.with_constant(Op::IAdd, amount, 1);
            g.pair(Op::BitwiseXor, own, mask)
        }
        _ => amount,
    }
}

/// Whether a lane is active, and that lane if so, else the invocation's own.
fn if_active(g: &mut Generator, active: Value, lane: Value) -> (Value, Value) {
    let (last, own) = (g.last_lane(), g.own_lane());
    let (exists, cut) =
        (g.holds(Op::ULessThanEqual, lane, last), g.pair(Op::BitwiseAnd, lane, last));
    let is_here = g.has_lane(active, cut);
    let is_here = g.pair(Op::LogicalAnd, exists, is_here);
    (is_here, g.choice(is_here, lane, own))
}

/// A value that follows from a lane's number and `key`, so that any invocation can work it out.
fn tag(g: &mut Generator, lane: Value, key: Value) -> Value {
    let ty = key.ty;
    if ty.is_bool() {
        let is_odd = g.is_odd(lane);
        return g.reshape(is_odd, ty.lanes());
    }
    let lanes = g.reshape(lane, ty.lanes());
    if ty.is_float() {
        let number = g.op(Op::ConvertUToF, ty, &[lanes.id]);
        return g.pair(Op::FAdd, number, key);
    }
    let number = g.convert_integer(lanes, ty);
    let spread = g.with_constant(Op::IMul, number, 0x9e37_79b9_7f4a_7c15);
    g.pair(Op::IAdd, spread, key)
}

fn check_move(g: &mut Generator, active: Value, op: Op, ty: Ty, cluster: Option<u32>) -> Value {
    let key = (op == Op::GroupNonUniformShuffle || g.dice.chance(40))
        .then(|| g.random_constant(ty, Fact::dyadic(4.0, 1)));
    let x = match key {
        Some(key) => {
            let own = g.own_lane();
            tag(g, own, key)
        }
        None => g.bounded(ty, Fact::CARRIED),
    };
    let amount = amount(g, op);
    let mut operands = vec![x.id, amount.id];
    operands.extend(cluster.map(|size| g.uint(size)));
    let moved = g.across(op, ty, &operands);
    let source = source(g, op, amount, cluster);
    let (is_defined, source) = if_active(g, active, source);
    let expected = match key {
        Some(key) => tag(g, source, key),
        None => g.across(Op::GroupNonUniformShuffle, ty, &[x.id, source.id]),
    };
    let moved = g.choice(is_defined, moved, expected);
    g.are_same(moved, expected)
}

pub(super) fn check(g: &mut Generator, active: Value) -> Value {
    let (op, ty) = (choose(g, true), g.subgroup_type(|_| true));
    if op == Op::GroupNonUniformRotateKHR && g.dice.chance(50) {
        return g.with_cluster(|g, size| check_move(g, active, op, ty, Some(size)));
    }
    check_move(g, active, op, ty, None)
}

pub(crate) fn can_exchange(g: &Generator) -> bool {
    super::is_promised(g) && g.is_uniform() && memory::can_add_workgroup_variable(g)
}

/// Each invocation writes its element, waits for its subgroup, and reads a neighbour's in that.
pub(crate) fn exchange(g: &mut Generator) {
    g.entry.workgroup_variables += 1;
    let ty = g.subgroup_type(|ty| ty != ty.of(BOOL));
    let x = g.bounded(ty, Fact::CARRIED);
    let [whole, _] = memory::workgroup_array(g, x);
    let semantics = g.acquire_release(MemorySemantics::WORKGROUP_MEMORY);
    let operands =
        [Scope::Subgroup as u32, Scope::Subgroup as u32, semantics].map(|operand| g.uint(operand));
    g.emit(Op::ControlBarrier, &operands);
    let (active, own) = (g.active_lanes(), g.own_lane());
    let neighbour = g.with_constant(Op::BitwiseXor, own, 1);
    let source = if_active(g, active, neighbour).1;
    let [index, expected] = [g.invocation_index(), x]
        .map(|value| g.across(Op::GroupNonUniformShuffle, value.ty, &[value.id, source.id]));
    let loaded = g.load(&whole.at(index.id, ty));
    let is_right = g.are_same(loaded, expected);
    g.report(is_right);
}
