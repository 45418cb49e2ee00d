//! One bug is one finding, however it shows, and two bugs are two.

use crate::support::Sandbox;

/// Stores `%result`, of type `%uint`, which `body` computes from `%x`: all ones, as a `%uint`.
pub(crate) fn storing(body: &str) -> String {
    format!(
        r#"OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %int = OpTypeInt 32 1
        %float = OpTypeFloat 32
        %v2 = OpTypeVector %float 2
        %v3 = OpTypeVector %float 3
        %matrix = OpTypeMatrix %v2 3
        %pair = OpConstantNull %v2
        %triple = OpConstantNull %v3
        %block = OpTypeStruct %uint
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_block StorageBuffer
        %zero = OpConstant %uint 0
        %two = OpConstant %uint 2
        %x = OpConstant %uint 0xffffffff
        %big = OpConstant %int 0x7ffffffd
        %seven = OpConstant %int 7
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %place = OpAccessChain %to_uint %buffer %zero
        {body}
        OpStore %place %result
        OpReturn
        OpFunctionEnd"#
    )
}

fn signatures_on_naga(bodies: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("bugs")).unwrap();
    for (index, body) in bodies.iter().enumerate() {
        sandbox.write(&format!("bugs/{index}.spvasm"), storing(body));
    }
    sandbox.expect(0, "triage bugs --subject naga --out hunt");
    let findings = sandbox.findings("hunt").into_iter();
    findings.map(|(_, finding)| finding["signature"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_mistyped_value_is_one_bug_whatever_uses_it() {
    let product = "%product = OpOuterProduct %matrix %pair %triple %result = OpCopyObject %uint %x";
    let bodies = [
        format!("{product} %used = OpCompositeExtract %float %product 2 0"),
        format!("{product} %used = OpCompositeInsert %matrix %pair %product 2"),
    ];
    assert_eq!(
        signatures_on_naga(&bodies.each_ref().map(String::as_str)),
        ["rejected: validation after spv-in: a type error, with OpOuterProduct"]
    );
}

#[test]
fn overlooked_signedness_is_one_bug_whatever_the_opcode() {
    let wrong = [
        "%result = OpSDiv %uint %x %two",
        "%result = OpShiftRightArithmetic %uint %x %two",
        "%result = OpExtInst %uint %glsl SMax %x %two",
    ];
    assert_eq!(
        signatures_on_naga(&wrong),
        ["wrong-result: mismatch in spv-in or spv-out, with mixed signedness"]
    );
    let refused = [
        "%result = OpExtInst %uint %glsl UMin %x %seven",
        "%result = OpExtInst %uint %glsl FindSMsb %seven",
    ];
    assert_eq!(
        signatures_on_naga(&refused),
        ["rejected: validation after spv-in: a type error, with mixed signedness"]
    );
}

#[test]
fn a_bug_that_casts_do_not_cure_is_not_put_down_to_signedness() {
    let signatures =
        signatures_on_naga(&["%rest = OpSMod %int %big %seven %result = OpBitcast %uint %rest"]);
    assert!(
        signatures.iter().any(|signature| signature.ends_with("with OpSMod")),
        "{signatures:?}"
    );
}
