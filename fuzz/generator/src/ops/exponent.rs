//! Frexp, Modf and Ldexp, in their struct and pointer forms.

use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{F32, I32, Scalars, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op, StorageClass};

/// Every width is as likely as another, since each is lowered in its own way.
fn float_type(g: &mut Generator) -> Ty {
    let ty = g.choose_type(Ty::is_float);
    let widths = [16, 32, 64].map(|bits| ty.with_bits(bits));
    let widths: Vec<_> = widths.into_iter().filter(|ty| g.has_scalar(ty.scalar())).collect();
    g.dice.pick(&widths)
}

/// Writes the struct form, or the pointer form if `op` is one. Returns both results.
fn split(g: &mut Generator, op: Glsl, x: Value, second: Ty) -> [Value; 2] {
    if matches!(op, Glsl::FrexpStruct | Glsl::ModfStruct) {
        let pair = g.structure(&[x.ty, second], false);
        let result = g.glsl(op, pair, &[x.id]);
        return [g.extract(result, 0), g.extract(result, 1)];
    }
    let place = destination(g, second);
    let pointer = g.pointer_to(&place);
    let first = g.glsl(op, x.ty, &[x.id, pointer]);
    if place.class == StorageClass::Output && !g.takes(Feature::OutputReads) {
        return [first, first];
    }
    [first, g.load(&place)]
}

/// Any writable place of this type, be it an output or one lane of a vector, else a new one.
fn destination(g: &mut Generator, ty: Ty) -> Variable {
    let holds = |variable: &&Variable| {
        // The instruction has no operand for the alignment of an address.
        variable.is_writable
            && variable.class != StorageClass::PhysicalStorageBuffer
            && variable.ty.is_vector()
            && (variable.ty == ty || variable.ty.with_lanes(1) == ty)
    };
    let known = g.dice.among(g.function.variables.iter().filter(holds)).cloned();
    let variable = known.unwrap_or_else(|| {
        let lanes = if ty.lanes() == 1 { g.dice.pick(&[1, 1, 3]) } else { ty.lanes() };
        g.new_variable(StorageClass::Function, ty.with_lanes(lanes), None)
    });
    if variable.ty == ty { variable } else { g.step_into(&variable) }
}

pub(crate) fn frexp(g: &mut Generator, op: Glsl) {
    let ty = float_type(g);
    let x = if g.dice.chance(50) { g.exact(ty) } else { g.input(ty, Fact::WIDE) };
    let exponent_type = g.loosely_signed(ty.of(I32));
    let [significand, exponent] = split(g, op, x, exponent_type);
    let fraction = x.fact.fraction + x.fact.magnitude.log2() as u32 + 1;
    let fact = Fact::dyadic(1.0, fraction.min(Fact::WIDE.fraction));
    if g.dice.chance(80) || significand.id == exponent.id {
        g.offer(significand.with(fact));
    }
    if significand.id != exponent.id {
        g.offer(exponent);
    }
}

/// Vulkan leaves these results partly or wholly open, so they go straight to an output. They must
/// compile all the same, and raise no alarm.
pub(crate) fn frexp_of_special(g: &mut Generator) {
    let ty = float_type(g).with_lanes(1);
    let (infinity, sign) = (ty.scalar().encode(f64::INFINITY), 1 << (ty.bits() - 1));
    let denormal = g.data.bits() & (infinity - 1) & !infinity;
    let bits = g.data.pick(&[0, 1, denormal, denormal, infinity, infinity | denormal | 1])
        | sign & g.data.bits();
    let x = if g.storable()(ty.scalar()) && g.dice.chance(70) {
        g.buffered(ty, &[bits])
    } else {
        g.constant(ty, &[bits])
    };
    let results = split(g, Glsl::FrexpStruct, x, I32);
    let result = g.dice.pick(&results);
    // Another stage must not take the exponent for certain, as it would an integer.
    let result = if result.ty == I32 { g.op(Op::ConvertSToF, F32, &[result.id]) } else { result };
    g.sink(result.with(Fact::ANY));
}

pub(crate) fn modf(g: &mut Generator, op: Glsl) {
    let ty = float_type(g);
    // What a pointer leads to may be a variable, with its promise to keep.
    let x = g.bounded(ty, if op == Glsl::Modf { Fact::CARRIED } else { Fact::WIDE });
    let [fraction, whole] = split(g, op, x, ty);
    // A double may be as coarse as a float, and then a large one's fraction is lost.
    let is_lost = ty.bits() == 64 && x.fact.is_wide();
    g.offer(fraction.with(if is_lost { Fact::ANY } else { x.fact }));
    if fraction.id != whole.id {
        g.offer(whole.with(x.fact));
    }
}

pub(crate) fn ldexp(g: &mut Generator) {
    let ty = float_type(g);
    let x = g.bounded(ty, Fact::CARRIED);
    let reach = g.dice.pick(&[2, 2, if ty.bits() == 16 { 9 } else { 90 }]);
    let width = if g.dice.chance(75) { I32 } else { g.new_type(Ty::is_integer) };
    let exponent_type = g.signed_for(ty.of(width), true);
    let exponent = if g.dice.chance(50) {
        let lanes: Scalars = (0..ty.lanes())
            .map(|_| exponent_type.scalar().encode(g.data.between(-reach..=reach).into()))
            .collect();
        if g.dice.chance(40) {
            g.constant(exponent_type, &lanes)
        } else {
            g.buffered(exponent_type, &lanes)
        }
    } else {
        let any = g.exact(exponent_type.integer(true));
        let [low, high] = [-reach, reach].map(|end| g.splat(any.ty, i64::from(end) as u64));
        g.glsl(Glsl::SClamp, any.ty, &[any.id, low, high])
    };
    let value = g.glsl(Glsl::Ldexp, ty, &[x.id, exponent.id]);
    g.offer(value.with(x.fact.products(Fact::dyadic(2f64.powi(reach), reach as u32), 1)));
}
