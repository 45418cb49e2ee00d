//! A function's loops and switches. Blocks are named by their index.

use spvhunt_spirv::dr::{Block, Function, Instruction};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{
    Flow, InstructionExt, branch_targets, merge_instruction, new_block, statement,
};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) header: usize,
    pub(crate) continue_target: usize,
    pub(crate) merge: usize,
}

pub(crate) struct Structure {
    /// With an edge from each header to its merge block and continue target, as in the
    /// specification's structural dominance. So a construct keeps the blocks that never run.
    pub(crate) flow: Flow,
    /// Outer ones first.
    pub(crate) loops: Vec<Loop>,
    /// By the block that each ends.
    pub(crate) switches: BTreeMap<usize, Switch>,
}

impl Structure {
    pub(crate) fn new(function: &Function) -> Self {
        let skeleton = function.blocks.iter().map(|block| {
            let label = block.label_id().unwrap_or_default();
            let targets = block.instructions.last().into_iter().flat_map(branch_targets);
            let named = merge_instruction(block).into_iter().flat_map(Instruction::ids);
            let edges = statement(Op::Switch, [label].into_iter().chain(targets).chain(named));
            new_block(label, vec![edges])
        });
        let flow = Flow::new(&Function { blocks: skeleton.collect(), ..Function::default() });
        let loops = function.blocks.iter().enumerate().filter_map(|(header, block)| {
            let declaration = merge_instruction(block).filter(|each| each.op() == Op::LoopMerge)?;
            let named = |index| flow.block(declaration.id_at(index)?);
            Some(Loop { header, continue_target: named(1)?, merge: named(0)? })
        });
        let switch = |(header, block)| Some((header, Switch::new(&flow, header, block)?));
        let switches = function.blocks.iter().enumerate().filter_map(switch).collect();
        Self { loops: loops.collect(), switches, flow }
    }

    pub(crate) fn is_in_loop(&self, of: Loop, block: usize) -> bool {
        self.flow.dominates(of.header, block) && !self.flow.dominates(of.merge, block)
    }

    /// A loop whose header is its continue target counts as all body.
    pub(crate) fn is_in_continue(&self, of: Loop, block: usize) -> bool {
        of.continue_target != of.header
            && self.flow.dominates(of.continue_target, block)
            && !self.flow.dominates(of.merge, block)
    }

    pub(crate) fn is_in_body(&self, of: Loop, block: usize) -> bool {
        self.is_in_loop(of, block) && !self.is_in_continue(of, block)
    }

    /// Each id that an instruction in `block` uses, and where: a phi uses it in a predecessor.
    pub(crate) fn uses(&self, user: &Instruction, block: usize) -> Vec<(Word, usize)> {
        let ids: Vec<_> = user.ids().collect();
        if user.op() != Op::Phi {
            return ids.into_iter().map(|id| (id, block)).collect();
        }
        ids.chunks_exact(2).filter_map(|pair| Some((pair[0], self.flow.block(pair[1])?))).collect()
    }
}

/// Targets are named by their labels.
pub(crate) struct Switch {
    pub(crate) default: Word,
    pub(crate) merge: Word,
    pub(crate) cases: Vec<(u64, Word)>,
    pub(crate) fall_throughs: Vec<(Word, Word)>,
}

impl Switch {
    /// The switch that ends a header block.
    fn new(flow: &Flow, header: usize, block: &Block) -> Option<Self> {
        let switch = block.instructions.last().filter(|last| last.op() == Op::Switch)?;
        let (default, merge) = (switch.id_at(1)?, merge_instruction(block)?.id_at(0)?);
        let case = |at| switch.wide_literal_at(at).zip(switch.id_at(at + 1));
        let cases: Vec<_> = (2..switch.operands.len()).step_by(2).filter_map(case).collect();
        let mut targets: Vec<_> = branch_targets(switch).filter(|&label| label != merge).collect();
        targets.sort_unstable();
        targets.dedup();
        // A break or a continue leads to a block that the header does not dominate.
        let falls = |from, to| {
            let (from, to) = (flow.block(from)?, flow.block(to)?);
            let mut sources = flow.predecessors(to).iter();
            let is_case = from != to && flow.dominates(header, to);
            Some(is_case && sources.any(|&source| flow.dominates(from, source)))
        };
        let pairs = targets.iter().flat_map(|&from| targets.iter().map(move |&to| (from, to)));
        let fall_throughs = pairs.filter(|&(from, to)| falls(from, to) == Some(true)).collect();
        Some(Self { default, merge, cases, fall_throughs })
    }

    fn literals_of(&self, target: Word) -> usize {
        self.cases.iter().filter(|case| case.1 == target).count()
    }

    pub(crate) fn default_falls_through(&self) -> bool {
        self.fall_throughs.iter().any(|&(from, _)| from == self.default)
    }

    pub(crate) fn falls_into_default(&self) -> bool {
        self.fall_throughs.iter().any(|&(_, to)| to == self.default)
    }

    pub(crate) fn default_has_a_literal(&self) -> bool {
        self.default != self.merge && self.literals_of(self.default) > 0
    }

    pub(crate) fn shares_a_target(&self) -> bool {
        self.cases.iter().any(|&(_, target)| self.literals_of(target) > 1)
    }
}
