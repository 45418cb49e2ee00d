//! Copies single samples to and from an image with a compute shader, as no copy command can.

use super::commands::Commands;
use super::objects::{HostBuffer, allocate_sets};
use super::{Failure, Result, pipeline, unsupported};
use ash::vk::{self, DescriptorType as Kind};
use spvhunt_case::{Image, assemble};

/// The buffer holds each sample as four words.
const SAMPLE_BYTES: usize = 16;
const STORE: &str = "%texel = OpLoad %uvec4 %place
    OpImageWrite %target %coordinate %texel Sample %sample";
const LOAD: &str = "%texel = OpImageRead %uvec4 %target %coordinate Sample %sample
    OpStore %place %texel";

pub(super) struct SampleCopier<'o> {
    buffer: HostBuffer<'o>,
    texel_size: usize,
    /// Of the view, as SPIR-V names it.
    format: &'static str,
    samples: u32,
    groups: [u32; 3],
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
}

impl<'o> SampleCopier<'o> {
    pub(super) fn upload(
        commands: &Commands<'o>,
        source: &Image,
        image: vk::Image,
    ) -> Result<Self> {
        let objects = commands.objects;
        let texel_size = source.format.size();
        let (view_format, format) = match texel_size {
            4 => (vk::Format::R32_UINT, "R32ui"),
            8 => (vk::Format::R32G32_UINT, "Rg32ui"),
            16 => (vk::Format::R32G32B32A32_UINT, "Rgba32ui"),
            _ => return unsupported("multisampled images with texels under 32 bits"),
        };
        let pad = |texel: &[u8]| [texel, &[0; SAMPLE_BYTES][texel_size..]].concat();
        let padded: Vec<_> = source.texels.chunks(texel_size).flat_map(pad).collect();
        let buffer = objects.buffer(&padded, vk::BufferUsageFlags::STORAGE_BUFFER)?;
        let view = objects.view(image, vk::ImageViewType::TYPE_2D_ARRAY, view_format)?;

        let kinds = [Kind::STORAGE_BUFFER, Kind::STORAGE_IMAGE];
        let bindings = [0, 1].map(|number| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(kinds[number as usize])
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        });
        let layouts = [objects
            .set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings))?];
        let layout = objects
            .pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts))?;
        let set = allocate_sets(objects, &layouts, &kinds.map(|kind| (kind, 1)))?[0];
        let write = |number: u32| {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(number);
            write.descriptor_type(kinds[number as usize])
        };
        let buffers = [buffer.whole];
        let views = [vk::DescriptorImageInfo::default()
            .image_view(view)
            .image_layout(vk::ImageLayout::GENERAL)];
        let writes = [write(0).buffer_info(&buffers), write(1).image_info(&views)];
        // SAFETY: the set has these two bindings, and the buffer and image have their usages.
        unsafe { objects.device.raw.update_descriptor_sets(&writes, &[]) };

        let [width, height, _] = source.extent;
        let (samples, groups) = (source.samples, [width * source.samples, height, source.layers]);
        let copier = Self { buffer, texel_size, format, samples, groups, layout, set };
        copier.record(commands, STORE)?;
        Ok(copier)
    }

    pub(super) fn record_download(&self, commands: &Commands) -> Result<()> {
        self.record(commands, LOAD)
    }

    pub(super) fn read(&self) -> Vec<u8> {
        let padded = self.buffer.read();
        padded.chunks(SAMPLE_BYTES).flat_map(|texel| &texel[..self.texel_size]).copied().collect()
    }

    fn record(&self, commands: &Commands, copy: &str) -> Result<()> {
        let [row, rows, _] = self.groups;
        let (format, samples) = (self.format, self.samples);
        let text = format!(
            include_str!("multisample.spvasm.in"),
            format = format,
            samples = samples,
            row = row,
            rows = rows,
            copy = copy
        );
        let words = assemble(&text).map_err(|error| Failure::Misuse(error.to_string()))?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(pipeline::shader_module(commands.objects, &words)?)
            .name(c"main");
        let pipeline = pipeline::create_compute(commands.objects, stage, self.layout)?;
        commands.bind(vk::PipelineBindPoint::COMPUTE, pipeline, self.layout, &[self.set]);
        commands.dispatch(self.groups);
        Ok(())
    }
}
