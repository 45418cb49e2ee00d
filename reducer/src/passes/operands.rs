//! Single operands.

use super::{Edit, FEW_INSTRUCTIONS, change, edit};
use crate::base::Base;
use rustc_hash::FxHashSet;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{FunctionControl, ImageOperands, LoopControl, Op, SelectionControl};
use spvhunt_spirv::{At, InstructionExt};

/// Hints, branch weights, initialisers, and memory and image operands.
pub(super) fn remove_optional(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, each) in base.body() {
        let mut cut = |index: usize, tail: Option<Operand>| {
            if each.operands.get(index).is_some_and(|old| Some(old) != tail.as_ref()) {
                edits.push(change(move |draft| {
                    draft.at(at).operands.truncate(index);
                    draft.at(at).operands.extend(tail.clone());
                }));
            }
        };
        let is_mask = |operand: &Operand| {
            matches!(operand, Operand::MemoryAccess(_) | Operand::ImageOperands(_))
        };
        match (each.op(), each.operands.iter().position(is_mask)) {
            (Op::Variable, _) => cut(1, None),
            (Op::BranchConditional, _) => cut(3, None),
            (Op::SelectionMerge, _) => cut(1, Some(SelectionControl::NONE.into())),
            (Op::LoopMerge, _) => cut(2, Some(LoopControl::NONE.into())),
            (_, Some(index)) if each.class.opname.ends_with("ExplicitLod") => {
                edits.extend(only_lod(base, at, index))
            }
            (_, Some(index)) => cut(index, None),
            _ => {}
        }
    }
    for (id, _) in
        base.globals().filter(|(_, each)| each.op() == Op::Variable && each.operands.len() > 1)
    {
        edits.push(edit(move |draft| {
            draft.global(id).map(|variable| variable.operands.truncate(1))
        }));
    }
    let plain = Operand::FunctionControl(FunctionControl::NONE);
    for (function, code) in base.module.functions.iter().enumerate() {
        if code.def.as_ref().is_some_and(|def| def.operands.first() != Some(&plain)) {
            edits.push(edit(move |draft| {
                let control =
                    draft.module.functions[function].def.as_mut()?.operands.first_mut()?;
                *control = FunctionControl::NONE.into();
                Some(())
            }));
        }
    }
    edits
}

/// An explicit sample must keep one operand, and a level is the smallest.
fn only_lod(base: &Base, at: At, mask: usize) -> Option<Edit> {
    let sample = base.at(at);
    let Operand::ImageOperands(old) = sample.operands[mask] else { return None };
    let first = sample.id_at(mask + 1).filter(|_| old != ImageOperands::LOD)?;
    let ty = base.type_of(first)?;
    Some(edit(move |draft| {
        let level = match old.contains(ImageOperands::LOD) {
            true => first,
            false => draft.zero(draft.base.part(ty, 0).unwrap_or(ty))?,
        };
        draft.at(at).operands.splice(mask.., [ImageOperands::LOD.into(), Operand::IdRef(level)]);
        Some(())
    }))
}

/// Many instructions take several types: any integer as an index, a longer vector as a coordinate.
/// Using a type that is there anyway may free another.
pub(super) fn of_other_types(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, user) in base.body().filter(|_| base.size.instructions <= FEW_INSTRUCTIONS / 4) {
        for (index, old) in user.operands.iter().enumerate() {
            let Operand::IdRef(old) = *old else { continue };
            let Some(old_type) = base.type_of(old).filter(|&ty| base.has_zero(ty)) else {
                continue;
            };
            let mut seen = FxHashSet::from_iter([old_type]);
            for new in base.ancestors(old).into_iter().filter(|&new| base.is_available(new, at)) {
                if base.type_of(new).is_some_and(|ty| base.has_zero(ty) && seen.insert(ty)) {
                    edits.push(change(move |draft| {
                        draft.at(at).operands[index] = Operand::IdRef(new)
                    }));
                }
            }
            for (ty, _) in
                base.globals().filter(|&(ty, _)| ty != old_type && base.lanes(ty).is_some())
            {
                edits.push(edit(move |draft| {
                    draft.at(at).operands[index] = Operand::IdRef(draft.zero(ty)?);
                    Some(())
                }));
            }
        }
    }
    edits
}
