//! Replacing ids and removing instructions.

use crate::{InstructionExt, Interlude, Module};
use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Op, Word};

/// The ids that an instruction uses, its result type first.
pub fn ids_mut(user: &mut Instruction) -> impl Iterator<Item = &mut Word> {
    user.result_type.iter_mut().chain(user.operands.iter_mut().filter_map(Operand::id_ref_any_mut))
}

/// Gives `users` the id `new` in place of `old`.
pub fn substitute<'i>(users: impl IntoIterator<Item = &'i mut Instruction>, old: Word, new: Word) {
    users.into_iter().flat_map(ids_mut).filter(|id| **id == old).for_each(|id| *id = new);
}

/// Whether the instruction only says something about the id that it names.
pub fn is_mention(instruction: &Instruction) -> bool {
    use Op::{EntryPoint, ExecutionMode, ExecutionModeId, MemberName, Name, TypeForwardPointer};
    let op = instruction.op();
    matches!(op, EntryPoint | ExecutionMode | ExecutionModeId | Name | MemberName)
        || op == TypeForwardPointer
        || op.is_annotation() && instruction.result_id.is_none()
}

impl Module {
    /// Replaces every use of each id that has a replacement, which gets none of its names and
    /// decorations.
    pub fn replace_uses(&mut self, replacement: impl Fn(Word) -> Option<Word>) {
        let replace = |user: &mut Instruction| {
            let kept = match user.op() {
                Op::EntryPoint => 0,
                Op::ExecutionModeId | Op::DecorateId => 1,
                _ if is_mention(user) => return,
                _ => 0,
            };
            ids_mut(user).skip(kept).for_each(|id| *id = replacement(*id).unwrap_or(*id));
        };
        self.all_inst_iter_mut().for_each(replace);
        self.interludes.iter_mut().for_each(|interlude| replace(&mut interlude.instruction));
    }

    /// Visits every id, defined or used, in the order of the words; those of interludes come last.
    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Word)) {
        fn ids(each: &mut Instruction) -> impl Iterator<Item = &mut Word> {
            let operands = each.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
            each.result_type.iter_mut().chain(&mut each.result_id).chain(operands)
        }
        self.all_inst_iter_mut().flat_map(ids).for_each(&mut visit);
        for Interlude { before, instruction } in &mut self.interludes {
            before.iter_mut().chain(ids(instruction)).for_each(&mut visit);
        }
    }

    /// Visits instructions in order. A function goes with its OpFunction, a block with its label.
    pub fn retain(&mut self, mut keeps: impl FnMut(&Instruction) -> bool) {
        let sections = &mut **self;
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
        self.interludes.retain(|interlude| keeps(&interlude.instruction));
    }
}
