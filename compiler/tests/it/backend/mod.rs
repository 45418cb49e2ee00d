//! The back end, on shaders written in GLSL.

mod assembly;
mod images;
mod jit;

use spvhunt_compiler::backend::host::{Descriptor, Group, Jit, Memory, Resource, RunError};
use spvhunt_compiler::{Options, Shader, Slot, lower};
use spvhunt_spirv::Module;
use spvhunt_spirv::spirv::BuiltIn;
use std::process::Command;

/// `stage` is glslang's file extension.
fn from_glsl(stage: &str, source: &str) -> Module {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) =
        (folder.path().join(format!("in.{stage}")), folder.path().join("out.spv"));
    std::fs::write(&input, source).unwrap();
    let mut glslang = Command::new("glslangValidator");
    glslang.args(["--target-env", "vulkan1.1", "-o"]).arg(&output).arg(&input);
    let ran = glslang.output().expect("these tests need glslangValidator");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stdout));
    let bytes = std::fs::read(output).unwrap();
    spvhunt_spirv::decode(&spvhunt_spirv::words_from_bytes(&bytes).unwrap()).unwrap()
}

fn lowered(module: &Module, options: &Options) -> Shader {
    lower(module, options, &mut ()).unwrap_or_else(|error| panic!("{error}"))
}

fn options(gpu: &str, optimise: bool) -> Options {
    let mut options = Options::default();
    (options.gpu, options.optimise) = (gpu.parse().unwrap(), optimise);
    options
}

/// A shader with every arithmetic type, whose binding 0 is `uint words[]`.
fn with_words(stage: &str, body: &str) -> Module {
    let header = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_demote_to_helper_invocation : require
        #extension GL_EXT_spirv_intrinsics : require
        layout(binding = 0) buffer Words { uint words[]; };\n";
    from_glsl(stage, &format!("{header}{body}"))
}

fn binding(binding: u32) -> Descriptor {
    Descriptor { set: 0, binding, element: 0 }
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    spvhunt_spirv::words_to_bytes(words)
}

fn memory(words: &[u32]) -> Memory {
    let mut memory = Memory::with_fuel(1 << 26);
    memory.resources.insert(binding(0), Resource { bytes: to_bytes(words), ..Resource::default() });
    memory
}

fn words_of(memory: &Memory, at: u32) -> Vec<u32> {
    let bytes = &memory.resources[&binding(at)].bytes;
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Runs one workgroup that lies along x.
fn dispatch(module: &Module, options: &Options, memory: &mut Memory) -> Result<(), RunError> {
    let shader = lowered(module, options);
    let group = Group { invocations: shader.modes().local_size.unwrap()[0], input_vertices: 0 };
    let inputs = |invocation: u32, _, slot| match slot {
        Slot::BuiltIn { built_in: BuiltIn::LocalInvocationId, index: 0 } => invocation.into(),
        _ => 0,
    };
    Jit::compile(&[shader], options).unwrap().run(0, group, memory, &inputs).map(drop)
}

/// The memory after one workgroup, which must not depend on the GPU or on optimisation.
fn computed(module: &Module, before: &Memory) -> Memory {
    let [plain, optimised] = [options("gfx1030", false), options("gfx600", true)].map(|options| {
        let mut memory = before.clone();
        dispatch(module, &options, &mut memory).unwrap();
        memory
    });
    assert!(plain.resources == optimised.resources, "optimisation changed the results");
    plain
}
