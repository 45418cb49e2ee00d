//! Parameters and return values.

use super::variables::variable_like;
use super::{Edit, edit};
use crate::base::Base;
use crate::draft::Draft;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, id_operands, statement};

pub(super) fn remove(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (function, code) in base.module.functions.iter().enumerate() {
        let count = code.parameters.len();
        let all = (count > 1).then_some(0..count);
        for parameters in all.into_iter().chain((0..count).map(|index| index..index + 1)) {
            edits.push(edit(move |draft| {
                parameters
                    .clone()
                    .rev()
                    .try_for_each(|index| remove_parameter(draft, function, index))?;
                update_signature(draft, function)
            }));
        }
        edits.push(edit(move |draft| remove_result(draft, function)));
    }
    edits
}

fn remove_parameter(draft: &mut Draft, function: usize, index: usize) -> Option<()> {
    for at in calls(draft.base, function) {
        let arguments = &mut draft.at(at).operands;
        (index + 1 < arguments.len()).then(|| arguments.remove(index + 1))?;
    }
    detach_parameter(draft, function, index)
}

/// The parameter becomes a global that some call passes, else a new variable, else zero.
pub(super) fn detach_parameter(draft: &mut Draft, function: usize, index: usize) -> Option<()> {
    let base = draft.base;
    let parameter = draft.module.functions[function].parameters.remove(index).result_id?;
    let start = At::new(function, 0, 0);
    let mut arguments = calls(base, function).filter_map(|at| base.at(at).id_at(index + 1));
    let passed = arguments.find(|&argument| base.is_available(argument, start));
    let new = passed.or_else(|| variable_like(draft, function, parameter));
    new.into_iter().for_each(|new| draft.replace(parameter, new));
    Some(())
}

fn remove_result(draft: &mut Draft, function: usize) -> Option<()> {
    let base = draft.base;
    let void = draft.intern(Op::TypeVoid, None, Vec::new());
    draft.module.functions[function].def.as_mut()?.result_type = Some(void);
    for (at, each) in base.body() {
        if at.function == function && each.op() == Op::ReturnValue {
            *draft.at(at) = statement(Op::Return, []);
        }
    }
    for at in calls(base, function) {
        let id = draft.module.fresh_id();
        let call = draft.at(at);
        (call.result_type, call.result_id) = (Some(void), Some(id));
    }
    update_signature(draft, function)
}

/// Gives the function the type that its result and parameters now make.
fn update_signature(draft: &mut Draft, function: usize) -> Option<()> {
    let code = &draft.module.functions[function];
    let types: Vec<Word> =
        code.def.iter().chain(&code.parameters).filter_map(|each| each.result_type).collect();
    let signature = draft.intern(Op::TypeFunction, None, id_operands(types));
    *draft.module.functions[function].def.as_mut()?.operands.get_mut(1)? =
        Operand::IdRef(signature);
    Some(())
}

fn calls(base: &Base, function: usize) -> impl Iterator<Item = At> {
    let id = base.module.functions[function].def_id().expect("a function has an id");
    base.uses(id).iter().copied().filter(|&at| base.at(at).op() == Op::FunctionCall)
}
