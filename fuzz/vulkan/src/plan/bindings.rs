//! A pipeline's descriptor bindings and push constants.

use super::Context;
use super::storage::{Accesses, is_storage};
use crate::{Result, formats, unfit, unsupported, within};
use ash::vk::{self, DescriptorType as Kind};
use spvhunt_case::Stage;
use spvhunt_case::reflect::{DescriptorKind, EntryPoint, ImageType, ResourceVariable, Type};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Decoration, Dim, Op, Word};
use std::collections::{BTreeMap, BTreeSet};

/// Mesa keeps a table with a row for every number up to the highest binding.
const MAX_BINDING_NUMBER: u32 = 1 << 16;
const COMBINABLE: [Kind; 3] = [Kind::SAMPLER, Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER];

pub(crate) struct Binding {
    pub kind: Kind,
    pub count: u32,
    pub stages: vk::ShaderStageFlags,
    /// The types through which shaders see the binding's images.
    pub image_types: Vec<ImageType>,
    /// What shaders do with its storage images.
    pub accesses: Accesses,
    pub first_input_attachment: Option<u32>,
}

impl Context<'_> {
    /// From SPIR-V 1.4, a variable that is only listed needs its place in the layout too.
    pub(super) fn variables_of(&self, entry: &EntryPoint) -> BTreeSet<Word> {
        let used = self.reflection.used_variables(entry.function);
        used.into_iter().chain(entry.listed.iter().copied()).collect()
    }

    pub(super) fn bindings(&self, entries: &[EntryPoint]) -> Result<BTreeMap<(u32, u32), Binding>> {
        let resources = self.reflection.resources();
        let mut bindings = BTreeMap::new();
        for entry in entries {
            let variables = self.variables_of(entry);
            for resource in resources.iter().filter(|r| variables.contains(&r.variable)) {
                self.add_binding(&mut bindings, entry, resource)?;
            }
            let flag = formats::stage_flag(entry.stage);
            self.check_stage_limits(bindings.values().filter(|b| b.stages.contains(flag)))?;
        }
        self.check_layout_limits(bindings.values())?;
        Ok(bindings)
    }

    fn add_binding(
        &self,
        bindings: &mut BTreeMap<(u32, u32), Binding>,
        entry: &EntryPoint,
        resource: &ResourceVariable,
    ) -> Result<()> {
        let stage = entry.stage;
        let ResourceVariable { set, binding: number, variable, .. } = *resource;
        within(
            u64::from(set) + 1,
            self.limits.max_bound_descriptor_sets,
            "maxBoundDescriptorSets",
        )?;
        within(number, MAX_BINDING_NUMBER, "65536 as a binding number")?;
        let (kind, image_type) = descriptor_type(resource.kind);
        self.check_access(stage, kind, resource)?;
        let binding = bindings.entry((set, number)).or_insert(Binding {
            kind,
            count: 1,
            stages: vk::ShaderStageFlags::empty(),
            image_types: Vec::new(),
            accesses: Accesses::default(),
            first_input_attachment: None,
        });
        if binding.kind != kind {
            if !COMBINABLE.contains(&kind) || !COMBINABLE.contains(&binding.kind) {
                return unfit("variables of different descriptor types share a binding");
            }
            binding.kind = Kind::COMBINED_IMAGE_SAMPLER;
        }
        let given =
            self.case.inputs.resources.keys().filter(|d| (d.set, d.binding) == (set, number));
        binding.count = binding.count.max(resource.count.unwrap_or(given.count() as u32));
        binding.stages |= formats::stage_flag(stage);
        binding.image_types.extend(image_type);
        if let Some(image) = image_type.filter(|_| is_storage(kind)) {
            self.add_accesses(&mut binding.accesses, entry, resource, image)?;
        }
        if kind == Kind::INPUT_ATTACHMENT {
            let decoration = Decoration::InputAttachmentIndex;
            let index = self.reflection.decoration_number(variable, None, decoration);
            let earlier = std::mem::replace(&mut binding.first_input_attachment, index);
            if stage != Stage::Fragment
                || index.is_none()
                || earlier.is_some_and(|i| Some(i) != index)
            {
                return unfit("an input attachment needs one index, and the fragment stage");
            }
        }
        Ok(())
    }

    /// The features for writing to a resource in this stage, and for indexing an array of them.
    fn check_access(&self, stage: Stage, kind: Kind, resource: &ResourceVariable) -> Result<()> {
        match stage {
            _ if !is_storage(kind) || self.is_read_only(resource) => {}
            Stage::Compute => {}
            Stage::Fragment => self.abilities.require("fragment_stores_and_atomics")?,
            _ => self.abilities.require("vertex_pipeline_stores_and_atomics")?,
        }
        let array_of = match kind {
            Kind::UNIFORM_BUFFER => "uniform_buffer",
            Kind::STORAGE_BUFFER => "storage_buffer",
            Kind::STORAGE_IMAGE => "storage_image",
            Kind::UNIFORM_TEXEL_BUFFER => "uniform_texel_buffer",
            Kind::STORAGE_TEXEL_BUFFER => "storage_texel_buffer",
            Kind::INPUT_ATTACHMENT => "input_attachment",
            _ => "sampled_image",
        };
        match self.abilities.require(&format!("shader_{array_of}_array_dynamic_indexing")) {
            Err(missing) if self.is_indexed_dynamically(resource) => Err(missing),
            _ => Ok(()),
        }
    }

    fn is_read_only(&self, resource: &ResourceVariable) -> bool {
        let has = |id, member| self.reflection.decoration(id, member, Decoration::NonWritable);
        let block = resource.element_type;
        has(resource.variable, None).is_some()
            || matches!(self.reflection.type_of(block), Type::Struct(members)
                if (0..members.len() as u32).all(|member| has(block, Some(member)).is_some()))
    }

    fn is_indexed_dynamically(&self, resource: &ResourceVariable) -> bool {
        let pointee = self.reflection.variable(resource.variable).map(|(_, ty)| ty);
        pointee != Some(resource.element_type)
            && self.module.all_inst_iter().any(|chain| {
                matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain)
                    && chain.id_at(0) == Some(resource.variable)
                    && chain.id_at(1).is_some_and(|i| self.reflection.definition(i).is_none())
            })
    }

    fn check_stage_limits<'b>(
        &self,
        bindings: impl Iterator<Item = &'b Binding> + Clone,
    ) -> Result<()> {
        let limits = self.limits;
        let total: u64 = bindings.clone().map(|binding| u64::from(binding.count)).sum();
        let colours = u64::from(limits.max_color_attachments);
        within(total + colours, limits.max_per_stage_resources, "maxPerStageResources")?;
        check_counts(
            bindings,
            "maxPerStageDescriptor",
            [
                limits.max_per_stage_descriptor_samplers,
                limits.max_per_stage_descriptor_uniform_buffers,
                limits.max_per_stage_descriptor_storage_buffers,
                limits.max_per_stage_descriptor_sampled_images,
                limits.max_per_stage_descriptor_storage_images,
                limits.max_per_stage_descriptor_input_attachments,
            ],
        )
    }

    fn check_layout_limits<'b>(
        &self,
        bindings: impl Iterator<Item = &'b Binding> + Clone,
    ) -> Result<()> {
        let limits = self.limits;
        check_counts(
            bindings,
            "maxDescriptorSet",
            [
                limits.max_descriptor_set_samplers,
                limits.max_descriptor_set_uniform_buffers,
                limits.max_descriptor_set_storage_buffers,
                limits.max_descriptor_set_sampled_images,
                limits.max_descriptor_set_storage_images,
                limits.max_descriptor_set_input_attachments,
            ],
        )
    }

    pub(super) fn push_constant_size(&self, entries: &[EntryPoint]) -> Result<u32> {
        let variables: BTreeSet<_> = entries.iter().flat_map(|e| self.variables_of(e)).collect();
        let mut size = 0;
        for (variable, block) in self.reflection.push_constants() {
            if variables.contains(&variable) {
                let Some(scalars) = self.reflection.block_scalars(block, 1) else {
                    return unsupported("push constants of unknown size");
                };
                size = scalars.iter().map(|(at, scalar)| at + scalar.size()).fold(size, usize::max);
                size = size.max(4);
            }
        }
        within(size as u64, self.limits.max_push_constants_size, "maxPushConstantsSize")?;
        // The range may have to hold the padding after the last member.
        Ok((size.next_multiple_of(32) as u32).min(self.limits.max_push_constants_size))
    }
}

fn descriptor_type(kind: DescriptorKind) -> (Kind, Option<ImageType>) {
    match kind {
        DescriptorKind::UniformBuffer => (Kind::UNIFORM_BUFFER, None),
        DescriptorKind::StorageBuffer => (Kind::STORAGE_BUFFER, None),
        DescriptorKind::Sampler => (Kind::SAMPLER, None),
        DescriptorKind::Image(image) | DescriptorKind::CombinedSampler(image) => {
            let vulkan_kind = match (image.dim, image.storage, kind) {
                (Dim::DimSubpassData, ..) => Kind::INPUT_ATTACHMENT,
                (Dim::DimBuffer, true, _) => Kind::STORAGE_TEXEL_BUFFER,
                (Dim::DimBuffer, false, _) => Kind::UNIFORM_TEXEL_BUFFER,
                (_, true, _) => Kind::STORAGE_IMAGE,
                (_, _, DescriptorKind::Image(_)) => Kind::SAMPLED_IMAGE,
                _ => Kind::COMBINED_IMAGE_SAMPLER,
            };
            (vulkan_kind, Some(image))
        }
    }
}

fn check_counts<'b>(
    bindings: impl Iterator<Item = &'b Binding> + Clone,
    prefix: &str,
    limits: [u32; 6],
) -> Result<()> {
    let combined = Kind::COMBINED_IMAGE_SAMPLER;
    let classes: [(&str, &[Kind]); 6] = [
        ("Samplers", &[Kind::SAMPLER, combined]),
        ("UniformBuffers", &[Kind::UNIFORM_BUFFER]),
        ("StorageBuffers", &[Kind::STORAGE_BUFFER]),
        ("SampledImages", &[Kind::SAMPLED_IMAGE, Kind::UNIFORM_TEXEL_BUFFER, combined]),
        ("StorageImages", &[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER]),
        ("InputAttachments", &[Kind::INPUT_ATTACHMENT]),
    ];
    classes.into_iter().zip(limits).try_for_each(|((name, kinds), limit)| {
        let counted = bindings.clone().filter(|binding| kinds.contains(&binding.kind));
        let count: u64 = counted.map(|binding| u64::from(binding.count)).sum();
        within(count, limit, &format!("{prefix}{name}"))
    })
}
