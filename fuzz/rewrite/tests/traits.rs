//! What the traits of a module say.

use spvhunt_case::{Case, assemble};
use spvhunt_rewrite::traits;

#[test]
fn a_constant_stays_one_through_calls() {
    let words = assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %nullary = OpTypeFunction %void
        %binary = OpTypeFunction %uint %uint %uint
        %two = OpConstant %uint 2
        %pointer = OpTypePointer Private %uint
        %variable = OpVariable %pointer Private %two
        %helper = OpFunction %uint None %binary
        %first = OpFunctionParameter %uint
        %second = OpFunctionParameter %uint
        %body = OpLabel
        %product = OpIMul %uint %first %second
        %flipped = OpNot %uint %second
        OpReturnValue %flipped
        OpFunctionEnd
        %main = OpFunction %void None %nullary
        %entry = OpLabel
        %loaded = OpLoad %uint %variable
        %result = OpFunctionCall %uint %helper %loaded %two
        %sum = OpIAdd %uint %loaded %result
        OpReturn
        OpFunctionEnd"#,
    );
    let lines = traits(&Case::from_module(words.unwrap()).unwrap().module().unwrap());
    for line in [
        "OpIMul u32 <- u32:OpFunctionParameter, const u32:OpFunctionParameter #code",
        "OpIAdd u32 <- u32:OpLoad, const u32:OpFunctionCall #code",
    ] {
        assert!(lines.contains(line), "{line} is not in {lines:#?}");
    }
}
