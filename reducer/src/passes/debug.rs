//! Names, source text, lines and non-semantic instructions.

use super::{Edit, change};
use crate::base::Base;
use crate::draft::erase;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Op, Word};

pub(super) fn remove(base: &Base) -> Vec<Edit> {
    let module = &base.module;
    let imports = module.ext_inst_imports.iter().filter(|import| {
        import
            .string_at(0)
            .is_some_and(|set| set.starts_with("NonSemantic.") || set.contains("DebugInfo"))
    });
    let sets: Vec<Word> = imports.filter_map(|import| import.result_id).collect();
    let is_debug = |each: &Instruction| match each.op() {
        Op::Line | Op::NoLine | Op::Nop => true,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            each.id_at(0).is_some_and(|set| sets.contains(&set))
        }
        _ => false,
    };
    let mut edits = Vec::new();
    for (at, _) in base.body().filter(|(_, each)| is_debug(each)) {
        edits.push(change(move |draft| draft.remove(at)));
    }
    for index in 0..module.interludes.len() {
        edits.push(change(move |draft| erase(&mut draft.module.interludes[index].instruction)));
    }
    for (index, _) in
        module.types_global_values.iter().enumerate().rev().filter(|(_, each)| is_debug(each))
    {
        edits.push(change(move |draft| erase(&mut draft.module.types_global_values[index])));
    }
    for index in 0..module.debug_names.len() {
        edits.push(change(move |draft| erase(&mut draft.module.debug_names[index])));
    }
    for index in 0..module.debug_module_processed.len() {
        edits.push(change(move |draft| erase(&mut draft.module.debug_module_processed[index])));
    }
    for index in (0..module.debug_string_source.len()).rev() {
        edits.push(change(move |draft| erase(&mut draft.module.debug_string_source[index])));
    }
    edits
}
