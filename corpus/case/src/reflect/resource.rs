//! The descriptors and push constants that a module declares.

use super::{ImageType, Reflection, Type};
use spvhunt_spirv::spirv::{Decoration, StorageClass, Word};

/// What a variable needs its descriptor to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    UniformBuffer,
    StorageBuffer,
    /// Also a texel buffer or an input attachment, by its `dim`.
    Image(ImageType),
    Sampler,
    CombinedSampler(ImageType),
}

/// A variable with a descriptor set and a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceVariable {
    pub variable: Word,
    pub set: u32,
    pub binding: u32,
    /// 1 unless it is an array; `None` for a runtime array.
    pub count: Option<u32>,
    pub kind: DescriptorKind,
    /// The type of one descriptor: for a buffer, its block.
    pub element_type: Word,
}

impl Reflection<'_> {
    /// Every variable with a binding. Several may share one.
    pub fn resources(&self) -> Vec<ResourceVariable> {
        let ids = self.module.types_global_values.iter().filter_map(|global| global.result_id);
        ids.filter_map(|id| self.resource(id)).collect()
    }

    /// Each push-constant variable and its block.
    pub fn push_constants(&self) -> Vec<(Word, Word)> {
        let ids = self.module.types_global_values.iter().filter_map(|global| global.result_id);
        let blocks = ids.filter_map(|id| match self.variable(id)? {
            (StorageClass::PushConstant, block) => Some((id, block)),
            _ => None,
        });
        blocks.collect()
    }

    fn resource(&self, variable: Word) -> Option<ResourceVariable> {
        let (class, ty) = self.variable(variable)?;
        let (element_type, count) = match self.type_of(ty) {
            Type::Array { element, length } => (element, length),
            _ => (ty, Some(1)),
        };
        let is_buffer_block =
            self.decoration(element_type, None, Decoration::BufferBlock).is_some();
        let kind = match (class, self.type_of(element_type)) {
            (StorageClass::Uniform, _) if !is_buffer_block => DescriptorKind::UniformBuffer,
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) => {
                DescriptorKind::StorageBuffer
            }
            (_, Type::Image(image)) => DescriptorKind::Image(image),
            (_, Type::SampledImage(image)) => DescriptorKind::CombinedSampler(image),
            (_, Type::Sampler) => DescriptorKind::Sampler,
            _ => return None,
        };
        Some(ResourceVariable {
            variable,
            set: self.decoration_number(variable, None, Decoration::DescriptorSet)?,
            binding: self.decoration_number(variable, None, Decoration::Binding)?,
            count,
            kind,
            element_type,
        })
    }
}
