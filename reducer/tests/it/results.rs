//! How small results get, and what they must keep.

use crate::{from_text, has_all, load, reduce_keeping, text};
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Case, Pipeline};
use spvhunt_reducer::Reducer;

#[test]
fn results_are_as_small_as_their_goal_allows() {
    let goals: &[(&str, &[&str], usize)] = &[
        ("frexp-dvec4", &["FrexpStruct", "OpTypeFloat 64"], 16),
        ("patch-vertices", &["PatchVertices", "OpLoad"], 15),
        ("same-module", &["OpEmitVertex"], 14),
        ("same-module", &["OpIEqual"], 13),
        ("sampled-image", &["OpImageSample"], 21),
        ("sampled-image", &["OpImageFetch"], 21),
        ("unroll-phi-in-body", &["Unroll"], 18),
    ];
    for &(name, needles, most) in goals {
        let reduced = reduce_keeping(&load(name), needles);
        assert!(reduced.instruction_count() <= most, "{name}:\n{}", text(&reduced));
        assert_eq!(text(&reduced).matches("OpEntryPoint").count(), 1);
    }
}

#[test]
fn pipelines_and_inputs_follow_the_module() {
    let reduced = reduce_keeping(&load("sampled-image"), &["OpImageSample"]);
    let module = reduced.module().unwrap();
    let reflection = Reflection::new(&module, &reduced.inputs.specialisation);
    let declared: Vec<_> = reflection.resources().iter().map(|each| each.binding).collect();
    let bound: Vec<_> = reduced.inputs.resources.keys().map(|each| each.binding).collect();
    assert_eq!((declared.len(), &declared), (1, &bound));
    let [Pipeline::Graphics { stages, attributes, .. }] = &reduced.pipelines[..] else {
        panic!("{:?}", reduced.pipelines)
    };
    assert!(reflection.entry_point(stages[0].stage, &stages[0].entry).is_some());
    assert!(attributes.is_empty());
}

#[test]
fn what_vulkan_requires_stays() {
    let control = reduce_keeping(
        &load("patch-vertices"),
        &["OpEntryPoint TessellationControl", "OpStore", "Location"],
    );
    assert!(has_all(&control, &["OutputVertices", " Patch"]), "{}", text(&control));
    let evaluation = reduce_keeping(&load("same-module"), &["OpEntryPoint TessellationEvaluation"]);
    assert!(has_all(&evaluation, &["Triangles"]), "{}", text(&evaluation));
}

#[test]
fn an_input_keeps_the_output_that_feeds_it() {
    let reads_in_fragment = |_, case: &Case| {
        let module = case.module().unwrap();
        let reflection = Reflection::new(&module, &case.inputs.specialisation);
        let entries = reflection.entry_points();
        let last = entries.iter().find(|entry| entry.stage == spvhunt_case::Stage::Fragment);
        let inputs = last.map(|entry| reflection.interface(entry)).unwrap_or_default();
        has_all(case, &["OpEntryPoint Vertex"])
            && inputs.iter().any(|each| each.direction == spvhunt_case::reflect::Direction::Input)
    };
    let reduced = Reducer::new().run(&load("same-module"), &reads_in_fragment).unwrap().case;
    assert!(has_all(&reduced, &["OpTypePointer Output"]), "{}", text(&reduced));
}

#[test]
fn a_built_in_keeps_its_type_and_stage() {
    let reduced = reduce_keeping(&load("same-module"), &["BuiltIn ClipDistance"]);
    assert!(
        has_all(&reduced, &["OpTypeArray %float", "OpCapability Shader"]),
        "{}",
        text(&reduced)
    );
    let reduced = reduce_keeping(&load("patch-vertices"), &["%gl_PatchVerticesIn\n", "OpTypeInt"]);
    assert!(!has_all(&reduced, &["OpEntryPoint Vertex"]), "{}", text(&reduced));
}

#[test]
fn a_loop_keeps_a_way_out() {
    let reduced = reduce_keeping(&load("unroll-phi-in-body"), &["OpLoopMerge"]);
    assert!(has_all(&reduced, &["OpReturn"]), "{}", text(&reduced));
}

/// A compute shader with `%x` and `%c`, whose first block ends in `body`.
fn compute(head: &str, body: &str) -> Case {
    from_text(&format!(
        r#"; Version: 1.6
        OpCapability Shader
        {head}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Input %uint
        %index = OpVariable %pointer Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %x = OpLoad %uint %index
        %c = OpIEqual %bool %x %x
        {body}
        OpReturn
        OpFunctionEnd"#
    ))
}

#[test]
fn a_dead_default_does_not_excuse_an_endless_loop() {
    let body = "OpSelectionMerge %before None
        OpSwitch %x %dead 0 %before
        %dead = OpLabel
        OpUnreachable
        %before = OpLabel
        OpBranch %header
        %header = OpLabel
        OpLoopMerge %after %header None
        OpBranchConditional %c %after %header
        %after = OpLabel";
    let can_return = |_, case: &Case| {
        assert!(has_all(case, &["OpReturn"]), "{}", text(case));
        has_all(case, &["OpSwitch", "OpUnreachable", "OpLoopMerge"])
    };
    Reducer::new().run(&compute("", body), &can_return).unwrap();
}

#[test]
fn a_member_does_not_take_over_an_offset_from_a_group() {
    let case = from_text(
        r#"; Version: 1.3
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 1 Offset 64
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %group Offset 0
        %group = OpDecorationGroup
        OpGroupMemberDecorate %group %block 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %block = OpTypeStruct %uint %uint
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %second = OpAccessChain %to_uint %buffer %one
        OpStore %second %one
        OpReturn
        OpFunctionEnd"#,
    );
    let reduced =
        reduce_keeping(&case, &["OpGroupMemberDecorate", "Offset 0", "Offset 64", "OpStore"]);
    assert!(!text(&reduced).contains(" 0 Offset 64"), "{}", text(&reduced));
}

#[test]
fn a_dot_product_keeps_the_capability_of_its_operands() {
    let head = "OpCapability DotProduct OpCapability DotProductInput4x8BitPacked";
    let case = compute(head, "%dot = OpUDot %uint %x %x PackedVectorFormat4x8Bit");
    let reduced = reduce_keeping(&case, &["OpUDot"]);
    assert!(has_all(&reduced, &["DotProductInput4x8BitPacked"]), "{}", text(&reduced));
}

#[test]
fn the_entry_point_that_runs_outlasts_one_that_does_not() {
    let listed = r#"OpEntryPoint GLCompute %1 "main""#;
    let mut case = compute("", "");
    let both = text(&case).replace(
        listed,
        &format!("OpEntryPoint GLCompute %1 \"idle\" %gl_LocalInvocationIndex\n{listed}"),
    );
    case.words = from_text(&both).words;
    assert!(has_all(&case, &["idle"]));
    let still_runs = |_, case: &Case| {
        assert!(!case.pipelines.is_empty(), "{}", text(case));
        has_all(case, &["OpIEqual"])
    };
    Reducer::new().run(&case, &still_runs).unwrap();
}

#[test]
fn a_specialisation_operation_keeps_operands_that_fit_it() {
    let constants = "%pair = OpTypeVector %uint 2
        %flags = OpTypeVector %bool 2
        %one = OpSpecConstant %uint 1
        %ones = OpSpecConstantComposite %pair %one %one
        %differ = OpSpecConstantOp %flags INotEqual %ones %ones
        %pointer =";
    let case = from_text(
        &text(&compute("", ""))
            .replace("%_ptr_Input_uint =", constants)
            .replace("%_ptr_Input_uint", "%pointer"),
    );
    let is_well_typed = |_, case: &Case| {
        let has_it = has_all(case, &["INotEqual"]);
        let is_vector = has_all(case, &["OpSpecConstantOp %v2bool"]);
        assert!(!has_it || is_vector == has_all(case, &["%v2uint"]), "{}", text(case));
        has_it
    };
    Reducer::new().run(&case, &is_well_typed).unwrap();
}

#[test]
fn clip_distances_stay_an_array_for_each_vertex() {
    let case = from_text(
        r#"OpCapability Tessellation
        OpCapability ClipDistance
        OpMemoryModel Logical GLSL450
        OpEntryPoint TessellationControl %main "main" %distances
        OpExecutionMode %main OutputVertices 1
        OpDecorate %distances BuiltIn ClipDistance
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %four = OpConstant %uint 4
        %planes = OpTypeArray %float %four
        %vertices = OpTypeArray %planes %four
        %pointer = OpTypePointer Input %vertices
        %element = OpTypePointer Input %float
        %distances = OpVariable %pointer Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %place = OpAccessChain %element %distances %zero %zero
        %distance = OpLoad %float %place
        OpReturn
        OpFunctionEnd"#,
    );
    let reduced = reduce_keeping(&case, &["TessellationControl", "BuiltIn ClipDistance", "OpLoad"]);
    assert_eq!(text(&reduced).matches("OpTypeArray").count(), 2, "{}", text(&reduced));
}

#[test]
fn a_matrix_is_row_major_only_if_that_matters() {
    let case = from_text(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main"
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 0 RowMajor OpMemberDecorate %block 0 MatrixStride 8
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %float = OpTypeFloat 32
        %column = OpTypeVector %float 2 %matrix = OpTypeMatrix %column 2
        %block = OpTypeStruct %matrix %pointer = OpTypePointer StorageBuffer %block
        %buffer = OpVariable %pointer StorageBuffer %null = OpConstantNull %block
        %main = OpFunction %void None %signature %entry = OpLabel
        OpStore %buffer %null OpReturn OpFunctionEnd"#,
    );
    let reduced = |kept| text(&reduce_keeping(&case, &["OpStore", "StorageBuffer", kept]));
    assert!(reduced("MatrixStride").contains("ColMajor"));
    assert!(!reduced("RowMajor").contains("ColMajor"));
}

#[test]
fn an_invocation_that_matters_becomes_a_constant() {
    let case = from_text(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index
        OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Input %uint %index = OpVariable %pointer Input
        %main = OpFunction %void None %signature %entry = OpLabel
        %own = OpLoad %uint %index %square = OpIMul %uint %own %own OpReturn OpFunctionEnd"#,
    );
    let squares_five = |_, case: &Case| {
        has_all(case, &["OpIMul %uint %uint_5 %uint_5"])
            || has_all(case, &["OpIMul", "OpLoad %uint %gl_LocalInvocationIndex", "LocalSize 8"])
    };
    let reduced = Reducer::new().run(&case, &squares_five).unwrap().case;
    assert!(has_all(&reduced, &["%uint_5", "LocalSize 1 1 1"]), "{}", text(&reduced));
}
