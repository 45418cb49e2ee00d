//! Comparisons, boolean operations and selection.

use super::{float, integer};
use crate::generator::Generator;
use crate::module::{BOOL, F32, Scalars, Ty};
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

/// A choice between the two values that were compared, which invites a minimum or a maximum.
pub(crate) fn compare_and_select(g: &mut Generator) {
    let ty = g.choose_type(|ty| !ty.is_bool());
    let mut sides =
        if ty.is_float() { float::comparable(g, ty) } else { float::operands(g, ty, Fact::WIDE) };
    let op = match ty.is_float() {
        true => float_comparison(g),
        false => g.dice.pick(if ty.is_signed() { &SIGNED } else { &UNSIGNED }),
    };
    let condition = g.op(op, ty.of(BOOL), &[sides[0].id, sides[1].id]);
    sides.rotate_left(g.dice.index(2));
    let value = g.op(Op::Select, ty, &[condition.id, sides[0].id, sides[1].id]);
    g.offer(value.with(sides[0].fact.join(sides[1].fact)));
}

pub(crate) fn classify(g: &mut Generator) {
    let (op, ty) = (g.dice.pick(&[Op::IsNan, Op::IsInf]), g.choose_type(Ty::is_float));
    let x = if preserves_specials(g) && ty.bits() == 32 { special(g, ty) } else { g.exact(ty) };
    let value = g.op(op, ty.of(BOOL), &[x.id]);
    g.offer(value);
}

pub(crate) fn preserves_specials(g: &Generator) -> bool {
    !g.float_modes.is_empty()
}

/// Infinities, NaN and zeros. They mean something only where the modes preserve them, so they
/// stay out of the pool.
fn special(g: &mut Generator, ty: Ty) -> Value {
    let specials = [f32::NAN, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 0.0, 1.0];
    let lanes: Scalars = (0..ty.lanes()).map(|_| g.data.pick(&specials).to_bits().into()).collect();
    if g.dice.chance(30) { g.constant(ty, &lanes) } else { g.buffered(ty, &lanes) }
}

/// Only here do the ordered and the unordered comparisons differ.
pub(crate) fn compare_specials(g: &mut Generator) {
    let (op, ty) = (float_comparison(g), g.choose_type(|ty| ty.of(F32) == ty));
    let a = special(g, ty);
    let mut sides =
        [a.id, if g.dice.chance(20) { a.id } else { g.second(ty, Fact::addend(ty)).id }];
    sides.rotate_left(g.dice.index(2));
    let mut value = g.op(op, ty.of(BOOL), &sides);
    if g.dice.chance(30) && (ty.lanes() == 1 || g.takes(Feature::VectorLogic)) {
        value = g.op(Op::LogicalNot, value.ty, &[value.id]);
    }
    g.offer(value);
}
