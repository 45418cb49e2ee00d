//! Removing variables.

use crate::ir::{Op, Shader, Variable, VariableId};

pub(crate) fn remove_unused(shader: &mut Shader, keep: impl Fn(&Variable) -> bool) {
    let mut used = vec![false; shader.variables.len()];
    for function in &shader.functions {
        let returned = function.blocks.iter().filter_map(|block| block.terminator.operand());
        let operands = function.values().flat_map(|value| function[value].operands.iter().copied());
        let addresses =
            operands.chain(returned).filter(|&v| matches!(function[v].op, Op::Address(_)));
        for variable in function.values().chain(addresses).filter_map(|v| function[v].op.variable())
        {
            used[variable.index()] = true;
        }
    }
    remove_variables(shader, |id, variable| !used[id.index()] && !keep(variable));
}

/// Removes variables that are no longer used, and renumbers the rest.
pub(crate) fn remove_variables(
    shader: &mut Shader,
    is_dead: impl Fn(VariableId, &Variable) -> bool,
) {
    let mut renumbered = Vec::with_capacity(shader.variables.len());
    let mut kept = 0;
    shader.variables.retain(|variable| {
        let is_live = !is_dead(VariableId::new(renumbered.len()), variable);
        renumbered.push(is_live.then_some(VariableId::new(kept)));
        kept += usize::from(is_live);
        is_live
    });
    if kept < renumbered.len() {
        for function in &mut shader.functions {
            function.renumber_variables(&renumbered);
        }
    }
}
