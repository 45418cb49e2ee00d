//! Machine code in the simulator, through the command.
#![cfg(feature = "llvm")]

use crate::support::Sandbox;
use spvhunt_case::{Feature, FeatureSet};
use spvhunt_generator::generate_seeded;

const NAN_SELECT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/regressions/llvm-select-equal-nan.spvasm");
const GPUS: [&str; 4] = ["gfx900", "gfx1030", "gfx1100", "gfx1200"];

/// A divergent branch, a private array and a signed shift.
const SHADER: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer B { int v[64]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    int own[400], sum = 0;
    for (int n = 0; n < 400; n++) own[n] = v[n & 3] - n;
    if (i > 1) { sum = own[399 - i] >> i; v[i + 8] = sum; }
    v[i + 4] = sum + 1;
}";

#[test]
fn a_miscompilation_is_charged_to_llvm_with_its_evidence() {
    let sandbox = Sandbox::new();
    for subject in ["compiler", "llc"] {
        let ran =
            sandbox.expect(1, &format!("check '{NAN_SELECT}' --subject {subject} --gpu gfx1100"));
        assert!(ran.stdout.contains("wrong-result") && ran.stdout.contains("simulated gfx1100"));
    }
    sandbox.expect(
        0,
        &format!("triage '{NAN_SELECT}' --subject compiler --gpu gfx1100 --no-known --out hunt"),
    );
    let (folder, finding) = sandbox.findings("hunt").remove(0);
    assert!(finding["culprit"].as_str().unwrap().starts_with("LLVM's"), "{finding}");
    let file = |name| sandbox.read(&format!("{folder}/{name}"));
    assert!(file("simulated-trace.txt").contains("v_cndmask_b32"));
    assert!(file("lit-test.ll").contains("; CHECK: v_cndmask_b32"));
    assert!(file("reduced.amber").contains("EXPECT"));
    assert!(file("report.md").contains("llvm/llvm-project"));
}

#[test]
fn each_fault_in_the_machine_code_shows_as_what_it_is() {
    let sandbox = Sandbox::new();
    sandbox.glslang("shader.comp", SHADER);
    let check = "check shader.comp.spv --subject compiler --variant";
    for gpu in GPUS {
        assert!(sandbox.expect(0, &format!("{check} {gpu}-O2")).stdout.contains("6 of 6"));
    }
    for (fault, variant, message) in [
        ("drop-wait", "gfx900-O2", "before its load was waited for"),
        ("drop-wait", "gfx1200-O2", "before its load was waited for"),
        ("too-few-registers", "gfx900-O2", "beyond the declared count"),
        ("half-the-scratch", "gfx1030-O2", "outside every allocation"),
        ("half-the-scratch", "gfx1100-O2", "outside every allocation"),
        ("drop-exec-restore", "gfx1030-O2", "should be"),
        ("shift-loses-sign", "gfx1100-O2", "should be"),
    ] {
        let ran = sandbox.expect(1, &format!("{check} {variant} --inject {fault}"));
        assert!(ran.stdout.contains(message), "{fault}: {}", ran.stdout);
    }
}

#[test]
fn the_fraction_of_a_rounded_product_is_below_one() {
    let sandbox = Sandbox::new();
    for fraction in ["fract(x * x)", "modf(x * x, whole)"] {
        let source = format!(
            "#version 450
            layout(local_size_x = 4) in;
            layout(binding = 0) buffer B {{ float r[4]; }};
            void main() {{
                float whole, x = float(gl_LocalInvocationIndex * 16 + 150515712);
                r[gl_LocalInvocationIndex] = {fraction};
            }}"
        );
        sandbox.glslang("a.comp", &source);
        let ran = sandbox.expect(0, "check a.comp.spv --subject compiler --variant gfx1100-O2");
        assert!(ran.stdout.contains("4 of 4"), "{fraction}: {}", ran.stdout);
    }
}

#[test]
fn an_output_that_depends_on_garbage_names_the_register() {
    let sandbox = Sandbox::new();
    let source =
        "layout(binding = 0) buffer B { ivec4 v; }; void main() { v = ivec4(1, 2, 3, 0); }";
    sandbox.glslang("zero.comp", &format!("#version 450\n{source}"));
    let ran = sandbox.expect(
        1,
        "check zero.comp.spv --subject compiler --variant gfx1030-O2 --inject drop-zeroing",
    );
    assert!(ran.stdout.contains("depends on v3, which was never written"), "{}", ran.stdout);
}

#[test]
fn every_stage_of_generated_cases_runs_on_each_generation() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "gen --seed 2 --count 8 --out cases");
    for (gpu, level) in GPUS.into_iter().zip(["O0", "O2"].into_iter().cycle()) {
        let ran = sandbox
            .expect(0, &format!("check cases --subject compiler --variant {gpu}-{level} --json"));
        let is_compared =
            |line: &&serde_json::Value| line["verdict"] == "pass" && line["compared"] != 0;
        assert!(ran.json_lines().iter().filter(is_compared).count() >= 7, "{}", ran.stdout);
    }
}

#[test]
fn a_pass_says_what_was_only_compiled_and_a_trace_what_was_written() {
    let sandbox = Sandbox::new();
    let ran =
        sandbox.expect(0, &format!("check '{NAN_SELECT}' --subject compiler --variant gfx803-O0"));
    assert!(ran.stdout.contains("gfx803-O0 was only compiled"), "{}", ran.stdout);
    let trace = format!("run '{NAN_SELECT}' --subject compiler --trace --gpu");
    let ran = sandbox.expect(0, &format!("{trace} gfx1100"));
    assert!(
        ran.stdout
            .lines()
            .any(|line| line.contains("buffer_load") && line.contains("= 0x7fc00000"))
    );
    assert!(sandbox.expect(2, &format!("{trace} gfx803")).stderr.contains("simulated nothing"));
}

/// A vertex stage with these modes, whose `%r` goes to a fragment stage that shows it.
fn draw_of(modes: &str, ty: &str, body: &str) -> String {
    format!(
        r#"; Version: 1.4
        OpCapability Shader OpCapability Float16 OpCapability RoundingModeRTZ
        OpCapability DenormFlushToZero OpCapability StorageInputOutput16
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %given
        OpEntryPoint Fragment %show "main" %taken %colour
        OpExecutionMode %show OriginUpperLeft
        {modes}
        OpDecorate %given Location 0 OpDecorate %taken Location 0 OpDecorate %colour Location 0
        %void = OpTypeVoid %signature = OpTypeFunction %void
        %f16 = OpTypeFloat 16 %f32 = OpTypeFloat 32 %i32 = OpTypeInt 32 1
        %large = OpConstant %i32 32767 %tiny = OpConstant %f32 0x1p-127 %one = OpConstant %f32 1
        %ones = OpConstant %i32 -1
        %to_output = OpTypePointer Output %{ty} %to_input = OpTypePointer Input %{ty}
        %given = OpVariable %to_output Output %taken = OpVariable %to_input Input
        %colour = OpVariable %to_output Output
        %main = OpFunction %void None %signature %a = OpLabel
        %r = {body} OpStore %given %r OpReturn OpFunctionEnd
        %show = OpFunction %void None %signature %b = OpLabel
        %value = OpLoad %{ty} %taken OpStore %colour %value OpReturn OpFunctionEnd"#
    )
}

#[test]
fn a_denormal_that_a_function_only_picks_is_flushed() {
    let sandbox = Sandbox::new();
    for call in ["NMin %tiny %nan", "NMax %nan %tiny", "FaceForward %tiny %one %minus_one"] {
        let module = format!(
            r#"; Version: 1.4
            OpCapability Shader OpCapability DenormFlushToZero OpCapability FloatControls2
            OpExtension "SPV_KHR_float_controls2" %glsl = OpExtInstImport "GLSL.std.450"
            OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main "main" %colour
            OpExecutionMode %main OriginUpperLeft OpExecutionMode %main DenormFlushToZero 32
            OpExecutionModeId %main FPFastMathDefault %f32 %none OpDecorate %colour Location 0
            %void = OpTypeVoid %signature = OpTypeFunction %void
            %f32 = OpTypeFloat 32 %u32 = OpTypeInt 32 0 %none = OpConstant %u32 0
            %tiny = OpConstant %f32 0x1p-136 %nan = OpConstant %f32 0x1.8p+128
            %one = OpConstant %f32 1 %minus_one = OpConstant %f32 -1
            %to_output = OpTypePointer Output %u32 %colour = OpVariable %to_output Output
            %main = OpFunction %void None %signature %entry = OpLabel
            %r = OpExtInst %f32 %glsl {call} %bits = OpBitcast %u32 %r
            OpStore %colour %bits OpReturn OpFunctionEnd"#
        );
        sandbox.write("a.spvasm", &module);
        let ran = sandbox.expect(0, "run a.spvasm --subject compiler --gpu gfx1100");
        assert!(ran.stdout.contains("(0x00000000)"), "{call}: {}", ran.stdout);
    }
}

#[test]
fn float_controls_hold_for_constants_and_an_interpolation_may_flush() {
    let sandbox = Sandbox::new();
    let flushing = "OpExecutionMode %main DenormFlushToZero 32 OpDecorate %r NoContraction";
    for module in [
        draw_of("OpExecutionMode %main RoundingModeRTZ 16", "f16", "OpConvertSToF %f16 %large"),
        draw_of("OpExecutionMode %main RoundingModeRTZ 32", "f32", "OpConvertUToF %f32 %ones"),
        draw_of(flushing, "f32", "OpFDiv %f32 %tiny %one"),
        draw_of("", "f32", "OpCopyObject %f32 %tiny"),
    ] {
        sandbox.write("draw.spvasm", &module);
        for variant in ["gfx900-O0", "gfx1100-O2"] {
            let options = format!("--json --subject compiler --variant={variant}");
            let line =
                sandbox.expect(0, &format!("check draw.spvasm {options}")).json_lines().remove(0);
            assert!(line["verdict"] == "pass" && line["compared"] != 0, "{line}\n{module}");
        }
    }
}

#[test]
fn generated_register_pressure_makes_llvm_spill() {
    let sandbox = Sandbox::new();
    let allowed = FeatureSet::from_iter([Feature::Compute, Feature::RegisterPressure]);
    let cases = (0..2000).map(|index| generate_seeded(1, index, allowed));
    let mut crowded = cases.filter(|it| it.features.contains(Feature::RegisterPressure)).take(30);
    assert!(crowded.any(|generated| {
        generated.case.save(&sandbox.path("crowded.spv")).unwrap();
        let ran = sandbox.expect(0, "compile crowded.spv --gpu gfx1100 --emit asm");
        ran.stdout.contains("scratch_store")
    }));
}
