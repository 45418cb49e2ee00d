//! Functions into their only caller.

use super::{Edit, edit};
use crate::base::{At, Base};
use crate::draft::Draft;
use spvhunt_spirv::dr::{Block, Operand};
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, id_operands, instruction, statement};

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
    let rest_label = draft.module.fresh_id();
    let mut rest = draft.block(at.function, at.block).instructions.split_off(at.index).split_off(1);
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
    let label = instruction(Op::Label, None, Some(rest_label), Vec::new());
    blocks.push(Block { label: Some(label), instructions: rest });

    let old_parent = Operand::IdRef(base.block(at.function, at.block).label_id()?);
    let caller = &mut draft.module.functions[at.function];
    let phis = caller.all_inst_iter_mut().filter(|each| each.op() == Op::Phi);
    for parent in phis.flat_map(|phi| &mut phi.operands).filter(|operand| **operand == old_parent) {
        *parent = Operand::IdRef(rest_label);
    }
    caller.blocks.splice(at.block + 1..at.block + 1, blocks);
    draft.rewire(at.function);
    Some(())
}
