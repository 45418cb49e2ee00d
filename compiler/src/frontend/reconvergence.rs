//! Maximal reconvergence on a plain graph.
//!
//! In the IR and in LLVM, invocations are together where they reach one block in the same trip of
//! each loop. That is what SPIR-V asks for, except that a block which ends in a break or a return
//! is not in the graph's loop: it would run once, after the last trip. So it gets an edge back to
//! the header, which is never taken and which no optimiser can see through.

use crate::Fault;
use crate::edit::{Dominators, cfg};
use crate::ir::{Alu, BlockId, Function, Instruction, Op, Scalar, Terminator, TypeId, Value};
use rustc_hash::FxHashMap;
use spvhunt_spirv::spirv::Op as S;
use spvhunt_spirv::{InstructionExt, dr, merge_instruction};

pub(super) fn keep_exits_in_loops(function: &mut Function, sources: &[Option<&dr::Block>]) {
    if Fault::BreaksLeaveLoops.is_active() {
        return;
    }
    let labelled = |block: BlockId| Some((sources[block.index()]?.label_id()?, block));
    let blocks: FxHashMap<_, _> = function.block_ids().filter_map(labelled).collect();
    let as_loop = |header: BlockId| {
        let merge =
            merge_instruction(sources[header.index()]?).filter(|m| m.op() == S::LoopMerge)?;
        Some((header, blocks.get(&merge.id_at(0)?).copied()))
    };
    let loops: Vec<_> = function.block_ids().filter_map(as_loop).collect();
    let dominators = Dominators::new(function);
    for block in function.block_ids() {
        let mut last = block;
        // Inner loops come later. A break leaves only the innermost one, and a return all.
        for &(header, merge) in loops.iter().rev() {
            let is_inside = dominators.dominates(header, block)
                && !merge.is_some_and(|merge| dominators.dominates(merge, block));
            let terminator = &function[last].terminator;
            let leaves = *terminator != Terminator::Unreachable
                && terminator.targets().all(|target| Some(target) == merge);
            if is_inside && leaves {
                last = add_back_edge(function, last, header);
            }
        }
    }
    cfg::tidy(function);
}

/// Gives the new block that now has `block`'s terminator.
fn add_back_edge(function: &mut Function, block: BlockId, header: BlockId) -> BlockId {
    let exit = function.add_block();
    let terminator = std::mem::take(&mut function[block].terminator);
    for target in terminator.targets() {
        let predecessors = function[target].predecessors.iter_mut();
        predecessors.filter(|from| **from == block).for_each(|from| *from = exit);
    }
    (function[exit].terminator, function[exit].predecessors) = (terminator, vec![block]);

    let yes = function.floating(Op::Const(1), TypeId::BOOL);
    let none = function.floating(Op::Const(0), Scalar::I64.id());
    let mut append = |op, ty, operands: &[Value]| {
        let value = function.add(Instruction { op, ty, operands: operands.into(), exact: false });
        function[block].instructions.push(value);
        value
    };
    let lanes = append(Op::Ballot, Scalar::I64.id(), &[yes]);
    let is_anyone_here = append(Op::Alu(Alu::INe), TypeId::BOOL, &[lanes, none]);
    function[block].terminator = Terminator::Branch(is_anyone_here, [exit, header]);
    function[header].predecessors.push(block);
    for phi in cfg::phis(function, header).collect::<Vec<_>>() {
        function[phi].operands.push(phi);
    }
    exit
}
