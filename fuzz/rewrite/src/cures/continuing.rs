//! Values of a loop's body reach its continue construct through variables.

use crate::original::Original;
use crate::site::local_variable;
use crate::structure::{Loop, Structure};
use rustc_hash::FxHashMap;
use spvhunt_case::reflect::Type;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, Module, statement};

pub(super) fn spill(original: &Original) -> Option<Module> {
    let mut module: Option<Module> = None;
    for function in 0..original.module.functions.len() {
        let structure = original.structure(function);
        for &of in &structure.loops {
            // Blocks keep their places, but one loop's loads may lie in the next one's body.
            let current = module.as_ref().map(|module| Original::new(module, &Default::default()));
            let original = current.as_ref().unwrap_or(original);
            let spilled = spill_loop(original, structure, function, of);
            module = spilled.or(module);
        }
    }
    module
}

fn spill_loop(
    original: &Original,
    structure: &Structure,
    function: usize,
    of: Loop,
) -> Option<Module> {
    let mut spiller = Spiller {
        original,
        is_in_body: &|at| at.function == function && structure.is_in_body(of, at.block),
        module: original.module.clone(),
        copies: FxHashMap::default(),
        loads: Vec::new(),
        insertions: Vec::new(),
    };
    for (at, user) in original.module.body().filter(|(at, _)| at.function == function) {
        for (index, operand) in user.operands.iter().enumerate() {
            let block = match user.op() {
                Op::Phi => user.id_at(index + 1).and_then(|label| structure.flow.block(label)),
                _ => Some(at.block),
            };
            if let Operand::IdRef(value) = *operand
                && block.is_some_and(|block| structure.is_in_continue(of, block))
            {
                spiller.module.at_mut(at).operands[index] = Operand::IdRef(spiller.copy(value));
            }
        }
    }
    let Spiller { mut module, loads, mut insertions, .. } = spiller;
    (!loads.is_empty()).then_some(())?;
    let start = At::new(function, of.continue_target, 0);
    insertions.push((after_phis(original, start), loads));
    insertions.sort_by_key(|(at, _)| *at);
    insertions.into_iter().rev().for_each(|(at, code)| module.insert(at, code));
    Some(module)
}

fn after_phis(original: &Original, at: At) -> At {
    let code = &original.module.functions[at.function].blocks[at.block].instructions;
    let phis = code.iter().rposition(|each| each.op() == Op::Phi).map_or(0, |last| last + 1);
    at.with_index(at.index.max(phis))
}

struct Spiller<'s> {
    original: &'s Original<'s>,
    is_in_body: &'s dyn Fn(At) -> bool,
    module: Module,
    copies: FxHashMap<Word, Word>,
    /// What starts the continue construct.
    loads: Vec<Instruction>,
    insertions: Vec<(At, Vec<Instruction>)>,
}

impl Spiller<'_> {
    /// What the continue construct uses in place of `value`.
    fn copy(&mut self, value: Word) -> Word {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        // An invalid module may define a value by itself.
        self.copies.insert(value, value);
        let copy = self.new_copy(value).unwrap_or(value);
        self.copies.insert(value, copy);
        copy
    }

    fn new_copy(&mut self, value: Word) -> Option<Word> {
        let home = self.original.definitions.position(value).filter(|&at| (self.is_in_body)(at))?;
        let definition = self.original.definition(value)?;
        let ty = definition.result_type.filter(|_| !self.original.is_constant(value))?;
        // No variable can hold a pointer, so it is computed again.
        if matches!(self.original.type_of(value), Type::Pointer(..)) {
            let ops = [Op::AccessChain, Op::InBoundsAccessChain, Op::CopyObject];
            ops.contains(&definition.op()).then_some(())?;
            let operands: Vec<_> = definition.ids().map(|id| self.copy(id)).collect();
            operands.iter().copied().ne(definition.ids()).then_some(())?;
            return Some(self.module.emit(&mut self.loads, definition.op(), ty, &operands));
        }
        self.original.fits_a_variable(ty).then_some(())?;
        let (declaration, variable) = local_variable(&mut self.module, ty);
        let after = after_phis(self.original, home.with_index(home.index + 1));
        self.insertions.push((home.in_block(0, 0), vec![declaration]));
        self.insertions.push((after, vec![statement(Op::Store, [variable, value])]));
        Some(self.module.emit(&mut self.loads, Op::Load, ty, &[variable]))
    }
}
