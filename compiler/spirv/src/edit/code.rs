//! Adding to blocks, and splitting them.

use crate::{InstructionExt, Module, id_operands, instruction, statement, substitute};
use rspirv::dr::{Block, Instruction, Operand};
use rspirv::spirv::{Op, Word};
use std::mem::take;

/// The position of an instruction in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct At {
    pub function: usize,
    pub block: usize,
    pub index: usize,
}

impl At {
    pub fn new(function: usize, block: usize, index: usize) -> Self {
        Self { function, block, index }
    }

    /// Another position in the same block.
    pub fn with_index(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// A position in another block of the same function.
    pub fn in_block(self, block: usize, index: usize) -> Self {
        Self { block, index, ..self }
    }
}

pub fn new_block(label: Word, instructions: Vec<Instruction>) -> Block {
    Block { label: Some(instruction(Op::Label, None, Some(label), Vec::new())), instructions }
}

impl Module {
    /// Every instruction in a block, in order.
    pub fn body(&self) -> impl DoubleEndedIterator<Item = (At, &Instruction)> {
        self.functions.iter().enumerate().flat_map(|(function, code)| {
            code.blocks.iter().enumerate().flat_map(move |(block, code)| {
                let instructions = code.instructions.iter().enumerate();
                instructions.map(move |(index, code)| (At { function, block, index }, code))
            })
        })
    }

    pub fn block_mut(&mut self, at: At) -> &mut Block {
        &mut self.functions[at.function].blocks[at.block]
    }

    pub fn at_mut(&mut self, at: At) -> &mut Instruction {
        &mut self.block_mut(at).instructions[at.index]
    }

    /// Appends an instruction whose operands are all ids to `code`, and answers its fresh result.
    pub fn emit(&mut self, code: &mut Vec<Instruction>, op: Op, ty: Word, ids: &[Word]) -> Word {
        let id = self.fresh_id();
        code.push(instruction(op, Some(ty), Some(id), id_operands(ids.iter().copied())));
        id
    }

    /// As [`Module::emit`], for an OpCompositeExtract of the type `ty`.
    pub fn extract(&mut self, code: &mut Vec<Instruction>, ty: Word, of: Word, part: u32) -> Word {
        let (id, operands) = (self.fresh_id(), vec![Operand::IdRef(of), part.into()]);
        code.push(instruction(Op::CompositeExtract, Some(ty), Some(id), operands));
        id
    }

    /// Puts `code` before the instruction at `at`.
    pub fn insert(&mut self, at: At, code: Vec<Instruction>) {
        self.block_mut(at).instructions.splice(at.index..at.index, code);
    }

    /// Replaces each instruction in a block by what `expand` appends for it. The module that
    /// `expand` gets has no functions meanwhile.
    pub fn expand(
        &mut self,
        mut expand: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>),
    ) {
        let mut functions = take(&mut self.functions);
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            for old in take(&mut block.instructions) {
                expand(self, old, &mut block.instructions);
            }
        }
        self.functions = functions;
    }

    /// Starts a new block at `at`, and answers its label. Phis then name it in place of the old
    /// one. Whether the instructions may part there is for the caller to know.
    pub fn split_block(&mut self, at: At) -> Option<Word> {
        let (old, new) = (self.block_mut(at).label_id()?, self.fresh_id());
        let function = &mut self.functions[at.function];
        substitute(function.all_inst_iter_mut().filter(|each| each.op() == Op::Phi), old, new);
        let head = &mut function.blocks[at.block].instructions;
        let rest = head.split_off(at.index);
        head.push(statement(Op::Branch, [new]));
        function.blocks.insert(at.block + 1, new_block(new, rest));
        Some(new)
    }
}
