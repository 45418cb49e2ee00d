//! Arithmetic under RoundingModeRTZ, which the GPU does through its mode register.
//!
//! Rounding toward zero twice is the same as doing it once, so each operation is done on doubles
//! and then narrowed.

use crate::backend::arithmetic::narrow_toward_zero;
use crate::backend::emit::{Emitter, Val};
use crate::ir::{Alu, Scalar};
use inkwell::values::InstructionOpcode as Opcode;

pub(super) fn emit<'c>(e: &Emitter<'c, '_>, op: Alu, to: Scalar, operands: &[Val<'c>]) -> Val<'c> {
    let call = |function, operands: &[Val<'c>]| e.call_host(function, e.ty(Scalar::F64), operands);
    let float = |index: usize| e.convert(Opcode::FPExt, operands[index], Scalar::F64);
    let int = |extend| e.convert(extend, operands[0], Scalar::I64);
    let sum = |x, y| call(add as *const (), &[x, y]);
    let product = || call(multiply as *const (), &[float(0), float(1)]);
    let double = match op {
        Alu::FAdd => sum(float(0), float(1)),
        Alu::FSub => sum(float(0), e.negate(float(1))),
        Alu::FMul => product(),
        // The product is exact unless it is of doubles, and there Vulkan allows two roundings.
        Alu::Fma => sum(product(), float(2)),
        Alu::Ldexp => call(scale as *const (), &[float(0), operands[1]]),
        Alu::UToF => call(from_unsigned as *const (), &[int(Opcode::ZExt)]),
        Alu::SToF => call(from_signed as *const (), &[int(Opcode::SExt)]),
        _ => unreachable!("{op} does not depend on the rounding mode"),
    };
    if to == Scalar::F64 { double } else { narrow_toward_zero(e, double, Scalar::F64, to) }
}

/// `nearest`, or its neighbour toward zero if the true result, `nearest + error`, is smaller.
fn corrected(nearest: f64, error: f64) -> f64 {
    let too_large = (nearest > 0.0 && error < 0.0) || (nearest < 0.0 && error > 0.0);
    if too_large { f64::from_bits(nearest.to_bits() - 1) } else { nearest }
}

extern "C" fn add(x: f64, y: f64) -> f64 {
    let sum = x + y;
    if sum.is_infinite() && x.is_finite() && y.is_finite() {
        return f64::MAX.copysign(sum);
    }
    let (large, small) = if x.abs() >= y.abs() { (x, y) } else { (y, x) };
    corrected(sum, small - (sum - large))
}

/// On the significands, where the error cannot underflow.
extern "C" fn multiply(x: f64, y: f64) -> f64 {
    if !x.is_finite() || !y.is_finite() {
        return x * y;
    }
    let ((x, x_exponent), (y, y_exponent)) = (libm::frexp(x), libm::frexp(y));
    scale(corrected(x * y, libm::fma(x, y, -(x * y))), x_exponent + y_exponent)
}

extern "C" fn scale(x: f64, exponent: i32) -> f64 {
    let nearest = libm::ldexp(x, exponent);
    if !x.is_finite() {
        return x;
    }
    corrected(nearest, x - libm::ldexp(nearest, exponent.saturating_neg()))
}

extern "C" fn from_unsigned(x: u64) -> f64 {
    let lost_bits = (u64::BITS - x.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    (x >> lost_bits << lost_bits) as f64
}

extern "C" fn from_signed(x: i64) -> f64 {
    let magnitude = from_unsigned(x.unsigned_abs());
    if x < 0 { -magnitude } else { magnitude }
}
