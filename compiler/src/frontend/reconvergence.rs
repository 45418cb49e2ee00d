//! Maximal reconvergence on a plain graph.
//!
//! In the IR, invocations are together where they reach one block in the same trip of each loop.
//! That is what SPIR-V asks for, except that a block which ends in a break or a return is not in
//! the graph's loop: it would run once, after the last trip. So it gets an edge to the end of the
//! trip, which is never taken and which no optimiser can see through.
//!
//! LLVM keeps to the same rule only in a loop with one back edge. So each trip ends in a block with
//! a barrier, which stops LLVM from turning the edges into that block into back edges.

use crate::Fault;
use crate::edit::{Dominators, cfg};
use crate::ir::{
    Alu, BlockId, BuiltIn, Function, Instruction, Op, Scalar, Terminator, TypeId, Value,
};
use rustc_hash::FxHashMap;
use spvhunt_spirv::spirv::Op as S;
use spvhunt_spirv::{InstructionExt, dr, merge_instruction};

struct Loop {
    header: BlockId,
    /// `None` if nothing reaches it.
    merge: Option<BlockId>,
    /// The block that ends each trip.
    end: BlockId,
}

pub(super) fn keep_exits_in_loops(function: &mut Function, sources: &[Option<&dr::Block>]) {
    let labelled = |block: BlockId| Some((sources[block.index()]?.label_id()?, block));
    let blocks: FxHashMap<_, _> = function.block_ids().filter_map(labelled).collect();
    let (dominators, original) = (Dominators::new(function), Vec::from_iter(function.block_ids()));
    let as_loop = |header: BlockId| {
        let merge = merge_instruction(sources[header.index()]?)?;
        let merge = blocks.get(&merge.id_at(0).filter(|_| merge.op() == S::LoopMerge)?).copied();
        Some(Loop { header, merge, end: add_end_of_trip(function, header)? })
    };
    let loops: Vec<_> = original.iter().copied().filter_map(as_loop).collect();
    for block in original.into_iter().filter(|_| !Fault::BreaksLeaveLoops.is_active()) {
        let mut last = block;
        // Inner loops come later. A break leaves only the innermost one, and a return all.
        for this in loops.iter().rev() {
            let is_inside = dominators.dominates(this.header, block)
                && !this.merge.is_some_and(|merge| dominators.dominates(merge, block));
            let terminator = &function[last].terminator;
            let leaves = *terminator != Terminator::Unreachable
                && terminator.targets().all(|target| Some(target) == this.merge);
            if is_inside && leaves {
                last = add_untaken_edge(function, last, this);
            }
        }
    }
    cfg::tidy(function);
}

fn append(function: &mut Function, block: BlockId, op: Op, ty: TypeId, of: &[Value]) -> Value {
    let value = function.add(Instruction { op, ty, operands: of.into(), exact: false });
    function[block].instructions.push(value);
    value
}

/// Puts a block on the back edge, if there is one, with a phi for each of the header's.
fn add_end_of_trip(function: &mut Function, header: BlockId) -> Option<BlockId> {
    let edge = function[header].predecessors.iter().position(|&from| from >= header)?;
    let end = function.add_block();
    let latch = std::mem::replace(&mut function[header].predecessors[edge], end);
    function[latch].terminator.targets_mut().filter(|to| **to == header).for_each(|to| *to = end);
    (function[end].predecessors, function[end].terminator) =
        (vec![latch], Terminator::Jump(header));
    for phi in cfg::phis(function, header).collect::<Vec<_>>() {
        let (ty, next) = (function[phi].ty, function[phi].operands[edge]);
        function[phi].operands[edge] = append(function, end, Op::Phi, ty, &[next]);
    }
    append(function, end, Op::SubgroupBarrier, TypeId::VOID, &[]);
    Some(end)
}

/// Gives the new block that now has `block`'s terminator.
fn add_untaken_edge(function: &mut Function, block: BlockId, to: &Loop) -> BlockId {
    let exit = function.add_block();
    let terminator = std::mem::take(&mut function[block].terminator);
    for target in terminator.targets() {
        let predecessors = function[target].predecessors.iter_mut();
        predecessors.filter(|from| **from == block).for_each(|from| *from = exit);
    }
    (function[exit].terminator, function[exit].predecessors) = (terminator, vec![block]);

    // LLVM knows that a ballot is not zero, but not that it has the invocation's own lane.
    let (wide, own) = (Scalar::I64.id(), BuiltIn::SubgroupLocalInvocationId);
    let [yes, one] = [TypeId::BOOL, wide].map(|ty| function.floating(Op::Const(1), ty));
    let mut emit = |op, ty, operands: &[Value]| append(function, block, op, ty, operands);
    let (lanes, lane) =
        (emit(Op::Ballot, wide, &[yes]), emit(Op::SystemValue(own, 0), TypeId::I32, &[]));
    let lane = emit(Op::Alu(Alu::ZExt), wide, &[lane]);
    let shifted = emit(Op::Alu(Alu::LShr), wide, &[lanes, lane]);
    let bit = emit(Op::Alu(Alu::And), wide, &[shifted, one]);
    let is_here = emit(Op::Alu(Alu::IEq), TypeId::BOOL, &[bit, one]);
    function[block].terminator = Terminator::Branch(is_here, [exit, to.end]);
    function[to.end].predecessors.push(block);
    let pairs = cfg::phis(function, to.end).zip(cfg::phis(function, to.header));
    for (phi, unchanged) in pairs.collect::<Vec<_>>() {
        function[phi].operands.push(unchanged);
    }
    exit
}
