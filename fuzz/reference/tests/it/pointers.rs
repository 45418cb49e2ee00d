//! Device addresses, variable pointers and the smaller families of memory features.

use crate::shader::{check_table, outcome, shader};

/// `%p` and `%q` point to the start of two buffers, and `%a` and `%b` are their addresses.
const ADDRESSES: &str = "OpCapability PhysicalStorageBufferAddresses
    %ptr = OpTypePointer PhysicalStorageBuffer %u32; OpDecorate %ptr ArrayStride 8
    %pushed = OpTypeStruct %ptr %ptr; OpDecorate %pushed Block
    OpMemberDecorate %pushed 0 Offset 0; OpMemberDecorate %pushed 1 Offset 8
    %to_pushed = OpTypePointer PushConstant %pushed; %push = OpVariable %to_pushed PushConstant
    %pair = OpTypeStruct %u32 %u32; %boolx2 = OpTypeVector %bool 2; %zeros = OpConstantNull %u32x2
    %both = OpLoad %pushed %push
    %p = OpCompositeExtract %ptr %both 0; %q = OpCompositeExtract %ptr %both 1
    %third = OpPtrAccessChain %ptr %p i32(2); OpStore %third u32(77) Aligned 4
    %a = OpConvertPtrToU %u64 %p; %b = OpConvertPtrToU %u64 %q; %c = OpConvertPtrToU %u64 %third
    %halves = OpBitcast %u32x2 %p; %nonzero = OpINotEqual %boolx2 %halves %zeros
    %low = OpCompositeExtract %u32 %halves 0; %high = OpCompositeExtract %u32 %halves 1";

#[test]
fn only_what_holds_wherever_a_buffer_lies_is_known() {
    check_table(
        &ADDRESSES.replace("OpStore %third u32(77) Aligned 4", ""),
        "OpISub %u64 %c %a => 16
        OpISub %u64 %b %a => unknown
        OpCopyObject %u64 %a => unknown
        OpBitwiseAnd %u64 %c u64(63) => 16
        OpBitwiseAnd %u64 %c u64(127) => unknown
        OpUMod %u64 %c u64(32) => 16
        OpUMod %u64 %c u64(24) => unknown
        OpULessThan %bool %a %c => 1
        OpULessThan %bool %a %b => 1 (0x00000001) or 0 (0x00000000)
        OpIEqual %bool %a %b => 0
        OpIEqual %bool %a u64(0) => 0
        OpIEqual %bool %high u32(0) => 1 (0x00000001) or 0 (0x00000000)
        OpAny %bool %nonzero => 1
        OpAll %bool %nonzero => 1 (0x00000001) or 0 (0x00000000)",
    );
}

fn load_at(address: &str, alignment: u32) -> String {
    let load = format!("%x = OpLoad %u32 %at Aligned {alignment}; PUT u32 %x");
    let outputs = outcome(&shader(1, &format!("{ADDRESSES}; {address}; {load}")));
    outputs.split(',').next().unwrap().to_owned()
}

#[test]
fn an_address_survives_arithmetic_that_keeps_its_carry() {
    let whole = |bytes| format!("%n = OpIAdd %u64 %a u64({bytes}); %at = OpConvertUToPtr %ptr %n");
    assert_eq!(load_at(&whole(16), 16), "77");
    assert_eq!(load_at(&whole(16), 32), "UB");
    assert_eq!(load_at(&whole(18), 4), "UB");
    assert_eq!(load_at(&whole(128), 128), "indeterminate");
    assert_eq!(load_at(&whole(1 << 20), 4), "UB");
    assert_eq!(load_at("%at = OpConvertUToPtr %ptr u64(0)", 4), "UB");
    let halves = |upper| {
        format!(
            "%sum = OpIAddCarry %pair %low u32(16); %l = OpCompositeExtract %u32 %sum 0
            %carry = OpCompositeExtract %u32 %sum 1; %h = OpIAdd %u32 %high %carry
            %n = OpCompositeConstruct %u32x2 %l {upper}; %at = OpBitcast %ptr %n"
        )
    };
    assert_eq!(load_at(&halves("%h"), 4), "77");
    assert_eq!(load_at(&halves("%high"), 4), "indeterminate");
}

#[test]
fn a_restrict_pointer_is_the_only_way_to_what_is_written() {
    let held = |promise| {
        format!(
            "%to_ptr = OpTypePointer Private %ptr; %held = OpVariable %to_ptr Private
            OpDecorate %held {promise}; OpStore %held %third; %at = OpLoad %ptr %held"
        )
    };
    assert_eq!(load_at(&held("AliasedPointer"), 4), "77");
    assert_eq!(load_at(&held("RestrictPointer"), 4), "indeterminate");
}

#[test]
fn a_variable_pointer_stays_within_its_array() {
    let before = "OpCapability VariablePointers
        %array = OpTypeArray %u32 u32(3); %to_array = OpTypePointer Workgroup %array
        %ptr = OpTypePointer Workgroup %u32; %shared = OpVariable %to_array Workgroup
        %null = OpConstantNull %ptr; %first = OpAccessChain %ptr %shared u32(0)
        OpStore %first u32(5); %last = OpPtrAccessChain %ptr %first i32(2)
        %end = OpPtrAccessChain %ptr %last i32(1); %back = OpPtrAccessChain %ptr %end i32(-3)";
    check_table(
        before,
        "OpLoad %u32 %back => 5
        OpLoad %u32 %end => UB
        OpLoad %u32 %null => UB
        OpPtrDiff %i32 %first %last => -2
        OpPtrEqual %bool %first %back => 1
        OpPtrEqual %bool %first %null => 0
        OpPtrNotEqual %bool %last %end => 1",
    );
    let past = format!("{before}; %past = OpPtrAccessChain %ptr %end i32(1); PUT u32 u32(1)");
    assert_eq!(outcome(&shader(1, &past)), "UB");
}

#[test]
fn unordered_float_sums_are_known_only_if_no_order_rounds() {
    let total = |start, step| {
        let body = format!(
            r#"OpCapability AtomicFloat32AddEXT; OpExtension "SPV_EXT_shader_atomic_float_add"
            %ptr = OpTypePointer Workgroup %f32; %sum = OpVariable %ptr Workgroup
            OpStore %sum f32({start}); OpControlBarrier u32(2) u32(2) u32(264)
            %old = OpAtomicFAddEXT %f32 %sum u32(2) u32(0) f32({step})
            OpControlBarrier u32(2) u32(2) u32(264); %x = OpLoad %f32 %sum; PUT f32 %x"#
        );
        outcome(&shader(2, &body))
    };
    assert_eq!(total("1.5", "0.25"), "2");
    assert_eq!(total("16777216", "1"), "unknown");
}

#[test]
fn under_the_memory_model_a_barrier_alone_shows_nothing() {
    let seen = |store, load, semantics| {
        let body = format!(
            "OpCapability VulkanMemoryModel
            %array = OpTypeArray %u32 u32(2); %to_array = OpTypePointer Workgroup %array
            %ptr = OpTypePointer Workgroup %u32; %shared = OpVariable %to_array Workgroup
            %other = OpBitwiseXor %u32 %index u32(1); %mine = OpAccessChain %ptr %shared %index
            %yours = OpAccessChain %ptr %shared %other; OpStore %mine u32(4) {store}
            OpControlBarrier u32(2) u32(2) u32({semantics})
            %x = OpLoad %u32 %yours {load}; PUT u32 %x"
        );
        outcome(&shader(2, &body))
    };
    let (shared, published) = ("NonPrivatePointer", 264 | 0x6000);
    let available = "NonPrivatePointer|MakePointerAvailable u32(2)";
    assert_eq!(seen(available, "NonPrivatePointer|MakePointerVisible u32(2)", 264), "4");
    assert_eq!(seen(shared, shared, published), "4");
    assert_eq!(seen(available, shared, 264), "indeterminate");
    assert_eq!(seen("", "", published), "indeterminate");
}

#[test]
fn workgroup_blocks_share_their_bytes() {
    check_table(
        r#"OpCapability WorkgroupMemoryExplicitLayoutKHR
        OpExtension "SPV_KHR_workgroup_memory_explicit_layout"
        %wide = OpTypeStruct %u64; OpDecorate %wide Block; OpMemberDecorate %wide 0 Offset 0
        %narrow = OpTypeStruct %u32 %u32; OpDecorate %narrow Block
        OpMemberDecorate %narrow 0 Offset 4; OpMemberDecorate %narrow 1 Offset 8
        %to_wide = OpTypePointer Workgroup %wide; %to_narrow = OpTypePointer Workgroup %narrow
        %one = OpVariable %to_wide Workgroup; %two = OpVariable %to_narrow Workgroup
        OpDecorate %one Aliased; OpDecorate %two Aliased
        %to_u64 = OpTypePointer Workgroup %u64; %to_u32 = OpTypePointer Workgroup %u32
        %whole = OpAccessChain %to_u64 %one u32(0); OpStore %whole u64(30064771073)
        %upper = OpAccessChain %to_u32 %two u32(0); %after = OpAccessChain %to_u32 %two u32(1)"#,
        "OpLoad %u32 %upper => 7
        OpLoad %u32 %after => undefined",
    );
}

#[test]
fn fast_math_flags_say_whether_infinities_are_preserved() {
    let is_infinite = |default, own| {
        let body = format!(
            r#"OpCapability FloatControls2; OpExtension "SPV_KHR_float_controls2"
            OpExecutionModeId %main FPFastMathDefault %f32 u32({default}); {own}
            %r = OpFOrdLessThan %bool f32(1) f32(0x1p+128)
            %n = OpSelect %u32 %r u32(1) u32(0); PUT u32 %n"#
        );
        outcome(&shader(1, &body)) == "1"
    };
    assert!(is_infinite(0, "") && is_infinite(0x70008, ""));
    assert!(!is_infinite(2, "") && !is_infinite(0, "OpDecorate %r FPFastMathMode NotInf"));
}
