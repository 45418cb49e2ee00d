//! Turns private scalars that are only loaded and stored into SSA values, by Cytron's method:
//! phis at the iterated dominance frontier of the stores, then a walk down the dominator tree.

use super::{Context, Progress};
use crate::edit::{Dominators, Replacements};
use crate::ir::{BlockId, Function, Instruction, Mode, Op, Shader, TypeId, Value};
use crate::{Error, Fault, limits};
use smallvec::{SmallVec, smallvec};

#[derive(Default)]
struct Candidate {
    /// The blocks that store to it, in order.
    stores: SmallVec<[BlockId; 2]>,
    /// Whether some block loads it before storing to it; if none does, it needs no phi.
    crosses_blocks: bool,
    accessed: bool,
}

/// The phis of each block, each with the index of its variable.
type Phis = Vec<Vec<(usize, Value)>>;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let candidates = find_candidates(shader);
    if !candidates.iter().flatten().any(|candidate| candidate.accessed) {
        return Ok(false);
    }
    let types: Vec<TypeId> = shader.variables.iter().map(|variable| variable.ty).collect();
    let function = &mut shader.functions[0];
    let dominators = Dominators::new(function);
    let phis = place_phis(function, &dominators, &candidates, &types)?;
    // A variable that was never written may hold anything, so zero.
    let initial = candidates
        .iter()
        .zip(types)
        .map(|(candidate, ty)| candidate.as_ref().map(|_| function.floating(Op::Const(0), ty)));
    let current = initial.collect();
    rename(function, &dominators, &phis, current);
    Ok(true)
}

/// The index of the variable that `value` loads or stores directly.
fn accessed_variable(function: &Function, value: Value) -> Option<usize> {
    let (Op::Load | Op::Store) = function[value].op else { return None };
    match function[function[value].operands[0]].op {
        Op::Address(variable) => Some(variable.index()),
        _ => None,
    }
}

fn find_candidates(shader: &Shader) -> Vec<Option<Candidate>> {
    let scalars =
        shader.variables.iter().map(|v| v.mode == Mode::Private && v.ty.scalar().is_some());
    let mut candidates: Vec<_> =
        scalars.map(|is_scalar| is_scalar.then(Candidate::default)).collect();
    let function = shader.entry();
    for block in function.block_ids() {
        for &value in &function[block].instructions {
            let instruction = &function[value];
            let first = instruction.operands.first().map(|&operand| function[operand].op);
            let Some(Op::Address(variable)) = first else { continue };
            let slot = &mut candidates[variable.index()];
            let Some(candidate) = slot else { continue };
            let stored_here = candidate.stores.last() == Some(&block);
            candidate.accessed = true;
            match instruction.op {
                Op::Load => candidate.crosses_blocks |= !stored_here,
                Op::Store => candidate.stores.extend((!stored_here).then_some(block)),
                _ => *slot = None,
            }
        }
    }
    candidates
}

fn place_phis(
    function: &mut Function,
    dominators: &Dominators,
    candidates: &[Option<Candidate>],
    types: &[TypeId],
) -> Result<Phis, Error> {
    let frontiers = dominators.frontiers(function);
    let mut phis: Phis = vec![Vec::new(); function.blocks.len()];
    let mut operand_count = 0;
    for (variable, candidate) in candidates.iter().enumerate() {
        let Some(Candidate { stores, crosses_blocks: true, .. }) = candidate else { continue };
        let mut pending = stores.to_vec();
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block.index()] {
                if phis[join.index()].last().is_some_and(|phi| phi.0 == variable) {
                    continue;
                }
                let (ty, edges) = (types[variable], function[join].predecessors.len());
                operand_count += edges;
                limits::TOTAL_SCALARS.check(operand_count)?;
                let operands = smallvec![function.floating(Op::Const(0), ty); edges];
                let phi = function.add(Instruction { op: Op::Phi, ty, operands, exact: false });
                phis[join.index()].push((variable, phi));
                pending.extend((!Fault::SsaFrontierNotIterated.is_active()).then_some(join));
            }
        }
    }
    Ok(phis)
}

/// `current` holds the value of each variable that is being replaced.
fn rename(
    function: &mut Function,
    dominators: &Dominators,
    phis: &Phis,
    mut current: Vec<Option<Value>>,
) {
    // For each block, its successors and its position among their predecessors.
    let mut edges = vec![SmallVec::<[(BlockId, usize); 2]>::new(); function.blocks.len()];
    for join in function.block_ids() {
        for (position, from) in function[join].predecessors.iter().enumerate() {
            edges[from.index()].push((join, position));
        }
    }
    let mut replacements = Replacements::new(function);
    // Each assignment's block, its variable and the value that it hides.
    let mut history: Vec<(BlockId, usize, Option<Value>)> = Vec::new();
    for block in dominators.preorder() {
        while let Some((_, variable, hidden)) =
            history.pop_if(|last| !dominators.dominates(last.0, block))
        {
            if !Fault::SsaKeepsSiblingValues.is_active() {
                current[variable] = hidden;
            }
        }
        let mut kept = Vec::with_capacity(function[block].instructions.len());
        for &(variable, phi) in &phis[block.index()] {
            history.push((block, variable, current[variable].replace(phi)));
            kept.push(phi);
        }
        for &value in &function[block].instructions {
            match accessed_variable(function, value).map(|variable| (variable, current[variable])) {
                Some((_, Some(held))) if function[value].op == Op::Load => {
                    replacements.set(value, held)
                }
                Some((variable, Some(_))) => {
                    history.push((
                        block,
                        variable,
                        current[variable].replace(function[value].operands[1]),
                    ));
                }
                _ => kept.push(value),
            }
        }
        function[block].instructions = kept;
        for &(join, position) in &edges[block.index()] {
            for &(variable, phi) in &phis[join.index()] {
                function[phi].operands[position] = current[variable].unwrap_or(phi);
            }
        }
    }
    replacements.apply(function);
}
