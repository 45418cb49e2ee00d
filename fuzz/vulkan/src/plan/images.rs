//! Whether a case's buffers and images suit the bindings that take them, and the device.

use super::{Binding, Plan};
use crate::{Device, Result, formats, unfit, unsupported, within};
use ash::vk::{self, DescriptorType as Kind, FormatFeatureFlags as Support};
use spvhunt_case::{Case, Descriptor, Image, ImageShape, Resource};
use std::collections::BTreeMap;

/// How the pipelines use one resource.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub buffer: vk::BufferUsageFlags,
    pub image: vk::ImageUsageFlags,
}

pub(crate) fn resource_uses(
    device: &Device,
    case: &Case,
    plan: &Plan,
) -> Result<BTreeMap<Descriptor, Uses>> {
    let mut uses: BTreeMap<Descriptor, Uses> = BTreeMap::new();
    for (&(set, number), binding) in plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings) {
        for element in 0..binding.count {
            let descriptor = Descriptor { set, binding: number, element };
            let Some(resource) = case.inputs.resources.get(&descriptor) else {
                return unfit(format!("the inputs have nothing for {descriptor}"));
            };
            add_use(device, binding, resource, uses.entry(descriptor).or_default())?;
        }
    }
    for descriptor in case.inputs.addressed_from(|descriptor| uses.contains_key(&descriptor)) {
        device.abilities.require("buffer_device_address")?;
        uses.entry(descriptor).or_default().buffer |=
            vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS | vk::BufferUsageFlags::STORAGE_BUFFER;
    }
    for (descriptor, uses) in uses.iter().filter(|(_, uses)| !uses.image.is_empty()) {
        if let Resource::Image(image) | Resource::CombinedSampler(image, _) =
            &case.inputs.resources[descriptor]
        {
            check_image_limits(device, image, uses.image)?;
        }
    }
    Ok(uses)
}

fn add_use(device: &Device, binding: &Binding, resource: &Resource, uses: &mut Uses) -> Result<()> {
    use vk::{BufferUsageFlags as AsBuffer, ImageUsageFlags as AsImage};
    let limits = &device.abilities.limits;
    let image = match (binding.kind, resource) {
        (_, Resource::Buffer(bytes)) if bytes.is_empty() => return unfit("a buffer is empty"),
        (Kind::UNIFORM_BUFFER, Resource::Buffer(bytes)) => {
            uses.buffer |= AsBuffer::UNIFORM_BUFFER;
            let limit = limits.max_uniform_buffer_range;
            return within(bytes.len() as u64, limit, "maxUniformBufferRange");
        }
        (Kind::STORAGE_BUFFER, Resource::Buffer(bytes)) => {
            uses.buffer |= AsBuffer::STORAGE_BUFFER;
            let limit = limits.max_storage_buffer_range;
            return within(bytes.len() as u64, limit, "maxStorageBufferRange");
        }
        (Kind::SAMPLER, Resource::Sampler(_) | Resource::CombinedSampler(..)) => return Ok(()),
        (_, Resource::CombinedSampler(image, _)) if !binding.image_types.is_empty() => image,
        (kind, Resource::Image(image))
            if !binding.image_types.is_empty() && kind != Kind::COMBINED_IMAGE_SAMPLER =>
        {
            image
        }
        (kind, _) => return unfit(format!("an input is not the {kind:?} that its binding takes")),
    };
    formats::check_shape(image)?;
    if !binding.image_types.iter().all(|ty| ty.accepts(image)) {
        return unfit("an image does not suit the type of its variable");
    }
    let format = formats::texel_format(image.format)?;
    let properties = device.format_properties(format);
    let (buffer, as_image, needed) = match binding.kind {
        Kind::UNIFORM_TEXEL_BUFFER => {
            (AsBuffer::UNIFORM_TEXEL_BUFFER, AsImage::empty(), Support::UNIFORM_TEXEL_BUFFER)
        }
        Kind::STORAGE_TEXEL_BUFFER => {
            (AsBuffer::STORAGE_TEXEL_BUFFER, AsImage::empty(), Support::STORAGE_TEXEL_BUFFER)
        }
        Kind::STORAGE_IMAGE => (AsBuffer::empty(), AsImage::STORAGE, Support::STORAGE_IMAGE),
        Kind::INPUT_ATTACHMENT if image.levels > 1 => {
            return unfit("an input attachment has several levels");
        }
        Kind::INPUT_ATTACHMENT => (AsBuffer::empty(), AsImage::INPUT_ATTACHMENT, Support::empty()),
        _ => (AsBuffer::empty(), AsImage::SAMPLED, Support::SAMPLED_IMAGE),
    };
    uses.buffer |= buffer;
    uses.image |= as_image;
    let supported = if image.shape == ImageShape::Buffer {
        within(image.extent[0], limits.max_texel_buffer_elements, "maxTexelBufferElements")?;
        properties.buffer_features
    } else {
        properties.optimal_tiling_features
    };
    if !supported.contains(needed) {
        return unsupported(format!("{format:?} as {needed:?}"));
    }
    let is_buffer = image.shape == ImageShape::Buffer;
    binding.accesses.check(format, is_buffer, device.storage_support(format, is_buffer))
}

fn check_image_limits(device: &Device, image: &Image, usage: vk::ImageUsageFlags) -> Result<()> {
    let info = formats::image_info(image, usage)?;
    if image.samples > 1 {
        device.abilities.require("shader_storage_image_multisample")?;
    }
    let fits = device.image_limits(&info).is_some_and(|limits| {
        let vk::Extent3D { width, height, depth } = limits.max_extent;
        image.extent.iter().zip([width, height, depth]).all(|(&size, limit)| size <= limit)
            && image.levels <= limits.max_mip_levels
            && image.layers <= limits.max_array_layers
            && limits.sample_counts.contains(info.samples)
    });
    if fits {
        return Ok(());
    }
    let (shape, samples) = (image.shape, image.samples);
    unsupported(format!("{shape:?} {samples}-sample images of {:?} as {usage:?}", info.format))
}
