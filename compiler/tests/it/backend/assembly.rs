//! File tests of AMDGPU code. Each file in `tests/assembly` is compiled for a GPU of each kind, at
//! both levels. `// CHECK 6-10: PATTERN` wants a matching line in the LLVM IR or the assembly from
//! gfx6 to gfx10, and `CHECK-NOT` wants none. A `*` matches any text.

use super::{from_glsl, lowered, options, with_words};
use spvhunt_compiler::backend::{AmdgpuModule, BackendError, Llvm};
use spvhunt_compiler::{Error, Fault, Options, Stage, lower};
use spvhunt_spirv::Module;

const GPUS: [(u32, &str); 6] = [
    (6, "gfx600"),
    (8, "gfx803"),
    (9, "gfx900"),
    (10, "gfx1030"),
    (11, "gfx1100"),
    (12, "gfx1200"),
];

fn prepared<'c>(
    llvm: &'c Llvm,
    module: &Module,
    options: &Options,
    next: Option<Stage>,
) -> Result<AmdgpuModule<'c>, BackendError> {
    let mut amdgpu = AmdgpuModule::new(llvm, options);
    amdgpu.add(&lower(module, options, &mut ())?, next)?;
    amdgpu.prepare()?;
    Ok(amdgpu)
}

fn matches(line: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

/// The directives for this generation that `code` breaks.
fn broken_checks<'s>(source: &'s str, generation: u32, code: &str) -> Vec<&'s str> {
    let is_broken = |line: &&str| {
        let Some(directive) = line.strip_prefix("// CHECK") else { return false };
        let (head, pattern) = directive.split_once(": ").unwrap();
        let (suffix, range) = head.split_once(' ').unwrap();
        let (first, last) = range.split_once('-').unwrap();
        (first.parse().unwrap()..=last.parse().unwrap()).contains(&generation)
            && code.lines().any(|line| matches(line, pattern)) == (suffix == "-NOT")
    };
    source.lines().filter(is_broken).collect()
}

#[test]
fn each_stage_has_its_instructions_on_each_generation() {
    let mut failures = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/assembly")).unwrap() {
        let path = file.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        assert!(source.contains("// CHECK"), "{} checks nothing", path.display());
        let module = from_glsl(path.extension().unwrap().to_str().unwrap(), &source);
        let next = source.lines().find_map(|line| line.strip_prefix("// NEXT-STAGE: "));
        let next = next.map(|stage| stage.parse().unwrap());
        for ((generation, gpu), optimise) in GPUS.into_iter().flat_map(|g| [(g, false), (g, true)])
        {
            let llvm = Llvm::default();
            let amdgpu = prepared(&llvm, &module, &options(gpu, optimise), next).unwrap();
            let code = amdgpu.text() + &amdgpu.assembly().unwrap();
            for check in broken_checks(&source, generation, &code) {
                failures
                    .push(format!("{:?}, {gpu}, optimised {optimise}: {check}", path.file_name()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_object_is_elf_for_amdgpu() {
    let (llvm, module) = (Llvm::default(), with_words("comp", "void main() { words[0] = 1; }"));
    let mut amdgpu = AmdgpuModule::new(&llvm, &Options::default());
    amdgpu.add(&lowered(&module, &Options::default()), None).unwrap();
    let object = amdgpu.object().unwrap();
    const EM_AMDGPU: [u8; 2] = [224, 0];
    assert_eq!((&object[..4], &object[18..20]), (&b"\x7fELF"[..], &EM_AMDGPU[..]));
}

#[test]
fn a_shader_lowered_for_another_generation_is_refused() {
    let shader = lowered(&with_words("comp", "void main() {}"), &options("gfx900", true));
    let add = |gpu| AmdgpuModule::new(&Llvm::default(), &options(gpu, true)).add(&shader, None);
    assert_eq!(add("gfx906"), Ok(()));
    assert_eq!(add("gfx600"), Err(BackendError::NotLowered));
}

#[test]
fn what_a_gpu_lacks_is_refused_by_name() {
    let refusal = |stage, body, gpu| match prepared(
        &Llvm::default(),
        &with_words(stage, body),
        &options(gpu, true),
        None,
    ) {
        Err(BackendError::Refused(error @ (Error::Unsupported(_) | Error::Limit { .. }))) => {
            error.to_string()
        }
        _ => "not refused".to_owned(),
    };
    let lds = "shared uint tile[10000]; void main() { words[1] = atomicAdd(tile[words[0]], 1); }";
    assert_eq!(refusal("comp", lds, "gfx600"), "over the limit of 32768 bytes of workgroup memory");
    assert_eq!(refusal("comp", lds, "gfx700"), "not refused");
    assert_eq!(
        refusal("frag", "void main() {}", "gfx942"),
        "unsupported: graphics stages on gfx942"
    );
    let halves = "#extension GL_EXT_shader_atomic_float2 : require
        layout(binding = 1) buffer Sum { float16_t sum; };
        void main() { atomicAdd(sum, 1.0hf); }";
    assert_eq!(refusal("comp", halves, "gfx1030"), "unsupported: 16-bit atomics on buffers");
}

#[test]
fn the_verifier_sees_a_phi_that_lacks_an_edge() {
    let module = spvhunt_case::assemble(
        r#"OpCapability Shader
           OpMemoryModel Logical GLSL450
           OpEntryPoint Vertex %main "main" %in %out
           OpDecorate %in Location 0
           OpDecorate %out Location 0
           %void = OpTypeVoid
           %signature = OpTypeFunction %void
           %int = OpTypeInt 32 0
           %one = OpConstant %int 1
           %input = OpTypePointer Input %int
           %output = OpTypePointer Output %int
           %in = OpVariable %input Input
           %out = OpVariable %output Output
           %main = OpFunction %void None %signature
           %entry = OpLabel
           %x = OpLoad %int %in
           OpSelectionMerge %merge None
           OpSwitch %x %other 3 %merge 5 %merge
           %other = OpLabel
           OpBranch %merge
           %merge = OpLabel
           %y = OpPhi %int %x %entry %one %other
           OpStore %out %y
           OpReturn
           OpFunctionEnd"#,
    );
    let (llvm, module) = (Llvm::default(), spvhunt_spirv::decode(&module.unwrap()).unwrap());
    let mut options = options("gfx900", false);
    assert!(prepared(&llvm, &module, &options, None).is_ok());
    options.fault = Some(Fault::PhiPerPredecessor);
    assert!(matches!(prepared(&llvm, &module, &options, None), Err(BackendError::Verifier(_))));
}
