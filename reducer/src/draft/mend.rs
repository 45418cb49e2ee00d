//! Carrying out removals and replacements, and mending the uses that they leave dangling.

use super::{Draft, TOMBSTONE, ids_mut};
use crate::base::At;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::dr::{Function, Instruction};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module, is_terminator};

impl Draft<'_> {
    /// Carries out what was put off. Positions in the base mean nothing afterwards.
    pub(super) fn settle(&mut self) {
        let mut insertions: Vec<_> = self.insertions.drain().collect();
        insertions.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        for (At { function, block, index }, new) in insertions {
            self.block(function, block).instructions.splice(index..index, new);
        }
        self.flatten_replacements();
        let Self { module, deleted, replacements, .. } = self;
        retain(module, |each| {
            let is_gone = |id| deleted.contains(&id) || replacements.contains_key(&id);
            each.result_id != TOMBSTONE && !each.result_id.is_some_and(is_gone)
        });
        if !replacements.is_empty() {
            substitute(module, replacements);
        }
        self.deleted.clear();
        self.interned.clear();
    }

    fn flatten_replacements(&mut self) {
        let ids: Vec<Word> = self.replacements.keys().copied().collect();
        for mut id in ids {
            let end = self.resolve(id);
            while let Some(next) = self.replacements.get_mut(&id) {
                id = std::mem::replace(next, end);
            }
        }
    }

    /// Gives zero to each use of a value that is gone, or removes the user if there is no zero.
    pub(super) fn mend_dangling_uses(&mut self) -> Option<()> {
        let base = self.base;
        let mut defined = defined_ids(&self.module);
        let zero_type = |id| base.type_of(id).filter(|&ty| base.has_zero(ty));
        let mut zeroed = Vec::new();
        loop {
            let (mut removed, mut loses_terminator) = (false, false);
            zeroed.clear();
            retain(&mut self.module, |user| {
                if is_mention(user) {
                    return true;
                }
                let mut gone =
                    user.ids().chain(user.result_type).filter(|id| !defined.contains(id));
                let mut mend = |id| zero_type(id).map(|ty| zeroed.push((id, ty))).is_some();
                // Ids that the base lacked too are the user's own business.
                let stays = gone.all(|id| mend(id) || !base.defines(id));
                drop(gone);
                if !stays {
                    loses_terminator |= is_terminator(user.op());
                    removed |= user.result_id.is_some_and(|id| defined.remove(&id));
                }
                stays
            });
            match (loses_terminator, removed) {
                (true, _) => return None,
                (_, true) => {}
                (_, false) => break,
            }
        }
        if !zeroed.is_empty() {
            for (id, ty) in zeroed {
                let zero = self.zero(ty)?;
                self.replace(id, zero);
            }
            self.settle();
        }
        Some(())
    }

    /// Drops the names, decorations and listings of things that are gone.
    pub(super) fn prune_mentions(&mut self) {
        let defined = defined_ids(&self.module);
        let module = &mut *self.module;
        for entry in &mut module.entry_points {
            let mut listed = FxHashSet::default();
            let mut keeps =
                |id| defined.contains(&id) && (listed.insert(id) || !self.needs_relisting);
            entry.operands.retain(|operand| operand.id_ref_any().is_none_or(&mut keeps));
        }
        module.entry_points.retain(|entry| entry.id_at(1).is_some());
        let is_entry = |id| module.entry_points.iter().any(|entry| entry.id_at(1) == id);
        module.execution_modes.retain(|mode| is_entry(mode.id_at(0)));
        module.annotations.retain_mut(|annotation| {
            let width = match annotation.op() {
                Op::GroupDecorate => 1,
                Op::GroupMemberDecorate => 2,
                _ => return true,
            };
            let targets = annotation.operands.split_off(1);
            let remains = |id| defined.contains(&id);
            let remaining =
                targets.chunks(width).filter(|t| t[0].id_ref_any().is_some_and(remains));
            annotation.operands.extend(remaining.flatten().cloned());
            annotation.operands.len() > 1 || targets.is_empty()
        });
        for section in [
            &mut module.execution_modes,
            &mut module.debug_names,
            &mut module.annotations,
            &mut module.types_global_values,
        ] {
            section.retain(|each| !is_mention(each) || each.ids().all(|id| defined.contains(&id)));
        }
    }
}

/// Whether the instruction only says something about the id that it names.
pub(super) fn is_mention(instruction: &Instruction) -> bool {
    use Op::{EntryPoint, ExecutionMode, ExecutionModeId, MemberName, Name, TypeForwardPointer};
    let op = instruction.op();
    matches!(op, EntryPoint | ExecutionMode | ExecutionModeId | Name | MemberName)
        || op == TypeForwardPointer
        || op.is_annotation() && instruction.result_id.is_none()
}

fn defined_ids(module: &Module) -> FxHashSet<Word> {
    let interludes = module.interludes.iter().map(|interlude| &interlude.instruction);
    module.all_inst_iter().chain(interludes).filter_map(|each| each.result_id).collect()
}

/// What is said about a replaced id does not pass to its replacement.
pub(super) fn substitute(module: &mut Module, replacements: &FxHashMap<Word, Word>) {
    let substitute_in = |user: &mut Instruction| {
        let kept = match user.op() {
            Op::EntryPoint => 0,
            Op::ExecutionModeId | Op::DecorateId => 1,
            _ if is_mention(user) => return,
            _ => 0,
        };
        for id in ids_mut(user).skip(kept) {
            *id = replacements.get(id).copied().unwrap_or(*id);
        }
    };
    module.all_inst_iter_mut().for_each(substitute_in);
    module.interludes.iter_mut().for_each(|interlude| substitute_in(&mut interlude.instruction));
}

/// Visits instructions in order. A function goes with its OpFunction, and a block with its label.
pub(super) fn retain(module: &mut Module, mut keeps: impl FnMut(&Instruction) -> bool) {
    let sections = &mut **module;
    for section in [
        &mut sections.capabilities,
        &mut sections.extensions,
        &mut sections.ext_inst_imports,
        &mut sections.entry_points,
        &mut sections.execution_modes,
        &mut sections.debug_string_source,
        &mut sections.debug_names,
        &mut sections.debug_module_processed,
        &mut sections.annotations,
        &mut sections.types_global_values,
    ] {
        section.retain(&mut keeps);
    }
    sections.functions.retain_mut(|Function { def, parameters, blocks, .. }| {
        if !def.as_ref().is_some_and(&mut keeps) {
            return false;
        }
        parameters.retain(&mut keeps);
        blocks.retain_mut(|block| {
            block.label.as_ref().is_some_and(&mut keeps) && {
                block.instructions.retain(&mut keeps);
                true
            }
        });
        true
    });
    module.interludes.retain(|interlude| keeps(&interlude.instruction));
}
