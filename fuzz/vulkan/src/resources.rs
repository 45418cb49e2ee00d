//! A case's buffers, images and samplers on the device, and the descriptors that name them.

use super::commands::Commands;
use super::multisample::SampleCopier;
use super::objects::{HostBuffer, Objects, allocate_sets};
use super::plan::{PipelinePlan, Uses};
use super::{Result, formats};
use ash::vk::{self, DescriptorType as Kind};
use spvhunt_case::{
    AddressMode, Case, CompareOp, Descriptor, Image, ImageShape, Resource, Sampler,
};
use std::collections::BTreeMap;

const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub(super) struct Resources<'o>(BTreeMap<Descriptor, Made<'o>>);

#[derive(Default)]
struct Made<'o> {
    contents: Option<Contents<'o>>,
    is_storage_image: bool,
    image: vk::DescriptorImageInfo,
    texel_view: vk::BufferView,
}

/// The way to a resource's bytes.
enum Contents<'o> {
    Buffer(HostBuffer<'o>),
    Image { image: vk::Image, staging: HostBuffer<'o>, levels: Vec<vk::BufferImageCopy> },
    Multisampled(SampleCopier<'o>),
}

impl<'o> Resources<'o> {
    /// Creates the resources that pipelines use, and records the filling of the images.
    pub(super) fn upload(
        commands: &Commands<'o>,
        case: &Case,
        uses: &BTreeMap<Descriptor, Uses>,
    ) -> Result<Self> {
        let objects = commands.objects;
        let make = |(&descriptor, &uses): (&Descriptor, &Uses)| {
            let resource = &case.inputs.resources[&descriptor];
            let mut made = match resource {
                Resource::Buffer(bytes) => {
                    Made::of(Contents::Buffer(objects.buffer(bytes, uses.buffer)?))
                }
                Resource::Image(image) | Resource::CombinedSampler(image, _) => match image.shape {
                    _ if uses.buffer.is_empty() && uses.image.is_empty() => Made::default(),
                    ImageShape::Buffer => make_texel_buffer(objects, image, uses.buffer)?,
                    _ => make_image(commands, image, uses.image)?,
                },
                Resource::Sampler(_) => Made::default(),
            };
            if let Resource::Sampler(sampler) | Resource::CombinedSampler(_, sampler) = resource {
                made.image.sampler = objects.sampler(&sampler_info(*sampler))?;
            }
            Ok((descriptor, made))
        };
        uses.iter().map(make).collect::<Result<_>>().map(Self)
    }

    pub(super) fn buffer(&self, descriptor: Descriptor) -> Option<&HostBuffer<'o>> {
        match &self.0.get(&descriptor)?.contents {
            Some(Contents::Buffer(buffer)) => Some(buffer),
            _ => None,
        }
    }

    pub(super) fn view(&self, descriptor: Descriptor) -> vk::ImageView {
        self.0[&descriptor].image.image_view
    }

    pub(super) fn descriptor_sets(
        &self,
        objects: &Objects,
        plan: &PipelinePlan,
        layouts: &[vk::DescriptorSetLayout],
    ) -> Result<Vec<vk::DescriptorSet>> {
        let sizes =
            Vec::from_iter(plan.bindings.values().map(|binding| (binding.kind, binding.count)));
        let sets = allocate_sets(objects, layouts, &sizes)?;
        for (&(set, number), binding) in &plan.bindings {
            for element in 0..binding.count {
                let made = &self.0[&Descriptor { set, binding: number, element }];
                let (images, texel_views) = ([made.image], [made.texel_view]);
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[set as usize])
                    .dst_binding(number)
                    .dst_array_element(element)
                    .descriptor_type(binding.kind);
                let write = match (binding.kind, &made.contents) {
                    (Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER, _) => {
                        write.texel_buffer_view(&texel_views)
                    }
                    (
                        Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER,
                        Some(Contents::Buffer(buffer)),
                    ) => write.buffer_info(std::slice::from_ref(&buffer.whole)),
                    _ => write.image_info(&images),
                };
                // SAFETY: the plan has checked that the resource suits the binding.
                unsafe { objects.device.raw.update_descriptor_sets(&[write], &[]) };
            }
        }
        Ok(sets)
    }

    /// Records the copying of storage images to where the host sees them.
    pub(super) fn download(&self, commands: &Commands) -> Result<()> {
        let device = &commands.objects.device.raw;
        for made in self.0.values().filter(|made| made.is_storage_image) {
            match &made.contents {
                // SAFETY: the regions are those that filled the image from this buffer.
                Some(Contents::Image { image, staging, levels }) => unsafe {
                    device.cmd_copy_image_to_buffer(
                        commands.raw,
                        *image,
                        LAYOUT,
                        staging.raw,
                        levels,
                    );
                },
                Some(Contents::Multisampled(copier)) => copier.record_download(commands)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The bytes of a resource after the commands have run, if a pipeline used it.
    pub(super) fn read(&self, descriptor: Descriptor) -> Option<Vec<u8>> {
        Some(match self.0.get(&descriptor)?.contents.as_ref()? {
            Contents::Buffer(buffer) | Contents::Image { staging: buffer, .. } => buffer.read(),
            Contents::Multisampled(copier) => copier.read(),
        })
    }
}

impl<'o> Made<'o> {
    fn of(contents: Contents<'o>) -> Self {
        Self { contents: Some(contents), ..Self::default() }
    }
}

fn make_texel_buffer<'o>(
    objects: &'o Objects,
    image: &Image,
    usage: vk::BufferUsageFlags,
) -> Result<Made<'o>> {
    let buffer = objects.buffer(&image.texels, usage)?;
    let info = vk::BufferViewCreateInfo::default()
        .buffer(buffer.raw)
        .format(formats::texel_format(image.format)?)
        .range(vk::WHOLE_SIZE);
    Ok(Made { texel_view: objects.buffer_view(&info)?, ..Made::of(Contents::Buffer(buffer)) })
}

fn make_image<'o>(
    commands: &Commands<'o>,
    source: &Image,
    usage: vk::ImageUsageFlags,
) -> Result<Made<'o>> {
    let objects = commands.objects;
    let info = formats::image_info(source, usage)?;
    let image = commands.new_image(&info)?;
    let contents = if source.samples > 1 {
        Contents::Multisampled(SampleCopier::upload(commands, source, image)?)
    } else {
        let both_ways = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let staging = objects.buffer(&source.texels, both_ways)?;
        let levels = Vec::from_iter((0..source.levels).map(|level| {
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(formats::aspect(info.format))
                .mip_level(level)
                .layer_count(source.layers);
            vk::BufferImageCopy::default()
                .buffer_offset(source.level_offset(level) as u64)
                .image_subresource(layers)
                .image_extent(formats::extent(source.level_extent(level)))
        }));
        let device = &objects.device.raw;
        // SAFETY: the plan has checked that the texels fill exactly these levels.
        unsafe {
            device.cmd_copy_buffer_to_image(commands.raw, staging.raw, image, LAYOUT, &levels)
        };
        Contents::Image { image, staging, levels }
    };
    let view = objects.view(image, formats::view_type(source), info.format)?;
    Ok(Made {
        is_storage_image: usage.contains(vk::ImageUsageFlags::STORAGE),
        image: vk::DescriptorImageInfo::default().image_view(view).image_layout(LAYOUT),
        ..Made::of(contents)
    })
}

fn sampler_info(sampler: Sampler) -> vk::SamplerCreateInfo<'static> {
    let address = match sampler.address {
        AddressMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
        AddressMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
    };
    let compare = sampler.compare.map(|compare| match compare {
        CompareOp::Less => vk::CompareOp::LESS,
        CompareOp::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
        CompareOp::Greater => vk::CompareOp::GREATER,
        CompareOp::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
    });
    vk::SamplerCreateInfo::default()
        .address_mode_u(address)
        .address_mode_v(address)
        .address_mode_w(address)
        .compare_enable(compare.is_some())
        .compare_op(compare.unwrap_or_default())
        .max_lod(vk::LOD_CLAMP_NONE)
}
