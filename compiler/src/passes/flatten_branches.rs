//! Replaces an if whose arms are a little arithmetic with selects, since on a GPU a branch costs
//! more than doing both.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::cfg;
use crate::ir::{Alu, BlockId, Function, Op, Shader, Terminator, Value};
use smallvec::smallvec;
use std::mem::take;

const MOST_INSTRUCTIONS: usize = 8;

pub(super) fn run(shader: &mut Shader, context: &mut Context) -> Progress {
    let function = &mut shader.functions[0];
    let mut progress = false;
    for head in function.block_ids() {
        progress |= flatten(function, head, context).is_some();
    }
    if progress {
        cfg::tidy(function);
    }
    Ok(progress)
}

fn is_cheap(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::Alu(alu) => !matches!(alu, Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem),
        Op::StoreMemory(_) | Op::StoreOutput(_) => Fault::FlattenHoistsStores.is_active(),
        Op::Ballot | Op::Shuffle(_) => Fault::FlattenHoistsBallots.is_active(),
        _ => false,
    }
}

/// Where the edge from `head` to `target` leads, past an arm that may run unconditionally: the
/// last block on the way, and the block that it reaches.
fn follow(function: &Function, head: BlockId, target: BlockId) -> (BlockId, BlockId) {
    let arm = &function[target];
    match arm.terminator {
        Terminator::Jump(join)
            if arm.predecessors.len() == 1
                && arm.instructions.len() <= MOST_INSTRUCTIONS
                && arm.instructions.iter().all(|&value| is_cheap(function, value)) =>
        {
            (target, join)
        }
        _ => (head, target),
    }
}

fn flatten(function: &mut Function, head: BlockId, context: &mut Context) -> Option<()> {
    let Terminator::Branch(condition, targets) = function[head].terminator else { return None };
    let [(if_true, join), (if_false, other_join)] =
        targets.map(|target| follow(function, head, target));
    if join != other_join || if_true == if_false || function[join].predecessors.len() != 2 {
        return None;
    }
    let has_phis = cfg::phis(function, join).next().is_some();
    context
        .observer
        .allows_rule(if has_phis { "if-to-select" } else { "if-with-no-result" })
        .then_some(())?;
    for arm in [if_true, if_false].into_iter().filter(|&arm| arm != head) {
        let instructions = take(&mut function[arm]).instructions;
        function[head].instructions.extend(instructions);
    }
    let true_is_first =
        function[join].predecessors[0] == if_true || Fault::FlattenAssumesOrder.is_active();
    for phi in cfg::phis(function, join).collect::<Vec<_>>() {
        let incoming = |first: bool| function[phi].operands[usize::from(!first)];
        function[phi].operands =
            smallvec![condition, incoming(true_is_first), incoming(!true_is_first)];
        function[phi].op = Op::Alu(Alu::Select);
    }
    function[head].terminator = Terminator::Jump(join);
    function[join].predecessors = vec![head];
    Some(())
}
