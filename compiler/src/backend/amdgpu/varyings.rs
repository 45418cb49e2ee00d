//! Stage inputs and outputs as dwords of a vertex's record.

use super::arguments::{Argument, HardwareStage, LDS};
use super::record::dword;
use super::stage::{AmdgpuAbi, driver};
use crate::backend::emit::{Val, constant_bits};
use crate::backend::{Result, unsupported};
use crate::ir::{Io, Scalar, Stage};
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Opcode;
use smallvec::{SmallVec, smallvec};

/// Dwords pass as 32-bit floats, whatever they hold. Narrower values are widened.
impl<'c> AmdgpuAbi<'c, '_> {
    pub(super) fn split_into_dwords(
        &self,
        value: Val<'c>,
        scalar: Scalar,
    ) -> SmallVec<[Val<'c>; 2]> {
        let e = self.e;
        match scalar {
            Scalar::F32 | Scalar::F16 => smallvec![e.convert(Opcode::FPExt, value, Scalar::F32)],
            Scalar::I64 | Scalar::F64 => {
                let halves = e.cast(Opcode::BitCast, value, e.vector(Scalar::F32, 2));
                smallvec![e.lane(halves, 0), e.lane(halves, 1)]
            }
            _ => smallvec![e.bitcast(e.convert(Opcode::ZExt, value, Scalar::I32), Scalar::F32)],
        }
    }

    pub(super) fn read_dwords(
        &self,
        first: u32,
        scalar: Scalar,
        read: impl Fn(u32) -> Result<Val<'c>>,
    ) -> Result<Val<'c>> {
        let (e, low) = (self.e, read(first)?);
        Ok(match scalar {
            Scalar::F32 | Scalar::F16 => e.convert(Opcode::FPTrunc, low, scalar),
            Scalar::I64 | Scalar::F64 => {
                e.bitcast(e.gather(Scalar::F32, &[low, read(first + 1)?]), scalar)
            }
            _ => e.convert(Opcode::Trunc, e.bitcast(low, Scalar::I32), scalar),
        })
    }

    pub(super) fn input_dword(&self, io: Io, vertex: Val<'c>, dword: u32) -> Result<Val<'c>> {
        let e = self.e;
        let from_ring = |record| {
            let offset = e.immediate(Opcode::Add, record, 4 * dword);
            self.load_buffer(self.driver_buffer(driver::INPUT_RING), offset, Scalar::F32, true)
        };
        let first_record = || self.argument(Argument::InputOffset(0));
        Ok(match self.shader.stage {
            Stage::Vertex if dword >= dword::LOCATIONS => self.vertex_attribute(dword),
            Stage::TessellationControl => {
                let stride = self.driver_word(driver::INPUT_STRIDE);
                let record = e.multiply_add(vertex, stride, first_record());
                e.load(e.ty(Scalar::F32), self.lds_dword(record, dword))
            }
            Stage::TessellationEvaluation => {
                from_ring(self.patch_record(io, vertex, first_record(), driver::INPUT_STRIDE))
            }
            Stage::Geometry => from_ring(self.geometry_record(vertex)),
            Stage::Fragment => self.attribute(dword, self.weights(io.interpolation, io.sampling)),
            stage => return unsupported(format!("input {:?} in a {stage} shader", io.slot)),
        })
    }

    fn vertex_attribute(&self, dword: u32) -> Val<'c> {
        let e = self.e;
        let location = (dword - dword::LOCATIONS) / 4;
        let buffer = self.driver_buffer(driver::VERTEX_BUFFERS + 16 * location);
        let base = self.driver_word(driver::BASE_VERTEX);
        let index = e.binary(Opcode::Add, self.argument(Argument::VertexId), base);
        let operands = [buffer, index, e.i32(0), e.i32(0), e.i32(0)];
        let ty = e.vector(Scalar::F32, 4);
        e.lane(e.intrinsic("llvm.amdgcn.struct.buffer.load.format", &[ty], &operands), dword % 4)
    }

    /// A patch's own record comes first, then one for each vertex.
    fn patch_record(&self, io: Io, vertex: Val<'c>, patch: Val<'c>, stride: u32) -> Val<'c> {
        if !io.per_vertex {
            return patch;
        }
        let record = self.e.immediate(Opcode::Add, vertex, 1);
        self.e.multiply_add(record, self.driver_word(stride), patch)
    }

    fn geometry_record(&self, vertex: Val<'c>) -> Val<'c> {
        let e = self.e;
        let record = |vertex| self.argument(Argument::InputOffset(vertex));
        match constant_bits(vertex) {
            Some(vertex) => record(vertex.min(5) as u32),
            None => (1..6).fold(record(0), |chosen, other| {
                e.select(e.compare(IntPredicate::EQ, vertex, e.i32(other)), record(other), chosen)
            }),
        }
    }

    pub(super) fn lds_dword(&self, record: Val<'c>, dword: u32) -> Val<'c> {
        let e = self.e;
        e.offset(e.cast(Opcode::IntToPtr, record, e.pointer(LDS)), e.i32(4 * dword))
    }

    fn control_output_offset(&self, io: Io, vertex: Val<'c>, dword: u32) -> Val<'c> {
        let patch = self.argument(Argument::OutputOffset);
        let record = self.patch_record(io, vertex, patch, driver::OUTPUT_STRIDE);
        self.e.immediate(Opcode::Add, record, 4 * dword)
    }

    pub(super) fn output_dword(&self, io: Io, vertex: Val<'c>, dword: u32) -> Val<'c> {
        if self.hardware == HardwareStage::Hs {
            let offset = self.control_output_offset(io, vertex, dword);
            return self.load_buffer(
                self.driver_buffer(driver::OUTPUT_RING),
                offset,
                Scalar::F32,
                true,
            );
        }
        self.held_output(dword).unwrap_or(self.e.float(Scalar::F32, 0.0))
    }

    /// `None` if the shader never writes it.
    pub(super) fn held_output(&self, dword: u32) -> Option<Val<'c>> {
        Some(self.e.load(self.e.ty(Scalar::F32), *self.interface.outputs.get(&dword)?))
    }

    pub(super) fn set_output_dword(
        &self,
        io: Io,
        vertex: Val<'c>,
        dword: u32,
        value: Val<'c>,
        enable: Val<'c>,
    ) {
        let e = self.e;
        if let Some(&slot) = self.interface.outputs.get(&dword) {
            let value = match constant_bits(enable) {
                Some(1) => value,
                _ => e.select(enable, value, e.load(e.ty(Scalar::F32), slot)),
            };
            return e.store(slot, value);
        }
        // The hardware drops a store past the end of its buffer, which saves a branch.
        let store = |ring, offset| {
            let offset = match constant_bits(enable) {
                Some(1) => offset,
                _ => e.select(enable, offset, e.i32(1 << 31)),
            };
            self.store_buffer(self.driver_buffer(ring), offset, value, true);
        };
        store(driver::OUTPUT_RING, self.control_output_offset(io, vertex, dword));
        if (dword::OUTER_LEVELS..dword::INNER_LEVELS + 2).contains(&dword) {
            let (factors, level) =
                (self.argument(Argument::FactorOffset), dword - dword::OUTER_LEVELS);
            store(driver::FACTOR_RING, e.immediate(Opcode::Add, factors, 4 * level));
        }
    }
}
