use crate::shader::{check_table, outcome, shader};

#[test]
fn arithmetic_wraps_and_takes_its_sign_from_the_opcode() {
    check_table(
        "",
        "OpIAdd %u8 u8(200) u8(100) => 44
        OpISub %i16 i16(-32768) i16(1) => 32767
        OpIMul %i64 i64(-3) i64(5) => -15
        OpSDiv %u32 u32(4294967289) u32(2) => 4294967293
        OpUMod %u16 u16(65535) u16(256) => 255
        OpSMod %i32 i32(7) i32(3) => 1
        OpSRem %i32 i32(-7) i32(3) => undefined
        OpSLessThan %bool u8(255) u8(0) => 1
        OpULessThan %bool i32(-1) i32(0) => 0
        OpSConvert %i32 u8(128) => -128
        OpUConvert %u32 i8(-128) => 128
        SAbs %i32 i32(-2147483648) => -2147483648
        SClamp %i32 i32(-9) i32(-5) i32(5) => -5
        UClamp %u32 u32(1) u32(5) u32(4) => undefined",
    );
}

#[test]
fn bits_and_fields() {
    check_table(
        "",
        "OpShiftRightArithmetic %i8 i8(-128) u64(7) => -1
        OpShiftLeftLogical %u16 u16(1) u32(16) => undefined
        OpBitFieldSExtract %i32 i32(240) u32(4) u32(4) => -1
        OpBitFieldUExtract %u32 u32(240) u32(32) u32(0) => 0
        OpBitFieldUExtract %u32 u32(240) u32(30) u32(3) => undefined
        OpBitFieldInsert %u32 u32(255) u32(0) u32(2) u32(3) => 227
        OpBitReverse %u32 u32(1) => 2147483648
        OpBitCount %u32 i32(-1) => 32
        FindILsb %i32 i32(0) => -1
        FindSMsb %i32 i32(-5) => 2
        FindUMsb %u32 u32(4294967295) => 31
        OpBitcast %u16x2 u32(131073) => 1, 2
        OpSDot %i32 u32(255) u32(2) PackedVectorFormat4x8Bit => -2
        OpUDotAccSat %u32 u32(255) u32(2) u32(4294967290) PackedVectorFormat4x8Bit => 4294967295",
    );
}

#[test]
fn extended_results_have_both_halves() {
    for (op, a, b, wanted) in [
        ("OpIAddCarry", 200, 100, "44, 1"),
        ("OpISubBorrow", 1, 2, "255, 1"),
        ("OpUMulExtended", 255, 255, "1, 254"),
        ("OpSMulExtended", 255, 2, "254, 255"),
    ] {
        let body = format!(
            "%pair = OpTypeStruct %u8 %u8; %r = {op} %pair u8({a}) u8({b})
            %lo = OpCompositeExtract %u8 %r 0; %hi = OpCompositeExtract %u8 %r 1
            PUT u8 %lo; PUT u8 %hi"
        );
        assert_eq!(outcome(&shader(1, &body)), wanted, "{op}");
    }
}

#[test]
fn undefined_behaviour_stops_the_run() {
    check_table(
        "%v = OpConstantComposite %u32x2 u32(1) u32(2); %undefined = OpUndef %u32",
        "OpUDiv %u32 u32(1) u32(0) => UB
        OpSDiv %i8 i8(-128) i8(-1) => UB
        OpUDiv %u32 u32(1) %undefined => indeterminate
        OpVectorExtractDynamic %u32 %v i32(-1) => UB
        OpVectorShuffle %u32x2 %v %v 3 4294967295 => 2, undefined
        OpConvertFToU %u8 f32(256) => UB
        OpConvertFToU %u8 f32(-0.5) => 0",
    );
    check_table(
        "OpDecorate %r NoSignedWrap",
        "OpIAdd %i32 i32(2147483647) i32(1) => UB
        OpIAdd %i32 i32(-1) i32(1) => 0",
    );
}

#[test]
fn relaxed_integers_are_known_only_within_16_bits() {
    check_table(
        "OpDecorate %r RelaxedPrecision",
        "OpIMul %i32 i32(-100) i32(100) => -10000
        OpIMul %i32 i32(1000) i32(100) => possibly undefined
        OpShiftRightLogical %i32 i32(-2) i32(15) => possibly undefined",
    );
}

#[test]
fn phis_swap_at_once_and_endless_loops_run_out_of_fuel() {
    let swaps = |step| {
        let body = format!(
            "OpBranch %head; %head = OpLabel
            %a = OpPhi %u32 u32(1) %start %b %head; %b = OpPhi %u32 u32(2) %start %a %head
            %n = OpPhi %u32 u32(0) %start %next %head; %next = OpIAdd %u32 %n u32({step})
            %again = OpULessThan %bool %next u32(2)
            OpLoopMerge %end %head None; OpBranchConditional %again %head %end
            %end = OpLabel; PUT u32 %a; PUT u32 %b"
        );
        outcome(&shader(1, &body))
    };
    assert_eq!(swaps(1), "2, 1");
    assert_eq!(swaps(0), "out of fuel");
}

#[test]
fn specialisation_reaches_folded_constants() {
    let body = "OpDecorate %s SpecId 3; %s = OpSpecConstant %i32 1
        %t = OpSpecConstantOp %i32 IMul %s i32(-2); PUT i32 %t";
    let mut case = shader(1, body);
    assert_eq!(outcome(&case), "-2");
    case.inputs.specialisation.insert(3, 21);
    assert_eq!(outcome(&case), "-42");
}
