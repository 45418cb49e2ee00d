//! The one pixel that a draw renders to, and reading it back.

use super::commands::Commands;
use super::objects::{HostBuffer, Objects};
use super::plan::{Draw, PipelinePlan};
use super::{Result, formats, unfit, within};
use ash::vk;
use spvhunt_case::{Case, Descriptor, Resource, ScalarType, Slot};
use std::collections::BTreeMap;

pub(super) const PIXEL: vk::Rect2D = vk::Rect2D {
    offset: vk::Offset2D { x: 0, y: 0 },
    extent: vk::Extent2D { width: 1, height: 1 },
};

/// What every channel is cleared to: a depth between 0 and 1 that no narrow value widens to. If
/// all of them still hold it, there was no fragment.
const UNTOUCHED: u32 = 0x3e5a_c3e1;
const TEXEL_BYTES: usize = 16;
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// Its attachments are the colours, then the depth, then the inputs.
#[derive(Clone)]
pub(super) struct RenderPass {
    pub raw: vk::RenderPass,
    written: Vec<vk::Format>,
    inputs: Vec<Descriptor>,
}

pub(super) fn create_render_pass(
    objects: &Objects,
    case: &Case,
    plan: &PipelinePlan,
    draw: &Draw,
) -> Result<RenderPass> {
    let mut attachments = Vec::new();
    let mut attach = |format, samples, load_op| {
        let description = vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::from_raw(samples))
            .load_op(load_op)
            .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
            .initial_layout(LAYOUT)
            .final_layout(LAYOUT);
        attachments.push(description);
        vk::AttachmentReference { attachment: attachments.len() as u32 - 1, layout: LAYOUT }
    };
    let mut colours = BTreeMap::new();
    for (&location, &channel) in &draw.colours {
        let format = formats::plain_format(channel, 4)?;
        colours.insert(location, attach(format, 1, vk::AttachmentLoadOp::CLEAR));
    }
    let depth =
        draw.has_depth.then(|| attach(vk::Format::D32_SFLOAT, 1, vk::AttachmentLoadOp::CLEAR));
    let (mut inputs, mut input_references) = (Vec::new(), BTreeMap::new());
    for (&(set, number), binding) in &plan.bindings {
        let Some(first) = binding.first_input_attachment else { continue };
        within(u64::from(first) + u64::from(binding.count), 256, "256 input attachments")?;
        for element in 0..binding.count {
            let descriptor = Descriptor { set, binding: number, element };
            let Some(Resource::Image(image)) = case.inputs.resources.get(&descriptor) else {
                return unfit(format!("the inputs have no image for {descriptor}"));
            };
            formats::check_shape(image)?;
            let format = formats::texel_format(image.format)?;
            let reference = attach(format, image.samples, vk::AttachmentLoadOp::LOAD);
            if input_references.insert(first + element, reference).is_some() {
                return unfit("two input attachments share an index");
            }
            inputs.push(descriptor);
        }
    }
    let (colours, input_references) = (with_gaps(&colours), with_gaps(&input_references));
    let mut subpass = vk::SubpassDescription::default()
        .color_attachments(&colours)
        .input_attachments(&input_references);
    if let Some(depth) = &depth {
        subpass = subpass.depth_stencil_attachment(depth);
    }
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let written =
        attachments[..attachments.len() - inputs.len()].iter().map(|a| a.format).collect();
    Ok(RenderPass { raw: objects.render_pass(&info)?, written, inputs })
}

fn with_gaps(used: &BTreeMap<u32, vk::AttachmentReference>) -> Vec<vk::AttachmentReference> {
    let unused = vk::AttachmentReference::default().attachment(vk::ATTACHMENT_UNUSED);
    let count = used.keys().last().map_or(0, |last| last + 1);
    (0..count).map(|index| *used.get(&index).unwrap_or(&unused)).collect()
}

/// The texel of each written attachment, once the commands have run.
pub(super) struct Texels<'o>(HostBuffer<'o>);

/// Records a draw with the pipeline that is bound.
pub(super) fn record_draw<'o>(
    commands: &Commands<'o>,
    view_of: impl Fn(Descriptor) -> vk::ImageView,
    pass: &RenderPass,
    draw: &Draw,
) -> Result<Texels<'o>> {
    let objects = commands.objects;
    let (mut images, mut views, mut clears) = (Vec::new(), Vec::new(), Vec::new());
    for &format in &pass.written {
        let (usage, clear) = if format == vk::Format::D32_SFLOAT {
            let depth_stencil =
                vk::ClearDepthStencilValue::default().depth(f32::from_bits(UNTOUCHED));
            (vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT, vk::ClearValue { depth_stencil })
        } else {
            let color = vk::ClearColorValue { uint32: [UNTOUCHED; 4] };
            (vk::ImageUsageFlags::COLOR_ATTACHMENT, vk::ClearValue { color })
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(formats::extent([1; 3]))
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC);
        let image = commands.new_image(&info)?;
        images.push(image);
        views.push(objects.view(image, vk::ImageViewType::TYPE_2D, format)?);
        clears.push(clear);
    }
    views.extend(pass.inputs.iter().map(|&descriptor| view_of(descriptor)));
    let info = vk::FramebufferCreateInfo::default().render_pass(pass.raw).attachments(&views);
    let begin = vk::RenderPassBeginInfo::default()
        .render_pass(pass.raw)
        .framebuffer(objects.framebuffer(&info.width(1).height(1).layers(1))?)
        .render_area(PIXEL)
        .clear_values(&clears);
    let untouched = UNTOUCHED.to_le_bytes().repeat(4 * images.len().max(1));
    let texels = objects.buffer(&untouched, vk::BufferUsageFlags::TRANSFER_DST)?;
    let (device, raw) = (&objects.device.raw, commands.raw);
    // SAFETY: the command buffer is recording, and every object lasts until it has run.
    unsafe {
        if !draw.vertex_data.is_empty() {
            let vertices =
                objects.buffer(&draw.vertex_data, vk::BufferUsageFlags::VERTEX_BUFFER)?;
            device.cmd_bind_vertex_buffers(raw, 0, &[vertices.raw], &[0]);
        }
        device.cmd_begin_render_pass(raw, &begin, vk::SubpassContents::INLINE);
        device.cmd_draw(raw, draw.vertices, 1, 0, 0);
        device.cmd_end_render_pass(raw);
        commands.barrier();
        for (index, (&image, &format)) in images.iter().zip(&pass.written).enumerate() {
            let layer = vk::ImageSubresourceLayers::default().aspect_mask(formats::aspect(format));
            let region = vk::BufferImageCopy::default()
                .buffer_offset((index * TEXEL_BYTES) as u64)
                .image_subresource(layer.layer_count(1))
                .image_extent(formats::extent([1; 3]));
            device.cmd_copy_image_to_buffer(raw, image, LAYOUT, texels.raw, &[region]);
        }
    }
    Ok(Texels(texels))
}

impl Texels<'_> {
    /// The bits of each fragment output, or none if there was no fragment.
    pub(super) fn read(&self, draw: &Draw) -> Vec<(Slot, u64)> {
        let bytes = self.0.read();
        if bytes.chunks(4).all(|channel| channel == UNTOUCHED.to_le_bytes()) {
            return Vec::new();
        }
        let read = |&(slot, scalar): &(Slot, ScalarType)| {
            let offset = match slot {
                Slot::Location { location, component } => {
                    draw.colours.range(..location).count() * TEXEL_BYTES + component as usize * 4
                }
                Slot::BuiltIn { .. } => draw.colours.len() * TEXEL_BYTES,
            };
            let wide = ScalarType::Float(32);
            let bits = match scalar {
                ScalarType::Float(16) => scalar.encode(wide.decode(wide.read(&bytes, offset)?)),
                _ => scalar.read(&bytes, offset)?,
            };
            Some((slot, bits))
        };
        draw.outputs.iter().filter_map(read).collect()
    }
}
