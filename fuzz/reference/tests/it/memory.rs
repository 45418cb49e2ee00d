use crate::shader::{checked, outcome, run, shader};

const SHARED: &str = "%array = OpTypeArray %u32 u32(2); %to_array = OpTypePointer Workgroup %array
    %to_word = OpTypePointer Workgroup %u32; %shared = OpVariable %to_array Workgroup
    %other = OpBitwiseXor %u32 %index u32(1); %first = OpAccessChain %to_word %shared u32(0)
    %mine = OpAccessChain %to_word %shared %index; %yours = OpAccessChain %to_word %shared %other";
const BARRIER: &str = "OpControlBarrier u32(2) u32(2) u32(264)";

fn pair(body: &str) -> String {
    outcome(&shader(2, &format!("{SHARED}; {}", body.replace("BARRIER", BARRIER))))
}

#[test]
fn sharing_needs_a_barrier_for_its_kind_of_memory() {
    let exchange = |between| {
        pair(&format!(
            "OpStore %mine %index; {between}; %seen = OpLoad %u32 %yours
            %sum = OpIAdd %u32 %seen %index; PUT u32 %sum"
        ))
    };
    assert_eq!(exchange("BARRIER"), "1");
    assert_eq!(exchange(""), "UB");
    assert_eq!(exchange("OpControlBarrier u32(2) u32(2) u32(72)"), "UB");
}

#[test]
fn stores_race_unless_they_agree() {
    assert_eq!(pair("PUT u32 u32(5)"), "5");
    assert_eq!(pair("PUT u32 %index"), "UB");
    assert_eq!(pair("%unwritten = OpLoad %u32 %mine; PUT u32 %unwritten"), "undefined");
}

#[test]
fn a_barrier_that_one_invocation_misses_is_undefined() {
    let body = "%c = OpIEqual %bool %index u32(0); OpSelectionMerge %end None
        OpBranchConditional %c %then %end; %then = OpLabel; BARRIER; OpBranch %end
        %end = OpLabel; PUT u32 u32(1)";
    assert_eq!(pair(body), "UB");
}

#[test]
fn unordered_atomics_are_known_only_where_they_commute() {
    let after = |atomics, put| {
        pair(&format!(
            "OpStore %mine u32(10); BARRIER; {atomics}; BARRIER
            %last = OpAtomicLoad %u32 %first u32(2) u32(0); PUT u32 {put}"
        ))
    };
    let add = "%old = OpAtomicIAdd %u32 %first u32(2) u32(0) u32(3)";
    assert_eq!(after(add.to_owned(), "%last"), "16");
    assert_eq!(after(add.to_owned(), "%old"), "unknown");
    assert_eq!(after(add.replace("%first", "%mine"), "%old"), "10");
    let max = "%max = OpAtomicUMax %u32 %first u32(2) u32(0) u32(14)";
    assert_eq!(after(format!("{add}; {max}"), "%last"), "unknown");
    assert_eq!(after("OpAtomicStore %first u32(2) u32(0) %index".to_owned(), "%last"), "unknown");
}

#[test]
fn an_index_out_of_bounds_is_undefined_even_unused() {
    assert_eq!(pair("%past = OpAccessChain %to_word %shared u32(2); PUT u32 u32(1)"), "UB");
}

#[test]
fn a_written_binding_may_have_only_declared_aliases() {
    let aliased = |decorations| {
        let body = format!(
            "%s = OpTypeStruct %u32; OpDecorate %s Block; OpMemberDecorate %s 0 Offset 0
            %to_s = OpTypePointer StorageBuffer %s; %twin = OpVariable %to_s StorageBuffer
            OpDecorate %twin DescriptorSet 0; OpDecorate %twin Binding 9; {decorations}
            PUT u32 u32(7); %all = OpLoad %s %twin; %x = OpCompositeExtract %u32 %all 0; PUT u32 %x"
        );
        outcome(&shader(1, &body))
    };
    assert_eq!(aliased(""), "indeterminate");
    assert_eq!(aliased("OpDecorate %twin Aliased; OpDecorate %out Aliased"), "7, 7");
}

#[test]
fn matrices_follow_their_layout() {
    let column = |order| {
        let body = format!(
            "%mat = OpTypeMatrix %f32x2 2; %s = OpTypeStruct %mat; OpDecorate %s Block
            OpMemberDecorate %s 0 Offset 0; OpMemberDecorate %s 0 MatrixStride 16
            OpMemberDecorate %s 0 {order}; %to_s = OpTypePointer PushConstant %s
            %to_column = OpTypePointer PushConstant %f32x2; %push = OpVariable %to_s PushConstant
            %p = OpAccessChain %to_column %push u32(0) u32(1); %c = OpLoad %f32x2 %p; PUT f32x2 %c"
        );
        let mut case = shader(1, &body);
        case.inputs.push_constants = (0..8u8).flat_map(|n| f32::from(n).to_le_bytes()).collect();
        outcome(&case)
    };
    assert_eq!(column("ColMajor"), "4, 5");
    assert_eq!(column("RowMajor"), "1, 5");
}

#[test]
fn an_array_of_push_constants_takes_only_uniform_indices() {
    let indexed_by = |index| {
        run(&checked(&format!(
            r#"OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" %own
            OpExecutionMode %main LocalSize 2 1 1
            OpDecorate %own BuiltIn LocalInvocationIndex
            OpDecorate %pair ArrayStride 4 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
            %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
            %zero = OpConstant %uint 0 %two = OpConstant %uint 2 %pair = OpTypeArray %uint %two
            %block = OpTypeStruct %pair %to_block = OpTypePointer PushConstant %block
            %to_uint = OpTypePointer PushConstant %uint %in = OpTypePointer Input %uint
            %pushed = OpVariable %to_block PushConstant %own = OpVariable %in Input
            %main = OpFunction %void None %signature %1 = OpLabel
            %varying = OpLoad %uint %own %uniform = OpUDiv %uint %varying %two
            %2 = OpAccessChain %to_uint %pushed %zero {index} %3 = OpLoad %uint %2
            OpReturn OpFunctionEnd"#
        )))
    };
    assert!(indexed_by("%uniform").is_ok());
    assert!(indexed_by("%varying").err().unwrap().to_string().contains("dynamically uniform"));
}
