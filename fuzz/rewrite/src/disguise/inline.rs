//! Replacing a call by a copy of its function.

use super::draft::Draft;
use super::opcodes::{is_branching, is_return};
use super::survey::Survey;
use rustc_hash::FxHashMap;
use spvhunt_spirv::spirv::{Decoration, Op};
use spvhunt_spirv::{
    At, InstructionExt, id_operands, instruction, is_terminator, merge_instruction,
};

const MOST_INSTRUCTIONS: usize = 500;

fn callee(survey: &Survey, at: At) -> Option<usize> {
    let call = Some(survey.at(at)).filter(|each| each.op() == Op::FunctionCall)?;
    survey.function(call.id_at(0)?)
}

/// The function's one return, if no construct is around it. `merge-returns` makes it so.
fn only_return(survey: &Survey, function: usize) -> Option<usize> {
    let blocks = &survey.module.functions[function].blocks;
    let ends = |&at: &usize| blocks[at].instructions.last().is_some_and(|end| is_return(end.op()));
    let [last] = (0..blocks.len()).filter(ends).collect::<Vec<_>>()[..] else { return None };
    let flow = &survey.structure(function).flow;
    let is_around = |header: usize| {
        let merge = merge_instruction(&blocks[header]).and_then(|it| flow.block(it.id_at(0)?));
        merge.is_some_and(|merge| flow.dominates(header, last) && !flow.dominates(merge, last))
    };
    let is_reached = survey.definitions.flow(function).is_reachable(last);
    (is_reached && !(0..blocks.len()).any(is_around)).then_some(last)
}

pub(super) fn is_call(survey: &Survey, at: At) -> bool {
    let Some(index) = callee(survey, at) else { return false };
    let function = &survey.module.functions[index];
    let mut declared =
        function.def.iter().chain(&function.parameters).filter_map(|it| it.result_id);
    let kills = |op| is_terminator(op) && !is_branching(op) && !is_return(op);
    only_return(survey, index).is_some()
        && function.all_inst_iter().count() <= MOST_INSTRUCTIONS
        && !declared.any(|id| survey.has(id, Decoration::RelaxedPrecision))
        && !(survey.is_in_continue(at) && function.all_inst_iter().any(|each| kills(each.op())))
        && survey.can_split(at)
        && survey.can_split(at.with_index(at.index + 1))
}

pub(super) fn call(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let (call, index) = (survey.at(at), callee(survey, at)?);
    let function = &survey.module.functions[index];
    let mut blocks = function.blocks.clone();
    // Debug information describes the function, which stays.
    blocks.iter_mut().for_each(|block| block.instructions.retain(|each| !survey.is_debug(each)));
    let parameters = function.parameters.iter().filter_map(|parameter| parameter.result_id);
    let mut renamed: FxHashMap<_, _> = parameters.zip(call.ids().skip(1)).collect();
    draft.renew(&mut blocks, &mut renamed);

    draft.module.block_mut(at).instructions.remove(at.index);
    draft.open(at);
    for mut variable in blocks[0].instructions.extract_if(.., |each| each.op() == Op::Variable) {
        // The call may be in a loop, and each one starts its variables anew.
        if let Some(initialiser) = variable.id_at(1) {
            draft.statement(Op::Store, &[variable.result_id?, initialiser]);
            variable.operands.truncate(1);
        }
        draft.hoist(at.function, variable);
    }
    draft.statement(Op::Branch, &[blocks[0].label_id()?]);
    let [after] = draft.labels();
    let end = blocks[only_return(survey, index)?].instructions.last_mut()?;
    let returned = std::mem::replace(end, spvhunt_spirv::statement(Op::Branch, [after])).id_at(0);
    draft.code.extend(blocks);
    draft.begin(after);
    match returned {
        Some(value) => {
            survey.fits_a_variable(call.result_type?).then_some(())?;
            let copy =
                instruction(Op::CopyObject, call.result_type, call.result_id, id_operands([value]));
            draft.current().push(copy);
        }
        None => {
            survey.definitions.uses(call.result_id?).is_empty().then_some(())?;
            draft.forget(call.result_id?);
        }
    }
    draft.close(at);
    Some(())
}
