//! Float arithmetic whose results are exact in every order, and chains that forbid reordering.

use crate::generator::Generator;
use crate::module::{F32, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, GlslStd450Op as Glsl, Op};

fn is_float_vector(ty: Ty) -> bool {
    ty.is_float() && ty.lanes() > 1
}

/// Two operands within `limit`; now and then they are one value.
pub(super) fn operands(g: &mut Generator, ty: Ty, limit: Fact) -> [Value; 2] {
    let first = g.bounded(ty, limit);
    let second = if g.dice.chance(8) { first } else { g.second(ty, limit) };
    if g.dice.chance(30) { [second, first] } else { [first, second] }
}

/// Terms may move across a comparison, so its sides must add exactly unless neither is a sum.
pub(super) fn comparable(g: &mut Generator, ty: Ty) -> [Value; 2] {
    if g.dice.chance(15) {
        return [g.input(ty, Fact::WIDE), g.input(ty, Fact::WIDE)];
    }
    operands(g, ty, Fact::addend(ty))
}

pub(crate) fn add(g: &mut Generator) {
    let (op, ty) = (g.dice.pick(&[Op::FAdd, Op::FSub]), g.choose_type(Ty::is_float));
    let [a, b] = operands(g, ty, Fact::addend(ty));
    let value = g.op(op, ty, &[a.id, b.id]);
    g.offer(value.with(a.fact.sum(b.fact)));
}

pub(crate) fn multiply(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let limit = Fact::factor(ty, 1);
    let (op, [a, b]) = if ty.lanes() > 1 && g.dice.chance(40) {
        (Op::VectorTimesScalar, [g.bounded(ty, limit), g.second(ty.with_lanes(1), limit)])
    } else {
        (Op::FMul, operands(g, ty, limit))
    };
    let value = g.op(op, ty, &[a.id, b.id]);
    g.offer(value.with(a.fact.products(b.fact, 1)));
}

/// A product and a sum, fused or asking to be.
pub(crate) fn multiply_add(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let [a, b] = operands(g, ty, Fact::factor(ty, 1));
    let c = g.second(ty, Fact::factor(ty, 1));
    let value = if g.dice.chance(50) {
        g.glsl(Glsl::Fma, ty, &[a.id, b.id, c.id])
    } else {
        let mut terms = [g.op(Op::FMul, ty, &[a.id, b.id]).id, c.id];
        terms.rotate_left(g.dice.index(2));
        let op = g.dice.pick(&[Op::FAdd, Op::FSub]);
        g.op(op, ty, &terms)
    };
    g.offer(value.with(a.fact.products(b.fact, 1).sum(c.fact)));
}

pub(crate) fn dot(g: &mut Generator) {
    let ty = g.choose_type(is_float_vector);
    let [a, b] = operands(g, ty, Fact::factor(ty, ty.lanes()));
    let value = g.op(Op::Dot, ty.with_lanes(1), &[a.id, b.id]);
    g.offer(value.with(a.fact.products(b.fact, ty.lanes())));
}

pub(crate) fn sign(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let x = g.exact(ty);
    let value = match g.dice.below(3) {
        0 => g.op(Op::FNegate, ty, &[x.id]).with(x.fact),
        1 => g.glsl(Glsl::FAbs, ty, &[x.id]).with(x.fact),
        _ => g.glsl(Glsl::FSign, ty, &[x.id]),
    };
    g.offer(value);
}

pub(crate) fn round(g: &mut Generator) {
    let op = g.dice.pick(&[
        Glsl::Floor,
        Glsl::Ceil,
        Glsl::Trunc,
        Glsl::RoundEven,
        Glsl::Round,
        Glsl::Fract,
    ]);
    let ty = g.choose_type(Ty::is_float);
    let x = match op {
        // Round may break a tie either way.
        Glsl::Round => g.off_grid(ty),
        Glsl::Fract => g.bounded(ty, Fact::addend(ty)),
        _ => g.exact(ty),
    };
    // Fract may be computed as x - floor(x).
    let fact = if op == Glsl::Fract { x.fact.sum(x.fact) } else { Fact { fraction: 0, ..x.fact } };
    let value = g.glsl(op, ty, &[x.id]);
    g.offer(value.with(fact));
}

pub(crate) fn extremum(g: &mut Generator, [min, max, clamp]: [Glsl; 3]) {
    let (op, ty) = (g.dice.pick(&[min, max, clamp]), g.choose_type(Ty::is_float));
    let [a, b] = operands(g, ty, Fact::WIDE);
    let mut fact = a.fact.join(b.fact);
    let value = if op != clamp {
        g.glsl(op, ty, &[a.id, b.id])
    } else if g.dice.chance(50) {
        let sum_or_a = if a.fact.sum(b.fact).within(Fact::addend(ty)) {
            fact = a.fact.sum(b.fact);
            g.op(Op::FAdd, ty, &[a.id, b.id])
        } else {
            g.glsl(min, ty, &[a.id, b.id])
        };
        let [zero, one] = [0.0, 1.0].map(|end| g.splat_float(ty, end));
        g.glsl(op, ty, &[sum_or_a.id, zero, one])
    } else {
        let other = g.second(ty, Fact::WIDE);
        fact = fact.join(other.fact);
        let high = g.glsl(max, ty, &[b.id, other.id]);
        g.glsl(op, ty, &[a.id, b.id, high.id])
    };
    g.offer(value.with(fact));
}

pub(crate) fn step(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let operands = comparable(g, ty).map(|operand| operand.id);
    let value = g.glsl(Glsl::Step, ty, &operands);
    g.offer(value);
}

pub(crate) fn mix(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_float);
    let [x, y] = operands(g, ty, Fact::factor(ty, 4));
    let weight = g.between(ty, 0.0, 1.0);
    let value = g.glsl(Glsl::FMix, ty, &[x.id, y.id, weight.id]);
    g.offer(value.with(x.fact.join(y.fact).products(weight.fact, 3)));
}

pub(super) fn geometric_type(g: &mut Generator) -> Ty {
    let ty = g.choose_type(is_float_vector);
    if g.opts(Feature::ScalarGeometric, 15) { ty.with_lanes(1) } else { ty }
}

/// Cross, Reflect and FaceForward, which are sums of products.
pub(crate) fn geometry(g: &mut Generator) {
    let op = g.dice.pick(&[Glsl::Cross, Glsl::Reflect, Glsl::FaceForward]);
    let ty = geometric_type(g);
    let ty = if op == Glsl::Cross { ty.with_lanes(3) } else { ty };
    let [a, b] = operands(g, ty, Fact::factor(ty, 4));
    let value = match op {
        Glsl::Cross => g.glsl(op, ty, &[a.id, b.id]).with(a.fact.products(b.fact, 2)),
        Glsl::Reflect => {
            let axis = g.data.below(ty.lanes());
            let normal: Vec<_> = (0..ty.lanes()).map(|lane| f64::from(lane == axis)).collect();
            let (incident, normal) = (g.op(Op::FSub, ty, &[a.id, b.id]), g.given(ty, &normal));
            g.glsl(op, ty, &[incident.id, normal.id])
                .with(a.fact.sum(b.fact).products(Fact::UNIT, 3))
        }
        _ => {
            let normal = g.bounded(ty, Fact::CARRIED);
            g.glsl(op, ty, &[normal.id, a.id, b.id]).with(normal.fact)
        }
    };
    g.offer(value);
}

/// One step that may round. NoContraction keeps the order, so the reference can track its range.
pub(crate) fn precise(g: &mut Generator) {
    let (op, ty) = (g.dice.pick(&[Op::FAdd, Op::FSub, Op::FMul]), g.choose_type(Ty::is_float));
    let magnitude = if ty.bits() == 16 { 200.0 } else { 1e12 };
    let a = g.bounded(ty, Fact { magnitude, ..Fact::ANY });
    let b = if g.dice.chance(50) {
        g.second(ty, Fact { magnitude, ..Fact::ANY })
    } else {
        let lanes: Vec<_> =
            (0..ty.lanes()).map(|_| f64::from(g.data.between(-4000..=4000)) / 999.0).collect();
        g.given(ty, &lanes).with(Fact::rounded(4.0))
    };
    let value = g.op(op, ty, &[a.id, b.id]);
    g.module.decorate(value.id, Decoration::NoContraction, &[]);
    let fact = if op == Op::FMul { a.fact.products(b.fact, 1) } else { a.fact.sum(b.fact) };
    g.offer(value.with(Fact::rounded(fact.magnitude)));
}

pub(crate) fn relaxed(g: &mut Generator) {
    let (op, ty) =
        (g.dice.pick(&[Op::FAdd, Op::FSub, Op::FMul]), g.choose_type(|ty| ty.of(F32) == ty));
    let operands = operands(g, ty, Fact::INPUT).map(|operand| operand.id);
    let value = g.op(op, ty, &operands);
    g.module.decorate(value.id, Decoration::RelaxedPrecision, &[]);
    g.offer(value.with(Fact::rounded(16.0)));
}
