//! The best case so far, indexed for the passes. Nothing here assumes that it is valid.

mod types;
mod values;

pub(crate) use values::descriptor_of;

use crate::liveness;
use crate::size::Size;
use crate::vulkan_rules::BrokenRules;
use spvhunt_case::Case;
use spvhunt_case::reflect::Reflection;
use spvhunt_spirv::dr::{Block, Instruction};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, Definitions, InstructionExt, Module};
use std::ops::Deref;
use std::sync::OnceLock;

/// How far types and chains of operands are followed; an invalid module may have cycles.
const MAX_DEPTH: usize = 32;

pub(crate) struct Base {
    pub case: Case,
    pub module: Module,
    pub size: Size,
    /// The roots of the code that nothing needs. The bug may lie there, so no sweep takes them.
    pub unused: Vec<Word>,
    pub broken_rules: BrokenRules,
    definitions: Definitions,
    has_script: OnceLock<bool>,
}

impl Base {
    pub(crate) fn new(case: Case, module: Module) -> Self {
        Self {
            size: Size::of(&case, &module),
            definitions: Definitions::new(&module),
            unused: liveness::unused_roots(&module),
            broken_rules: BrokenRules::of(&case, &module),
            has_script: OnceLock::new(),
            case,
            module,
        }
    }

    /// Whether Amber can express it.
    pub(crate) fn has_script(&self) -> bool {
        *self.has_script.get_or_init(|| self.case.to_amber().is_ok())
    }

    pub(crate) fn reflection(&self) -> Reflection<'_> {
        Reflection::new(&self.module, &self.case.inputs.specialisation)
    }

    /// Every instruction in a block, last first: users come before what they use.
    pub(crate) fn body(&self) -> impl Iterator<Item = (At, &Instruction)> {
        self.module.body().rev()
    }

    /// Every block with the position of its terminator, last first.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (At, &Block)> {
        self.module.functions.iter().enumerate().rev().flat_map(|(function, code)| {
            code.blocks.iter().enumerate().rev().map(move |(block, code)| {
                (At::new(function, block, code.instructions.len() - 1), code)
            })
        })
    }

    /// Every type, constant and global variable with its id, last first.
    pub(crate) fn globals(&self) -> impl Iterator<Item = (Word, &Instruction)> {
        let globals = self.module.types_global_values.iter().rev();
        globals.filter_map(|global| Some((global.result_id?, global)))
    }

    pub(crate) fn block(&self, function: usize, block: usize) -> &Block {
        &self.module.functions[function].blocks[block]
    }

    pub(crate) fn at(&self, at: At) -> &Instruction {
        &self.block(at.function, at.block).instructions[at.index]
    }

    /// The definition of a type or value. Functions and labels are neither.
    pub(crate) fn definition(&self, id: Word) -> Option<&Instruction> {
        self.definitions.get(&self.module, id)
    }

    pub(crate) fn op_of(&self, id: Word) -> Option<Op> {
        self.definition(id).map(InstructionExt::op)
    }

    pub(crate) fn function_index(&self, id: Word) -> Option<usize> {
        self.module.functions.iter().position(|function| function.def_id() == Some(id))
    }
}

impl Deref for Base {
    type Target = Definitions;

    fn deref(&self) -> &Definitions {
        &self.definitions
    }
}
