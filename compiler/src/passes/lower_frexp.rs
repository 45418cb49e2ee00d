//! Splits frexp into its significand and exponent operations, at every width.

use super::{Context, Progress};
use crate::Generation;
use crate::edit::{Edit, rewrite};
use crate::ir::{Alu, Op, Shader};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let mishandles_specials = shader.gpu.generation() == Generation::Gfx6;
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let (Op::Frexp, &[x]) = (b[value].op, &b[value].operands[..]) else {
            return Ok(Edit::Keep);
        };
        let mut significand = b.alu(Alu::FrexpSignificand, &[x]);
        let mut exponent = b.alu(Alu::FrexpExponent, &[x]);
        if mishandles_specials {
            // Later GPUs give an infinity or NaN back with exponent zero.
            let (magnitude, infinity) = (b.alu(Alu::FAbs, &[x]), b.float(b[x].ty, f64::INFINITY));
            let is_finite = b.alu(Alu::FLt, &[magnitude, infinity]);
            let zero = b.constant(b[exponent].ty, 0);
            significand = b.alu(Alu::Select, &[is_finite, significand, x]);
            exponent = b.alu(Alu::Select, &[is_finite, exponent, zero]);
        }
        Ok(Edit::Replace(b.emit(Op::Construct, b[value].ty, &[significand, exponent])))
    })
}
