//! The gap that removed members leave at the start of a block.

use super::inputs::memory;
use super::{Edit, edit};
use crate::base::Base;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Word};

/// Moves the members down, and the bytes of the block's buffers with them.
pub(super) fn close_leading_gaps(base: &Base) -> Vec<Edit> {
    let reflection = base.reflection();
    let mut blocks =
        Vec::from_iter(reflection.push_constants().iter().map(|&(_, block)| (block, vec![None])));
    for variable in reflection.resources() {
        let all = base.case.inputs.resources.keys();
        let own = all.filter(|at| (at.set, at.binding) == (variable.set, variable.binding));
        blocks.push((variable.element_type, own.copied().map(Some).collect()));
    }
    let closings = blocks.into_iter().filter_map(|(block, places)| {
        let offsets = base.module.annotations.iter().filter_map(|each| offset_in(block, each));
        let gap = offsets.min().filter(|&gap| gap > 0)?;
        Some(edit(move |draft| {
            for annotation in &mut draft.module.annotations {
                if let Some(offset) = offset_in(block, annotation) {
                    annotation.operands[3] = Operand::LiteralBit32(offset - gap);
                }
            }
            for &place in &places {
                let bytes = memory(draft, place)?;
                let gap = bytes.len().min(gap as usize);
                bytes.rotate_left(gap);
            }
            Some(())
        }))
    });
    closings.collect()
}

fn offset_in(block: Word, annotation: &Instruction) -> Option<u32> {
    match annotation.operands[..] {
        [
            Operand::IdRef(id),
            _,
            Operand::Decoration(Decoration::Offset),
            Operand::LiteralBit32(offset),
        ] => (id == block).then_some(offset),
        _ => None,
    }
}
