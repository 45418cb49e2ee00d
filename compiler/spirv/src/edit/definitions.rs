//! Where each id is defined and used, and where it may be used.

use crate::{At, Flow, InstructionExt, Module};
use rspirv::dr::Instruction;
use rspirv::spirv::Word;
use rustc_hash::{FxBuildHasher, FxHashMap};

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

/// An index of a module, valid or not. Its positions hold until instructions move.
pub struct Definitions {
    /// With the type of each value.
    homes: FxHashMap<Word, (Home, Option<Word>)>,
    uses: FxHashMap<Word, Vec<At>>,
    flows: Vec<Flow>,
}

impl Definitions {
    pub fn new(module: &Module) -> Self {
        let ids = module.all_inst_iter().filter_map(|instruction| instruction.result_id);
        let homes = Vec::from_iter(ids.map(|id| (id, (Home::Elsewhere, None))));
        // From a list of known length, the maps are never grown and rehashed.
        let mut uses = FxHashMap::<_, Vec<_>>::with_capacity_and_hasher(homes.len(), FxBuildHasher);
        let mut homes = FxHashMap::from_iter(homes);
        let mut define = |each: &Instruction, home| {
            homes.extend(each.result_id.map(|id| (id, (home, each.result_type))));
        };
        for (index, global) in module.types_global_values.iter().enumerate() {
            define(global, Home::Global(index));
        }
        for (function, code) in module.functions.iter().enumerate() {
            for (index, parameter) in code.parameters.iter().enumerate() {
                define(parameter, Home::Parameter { function, index });
            }
        }
        for (at, instruction) in module.body() {
            define(instruction, Home::Body(at));
            instruction.ids().for_each(|id| uses.entry(id).or_default().push(at));
        }
        Self { homes, uses, flows: module.functions.iter().map(Flow::new).collect() }
    }

    /// The definition of a type or value in the indexed module. Functions and labels are neither.
    pub fn get<'m>(&self, module: &'m Module, id: Word) -> Option<&'m Instruction> {
        Some(match self.homes.get(&id)?.0 {
            Home::Global(index) => &module.types_global_values[index],
            Home::Parameter { function, index } => &module.functions[function].parameters[index],
            Home::Body(at) => {
                &module.functions[at.function].blocks[at.block].instructions[at.index]
            }
            Home::Elsewhere => return None,
        })
    }

    pub fn type_of(&self, value: Word) -> Option<Word> {
        self.homes.get(&value)?.1
    }

    pub fn flow(&self, function: usize) -> &Flow {
        &self.flows[function]
    }

    pub fn defines(&self, id: Word) -> bool {
        self.homes.contains_key(&id)
    }

    /// Where a block defines `id`.
    pub fn position(&self, id: Word) -> Option<At> {
        match self.homes.get(&id)?.0 {
            Home::Body(at) => Some(at),
            _ => None,
        }
    }

    /// The instructions in blocks that have `id` as an operand.
    pub fn uses(&self, id: Word) -> &[At] {
        self.uses.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Whether `first` has always run by the time that `second` does.
    pub fn precedes(&self, first: At, second: At) -> bool {
        first.function == second.function
            && match first.block == second.block {
                true => first.index < second.index,
                false => self.flows[first.function].dominates(first.block, second.block),
            }
    }

    /// Whether the instruction at `at` may use `value`.
    pub fn is_available(&self, value: Word, at: At) -> bool {
        match self.homes.get(&value).map(|(home, _)| home) {
            Some(Home::Global(_)) => true,
            Some(Home::Parameter { function, .. }) => *function == at.function,
            Some(Home::Body(home)) => self.precedes(*home, at),
            Some(Home::Elsewhere) | None => false,
        }
    }
}
