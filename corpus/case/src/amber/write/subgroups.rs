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
