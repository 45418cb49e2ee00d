//! Turning a branch whose arms are single blocks into selects.

use super::draft::{BOOL, Draft};
use super::opcodes::may_misbehave;
use super::survey::Survey;
use spvhunt_case::reflect::Type;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, id_operands, instruction, merge_instruction};

/// The merge block, and the last block on the way to it when the condition is true and false.
/// That is the header itself for a missing arm.
fn diamond(survey: &Survey, at: At) -> Option<(usize, [usize; 2])> {
    let (branch, flow) = (survey.at(at), survey.definitions.flow(at.function));
    (branch.op() == Op::BranchConditional).then_some(())?;
    let declared =
        merge_instruction(survey.block(at)).filter(|it| it.op() == Op::SelectionMerge)?;
    let merge = flow.block(declared.id_at(0)?)?;
    let arm = |operand| {
        let block = flow.block(branch.id_at(operand)?)?;
        if block == merge {
            return Some(at.block);
        }
        let (end, code) = survey.block(at.in_block(block, 0)).instructions.split_last()?;
        let is_plain = end.op() == Op::Branch
            && end.id_at(0) == declared.id_at(0)
            && flow.predecessors(block) == [at.block]
            && survey.structure(at.function).flow.predecessors(block) == [at.block]
            && code.iter().all(|each| may_always_run(survey, each));
        is_plain.then_some(block)
    };
    let arms = [arm(1)?, arm(2)?];
    (arms[0] != arms[1] && flow.predecessors(merge).len() == 2).then_some((merge, arms))
}

/// The class of a pointer that is a variable, or a part of one at constant indices in bounds.
fn safe_class(survey: &Survey, pointer: Word) -> Option<StorageClass> {
    let maker = survey.definition(pointer)?;
    let Type::Pointer(class, _) = survey.type_of(pointer) else { return None };
    if maker.op() == Op::Variable {
        return (!survey.has(pointer, Decoration::Volatile)).then_some(class);
    }
    matches!(maker.op(), Op::AccessChain | Op::InBoundsAccessChain).then_some(())?;
    let Type::Pointer(_, mut ty) = survey.type_of(maker.id_at(0)?) else { return None };
    for index in maker.ids().skip(1) {
        let index = survey.definition(index).filter(|it| it.op() == Op::Constant)?.literal_at(0)?;
        let declared = survey.definition(ty)?;
        let (part, count) = match declared.op() {
            Op::TypeStruct => (declared.id_at(index as usize)?, u32::MAX),
            Op::TypeVector | Op::TypeMatrix => (declared.id_at(0)?, declared.literal_at(1)?),
            _ => return None,
        };
        ty = (index < count).then_some(part)?;
    }
    safe_class(survey, maker.id_at(0)?)
}

/// Whether it is harmless when its arm is not taken. A store then writes back what was there.
fn may_always_run(survey: &Survey, each: &Instruction) -> bool {
    use StorageClass::{Function, Input, Private, PushConstant, Uniform};
    let class = |id: Option<Word>| safe_class(survey, id?);
    let promises = |id| {
        [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap].iter().any(|&it| survey.has(id, it))
    };
    match each.op() {
        Op::Line | Op::NoLine | Op::Nop => true,
        Op::AccessChain | Op::InBoundsAccessChain => class(each.result_id).is_some(),
        Op::Load => match class(each.id_at(0)) {
            Some(Function | Private | Input | PushConstant) => true,
            // Another invocation may be writing a buffer of the old kind.
            Some(Uniform) => !survey.module.annotations.iter().any(|annotation| {
                annotation.operands.get(1) == Some(&Decoration::BufferBlock.into())
            }),
            _ => false,
        },
        Op::Store => {
            matches!(class(each.id_at(0)), Some(Function | Private))
                && each.id_at(1).is_some_and(|value| survey.plain(value).is_some())
        }
        op => survey.is_pure(each) && !may_misbehave(op) && !each.result_id.is_some_and(promises),
    }
}

pub(super) fn is_flat_enough(survey: &Survey, at: At) -> bool {
    diamond(survey, at).is_some()
}

pub(super) fn branch(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let ((merge, arms), condition) = (diamond(survey, at)?, survey.at(at).id_at(0)?);
    let label = |block| survey.label(at.function, block);
    let gap = survey.gap_before(at);
    draft.open(gap);
    for (block, is_true_arm) in arms.into_iter().zip([true, false]).filter(|arm| arm.0 != at.block)
    {
        let (_, code) = survey.block(at.in_block(block, 0)).instructions.split_last()?;
        for mut each in code.iter().cloned() {
            if each.op() == Op::Store {
                let (pointer, new) = (each.id_at(0)?, each.id_at(1)?);
                let plain = survey.plain(new)?;
                let old = draft.emit(Op::Load, plain, &[pointer]);
                let choices = if is_true_arm { [new, old] } else { [old, new] };
                each.operands[1] = Operand::IdRef(draft.select(plain, condition, choices));
            }
            // What held in the arm need not hold where it is not taken.
            draft.equal.retain(|&(a, b)| ![Some(a), Some(b)].contains(&each.result_id));
            draft.current().push(each);
        }
        draft.forget(label(block));
    }
    let joined = at.in_block(merge, 0);
    for phi in survey.block(joined).instructions.iter().filter(|each| each.op() == Op::Phi) {
        let ids: Vec<_> = phi.ids().collect();
        let [yes, no] = arms.map(|arm| ids.chunks_exact(2).find(|pair| pair[1] == label(arm)));
        let lanes = survey.plain(phi.result_id?)?.1;
        let operands = id_operands([draft.splat((BOOL.0, lanes), condition), yes?[0], no?[0]]);
        draft.current().push(instruction(Op::Select, phi.result_type, phi.result_id, operands));
    }
    draft.module.block_mut(joined).instructions.retain(|each| each.op() != Op::Phi);
    draft.statement(Op::Branch, &[label(merge)]);
    draft.module.block_mut(at).instructions.truncate(gap.index);
    draft.close(gap);
    let gone: Vec<_> =
        arms.into_iter().filter(|&arm| arm != at.block).map(label).map(Some).collect();
    draft.module.functions[at.function].blocks.retain(|block| !gone.contains(&block.label_id()));
    Some(())
}
