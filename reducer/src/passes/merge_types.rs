//! Two types to one: signed and unsigned, narrow and wide, or alike but for their decorations.

use super::{Edit, FEW_INSTRUCTIONS, edit};
use crate::base::Base;
use crate::draft::Draft;
use spvhunt_case::ScalarType;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, Word};

pub(super) fn alike(base: &Base) -> Vec<Edit> {
    let mut edits = vec![edit(|draft| {
        draft.needs_deduplication = true;
        Some(())
    })];
    let is_small = base.size.instructions <= FEW_INSTRUCTIONS;
    let types: Vec<_> =
        base.globals().filter(|(_, each)| is_small && each.op().is_type()).collect();
    for &(old, a) in &types {
        for &(new, b) in types.iter().filter(|other| other.0 != old) {
            let are_numbers =
                [old, new].iter().all(|&ty| base.scalar(ty).is_some_and(|s| s != ScalarType::Bool));
            let are_alike = a.op() == b.op()
                && base.part(old, 0).is_some_and(|part| base.part(new, 0) == Some(part));
            if are_numbers || are_alike {
                edits.push(edit(move |draft| merge(draft, old, new)));
            }
        }
    }
    edits
}

fn merge(draft: &mut Draft, old: Word, new: Word) -> Option<()> {
    let base = draft.base;
    draft.replace(old, new);
    draft.needs_deduplication = true;
    let (Some(from), Some(to)) = (base.scalar(old), base.scalar(new)) else { return Some(()) };
    let convert = |bits| match (from, to) {
        (ScalarType::Float(_), _) | (_, ScalarType::Float(_)) | (ScalarType::Sint(..64), _) => {
            to.encode(from.decode(bits))
        }
        _ => bits,
    };
    let literal = |bits| to.constant(convert(bits)).1.pop();
    for (id, constant) in base.globals().filter(|(_, each)| each.result_type == Some(old)) {
        if let Some(bits) = constant.wide_literal_at(0) {
            draft.global(id)?.operands[0] = literal(bits)?;
        }
    }
    let merged = |value| {
        let (scalar, lanes) = base.lanes(base.type_of(value)?)?;
        Some((if scalar == from { to } else { scalar }, lanes))
    };
    for (at, each) in base.body() {
        let Some(first) = each.id_at(0) else { continue };
        if each.op() == Op::Switch && base.type_of(first) == Some(old) {
            for index in (2..each.operands.len()).step_by(2) {
                let case: Operand = literal(each.wide_literal_at(index)?)?;
                draft.at(at).operands[index] = case;
            }
        } else if let Some(id) = each.result_id.filter(|_| is_conversion(each.op()))
            && merged(id).is_some_and(|shape| merged(first) == Some(shape))
        {
            draft.replace(id, first);
        }
    }
    Some(())
}

fn is_conversion(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Bitcast
            | FConvert
            | SConvert
            | UConvert
            | ConvertFToS
            | ConvertFToU
            | ConvertSToF
            | ConvertUToF
    )
}
