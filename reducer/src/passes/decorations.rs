//! Decorations.

use super::{Edit, change};
use crate::base::Base;
use crate::draft::erase;
use crate::size::is_row_major;
use rustc_hash::FxHashSet;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, instruction};

pub(super) fn remove(base: &Base) -> Vec<Edit> {
    let external = external_ids(base);
    let is_needed = |each: &Instruction| {
        let decoration = each.operands.iter().find_map(|operand| match operand {
            Operand::Decoration(decoration) => Some(*decoration),
            _ => None,
        });
        let is_external = each.ids().any(|id| external.contains(&id));
        match decoration {
            Some(Decoration::NonUniform) => true,
            Some(decoration) => is_external && is_contract(decoration),
            // A group goes with its last target, or is dissolved.
            None => each.result_id.is_some() || is_external && holds_contract(base, each),
        }
    };
    let optional = base.module.annotations.iter().enumerate().filter(|(_, each)| !is_needed(each));
    optional
        .map(|(index, _)| change(move |draft| erase(&mut draft.module.annotations[index])))
        .collect()
}

/// RowMajor is a common cause of bugs, so it should stay only where it is one.
pub(super) fn to_column_major(base: &Base) -> Vec<Edit> {
    let row_majors =
        base.module.annotations.iter().enumerate().filter(|(_, each)| is_row_major(each));
    let transpose = |index: usize| {
        change(move |draft| {
            let operands = &mut draft.module.annotations[index].operands;
            operands.pop();
            operands.push(Decoration::ColMajor.into());
        })
    };
    row_majors.map(|(index, _)| transpose(index)).collect()
}

/// Whether the API relies on this decoration of an interface; spirv-val misses the loss of many.
fn is_contract(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(
        decoration,
        Block
            | BufferBlock
            | Offset
            | ArrayStride
            | MatrixStride
            | RowMajor
            | ColMajor
            | DescriptorSet
            | Binding
            | InputAttachmentIndex
            | Location
            | Index
            | BuiltIn
            | Patch
            | PerPrimitiveEXT
            | PerVertexKHR
            | PerTaskNV
            | XfbBuffer
            | XfbStride
            | Aliased
            | AliasedPointer
            | RestrictPointer
            | Coherent
            | Volatile
    )
}

/// Whether the group that `user` applies has such a decoration.
fn holds_contract(base: &Base, user: &Instruction) -> bool {
    base.module.annotations.iter().any(|each| match each.operands[..] {
        [Operand::IdRef(id), Operand::Decoration(decoration), ..] => {
            Some(id) == user.id_at(0) && is_contract(decoration)
        }
        _ => false,
    })
}

/// The variables that the API sees, all their types, and the groups that decorate those.
fn external_ids(base: &Base) -> FxHashSet<Word> {
    use StorageClass::{Function, PhysicalStorageBuffer, Private};
    let mut external = FxHashSet::default();
    let roots = base.globals().filter(|(_, global)| match (global.op(), global.operands.first()) {
        (Op::Variable, Some(Operand::StorageClass(class))) => !matches!(class, Function | Private),
        (Op::TypePointer, Some(Operand::StorageClass(class))) => *class == PhysicalStorageBuffer,
        _ => false,
    });
    let mut pending: Vec<Word> = roots.map(|(id, _)| id).collect();
    while let Some(id) = pending.pop() {
        if let Some(definition) = base.definition(id).filter(|_| external.insert(id)) {
            pending.extend(definition.ids().chain(definition.result_type));
        }
    }
    for applied in base.module.annotations.iter().filter(|each| is_group_application(each)) {
        if applied.ids().any(|id| external.contains(&id)) {
            external.extend(applied.id_at(0));
        }
    }
    external
}

fn is_group_application(annotation: &Instruction) -> bool {
    matches!(annotation.op(), Op::GroupDecorate | Op::GroupMemberDecorate)
}

/// Writes a group's decorations on each of its targets.
pub(super) fn ungroup(base: &Base) -> Vec<Edit> {
    let ungroup = |group: Word| {
        change(move |draft| {
            let of_group =
                || draft.base.module.annotations.iter().filter(|each| each.id_at(0) == Some(group));
            let mut direct = Vec::new();
            for applied in of_group().filter(|each| is_group_application(each)) {
                let (op, width) = match applied.op() {
                    Op::GroupDecorate => (Op::Decorate, 1),
                    _ => (Op::MemberDecorate, 2),
                };
                for target in applied.operands[1..].chunks(width) {
                    for decoration in of_group().filter(|each| !is_group_application(each)) {
                        let operands = [target, &decoration.operands[1..]].concat();
                        direct.push(instruction(op, None, None, operands));
                    }
                }
            }
            draft.module.annotations.extend(direct);
            draft.delete(group);
        })
    };
    base.module.annotations.iter().filter_map(|each| each.result_id).map(ungroup).collect()
}
