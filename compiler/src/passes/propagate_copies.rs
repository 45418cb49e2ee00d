//! Replaces a copy, or a phi that can have only one value, with that value.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::{Edit, rewrite};
use crate::ir::{Alu, Op, Shader};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let (Op::Phi | Op::Alu(Alu::Copy)) = b[value].op else { return Ok(Edit::Keep) };
        let mut sources = b[value].operands.iter().copied().filter(|&source| source != value);
        let Some(first) = sources.next() else { return Ok(Edit::Keep) };
        let is_constant = |source| b.function.constant(source).is_some();
        let is_same = |source| {
            source == first
                || Fault::PhiConstantsAlike.is_active() && is_constant(source) && is_constant(first)
        };
        Ok(if sources.all(is_same) { Edit::Replace(first) } else { Edit::Keep })
    })
}
