//! Conversions, bitcasts and packing.

use crate::generator::Generator;
use crate::module::{F32, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

pub(crate) fn resize_integer(g: &mut Generator) {
    let from = g.choose_type(Ty::is_integer);
    let (x, to) = (g.exact(from), from.of(g.new_type(Ty::is_integer)));
    let value = if to.bits() == from.bits() {
        g.op(Op::Bitcast, from.integer(!from.is_signed()), &[x.id])
    } else if g.opts(Feature::MixedSignedness, 50) {
        let op = if to.is_signed() || g.dice.chance(50) { Op::SConvert } else { Op::UConvert };
        g.op(op, to, &[x.id])
    } else {
        g.convert_integer(x, to)
    };
    g.offer(value);
}

pub(crate) fn has_several_float_widths(g: &Generator) -> bool {
    g.may(Feature::Float16) || g.may(Feature::Float64)
}

pub(crate) fn resize_float(g: &mut Generator) {
    let from = g.choose_type(Ty::is_float);
    let others = [16, 32, 64].map(|bits| from.with_bits(bits));
    let others: Vec<_> =
        others.into_iter().filter(|&ty| ty != from && g.has_scalar(ty.scalar())).collect();
    let to = g.dice.pick(&others);
    let magnitude = if to.bits() > from.bits() { f64::MAX } else { 32768.0 };
    let x = g.bounded(from, Fact { magnitude, ..Fact::ANY });
    let value = g.convert_float(x, to);
    g.offer(value);
}

pub(crate) fn integer_to_float(g: &mut Generator) {
    let from = g.choose_type(Ty::is_integer);
    let (x, to) = (g.exact(from), from.of(g.new_type(Ty::is_float)));
    // A half cannot hold every integer of 16 bits.
    let value = if to.bits() == 16 && from.bits() > 8 || g.dice.chance(40) {
        g.integer_to_float(x, to, Fact::CARRIED)
    } else {
        let op = if g.loosely_signed(from).is_signed() { Op::ConvertSToF } else { Op::ConvertUToF };
        let magnitude = 2f64.powi(from.bits() as i32);
        let fact =
            if from.bits() <= 16 { Fact::dyadic(magnitude, 0) } else { Fact::rounded(magnitude) };
        g.op(op, to, &[x.id]).with(fact)
    };
    g.offer(value);
}

pub(crate) fn float_to_integer(g: &mut Generator) {
    let from = g.choose_type(Ty::is_float);
    let to = from.of(g.new_type(Ty::is_integer));
    let signed = to.is_signed() || g.opts(Feature::MixedSignedness, 25);
    let room = 2f64.powi(to.bits() as i32 - 2 + i32::from(!signed)) * 1.5;
    let magnitude = if from.bits() == 16 { room.min(49152.0) } else { room };
    let mut x = g.bounded(from, Fact { magnitude, ..Fact::WIDE });
    if !signed {
        x = g.glsl(Glsl::FAbs, from, &[x.id]);
    }
    let value = g.op(if signed { Op::ConvertFToS } else { Op::ConvertFToU }, to, &[x.id]);
    g.offer(value);
}

/// A float whose bits are certain. The sign of a computed zero is not, so this is never zero.
fn nonzero_float(g: &mut Generator, ty: Ty) -> Value {
    if g.storable()(ty.scalar()) && g.dice.chance(50) {
        let scalars = g.random_scalars(ty, Fact::WIDE);
        return g.buffered(ty, &scalars).with(Fact::WIDE);
    }
    g.off_grid(ty)
}

/// An integer whose bits, in every part of `width` bits, are those of a normal float.
fn float_bits(g: &mut Generator, ty: Ty, width: u32) -> Value {
    let in_each_part =
        |bit: u32| (0..ty.bits() / width).map(|part| 1u64 << (part * width + bit)).sum::<u64>();
    let x = g.exact(ty);
    let (cleared, set) =
        if g.dice.chance(50) { (width - 2, width - 3) } else { (width - 3, width - 2) };
    let x = g.with_constant(Op::BitwiseAnd, x, !in_each_part(cleared));
    g.with_constant(Op::BitwiseOr, x, in_each_part(set))
}

fn bitcast_between(g: &mut Generator, from: Ty, to: Ty) {
    let x = match (from.is_float(), to.is_float()) {
        (true, _) => nonzero_float(g, from),
        (false, true) => float_bits(g, from, to.bits().min(from.bits())),
        (false, false) => g.exact(from),
    };
    let value = g.op(Op::Bitcast, to, &[x.id]);
    g.offer(value.with(Fact::WIDE));
}

pub(crate) fn bitcast(g: &mut Generator) {
    let float = g.choose_type(Ty::is_float);
    let integer = float.integer(g.dice.chance(50));
    match g.has_scalar(integer.scalar()) {
        true if g.dice.chance(50) => bitcast_between(g, float, integer),
        true => bitcast_between(g, integer, float),
        false => bitcast_between(g, float.of(F32), float.of(U32)),
    }
}

pub(crate) fn has_other_widths(g: &Generator) -> bool {
    g.palette.iter().any(|scalar| scalar.bits() != 32)
}

/// The same bits as more lanes or fewer.
pub(crate) fn reshaping_bitcast(g: &mut Generator) {
    let other = g.choose_type(|ty| !ty.is_bool() && ty.bits() != 32);
    let word = g.new_type(|ty| ty.is_integer() && ty.bits() == 32);
    let least = other.bits().max(32);
    let total =
        if least / other.bits().min(32) == 2 { least * g.dice.pick(&[1, 1, 2]) } else { least };
    let mut types = [other, word].map(|ty| ty.with_lanes(total / ty.bits()));
    types.rotate_left(g.dice.index(2));
    bitcast_between(g, types[0], types[1]);
}

pub(crate) fn quantize(g: &mut Generator) {
    let ty = g.choose_type(|ty| ty.of(F32) == ty);
    let x = g.bounded(ty, Fact { magnitude: 32768.0, ..Fact::WIDE });
    let is_half = x.fact.within(Fact::CARRIED);
    let value = g.op(Op::QuantizeToF16, ty, &[x.id]);
    g.offer(value.with(if is_half { x.fact } else { Fact::rounded(x.fact.magnitude) }));
}

/// Each packing, its inverse and their lanes.
const PACKINGS: [(Glsl, Glsl, u32); 5] = [
    (Glsl::PackSnorm4x8, Glsl::UnpackSnorm4x8, 4),
    (Glsl::PackUnorm4x8, Glsl::UnpackUnorm4x8, 4),
    (Glsl::PackSnorm2x16, Glsl::UnpackSnorm2x16, 2),
    (Glsl::PackUnorm2x16, Glsl::UnpackUnorm2x16, 2),
    (Glsl::PackHalf2x16, Glsl::UnpackHalf2x16, 2),
];

pub(crate) fn pack(g: &mut Generator) {
    let (op, _, lanes) = g.dice.pick(&PACKINGS);
    // Off the grid, no lane scales to a tie.
    let x = g.off_grid(F32.with_lanes(lanes));
    let value = g.glsl(op, U32, &[x.id]);
    g.offer(value);
}

pub(crate) fn unpack(g: &mut Generator) {
    let (_, op, lanes) = g.dice.pick(&PACKINGS);
    let (x, fact) = match op {
        Glsl::UnpackHalf2x16 => (float_bits(g, U32, 16), Fact::dyadic(65536.0, 24)),
        _ => (g.exact(U32), Fact::rounded(1.0)),
    };
    let value = g.glsl(op, F32.with_lanes(lanes), &[x.id]);
    g.offer(value.with(fact));
}

pub(crate) fn pack_double(g: &mut Generator) {
    let (double, words) = (Ty::Vector(ScalarType::Float(64), 1), U32.with_lanes(2));
    let value = if g.dice.chance(50) {
        let x = float_bits(g, words, 32);
        g.glsl(Glsl::PackDouble2x32, double, &[x.id]).with(Fact::WIDE)
    } else {
        let x = nonzero_float(g, double);
        g.glsl(Glsl::UnpackDouble2x32, words, &[x.id])
    };
    g.offer(value);
}
