//! Dense ids.

use rustc_hash::FxHashMap;
use spvhunt_spirv::Module;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::Word;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// In order of first appearance, as spirv-as numbers them.
    Rising,
    /// The reverse, to learn whether the predicate cares about ids.
    Falling,
}

pub(super) fn renumber(module: &mut Module, numbering: Numbering) {
    let mut numbers = FxHashMap::default();
    for_each_id(module, |id| {
        let next = numbers.len() as Word + 1;
        *id = *numbers.entry(*id).or_insert(next);
    });
    let bound = numbers.len() as Word + 1;
    if numbering == Numbering::Falling {
        for_each_id(module, |id| *id = bound - *id);
    }
    if let Some(header) = &mut module.header {
        header.bound = bound;
    }
}

fn for_each_id(module: &mut Module, mut visit: impl FnMut(&mut Word)) {
    fn ids(each: &mut Instruction) -> impl Iterator<Item = &mut Word> {
        let operands = each.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
        each.result_type.iter_mut().chain(&mut each.result_id).chain(operands)
    }
    module.all_inst_iter_mut().flat_map(ids).for_each(&mut visit);
    for interlude in &mut module.interludes {
        interlude.before.iter_mut().chain(ids(&mut interlude.instruction)).for_each(&mut visit);
    }
}
