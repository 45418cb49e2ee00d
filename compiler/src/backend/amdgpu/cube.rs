//! The texture unit takes a cube's face and a position on it, not a direction.

use crate::backend::abi::Lanes;
use crate::backend::emit::{Emitter, Val};
use crate::ir::Scalar;
use inkwell::FloatPredicate::{OGE, OLT};
use inkwell::values::InstructionOpcode::{FAdd, FMul, FSub, Xor};
use smallvec::smallvec;

/// A direction, projected onto the face that it points at.
pub(super) struct Projection<'c, 'a> {
    e: &'a Emitter<'c, 'a>,
    face: Val<'c>,
    /// Twice the major axis, with its sign.
    major: Val<'c>,
    /// The reciprocal of the magnitude of `major`.
    scale: Val<'c>,
    /// From -0.5 to 0.5.
    position: [Val<'c>; 2],
}

impl<'c, 'a> Projection<'c, 'a> {
    pub(super) fn new(e: &'a Emitter<'c, 'a>, direction: &[Val<'c>]) -> Self {
        let call = |name| e.intrinsic(name, &[], &direction[..3]);
        let major = call("llvm.amdgcn.cubema");
        let scale = e.math("llvm.amdgcn.rcp", &[e.math("llvm.fabs", &[major])]);
        let position = ["llvm.amdgcn.cubesc", "llvm.amdgcn.cubetc"]
            .map(|name| e.binary(FMul, call(name), scale));
        Self { e, face: call("llvm.amdgcn.cubeid"), major, scale, position }
    }

    /// The position from 1 to 2, then eight times the (already rounded) layer plus the face.
    pub(super) fn coordinates(&self, layer: Option<Val<'c>>) -> Lanes<'c> {
        let e = self.e;
        let number = |value| e.float(Scalar::F32, value);
        let [s, t] = self.position.map(|position| e.binary(FAdd, position, number(1.5)));
        let slice = layer.map_or(self.face, |layer| {
            let layer = e.math("llvm.maxnum", &[layer, number(0.0)]);
            e.math("llvm.fmuladd", &[layer, number(8.0), self.face])
        });
        smallvec![s, t, slice]
    }

    /// The gradient of the position, by the quotient rule, from that of the direction.
    pub(super) fn gradient(&self, of_direction: &[Val<'c>]) -> Lanes<'c> {
        let e = self.e;
        let number = |value| e.float(Scalar::F32, value);
        let (x, y, z) = (of_direction[0], of_direction[1], of_direction[2]);
        let is_x = e.compare_floats(OLT, self.face, number(2.0));
        let is_z = e.compare_floats(OGE, self.face, number(4.0));
        let is_y = e.binary(Xor, e.binary(Xor, is_x, is_z), e.bool(true));
        let is_negative = e.compare_floats(OLT, self.major, number(0.0));
        let signed = |value| e.select(is_negative, e.negate(value), value);
        let s = e.select(is_y, x, signed(e.select(is_x, e.negate(z), x)));
        let t = e.select(is_y, signed(z), e.negate(y));
        let major = e.binary(FMul, signed(e.select(is_x, x, e.select(is_y, y, z))), number(2.0));
        let along = |(change, position)| {
            e.binary(FMul, e.binary(FSub, change, e.binary(FMul, major, position)), self.scale)
        };
        [s, t].into_iter().zip(self.position).map(along).collect()
    }
}
