//! Operations on floats.

use super::{Formula, Row, alu};
use crate::alu::Floats;
use crate::float::Real::{self, Double, Estimate};
use crate::float::{Rounding, Width, add, exponent, fma, multiply, scale, signals};
use std::f64::consts::TAU;

const fn op(names: &'static str, signature: &'static str, f: fn(&Floats) -> Real) -> Row {
    alu(names, signature, Formula::Float(f))
}

const fn test(names: &'static str, f: fn(&Floats) -> bool) -> Row {
    alu(names, "test = S S", Formula::Test(f))
}

#[rustfmt::skip]
#[allow(clippy::neg_cmp_op_on_partial_ord, clippy::double_comparisons)]
pub(super) const ROWS: &[Row] = &[
    // Sums and products.
    op("{s,v}_add_{f16,f32,f64} v_pk_add_f16", "D = S S", |s| add(s.a, s.b)),
    op("{s,v}_sub_{f16,f32}", "D = S S", |s| add(s.a, -s.b)),
    op("v_subrev_{f16,f32}", "D = S S", |s| add(s.b, -s.a)),
    op("{s,v}_mul_{f16,f32,f64} v_pk_mul_f16", "D = S S", |s| multiply(s.a, s.b)),
    op("v_mul_{legacy,dx9_zero}_f32", "D = S S", |s| if s.a == 0.0 || s.b == 0.0 { Double(0.0) } else { multiply(s.a, s.b) }),
    op("v_fma_{f16,f32,f64,legacy_f16} v_pk_fma_f16 {s,v}_fma{ak,mk}_{f16,f32}", "D = S S S", fused),
    op("{s,v}_fmac_{f16,f32} v_pk_fmac_f16", "D = S S old", fused),
    op("v_fma_{legacy,dx9_zero}_f32", "D = S S S", |s| if s.a == 0.0 || s.b == 0.0 { Double(s.c) } else { fused(s) }),
    op("v_mad{,_legacy}_f16 v_mad_f32 v_mad{ak,mk}_{f16,f32}", "D = S S S | flush", |s| unfused(s, s.width)),
    op("v_mac_{f16,f32}", "D = S S old | flush", |s| unfused(s, s.width)),
    op("v_fma_mix_f32", "D = f32 f32 f32 | mix", fused),
    op("v_fma_mixlo_f16", "D = f32 f32 f32 | mix", |s| as_float(s, fused(s))),
    op("v_fma_mixhi_f16", "D = f32 f32 f32 | mix high", |s| as_float(s, fused(s))),
    op("v_mad_mix_f32", "D = f32 f32 f32 | mix", |s| unfused(s, Width(32))),
    op("v_mad_mixlo_f16", "D = f32 f32 f32 | mix", |s| as_float(s, unfused(s, Width(32)))),
    op("v_mad_mixhi_f16", "D = f32 f32 f32 | mix high", |s| as_float(s, unfused(s, Width(32)))),
    op("v_ldexp_f16", "D = S i16", |s| scale(s.a, s.b as i32)),
    op("v_ldexp_{f32,f64}", "D = S i32", |s| scale(s.a, s.b as i32)),
    op("v_frexp_mant_{f16,f32,f64}", "D = S", |s| scale(s.a, -exponent(s.a))),
    op("v_frexp_exp_{i16_f16,i32_f32,i32_f64}", "D = S", |s| Double(exponent(s.a).into())),

    // Extremes.
    op("{s,v,v_pk}_min_{,num_}{f16,f32,f64}", "D = S S", |s| Double(min(s, s.a, s.b))),
    op("{s,v,v_pk}_max_{,num_}{f16,f32,f64}", "D = S S", |s| Double(max(s, s.a, s.b))),
    op("v_min3_{,num_}{f16,f32}", "D = S S S", |s| Double(min(s, min(s, s.a, s.b), s.c))),
    op("v_max3_{,num_}{f16,f32}", "D = S S S", |s| Double(max(s, max(s, s.a, s.b), s.c))),
    op("v_minmax_{,num_}{f16,f32}", "D = S S S", |s| Double(max(s, min(s, s.a, s.b), s.c))),
    op("v_maxmin_{,num_}{f16,f32}", "D = S S S", |s| Double(min(s, max(s, s.a, s.b), s.c))),
    op("v_med3_{,num_}{f16,f32}", "D = S S S", median),
    op("{s,v,v_pk}_minimum_{f16,f32,f64}", "D = S S", |s| nan_or(&[s.a, s.b], min(s, s.a, s.b))),
    op("{s,v,v_pk}_maximum_{f16,f32,f64}", "D = S S", |s| nan_or(&[s.a, s.b], max(s, s.a, s.b))),

    // Whole numbers and conversions.
    op("{s,v}_floor_{f16,f32,f64}", "D = S", |s| Double(s.a.floor())),
    op("{s,v}_ceil_{f16,f32,f64}", "D = S", |s| Double(s.a.ceil())),
    op("{s,v}_trunc_{f16,f32,f64}", "D = S", |s| Double(s.a.trunc())),
    op("{s,v}_rndne_{f16,f32,f64}", "D = S", |s| Double(s.a.round_ties_even())),
    op("v_fract_{f16,f32,f64}", "D = S", fraction),
    op("{s,v}_cvt_f32_{f16,f64,i32,u32} {s,v}_cvt_f16_{f32,i16,u16} v_cvt_f64_{f32,i32,u32} \
        {s,v}_cvt_{i32,u32}_{f32,f64} v_cvt_{i16,u16}_f16", "D = S", |s| Double(s.a)),
    op("s_cvt_hi_f32_f16", "D = S | upper", |s| Double(s.a)),
    op("v_cvt_{flr,floor}_i32_f32", "D = S", |s| Double(s.a.floor())),
    op("v_cvt_{rpi,nearest}_i32_f32", "D = S", |s| Double((s.a + 0.5).floor())),
    op("v_cvt_f32_ubyte0", "D = u32", |s| Double((s.a as u32 & 255).into())),
    op("v_cvt_f32_ubyte1", "D = u32", |s| Double((s.a as u32 >> 8 & 255).into())),
    op("v_cvt_f32_ubyte2", "D = u32", |s| Double((s.a as u32 >> 16 & 255).into())),
    op("v_cvt_f32_ubyte3", "D = u32", |s| Double((s.a as u32 >> 24).into())),
    op("v_cvt_off_f32_i4", "D = S", |s| Double(s.a / 16.0)),
    op("v_cvt_pk_u8_f32", "u32 = S u32 u32", pack_byte),
    op("v_pack_b32_f16", "S = S S | pair", |s| Double(s.a)),
    op("{s,v}_cvt_{pkrtz,pk_rtz}_f16_f32", "D = S S | pair truncate", |s| Double(s.a)),
    op("v_cvt_{pknorm,pk_norm}_i16_{f16,f32}", "D = S S | pair", |s| Double((s.a.clamp(-1.0, 1.0) * 32767.0).round_ties_even())),
    op("v_cvt_{pknorm,pk_norm}_u16_{f16,f32}", "D = S S | pair", |s| Double((s.a * 65535.0).round_ties_even())),

    // Estimates. Those of floats know no denormals.
    op("v_{,s_}rcp_{f16,f64}", "D = S", |s| Estimate(s.a.recip())),
    op("v_{,s_}rcp_f32 v_rcp_iflag_f32", "D = S | flush", |s| Estimate(s.a.recip())),
    op("v_{,s_}sqrt_{f16,f64}", "D = S", |s| Estimate(s.a.sqrt())),
    op("v_{,s_}sqrt_f32", "D = S | flush", |s| Estimate(s.a.sqrt())),
    op("v_{,s_}rsq_{f16,f64}", "D = S", |s| Estimate(s.a.sqrt().recip())),
    op("v_{,s_}rsq_f32", "D = S | flush", |s| Estimate(s.a.sqrt().recip())),
    op("v_{,s_}exp_f16", "D = S", |s| Estimate(s.a.exp2())),
    op("v_{,s_}exp_f32", "D = S | flush", |s| Estimate(s.a.exp2())),
    op("v_{,s_}log_f16", "D = S", |s| Estimate(s.a.log2())),
    op("v_{,s_}log_f32", "D = S | flush", |s| Estimate(s.a.log2())),
    op("v_sin_{f16,f32}", "D = S", |s| sine(s.a)),
    op("v_cos_{f16,f32}", "D = S", |s| sine(0.25 - (s.a % 1.0).abs())),

    // The steps of a correctly rounded division.
    alu("v_div_scale_{f32,f64}", "D mask = S S S", Formula::Flagged(scale_for_division)),
    op("v_div_fmas_{f32,f64}", "D = S S S mask", undo_scaling),
    op("v_div_fixup_{f16,f32,f64,legacy_f16}", "D = S S S", fix_up_quotient),

    // Cube maps.
    op("v_cubeid_f32", "D = S S S", |s| Double(cube(s)[0])),
    op("v_cubesc_f32", "D = S S S", |s| Double(cube(s)[1])),
    op("v_cubetc_f32", "D = S S S", |s| Double(cube(s)[2])),
    op("v_cubema_f32", "D = S S S", |s| Double(cube(s)[3] * 2.0)),

    // Comparisons.
    test("{s_cmp,v_cmp,v_cmpx}_lt_{f16,f32,f64}", |s| s.a < s.b),
    test("{s_cmp,v_cmp,v_cmpx}_le_{f16,f32,f64}", |s| s.a <= s.b),
    test("{s_cmp,v_cmp,v_cmpx}_gt_{f16,f32,f64}", |s| s.a > s.b),
    test("{s_cmp,v_cmp,v_cmpx}_ge_{f16,f32,f64}", |s| s.a >= s.b),
    test("{s_cmp,v_cmp,v_cmpx}_eq_{f16,f32,f64}", |s| s.a == s.b),
    test("{s_cmp,v_cmp,v_cmpx}_lg_{f16,f32,f64}", |s| s.a < s.b || s.a > s.b),
    test("{s_cmp,v_cmp,v_cmpx}_o_{f16,f32,f64}", |s| !s.a.is_nan() && !s.b.is_nan()),
    test("{s_cmp,v_cmp,v_cmpx}_nlt_{f16,f32,f64}", |s| !(s.a < s.b)),
    test("{s_cmp,v_cmp,v_cmpx}_nle_{f16,f32,f64}", |s| !(s.a <= s.b)),
    test("{s_cmp,v_cmp,v_cmpx}_ngt_{f16,f32,f64}", |s| !(s.a > s.b)),
    test("{s_cmp,v_cmp,v_cmpx}_nge_{f16,f32,f64}", |s| !(s.a >= s.b)),
    test("{s_cmp,v_cmp,v_cmpx}_neq_{f16,f32,f64}", |s| s.a != s.b),
    test("{s_cmp,v_cmp,v_cmpx}_nlg_{f16,f32,f64}", |s| !(s.a < s.b || s.a > s.b)),
    test("{s_cmp,v_cmp,v_cmpx}_u_{f16,f32,f64}", |s| s.a.is_nan() || s.b.is_nan()),
];

fn fused(s: &Floats) -> Real {
    fma(s.a, s.b, s.c)
}

fn unfused(s: &Floats, width: Width) -> Real {
    add(s.rounded(multiply(s.a, s.b), width, true), s.c)
}

/// A mixed operation works in floats, even if its result is a half.
fn as_float(s: &Floats, real: Real) -> Real {
    Double(s.rounded(real, Width(32), false))
}

/// A NaN loses to a number, unless it signals in IEEE mode. Negative zero is below zero.
fn extreme(s: &Floats, a: f64, b: f64, prefers_first: bool) -> f64 {
    match [a, b].into_iter().find(|&x| s.mode.is_ieee() && signals(x)) {
        Some(nan) => f64::from_bits(nan.to_bits() | 1 << 51),
        None if a.is_nan() => b,
        None if b.is_nan() || prefers_first => a,
        None => b,
    }
}

fn min(s: &Floats, a: f64, b: f64) -> f64 {
    extreme(s, a, b, a.total_cmp(&b).is_lt())
}

fn max(s: &Floats, a: f64, b: f64) -> f64 {
    extreme(s, a, b, a.total_cmp(&b).is_gt())
}

fn nan_or(sources: &[f64], number: f64) -> Real {
    Double(sources.iter().copied().find(|x| x.is_nan()).unwrap_or(number))
}

fn median(s: &Floats) -> Real {
    let (low, high) = (min(s, s.a, s.b), max(s, s.a, s.b));
    let has_nan = s.a.is_nan() || s.b.is_nan() || s.c.is_nan();
    Double(if has_nan { min(s, low, s.c) } else { max(s, low, min(s, high, s.c)) })
}

/// It stays below one, however small a negative source is.
fn fraction(s: &Floats) -> Real {
    let below_one = s.width.decode(s.width.encode(Double(1.0), Rounding::Nearest) - 1);
    let difference = s.rounded(add(s.a, -s.a.floor()), s.width, false);
    nan_or(&[difference], difference.min(below_one))
}

/// Rounds `a` as the mode says, and puts it into byte `b` of `c`.
fn pack_byte(s: &Floats) -> Real {
    let whole = match s.mode.rounding(s.width) {
        Rounding::Nearest => s.a.round_ties_even(),
        Rounding::Up => s.a.ceil(),
        _ => s.a.floor(),
    };
    let shift = 8 * (s.b as u32 & 3);
    Double((s.c as u32 & !(255 << shift) | u32::from(whole as u8) << shift).into())
}

/// Of an angle in turns. Folding it first keeps the zeros exact.
fn sine(turns: f64) -> Real {
    let near = if turns.abs() <= 0.5 { turns } else { turns - turns.round() };
    let folded = if near.abs() > 0.25 { 0.5f64.copysign(near) - near } else { near };
    Estimate((folded * TAU).sin())
}

fn division_scale(width: Width) -> i32 {
    if width.0 == 32 { 64 } else { 128 }
}

/// Scales the first source, which is the denominator `b` or the numerator `c`, so that no step of
/// the division meets a denormal. The flag says that the quotient is scaled too.
fn scale_for_division(s: &Floats) -> (Real, bool) {
    let (by, least) = (division_scale(s.width), s.width.least_normal());
    let field = |x: f64| match x.is_finite() {
        true => (exponent(x) - 1 + s.width.bias()).max(0),
        false => 2 * s.width.bias() + 1,
    };
    let only = |source: f64, power| scale(s.a, if s.a == source { power } else { 0 });
    let is_huge = s.b.abs() > least.recip();
    let is_quotient_tiny = s.c.abs() / least < s.b.abs();
    match () {
        () if s.b == 0.0 || s.c == 0.0 => (Double(f64::NAN), false),
        () if field(s.c) - field(s.b) >= (s.width.bias() + 1) * 3 / 4 => (only(s.b, by), true),
        () if s.b.abs() < least => (scale(s.a, by), false),
        () if is_huge && is_quotient_tiny => (only(s.b, -by), true),
        () if is_huge => (scale(s.a, -by), false),
        () if is_quotient_tiny => (only(s.c, by), true),
        () if field(s.c) <= s.width.fraction() as i32 + 1 => (scale(s.a, by), false),
        () => (Double(s.a), false),
    }
}

/// A large quotient was scaled down, and a small one up.
fn undo_scaling(s: &Floats) -> Real {
    let by = division_scale(s.width) * s.d as i32 * if s.c.abs() >= 1.0 { 1 } else { -1 };
    match fused(s) {
        Real::Scaled(negative, magnitude, power) => Real::Scaled(negative, magnitude, power + by),
        Double(sum) | Estimate(sum) => scale(sum, by),
    }
}

/// `a` is the quotient of `c` and `b`, unless one of them is special or it is out of range.
fn fix_up_quotient(s: &Floats) -> Real {
    let is_ordinary = |x: f64| x.is_finite() && x != 0.0;
    if !is_ordinary(s.b) || !is_ordinary(s.c) {
        return nan_or(&[s.c, s.b], s.c / s.b);
    }
    let (sign, power) = (s.b.signum() * s.c.signum(), exponent(s.c) - exponent(s.b));
    let underflows = power < -s.width.bias() - s.width.fraction() as i32;
    let is_out_of_range = s.width.0 > 16 && (underflows || !s.a.is_finite());
    match is_out_of_range {
        true => scale(sign, if underflows { -5000 } else { 5000 }),
        false => Double(s.a.copysign(sign)),
    }
}

/// The face that a direction points at, the two coordinates on it, and the major axis.
fn cube(s: &Floats) -> [f64; 4] {
    let (x, y, z) = (s.a, s.b, s.c);
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, z] } else { [4.0, x, -y, z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, y] } else { [2.0, x, z, y] }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}
