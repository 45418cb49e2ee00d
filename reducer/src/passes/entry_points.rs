//! Entry points, their functions, modes and interface lists.

use super::parameters::detach_parameter;
use super::{Edit, change, edit};
use crate::base::Base;
use crate::draft::{Draft, erase};
use crate::size::PLAIN_NAME;
use spvhunt_case::{Pipeline, Stage};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, statement};

/// A module needs one, so the last stays whatever the group.
pub(super) fn remove(base: &Base) -> Vec<Edit> {
    let remove = |index: usize| {
        edit(move |draft| {
            erase(&mut draft.module.entry_points[index]);
            draft.module.entry_points.iter().any(|each| each.op() == Op::EntryPoint).then_some(())
        })
    };
    (0..base.module.entry_points.len()).rev().map(remove).collect()
}

pub(super) fn remove_modes(base: &Base) -> Vec<Edit> {
    let modes = 0..base.module.execution_modes.len();
    modes
        .map(|index| change(move |draft| erase(&mut draft.module.execution_modes[index])))
        .collect()
}

/// Drops from an interface list a variable that the entry point does not use, or lists twice.
pub(super) fn unlist_variables(base: &Base) -> Vec<Edit> {
    let reflection = base.reflection();
    let mut edits = Vec::new();
    for (index, declaration) in base.module.entry_points.iter().enumerate() {
        let mut entries = reflection.entry_points().into_iter();
        let entry = entries.find(|entry| Some(entry.function) == declaration.id_at(1));
        let mut used =
            entry.map(|entry| reflection.used_variables(entry.function)).unwrap_or_default();
        for id in declaration.ids().skip(1).filter(|id| !used.remove(id)) {
            edits.push(edit(move |draft| {
                let listed = &mut draft.module.entry_points[index].operands;
                listed.remove(listed.iter().rposition(|each| *each == Operand::IdRef(id))?);
                Some(())
            }));
        }
    }
    edits
}

pub(super) fn rename(base: &Base) -> Vec<Edit> {
    let rename = |index: usize| {
        edit(move |draft| {
            let entry = &mut draft.module.entry_points[index];
            let (model, old) = (entry.operands.first()?.clone(), entry.string_at(2)?.to_owned());
            entry.operands[2] = PLAIN_NAME.into();
            let names = draft.case.pipelines.iter_mut().flat_map(|pipeline| match pipeline {
                Pipeline::Compute { entry, .. } => vec![(Stage::Compute, entry)],
                Pipeline::Graphics { stages, .. } => {
                    stages.iter_mut().map(|each| (each.stage, &mut each.entry)).collect()
                }
            });
            for (_, name) in
                names.filter(|(stage, name)| model == stage.model().into() && **name == old)
            {
                *name = PLAIN_NAME.to_owned();
            }
            Some(())
        })
    };
    (0..base.module.entry_points.len()).map(rename).collect()
}

/// Has one entry point run another's function.
pub(super) fn share_functions(base: &Base) -> Vec<Edit> {
    let functions = entry_functions(base);
    let pairs = functions.iter().flat_map(|&old| functions.iter().map(move |&new| (old, new)));
    let share = |(old, new)| change(move |draft| retarget(draft, old, new));
    pairs.filter(|(old, new)| old != new).map(share).collect()
}

/// Makes a called function the sole entry point's.
pub(super) fn start_at_callee(base: &Base) -> Vec<Edit> {
    let [old] = entry_functions(base)[..] else { return Vec::new() };
    let start_at = |function: usize| {
        edit(move |draft| {
            let base = draft.base;
            let main = base.module.functions[base.function_index(old)?].def.as_ref()?;
            let callee = &base.module.functions[function];
            let new = callee.def_id().filter(|&new| new != old)?;
            let definition = draft.module.functions[function].def.as_mut()?;
            (definition.result_type, definition.operands) =
                (main.result_type, main.operands.clone());
            for index in (0..callee.parameters.len()).rev() {
                detach_parameter(draft, function, index)?;
            }
            for (at, each) in base.body().filter(|(at, _)| at.function == function) {
                if each.op() == Op::ReturnValue {
                    draft.pinned.extend(each.id_at(0));
                    *draft.at(at) = statement(Op::Return, []);
                }
            }
            retarget(draft, old, new);
            Some(())
        })
    };
    (0..base.module.functions.len()).map(start_at).collect()
}

fn entry_functions(base: &Base) -> Vec<Word> {
    let mut functions = Vec::from_iter(base.module.entry_points.iter().filter_map(|e| e.id_at(1)));
    functions.sort_unstable();
    functions.dedup();
    functions
}

fn retarget(draft: &mut Draft, old: Word, new: Word) {
    let module = &mut *draft.module;
    let users = module.entry_points.iter_mut().chain(&mut module.execution_modes);
    for operand in users.flat_map(|user| &mut user.operands) {
        if *operand == Operand::IdRef(old) {
            *operand = Operand::IdRef(new);
        }
    }
    let mut seen = Vec::new();
    module.execution_modes.retain(|mode| {
        let key: Vec<_> = mode.operands.iter().take(2).cloned().collect();
        !seen.contains(&key) && {
            seen.push(key);
            true
        }
    });
    draft.needs_relisting = true;
}
