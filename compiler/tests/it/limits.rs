//! Modules that would overflow the stack or exhaust memory are refused by name.

use crate::support::module;
use spvhunt_compiler::{Error, Options, lower};

/// `%main` has `body` as its first block's instructions, and is followed by `functions`.
fn compile(globals: &str, body: &str, functions: &str) -> Result<(), Error> {
    let text = format!(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid
         %signature = OpTypeFunction %void
         %bool = OpTypeBool
         %true = OpConstantTrue %bool
         %t0 = OpTypeInt 32 0
         %one = OpConstant %t0 1
         %huge = OpConstant %t0 2000000000
         {globals}
         %main = OpFunction %void None %signature
         %entry = OpLabel
         {body}
         OpReturn
         OpFunctionEnd
         {functions}"
    );
    let mut options = Options::default();
    options.optimise = false;
    lower(&module(&text), &options, &mut ()).map(drop)
}

fn repeat(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|n| line(n, n + 1) + "\n").collect()
}

#[track_caller]
fn assert_over(result: Result<(), Error>, wanted: &str) {
    assert!(
        matches!(result, Err(Error::Limit { what, .. }) if what.contains(wanted)),
        "{result:?}"
    );
}

#[test]
fn nested_control_flow() {
    let nest = |depth| {
        let open = repeat(depth, |n, _| {
            format!(
                "OpSelectionMerge %m{n} None OpBranchConditional %true %in{n} %m{n} %in{n} = OpLabel"
            )
        });
        let close = repeat(depth, |_, n| format!("OpBranch %m{0} %m{0} = OpLabel", depth - n));
        compile("", &(open + &close), "")
    };
    nest(256).unwrap();
    assert_over(nest(257), "nested control flow");
    assert_over(nest(20_000), "nested control flow");
}

#[test]
fn long_and_exponential_call_chains() {
    let chain = |length, fan_out| {
        let functions = repeat(length, |n, next| {
            let count = if next < length { fan_out } else { 0 };
            let calls = repeat(count, |k, _| format!("%r{n}_{k} = OpFunctionCall %void %f{next}"));
            format!(
                "%f{n} = OpFunction %void None %signature %l{n} = OpLabel {calls} OpReturn OpFunctionEnd"
            )
        });
        compile("", "%r = OpFunctionCall %void %f0", &functions)
    };
    chain(256, 1).unwrap();
    assert_over(chain(257, 1), "nested calls");
    assert_over(chain(20_000, 1), "nested calls");
    assert_over(chain(100, 2), "instructions");
}

#[test]
fn recursion_is_invalid() {
    let result = compile("", "%r = OpFunctionCall %void %main", "");
    assert!(matches!(result, Err(Error::Invalid(_))), "{result:?}");
}

/// Copies a private variable of type `%t{last}` to itself.
fn copy_variable(types: &str, last: usize) -> Result<(), Error> {
    let globals = format!("{types} %p = OpTypePointer Private %t{last} %v = OpVariable %p Private");
    compile(&globals, "OpCopyMemory %v %v", "")
}

#[test]
fn deep_and_exponential_types() {
    let arrays = |depth| repeat(depth, |n, next| format!("%t{next} = OpTypeArray %t{n} %one"));
    copy_variable(&arrays(254), 254).unwrap();
    assert_over(copy_variable(&arrays(20_000), 20_000), "nested types");
    let pairs = repeat(60, |n, next| format!("%t{next} = OpTypeStruct %t{n} %t{n}"));
    assert_over(copy_variable(&pairs, 60), "members in a type");
}

#[test]
fn huge_arrays() {
    let array = "%t1 = OpTypeArray %t0 %huge";
    assert_over(copy_variable(array, 1), "scalars in one value");
    for (class, what) in [("Private", "private memory"), ("Workgroup", "workgroup memory")] {
        let globals = format!(
            "{array} %p = OpTypePointer {class} %t1 %q = OpTypePointer {class} %t0 %v = OpVariable %p {class}"
        );
        assert_over(compile(&globals, "%e = OpAccessChain %q %v %one OpStore %e %one", ""), what);
    }
}

#[test]
fn an_unsupported_feature_is_named_only_if_it_is_used() {
    let globals =
        "%query = OpTypeRayQueryKHR %p = OpTypePointer Private %query %v = OpVariable %p Private";
    compile(globals, "", "").unwrap();
    let error = compile(globals, "%copy = OpCopyObject %p %v", "").unwrap_err();
    assert_eq!(error, Error::Unsupported("RayQueryKHR (OpTypeRayQueryKHR)".to_owned()));
}

#[test]
fn an_atomic_on_a_vector_is_unsupported() {
    let globals = "%half = OpTypeFloat 16 %pair = OpTypeVector %half 2 %zeros = OpConstantNull %pair
        %relaxed = OpConstant %t0 0 %p = OpTypePointer Workgroup %pair %v = OpVariable %p Workgroup";
    let result = compile(globals, "%old = OpAtomicExchange %pair %v %one %relaxed %zeros", "");
    assert_eq!(result, Err(Error::Unsupported("AtomicFloat16VectorNV".to_owned())));
}
