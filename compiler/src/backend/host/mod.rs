//! Runs shaders on this machine, through the same lowering of arithmetic as the GPU's.
//!
//! Whatever a valid module does, the code touches no memory but its own and stops when its fuel is
//! spent. Invocations run one after another, each as far as its next barrier or subgroup
//! operation.
//!
//! ```
//! use spvhunt_compiler::backend::host::{Group, Jit, Memory};
//! use spvhunt_compiler::{Options, Shader};
//!
//! fn run_once(shader: Shader, memory: &mut Memory) -> Result<(), Box<dyn std::error::Error>> {
//!     let jit = Jit::compile(&[shader], &Options::default())?;
//!     jit.run(0, Group { invocations: 1, input_vertices: 0 }, memory, &|_, _, _| 0)?;
//!     Ok(())
//! }
//! ```

#[allow(unsafe_code)]
mod execute;
mod image;
mod intrinsics;
#[allow(unsafe_code)]
mod linker;
mod lowering;
mod memory;
mod program;
#[allow(unsafe_code)]
mod resume;
#[allow(unsafe_code)]
mod runtime;
mod sampling;
mod subgroups;
mod toward_zero;

pub use execute::{Group, Inputs, Outputs, RunError, fuel_per_step};
pub use memory::{Channel, Compare, Descriptor, ImageLayout, Memory, Resource, Sampler, Wrap};

use super::emit::Emitter;
use super::llvm::{Llvm, MachineKey, Unit};
use super::translate::translate;
use super::{BackendError, Result, unsupported, within_limit};
use crate::Options;
use crate::fault::Injection;
use crate::ir::Shader;
use inkwell::targets::{FileType, TargetMachine};
use linker::LoadedCode;
use lowering::HostAbi;
use program::Program;
use std::sync::LazyLock;

/// Unoptimised code has a stack slot for nearly every value, and the stack must hold them all.
const MAX_INSTRUCTIONS: u64 = 100_000;

static FEATURES: LazyLock<String> =
    LazyLock::new(|| TargetMachine::get_host_cpu_features().to_string());

/// Shaders compiled for this machine.
pub struct Jit {
    programs: Vec<Program>,
    code: LoadedCode,
}

impl Jit {
    /// Takes the fault from `options`. Each shader keeps the arithmetic of its own GPU.
    pub fn compile(shaders: &[Shader], options: &Options) -> Result<Self> {
        Self::build(shaders, options, false)
    }

    /// Slower code that holds each arithmetic result to the IR's own definition of the operation,
    /// and sets [`Memory::miscomputed`] if they differ. That tells a bug in the back end from one
    /// in what came before.
    pub fn compile_audited(shaders: &[Shader], options: &Options) -> Result<Self> {
        Self::build(shaders, options, true)
    }

    fn build(shaders: &[Shader], options: &Options, audit: bool) -> Result<Self> {
        if !cfg!(all(target_arch = "x86_64", target_os = "linux")) {
            return unsupported("execution on a host other than x86-64 Linux");
        }
        if !shaders.iter().all(|shader| shader.lowered) {
            return Err(BackendError::NotLowered);
        }
        let _injection = Injection::new(options.fault);
        let llvm = Llvm::default();
        // LLVM's quickest code generation; the passes under test are ours.
        let (triple, features) = ("x86_64-unknown-linux-gnu", FEATURES.as_str());
        let unit =
            Unit::new(&llvm, MachineKey { triple, cpu: "x86-64", features, optimise: false });
        let names = linker::fresh_names(shaders.len());
        let mut programs = Vec::new();
        for (shader, name) in shaders.iter().zip(&names) {
            let instructions = shader.entry().values().count();
            within_limit(instructions as u64, MAX_INSTRUCTIONS, "instructions to execute")?;
            let e = Emitter::new(unit.context, &unit.module, lowering::declare(&unit, name));
            let mut abi = HostAbi::new(&e, shader, instructions, audit)?;
            translate(&e, &mut abi, shader)?;
            programs.push(abi.into_program(&unit)?);
        }
        unit.verify()?;
        intrinsics::redirect(&unit)?;
        Ok(Self { programs, code: LoadedCode::new(unit.generate(FileType::Object)?, &names)? })
    }

    /// Runs the shader at this position for one workgroup, patch, vertex, primitive or fragment.
    ///
    /// # Panics
    ///
    /// If fewer shaders were compiled.
    pub fn run(
        &self,
        shader: usize,
        group: Group,
        memory: &mut Memory,
        inputs: &Inputs,
    ) -> std::result::Result<Outputs, RunError> {
        execute::run(&self.programs[shader], self.code.function(shader), group, memory, inputs)
    }
}
