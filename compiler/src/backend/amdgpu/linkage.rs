//! What a loader must know of a function, beside its code, in order to run it.

use super::arguments::HardwareStage;
use super::record::{built_in_dword, dword, dword_of};
use super::stage::AmdgpuAbi;
use crate::Generation;
use crate::backend::Result;
use crate::ir::{BuiltIn, ExecutionModes, Mode, Op, Scalar, Slot, Stage};
use std::collections::BTreeSet;

/// `docs/internals/abi.md` gives the rest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linkage {
    pub name: String,
    pub stage: Stage,
    pub modes: ExecutionModes,
    /// The function's name in the module.
    pub symbol: String,
    pub wave_size: u32,
    /// FLOAT_MODE and DX10_CLAMP, in their places in PGM_RSRC1. An object has them only for compute.
    pub mode_bits: u32,
    /// Each set and binding, and whether it is an array of descriptors.
    pub bindings: BTreeSet<(u32, u32, bool)>,
    pub inputs: Vec<Passed>,
    pub outputs: Vec<(Passed, Exit)>,
    /// The rows that a fragment shader reads, by attribute number.
    pub attributes: Vec<u32>,
}

/// One scalar of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Passed {
    pub slot: Slot,
    pub dword: u32,
    pub per_vertex: bool,
    pub bits: u32,
    /// A half passes as a float.
    pub is_half: bool,
}

/// Where an output's first dword goes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// A target as assembly names it, and a channel.
    Export(String, u32),
    /// This dword of the record in LDS.
    Lds(u32),
    /// This dword of the record in the output ring.
    Ring(u32),
}

impl AmdgpuAbi<'_, '_> {
    pub(super) fn linkage(&self, symbol: String) -> Result<Linkage> {
        let (shader, function) = (self.shader, self.shader.entry());
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for instruction in function.values().map(|value| &function[value]) {
            let (list, slot, dword, per_vertex, ty) = match instruction.op {
                Op::LoadInput(io) | Op::InterpolateInput(io, _) => {
                    (&mut inputs, io.slot, dword_of(io)?, io.per_vertex, instruction.ty)
                }
                Op::StoreOutput(io) if io.blend_index == 0 => {
                    let ty = function[instruction.operands[1]].ty;
                    (&mut outputs, io.slot, dword_of(io)?, io.per_vertex, ty)
                }
                Op::SystemValue(built_in, index)
                    if shader.stage == Stage::Fragment && built_in != BuiltIn::SampleMask =>
                {
                    let Some(dword) = built_in_dword(built_in, index) else { continue };
                    (&mut inputs, Slot::BuiltIn { built_in, index }, dword, false, instruction.ty)
                }
                _ => continue,
            };
            let scalar = ty.scalar().expect("lowered inputs and outputs are scalars");
            let (bits, is_half) = (scalar.bits(), scalar == Scalar::F16);
            let passed = Passed { slot, dword, per_vertex, bits, is_half };
            if !list.contains(&passed) {
                list.push(passed);
            }
        }
        let described = shader.variables.iter().filter(|v| v.mode != Mode::PushConstant);
        let bindings = described.filter_map(|variable| {
            let is_array = shader.types.element(variable.ty).is_some();
            variable.binding.map(|at| (at.set, at.binding, is_array))
        });
        let keeps_denormals = shader.modes.float_controls(Scalar::F32).preserve_denormals;
        let clamps = self.generation < Generation::Gfx12;
        Ok(Linkage {
            name: shader.name.clone(),
            stage: shader.stage,
            modes: shader.modes,
            symbol,
            wave_size: self.gpu.wave_size(shader.stage),
            mode_bits: if keeps_denormals { 0xf0 } else { 0xc0 } << 12 | u32::from(clamps) << 21,
            bindings: bindings.collect(),
            inputs,
            outputs: outputs.into_iter().map(|passed| (passed, self.exit(passed.dword))).collect(),
            attributes: self.interface.attributes.clone(),
        })
    }

    fn exit(&self, at: u32) -> Exit {
        let (row, channel) = (at / 4, at % 4);
        let export = |target: &str, number: u32| Exit::Export(format!("{target}{number}"), channel);
        match self.hardware {
            HardwareStage::Vs if at <= dword::POINT_SIZE => export("pos", row),
            HardwareStage::Vs => {
                let parameter = self.parameter_rows().partition_point(|&other| other < row) as u32;
                match self.generation < Generation::Gfx11 {
                    true => export("param", parameter),
                    false => Exit::Ring(4 * parameter + channel),
                }
            }
            HardwareStage::Ps if at < dword::LOCATIONS => Exit::Export("mrtz".to_owned(), channel),
            HardwareStage::Ps => export("mrt", row - dword::LOCATIONS / 4),
            HardwareStage::Ls => Exit::Lds(at),
            _ => Exit::Ring(at),
        }
    }
}
