//! Functions into their only caller.

use super::{Edit, edit};
use crate::base::Base;
use crate::draft::Draft;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{At, InstructionExt, id_operands, instruction, statement};

pub(super) fn sole_calls(base: &Base) -> Vec<Edit> {
    let calls = base.body().filter(|(_, each)| each.op() == Op::FunctionCall);
    let sole = calls.filter(|(_, call)| call.id_at(0).is_some_and(|id| base.uses(id).len() == 1));
    sole.map(|(at, _)| edit(move |draft| inline(draft, at))).collect()
}

fn inline(draft: &mut Draft, at: At) -> Option<()> {
    let base = draft.base;
    let call = base.at(at);
    let callee = base.function_index(call.id_at(0)?).filter(|&callee| callee != at.function)?;
    let callee = &base.module.functions[callee];
    draft.delete(callee.def_id()?);
    for (parameter, argument) in callee.parameters.iter().zip(call.ids().skip(1)) {
        draft.replace(parameter.result_id?, argument);
    }

    // The caller's block is cut at the call, and each return branches to its second half.
    let mut blocks = callee.blocks.clone();
    let rest_label = draft.module.split_block(at)?;
    let mut rest = draft.block(at.function, at.block + 1).instructions.split_off(1);
    draft.module.block_mut(at).instructions.pop();
    let mut returned = Vec::new();
    for block in &mut blocks {
        let label = block.label_id()?;
        let terminator = block.instructions.last_mut()?;
        if matches!(terminator.op(), Op::Return | Op::ReturnValue) {
            returned.extend(terminator.id_at(0).into_iter().flat_map(|value| [value, label]));
            *terminator = statement(Op::Branch, [rest_label]);
        }
    }
    match returned[..] {
        [] => {}
        [value, _] => draft.replace(call.result_id?, value),
        _ => rest.insert(
            0,
            instruction(Op::Phi, call.result_type, call.result_id, id_operands(returned)),
        ),
    }
    let first = blocks.first_mut()?;
    let variables: Vec<_> =
        first.instructions.extract_if(.., |each| each.op() == Op::Variable).collect();
    let mut entering = vec![statement(Op::Branch, first.label_id())];
    entering.splice(0..0, rest.extract_if(.., |each| each.op() == Op::LoopMerge));
    draft.block(at.function, at.block).instructions.append(&mut entering);
    draft.block(at.function, 0).instructions.splice(0..0, variables);
    draft.block(at.function, at.block + 1).instructions = rest;
    draft.module.functions[at.function].blocks.splice(at.block + 1..at.block + 1, blocks);
    draft.rewire(at.function);
    Some(())
}
