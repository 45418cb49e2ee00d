//! The steps of an integer expression.

use super::Expression;
use crate::generator::Generator;
use crate::module::{Scalars, Ty, all_ones};
use crate::values::Value;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

#[derive(Clone, Copy)]
enum Step {
    Binary(Op),
    Not,
    Negate,
    /// The absolute value or the sign.
    Magnitude,
    Extremum,
    Shift,
    Divide,
    Reverse,
    /// To another width and back.
    Resize,
    Select,
}

const THEMES: &[&[Step]] = {
    use Op::{BitwiseAnd, BitwiseOr, BitwiseXor, IAdd, IMul, ISub};
    use Step::*;
    &[
        &[Binary(IAdd), Binary(ISub), Negate],
        &[Binary(IAdd), Binary(ISub), Binary(IMul), Negate, Not],
        &[Binary(IMul), Divide, Binary(IAdd), Negate],
        &[Binary(BitwiseAnd), Binary(BitwiseOr), Binary(BitwiseXor), Not],
        &[Binary(BitwiseAnd), Binary(BitwiseOr), Binary(BitwiseXor)],
        &[Shift, Shift, Binary(BitwiseAnd), Binary(BitwiseOr), Binary(IAdd)],
        &[Resize, Resize, Shift, Binary(BitwiseAnd), Reverse],
        &[Extremum, Extremum, Magnitude, Negate],
        &[Select, Select, Extremum, Negate, Binary(IAdd)],
    ]
};

/// Identities, absorbing elements, powers of two and masks.
fn notable_bits(g: &mut Generator, width: u32) -> u64 {
    let (ones, edge) = (all_ones(width), g.edge_integer(width));
    let (power, byte) = (1 << g.data.below(width), 0xff << (8 * g.data.below(width / 8)));
    g.data.pick(&[
        0,
        0,
        1,
        1,
        ones,
        ones,
        2,
        power,
        power - 1,
        byte,
        ones >> 1,
        ones ^ ones >> 1,
        edge,
    ])
}

fn notable(g: &mut Generator, ty: Ty) -> Value {
    let mut lanes: Scalars = (0..ty.lanes()).map(|_| notable_bits(g, ty.bits())).collect();
    if g.dice.chance(80) {
        let first = lanes[0];
        lanes.fill(first);
    }
    g.constant(ty, &lanes)
}

pub(crate) fn expression(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_integer);
    let mut expression = Expression::new(g, ty, notable);
    let value = expression.grow(g, THEMES, apply);
    expression.finish(g, value);
}

fn apply(g: &mut Generator, expression: &mut Expression, step: Step, x: Value) -> Value {
    let ty = x.ty;
    match step {
        Step::Binary(op) => {
            let operands = expression.pair(g, x).map(|operand| operand.id);
            g.op(op, ty, &operands)
        }
        Step::Negate if ty.is_signed() && g.dice.chance(70) => g.op(Op::SNegate, ty, &[x.id]),
        Step::Negate => {
            let zero = g.splat(ty, 0);
            g.op(Op::ISub, ty, &[zero, x.id])
        }
        Step::Magnitude if g.signed_for(ty, true) == ty => {
            let op = g.dice.pick(&[Glsl::SAbs, Glsl::SAbs, Glsl::SSign]);
            g.glsl(op, ty, &[x.id])
        }
        Step::Extremum | Step::Magnitude => {
            let is_signed = g.loosely_signed(ty).is_signed();
            let ops = if is_signed { [Glsl::SMin, Glsl::SMax] } else { [Glsl::UMin, Glsl::UMax] };
            let (op, operands) = (g.dice.pick(&ops), expression.pair(g, x));
            g.glsl(op, ty, &operands.map(|operand| operand.id))
        }
        Step::Shift if g.takes_shift_of(ty) => shift(g, expression, x),
        Step::Divide => divide(g, expression, x),
        Step::Reverse if ty.bits() == 32 && g.takes(Feature::BitCounts) => {
            g.op(Op::BitReverse, ty, &[x.id])
        }
        Step::Resize => {
            let other =
                ty.of(g.new_type(|other| {
                    other.is_integer() && other.with_lanes(1) != ty.with_lanes(1)
                }));
            let there = g.convert_integer(x, other);
            g.convert_integer(there, ty)
        }
        Step::Select => expression.select(g, x),
        Step::Not | Step::Shift | Step::Reverse => g.op(Op::Not, ty, &[x.id]),
    }
}

/// The mask of the bits that it moves is left as the constant to use again.
fn shift(g: &mut Generator, expression: &mut Expression, x: Value) -> Value {
    let (width, is_signed) = (x.ty.bits(), g.loosely_signed(x.ty).is_signed());
    let right = if is_signed { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
    let (op, any) = (g.dice.pick(&[Op::ShiftLeftLogical, right]), g.data.below(width));
    let amount = g.data.pick(&[0, 1, 8 % width, width / 2, width - 8, width - 1, any, any]);
    expression.constant =
        Some(g.constant(x.ty, &[all_ones(width) >> amount; 4][..x.ty.lanes() as usize]));
    g.with_constant(op, x, amount.into())
}

/// The divisor is left as the constant to use again.
fn divide(g: &mut Generator, expression: &mut Expression, x: Value) -> Value {
    let op = if x.ty.is_signed() { Op::SDiv } else { g.dice.pick(&[Op::UDiv, Op::UMod]) };
    let bits = match notable_bits(g, x.ty.bits()) {
        0 => 3,
        bits if op == Op::SDiv && bits == all_ones(x.ty.bits()) => bits - 1,
        bits => bits,
    };
    let divisor = g.constant(x.ty, &[bits; 4][..x.ty.lanes() as usize]);
    expression.constant = Some(divisor);
    g.op(op, x.ty, &[x.id, divisor.id])
}
