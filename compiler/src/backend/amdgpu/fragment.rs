//! Interpolation, derivatives and the fragment stage's system values.

use super::arguments::Argument;
use super::record::built_in_dword;
use super::stage::{AmdgpuAbi, driver};
use crate::backend::emit::Val;
use crate::ir::{Axis, BuiltIn, InterpolateAt, Interpolation, Sampling, Scalar};
use crate::{Fault, Generation};
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Opcode;

/// The barycentric coordinates i and j; `None` for a flat input.
type Weights<'c> = Option<[Val<'c>; 2]>;

impl<'c> AmdgpuAbi<'c, '_> {
    pub(super) fn fragment_value(&self, built_in: BuiltIn, index: u32) -> Option<Val<'c>> {
        let e = self.e;
        let sample = || e.bit_field(self.argument(Argument::Ancillary), 8, 4);
        Some(match built_in {
            BuiltIn::FragCoord if index < 3 => self.argument(Argument::Position(index)),
            BuiltIn::FragCoord => {
                e.math("llvm.amdgcn.rcp", &[self.argument(Argument::Position(3))])
            }
            BuiltIn::FrontFacing => {
                e.compare(IntPredicate::SGT, self.argument(Argument::FrontFace), e.i32(0))
            }
            BuiltIn::HelperInvocation => {
                e.binary(Opcode::Xor, e.intrinsic("llvm.amdgcn.live.mask", &[], &[]), e.bool(true))
            }
            BuiltIn::SampleId => sample(),
            BuiltIn::SamplePosition => self.sample_position(sample(), index),
            BuiltIn::SampleMask => self.argument(Argument::SampleCoverage),
            BuiltIn::PointCoord => {
                let weights = self.weights(Interpolation::Smooth, Sampling::Centre);
                self.attribute(built_in_dword(built_in, index)?, weights)
            }
            _ => self.attribute(built_in_dword(built_in, index)?, None),
        })
    }

    fn sample_position(&self, sample: Val<'c>, axis: u32) -> Val<'c> {
        let e = self.e;
        let first = e.i32(driver::SAMPLE_POSITIONS + 4 * axis);
        let offset = e.multiply_add(e.immediate(Opcode::And, sample, 15), e.i32(8), first);
        e.load_invariant(e.ty(Scalar::F32), e.offset(self.argument(Argument::Driver), offset))
    }

    pub(super) fn weights(&self, interpolation: Interpolation, sampling: Sampling) -> Weights<'c> {
        let pair = self.argument(match (interpolation, sampling) {
            (Interpolation::Flat, _) => return None,
            (Interpolation::Smooth, Sampling::Centre) => Argument::PerspectiveCentre,
            (Interpolation::Smooth, Sampling::Centroid) => Argument::PerspectiveCentroid,
            (Interpolation::Smooth, Sampling::Sample) => Argument::PerspectiveSample,
            (Interpolation::NoPerspective, Sampling::Centre) => Argument::LinearCentre,
            (Interpolation::NoPerspective, Sampling::Centroid) => Argument::LinearCentroid,
            (Interpolation::NoPerspective, Sampling::Sample) => Argument::LinearSample,
        });
        Some([0, 1].map(|lane| self.e.lane(pair, lane)))
    }

    /// Away from the centre, the weights follow their own derivatives.
    pub(super) fn weights_at(
        &self,
        interpolation: Interpolation,
        at: InterpolateAt,
        position: &[Val<'c>],
    ) -> Weights<'c> {
        let e = self.e;
        let [x, y] = match at {
            InterpolateAt::Centroid => return self.weights(interpolation, Sampling::Centroid),
            InterpolateAt::Offset => [position[0], position[1]],
            InterpolateAt::Sample => [0, 1].map(|axis| {
                let centre = e.float(Scalar::F32, 0.5);
                e.binary(Opcode::FSub, self.sample_position(position[0], axis), centre)
            }),
        };
        Some(self.weights(interpolation, Sampling::Centre)?.map(|weight| {
            [(Axis::X, x), (Axis::Y, y)].into_iter().fold(weight, |moved, (axis, distance)| {
                let slope = self.difference_in_quad(weight, axis, false);
                e.math("llvm.fmuladd", &[slope, distance, moved])
            })
        }))
    }

    pub(super) fn attribute(&self, dword: u32, weights: Weights<'c>) -> Val<'c> {
        const FIRST_VERTEX: u32 = 2;
        let e = self.e;
        let attribute = self.interface.attributes.partition_point(|&row| row < dword / 4);
        let (channel, attribute) = (e.i32(dword % 4), e.i32(attribute as u32));
        let m0 = self.argument(Argument::WaveInfo);
        let call = |name, operands: &[Val<'c>]| e.intrinsic(name, &[], operands);
        if self.generation < Generation::Gfx11 || Fault::OldInterpolationOnGfx11.is_active() {
            let Some([i, j]) = weights else {
                return call(
                    "llvm.amdgcn.interp.mov",
                    &[e.i32(FIRST_VERTEX), channel, attribute, m0],
                );
            };
            let partial = call("llvm.amdgcn.interp.p1", &[i, channel, attribute, m0]);
            return call("llvm.amdgcn.interp.p2", &[partial, j, channel, attribute, m0]);
        }
        // From gfx11, three lanes of each quad receive the vertices' values.
        let values = call("llvm.amdgcn.lds.param.load", &[channel, attribute, m0]);
        let Some([i, j]) = weights else {
            return e.math("llvm.amdgcn.wqm", &[self.swizzle_quad(values, [0; 4])]);
        };
        let partial = call("llvm.amdgcn.interp.inreg.p10", &[values, i, values]);
        call("llvm.amdgcn.interp.inreg.p2", &[values, j, partial])
    }

    pub(super) fn difference_in_quad(&self, value: Val<'c>, axis: Axis, fine: bool) -> Val<'c> {
        let (near, far) = match (axis, fine) {
            (Axis::X, false) => ([0; 4], [1; 4]),
            (Axis::Y, false) => ([0; 4], [2; 4]),
            (Axis::X, true) => ([0, 0, 2, 2], [1, 1, 3, 3]),
            (Axis::Y, true) => ([0, 1, 0, 1], [2, 3, 2, 3]),
        };
        let [near, far] = [near, far].map(|lanes| self.swizzle_quad(value, lanes));
        self.e.math("llvm.amdgcn.wqm", &[self.e.binary(Opcode::FSub, far, near)])
    }

    /// Each lane of a quad takes the value of the lane listed for it.
    fn swizzle_quad(&self, value: Val<'c>, lanes: [u32; 4]) -> Val<'c> {
        const QUAD_MODE: u32 = 1 << 15;
        let e = self.e;
        let pattern = lanes.iter().rev().fold(0, |pattern, lane| pattern << 2 | lane);
        let bits = e.bitcast(value, Scalar::I32);
        let moved = if self.generation < Generation::Gfx8 {
            e.intrinsic("llvm.amdgcn.ds.swizzle", &[], &[bits, e.i32(QUAD_MODE | pattern)])
        } else {
            let (unused, all) = (e.context.i32_type().get_poison().into(), e.i32(0xf));
            e.math(
                "llvm.amdgcn.update.dpp",
                &[unused, bits, e.i32(pattern), all, all, e.bool(true)],
            )
        };
        e.bitcast(moved, Scalar::F32)
    }
}
