//! What the float controls fix at the ends of the range, and results that are one of two.

use crate::shader::{allowed, check_table, outcome, shader};

const PRECISE: &str = "OpDecorate %r NoContraction";

#[test]
fn flushing_is_demanded_only_of_an_instruction_that_must_run() {
    let mode = "OpExecutionMode %main DenormFlushToZero 32";
    check_table(
        &format!("{mode}; {PRECISE}"),
        "OpFMul %f32 f32(0x1p-140) f32(1) => 0
        OpFNegate %f32 f32(0x1p-140) => 0
        FAbs %f32 f32(0x1p-140) => 0
        OpFMul %f32 f32(0x1p-126) f32(0.5) => 0",
    );
    check_table(
        mode,
        "OpFMul %f32 f32(0x1p-140) f32(1) => from 0.0 (0x00000000) to 7.17e-43 (0x00000200)",
    );
}

#[test]
fn a_rounding_mode_fixes_a_stored_conversion_but_not_a_fused_one() {
    let narrow = "OpExecutionMode %main RoundingModeRTZ 16; %h = OpFConvert %f16 f32(2051)";
    let allowed = |rest| allowed(&shader(1, &format!("{narrow}; {rest}"))).remove(0);
    let (stored, widened) = (allowed("PUT f16 %h"), allowed("%r = OpFConvert %f32 %h; PUT f32 %r"));
    assert_eq!(stored.to_string(), "2050.0 (0x6801)");
    assert_eq!(widened.range(), Some((2050.0, 2051.0)));
}

#[test]
fn a_quantised_value_is_never_a_denormal_half() {
    check_table("", "OpQuantizeToF16 %f32 f32(0x1p-20) => 0");
}

#[test]
fn extrema_keep_a_denormal_where_the_mode_says_so() {
    check_table(
        "OpExecutionMode %main DenormPreserve 16",
        "FMax %f16 f16(0x1p-24) f16(0) => 0.00000005960464477539063
        FClamp %f16 f16(0x1p-24) f16(-1) f16(1) => 0.00000005960464477539063",
    );
}

#[test]
fn an_extremum_of_denormals_that_may_flush_is_either_of_them() {
    let larger = "FMax %f32 f32(0) f32(-0x1p-127) =>";
    check_table("", &format!("{larger} from -5.877472e-39 (0x80400000) to 0.0 (0x00000000)"));
    check_table("OpExecutionMode %main DenormPreserve 32", &format!("{larger} 0"));
}

#[test]
fn overflow_is_infinite_only_when_rounding_to_nearest() {
    let modes = format!("OpExecutionMode %main SignedZeroInfNanPreserve 16; {PRECISE}");
    check_table(&modes, "OpFMul %f16 f16(-512) f16(512) => possibly undefined");
    let nearest = format!("{modes}; OpExecutionMode %main RoundingModeRTE 16");
    check_table(&nearest, "OpFMul %f16 f16(-512) f16(512) => -inf");
}

#[test]
fn a_rounded_operand_does_not_hide_an_infinity() {
    let body = format!(
        "OpExecutionMode %main SignedZeroInfNanPreserve 32; {PRECISE}
        %third = OpFDiv %f32 f32(-1) f32(3); %r = OpFMul %f32 %third f32(0x1p+128); PUT f32 %r"
    );
    assert_eq!(outcome(&shader(1, &body)), "-inf");
}

#[test]
fn a_large_integer_comes_back_from_a_float_as_a_neighbour() {
    let body = "%f = OpConvertUToF %f32 u32(16777217); %r = OpConvertFToU %u32 %f
        %odd = OpBitwiseAnd %u32 %r u32(1); PUT u32 %r; PUT u32 %odd";
    let precise = outcome(&shader(1, &format!("{PRECISE}; {body}")));
    assert_eq!(precise, "16777216 (0x01000000) or 16777218 (0x01000002), 0");
    // The two conversions may be fused into none.
    assert_eq!(outcome(&shader(1, body)), "unknown, unknown");
}
