//! Float instructions that Vulkan lets err. Their operands are exact and well inside their
//! domains, and their results reach outputs but never steer.

use super::float::geometric_type;
use crate::generator::Generator;
use crate::module::Ty;
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, GlslStd450Op as Glsl, Op};

/// An instruction, the ends of its operand's range, and a bound on its result.
const FUNCTIONS: [(Glsl, f64, f64, f64); 20] = [
    (Glsl::Sqrt, 0.125, 16.0, 4.0),
    (Glsl::InverseSqrt, 0.125, 16.0, 3.0),
    (Glsl::Radians, -16.0, 16.0, 1.0),
    (Glsl::Degrees, -3.0, 3.0, 172.0),
    (Glsl::Sin, -3.0, 3.0, 1.0),
    (Glsl::Cos, -3.0, 3.0, 1.0),
    (Glsl::Tan, -1.25, 1.25, 4.0),
    (Glsl::Asin, -0.875, 0.875, 2.0),
    (Glsl::Acos, -0.875, 0.875, 4.0),
    (Glsl::Atan, -4.0, 4.0, 2.0),
    (Glsl::Sinh, -4.0, 4.0, 28.0),
    (Glsl::Cosh, -4.0, 4.0, 28.0),
    (Glsl::Tanh, -4.0, 4.0, 1.0),
    (Glsl::Asinh, -2.0, 4.0, 3.0),
    (Glsl::Acosh, 1.125, 8.0, 3.0),
    (Glsl::Atanh, -0.875, 0.875, 2.0),
    (Glsl::Exp, -4.0, 4.0, 55.0),
    (Glsl::Exp2, -6.0, 6.0, 64.0),
    (Glsl::Log, 0.125, 16.0, 3.0),
    (Glsl::Log2, 0.125, 16.0, 4.0),
];

fn is_narrow_float(ty: Ty) -> bool {
    ty.is_float() && ty.bits() < 64
}

fn offer_rounded(g: &mut Generator, value: Value, magnitude: f64) {
    g.offer(value.with(Fact::rounded(magnitude)));
}

/// A number whose magnitude is from 1/8 to 4, with one sign in all lanes.
fn away_from_zero(g: &mut Generator, ty: Ty) -> Value {
    if g.dice.chance(65) { g.between(ty, 0.125, 4.0) } else { g.between(ty, -4.0, -0.125) }
}

pub(crate) fn function(g: &mut Generator) {
    let (op, low, high, magnitude) = g.dice.pick(&FUNCTIONS);
    let takes_doubles = matches!(op, Glsl::Sqrt | Glsl::InverseSqrt);
    let ty = g.choose_type(if takes_doubles { Ty::is_float } else { is_narrow_float });
    let x = g.between(ty, low, high);
    let value = g.glsl(op, ty, &[x.id]);
    offer_rounded(g, value, magnitude);
}

pub(crate) fn binary_function(g: &mut Generator) {
    let ty = g.choose_type(is_narrow_float);
    let (op, operands) = if g.dice.chance(50) {
        (Glsl::Pow, [g.between(ty, 0.25, 4.0).id, g.between(ty, -3.0, 3.0).id])
    } else {
        (Glsl::Atan2, [away_from_zero(g, ty).id, away_from_zero(g, ty).id])
    };
    let value = g.glsl(op, ty, &operands);
    offer_rounded(g, value, 64.0);
}

pub(crate) fn divide(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let (dividend, divisor) = (g.second(ty, Fact::addend(ty)), away_from_zero(g, ty));
    let value = g.op(Op::FDiv, ty, &[dividend.id, divisor.id]);
    if g.opts(Feature::NoContraction, 50) {
        g.module.decorate(value.id, Decoration::NoContraction, &[]);
    }
    offer_rounded(g, value, dividend.fact.magnitude * 8.0);
}

/// The quotient is never near a whole number, where the result may jump.
pub(crate) fn remainder(g: &mut Generator) {
    let (op, ty) = (g.dice.pick(&[Op::FRem, Op::FMod]), g.choose_type(Ty::is_float));
    let operands = [g.off_grid(ty).id, away_from_zero(g, ty).id];
    let value = g.op(op, ty, &operands);
    offer_rounded(g, value, 5.0);
}

pub(crate) fn smooth_step(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let x = g.bounded(ty, Fact::INPUT);
    let operands = [g.between(ty, -2.0, -0.25).id, g.between(ty, 0.25, 2.0).id, x.id];
    let value = g.glsl(Glsl::SmoothStep, ty, &operands);
    offer_rounded(g, value, 1.0);
}

pub(crate) fn geometry(g: &mut Generator) {
    let op = g.dice.pick(&[Glsl::Length, Glsl::Distance, Glsl::Normalize, Glsl::Refract]);
    let ty = geometric_type(g);
    let scalar = ty.with_lanes(1);
    // A square root of zero is computed from an infinity.
    let x = g.between(ty, 0.25, 2.0).id;
    let (result, operands) = match op {
        Glsl::Length => (scalar, vec![x]),
        Glsl::Distance => (scalar, vec![x, g.between(ty, -2.0, 0.0).id]),
        Glsl::Normalize => (ty, vec![x]),
        _ => (ty, vec![x, g.between(ty, -0.5, 0.5).id, g.between(scalar, 0.25, 0.75).id]),
    };
    let value = g.glsl(op, result, &operands);
    offer_rounded(g, value, 8.0);
}
