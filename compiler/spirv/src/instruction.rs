//! Making instructions and reading their operands without panics.

use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::{self, INSTRUCTION_TABLE};
use rspirv::spirv::{Op, Word};
use std::sync::LazyLock;

type Grammar = &'static grammar::Instruction<'static>;

/// rspirv searches its table from the start on every look-up, which dominates decoding.
static BY_OPCODE: LazyLock<Vec<Option<Grammar>>> = LazyLock::new(|| {
    let highest = INSTRUCTION_TABLE.iter().map(|class| class.opcode as usize).max();
    let mut table = vec![None; highest.expect("the grammar has instructions") + 1];
    for class in INSTRUCTION_TABLE.iter() {
        table[class.opcode as usize].get_or_insert(class);
    }
    table
});

pub(crate) fn grammar_of(opcode: u32) -> Option<Grammar> {
    *BY_OPCODE.get(opcode as usize)?
}

/// `Instruction::new` in constant time.
pub fn instruction(
    op: Op,
    result_type: Option<Word>,
    result_id: Option<Word>,
    operands: Vec<Operand>,
) -> Instruction {
    let class = grammar_of(op as u32).expect("the grammar lists every Op");
    Instruction { class, result_type, result_id, operands }
}

/// An instruction with no result, whose operands are all ids.
pub fn statement(op: Op, ids: impl IntoIterator<Item = Word>) -> Instruction {
    instruction(op, None, None, id_operands(ids))
}

/// An operand that refers to each of `ids`.
pub fn id_operands(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

/// Whether `op` ends a block.
pub fn is_terminator(op: Op) -> bool {
    grammar::reflect::is_block_terminator(op)
}

/// Operand access that answers `None` for a missing operand or one of another kind.
pub trait InstructionExt {
    fn op(&self) -> Op;
    /// The id at `index`, be it a plain id, a scope or memory semantics.
    fn id_at(&self, index: usize) -> Option<Word>;
    /// The 32-bit literal, or extended instruction number, at `index`.
    fn literal_at(&self, index: usize) -> Option<u32>;
    /// The literal of either width at `index`.
    fn wide_literal_at(&self, index: usize) -> Option<u64>;
    fn string_at(&self, index: usize) -> Option<&str>;
    /// Every id among the operands; the result type is not one.
    fn ids(&self) -> impl Iterator<Item = Word>;
}

impl InstructionExt for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn id_at(&self, index: usize) -> Option<Word> {
        self.operands.get(index)?.id_ref_any()
    }

    fn literal_at(&self, index: usize) -> Option<u32> {
        match *self.operands.get(index)? {
            Operand::LiteralBit32(value) | Operand::LiteralExtInstInteger(value) => Some(value),
            _ => None,
        }
    }

    fn wide_literal_at(&self, index: usize) -> Option<u64> {
        match *self.operands.get(index)? {
            Operand::LiteralBit64(value) => Some(value),
            _ => self.literal_at(index).map(u64::from),
        }
    }

    fn string_at(&self, index: usize) -> Option<&str> {
        match self.operands.get(index)? {
            Operand::LiteralString(text) => Some(text),
            _ => None,
        }
    }

    fn ids(&self) -> impl Iterator<Item = Word> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }
}
