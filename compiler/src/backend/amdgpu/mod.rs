//! The AMDGPU side of the ABI. `docs/internals/abi.md` gives an overview.

mod address;
mod arguments;
mod atomic;
mod cube;
mod exports;
mod fragment;
mod image;
mod linkage;
mod lowering;
mod memory;
mod record;
mod sabotage;
mod size;
mod stage;
mod subgroups;
mod varyings;

use super::emit::Emitter;
use super::llvm::{Llvm, MachineKey, Unit, machine};
use super::translate::translate;
use super::{BackendError, Result, unsupported};
use crate::fault::Injection;
use crate::ir::{Shader, Stage};
use crate::{Fault, Gpu, Options};
use arguments::HardwareStage;
use inkwell::targets::FileType;
use size::Size;
use stage::AmdgpuAbi;

pub use linkage::{Exit, Linkage, Passed};
pub use sabotage::assemble;

/// The target triple of every [`AmdgpuModule`].
///
/// It names no system. Those of Mesa and PAL claim the first SGPRs for scratch, and LLVM 22 reads
/// Mesa's without making them live, which its own machine verifier rejects.
pub const TRIPLE: &str = "amdgcn--";

/// Outputs are built as stack slots, which even unoptimised code should keep in registers.
const UNOPTIMISED_PIPELINE: &str = "function(mem2reg)";
/// Our own passes have done most of the work, so this is a driver's short list, not `default<O2>`.
const OPTIMISED_PIPELINE: &str = "function(sroa,early-cse<memssa>,simplifycfg,\
    loop-mssa(licm),instcombine<no-verify-fixpoint>)";

/// An LLVM module for one GPU, with a function for each shader added.
pub struct AmdgpuModule<'c> {
    llvm: &'c Llvm,
    unit: Unit<'c>,
    linkages: Vec<Linkage>,
    gpu: Gpu,
    optimise: bool,
    fault: Option<Fault>,
    size: Size,
    is_prepared: bool,
}

fn machine_key(gpu: Gpu, optimise: bool) -> MachineKey {
    MachineKey { triple: TRIPLE, cpu: gpu.name(), features: "", optimise }
}

impl<'c> AmdgpuModule<'c> {
    /// Takes the GPU, the optimisation level and the fault from `options`.
    pub fn new(llvm: &'c Llvm, options: &Options) -> Self {
        let Options { gpu, optimise, fault, .. } = *options;
        let unit = Unit::new(llvm, machine_key(gpu, optimise));
        let (linkages, size) = Default::default();
        Self { llvm, unit, linkages, gpu, optimise, fault, size, is_prepared: false }
    }

    /// Whether the options asked for LLVM's optimisation, and the shaders are too large for it.
    pub fn skips_optimisation(&self) -> bool {
        self.optimise && self.size.is_too_large_to_optimise()
    }

    /// Adds a shader that was lowered for this GPU. `next` is the stage after it in its pipeline,
    /// which decides where a vertex or tessellation evaluation shader puts its outputs.
    ///
    /// After an error the module holds half a function, and is of no further use.
    pub fn add(&mut self, shader: &Shader, next: Option<Stage>) -> Result<()> {
        if !shader.lowered || shader.gpu.generation() != self.gpu.generation() {
            return Err(BackendError::NotLowered);
        }
        if shader.stage != Stage::Compute && !self.gpu.has_graphics() {
            return unsupported(format!("graphics stages on {}", self.gpu));
        }
        self.size.add(shader)?;
        if self.skips_optimisation() {
            self.unit.machine = machine(machine_key(self.gpu, false));
        }
        self.is_prepared = false;
        let _injection = Injection::new(self.fault);
        let hardware = HardwareStage::of(shader.stage, next);
        let function = arguments::declare(&self.unit, shader, hardware, self.gpu);
        let e = Emitter::new(self.unit.context, &self.unit.module, function);
        let mut abi = AmdgpuAbi::new(&e, shader, hardware, self.gpu)?;
        translate(&e, &mut abi, shader)?;
        self.linkages.push(abi.linkage(function.get_name().to_string_lossy().into_owned())?);
        Ok(())
    }

    /// For each shader added, in order.
    pub fn linkages(&self) -> &[Linkage] {
        &self.linkages
    }

    /// Runs LLVM's verifier, then its IR passes. Code generation does so if nothing has yet.
    pub fn prepare(&mut self) -> Result<()> {
        if !self.is_prepared {
            self.unit.verify()?;
            let optimises = self.optimise && !self.skips_optimisation();
            let pipeline = if optimises { OPTIMISED_PIPELINE } else { UNOPTIMISED_PIPELINE };
            self.unit.run_passes(pipeline)?;
            self.is_prepared = true;
        }
        Ok(())
    }

    /// The LLVM IR as it stands. Once prepared, `llc` makes the same code from it.
    pub fn text(&self) -> String {
        self.unit.module.to_string()
    }

    pub fn assembly(mut self) -> Result<String> {
        self.prepare()?;
        let buffer = self.unit.generate(FileType::Assembly)?;
        let _injection = Injection::new(self.fault);
        Ok(sabotage::sabotage(&String::from_utf8_lossy(buffer.as_slice())))
    }

    /// A relocatable ELF object.
    pub fn object(mut self) -> Result<Vec<u8>> {
        if self.fault.is_some_and(|fault| fault.site() == Fault::MACHINE_CODE) {
            return assemble(self.llvm, self.gpu, false, &self.assembly()?);
        }
        self.prepare()?;
        Ok(self.unit.generate(FileType::Object)?.as_slice().to_vec())
    }
}
