//! Keeping types, constants and interface lists in order.

use super::Draft;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_case::reflect::Reflection;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, id_operands, ids_mut};

impl Draft<'_> {
    /// Moves each global ahead of its first user, and otherwise keeps their order.
    pub(super) fn sort_globals(&mut self) {
        let globals = &mut self.module.types_global_values;
        let ids = globals.iter().enumerate();
        let mut unplaced: FxHashMap<_, _> =
            ids.filter_map(|(index, global)| Some((global.result_id?, index))).collect();
        for forward in globals.iter().filter(|global| global.op() == Op::TypeForwardPointer) {
            forward.id_at(0).and_then(|id| unplaced.remove(&id));
        }
        let mut slots: Vec<_> = std::mem::take(globals).into_iter().map(Some).collect();
        let mut stack = Vec::new();
        for index in 0..slots.len() {
            stack.extend(slots[index].take());
            while let Some(global) = stack.last() {
                let mut needs = global.result_type.into_iter().chain(global.ids());
                let needed = match global.op() {
                    Op::ExtInstWithForwardRefsKHR => None,
                    _ => needs.find_map(|id| slots[unplaced.remove(&id)?].take()),
                };
                drop(needs);
                match needed {
                    Some(needed) => stack.push(needed),
                    None => globals.extend(stack.pop()),
                }
            }
        }
    }

    /// Merges undecorated types and constants that are the same.
    pub(super) fn deduplicate_globals(&mut self) {
        let decorated: FxHashSet<Word> =
            self.module.annotations.iter().flat_map(InstructionExt::ids).collect();
        let mut first = FxHashMap::default();
        for mut global in self.module.types_global_values.clone() {
            let Some(id) = global.result_id.take() else { continue };
            if (global.op().is_type() || global.op().is_constant()) && !decorated.contains(&id) {
                ids_mut(&mut global).for_each(|id| *id = self.resolve(*id));
                self.replace(id, *first.entry(global).or_insert(id));
            }
        }
        self.settle();
    }

    pub(super) fn relist_interfaces(&mut self) {
        let reflection = Reflection::new(&self.module, &self.case.inputs.specialisation);
        let lists_all = self.module.version() >= (1, 4);
        let must_be_listed = |&id: &Word| {
            let class = reflection.variable(id).map(|(class, _)| class);
            lists_all || matches!(class, Some(StorageClass::Input | StorageClass::Output))
        };
        let mut entry_points = self.module.entry_points.clone();
        for entry in &mut entry_points {
            let Some(function) = entry.id_at(1) else { continue };
            let mut used = Vec::from_iter(reflection.used_variables(function));
            used.retain(must_be_listed);
            used.sort_unstable();
            // Repeats are pruned with the other stale mentions.
            entry.operands.extend(id_operands(used));
        }
        self.module.entry_points = entry_points;
    }
}
