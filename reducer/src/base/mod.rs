//! The best case so far, indexed for the passes. Nothing here assumes that it is valid.

mod types;
mod values;

pub(crate) use values::descriptor_of;

use crate::liveness;
use crate::size::Size;
use crate::vulkan_rules::BrokenRules;
use rustc_hash::FxHashMap;
use spvhunt_case::Case;
use spvhunt_case::reflect::Reflection;
use spvhunt_spirv::dr::{Block, Instruction};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{Flow, InstructionExt, Module};

/// How far types and chains of operands are followed; an invalid module may have cycles.
const MAX_DEPTH: usize = 32;

/// The position of an instruction in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct At {
    pub function: usize,
    pub block: usize,
    pub index: usize,
}

#[derive(Clone, Copy)]
enum Home {
    Global(usize),
    Parameter {
        function: usize,
        index: usize,
    },
    Body(At),
    /// A function, label, string, import or decoration group.
    Elsewhere,
}

pub(crate) struct Base {
    pub case: Case,
    pub module: Module,
    pub size: Size,
    pub flows: Vec<Flow>,
    /// The roots of the code that nothing needs. The bug may lie there, so no sweep takes them.
    pub unused: Vec<Word>,
    pub broken_rules: BrokenRules,
    homes: FxHashMap<Word, Home>,
    uses: FxHashMap<Word, Vec<At>>,
}

impl Base {
    pub(crate) fn new(case: Case, module: Module) -> Self {
        let ids = module.all_inst_iter().filter_map(|instruction| instruction.result_id);
        let mut homes: FxHashMap<_, _> = ids.map(|id| (id, Home::Elsewhere)).collect();
        let mut uses: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, global) in module.types_global_values.iter().enumerate() {
            homes.extend(global.result_id.map(|id| (id, Home::Global(index))));
        }
        for (function, code) in module.functions.iter().enumerate() {
            for (index, parameter) in code.parameters.iter().enumerate() {
                let home = Home::Parameter { function, index };
                homes.extend(parameter.result_id.map(|id| (id, home)));
            }
        }
        for (at, instruction) in body(&module) {
            homes.extend(instruction.result_id.map(|id| (id, Home::Body(at))));
            instruction.ids().for_each(|id| uses.entry(id).or_default().push(at));
        }
        Self {
            size: Size::of(&case, &module),
            flows: module.functions.iter().map(Flow::new).collect(),
            unused: liveness::unused_roots(&module),
            broken_rules: BrokenRules::of(&case, &module),
            case,
            module,
            homes,
            uses,
        }
    }

    pub(crate) fn reflection(&self) -> Reflection<'_> {
        Reflection::new(&self.module, &self.case.inputs.specialisation)
    }

    /// Every instruction in a block, last first: users come before what they use.
    pub(crate) fn body(&self) -> impl Iterator<Item = (At, &Instruction)> {
        body(&self.module).rev()
    }

    /// Every block with the position of its terminator, last first.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = (At, &Block)> {
        self.module.functions.iter().enumerate().rev().flat_map(|(function, code)| {
            code.blocks.iter().enumerate().rev().map(move |(block, code)| {
                (At { function, block, index: code.instructions.len() - 1 }, code)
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
        Some(match *self.homes.get(&id)? {
            Home::Global(index) => &self.module.types_global_values[index],
            Home::Parameter { function, index } => {
                &self.module.functions[function].parameters[index]
            }
            Home::Body(at) => self.at(at),
            Home::Elsewhere => return None,
        })
    }

    pub(crate) fn defines(&self, id: Word) -> bool {
        self.homes.contains_key(&id)
    }

    pub(crate) fn op_of(&self, id: Word) -> Option<Op> {
        self.definition(id).map(InstructionExt::op)
    }

    pub(crate) fn type_of(&self, value: Word) -> Option<Word> {
        self.definition(value)?.result_type
    }

    /// Where a block defines `id`.
    pub(crate) fn position(&self, id: Word) -> Option<At> {
        match *self.homes.get(&id)? {
            Home::Body(at) => Some(at),
            _ => None,
        }
    }

    /// The instructions in blocks that have `id` as an operand.
    pub(crate) fn uses(&self, id: Word) -> &[At] {
        self.uses.get(&id).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn function_index(&self, id: Word) -> Option<usize> {
        self.module.functions.iter().position(|function| function.def_id() == Some(id))
    }

    /// Whether `first` has always run by the time that `second` does.
    pub(crate) fn precedes(&self, first: At, second: At) -> bool {
        first.function == second.function
            && match first.block == second.block {
                true => first.index < second.index,
                false => self.flows[first.function].dominates(first.block, second.block),
            }
    }

    /// Whether the instruction at `at` may use `value`.
    pub(crate) fn is_available(&self, value: Word, at: At) -> bool {
        match self.homes.get(&value) {
            Some(Home::Global(_)) => true,
            Some(Home::Parameter { function, .. }) => *function == at.function,
            Some(Home::Body(home)) => self.precedes(*home, at),
            Some(Home::Elsewhere) | None => false,
        }
    }
}

fn body(module: &Module) -> impl DoubleEndedIterator<Item = (At, &Instruction)> {
    module.functions.iter().enumerate().flat_map(|(function, code)| {
        code.blocks.iter().enumerate().flat_map(move |(block, code)| {
            let instructions = code.instructions.iter().enumerate();
            instructions.map(move |(index, code)| (At { function, block, index }, code))
        })
    })
}
