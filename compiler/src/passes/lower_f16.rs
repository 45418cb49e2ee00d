//! Does arithmetic on halves in wider floats on gfx6 and gfx7, which can only convert them.

use super::{Context, Progress};
use crate::Generation;
use crate::edit::{Edit, rewrite};
use crate::ir::{Alu, Op, Scalar, Shader, Signature, TypeId};

const F16: TypeId = Scalar::F16.id();

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    if shader.gpu.generation() >= Generation::Gfx8 {
        return Ok(false);
    }
    let rounds_toward_zero = [Scalar::F16, Scalar::F32]
        .iter()
        .any(|&scalar| shader.modes.float_controls(scalar).round_toward_zero);
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let Op::Alu(alu) = b[value].op else { return Ok(Edit::Keep) };
        let (ty, mut operands) = (b[value].ty, b[value].operands.clone());
        let is_available = matches!(
            alu.signature(),
            Signature::Copy | Signature::Select | Signature::Reinterpret | Signature::FloatToFloat
        );
        if is_available || ty != F16 && b[operands[0]].ty != F16 {
            return Ok(Edit::Keep);
        }
        // A sum of halves may be inexact as a float, and two kinds of rounding would then add up to
        // neither. As a double it is exact.
        let is_sum = matches!(alu, Alu::FAdd | Alu::FSub | Alu::Fma);
        let wider = if is_sum && rounds_toward_zero { Scalar::F64 } else { Scalar::F32 };
        // Each result is rounded to a half, and no later compiler may skip that.
        b.exact = true;
        for operand in &mut operands {
            if b[*operand].ty == F16 {
                *operand = b.convert(Alu::FConvert, *operand, wider);
            }
        }
        let wide = b.emit(Op::Alu(alu), if ty == F16 { wider.id() } else { ty }, &operands);
        Ok(Edit::Replace(if ty == F16 {
            b.convert(Alu::FConvert, wide, Scalar::F16)
        } else {
            wide
        }))
    })
}
