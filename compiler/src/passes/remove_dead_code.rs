//! Removes the instructions that no effect and no branch depends on, cycles of phis included.

use super::{Context, Progress};
use crate::Fault;
use crate::ir::{Effect, Op, Shader, Terminator, Value};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let function = &mut shader.functions[0];
    let has_effect = |&value: &Value| match function[value].op {
        Op::AtomicMemory(..) if Fault::DeadCodeDropsAtomics.is_active() => false,
        op => op.effect() == Effect::Writes,
    };
    let mut pending: Vec<Value> = function.values().filter(has_effect).collect();
    pending.extend(function.blocks.iter().filter_map(|block| match &block.terminator {
        Terminator::Switch { .. } if Fault::DeadCodeMissesSwitch.is_active() => None,
        terminator => terminator.operand(),
    }));
    let mut live = vec![false; function.value_count()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            pending.extend_from_slice(&function[value].operands);
        }
    }
    let mut progress = false;
    for block in &mut function.blocks {
        let before = block.instructions.len();
        block.instructions.retain(|value| live[value.index()]);
        progress |= block.instructions.len() < before;
    }
    Ok(progress)
}
