//! The C library's frexp, as a third opinion.

use half::f16;
use spvhunt_reference::FloatFormat;
use std::ffi::c_int;

unsafe extern "C" {
    safe fn frexp(x: f64, exponent: &mut c_int) -> f64;
    safe fn frexpf(x: f32, exponent: &mut c_int) -> f32;
}

/// The significand's bits and the exponent; `None` for an infinity or a NaN.
pub(super) fn split(format: FloatFormat, bits: u64) -> Option<(u64, i32)> {
    let mut exponent = 0;
    let (significand, is_finite) = match format {
        FloatFormat::Half => {
            let part = frexpf(f16::from_bits(bits as u16).to_f32(), &mut exponent);
            (f16::from_f32(part).to_bits().into(), part.is_finite())
        }
        FloatFormat::Single => {
            let part = frexpf(f32::from_bits(bits as u32), &mut exponent);
            (part.to_bits().into(), part.is_finite())
        }
        FloatFormat::Double => {
            let part = frexp(f64::from_bits(bits), &mut exponent);
            (part.to_bits(), part.is_finite())
        }
    };
    is_finite.then_some((significand, exponent))
}
