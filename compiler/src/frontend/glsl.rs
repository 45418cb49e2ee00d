//! The GLSL.std.450 instructions.

use super::packing::{Normalised, reinterpret};
use super::term::{Operand, Term};
use super::translator::Translator;
use super::{Result, literal_at, malformed, transcendental};
use crate::ir::{Alu, InterpolateAt, Op, Scalar, Type, TypeId};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::GlslStd450Op as G;
use std::f64::consts::PI;

const SNORM8: Normalised = Normalised { channel: Scalar::I8, signed: true };
const UNORM8: Normalised = Normalised { channel: Scalar::I8, signed: false };
const SNORM16: Normalised = Normalised { channel: Scalar::I16, signed: true };
const UNORM16: Normalised = Normalised { channel: Scalar::I16, signed: false };

impl<'a> Translator<'a> {
    pub(super) fn glsl(&mut self, source: &Instruction) -> Result<Term<'a>> {
        let op = G::from_u32(literal_at(source, 1)?).ok_or_else(|| malformed(source))?;
        let ty = self.data_type(source)?;
        // Fused with a product that feeds it, their subtraction would not give a fraction.
        self.builder.borrow_mut().exact |= matches!(op, G::Fract | G::Modf | G::ModfStruct);
        let result = match (op, &self.operands(source, 2)?[..]) {
            (G::Determinant, _) => Some(self.square_matrix(source, 2)?.determinant()),
            (G::MatrixInverse, _) => Some(self.square_matrix(source, 2)?.inverse()),
            (G::ModfStruct, &[x]) => Some(x.construct(ty, &modf(x))),
            (G::Modf, &[x, _]) => {
                let pointer = self.pointer(source, 3)?;
                let [fraction, whole] = modf(x);
                self.store(pointer, whole);
                Some(fraction)
            }
            (G::FrexpStruct, &[x]) => {
                let exponent_type = self.builder.borrow().types.part(ty, 1);
                Some(x.construct(ty, &self.frexp(x, exponent_type)))
            }
            (G::Frexp, &[x, _]) => {
                let pointer = self.pointer(source, 3)?;
                let [significand, exponent] = self.frexp(x, self.pointee(pointer.ty()));
                self.store(pointer, exponent);
                Some(significand)
            }
            (G::InterpolateAtCentroid, &[input]) => {
                Some(self.emit(Op::Interpolate(InterpolateAt::Centroid), ty, &[input]))
            }
            (G::InterpolateAtSample, &[input, sample]) => {
                Some(self.emit(Op::Interpolate(InterpolateAt::Sample), ty, &[input, sample]))
            }
            (G::InterpolateAtOffset, &[input, offset]) => {
                let offset = offset.convert(Alu::FConvert, Scalar::F32);
                let operands = [input, offset.part(0), offset.part(1)];
                Some(self.emit(Op::Interpolate(InterpolateAt::Offset), ty, &operands))
            }
            (_, &[x]) => unary(op, x),
            (_, &[x, y]) => binary(op, x, y),
            (_, &[x, y, z]) => ternary(op, x, y, z),
            _ => None,
        };
        result.ok_or_else(|| malformed(source))
    }

    fn frexp(&self, x: Term<'a>, exponent_type: Option<TypeId>) -> [Term<'a>; 2] {
        let wanted = exponent_type.and_then(|ty| self.builder.borrow().types.shape(ty));
        let both = self.build(|b| {
            let members = vec![b[x.value].ty, b.with_scalar(b[x.value].ty, Scalar::I32)];
            let ty = b.types.intern(Type::Struct(members));
            b.emit(Op::Frexp, ty, &[x.value])
        });
        [both.part(0), both.part(1).resize(Alu::SExt, wanted.map_or(Scalar::I32, |shape| shape.0))]
    }
}

fn unary(op: G, x: Term) -> Option<Term> {
    Some(match op {
        G::Round | G::RoundEven => x.unary(Alu::RoundEven),
        G::Trunc => x.unary(Alu::Trunc),
        G::Floor => x.unary(Alu::Floor),
        G::Ceil => x.unary(Alu::Ceil),
        G::Fract => x - x.unary(Alu::Floor),
        G::FAbs => x.unary(Alu::FAbs),
        G::SAbs => x.binary(Alu::SMax, -x),
        G::FSign => x.equals(0.0).select(0.0.like(x), 1.0.like(x).with_sign_of(x)),
        G::SSign => x.binary(Alu::SMax, -1).binary(Alu::SMin, 1),
        G::Radians => x * (PI / 180.0),
        G::Degrees => x * (180.0 / PI),
        G::Sqrt => x.unary(Alu::Sqrt),
        G::InverseSqrt => x.unary(Alu::InverseSqrt),
        G::Length => length(x),
        G::Normalize => x * x.dot(x).unary(Alu::InverseSqrt),
        G::FindILsb => x.binary(Alu::INe, 0).select(x.unary(Alu::TrailingZeros), -1),
        G::FindUMsb => highest_bit(x),
        G::FindSMsb => highest_bit(x ^ x.binary(Alu::AShr, x.width() - 1)),
        G::PackSnorm4x8 => SNORM8.pack(x),
        G::PackUnorm4x8 => UNORM8.pack(x),
        G::PackSnorm2x16 => SNORM16.pack(x),
        G::PackUnorm2x16 => UNORM16.pack(x),
        G::PackHalf2x16 => reinterpret(x.convert(Alu::FConvertRte, Scalar::F16), Scalar::I32),
        G::PackDouble2x32 => reinterpret(x, Scalar::F64),
        G::UnpackSnorm4x8 => SNORM8.unpack(x),
        G::UnpackUnorm4x8 => UNORM8.unpack(x),
        G::UnpackSnorm2x16 => SNORM16.unpack(x),
        G::UnpackUnorm2x16 => UNORM16.unpack(x),
        G::UnpackHalf2x16 => reinterpret(x, Scalar::F16).convert(Alu::FConvert, Scalar::F32),
        G::UnpackDouble2x32 => reinterpret(x, Scalar::I32),
        _ => x.in_f32(transcendental::formula(op)?),
    })
}

fn binary<'a>(op: G, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let wide_y = || y.convert(Alu::FConvert, Scalar::F32);
    Some(match op {
        G::FMin => x.binary(Alu::FMin, y),
        G::FMax => x.binary(Alu::FMax, y),
        G::UMin => x.binary(Alu::UMin, y),
        G::UMax => x.binary(Alu::UMax, y),
        G::SMin => x.binary(Alu::SMin, y),
        G::SMax => x.binary(Alu::SMax, y),
        G::NMin => number_of(Alu::FMin, x, y),
        G::NMax => number_of(Alu::FMax, x, y),
        G::Step => y.less(x).select(0.0.like(y), 1.0),
        G::Atan2 => x.in_f32(|x| transcendental::atan2(x, wide_y())),
        G::Pow => x.in_f32(|x| transcendental::pow(x, wide_y())),
        G::Ldexp => {
            // An exponent far out of range must not wrap into it.
            let clamp = || y.binary(Alu::SMax, -4096).binary(Alu::SMin, 4096);
            let exponent = if y.scalar() == Scalar::I64 { clamp() } else { y };
            x.binary(Alu::Ldexp, exponent.resize(Alu::SExt, Scalar::I32))
        }
        G::Distance => length(x - y),
        G::Cross => x.vector([(1, 2), (2, 0), (0, 1)].map(|(first, second)| {
            x.part(first) * y.part(second) - y.part(first) * x.part(second)
        })),
        G::Reflect => x - y * (y.dot(x) * 2.0),
        _ => return None,
    })
}

fn ternary<'a>(op: G, x: Term<'a>, y: Term<'a>, z: Term<'a>) -> Option<Term<'a>> {
    Some(match op {
        G::FClamp => x.binary(Alu::FMax, y).binary(Alu::FMin, z),
        G::UClamp => x.binary(Alu::UMax, y).binary(Alu::UMin, z),
        G::SClamp => x.binary(Alu::SMax, y).binary(Alu::SMin, z),
        G::NClamp => number_of(Alu::FMin, number_of(Alu::FMax, x, y), z),
        G::FMix => x * (1.0.like(z) - z) + y * z,
        G::Fma => x.build(|b| b.alu(Alu::Fma, &[x.value, y.value, z.value])),
        G::SmoothStep => {
            let t = ((z - x) / (y - x)).binary(Alu::FMax, 0.0).binary(Alu::FMin, 1.0);
            t * t * (3.0.like(t) - t * 2.0)
        }
        // A select would not flush a denormal.
        G::FaceForward => {
            let cosine = z.dot(y);
            x * cosine.less(0.0).select(1.0.like(cosine), -1.0)
        }
        G::Refract => {
            let (cosine, eta) = (y.dot(x), z.convert(Alu::FConvert, x.scalar()));
            let one = 1.0.like(eta);
            let k = one - eta * eta * (one - cosine * cosine);
            k.less(0.0).select(0.0.like(x), x * eta - y * (eta * cosine + k.unary(Alu::Sqrt)))
        }
        _ => return None,
    })
}

/// The fraction and the whole number, both with the sign of `x`.
fn modf(x: Term) -> [Term; 2] {
    let whole = x.unary(Alu::Trunc);
    let fraction = x.is_infinite().select(0.0.like(x), (x - whole).unary(Alu::FAbs));
    [fraction.with_sign_of(x), whole]
}

fn length(x: Term) -> Term {
    if x.lane_count() == 1 { x.unary(Alu::FAbs) } else { x.dot(x).unary(Alu::Sqrt) }
}

/// -1 for zero.
fn highest_bit(x: Term) -> Term {
    (x.width() - 1).like(x) - x.unary(Alu::LeadingZeros)
}

/// The minimum or maximum that passes over any NaN, signalling ones too. The selects come first,
/// since they would not flush a denormal result.
fn number_of<'a>(alu: Alu, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    x.is_nan().select(y, x).binary(alu, y.is_nan().select(x, y))
}
