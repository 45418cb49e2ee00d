//! Inputs and subjects that would take all of a user's time or memory.

use crate::support::{Ran, Sandbox};
use std::fs::File;
use std::process::Stdio;

const CASE: &str = "frexp-dvec4.spvasm";

#[test]
fn spirv_val_has_a_time_limit_in_every_command() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("corpus")).unwrap();
    sandbox.write("corpus/nested.spvasm", include_str!("../modules/nested-structs.spvasm"));
    for command in
        ["run", "compile", "reduce -o out.spv", "check --link", "fuzz --cases 1 --corpus"]
    {
        let input = if command.starts_with("fuzz") { "corpus" } else { "corpus/nested.spvasm" };
        let ran = sandbox.expect(2, &format!("{command} {input} --timeout 0.2"));
        assert!(ran.stderr.contains("takes over 0.2 s"), "{command}: {}", ran.stderr);
    }
}

/// If it did wait, this test would take an hour.
#[test]
fn sigterm_does_not_wait_for_a_hung_command() {
    for command in ["fuzz --jobs 1 --out hunt", "triage frexp-dvec4.spvasm --out hunt"] {
        let sandbox = Sandbox::new();
        // Its parent is the worker, whose parent is spvhunt.
        sandbox.script("hang", "kill -TERM $(cut -d ' ' -f 4 /proc/$PPID/stat); sleep 3600");
        sandbox.write(
            "spvhunt.toml",
            "[subject.mine]\ncommand = ['./hang', '{input}']\ntimeout = 3600",
        );
        sandbox.expect(0, &format!("{command} --subject mine"));
        assert!(sandbox.path("hunt/summary.json").exists() && sandbox.findings("hunt").is_empty());
    }
}

#[test]
fn too_little_memory_for_a_worker_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", "[subject.naga]\nmemory = 1");
    let ran = sandbox.expect(2, &format!("check {CASE} --subject naga"));
    assert!(ran.stderr.contains("at least 64"), "{}", ran.stderr);
}

#[test]
fn a_full_device_is_an_error_and_no_panic() {
    let (sandbox, full) = (Sandbox::new(), || Stdio::from(File::create("/dev/full").unwrap()));
    for command in ["faults", "run frexp-dvec4.spvasm", "check missing.spv --subject naga"] {
        let ran = Ran::of(sandbox.command(command).stdout(full()).stderr(full()));
        assert_eq!(ran.status, 2, "{command}");
    }
    let ran =
        Ran::of(sandbox.command("fuzz --subject reference --cases 1 --out hunt").stderr(full()));
    assert_eq!(ran.status, 0);
}

/// A compute shader whose `%main` runs `body`, and has `%at` for a place in a buffer.
#[cfg(feature = "llvm")]
fn shader(constants: &str, body: &str, functions: &str) -> String {
    format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1 OpDecorate %array ArrayStride 4 OpDecorate %block Block
         OpMemberDecorate %block 0 Offset 0 OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
         %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
         %array = OpTypeRuntimeArray %uint %block = OpTypeStruct %array %v0 = OpConstant %uint 0
         %to_block = OpTypePointer StorageBuffer %block %to_uint = OpTypePointer StorageBuffer %uint
         %buffer = OpVariable %to_block StorageBuffer %one = OpConstant %uint 1 {constants}
         %main = OpFunction %void None %signature %start = OpLabel {body} OpReturn OpFunctionEnd {functions}"
    )
}

#[cfg(feature = "llvm")]
#[test]
fn a_long_run_of_loads_and_stores_is_kept_from_llvms_optimiser() {
    // A buffer with no stated size has 256 words.
    let constants: String = (0..256).map(|n| format!("%c{n} = OpConstant %uint {n}\n")).collect();
    let step = |n| {
        format!(
            "%i{n} = OpBitwiseAnd %uint %v{n} %c255 %p{n} = OpAccessChain %to_uint %buffer %v0 %i{n}
             %v{0} = OpLoad %uint %p{n} %q{n} = OpAccessChain %to_uint %buffer %v0 %c{1}
             OpStore %q{n} %v{0}\n",
            n + 1,
            n % 256
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("long.spvasm", shader(&constants, &(0..500).map(step).collect::<String>(), ""));
    let ran = sandbox.expect(0, "compile long.spvasm");
    assert!(ran.stderr.contains("LLVM runs at -O0"), "{}", ran.stderr);
    // The others spill registers.
    assert!(ran.stdout.matches("buffer_store_dword").count() >= 500);
    let ran = sandbox.expect(0, "check long.spvasm --subject compiler --variant gfx1030-O2");
    assert!(ran.stdout.contains("1 pass"), "{}", ran.stdout);
}

#[cfg(feature = "llvm")]
#[test]
fn a_shader_of_over_2000_instructions_is_kept_from_llvms_optimiser() {
    let sandbox = Sandbox::new();
    for (steps, is_optimised) in [(900, true), (1100, false)] {
        let step = |n| {
            format!("%m{n} = OpIMul %uint %x{n} %x{n} %x{} = OpBitwiseXor %uint %m{n} %x0\n", n + 1)
        };
        let body = format!(
            "%at = OpAccessChain %to_uint %buffer %v0 %v0 %x0 = OpLoad %uint %at
             {} OpStore %at %x{steps}",
            (0..steps).map(step).collect::<String>()
        );
        sandbox.write("long.spvasm", shader("", &body, ""));
        let ran = sandbox.expect(0, "compile long.spvasm --emit llvm");
        assert_eq!(!ran.stderr.contains("-O0"), is_optimised, "{steps}: {}", ran.stderr);
    }
}

#[cfg(feature = "llvm")]
#[test]
fn calls_that_multiply_are_refused_before_llvm_sees_them() {
    let function = |n| {
        let body = match n {
            16 => "%at = OpAccessChain %to_uint %buffer %v0 %v0 %old = OpAtomicIAdd %uint %at %one %v0 %one".to_owned(),
            _ => format!("%a{n} = OpFunctionCall %void %f{0} %b{n} = OpFunctionCall %void %f{0}", n + 1),
        };
        format!(
            "%f{n} = OpFunction %void None %signature %l{n} = OpLabel {body} OpReturn OpFunctionEnd\n"
        )
    };
    let sandbox = Sandbox::new();
    let functions: String = (0..=16).map(function).collect();
    sandbox.write("calls.spvasm", shader("", "%r = OpFunctionCall %void %f0", &functions));
    let ran = sandbox.expect(1, "compile calls.spvasm");
    assert!(ran.stderr.contains("instructions for LLVM"), "{}", ran.stderr);
    let ran = sandbox.expect(0, "check calls.spvasm --subject compiler --variant gfx1030-O2");
    assert!(ran.stdout.contains("unsupported"), "{}", ran.stdout);
}
