//! One shader's state while it is built, and its system values.

use super::arguments::{Argument, HardwareStage, LDS, arguments};
use super::record::Interface;
use crate::backend::emit::{Emitter, Ty, Val};
use crate::backend::{Result, within_limit};
use crate::ir::{BuiltIn, Mode, Primitive, Scalar, Scope, Shader, Stage, Variable, VariableId};
use crate::{Generation, Gpu};
use inkwell::llvm_sys::LLVMAtomicOrdering::{LLVMAtomicOrderingAcquire, LLVMAtomicOrderingRelease};
use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode as Opcode;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Byte offsets in the driver's table.
pub(super) mod driver {
    pub(crate) const INPUT_RING: u32 = 0;
    pub(crate) const OUTPUT_RING: u32 = 16;
    pub(crate) const FACTOR_RING: u32 = 32;
    pub(crate) const INPUT_STRIDE: u32 = 48;
    pub(crate) const OUTPUT_STRIDE: u32 = 52;
    pub(crate) const PATCH_VERTICES: u32 = 56;
    pub(crate) const VIEW_INDEX: u32 = 60;
    pub(crate) const DEVICE_INDEX: u32 = 64;
    pub(crate) const BASE_VERTEX: u32 = 68;
    pub(crate) const BASE_INSTANCE: u32 = 72;
    pub(crate) const DRAW_INDEX: u32 = 76;
    pub(crate) const WORKGROUP_COUNT: u32 = 80;
    pub(crate) const SAMPLE_POSITIONS: u32 = 128;
    pub(crate) const VERTEX_BUFFERS: u32 = 256;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DescriptorPart {
    Buffer,
    Image,
    Sampler,
}

pub(super) struct AmdgpuAbi<'c, 'a> {
    pub e: &'a Emitter<'c, 'a>,
    pub shader: &'a Shader,
    pub hardware: HardwareStage,
    pub gpu: Gpu,
    pub generation: Generation,
    /// The address of each private and workgroup variable.
    pub allocations: Vec<Option<Val<'c>>>,
    pub interface: Interface<'c>,
    /// What the prologue has loaded: descriptors at a constant index, and the driver's values.
    pub descriptors: RefCell<FxHashMap<(VariableId, u64, DescriptorPart), Val<'c>>>,
    driver_values: RefCell<FxHashMap<u32, Val<'c>>>,
}

impl<'c, 'a> AmdgpuAbi<'c, 'a> {
    pub(super) fn new(
        e: &'a Emitter<'c, 'a>,
        shader: &'a Shader,
        hardware: HardwareStage,
        gpu: Gpu,
    ) -> Result<Self> {
        let generation = gpu.generation();
        check_lds_size(shader, generation)?;
        let allocations = allocate_variables(e, shader);
        let interface = Interface::new(e, shader)?;
        let (descriptors, driver_values) = Default::default();
        set_rounding_mode(e, shader);
        Ok(Self {
            e,
            shader,
            hardware,
            gpu,
            generation,
            allocations,
            interface,
            descriptors,
            driver_values,
        })
    }

    fn find_argument(&self, wanted: Argument) -> Option<Val<'c>> {
        let index = arguments(self.shader.stage).position(|argument| argument == wanted)?;
        Some(self.e.parameter(index))
    }

    pub(super) fn argument(&self, wanted: Argument) -> Val<'c> {
        self.find_argument(wanted).expect("the stage has this argument")
    }

    pub(super) fn driver_value(&self, offset: u32, ty: Ty<'c>) -> Val<'c> {
        let e = self.e;
        let load =
            || e.load_invariant(ty, e.offset(self.argument(Argument::Driver), e.i32(offset)));
        *self.driver_values.borrow_mut().entry(offset).or_insert_with(|| e.in_prologue(load))
    }

    pub(super) fn driver_word(&self, offset: u32) -> Val<'c> {
        self.driver_value(offset, self.e.ty(Scalar::I32))
    }

    pub(super) fn driver_buffer(&self, offset: u32) -> Val<'c> {
        self.driver_value(offset, self.e.vector(Scalar::I32, 4))
    }

    /// `None` if this stage has no such value.
    pub(super) fn read_system_value(&self, built_in: BuiltIn, index: u32) -> Option<Val<'c>> {
        let e = self.e;
        Some(match built_in {
            BuiltIn::PatchVertices => self.driver_word(driver::PATCH_VERTICES),
            BuiltIn::ViewIndex => self.driver_word(driver::VIEW_INDEX),
            BuiltIn::DeviceIndex => self.driver_word(driver::DEVICE_INDEX),
            BuiltIn::BaseVertex => self.driver_word(driver::BASE_VERTEX),
            BuiltIn::BaseInstance => self.driver_word(driver::BASE_INSTANCE),
            BuiltIn::DrawIndex => self.driver_word(driver::DRAW_INDEX),
            BuiltIn::SubgroupLocalInvocationId => self.own_lane(),
            BuiltIn::NumWorkgroups => self.driver_word(driver::WORKGROUP_COUNT + 4 * index),
            _ if self.shader.stage == Stage::Fragment => self.fragment_value(built_in, index)?,
            BuiltIn::VertexIndex => {
                let id = self.find_argument(Argument::VertexId)?;
                e.binary(Opcode::Add, id, self.driver_word(driver::BASE_VERTEX))
            }
            BuiltIn::InstanceIndex => {
                let id = self.find_argument(Argument::InstanceId)?;
                e.binary(Opcode::Add, id, self.driver_word(driver::BASE_INSTANCE))
            }
            BuiltIn::PrimitiveId => self.find_argument(Argument::PrimitiveId)?,
            BuiltIn::InvocationId => self.find_argument(Argument::InvocationId)?,
            BuiltIn::TessCoord if index < 2 => self.find_argument(Argument::TessCoord(index))?,
            BuiltIn::TessCoord => match self.shader.modes.input_primitive {
                Some(Primitive::Quads | Primitive::Isolines) => e.float(Scalar::F32, 0.0),
                _ => (0..2).try_fold(e.float(Scalar::F32, 1.0), |rest, axis| {
                    let taken = self.find_argument(Argument::TessCoord(axis))?;
                    Some(e.binary(Opcode::FSub, rest, taken))
                })?,
            },
            BuiltIn::WorkgroupId if self.generation >= Generation::Gfx12 => {
                let axis = ["x", "y", "z"].get(index as usize)?;
                e.intrinsic(&format!("llvm.amdgcn.workgroup.id.{axis}"), &[], &[])
            }
            BuiltIn::WorkgroupId => self.find_argument(Argument::WorkgroupId(index))?,
            BuiltIn::LocalInvocationId
                if self.generation >= Generation::Gfx11 || !self.gpu.has_graphics() =>
            {
                e.bit_field(self.find_argument(Argument::LocalId(0))?, 10 * index, 10)
            }
            BuiltIn::LocalInvocationId => self.find_argument(Argument::LocalId(index))?,
            _ => return None,
        })
    }

    /// Builds an atomic operation between the fences that order it with all other accesses.
    pub(super) fn fenced<T>(&self, scope: Scope, build: impl FnOnce() -> T) -> T {
        self.e.fence(LLVMAtomicOrderingRelease, scope_name(scope));
        let result = build();
        self.e.fence(LLVMAtomicOrderingAcquire, scope_name(scope));
        result
    }
}

pub(super) fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Workgroup => "workgroup",
        Scope::Device => "agent",
    }
}

/// The MODE register has two bits for floats, and two that halves and doubles share.
fn set_rounding_mode(e: &Emitter, shader: &Shader) {
    const MODE_LOW_FOUR_BITS: u32 = 1 | 3 << 11;
    let [half, float, double] = shader.modes.floats.map(|controls| controls.round_toward_zero);
    let mode = (u32::from(float) * 0b0011) | (u32::from(half || double) * 0b1100);
    if mode != 0 {
        e.effect("llvm.amdgcn.s.setreg", &[], &[e.i32(MODE_LOW_FOUR_BITS), e.i32(mode)]);
    }
}

fn check_lds_size(shader: &Shader, generation: Generation) -> Result<()> {
    let in_lds = shader.variables.iter().filter(|variable| variable.mode == Mode::Workgroup);
    let bytes = in_lds.map(|variable| u64::from(variable.size).next_multiple_of(8)).sum();
    let limit = if generation == Generation::Gfx6 { 32 << 10 } else { 64 << 10 };
    within_limit(bytes, limit, "bytes of workgroup memory")
}

/// Gives the address of each private and workgroup variable.
fn allocate_variables<'c>(e: &Emitter<'c, '_>, shader: &Shader) -> Vec<Option<Val<'c>>> {
    let allocate = |variable: &Variable| {
        let ty = e.context.i32_type().array_type(variable.size.div_ceil(4).max(1));
        match variable.mode {
            Mode::Private => Some(e.allocate(ty.into(), 8)),
            Mode::Workgroup => {
                let global = e.module.add_global(ty, Some(LDS.into()), "workgroup");
                global.set_linkage(Linkage::Internal);
                global.set_initializer(&ty.get_poison());
                global.set_alignment(8);
                Some(global.as_pointer_value().into())
            }
            _ => None,
        }
    };
    shader.variables.iter().map(allocate).collect()
}
