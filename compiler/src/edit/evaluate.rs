//! Arithmetic on the bits of scalar constants.

use crate::ir::{Alu, Scalar, Signature};
use half::f16;

pub(crate) fn sign_extend(scalar: Scalar, bits: u64) -> i64 {
    let spare = 64 - scalar.bits();
    (bits << spare) as i64 >> spare
}

pub(crate) fn float_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to nearest even.
pub(crate) fn float_bits(scalar: Scalar, number: f64) -> u64 {
    match scalar {
        Scalar::F16 => {
            // `f16::from_f64` may round twice, so it is given a number that needs no rounding.
            let spacing = libm::ldexp(1.0, libm::ilogb(number).clamp(-14, 16) - 10);
            f16::from_f64((number / spacing).round_ties_even() * spacing).to_bits().into()
        }
        Scalar::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// The result of `alu`, whose first operand has type `from` and whose result has type `to`.
/// `None` where the result is undefined, or is the GPU's to approximate.
pub(crate) fn evaluate(alu: Alu, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(0));
    let bits = match alu.signature() {
        Signature::Copy | Signature::Reinterpret | Signature::Narrow => a,
        Signature::Select => [c, b][usize::from(a != 0)],
        Signature::IntToFloat => int_to_float(alu, from, to, a),
        _ if from.is_float() => on_floats(alu, from, to, [a, b, c])?,
        _ => on_integers(alu, from, a, b)?,
    };
    Some(bits & to.mask())
}

fn on_integers(alu: Alu, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
    let width = scalar.bits();
    let (signed_a, signed_b) = (sign_extend(scalar, a), sign_extend(scalar, b));
    let amount = b as u32 % width;
    Some(match alu {
        Alu::IAdd => a.wrapping_add(b),
        Alu::ISub => a.wrapping_sub(b),
        Alu::IMul => a.wrapping_mul(b),
        Alu::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Alu::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Alu::UDiv => a.checked_div(b)?,
        Alu::URem => a.checked_rem(b)?,
        Alu::SDiv => signed_a.checked_div(signed_b)? as u64,
        Alu::SRem => signed_a.checked_rem(signed_b)? as u64,
        Alu::UMin => a.min(b),
        Alu::UMax => a.max(b),
        Alu::SMin => signed_a.min(signed_b) as u64,
        Alu::SMax => signed_a.max(signed_b) as u64,
        Alu::And => a & b,
        Alu::Or => a | b,
        Alu::Xor => a ^ b,
        Alu::Shl => a << amount,
        Alu::LShr => a >> amount,
        Alu::AShr => (signed_a >> amount) as u64,
        Alu::BitCount => a.count_ones().into(),
        Alu::BitReverse => a.reverse_bits() >> (64 - width),
        Alu::LeadingZeros => (a << (64 - width)).leading_zeros().min(width).into(),
        Alu::TrailingZeros => a.trailing_zeros().min(width).into(),
        Alu::IEq => (a == b).into(),
        Alu::INe => (a != b).into(),
        Alu::ULt => (a < b).into(),
        Alu::ULe => (a <= b).into(),
        Alu::SLt => (signed_a < signed_b).into(),
        Alu::SLe => (signed_a <= signed_b).into(),
        Alu::ZExt => a,
        Alu::SExt => signed_a as u64,
        _ => return None,
    })
}

fn int_to_float(alu: Alu, from: Scalar, to: Scalar, bits: u64) -> u64 {
    let number = if alu == Alu::SToF { sign_extend(from, bits).into() } else { i128::from(bits) };
    // Through a double, a 64-bit integer would be rounded twice.
    if to == Scalar::F32 { (number as f32).to_bits().into() } else { float_bits(to, number as f64) }
}

fn on_floats(alu: Alu, from: Scalar, to: Scalar, bits: [u64; 3]) -> Option<u64> {
    let [x, y, z] = bits.map(|bits| float_value(from, bits));
    let sign = 1 << (from.bits() - 1);
    let span = libm::ldexp(1.0, to.bits() as i32);
    let fitting = |low: f64| (low..low + span).contains(&x.trunc()).then_some(x as i128 as u64);
    let number = match alu {
        Alu::FEq => return Some((x == y).into()),
        Alu::FNe => return Some((x != y).into()),
        Alu::FLt => return Some((x < y).into()),
        Alu::FLe => return Some((x <= y).into()),
        Alu::FNeg => return Some(bits[0] ^ sign),
        Alu::FAbs => return Some(bits[0] & !sign),
        Alu::FToU => return fitting(0.0),
        Alu::FToS => return fitting(-span / 2.0),
        Alu::FrexpExponent if x.is_finite() => return Some(libm::frexp(x).1 as u64),
        Alu::FrexpSignificand => libm::frexp(x).0,
        // A double is wide enough that rounding these twice gives what rounding once does.
        Alu::FAdd => x + y,
        Alu::FSub => x - y,
        Alu::FMul => x * y,
        Alu::FDiv => x / y,
        Alu::Sqrt => x.sqrt(),
        Alu::Fma if from == Scalar::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
        Alu::Fma if from == Scalar::F64 => x.mul_add(y, z),
        // Which of two zeros is the smaller is left to the GPU.
        Alu::FMin if x != 0.0 || y != 0.0 => x.min(y),
        Alu::FMax if x != 0.0 || y != 0.0 => x.max(y),
        Alu::Floor => x.floor(),
        Alu::Ceil => x.ceil(),
        Alu::Trunc => x.trunc(),
        Alu::RoundEven => x.round_ties_even(),
        Alu::Ldexp => libm::ldexp(x, bits[1] as i32),
        Alu::FConvert | Alu::FConvertRte => x,
        Alu::FConvertRtz => {
            let nearest = float_bits(to, x);
            return Some(nearest - u64::from(float_value(to, nearest).abs() > x.abs()));
        }
        _ => return None,
    };
    Some(float_bits(to, number))
}
