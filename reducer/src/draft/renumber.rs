//! Dense ids.

use rustc_hash::FxHashMap;
use spvhunt_spirv::Module;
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
    module.for_each_id(|id| {
        let next = numbers.len() as Word + 1;
        *id = *numbers.entry(*id).or_insert(next);
    });
    let bound = numbers.len() as Word + 1;
    if numbering == Numbering::Falling {
        module.for_each_id(|id| *id = bound - *id);
    }
    if let Some(header) = &mut module.header {
        header.bound = bound;
    }
}
