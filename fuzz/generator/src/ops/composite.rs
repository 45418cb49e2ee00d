//! Building composites and taking them apart.

use crate::generator::Generator;
use crate::module::{Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::Op;

/// A composite value, of a matrix or aggregate type if one is at hand.
fn composite(g: &mut Generator) -> Value {
    let large = g.dice.chance(70).then(|| g.take(|_, value| !value.ty.is_vector())).flatten();
    large.unwrap_or_else(|| {
        let ty = g.choose_type(|ty| ty.lanes() > 1);
        g.value(ty)
    })
}

/// Literal indices to some part of `ty`, and that part's type.
fn path(g: &mut Generator, mut ty: Ty) -> (Vec<u32>, Ty) {
    let mut indices = Vec::new();
    while g.part_count(ty) > 0 && (indices.is_empty() || g.dice.chance(50)) {
        let index = g.dice.below(g.part_count(ty));
        indices.push(index);
        ty = g.part(ty, index);
    }
    (indices, ty)
}

fn undefined(g: &mut Generator, ty: Ty) -> Value {
    if g.dice.chance(50) {
        return g.op(Op::Undef, ty, &[]);
    }
    let type_id = g.type_id(ty);
    Value::new(g.module.declare(Op::Undef, Some(type_id), &[]), ty)
}

/// A vector from scalars and shorter vectors.
pub(crate) fn construct_vector(g: &mut Generator) {
    let lanes = 2 + g.dice.below(3);
    let ty = g.choose_type(|_| true).with_lanes(lanes);
    let (mut parts, mut left) = (Vec::new(), lanes);
    while left > 0 {
        let taken = g.dice.pick(&[1, 1, 2, 3]).min(left).min(lanes - 1);
        parts.push(g.second(ty.with_lanes(taken), Fact::ANY));
        left -= taken;
    }
    let value = g.compose(ty, &parts);
    g.offer(value);
}

pub(crate) fn construct_aggregate(g: &mut Generator) {
    let ty = g.aggregate_type(2, &|_| true);
    let value = g.construct(ty, Fact::ANY);
    g.offer(value);
}

/// Fills an undefined composite part by part, so that nothing undefined is left.
pub(crate) fn fill_undefined(g: &mut Generator) {
    let ty = g.any_type(1, &|_| true);
    let ty = if ty.lanes() == 1 { ty.with_lanes(2) } else { ty };
    let mut value = undefined(g, ty);
    for index in (0..g.part_count(ty)).rev() {
        let part = g.second(g.part(ty, index), Fact::ANY);
        value = g
            .op(Op::CompositeInsert, ty, &[part.id, value.id, index])
            .with(value.fact.join(part.fact));
    }
    g.offer(value);
}

pub(crate) fn extract(g: &mut Generator) {
    let whole = composite(g);
    for _ in 0..g.dice.pick(&[1, 1, 2]) {
        let (indices, ty) = path(g, whole.ty);
        let value = g.op(Op::CompositeExtract, ty, &[&[whole.id], &indices[..]].concat());
        g.offer(value.with(whole.fact));
    }
}

pub(crate) fn insert(g: &mut Generator) {
    let whole = composite(g);
    let (indices, ty) = path(g, whole.ty);
    let part = g.second(ty, Fact::ANY);
    let value = g.op(Op::CompositeInsert, whole.ty, &[&[part.id, whole.id], &indices[..]].concat());
    g.offer(value.with(whole.fact.join(part.fact)));
}

pub(crate) fn shuffle(g: &mut Generator) {
    let ty = g.choose_type(|ty| ty.lanes() > 1);
    let (a, other) = (g.value(ty), ty.with_lanes(2 + g.dice.below(3)));
    let (b, choices) = if g.opts(Feature::Undef, 10) {
        (undefined(g, other), ty.lanes())
    } else {
        let b = if g.dice.chance(35) { a } else { g.second(other, Fact::ANY) };
        (b, ty.lanes() + b.ty.lanes())
    };
    let lanes = 2 + g.dice.below(3);
    let mut operands = vec![a.id, b.id];
    operands.extend((0..lanes).map(|_| g.dice.below(choices)));
    let value = g.op(Op::VectorShuffle, ty.with_lanes(lanes), &operands);
    g.offer(value.with(a.fact.join(b.fact)));
}

/// Takes one vector apart and together several times, which an optimiser will try to see through.
pub(crate) fn chain(g: &mut Generator) {
    let ty = g.choose_type(|ty| ty.lanes() > 1);
    let (lanes, mut value) = (ty.lanes(), g.value(ty));
    let mut known = vec![value];
    for _ in 0..g.dice.pick(&[2, 2, 3, 4]) {
        let other = if g.dice.chance(30) { g.second(ty, Fact::ANY) } else { g.dice.pick(&known) };
        let (fact, at) = (value.fact.join(other.fact), g.dice.below(lanes));
        // Most lanes keep their place.
        let mut source = |lane| if g.dice.chance(60) { lane } else { g.dice.below(2 * lanes) };
        let mut sources: Vec<u32> = (0..lanes).map(&mut source).collect();
        let lane = |g: &mut Generator, from: u32| {
            g.extract(if from < lanes { value } else { other }, from % lanes)
        };
        value = match g.dice.below(4) {
            0 => {
                let parts: Vec<_> = sources.iter().map(|&from| lane(g, from)).collect();
                g.compose(ty, &parts)
            }
            1 => {
                let part = lane(g, lanes + sources[0] % lanes);
                g.op(Op::CompositeInsert, ty, &[part.id, value.id, at])
            }
            // The lane that the shuffle leaves undefined is filled at once.
            2 if g.opts(Feature::Undef, 30) => {
                let part = lane(g, std::mem::replace(&mut sources[at as usize], u32::MAX));
                let partial =
                    g.op(Op::VectorShuffle, ty, &[&[value.id, other.id], &sources[..]].concat());
                g.op(Op::CompositeInsert, ty, &[part.id, partial.id, at])
            }
            _ => g.op(Op::VectorShuffle, ty, &[&[value.id, other.id], &sources[..]].concat()),
        }
        .with(fact);
        known.push(value);
    }
    let result = if g.dice.chance(40) { g.reshape(value, 1) } else { value };
    g.offer(result);
}

pub(crate) fn dynamic_lane(g: &mut Generator) {
    let ty = g.choose_type(|ty| ty.lanes() > 1);
    let vector = g.value(ty);
    let index_type = if g.dice.chance(80) { U32 } else { g.new_type(Ty::is_integer).with_lanes(1) };
    let index = g.below(index_type, ty.lanes());
    let value = if g.dice.chance(50) {
        g.op(Op::VectorExtractDynamic, ty.with_lanes(1), &[vector.id, index.id]).with(vector.fact)
    } else {
        let lane = g.second(ty.with_lanes(1), Fact::ANY);
        g.op(Op::VectorInsertDynamic, ty, &[vector.id, lane.id, index.id])
            .with(vector.fact.join(lane.fact))
    };
    g.offer(value);
}

pub(crate) fn copy(g: &mut Generator) {
    let ty = g.any_type(1, &|_| true);
    let original = g.value(ty);
    let value = g.op(Op::CopyObject, ty, &[original.id]);
    g.offer(value.with(original.fact));
}

/// Between a type with an explicit layout and the same one without.
pub(crate) fn copy_logical(g: &mut Generator) {
    let plain = g.aggregate_type(2, &g.storable());
    let (original, ty) = if g.dice.chance(50) {
        let scalars = g.random_scalars(plain, Fact::INPUT);
        let variable = g.input_variable(plain, &scalars);
        (g.load(&variable).with(Fact::INPUT), plain)
    } else {
        (g.value(plain), g.lay_out(plain, 1).ty)
    };
    let value = g.op(Op::CopyLogical, ty, &[original.id]);
    g.offer(value.with(original.fact));
}
