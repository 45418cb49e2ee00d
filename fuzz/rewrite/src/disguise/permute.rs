//! Changing the order of things whose order means nothing.

use super::draft::Draft;
use super::survey::Survey;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{At, InstructionExt, id_operands};

pub(super) fn is_branch(survey: &Survey, at: At) -> bool {
    survey.at(at).op() == Op::BranchConditional
}

pub(super) fn invert_branch(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let (condition, gap) = (survey.at(at).id_at(0)?, survey.gap_before(at));
    draft.open(gap);
    let inverse = draft.emit(Op::LogicalNot, survey.plain(condition)?, &[condition]);
    let operands = &mut draft.module.at_mut(at).operands;
    operands[0] = Operand::IdRef(inverse);
    // The targets, and their weights if any.
    operands[1..].chunks_mut(2).for_each(<[_]>::reverse);
    draft.close(gap);
    Some(())
}

/// Swaps neighbours, as long as each block stays after its dominators. One that never runs stays
/// where it is, since nothing says which values it may use.
pub(super) fn blocks(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let flow = survey.definitions.flow(at.function);
    let blocks = &survey.module.functions[at.function].blocks;
    let mut order: Vec<_> = (0..blocks.len()).collect();
    for _ in 0..blocks.len() * 8 {
        let second = draft.random.usize(1..blocks.len().max(2));
        let (early, late) = (order[second - 1], *order.get(second)?);
        if flow.is_reachable(early) && flow.is_reachable(late) && !flow.dominates(early, late) {
            order.swap(second - 1, second);
        }
    }
    draft.module.functions[at.function].blocks =
        order.iter().map(|&at| blocks[at].clone()).collect();
    (!order.is_sorted()).then_some(())
}

pub(super) fn is_phi(survey: &Survey, at: At) -> bool {
    survey.at(at).op() == Op::Phi && survey.at(at).operands.len() > 2
}

/// Turns one phi's inputs round, and shuffles the phis of its block.
pub(super) fn phis(draft: &mut Draft, _: &Survey, at: At) -> Option<()> {
    let operands = &mut draft.module.at_mut(at).operands;
    let pairs = draft.random.usize(1..operands.len() / 2);
    operands.rotate_left(2 * pairs);
    let code = &mut draft.module.block_mut(at).instructions;
    let count = code.iter().take_while(|each| each.op() == Op::Phi).count();
    draft.random.shuffle(&mut code[..count]);
    Some(())
}

/// Nothing but calls may depend on their order.
pub(super) fn has_parameters(survey: &Survey, at: At) -> bool {
    let function = &survey.module.functions[at.function];
    let only_calls =
        |&user: &At| survey.at(user).op() == Op::FunctionCall || survey.is_debug(survey.at(user));
    function.parameters.len() > 1
        && function.def_id().is_some_and(|id| survey.definitions.uses(id).iter().all(only_calls))
}

pub(super) fn parameters(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let old = &survey.module.functions[at.function];
    let mut order: Vec<_> = (0..old.parameters.len()).collect();
    draft.random.shuffle(&mut order);
    if order.is_sorted() {
        order.reverse();
    }
    let parameters: Vec<_> = order.iter().map(|&index| old.parameters[index].clone()).collect();
    let types = old.def.iter().chain(&parameters).filter_map(|each| each.result_type);
    let signature = draft.intern(Op::TypeFunction, None, id_operands(types));
    let function = &mut draft.module.functions[at.function];
    function.parameters = parameters;
    function.def.as_mut()?.operands[1] = Operand::IdRef(signature);
    let users = survey.definitions.uses(old.def_id()?).iter();
    for &call in users.filter(|&&user| survey.at(user).op() == Op::FunctionCall) {
        let arguments = order.iter().map(|&index| survey.at(call).operands[index + 1].clone());
        draft.module.at_mut(call).operands.splice(1.., arguments);
    }
    Some(())
}
