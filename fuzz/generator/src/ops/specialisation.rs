//! Specialisation constants, and the operations that a driver folds when it specialises.

use crate::generator::Generator;
use crate::module::{BOOL, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, Op, Word};

fn declare(g: &mut Generator, op: Op, ty: Ty, operands: &[u32]) -> Value {
    let type_id = g.type_id(ty);
    let value =
        Value::new(g.module.declare_anew(op, Some(type_id), operands), ty).with(Fact::INPUT);
    g.spec_constants.push(value);
    value
}

impl Generator {
    pub(crate) fn opts_spec_size(&mut self) -> bool {
        self.may(Feature::SpecConstants) && self.opts(Feature::SpecSizes, 25)
    }
}

/// Half of them are given a value that is not their default.
fn scalar(g: &mut Generator, ty: Ty) -> Value {
    let [default, given] = [(); 2].map(|()| g.random_scalars(ty, Fact::INPUT)[0]);
    let value = match (ty.is_bool(), default) {
        (true, 0) => declare(g, Op::SpecConstantFalse, ty, &[]),
        (true, _) => declare(g, Op::SpecConstantTrue, ty, &[]),
        _ => declare(g, Op::SpecConstant, ty, &ty.literal(default)),
    };
    let number = g.spec_constants.len() as u32;
    g.module.decorate(value.id, Decoration::SpecId, &[number]);
    if g.dice.chance(50) {
        g.inputs.specialisation.insert(number, given);
    }
    value
}

/// A length or a size that is `size` once specialised, and often something else before.
pub(crate) fn size(g: &mut Generator, size: u32) -> Word {
    g.uses(Feature::SpecConstants);
    let default = g.dice.pick(&[size, 1, size + 1]);
    let value = declare(g, Op::SpecConstant, U32, &[default]);
    let number = g.spec_constants.len() as u32;
    g.module.decorate(value.id, Decoration::SpecId, &[number]);
    if default != size {
        g.inputs.specialisation.insert(number, size.into());
    }
    value.id
}

fn fresh(g: &mut Generator, ty: Ty) -> Value {
    if ty.lanes() == 1 {
        return scalar(g, ty);
    }
    g.uses(Feature::SpecComposites);
    let lane = |g: &mut Generator| operand(g, ty.with_lanes(1), 50).id;
    let lanes: Vec<_> = (0..ty.lanes()).map(|_| lane(g)).collect();
    declare(g, Op::SpecConstantComposite, ty, &lanes)
}

fn operand(g: &mut Generator, ty: Ty, constant_percent: u32) -> Value {
    if g.dice.chance(constant_percent) {
        return g.random_constant(ty, Fact::INPUT);
    }
    let known = g.spec_constants.iter().rev().find(|value| value.ty == ty).copied();
    known.filter(|_| g.dice.chance(70)).unwrap_or_else(|| fresh(g, ty))
}

fn most_lanes(g: &Generator) -> u32 {
    if g.may(Feature::SpecComposites) { 3 } else { 1 }
}

pub(crate) fn constant(g: &mut Generator) {
    let lanes = most_lanes(g);
    let ty = g.new_type(|ty| ty.lanes() <= lanes);
    let value = fresh(g, ty);
    g.offer(value);
}

pub(crate) fn operation(g: &mut Generator) {
    let lanes = most_lanes(g);
    let ty = g.new_type(|ty| !ty.is_float() && ty.lanes() <= lanes);
    let mut value = operand(g, ty, 10);
    for _ in 0..g.dice.pick(&[1, 2, 2, 3]) {
        let (op, ty, rest) = step(g, value.ty);
        let mut operands = [&[op as u32, value.id], &rest[..]].concat();
        // The part comes before the composite.
        if op == Op::CompositeInsert {
            operands.swap(1, 2);
        }
        value = declare(g, Op::SpecConstantOp, ty, &operands);
    }
    g.offer(value);
}

/// An operation on a first operand of type `ty`: its opcode, result type and other operands.
fn step(g: &mut Generator, ty: Ty) -> (Op, Ty, Vec<u32>) {
    let other = |g: &mut Generator, ty| operand(g, ty, 60).id;
    let choice = g.dice.below(10);
    if ty.lanes() > 1 && choice == 0 {
        return (Op::CompositeExtract, ty.with_lanes(1), vec![g.dice.below(ty.lanes())]);
    }
    if ty.lanes() > 1 && choice == 1 {
        let operands = vec![other(g, ty), g.dice.below(2 * ty.lanes()), g.dice.below(ty.lanes())];
        return (Op::VectorShuffle, ty.with_lanes(2), operands);
    }
    if ty.lanes() > 1 && choice == 2 && g.dice.chance(50) {
        return (
            Op::CompositeInsert,
            ty,
            vec![other(g, ty.with_lanes(1)), g.dice.below(ty.lanes())],
        );
    }
    if ty.is_bool() {
        let result = ty.of(g.new_type(Ty::is_integer));
        let logical =
            g.dice.pick(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual]);
        return match choice {
            0..5 => (Op::Select, result, vec![other(g, result), other(g, result)]),
            5 => (Op::LogicalNot, ty, Vec::new()),
            _ => (logical, ty, vec![other(g, ty)]),
        };
    }
    let [negate, shift, divide] = match ty.is_signed() {
        true => [Op::SNegate, Op::ShiftRightArithmetic, Op::SDiv],
        false => [Op::Not, Op::ShiftRightLogical, g.dice.pick(&[Op::UDiv, Op::UMod])],
    };
    let (resized, small) = (ty.of(g.new_type(Ty::is_signed)), 1 + g.data.below(7));
    match choice {
        2 if ty.is_signed() && resized != ty => (Op::SConvert, resized, Vec::new()),
        2 => (negate, ty, Vec::new()),
        3 | 4 => {
            let shifts = g.dice.chance(65) && g.takes_shift_of(ty);
            let op = if shifts { g.dice.pick(&[shift, Op::ShiftLeftLogical]) } else { divide };
            (op, ty, vec![g.splat(ty, small.into())])
        }
        5 => (super::logic::comparison_of(g, ty), ty.of(BOOL), vec![other(g, ty)]),
        _ => {
            let ops = [Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];
            (g.dice.pick(&ops), ty, vec![other(g, ty)])
        }
    }
}
