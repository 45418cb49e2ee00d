//! A copy of the best case under edit.
//!
//! An edit says only what it wants gone or changed. Removals and insertions are put off until
//! [`Draft::finish`], so that positions in the base stay true for a whole group of edits, and
//! `finish` mends whatever depended on the things that went.

mod declare;
mod globals;
mod mend;
mod reconcile;
mod reflow;
mod renumber;
mod sweep;

pub(crate) use declare::{Interface, Shape};
pub(crate) use renumber::Numbering;

use crate::base::Base;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_case::Case;
use spvhunt_spirv::dr::{Block, Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, Module, instruction, statement};

/// The result id of a removed instruction that still holds its place. No real id is 0.
const TOMBSTONE: Option<Word> = Some(0);

pub(crate) struct Draft<'b> {
    pub base: &'b Base,
    pub module: Module,
    /// Its words are made last.
    pub case: Case,
    /// Definitions that stay even if nothing needs them.
    pub pinned: FxHashSet<Word>,
    /// An edit may have made an entry point use a variable that it does not list.
    pub needs_relisting: bool,
    /// An edit may have made two types the same.
    pub needs_deduplication: bool,
    /// A new variable has no resource yet.
    needs_seeding: bool,
    deleted: FxHashSet<Word>,
    replacements: FxHashMap<Word, Word>,
    insertions: FxHashMap<At, Vec<Instruction>>,
    /// The functions whose branches changed.
    rewired: FxHashSet<Word>,
    interned: FxHashMap<(Op, Option<Word>, Vec<Operand>), Word>,
}

/// What becomes of the code that edits leave unused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leftovers {
    Sweep,
    Keep,
}

impl<'b> Draft<'b> {
    pub(crate) fn new(base: &'b Base) -> Self {
        Self {
            base,
            module: base.module.clone(),
            case: base.case.clone(),
            pinned: base.unused.iter().copied().collect(),
            needs_relisting: false,
            needs_deduplication: false,
            needs_seeding: false,
            deleted: FxHashSet::default(),
            replacements: FxHashMap::default(),
            insertions: FxHashMap::default(),
            rewired: FxHashSet::default(),
            interned: FxHashMap::default(),
        }
    }

    pub(crate) fn block(&mut self, function: usize, block: usize) -> &mut Block {
        &mut self.module.functions[function].blocks[block]
    }

    pub(crate) fn at(&mut self, at: At) -> &mut Instruction {
        self.module.at_mut(at)
    }

    pub(crate) fn global(&mut self, id: Word) -> Option<&mut Instruction> {
        self.module.types_global_values.iter_mut().find(|global| global.result_id == Some(id))
    }

    /// Removes an instruction. Its users get zero in its place, or go too if its type has none.
    pub(crate) fn remove(&mut self, at: At) {
        erase(self.at(at));
    }

    /// As [`Draft::remove`], for any definition.
    pub(crate) fn delete(&mut self, id: Word) {
        self.deleted.insert(id);
    }

    /// Deletes `id`, and gives its users `by`.
    pub(crate) fn replace(&mut self, id: Word, by: Word) {
        if !self.replacements.contains_key(&id) && self.resolve(by) != id {
            self.replacements.insert(id, by);
        }
    }

    pub(crate) fn insert_before(&mut self, at: At, new: Instruction) {
        self.insertions.entry(at).or_default().push(new);
    }

    /// Gives the block of `at` another terminator, and takes its merge instruction unless it stays a
    /// loop header.
    pub(crate) fn set_terminator(&mut self, at: At, terminator: Instruction) {
        let stays_in_function = terminator.class.opcode == Op::Branch;
        if let [.., before, _] = &mut self.block(at.function, at.block).instructions[..] {
            match before.class.opcode {
                Op::LoopMerge if stays_in_function => {}
                Op::LoopMerge | Op::SelectionMerge => erase(before),
                _ => {}
            }
        }
        *self.at(at) = terminator;
        self.rewire(at.function);
    }

    /// Has the function's blocks, phis and dominance mended.
    pub(crate) fn rewire(&mut self, function: usize) {
        self.rewired.extend(self.module.functions[function].def_id());
    }

    /// A return that suits the function.
    pub(crate) fn plain_return(&mut self, function: usize) -> Option<Instruction> {
        let ty = self.module.functions[function].def.as_ref()?.result_type?;
        Some(match self.base.op_of(ty)? {
            Op::TypeVoid => statement(Op::Return, []),
            _ => statement(Op::ReturnValue, [self.zero(ty)?]),
        })
    }

    /// The candidate, or `None` if the edits cannot be mended.
    pub(crate) fn finish(
        mut self,
        leftovers: Leftovers,
        numbering: Option<Numbering>,
    ) -> Option<(Case, Module)> {
        self.settle();
        self.reflow();
        self.mend_dangling_uses()?;
        self.sort_globals();
        if self.needs_deduplication {
            self.deduplicate_globals();
        }
        if self.needs_relisting {
            self.relist_interfaces();
        }
        if leftovers == Leftovers::Sweep {
            self.sweep();
        }
        self.prune_mentions();
        self.reconcile();
        if let Some(numbering) = numbering {
            renumber::renumber(&mut self.module, numbering);
        }
        self.case.words = self.module.encode();
        Some((self.case, self.module))
    }

    /// What stands for `id` after the replacements so far.
    fn resolve(&self, mut id: Word) -> Word {
        while let Some(&next) = self.replacements.get(&id) {
            id = next;
        }
        id
    }
}

/// Removes an instruction of any section without moving the others.
pub(crate) fn erase(old: &mut Instruction) {
    *old = instruction(Op::Nop, None, TOMBSTONE, Vec::new());
}
