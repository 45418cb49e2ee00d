//! Resolves branches that can go only one way, drops the blocks that are then unreachable, and
//! joins each block to a successor that has no other predecessor.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::{Replacements, cfg};
use crate::ir::{BlockId, Function, Op, Shader, Terminator};
use std::mem::take;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let function = &mut shader.functions[0];
    let mut resolved = false;
    for block in function.block_ids() {
        if let Some(target) = only_target(function, &function[block].terminator) {
            function[block].terminator = Terminator::Jump(target);
            resolved = true;
        }
    }
    if resolved {
        cfg::tidy(function);
    }
    Ok(merge_blocks(function) | resolved)
}

fn only_target(function: &Function, terminator: &Terminator) -> Option<BlockId> {
    match (terminator, function.constant(terminator.operand()?)) {
        (Terminator::Branch(_, targets), Some(condition)) => {
            Some(targets[usize::from(condition == 0)])
        }
        (Terminator::Switch { default, cases, .. }, Some(selector)) => {
            let mut cases = cases.iter().filter(|_| !Fault::SwitchFoldsToDefault.is_active());
            Some(cases.find(|case| case.0 == selector).map_or(*default, |case| case.1))
        }
        _ => {
            let first = terminator.targets().next()?;
            terminator.targets().all(|target| target == first).then_some(first)
        }
    }
}

fn merge_blocks(function: &mut Function) -> bool {
    let mut homes: Vec<BlockId> = function.block_ids().collect();
    let mut replacements = Replacements::new(function);
    let mut merged = false;
    for block in function.block_ids() {
        while let Terminator::Jump(next) = function[block].terminator
            && function[next].predecessors.len() == 1
        {
            let absorbed = take(&mut function[next]);
            for value in absorbed.instructions {
                if function[value].op == Op::Phi && !Fault::MergeKeepsPhis.is_active() {
                    replacements.set(value, function[value].operands[0]);
                } else {
                    function[block].instructions.push(value);
                }
            }
            function[block].terminator = absorbed.terminator;
            homes[next.index()] = block;
            merged = true;
        }
    }
    if merged {
        for predecessor in function.blocks.iter_mut().flat_map(|block| &mut block.predecessors) {
            *predecessor = homes[predecessor.index()];
        }
        replacements.apply(function);
        cfg::tidy(function);
    }
    merged
}
