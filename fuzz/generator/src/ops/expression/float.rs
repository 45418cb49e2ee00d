//! The steps of a float expression. Each is exact in every order, but for a closing division.

use super::Expression;
use crate::generator::Generator;
use crate::module::{I32, Scalars, Ty};
use crate::values::{Fact, Value};
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

#[derive(Clone, Copy)]
enum Step {
    Sum(Op),
    Multiply,
    Negate,
    Abs,
    Sign,
    Round,
    Extremum,
    Saturate,
    Mix,
    /// To an integer and back.
    Truncate,
    Select,
}

const THEMES: &[&[Step]] = {
    use Step::*;
    &[
        &[Sum(Op::FAdd), Sum(Op::FSub), Negate],
        &[Sum(Op::FAdd), Sum(Op::FSub), Multiply, Multiply, Negate],
        &[Multiply, Mix, Sum(Op::FAdd), Sum(Op::FSub)],
        &[Negate, Abs, Sign, Multiply],
        &[Round, Round, Truncate, Negate, Sum(Op::FSub)],
        &[Extremum, Extremum, Saturate, Negate, Abs],
        &[Select, Select, Negate, Abs, Multiply, Saturate],
    ]
};

/// These numbers, with the tightest fact. Each is a multiple of a half.
fn halves(g: &mut Generator, ty: Ty, numbers: &[f64]) -> Value {
    let mut lanes: Vec<f64> = (0..ty.lanes()).map(|_| g.data.pick(numbers)).collect();
    if g.dice.chance(70) {
        let first = lanes[0];
        lanes.fill(first);
    }
    let own = |lane: &f64| Fact::dyadic(lane.abs().ceil(), u32::from(lane.fract() != 0.0));
    let fact = lanes.iter().map(own).fold(Fact::UNIT, Fact::join);
    let scalars: Scalars = lanes.iter().map(|&lane| ty.scalar().encode(lane)).collect();
    g.constant(ty, &scalars).with(fact)
}

fn notable(g: &mut Generator, ty: Ty) -> Value {
    halves(g, ty, &[0.0, 0.0, 1.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0])
}

pub(crate) fn expression(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let mut expression = Expression::new(g, ty, notable);
    let value = expression.grow(g, THEMES, apply);
    match g.dice.below(10) {
        0 => {
            let x = g.bring_within(value, Fact::addend(ty));
            let divisor = halves(g, ty, &[1.0, -1.0, 2.0, 0.5, 3.0, -4.0]);
            let quotient = g.op(Op::FDiv, ty, &[x.id, divisor.id]);
            g.offer(quotient.with(Fact::rounded(2.0 * x.fact.magnitude)));
        }
        1 | 2 if ty.lanes() > 1 => {
            let x = g.bring_within(value, Fact::factor(ty, ty.lanes()));
            let axis = g.data.below(ty.lanes());
            let lanes = (0..ty.lanes()).map(|lane| ty.scalar().encode(f64::from(lane == axis)));
            let unit = g.constant(ty, &lanes.collect::<Scalars>());
            let lane = g.op(Op::Dot, ty.with_lanes(1), &[x.id, unit.id]);
            g.offer(lane.with(x.fact));
        }
        _ => expression.finish(g, value),
    }
}

fn apply(g: &mut Generator, expression: &mut Expression, step: Step, x: Value) -> Value {
    let ty = x.ty;
    let mut pair =
        |g: &mut Generator, limit| expression.pair(g, x).map(|side| g.bring_within(side, limit));
    match step {
        Step::Sum(op) => {
            let [a, b] = pair(g, Fact::addend(ty));
            g.op(op, ty, &[a.id, b.id]).with(a.fact.sum(b.fact))
        }
        Step::Multiply => {
            let [a, b] = pair(g, Fact::factor(ty, 1));
            g.op(Op::FMul, ty, &[a.id, b.id]).with(a.fact.products(b.fact, 1))
        }
        Step::Negate => g.op(Op::FNegate, ty, &[x.id]).with(x.fact),
        Step::Abs => g.glsl(Glsl::FAbs, ty, &[x.id]).with(x.fact),
        Step::Sign => g.glsl(Glsl::FSign, ty, &[x.id]),
        Step::Round => {
            let op = g.dice.pick(&[Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::RoundEven]);
            g.glsl(op, ty, &[x.id]).with(Fact { fraction: 0, ..x.fact })
        }
        Step::Extremum => {
            let (op, [a, b]) = (g.dice.pick(&[Glsl::FMin, Glsl::FMax]), pair(g, Fact::WIDE));
            g.glsl(op, ty, &[a.id, b.id]).with(a.fact.join(b.fact))
        }
        Step::Saturate => {
            let [zero, one] = [0.0, 1.0].map(|end| g.splat_float(ty, end));
            g.glsl(Glsl::FClamp, ty, &[x.id, zero, one]).with(x.fact)
        }
        Step::Mix => {
            let ([a, b], weight) = (pair(g, Fact::factor(ty, 4)), halves(g, ty, &[0.0, 1.0, 0.5]));
            g.glsl(Glsl::FMix, ty, &[a.id, b.id, weight.id])
                .with(a.fact.join(b.fact).products(weight.fact, 3))
        }
        Step::Truncate => {
            let whole = g.op(Op::ConvertFToS, ty.of(I32), &[x.id]);
            g.op(Op::ConvertSToF, ty, &[whole.id]).with(Fact { fraction: 0, ..x.fact })
        }
        Step::Select => expression.select(g, x),
    }
}
