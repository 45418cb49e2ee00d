//! What a case exercises.

use crate::Case;
use std::collections::BTreeSet;

/// The features of a case, by name. A module that does not decode has none.
pub fn coverage(case: &Case) -> BTreeSet<String> {
    let module = case.module().unwrap_or_default();
    module.all_inst_iter().map(|instruction| instruction.class.opname.to_owned()).collect()
}

/// One hash for each feature of [`coverage`], in rising order, at a fraction of its cost.
pub fn coverage_hashes(case: &Case) -> Vec<u64> {
    let opcodes = spvhunt_spirv::raw_instructions(&case.words).map(|raw| u64::from(raw[0] as u16));
    opcodes.collect::<BTreeSet<_>>().into_iter().collect()
}
