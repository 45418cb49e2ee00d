//! From a case to all that its pipelines need, checked against Vulkan's rules and the device.

mod bindings;
mod draw;
mod images;
mod interface;
mod modes;
mod narrow;
mod shader;
mod specialisation;
mod storage;
mod subgroups;

pub(super) use bindings::Binding;
pub(super) use draw::Draw;
pub(super) use images::{Uses, resource_uses};
pub(super) use subgroups::{Subgroups, with_offered_promise};

use super::abilities::Abilities;
use super::{Device, Failure, Result, requirements, unfit, unsupported, within};
use ash::vk;
use spvhunt_case::reflect::{EntryPoint, Reflection};
use spvhunt_case::{Case, Pipeline, Stage, ValidatorOptions, validate};
use spvhunt_spirv::Module;
use std::collections::BTreeMap;
use std::ffi::CString;

pub(super) struct Plan {
    pub pipelines: Vec<PipelinePlan>,
    pub constants: Vec<vk::SpecializationMapEntry>,
    pub constant_data: Vec<u8>,
}

pub(super) struct PipelinePlan {
    pub shaders: Vec<Shader>,
    /// By set and binding.
    pub bindings: BTreeMap<(u32, u32), Binding>,
    pub push_constant_size: u32,
    pub work: Work,
}

pub(super) enum Work {
    Dispatch([u32; 3], Subgroups),
    Draw(Draw),
}

#[derive(Clone, PartialEq)]
pub(super) struct Shader {
    pub stage: Stage,
    pub entry: CString,
    /// The module, where it is not the case's own.
    pub stand_in: Option<Vec<u32>>,
}

struct Context<'a> {
    device: &'a Device,
    abilities: &'a Abilities,
    limits: &'a vk::PhysicalDeviceLimits,
    case: &'a Case,
    module: &'a Module,
    reflection: Reflection<'a>,
}

pub(super) fn plan(device: &Device, case: &Case, options: &ValidatorOptions) -> Result<Plan> {
    let module = case.module().map_err(|error| Failure::Unfit(error.to_string()))?;
    let abilities = &device.abilities;
    requirements::check(abilities, &module)?;
    // The user's options may let a module through that this device need not take.
    if *options != ValidatorOptions::default() {
        validate(&case.words, &validator_options(abilities))
            .or_else(|error| unsupported(format!("what the validator options allow: {error}")))?;
    }
    if case.pipelines.is_empty() {
        return unsupported("a case with no dispatch or draw, as of mesh or ray-tracing stages");
    }
    let context = Context {
        device,
        abilities,
        limits: &abilities.limits,
        case,
        module: &module,
        reflection: Reflection::new(&module, &case.inputs.specialisation),
    };
    module.types_global_values.iter().try_for_each(|global| context.check_opaque_values(global))?;
    context.check_specialised()?;
    let pipelines = case.pipelines.iter().map(|pipeline| context.pipeline(pipeline));
    let pipelines = pipelines.collect::<Result<_>>()?;
    let (constants, constant_data) = context.specialisation()?;
    Ok(Plan { pipelines, constants, constant_data })
}

fn validator_options(abilities: &Abilities) -> ValidatorOptions {
    ValidatorOptions {
        relax_block_layout: true,
        uniform_buffer_standard_layout: abilities.has("uniform_buffer_standard_layout"),
        scalar_block_layout: abilities.has("scalar_block_layout"),
        workgroup_scalar_block_layout: abilities
            .has("workgroup_memory_explicit_layout_scalar_block_layout"),
        allow_localsizeid: abilities.has("maintenance4"),
        ..ValidatorOptions::default()
    }
}

impl<'a> Context<'a> {
    fn pipeline(&self, pipeline: &Pipeline) -> Result<PipelinePlan> {
        let entry = |(stage, name)| match self.reflection.entry_point(stage, name) {
            Some(entry) => self.check_shader(&entry).map(|()| entry),
            None => unfit(format!("the module has no {stage} entry point {name:?}")),
        };
        let entries = pipeline.entries().into_iter().map(entry).collect::<Result<Vec<_>>>()?;
        let mut shaders: Vec<_> = entries.iter().map(Shader::of).collect();
        let work = match pipeline {
            Pipeline::Compute { groups, .. } => {
                for (&count, limit) in groups.iter().zip(self.limits.max_compute_work_group_count) {
                    within(count, limit, "maxComputeWorkGroupCount")?;
                }
                Work::Dispatch(*groups, self.subgroups(&entries[0])?)
            }
            Pipeline::Graphics { vertices, attributes, .. } => {
                Work::Draw(self.draw(&entries, *vertices, attributes, &mut shaders)?)
            }
        };
        let bindings = self.bindings(&entries)?;
        if let Work::Draw(draw) = &work {
            self.check_fragment_outputs(&bindings, draw.colours.len())?;
        }
        Ok(PipelinePlan {
            shaders,
            bindings,
            push_constant_size: self.push_constant_size(&entries)?,
            work,
        })
    }
}

impl Shader {
    fn of(entry: &EntryPoint) -> Self {
        let name = CString::new(entry.name).expect("a NUL ends a SPIR-V string");
        Self { stage: entry.stage, entry: name, stand_in: None }
    }
}
