//! Stand-ins for the amdgcn intrinsics that arithmetic is lowered to.

use crate::backend::llvm::Unit;
use crate::backend::{BackendError, Result};
use half::f16;
use std::f64::consts::TAU;
use std::ffi::CStr;

/// x86-64 passes a half in the low bits of a float's register, and Rust has no type for that.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Half(f32);

impl Half {
    fn new(value: f64) -> Self {
        Self(f32::from_bits(nearest_half(value).to_bits().into()))
    }

    fn get(self) -> f64 {
        f16::from_bits(self.0.to_bits() as u16).to_f64()
    }
}

/// Rounds once. A detour through a float is harmless only if it keeps a trace of the lost bits.
pub(super) fn nearest_half(value: f64) -> f16 {
    let float = value as f32;
    let (inexact, went_up) = (f64::from(float) != value, f64::from(float).abs() > value.abs());
    let odd = (float.to_bits() - u32::from(went_up)) | u32::from(inexact);
    f16::from_f32(if value.is_nan() { float } else { f32::from_bits(odd) })
}

/// The instructions give infinities and NaNs back, with an exponent of 0.
fn split(value: f64) -> (f64, i32) {
    if value.is_finite() { libm::frexp(value) } else { (value, 0) }
}

macro_rules! shim {
    (|$x:ident: $from:ty| -> $to:ty { $body:expr }) => {{
        extern "C" fn shim($x: $from) -> $to {
            $body
        }
        shim as *const ()
    }};
}

fn shim(name: &str) -> Option<*const ()> {
    Some(match name {
        "sqrt.f16" => shim!(|x: Half| -> Half { Half::new(x.get().sqrt()) }),
        "sqrt.f32" => shim!(|x: f32| -> f32 { x.sqrt() }),
        "rsq.f16" => shim!(|x: Half| -> Half { Half::new(x.get().sqrt().recip()) }),
        "rsq.f32" => shim!(|x: f32| -> f32 { f64::from(x).sqrt().recip() as f32 }),
        "exp2.f32" => shim!(|x: f32| -> f32 { libm::exp2f(x) }),
        "log.f32" => shim!(|x: f32| -> f32 { libm::log2f(x) }),
        "sin.f32" => shim!(|turns: f32| -> f32 { libm::sin(f64::from(turns) * TAU) as f32 }),
        "cos.f32" => shim!(|turns: f32| -> f32 { libm::cos(f64::from(turns) * TAU) as f32 }),
        "fract.f32" => shim!(|x: f32| -> f32 { (x - x.floor()).clamp(0.0, 1f32.next_down()) }),
        "frexp.mant.f16" => shim!(|x: Half| -> Half { Half::new(split(x.get()).0) }),
        "frexp.mant.f32" => shim!(|x: f32| -> f32 { split(x.into()).0 as f32 }),
        "frexp.mant.f64" => shim!(|x: f64| -> f64 { split(x).0 }),
        "frexp.exp.i16.f16" => shim!(|x: Half| -> i16 { split(x.get()).1 as i16 }),
        "frexp.exp.i32.f32" => shim!(|x: f32| -> i32 { split(x.into()).1 }),
        "frexp.exp.i32.f64" => shim!(|x: f64| -> i32 { split(x).1 }),
        _ => return None,
    })
}

/// LLVM forbids defining an intrinsic, so each call is pointed at its stand-in instead.
pub(super) fn redirect(unit: &Unit) -> Result<()> {
    for function in unit.module.get_functions() {
        let name = function.get_name().to_string_lossy();
        let Some(instruction) = name.strip_prefix("llvm.amdgcn.") else { continue };
        let shim =
            shim(instruction).ok_or_else(|| BackendError::NoInstruction(name.to_string()))?;
        let declared = function.as_global_value().as_pointer_value();
        let address = unit.context.i64_type().const_int(shim.expose_provenance() as u64, false);
        declared.replace_all_uses_with(address.const_to_pointer(declared.get_type()));
    }
    Ok(())
}

/// LLVM calls these where the processor cannot convert halves, and old C libraries lack them.
pub(super) fn half_conversions() -> [(&'static CStr, *const ()); 4] {
    [
        (c"__extendhfsf2", shim!(|x: Half| -> f32 { x.get() as f32 })),
        (c"__extendhfdf2", shim!(|x: Half| -> f64 { x.get() })),
        (c"__truncsfhf2", shim!(|x: f32| -> Half { Half::new(x.into()) })),
        (c"__truncdfhf2", shim!(|x: f64| -> Half { Half::new(x) })),
    ]
}
