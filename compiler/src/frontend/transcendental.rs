//! Trigonometric, exponential and hyperbolic functions of 32-bit floats, from the four that the
//! GPU has. Those whose precision Vulkan inherits from a formula use that formula.

use super::term::{Operand, Term};
use crate::ir::Alu;
use spvhunt_spirv::spirv::GlslStd450Op as G;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

pub(super) type Formula = for<'a> fn(Term<'a>) -> Term<'a>;

pub(super) fn formula(op: G) -> Option<Formula> {
    Some(match op {
        G::Sin => |x| x.unary(Alu::Sin),
        G::Cos => |x| x.unary(Alu::Cos),
        G::Tan => |x| x.unary(Alu::Sin) / x.unary(Alu::Cos),
        G::Asin => |x| atan2(x, sqrt(1.0.like(x) - x * x)),
        G::Acos => |x| atan2(sqrt(1.0.like(x) - x * x), x),
        G::Atan => |x| atan2(x, 1.0.like(x)),
        G::Exp2 => |x| x.unary(Alu::Exp2),
        G::Log2 => |x| x.unary(Alu::Log2),
        G::Exp => exp,
        G::Log => log,
        G::Sinh => |x| (exp(x) - exp(-x)) * 0.5,
        G::Cosh => |x| (exp(x) + exp(-x)) * 0.5,
        G::Tanh => |x| {
            // Past ten the result rounds to one, and further out the quotient would be NaN.
            let x = x.binary(Alu::FMax, -10.0).binary(Alu::FMin, 10.0);
            let (up, down) = (exp(x), exp(-x));
            (up - down) / (up + down)
        },
        G::Asinh => |x| {
            // The sum cancels for negative arguments, and the function is odd.
            let magnitude = log(x.unary(Alu::FAbs) + sqrt(x * x + 1.0));
            x.less(0.0).select(-magnitude, magnitude)
        },
        G::Acosh => |x| log(x + sqrt(x * x - 1.0)),
        G::Atanh => |x| log((x + 1.0) / (1.0.like(x) - x)) * 0.5,
        _ => return None,
    })
}

fn sqrt(x: Term) -> Term {
    x.unary(Alu::Sqrt)
}

fn exp(x: Term) -> Term {
    (x * LOG2_E).unary(Alu::Exp2)
}

fn log(x: Term) -> Term {
    x.unary(Alu::Log2) * LN_2
}

pub(super) fn pow<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    (y * x.unary(Alu::Log2)).unary(Alu::Exp2)
}

/// atan(t) / t on [0, 1] as a polynomial in t², highest power first (Abramowitz and Stegun 4.4.49).
const ARCTANGENT: [f64; 9] = [
    0.0028662257,
    -0.0161657367,
    0.0429096138,
    -0.0752896400,
    0.1065626393,
    -0.1420889944,
    0.1999355085,
    -0.3333314528,
    1.0,
];

pub(super) fn atan2<'a>(y: Term<'a>, x: Term<'a>) -> Term<'a> {
    let (rise, run) = (y.unary(Alu::FAbs), x.unary(Alu::FAbs));
    let (smaller, larger) = (rise.binary(Alu::FMin, run), rise.binary(Alu::FMax, run));
    // Division is accurate only for divisors up to 2^126.
    let scale = larger.less(1e37).select(1.0.like(x), 0.25);
    let t = smaller * scale / (larger * scale);
    let square = t * t;
    let series =
        ARCTANGENT[1..].iter().fold(ARCTANGENT[0].like(x), |sum, &next| sum * square + next);
    let in_octant = t * series;
    let in_quadrant = run.less(rise).select(FRAC_PI_2.like(x) - in_octant, in_octant);
    x.less(0.0).select(PI.like(x) - in_quadrant, in_quadrant).with_sign_of(y)
}
