//! Carrying out removals and replacements, and mending the uses that they leave dangling.

use super::{Draft, TOMBSTONE};
use rustc_hash::FxHashSet;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module, is_mention, is_terminator};

impl Draft<'_> {
    /// Carries out what was put off. Positions in the base mean nothing afterwards.
    pub(super) fn settle(&mut self) {
        let mut insertions: Vec<_> = self.insertions.drain().collect();
        insertions.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        insertions.into_iter().for_each(|(at, new)| self.module.insert(at, new));
        self.flatten_replacements();
        let Self { module, deleted, replacements, .. } = self;
        module.retain(|each| {
            let is_gone = |id| deleted.contains(&id) || replacements.contains_key(&id);
            each.result_id != TOMBSTONE && !each.result_id.is_some_and(is_gone)
        });
        if !replacements.is_empty() {
            module.replace_uses(|id| replacements.get(&id).copied());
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
            self.module.retain(|user| {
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

fn defined_ids(module: &Module) -> FxHashSet<Word> {
    let interludes = module.interludes.iter().map(|interlude| &interlude.instruction);
    module.all_inst_iter().chain(interludes).filter_map(|each| each.result_id).collect()
}
