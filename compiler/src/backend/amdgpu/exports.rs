//! How outputs leave a shader: exports, LDS, the rings and a geometry stage's messages.
//!
//! - `ls` writes to LDS, and `es` to the output ring.
//! - `hs` writes the patch's record and then each vertex's to the ring, and the levels also to the
//!   factor ring.
//! - `gs` writes to the ring from record 1. From gfx11, record 0 holds the count.
//! - `vs` exports the rows that a fragment could read, numbered in order, and the driver matches
//!   them to those that `ps` reads. From gfx11 they go to the ring.

use super::arguments::{Argument, HardwareStage};
use super::record::{MAX_PARAMETERS, dword};
use super::stage::{AmdgpuAbi, driver};
use crate::Generation;
use crate::backend::emit::Val;
use crate::backend::{Result, within_limit};
use crate::ir::Scalar;
use inkwell::values::InstructionOpcode as Opcode;

const COLOUR_TARGETS: u32 = 8;
const DEPTH_TARGET: u32 = 8;
const NULL_TARGET: u32 = 9;
const POSITION_TARGET: u32 = 12;
const PARAMETER_TARGET: u32 = 32;

const MESSAGE_CUT: u32 = 2 | 1 << 4;
const MESSAGE_EMIT: u32 = 2 | 2 << 4;
const MESSAGE_DONE: u32 = 3;

/// Four dwords; one that the shader never writes is `None`.
type Row<'c> = [Option<Val<'c>>; 4];

impl<'c> AmdgpuAbi<'c, '_> {
    pub(super) fn write_outputs(&self) -> Result<()> {
        let record = || self.argument(Argument::OutputOffset);
        match self.hardware {
            HardwareStage::Vs => {
                self.export_positions()?;
                self.export_parameters()?;
            }
            HardwareStage::Ps => self.export_fragment()?,
            HardwareStage::Ls => {
                for (dword, value) in self.held_outputs() {
                    self.e.store(self.lds_dword(record(), dword), value);
                }
            }
            HardwareStage::Es => self.write_record(record()),
            HardwareStage::Gs => self.finish_geometry(),
            HardwareStage::Hs | HardwareStage::Cs => {}
        }
        Ok(())
    }

    fn held_outputs(&self) -> impl Iterator<Item = (u32, Val<'c>)> {
        self.interface.outputs.keys().filter_map(|&dword| Some((dword, self.held_output(dword)?)))
    }

    fn written_rows(&self) -> Vec<u32> {
        let mut rows: Vec<_> = self.interface.outputs.keys().map(|dword| dword / 4).collect();
        rows.dedup();
        rows
    }

    fn row(&self, row: u32) -> Row<'c> {
        [0, 1, 2, 3].map(|lane| self.held_output(4 * row + lane))
    }

    fn filled(&self, row: Row<'c>) -> [Val<'c>; 4] {
        row.map(|value| value.unwrap_or(self.e.context.f32_type().get_poison().into()))
    }

    fn export(&self, target: u32, row: Row<'c>, done: bool) {
        let e = self.e;
        let mask = row.iter().rev().fold(0, |mask, value| mask << 1 | u32::from(value.is_some()));
        let [x, y, z, w] = self.filled(row);
        let has_valid_mask = done && self.hardware == HardwareStage::Ps;
        let operands =
            [e.i32(target), e.i32(mask), x, y, z, w, e.bool(done), e.bool(has_valid_mask)];
        e.effect("llvm.amdgcn.exp", &[e.ty(Scalar::F32)], &operands);
    }

    /// The position, then point size, layer and viewport, then clip and cull distances together.
    fn export_positions(&self) -> Result<()> {
        let zero = self.e.float(Scalar::F32, 0.0);
        let mut rows = vec![self.row(dword::POSITION / 4).map(|value| value.or(Some(zero)))];
        let [size, layer, viewport] =
            [dword::POINT_SIZE, dword::LAYER, dword::VIEWPORT].map(|dword| self.held_output(dword));
        rows.push(match viewport {
            // From gfx9 the viewport shares the layer's dword.
            Some(viewport) if self.generation >= Generation::Gfx9 => {
                let e = self.e;
                let high = e.immediate(Opcode::Shl, e.bitcast(viewport, Scalar::I32), 16);
                let both =
                    e.binary(Opcode::Or, high, e.bitcast(layer.unwrap_or(zero), Scalar::I32));
                [size, None, Some(e.bitcast(both, Scalar::F32)), None]
            }
            _ => [size, None, layer, viewport],
        });
        let written = self.interface.outputs.range(dword::CLIP..dword::CULL + 8);
        let distances: Vec<_> = written.filter_map(|(&dword, _)| self.held_output(dword)).collect();
        within_limit(distances.len() as u64, 8, "clip and cull distances")?;
        rows.extend(distances.chunks(4).map(|row| [0, 1, 2, 3].map(|lane| row.get(lane).copied())));
        rows.retain(|row| row.iter().any(Option::is_some));
        for (index, &row) in rows.iter().enumerate() {
            self.export(POSITION_TARGET + index as u32, row, index + 1 == rows.len());
        }
        Ok(())
    }

    /// Every row that a fragment shader could read.
    pub(super) fn parameter_rows(&self) -> Vec<u32> {
        let mut rows = self.written_rows();
        rows.retain(|&row| {
            let readable =
                (4 * row).max(dword::PRIMITIVE_ID)..(4 * row + 4).max(dword::PRIMITIVE_ID);
            self.interface.outputs.range(readable).next().is_some()
        });
        rows
    }

    /// gfx11 has a ring in place of these exports.
    fn export_parameters(&self) -> Result<()> {
        let (e, rows) = (self.e, self.parameter_rows());
        within_limit(rows.len() as u64, MAX_PARAMETERS, "output locations")?;
        for (parameter, row) in (0..).zip(rows) {
            if self.generation < Generation::Gfx11 {
                self.export(PARAMETER_TARGET + parameter, self.row(row), false);
            } else {
                let record = self.argument(Argument::OutputOffset);
                let offset = e.immediate(Opcode::Add, record, 16 * parameter);
                let value = e.gather(Scalar::F32, &self.filled(self.row(row)));
                self.store_buffer(self.driver_buffer(driver::OUTPUT_RING), offset, value, true);
            }
        }
        Ok(())
    }

    fn export_fragment(&self) -> Result<()> {
        let mut exports = Vec::new();
        for row in self.written_rows() {
            let colour = row.checked_sub(dword::LOCATIONS / 4);
            within_limit(
                colour.map_or(0, |n| n + 1).into(),
                COLOUR_TARGETS.into(),
                "colour outputs",
            )?;
            exports.push((colour.unwrap_or(DEPTH_TARGET), self.row(row)));
        }
        // A wave must export something to end, and gfx11 has no null target.
        if exports.is_empty() {
            let target = if self.generation < Generation::Gfx11 { NULL_TARGET } else { 0 };
            exports.push((target, [None; 4]));
        }
        for (index, &(target, row)) in exports.iter().enumerate() {
            self.export(target, row, index + 1 == exports.len());
        }
        Ok(())
    }

    fn write_ring_dword(&self, record: Val<'c>, dword: u32, value: Val<'c>) {
        let offset = self.e.immediate(Opcode::Add, record, 4 * dword);
        self.store_buffer(self.driver_buffer(driver::OUTPUT_RING), offset, value, true);
    }

    fn write_record(&self, record: Val<'c>) {
        for (dword, value) in self.held_outputs() {
            self.write_ring_dword(record, dword, value);
        }
    }
}

/// Until gfx10.3 messages tell the hardware of each vertex and strip. Later GPUs have no such
/// messages, so the same facts go into the ring.
impl<'c> AmdgpuAbi<'c, '_> {
    fn geometry_state(&self) -> [Val<'c>; 2] {
        self.interface.geometry_state.expect("only a geometry shader emits vertices")
    }

    fn has_geometry_messages(&self) -> bool {
        self.generation < Generation::Gfx11
    }

    fn send(&self, message: u32, stream: u32) {
        let operands = [self.e.i32(message | (stream & 3) << 8), self.argument(Argument::WaveInfo)];
        self.e.effect("llvm.amdgcn.s.sendmsg", &[], &operands);
    }

    pub(super) fn write_emitted_vertex(&self, stream: u32) {
        let e = self.e;
        let [count, starts_strip] = self.geometry_state();
        // Record 0 is the header.
        let number = e.immediate(Opcode::Add, e.load(e.ty(Scalar::I32), count), 1);
        e.store(count, number);
        let stride = self.driver_word(driver::OUTPUT_STRIDE);
        let record = e.multiply_add(number, stride, self.argument(Argument::OutputOffset));
        self.write_record(record);
        if self.has_geometry_messages() {
            return self.send(MESSAGE_EMIT, stream);
        }
        let flag = e.immediate(Opcode::Shl, e.load(e.ty(Scalar::I32), starts_strip), 2);
        self.write_ring_dword(record, dword::STRIP, e.immediate(Opcode::Or, flag, stream & 3));
        e.store(starts_strip, e.i32(0));
    }

    pub(super) fn cut_strip(&self, stream: u32) {
        if self.has_geometry_messages() {
            return self.send(MESSAGE_CUT, stream);
        }
        self.e.store(self.geometry_state()[1], self.e.i32(1));
    }

    fn finish_geometry(&self) {
        if self.has_geometry_messages() {
            return self.send(MESSAGE_DONE, 0);
        }
        let count = self.e.load(self.e.ty(Scalar::I32), self.geometry_state()[0]);
        self.write_ring_dword(self.argument(Argument::OutputOffset), 0, count);
    }
}
