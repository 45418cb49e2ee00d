//! What a script says of subgroups.

use super::shaders;
use crate::{Stage, SubgroupControl, uses_subgroups};
use spvhunt_spirv::spirv::Capability;
use spvhunt_spirv::{InstructionExt, Module};

const EXTENDED_TYPES: [Capability; 4] =
    [Capability::Int8, Capability::Int16, Capability::Int64, Capability::Float16];

pub(super) fn features(module: &Module) -> impl Iterator<Item = &'static str> {
    let names = module.entry_points.iter().filter_map(|entry| entry.string_at(2));
    let controls: Vec<_> = names.map(|name| SubgroupControl::of(module, name)).collect();
    let wanted = [
        (
            EXTENDED_TYPES.iter().any(|&ty| module.declares(ty)) && uses_subgroups(module),
            "ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes",
        ),
        (
            controls.iter().any(|&control| control != SubgroupControl::default()),
            "SubgroupSizeControl.subgroupSizeControl",
        ),
        (controls.iter().any(|control| control.full), "SubgroupSizeControl.computeFullSubgroups"),
    ];
    wanted.into_iter().filter(|row| row.0).map(|row| row.1)
}

/// The lines of a compute pipeline's SUBGROUP block, if it needs one.
pub(super) fn block(module: &Module, entry: &str) -> Vec<String> {
    let control = SubgroupControl::of(module, entry);
    if control == SubgroupControl::default() {
        return Vec::new();
    }
    let mut lines = vec![format!("SUBGROUP {}", shaders::name(Stage::Compute))];
    lines.extend(control.full.then(|| "  FULLY_POPULATED on".to_owned()));
    lines.extend(control.varying.then(|| "  VARYING_SIZE on".to_owned()));
    lines.extend(control.required.map(|size| format!("  REQUIRED_SIZE {}", size.word())));
    lines.push("END".to_owned());
    lines
}
