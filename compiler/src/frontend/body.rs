//! A function's blocks, phis and calls, and the dispatch of its other instructions.

use super::term::Term;
use super::translator::{Local, Translator};
use super::{
    Result, empty_function, id_at, invalid, malformed, unsupported, unsupported_instruction,
};
use crate::edit::{Dominators, cfg};
use crate::ir::{BlockId, Function, Op, Terminator, Value};
use crate::{Error, limits};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{self, Instruction};
use spvhunt_spirv::spirv::{Decoration, Op as S, Word};
use spvhunt_spirv::{InstructionExt, merge_instruction};
use std::mem::{replace, take};

impl<'a> Translator<'a> {
    pub(super) fn function(&mut self, source: &'a dr::Function) -> Result<Function> {
        let (Some(definition), [_, ..]) = (&source.def, &source.blocks[..]) else {
            return unsupported("Linkage");
        };
        let parameters = source.parameters.iter().map(|parameter| self.result_type(parameter));
        let mut function =
            Function::new(parameters.collect::<Result<_>>()?, self.data_type(definition)?);
        self.local = Local::default();
        for (index, parameter) in source.parameters.iter().enumerate() {
            let value = function.floating(Op::Parameter(index as u32), function.parameters[index]);
            self.local.values.extend(parameter.result_id.map(|id| (id, value)));
        }
        let sources = lay_out_blocks(source, &mut function)?;
        check_nesting(&function, &sources)?;
        self.builder.borrow_mut().function = function;

        let mut phis = Vec::new();
        for (index, block) in sources.iter().enumerate() {
            if let Some(block) = block {
                self.block(BlockId::new(index), block, &mut phis)?;
            }
        }
        for (block, phi, instruction) in phis {
            self.fill_phi(block, phi, instruction, &sources)?;
        }
        let mut function = replace(&mut self.builder.borrow_mut().function, empty_function());
        function.blocks[0].instructions = take(&mut self.local.prologue);
        if self.wave.reconverges_maximally {
            super::reconvergence::keep_exits_in_loops(&mut function, &sources);
        }
        Ok(function)
    }

    fn block(
        &mut self,
        id: BlockId,
        source: &'a dr::Block,
        phis: &mut Vec<(BlockId, Value, &'a Instruction)>,
    ) -> Result<()> {
        let Some((terminator, instructions)) = source.instructions.split_last() else {
            return invalid("a block is empty");
        };
        for instruction in instructions {
            let decorated = self.globals.decorations.of_result(instruction);
            self.builder.borrow_mut().exact = decorated.has(Decoration::NoContraction)
                || decorated.has(Decoration::FPFastMathMode);
            let result = if instruction.op() == S::Phi {
                let phi = self.emit(Op::Phi, self.data_type(instruction)?, &[]);
                phis.push((id, phi.value, instruction));
                Some(phi)
            } else {
                self.instruction(instruction)?
            };
            if let (Some(result), Some(result_id)) = (result, instruction.result_id) {
                if result.ty() != self.result_type(instruction)? {
                    return Err(malformed(instruction));
                }
                self.local.values.insert(result_id, result.value);
            }
            limits::INSTRUCTIONS.check(self.builder.borrow().function.value_count())?;
        }
        let has_operand = self.builder.borrow().function[id].terminator.operand().is_some();
        let operand = has_operand.then(|| self.operand(terminator, 0)).transpose()?;
        let mask = operand.map_or(0, |operand| operand.scalar().mask());
        let builder = &mut *self.builder.borrow_mut();
        let block = &mut builder.function[id];
        block.instructions = take(&mut builder.emitted);
        if let (Some(place), Some(operand)) = (block.terminator.operand_mut(), operand) {
            *place = operand.value;
        }
        // The literals of a narrow signed selector are sign-extended to a word.
        if let Terminator::Switch { cases, .. } = &mut block.terminator {
            let mut seen = rustc_hash::FxHashSet::default();
            cases.iter_mut().for_each(|case| case.0 &= mask);
            if !cases.iter().all(|case| seen.insert(case.0)) {
                return invalid("OpSwitch has the same literal twice");
            }
        }
        Ok(())
    }

    fn fill_phi(
        &mut self,
        block: BlockId,
        phi: Value,
        source: &Instruction,
        sources: &[Option<&dr::Block>],
    ) -> Result<()> {
        let pairs = (0..source.operands.len()).step_by(2);
        let incoming: FxHashMap<Word, Word> =
            pairs.filter_map(|at| source.id_at(at + 1).zip(source.id_at(at))).collect();
        let predecessors = self.builder.borrow().function[block].predecessors.clone();
        for predecessor in predecessors {
            let label = sources[predecessor.index()].and_then(dr::Block::label_id);
            let id = label.and_then(|label| incoming.get(&label));
            let operand = self.term(*id.ok_or_else(|| malformed(source))?)?;
            self.builder.borrow_mut().function[phi].operands.push(operand.value);
        }
        Ok(())
    }

    /// `None` for an instruction with no value.
    fn instruction(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        match source.op() {
            S::Nop | S::Line | S::NoLine | S::SelectionMerge | S::LoopMerge | S::AssumeTrueKHR => {
                Ok(None)
            }
            S::ExtInst | S::ExtInstWithForwardRefsKHR => {
                match self.globals.instruction_sets.get(&id_at(source, 0)?).copied() {
                    Some("GLSL.std.450") => self.lowered(source, Self::glsl).map(Some),
                    Some("DebugInfo" | "OpenCL.DebugInfo.100") => Ok(None),
                    Some(set) if set.starts_with("NonSemantic.") => Ok(None),
                    Some(set) => unsupported(set),
                    None => Err(malformed(source)),
                }
            }
            S::FunctionCall => {
                let callee = self.globals.function_id(id_at(source, 0)?)?;
                let arguments = self.operands(source, 1)?;
                Ok(Some(self.emit(Op::Call(callee), self.data_type(source)?, &arguments)))
            }
            _ if let Some(result) = self.subgroup(source)? => Ok(Some(result)),
            S::ImageTexelPointer => self.texel_pointer(source).map(|()| None),
            S::CopyObject if self.copy_texel_pointer(source) => Ok(None),
            S::CopyObject if self.local.chains.contains_key(&id_at(source, 0)?) => {
                let chain = self.pointer(source, 0)?;
                Ok(Some(self.chain_result(source, chain)))
            }
            _ => match self.memory_or_effect(source)? {
                None => self
                    .image(source)?
                    .map_or_else(|| self.lowered(source, Self::compute), Ok)
                    .map(Some),
                handled => Ok(handled),
            },
        }
    }

    fn lowered(
        &mut self,
        source: &Instruction,
        lower: fn(&mut Self, &Instruction) -> Result<Term<'a>>,
    ) -> Result<Term<'a>> {
        let start = self.builder.borrow().emitted.len();
        let result = lower(self, source)?;
        crate::mutation::mutate_lowering(&mut self.builder.borrow_mut(), source, start);
        Ok(result)
    }

    /// An instruction that only computes a value from its operands.
    pub(super) fn compute(&mut self, source: &Instruction) -> Result<Term<'a>> {
        for group in
            [Self::composite, Self::arithmetic, Self::integer, Self::matrix, Self::on_addresses]
        {
            if let Some(result) = group(self, source)? {
                return Ok(result);
            }
        }
        unsupported_instruction(source)
    }
}

/// Gives `function` the reachable blocks with their edges, behind an entry block for constants.
/// Returns the source of each.
fn lay_out_blocks<'a>(
    source: &'a dr::Function,
    function: &mut Function,
) -> Result<Vec<Option<&'a dr::Block>>> {
    let entry = function.add_block();
    function[entry].terminator = Terminator::Jump(BlockId::new(1));
    let labels = source.blocks.iter().zip(1..);
    let labels: FxHashMap<Word, BlockId> = labels
        .filter_map(|(block, index)| Some((block.label_id()?, BlockId::new(index))))
        .collect();
    for block in &source.blocks {
        let id = function.add_block();
        if let Some(last) = block.instructions.last() {
            function[id].terminator = terminator(last, &labels)?;
        }
    }
    let order = cfg::tidy(function);
    for (block, predecessors) in function.block_ids().zip(cfg::predecessors(function)) {
        function[block].predecessors = predecessors.into_vec();
    }
    Ok(order.iter().map(|old| source.blocks.get(old.index().checked_sub(1)?)).collect())
}

/// Its operand is filled in when the block is translated.
fn terminator(source: &Instruction, labels: &FxHashMap<Word, BlockId>) -> Result<Terminator> {
    let target =
        |index| labels.get(&id_at(source, index)?).copied().ok_or_else(|| malformed(source));
    let pending = Value::new(0);
    Ok(match source.op() {
        S::Branch => Terminator::Jump(target(0)?),
        S::BranchConditional => Terminator::Branch(pending, [target(1)?, target(2)?]),
        S::Switch => {
            let case = |at| {
                let literal = source.wide_literal_at(at).ok_or_else(|| malformed(source))?;
                Ok::<_, Error>((literal, target(at + 1)?))
            };
            let cases = (2..source.operands.len()).step_by(2).map(case).collect::<Result<_>>()?;
            Terminator::Switch { selector: pending, default: target(1)?, cases }
        }
        S::Return => Terminator::Return(None),
        S::ReturnValue => Terminator::Return(Some(pending)),
        S::Kill | S::TerminateInvocation => Terminator::Kill,
        S::Unreachable => Terminator::Unreachable,
        _ => return unsupported_instruction(source),
    })
}

/// Our own passes do not recurse over control flow, but LLVM's do.
fn check_nesting(function: &Function, sources: &[Option<&dr::Block>]) -> Result<()> {
    let merge_label = |block: BlockId| merge_instruction(sources[block.index()]?)?.id_at(0);
    let dominators = Dominators::new(function);
    let mut depths = vec![0u32; sources.len()];
    let mut header_depths = FxHashMap::default();
    for block in function.block_ids() {
        let parent = dominators.parent(block);
        let inside = depths[parent.index()] + u32::from(merge_label(parent).is_some());
        let label = sources[block.index()].and_then(dr::Block::label_id);
        let depth = label.and_then(|label| header_depths.get(&label).copied()).unwrap_or(inside);
        limits::NESTING.check(depth)?;
        depths[block.index()] = depth;
        header_depths.extend(merge_label(block).map(|label| (label, depth)));
    }
    Ok(())
}
