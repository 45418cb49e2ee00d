use crate::generated::cases;
use crate::shader::{OUTPUTS, checked, run, shader};
use spvhunt_case::{
    Bounds, Case, Descriptor, Expectation, Expected, FileError, Observed, Pipeline, Rasteriser,
};
use spvhunt_reference::DeviceClaims;
use std::path::Path;

/// Doubles the float at each invocation's index.
const SHADER: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 4 1 1
OpDecorate %id BuiltIn LocalInvocationIndex OpDecorate %factor SpecId 0
OpDecorate %array ArrayStride 4 OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 1
%void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
%array = OpTypeRuntimeArray %float %block = OpTypeStruct %array %zero = OpConstant %uint 0
%factor = OpSpecConstant %float 2 %to_block = OpTypePointer Uniform %block
%to_float = OpTypePointer Uniform %float %to_id = OpTypePointer Input %uint
%buffer = OpVariable %to_block Uniform %id = OpVariable %to_id Input
%main = OpFunction %void None %signature %1 = OpLabel %2 = OpLoad %uint %id
%3 = OpAccessChain %to_float %buffer %zero %2 %4 = OpLoad %float %3
%5 = OpFMul %float %4 %factor OpStore %3 %5 OpReturn OpFunctionEnd"#;
const SERIES: &str = "BUFFER b DATA_TYPE float SIZE 4 SERIES_FROM 1 INC_BY 0.5";

fn load(text: &str) -> Result<Case, FileError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data.txt"), "# two rows\n1 2\n0x3 4.0\n").unwrap();
    let path = folder.path().join("a test.AMBER");
    std::fs::write(&path, text).unwrap();
    Case::load(&path)
}

/// `commands` start on line 24.
fn script(buffer: &str, attach: &str, commands: &str) -> String {
    format!(
        "#!amber\nSHADER compute s SPIRV-ASM\n{SHADER}\nEND\n{buffer}\nPIPELINE compute p\n\
         ATTACH s {attach}\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\n{commands}"
    )
}

/// How many claims are compared and how many fail.
fn score(case: &Case) -> (usize, usize) {
    let comparison = run(case).unwrap().check_expectations(&case.expectations);
    (comparison.compared, comparison.mismatches.len())
}

#[test]
fn expectations_hold_or_fail() {
    for (commands, wanted) in [
        ("EXPECT b IDX 0 EQ 2 3 4 5 # all", (4, 0)),
        ("EXPECT b IDX 4 EQ 3.0001", (1, 1)),
        ("EXPECT b IDX 4 TOLERANCE .001 EQ 3.0001", (1, 0)),
        ("EXPECT b IDX 4 TOLERANCE 1% EQ 3.02 4.1", (2, 1)),
        ("EXPECT b IDX 0 LT 3 3\nEXPECT b IDX 0 NE 2", (3, 2)),
        ("REPEAT 2\nRUN p 1 1 1\nEND\nEXPECT b IDX 0 EQ \\\n 8", (1, 0)),
        ("BUFFER c DATA_TYPE vec2<float> DATA 2 3\n4 6 END\nEXPECT c EQ_BUFFER b", (4, 1)),
    ] {
        let case = load(&script(SERIES, "", &format!("RUN p 1 1 1\n{commands}"))).unwrap();
        assert_eq!(score(&case), wanted, "{commands}");
    }
}

#[test]
fn data_comes_in_every_form() {
    for (buffer, attach, wanted) in [
        ("BUFFER b DATA_TYPE float SIZE 4 FILE TEXT data.txt", "", "0 EQ 2 4 6 8"),
        ("BUFFER b DATA_TYPE vec3<float> DATA 1 2 3 4 5 6 END", "", "0 EQ 2 4 6 4 5 6"),
        ("BUFFER b DATA_TYPE float[] STD140 DATA 1 2 END", "", "0 EQ 2 2"),
        ("BUFFER b DATA_TYPE mat2x2<float> SIZE 1 FILL 3", "SPECIALIZE 0 AS float -1", "0 EQ -3"),
        (
            "STRUCT t\nfloat x\nvec2<float> y\nEND\nBUFFER b DATA_TYPE t DATA 1 2 3 END",
            "",
            "0 EQ 2 4 6",
        ),
    ] {
        let text = script(buffer, attach, &format!("RUN p 1 1 1\nEXPECT b IDX {wanted}"));
        let case = load(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        assert_eq!(score(&case), (wanted.split(' ').count() - 2, 0), "{buffer}");
    }
}

#[test]
fn errors_name_their_line() {
    for (commands, message, unsupported) in [
        ("CLEAR p", "line 24: CLEAR is not supported", true),
        ("RUN p 1 1 1\nEXPECT b IDX 0 EQ 2\nRUN p 1 1 1", "line 26: a RUN that may change", true),
        ("SHADER compute t OPENCL-C", "line 24: SHADER in OPENCL-C", true),
        ("RUN p 1 1 1 oops", "line 24: unexpected \"oops\" in RUN", false),
        ("RUN q 1 1 1", "line 24: unknown pipeline", false),
        ("RUN p 1 1 1\nEXPECT b IDX 16 EQ 2", "line 25: byte 16 is past", false),
        (
            "BUFFER c DATA_TYPE mat4x4<double> SIZE 9999999 FILL 0",
            "line 24: the data is over",
            false,
        ),
        ("BUFFER c DATA_TYPE float DATA 1", "line 24: DATA has no END", false),
        (
            "STRUCT t STRIDE 1\nmat4<float> m\nEND\nBUFFER c DATA_TYPE t SIZE 9999999 FILL 0",
            "line 27: the data is over",
            false,
        ),
        (
            "BUFFER c DATA_TYPE uint8 SIZE 1000\nREPEAT 4096\nEXPECT c EQ_BUFFER c\nEND",
            "line 26: EXPECT on over",
            true,
        ),
        (
            "BUFFER c DATA_TYPE uint8 SIZE 23000000\nDERIVE_PIPELINE q FROM p\n\
             BIND BUFFER_ARRAY c c c AS uniform DESCRIPTOR_SET 1 BINDING 0\nEND\nRUN q 1 1 1",
            "line 28: the data is over",
            false,
        ),
    ] {
        let error = load(&script(SERIES, "", commands)).unwrap_err();
        assert!(error.cause.starts_with(message) && error.unsupported == unsupported, "{error}");
    }
    let typo = script(SERIES, "", "RUN p 1 1 1").replace("OpMemoryModel", "OpMemory");
    assert!(load(&typo).unwrap_err().cause.starts_with("line 4: "));
}

#[test]
fn vkscript_runs_and_takes_its_version_from_its_requirements() {
    let text = |require| {
        format!(
            "[require]\n{require}\n[compute shader spirv]\n{SHADER}\n[test]\nssbo 1 32\n\
             ssbo 0:1 subdata vec2 0 1 2 3 4\ncompute 1 1 1\ntolerance 0.5\n\
             probe ssbo float 1 0 ~= 2.25 4 6 9\nprobe ssbo uint 0:1 28 == 0"
        )
    };
    let case = load(&text("shaderInt16")).unwrap();
    assert_eq!((score(&case), case.module().unwrap().version()), ((5, 1), (1, 0)));
    assert_eq!(load(&text("VK_KHR_spirv_1_4")).unwrap().module().unwrap().version(), (1, 4));
}

#[test]
fn written_scripts_read_back_and_pass() {
    let (mut scripts, mut compared) = (0, 0);
    let computes =
        |case: &Case| case.pipelines.iter().all(|p| matches!(p, Pipeline::Compute { .. }));
    for mut case in cases(300).filter(computes) {
        let module = case.module().unwrap();
        let Ok(prediction) = spvhunt_reference::predict(&case, &module, Rasteriser::Device) else {
            continue;
        };
        case.expectations = prediction.expectations();
        let Ok(text) = case.to_amber() else { continue };
        let (count, failed) = score(&load(&text).unwrap_or_else(|error| panic!("{error}\n{text}")));
        assert_eq!(failed, 0, "{text}");
        (scripts, compared) = (scripts + 1, compared + count);
    }
    assert!(scripts >= 20 && compared >= 10 * scripts, "{scripts} scripts, {compared} claims");
}

#[test]
fn a_written_script_asks_once_for_each_feature_of_its_module() {
    let capabilities = "OpCapability SampleRateShading OpCapability InterpolationFunction";
    let text = checked(&format!("{capabilities} {SHADER}")).to_amber().unwrap();
    assert_eq!(text.matches("DEVICE_FEATURE sampleRateShading\n").count(), 1, "{text}");
}

#[test]
fn a_script_rejects_a_nan_and_a_wrong_value_between_two_right_ones() {
    let case = shader(1, "%r = OpExtInst %f32 %glsl Ldexp f32(0x1p+100) i32(-127); PUT f32 %r");
    let descriptor = Descriptor { set: 0, binding: OUTPUTS, element: 0 };
    let seen = |x: f32| {
        let mut bytes = case.inputs.resources[&descriptor].bytes().unwrap().to_vec();
        bytes[..4].copy_from_slice(&x.to_le_bytes());
        Observed { memory: [(descriptor, bytes)].into(), ..Observed::default() }
    };
    let mut claims = DeviceClaims::new(&case, &case.module().unwrap()).unwrap();
    assert!(!claims.exclude(&seen(0.0)) && claims.exclude(&seen(1e-9)));
    let script = case.to_amber_with(claims.claims()).unwrap();
    let checks = script.lines().filter_map(|line| line.strip_prefix("EXPECT set0_binding9 IDX 0 "));
    assert_eq!(Vec::from_iter(checks), ["GE 0.0", "LE 7.450581e-9", "NE NaN", "NE 1.0e-9"]);
}

#[test]
fn a_texel_is_checked_from_its_first_channel() {
    let case = shader(
        1,
        "%type = OpTypeImage %u32 2D 0 0 0 2 Rgba32ui; %to = OpTypePointer UniformConstant %type
        %v = OpVariable %to UniformConstant; OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0
        %at = OpConstantNull %i32x2; %any = OpUndef %u32
        %x = OpCompositeConstruct %u32x4 %any u32(7) %any %any
        %image = OpLoad %type %v; OpImageWrite %image %at %x",
    );
    let claims = DeviceClaims::new(&case, &case.module().unwrap()).unwrap();
    let script = case.to_amber_with(claims.claims()).unwrap();
    let lines = "EXPECT set0_binding0 IDX 0 GE 0 7\nEXPECT set0_binding0 IDX 0 LE 4294967295 7\n";
    assert!(script.ends_with(lines), "{script}");
}

/// A claim that no value allowed by the old one satisfies.
fn falsified(claim: &Expectation) -> Option<Expectation> {
    let expected = match claim.expected {
        Expected::Value { bits, bounds: None } => Expected::Value { bits: bits ^ 1, bounds: None },
        Expected::Value { bits, bounds: Some(Bounds::Within { low, high }) } => {
            let shift = 1.01 * (high - low);
            Expected::Value {
                bits,
                bounds: Some(Bounds::Within { low: low + shift, high: high + shift }),
            }
        }
        _ => return None,
    };
    Some(Expectation { expected, ..claim.clone() })
}

fn check_folder(folder: &Path) -> usize {
    let mut files = 0;
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files += check_folder(&path);
        } else if path.extension().is_some_and(|extension| extension == "amber") {
            let case = Case::load(&path).unwrap();
            let prediction = run(&case).unwrap_or_else(|stop| panic!("{path:?}: {stop}"));
            let own = prediction.check_expectations(&case.expectations);
            assert!(own.compared > 0 && own.mismatches.is_empty(), "{path:?}: {own:?}");
            let wrong: Vec<_> = case.expectations.iter().filter_map(falsified).collect();
            let caught = prediction.check_expectations(&wrong);
            assert_eq!(caught.mismatches.len(), caught.compared, "{path:?}");
            if own.uncompared > 0 {
                println!("{path:?}: {} of {} uncompared", own.uncompared, case.expectations.len());
            }
            files += 1;
        }
    }
    files
}

#[test]
#[ignore = "needs a folder of Amber files in SPVHUNT_AMBER_TESTS"]
fn a_folder_of_tests_passes_and_fails_when_any_claim_is_changed() {
    let folder = std::env::var_os("SPVHUNT_AMBER_TESTS").expect("SPVHUNT_AMBER_TESTS is set");
    let files = check_folder(Path::new(&folder));
    assert!(files > 0);
    println!("{files} files");
}
