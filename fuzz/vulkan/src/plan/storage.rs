//! What writable resources need beyond their descriptors: limits, features and formats.

use super::{Binding, Context};
use crate::requirements::{READ_WITHOUT_FORMAT, WRITE_WITHOUT_FORMAT};
use crate::{Result, unsupported, within};
use ash::vk::{self, DescriptorType as Kind, FormatFeatureFlags2 as Support};
use spvhunt_case::reflect::{EntryPoint, ImageType, ResourceVariable, Type};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Decoration, ImageFormat, Op};
use std::collections::{BTreeMap, HashMap};

/// The uses of a storage image that not every format allows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Accesses {
    atomics: bool,
    reads_without_format: bool,
    writes_without_format: bool,
}

pub(super) fn is_storage(kind: Kind) -> bool {
    [Kind::STORAGE_BUFFER, Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER].contains(&kind)
}

impl Accesses {
    pub(super) fn check(self, format: vk::Format, is_buffer: bool, has: Support) -> Result<()> {
        let atomics = match is_buffer {
            true => Support::STORAGE_TEXEL_BUFFER_ATOMIC,
            false => Support::STORAGE_IMAGE_ATOMIC,
        };
        let needs = [
            (self.atomics, atomics),
            (self.reads_without_format, Support::STORAGE_READ_WITHOUT_FORMAT),
            (self.writes_without_format, Support::STORAGE_WRITE_WITHOUT_FORMAT),
        ];
        match needs.into_iter().find(|&(is_needed, flag)| is_needed && !has.contains(flag)) {
            Some((_, flag)) => unsupported(format!("{format:?} as {flag:?}")),
            None => Ok(()),
        }
    }
}

impl Context<'_> {
    /// An access counts for every variable of its image's type, which errs on the safe side.
    pub(super) fn add_accesses(
        &self,
        accesses: &mut Accesses,
        entry: &EntryPoint,
        resource: &ResourceVariable,
        image: ImageType,
    ) -> Result<()> {
        let lacks_format = image.format == ImageFormat::Unknown;
        let has = |decoration| self.reflection.decoration(resource.variable, None, decoration);
        for (unused, feature, name) in [
            (Decoration::NonReadable, READ_WITHOUT_FORMAT, "shaderStorageImageReadWithoutFormat"),
            (Decoration::NonWritable, WRITE_WITHOUT_FORMAT, "shaderStorageImageWriteWithoutFormat"),
        ] {
            if lacks_format && has(unused).is_none() && !self.abilities.has(feature) {
                return unsupported(name);
            }
        }
        let instructions = self.call_tree(entry);
        let values = instructions.iter().copied().chain(&self.module.types_global_values);
        let types: HashMap<_, _> = values.filter_map(|i| i.result_id.zip(i.result_type)).collect();
        let is_ours = |value| {
            types.get(&value).is_some_and(|&ty| match self.reflection.type_of(ty) {
                Type::Pointer(_, pointee) => pointee == resource.element_type,
                _ => ty == resource.element_type,
            })
        };
        for instruction in &instructions {
            let (access, counts) = match instruction.op() {
                Op::ImageTexelPointer => (&mut accesses.atomics, true),
                Op::ImageRead | Op::ImageSparseRead => {
                    (&mut accesses.reads_without_format, lacks_format)
                }
                Op::ImageWrite => (&mut accesses.writes_without_format, lacks_format),
                _ => continue,
            };
            *access |= counts && instruction.id_at(0).is_some_and(is_ours);
        }
        Ok(())
    }

    pub(super) fn check_fragment_outputs(
        &self,
        bindings: &BTreeMap<(u32, u32), Binding>,
        colours: usize,
    ) -> Result<()> {
        let written = bindings.values().filter(|binding| {
            is_storage(binding.kind) && binding.stages.contains(vk::ShaderStageFlags::FRAGMENT)
        });
        let count = written.map(|binding| u64::from(binding.count)).sum::<u64>() + colours as u64;
        let limit = self.limits.max_fragment_combined_output_resources;
        within(count, limit, "maxFragmentCombinedOutputResources")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atomics_need_their_formats_support_for_that_kind_of_image() {
        let (atomics, format) =
            (Accesses { atomics: true, ..Default::default() }, vk::Format::R32_SFLOAT);
        let has = Support::STORAGE_IMAGE_ATOMIC;
        assert_eq!(atomics.check(format, false, has), Ok(()));
        let lacking = unsupported("R32_SFLOAT as STORAGE_TEXEL_BUFFER_ATOMIC");
        assert_eq!(atomics.check(format, true, has), lacking);
        assert_eq!(Accesses::default().check(format, true, Support::empty()), Ok(()));
    }
}
