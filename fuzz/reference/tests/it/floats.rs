use crate::shader::{allowed, check_table, first, outcome, shader, single};
use spvhunt_reference::FloatFormat;

const VECTORS: &str = "%x = OpConstantComposite %f32x3 f32(1) f32(2) f32(3)
    %y = OpConstantComposite %f32x3 f32(4) f32(-5) f32(0.5)
    %c0 = OpConstantComposite %f32x2 f32(1) f32(2); %c1 = OpConstantComposite %f32x2 f32(3) f32(4)
    %mat = OpTypeMatrix %f32x2 2; %m = OpConstantComposite %mat %c0 %c1";

#[test]
fn exact_results_stay_exact() {
    check_table(
        VECTORS,
        "OpFAdd %f16 f16(1.5) f16(0.25) => 1.75
        OpFMul %f64 f64(-3) f64(0.5) => -1.5
        OpDot %f32 %x %y => -4.5
        Cross %f32x3 %x %y => 16, 11.5, -13
        Reflect %f32x2 %c0 %c1 => -65, -86
        OpMatrixTimesVector %f32x2 %m %c0 => 7, 10
        OpVectorTimesMatrix %f32x2 %c0 %m => 5, 11
        Determinant %f32 %m => -2
        OpFMod %f32 f32(-7) f32(4) => 1
        OpFRem %f32 f32(-7) f32(4) => -3
        FMix %f32 f32(2) f32(6) f32(0.25) => 3
        FClamp %f32 f32(9) f32(0) f32(1) => 1
        Fract %f32 f32(-1.25) => 0.75
        RoundEven %f32 f32(2.5) => 2
        Step %f32 f32(1) f32(1) => 1
        Ldexp %f16 f16(3) i8(-2) => 0.75
        OpConvertSToF %f32 u8(255) => -1
        OpConvertFToS %i32 f64(-2.75) => -2
        OpFOrdLessThan %bool f32(-0.0) f32(0) => 0
        PackHalf2x16 %u32 %c0 => 1073757184
        PackUnorm2x16 %u32 %c0 => 4294967295
        UnpackHalf2x16 %f32x2 u32(1073757184) => 1, 2",
    );
}

#[test]
fn special_values_need_their_float_control() {
    check_table(
        "",
        "OpFAdd %f32 f32(0x1p+128) f32(1) => possibly undefined
        OpFMul %f16 f16(300) f16(300) => possibly undefined
        OpIsInf %bool f32(0x1p+128) => possibly undefined
        OpFDiv %f32 f32(1) f32(0) => possibly undefined
        Sqrt %f32 f32(-1) => possibly undefined
        Sin %f32 f32(4) => possibly undefined
        OpBitcast %u32 f32(-0.0) => the bits of an f32 that is 0.0 of either sign
        OpFOrdEqual %bool f32(0x1p-140) f32(0) => 1 (0x00000001) or 0 (0x00000000)",
    );
    check_table(
        "OpExecutionMode %main SignedZeroInfNanPreserve 32; OpDecorate %r NoContraction",
        "OpFAdd %f32 f32(0x1p+128) f32(1) => inf
        OpFMul %f32 f32(0x1p+128) f32(0) => any NaN
        OpFDiv %f32 f32(0x1p+128) f32(0x1p+126) => inf
        OpFDiv %f32 f32(0x1p+128) f32(0x1p+127) => possibly undefined
        OpIsInf %bool f32(0x1p+128) => 1
        OpFUnordLessThan %bool f32(0x1.8p+128) f32(0) => 1
        OpBitcast %u32 f32(-0.0) => 2147483648",
    );
}

#[test]
fn rounding_and_denormals_follow_their_modes() {
    let range = |mode: &str, instruction| {
        allowed(&single(instruction, &format!("{mode}; OpDecorate %r NoContraction")))[0].range()
    };
    let sum = "OpFAdd %f16 f16(2048) f16(3)";
    assert_eq!(range("", sum), Some((2050.0, 2052.0)));
    assert_eq!(range("OpExecutionMode %main RoundingModeRTE 16", sum), Some((2052.0, 2052.0)));
    assert_eq!(range("OpExecutionMode %main RoundingModeRTZ 16", sum), Some((2050.0, 2050.0)));
    let (product, tiny) = ("OpFMul %f16 f16(0x1p-10) f16(0x1p-10)", 0.5f64.powi(20));
    assert_eq!(range("", product), Some((0.0, tiny)));
    assert_eq!(range("OpExecutionMode %main DenormPreserve 16", product), Some((tiny, tiny)));
}

#[test]
fn approximate_results_surround_the_true_value_closely() {
    let (x, y) = (0.75f64, 1.5f64);
    let rows = [
        ("OpFDiv %f32 X Y", x / y, 1e-6),
        ("Sqrt %f32 X", x.sqrt(), 1e-6),
        ("InverseSqrt %f32 X", x.powf(-0.5), 1e-6),
        ("Exp %f32 X", x.exp(), 2e-6),
        ("Exp2 %f32 X", x.exp2(), 1e-6),
        ("Log %f32 X", x.ln(), 1e-6),
        ("Log2 %f32 X", x.log2(), 1e-6),
        ("Pow %f32 X Y", x.powf(y), 2e-6),
        ("Sin %f32 X", x.sin(), 5e-4),
        ("Cos %f32 X", x.cos(), 5e-4),
        ("Tan %f32 X", x.tan(), 2e-3),
        ("Asin %f32 X", x.asin(), 5e-4),
        ("Acos %f32 X", x.acos(), 5e-4),
        ("Atan %f32 X", x.atan(), 5e-4),
        ("Atan2 %f32 X Y", x.atan2(y), 5e-4),
        ("Sinh %f32 X", x.sinh(), 2e-6),
        ("Cosh %f32 X", x.cosh(), 2e-6),
        ("Tanh %f32 X", x.tanh(), 4e-6),
        ("Asinh %f32 X", x.asinh(), 2e-6),
        ("Acosh %f32 Y", y.acosh(), 2e-6),
        ("Atanh %f32 X", x.atanh(), 2e-6),
        ("Radians %f32 X", x.to_radians(), 1e-8),
        ("Degrees %f32 X", x.to_degrees(), 1e-5),
        ("SmoothStep %f32 f32(0) Y X", 0.5, 1e-5),
        ("Length %f32 %x", 14f64.sqrt(), 4e-6),
        ("Distance %f32 %c0 %c1", 8f64.sqrt(), 4e-6),
        ("Normalize %f32x2 %c1", 0.6, 2e-6),
        ("Refract %f32x2 %c0 %c1 f32(0)", -3.0, 1e-5),
        ("UnpackSnorm4x8 %f32x4 u32(128)", -1.0, 1e-6),
    ];
    for (instruction, truth, error) in rows {
        let instruction = instruction.replace(" X", " f32(0.75)").replace(" Y", " f32(1.5)");
        let (low, high) = allowed(&single(&instruction, VECTORS))[0].range().unwrap();
        let is_close = truth - error < low && low < truth && truth < high && high < truth + error;
        assert!(is_close, "{instruction}: {truth} in {low}..{high}");
    }
}

#[test]
fn reordering_is_allowed_without_no_contraction() {
    let body = "%a = OpFAdd %f32 f32(1e8) f32(-1e8); %b = OpFAdd %f32 %a f32(1); PUT f32 %b";
    let (low, high) = first(body).range().unwrap();
    assert!(low <= 0.0 && high >= 8.0, "{low}..{high}");
    let precise = format!("OpDecorate %a NoContraction; OpDecorate %b NoContraction; {body}");
    assert_eq!(first(&precise).range(), Some((1.0, 1.0)));
    let overflows =
        "%a = OpFMul %f16 f16(512) f16(0x1p-9); %b = OpFMul %f16 %a f16(512); PUT f16 %b";
    assert_eq!(first(overflows).range(), None);
}

/// A sum of products of sums, in single precision: as written, multiplied out, and fused.
#[test]
fn every_rewriting_of_a_polynomial_is_allowed() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut exact = 0;
    for round in 0..200 {
        let bits = [3, 8, 12, 24][round % 4];
        let [a, b, c, d, e] = [(); 5].map(|()| {
            random.i32(-1 << bits..1 << bits) as f32 * 2f32.powi(random.i32(-3..3) - bits)
        });
        let body = format!(
            "%p = OpFAdd %f32 f32({a}) f32({b}); %q = OpFSub %f32 f32({c}) f32({d})
            %r = OpFMul %f32 %p %q; %s = OpFAdd %f32 %r f32({e}); PUT f32 %s"
        );
        let (low, high) = first(&body).range().unwrap();
        exact += usize::from(low == high);
        for result in [
            (a + b) * (c - d) + e,
            (a + b).mul_add(c - d, e),
            e + a * c + b * c - a * d - b * d,
            a.mul_add(c - d, b.mul_add(c - d, e)),
            (e - d * (a + b)) + c * (a + b),
        ] {
            assert!((low..=high).contains(&result.into()), "{result} in {low}..{high}: {body}");
        }
    }
    assert!(exact >= 50, "{exact}");
}

#[test]
fn a_branch_on_an_inexact_value_has_no_prediction() {
    let branch = |bound| {
        let body = format!(
            "%q = OpFDiv %f32 f32(6) f32(3); %c = OpFOrdLessThan %bool %q f32({bound})
            OpSelectionMerge %end None; OpBranchConditional %c %then %end
            %then = OpLabel; PUT u32 u32(1); OpBranch %end; %end = OpLabel"
        );
        outcome(&shader(1, &body))
    };
    assert_eq!(branch(2), "indeterminate");
    assert_eq!(branch(3), "1");
}

#[test]
fn frexp_has_vulkans_latitude() {
    let frexp = |x| {
        let body = format!(
            "%pair = OpTypeStruct %f16 %i32; %r = OpExtInst %pair %glsl FrexpStruct f16({x})
            %s = OpCompositeExtract %f16 %r 0; %e = OpCompositeExtract %i32 %r 1; PUT f16 %s; PUT i32 %e"
        );
        outcome(&shader(1, &body))
    };
    assert_eq!(frexp("-0.1875"), "-0.75, -2");
    assert_eq!(frexp("0"), "0, 0");
    assert_eq!(frexp("0x1p-24"), "0.5 (0x3800) or zero, -23 (0xffffffe9) or 0 (0x00000000)");
    assert_eq!(frexp("0x1p+16"), "possibly undefined, possibly undefined");
}

#[test]
fn ldexp_and_modf_match_arithmetic_on_every_half() {
    let number = |bits: u64| half::f16::from_bits(bits as u16).to_f64();
    for bits in (0..1 << 16).filter(|&bits| number(bits).is_finite()) {
        let x = number(bits);
        let (fraction, whole) = FloatFormat::Half.modf(bits).unwrap();
        assert_eq!(number(fraction).to_bits(), x.fract().copysign(x).to_bits(), "{x}");
        assert_eq!(number(whole).to_bits(), x.trunc().to_bits(), "{x}");
        for exponent in [-70, -25, -11, -1, 0, 3, 16] {
            let ideal = x.abs() * 2f64.powi(exponent);
            let Some((near, far)) = FloatFormat::Half.ldexp(bits, exponent.into()) else {
                assert!(ideal > 65504.0, "{x} {exponent}");
                continue;
            };
            assert!(number(near).abs() <= ideal && ideal <= number(far).abs(), "{x} {exponent}");
            assert_eq!(
                (far - near, near >> 15),
                ((number(near).abs() != ideal).into(), bits >> 15)
            );
        }
    }
    assert_eq!(FloatFormat::Half.modf(0xfc00), Some((0x8000, 0xfc00)));
    assert_eq!(FloatFormat::Half.modf(0x7e00), None);
}

#[test]
fn a_double_need_only_be_as_precise_as_a_single() {
    let range =
        |instruction| allowed(&single(instruction, "OpDecorate %r NoContraction"))[0].range();
    let step = f64::from(f32::EPSILON);
    assert_eq!(range("OpFAdd %f64 f64(1) f64(0x1p-40)"), Some((1.0, 1.0 + step)));
    assert_eq!(range("RoundEven %f64 f64(0.50000001)"), Some((0.0, 1.0)));
    assert_eq!(range("Floor %f64 f64(16777217.25)"), Some((16777216.0, 16777218.0)));
    let large = 2f64.powi(200);
    assert_eq!(range("OpFMul %f64 f64(0x1p+100) f64(0x1p+100)"), Some((large, large)));
    assert_eq!(range("FAbs %f64 f64(-0.50000001)"), Some((0.50000001, 0.50000001)));
}

#[test]
fn an_inherited_error_is_allowed_on_both_sides() {
    let range = |instruction| allowed(&single(instruction, ""))[0].range().unwrap();
    // The quotient may fall short of 1, and the formula then gives 3.
    let (low, high) = range("OpFMod %f32 f32(3) f32(3)");
    assert!((-3.001..=-3.0).contains(&low) && (3.0..3.001).contains(&high), "{low}..{high}");
    let ((low, high), truth) = (range("Tan %f32 f32(1.5625)"), 1.5625f64.tan());
    assert!(((truth - low) / (high - truth) - 1.0).abs() < 0.001, "{truth} in {low}..{high}");
}
