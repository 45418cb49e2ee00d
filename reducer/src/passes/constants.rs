//! Values to constants, and constants to fewer and simpler ones.

use super::{Edit, FEW_INSTRUCTIONS, change, edit};
use crate::base::Base;
use crate::draft::{Draft, erase};
use spvhunt_case::ScalarType;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};
use spvhunt_spirv::{InstructionExt, id_operands, instruction};

const MOST_ALTERNATIVES: usize = 6;
const MOST_INVOCATIONS: u64 = 16;
const INVOCATION_NUMBERS: [BuiltIn; 2] = [BuiltIn::LocalInvocationIndex, BuiltIn::VertexIndex];

/// Replaces a load by what it finds in the case's inputs.
pub(super) fn for_loads(base: &Base) -> Vec<Edit> {
    let reflection = base.reflection();
    let loads = base.body().filter_map(|(_, each)| {
        let id = each.result_id?;
        Some(to_constant(id, each.result_type?, base.likely_lanes(&reflection, id)?))
    });
    loads.collect()
}

/// For the values that zero does not suit, such as divisors and conditions.
pub(super) fn ones_for_values(base: &Base) -> Vec<Edit> {
    let values = base.body().filter_map(|(_, each)| {
        let (id, ty) = (each.result_id.filter(|&id| !base.uses(id).is_empty())?, each.result_type?);
        let (scalar, lanes) = base.lanes(ty)?;
        Some(to_constant(id, ty, vec![scalar.encode(1.0); lanes as usize]))
    });
    values.collect()
}

/// For a failure in one invocation that is neither the first nor the second. All then do its work,
/// and the workgroup can shrink.
pub(super) fn for_invocation_numbers(base: &Base) -> Vec<Edit> {
    let reflection = base.reflection();
    let is_number = |variable| {
        let built_in = reflection.decoration(variable, None, Decoration::BuiltIn);
        matches!(built_in, Some([Operand::BuiltIn(built_in)]) if INVOCATION_NUMBERS.contains(built_in))
    };
    let loads = base.body().map(|(_, each)| each).filter(|each| each.op() == Op::Load);
    let loads = loads.filter(|load| load.id_at(0).is_some_and(is_number));
    let loads: Vec<_> = loads.filter_map(|load| load.result_id.zip(load.result_type)).collect();
    let set = |number| {
        let each = Vec::from_iter(loads.iter().map(|&(id, ty)| to_constant(id, ty, vec![number])));
        edit(move |draft| each.iter().try_for_each(|replace| replace(draft)))
    };
    let numbers = 2..invocations(base).unwrap_or(u64::MAX).min(MOST_INVOCATIONS);
    numbers.filter(|_| !loads.is_empty()).map(set).collect()
}

/// In the largest workgroup whose size is written as literals.
fn invocations(base: &Base) -> Option<u64> {
    let is_size = |mode: &&Instruction| mode.operands.contains(&ExecutionMode::LocalSize.into());
    let volume = |mode: &Instruction| {
        (2..5).filter_map(|at| mode.literal_at(at)).map(u64::from).fold(1, u64::saturating_mul)
    };
    base.module.execution_modes.iter().filter(is_size).map(volume).max()
}

/// For the composites whose parts must differ, such as a matrix that is not to be transposed.
pub(super) fn patterns_for_values(base: &Base) -> Vec<Edit> {
    let values = base.body().filter_map(|(_, each)| {
        let (id, ty) = (each.result_id.filter(|&id| !base.uses(id).is_empty())?, each.result_type?);
        base.part_count(ty).filter(|_| base.has_zero(ty))?;
        Some(edit(move |draft| {
            let constant = pattern(draft, ty, false)?;
            draft.replace(id, constant);
            Some(())
        }))
    });
    values.collect()
}

/// Of ones and twos, with twos in the second part at every level.
fn pattern(draft: &mut Draft, ty: Word, is_odd: bool) -> Option<Word> {
    let base = draft.base;
    if let Some(scalar) = base.scalar(ty) {
        return draft.constant(ty, &[scalar.encode(if is_odd { 2.0 } else { 1.0 })]);
    }
    let count = base.part_count(ty).filter(|&count| count <= 16)?;
    let parts = (0..count).map(|index| pattern(draft, base.part(ty, index)?, is_odd || index == 1));
    let parts = id_operands(parts.collect::<Option<Vec<_>>>()?);
    Some(draft.intern(Op::ConstantComposite, Some(ty), parts))
}

fn to_constant(id: Word, ty: Word, lanes: Vec<u64>) -> Edit {
    edit(move |draft| {
        let constant = draft.constant(ty, &lanes)?;
        draft.replace(id, constant);
        Some(())
    })
}

/// Composites, specialisation constants and OpUndef to zero.
pub(super) fn to_zero(base: &Base) -> Vec<Edit> {
    let is_plain = |op| matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
    let chosen = base.globals().filter(|(_, each)| {
        each.result_type.is_some_and(|ty| base.has_zero(ty)) && !is_plain(each.op())
    });
    chosen.map(|(id, _)| change(move |draft| draft.delete(id))).collect()
}

/// Specialisation constants to the constants that they stand for.
pub(super) fn freeze(base: &Base) -> Vec<Edit> {
    let reflection = base.reflection();
    let frozen = base.globals().filter_map(|(id, each)| {
        let (op, operands) = match each.op() {
            Op::SpecConstantComposite => (Op::ConstantComposite, each.operands.clone()),
            Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantOp => {
                base.scalar(each.result_type?)?.constant(reflection.integer_constant(id)?)
            }
            _ => return None,
        };
        let constant = instruction(op, each.result_type, Some(id), operands);
        Some(edit(move |draft| {
            *draft.global(id)? = constant.clone();
            let spec_id = [Operand::IdRef(id), Decoration::SpecId.into()];
            let annotations = draft.module.annotations.iter_mut();
            annotations.filter(|each| each.operands.starts_with(&spec_id)).for_each(erase);
            Some(())
        }))
    });
    frozen.collect()
}

/// Replaces a constant by another of its type, the nearest in value first.
pub(super) fn merge(base: &Base) -> Vec<Edit> {
    let constants: Vec<_> = base.globals().filter(|(_, each)| each.op().is_constant()).collect();
    let most = if base.size.instructions <= FEW_INSTRUCTIONS { MOST_ALTERNATIVES } else { 1 };
    let mut edits = Vec::new();
    for &(id, constant) in &constants {
        let alike = constants
            .iter()
            .filter(|other| other.0 != id && other.1.result_type == constant.result_type);
        let mut alike: Vec<Word> = alike.map(|other| other.0).collect();
        alike.sort_by_cached_key(|&other| {
            base.bits(other).zip(base.bits(id)).map(|(a, b)| a.abs_diff(b))
        });
        edits.extend(
            alike.into_iter().take(most).map(|by| change(move |draft| draft.replace(id, by))),
        );
    }
    edits
}

/// Towards 0, 1 and 2, which also shortens arrays and counted loops.
pub(super) fn shrink(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, constant) in base.globals().filter(|(_, each)| each.op() == Op::Constant) {
        let (Some(ty), Some(bits)) = (constant.result_type, base.bits(id)) else { continue };
        let Some(scalar) = base.scalar(ty) else { continue };
        let small = [0.0, 1.0, 2.0].map(|value| scalar.encode(value));
        let is_count = !matches!(scalar, ScalarType::Float(_)) && bits <= 256;
        let smaller =
            small.into_iter().chain(is_count.then_some(bits / 2)).filter(|&new| new < bits);
        edits.extend(smaller.map(|new| to_constant(id, ty, vec![new])));
    }
    edits
}
