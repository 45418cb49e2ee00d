//! Comparisons, boolean operations and selection.

use super::{float, integer};
use crate::generator::Generator;
use crate::module::{BOOL, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::Op;

const ORDERED: [Op; 6] = [
    Op::FOrdEqual,
    Op::FOrdNotEqual,
    Op::FOrdLessThan,
    Op::FOrdGreaterThan,
    Op::FOrdLessThanEqual,
    Op::FOrdGreaterThanEqual,
];
const UNORDERED: [Op; 6] = [
    Op::FUnordEqual,
    Op::FUnordNotEqual,
    Op::FUnordLessThan,
    Op::FUnordGreaterThan,
    Op::FUnordLessThanEqual,
    Op::FUnordGreaterThanEqual,
];
const SIGNED: [Op; 4] =
    [Op::SLessThan, Op::SGreaterThan, Op::SLessThanEqual, Op::SGreaterThanEqual];
const UNSIGNED: [Op; 4] =
    [Op::ULessThan, Op::UGreaterThan, Op::ULessThanEqual, Op::UGreaterThanEqual];

fn float_comparison(g: &mut Generator) -> Op {
    let ops = if g.opts(Feature::UnorderedCompares, 50) { UNORDERED } else { ORDERED };
    g.dice.pick(&ops)
}

/// An opcode that compares numbers of this type.
pub(super) fn comparison_of(g: &mut Generator, ty: Ty) -> Op {
    if ty.is_float() {
        return float_comparison(g);
    }
    let ops: &[Op] = match g.loosely_signed(ty).is_signed() {
        _ if g.dice.chance(25) => &[Op::IEqual, Op::INotEqual],
        true => &SIGNED,
        false => &UNSIGNED,
    };
    g.dice.pick(ops)
}

fn compare_as(g: &mut Generator, ty: Ty) -> Value {
    let op = comparison_of(g, ty);
    let [a, b] = if ty.is_float() { float::comparable(g, ty) } else { integer::operands(g, ty) };
    g.op(op, ty.of(BOOL), &[a.id, b.id])
}

/// A comparison with this many lanes.
pub(crate) fn comparison(g: &mut Generator, lanes: u32) -> Value {
    let ty = g.choose_type(|ty| !ty.is_bool());
    compare_as(g, ty.with_lanes(lanes))
}

pub(crate) fn compare(g: &mut Generator) {
    let ty = g.choose_type(|ty| !ty.is_bool());
    let value = compare_as(g, ty);
    g.offer(value);
}

pub(crate) fn boolean(g: &mut Generator) {
    use Op::{All, Any, LogicalAnd, LogicalEqual, LogicalNot, LogicalNotEqual, LogicalOr};
    let op =
        g.dice.pick(&[All, Any, LogicalNot, LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual]);
    let reduces = matches!(op, All | Any);
    let ty = g.choose_type(|ty| !reduces || ty.lanes() > 1).of(BOOL);
    let ty = if reduces || ty == BOOL || g.takes(Feature::VectorLogic) { ty } else { BOOL };
    let mut operands = vec![g.exact(ty).id];
    if !reduces && op != LogicalNot {
        operands.push(g.second(ty, Fact::WIDE).id);
    }
    let value = g.op(op, if reduces { BOOL } else { ty }, &operands);
    g.offer(value);
}

pub(crate) fn select(g: &mut Generator) {
    let is_whole = g.module.version >= 4 && g.opts(Feature::CompositeSelect, 35);
    let ty = if is_whole { g.any_type(1, &|_| true) } else { g.choose_type(|_| true) };
    let mut sides = [g.value(ty), g.second(ty, Fact::ANY)];
    sides.rotate_left(g.dice.index(2));
    let condition = g.exact(if is_whole { BOOL } else { ty.of(BOOL) });
    let value = g.op(Op::Select, ty, &[condition.id, sides[0].id, sides[1].id]);
    g.offer(value.with(sides[0].fact.join(sides[1].fact)));
}
