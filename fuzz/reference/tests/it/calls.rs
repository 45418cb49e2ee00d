use crate::shader::{checked, outcome};

/// Outputs what `%callee` returns, which first stores 40000 through its first parameter.
fn call(decorations: &str, arguments: &str, returned: &str) -> String {
    outcome(&checked(&format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0 {decorations}
        %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt 32 1
        %one = OpConstant %int 1 %large = OpConstant %int 40000
        %out = OpTypePointer Output %int %private = OpTypePointer Private %int
        %takes_two = OpTypeFunction %int %private %private %colour = OpVariable %out Output
        %x = OpVariable %private Private %one %y = OpVariable %private Private %one
        %main = OpFunction %void None %signature %1 = OpLabel
        %2 = OpFunctionCall %int %callee {arguments} OpStore %colour %2 OpReturn OpFunctionEnd
        %callee = OpFunction %int None %takes_two
        %first = OpFunctionParameter %private %second = OpFunctionParameter %private
        %3 = OpLabel OpStore %first %large %4 = OpLoad %int {returned} OpReturnValue %4
        OpFunctionEnd"#
    )))
}

#[test]
fn a_parameter_may_have_only_declared_aliases() {
    let aliased = |other| format!("OpDecorate %first Aliased OpDecorate {other} Aliased");
    assert_eq!(call("", "%x %y", "%second"), "1");
    assert_eq!(call("", "%x %x", "%second"), "indeterminate");
    assert_eq!(call(&aliased("%second"), "%x %x", "%second"), "40000");
    assert_eq!(call("", "%x %y", "%x"), "indeterminate");
    assert_eq!(call(&aliased("%x"), "%x %y", "%x"), "40000");
}

#[test]
fn a_relaxed_function_returns_a_relaxed_value() {
    assert_eq!(call("", "%x %y", "%first"), "40000");
    let relaxed = "OpDecorate %callee RelaxedPrecision";
    assert_eq!(call(relaxed, "%x %y", "%first"), "possibly undefined");
}
