//! One shader's state while it is built, its system values, and its side of the [`Abi`] trait.

use super::arguments::{Argument, HardwareStage, arguments};
use super::memory::{DescriptorPart, allocate_variables, check_lds_size};
use super::varyings::{Interface, dword_of};
use crate::backend::abi::{Abi, Address, ImageOperation, Lanes};
use crate::backend::emit::{Emitter, Ty, Val};
use crate::backend::{Result, unsupported};
use crate::ir::{
    Alu, AtomicOp, Axis, BuiltIn, Dim, ImageType, InterpolateAt, Io, Primitive, Scalar, Scope,
    Shader, Stage, VariableId,
};
use crate::{Generation, Gpu};
use inkwell::llvm_sys::LLVMAtomicOrdering::{
    LLVMAtomicOrderingAcquire as Acquire, LLVMAtomicOrderingAcquireRelease as AcquireRelease,
    LLVMAtomicOrderingRelease as Release,
};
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
    fn read_system_value(&self, built_in: BuiltIn, index: u32) -> Option<Val<'c>> {
        let e = self.e;
        Some(match built_in {
            BuiltIn::PatchVertices => self.driver_word(driver::PATCH_VERTICES),
            BuiltIn::ViewIndex => self.driver_word(driver::VIEW_INDEX),
            BuiltIn::DeviceIndex => self.driver_word(driver::DEVICE_INDEX),
            BuiltIn::BaseVertex => self.driver_word(driver::BASE_VERTEX),
            BuiltIn::BaseInstance => self.driver_word(driver::BASE_INSTANCE),
            BuiltIn::DrawIndex => self.driver_word(driver::DRAW_INDEX),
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
        self.e.fence(Release, scope_name(scope));
        let result = build();
        self.e.fence(Acquire, scope_name(scope));
        result
    }
}

fn scope_name(scope: Scope) -> &'static str {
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

impl<'c> Abi<'c> for AmdgpuAbi<'c, '_> {
    fn load(&mut self, address: Address<'c>) -> Val<'c> {
        self.load_variable(address)
    }

    fn store(&mut self, address: Address<'c>, value: Val<'c>) {
        self.store_variable(address, value);
    }

    fn atomic(&mut self, address: Address<'c>, op: AtomicOp, data: &[Val<'c>]) -> Result<Val<'c>> {
        self.update_variable(address, op, data)
    }

    fn buffer_size(&mut self, variable: VariableId, index: Val<'c>) -> Val<'c> {
        self.e.lane(self.descriptor(variable, index, DescriptorPart::Buffer), 2)
    }

    fn image_descriptor(&mut self, variable: VariableId, index: Val<'c>, ty: ImageType) -> Val<'c> {
        let part =
            if ty.dim == Dim::Buffer { DescriptorPart::Buffer } else { DescriptorPart::Image };
        self.descriptor(variable, index, part)
    }

    fn sampler_descriptor(&mut self, variable: VariableId, index: Val<'c>) -> Val<'c> {
        self.descriptor(variable, index, DescriptorPart::Sampler)
    }

    fn image(&mut self, operation: &ImageOperation<'c, '_>) -> Result<Lanes<'c>> {
        if !self.gpu.has_graphics() {
            return unsupported(format!("images on {}", self.gpu));
        }
        Ok(self.access_image(operation))
    }

    fn system_value(&mut self, built_in: BuiltIn, index: u32, scalar: Scalar) -> Result<Val<'c>> {
        match self.read_system_value(built_in, index) {
            Some(value) => Ok(self.e.bitcast(value, scalar)),
            None => unsupported(format!("{built_in:?} in a {} shader", self.shader.stage)),
        }
    }

    fn load_input(&mut self, io: Io, vertex: Val<'c>, scalar: Scalar) -> Result<Val<'c>> {
        self.read_dwords(dword_of(io)?, scalar, |dword| self.input_dword(io, vertex, dword))
    }

    fn interpolate(
        &mut self,
        io: Io,
        at: InterpolateAt,
        position: &[Val<'c>],
        scalar: Scalar,
    ) -> Result<Val<'c>> {
        let weights = self.weights_at(io.interpolation, at, position);
        self.read_dwords(dword_of(io)?, scalar, |dword| Ok(self.attribute(dword, weights)))
    }

    fn load_output(&mut self, io: Io, vertex: Val<'c>, scalar: Scalar) -> Result<Val<'c>> {
        self.read_dwords(dword_of(io)?, scalar, |dword| Ok(self.output_dword(io, vertex, dword)))
    }

    fn store_output(
        &mut self,
        io: Io,
        vertex: Val<'c>,
        (value, scalar): (Val<'c>, Scalar),
        enable: Val<'c>,
    ) -> Result<()> {
        for (dword, value) in (dword_of(io)?..).zip(self.split_into_dwords(value, scalar)) {
            self.set_output_dword(io, vertex, dword, value, enable);
        }
        Ok(())
    }

    fn derivative(&mut self, value: Val<'c>, axis: Axis, fine: bool) -> Val<'c> {
        self.difference_in_quad(value, axis, fine)
    }

    fn control_barrier(&mut self) {
        self.fenced(Scope::Workgroup, || self.e.effect("llvm.amdgcn.s.barrier", &[], &[]));
    }

    fn memory_barrier(&mut self, scope: Scope) {
        self.e.fence(AcquireRelease, scope_name(scope));
    }

    fn demote(&mut self) {
        self.e.effect("llvm.amdgcn.wqm.demote", &[], &[self.e.bool(false)]);
    }

    fn kill(&mut self) {
        self.e.effect("llvm.amdgcn.kill", &[], &[self.e.bool(false)]);
    }

    fn emit_vertex(&mut self, stream: u32) {
        self.write_emitted_vertex(stream);
    }

    fn end_primitive(&mut self, stream: u32) {
        self.cut_strip(stream);
    }

    fn flushes_denormals(&self, scalar: Scalar) -> bool {
        scalar == Scalar::F32
    }

    fn toward_zero(&mut self, _: Alu, _: Scalar, _: &[Val<'c>]) -> Option<Val<'c>> {
        None
    }

    fn observe(&mut self, _: Alu, _: &[(Val<'c>, Scalar)], _: (Val<'c>, Scalar)) {}

    fn enter_loop(&mut self, _: usize) {}

    fn finish(&mut self) -> Result<()> {
        self.write_outputs()?;
        self.e.leave(None);
        Ok(())
    }
}
