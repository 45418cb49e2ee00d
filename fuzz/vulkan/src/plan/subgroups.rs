//! The rules for subgroup operations, and for what a pipeline asks of its subgroups.

use super::Context;
use crate::abilities::Abilities;
use crate::{Result, formats, unfit, unsupported, within};
use ash::vk::PipelineShaderStageCreateFlags as Flags;
use spvhunt_case::reflect::{EntryPoint, Type};
use spvhunt_case::{Case, ScalarType, Stage, SubgroupControl, ValidatorOptions, validate};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{ExecutionMode, Op};
use std::borrow::Cow;

/// What a compute stage is created with.
pub(crate) struct Subgroups {
    pub flags: Flags,
    pub required_size: Option<u32>,
}

/// Maximal reconvergence promises all that subgroup-uniform control flow does. So a device that has
/// only the first is asked for that, if the module keeps its rules.
pub(crate) fn with_offered_promise<'c>(
    abilities: &Abilities,
    case: &'c Case,
    options: &ValidatorOptions,
) -> Cow<'c, Case> {
    let is_wanted = !abilities.has("shader_subgroup_uniform_control_flow")
        && abilities.has("shader_maximal_reconvergence");
    let stronger = || {
        let mut module = case.module().ok()?;
        let mut names = module.extensions.iter_mut().flat_map(|each| &mut each.operands);
        *names.find(|name| **name == "SPV_KHR_subgroup_uniform_control_flow".into())? =
            "SPV_KHR_maximal_reconvergence".into();
        for mode in module.execution_modes.iter_mut().flat_map(|each| &mut each.operands) {
            if *mode == Operand::ExecutionMode(ExecutionMode::SubgroupUniformControlFlowKHR) {
                *mode = ExecutionMode::MaximallyReconvergesKHR.into();
            }
        }
        let words = module.encode();
        validate(&words, options).is_ok().then(|| Case { words, ..case.clone() })
    };
    is_wanted.then(stronger).flatten().map_or(Cow::Borrowed(case), Cow::Owned)
}

impl Context<'_> {
    pub(super) fn check_subgroup_operation(
        &self,
        stage: Stage,
        operation: &Instruction,
    ) -> Result<()> {
        if !self.abilities.subgroup_stages.contains(formats::stage_flag(stage)) {
            return unsupported(format!("subgroup operations in the {stage} stage"));
        }
        if operation.class.opname.contains("Quad") && stage < Stage::Fragment {
            self.abilities.require("quad_operations_in_all_stages")?;
        }
        let is_constant =
            |index| operation.id_at(index).and_then(|id| self.reflection.definition(id));
        let ty = match operation.op() {
            Op::GroupNonUniformAllEqual => operation.id_at(1).and_then(|id| self.type_of_value(id)),
            op => {
                if op == Op::GroupNonUniformRotateKHR && operation.operands.len() > 3 {
                    self.abilities.require("shader_subgroup_rotate_clustered")?;
                } else if op == Op::GroupNonUniformBroadcast && is_constant(2).is_none() {
                    self.abilities.require("subgroup_broadcast_dynamic_id")?;
                }
                operation.result_type.map(|ty| self.reflection.type_of(ty))
            }
        };
        match ty.as_ref().and_then(Type::lanes) {
            None | Some((ScalarType::Bool | ScalarType::Float(64), _)) => Ok(()),
            Some((scalar, _)) if scalar.bits() == 32 => Ok(()),
            Some(_) => self.abilities.require("shader_subgroup_extended_types"),
        }
    }

    pub(super) fn subgroups(&self, entry: &EntryPoint) -> Result<Subgroups> {
        let control = SubgroupControl::of(self.module, entry.name);
        let (sizes, shape) =
            (self.abilities.subgroup_sizes(), self.workgroup_size(entry).unwrap_or_default());
        let (size, mut flags) = (control.size(sizes), Flags::empty());
        if control.varying || control.required.is_some() {
            self.abilities.require("subgroup_size_control")?;
        }
        if control.required.is_some() {
            if control.varying {
                return unfit("a subgroup size is both required and varying");
            } else if !(sizes.least..=sizes.most).contains(&size) {
                return unsupported(format!("subgroups of {size}"));
            }
            self.abilities.require("required_subgroup_size")?;
            let subgroups = shape.iter().product::<u64>().div_ceil(size.into());
            within(subgroups, self.abilities.most_subgroups, "maxComputeWorkgroupSubgroups")?;
        } else if control.varying {
            flags |= Flags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        if control.full {
            self.abilities.require("compute_full_subgroups")?;
            // Khronos's own tests ask for it on rows that cannot fill a subgroup, which Vulkan
            // forbids. They run without.
            let largest = if control.varying { sizes.most } else { size };
            if shape.first().is_some_and(|width| width.is_multiple_of(largest.into())) {
                flags |= Flags::REQUIRE_FULL_SUBGROUPS;
            }
        }
        Ok(Subgroups { flags, required_size: control.required.map(|_| size) })
    }
}
