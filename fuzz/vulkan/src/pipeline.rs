//! Creating pipelines, which is where a driver compiles.

use super::objects::Objects;
use super::plan::{Draw, PipelinePlan, Plan, Work};
use super::target::{self, RenderPass};
use super::{Result, formats};
use ash::vk;
use spvhunt_case::Case;

#[derive(Clone)]
pub(super) struct Pipeline {
    pub raw: vk::Pipeline,
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    pub layout: vk::PipelineLayout,
    /// Of a draw.
    pub render_pass: Option<RenderPass>,
}

pub(super) fn create_all(objects: &Objects, case: &Case, plan: &Plan) -> Result<Vec<Pipeline>> {
    let module = shader_module(objects, &case.words)?;
    let specialisation =
        vk::SpecializationInfo::default().map_entries(&plan.constants).data(&plan.constant_data);
    let create = |plan: &PipelinePlan| -> Result<Pipeline> {
        let (set_layouts, layout) = create_layout(objects, plan)?;
        let mut stages = Vec::new();
        for shader in &plan.shaders {
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(formats::stage_flag(shader.stage))
                .name(&shader.entry);
            stages.push(match &shader.stand_in {
                Some(words) => stage.module(shader_module(objects, words)?),
                None => stage.module(module).specialization_info(&specialisation),
            });
        }
        let (raw, render_pass) = match &plan.work {
            Work::Dispatch(_, subgroups) => {
                let mut stage = stages[0].flags(subgroups.flags);
                let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
                if let Some(required) = subgroups.required_size {
                    size.required_subgroup_size = required;
                    stage = stage.push_next(&mut size);
                }
                (create_compute(objects, stage, layout)?, None)
            }
            Work::Draw(draw) => {
                let pass = target::create_render_pass(objects, case, plan, draw)?;
                (create_graphics(objects, &stages, layout, draw, pass.raw)?, Some(pass))
            }
        };
        Ok(Pipeline { raw, set_layouts, layout, render_pass })
    };
    // Draws that differ only in their vertex data share a pipeline.
    let key = |own: &PipelinePlan| match &own.work {
        Work::Draw(draw) => Some((own.shaders.clone(), draw.vertices)),
        Work::Dispatch(..) => None,
    };
    let keys: Vec<_> = plan.pipelines.iter().map(key).collect();
    let mut made: Vec<Pipeline> = Vec::new();
    for (own, key) in plan.pipelines.iter().zip(&keys) {
        let twin = keys[..made.len()].iter().position(|other| key.is_some() && other == key);
        made.push(twin.map_or_else(|| create(own), |twin| Ok(made[twin].clone()))?);
    }
    Ok(made)
}

pub(super) fn shader_module(objects: &Objects, words: &[u32]) -> Result<vk::ShaderModule> {
    objects.shader_module(&vk::ShaderModuleCreateInfo::default().code(words))
}

fn create_layout(
    objects: &Objects,
    plan: &PipelinePlan,
) -> Result<(Vec<vk::DescriptorSetLayout>, vk::PipelineLayout)> {
    let sets = plan.bindings.keys().last().map_or(0, |&(set, _)| set + 1);
    let set_layout = |set| {
        let in_set = plan.bindings.range((set, 0)..(set + 1, 0));
        let bindings = Vec::from_iter(in_set.map(|(&(_, number), binding)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(binding.kind)
                .descriptor_count(binding.count)
                .stage_flags(binding.stages)
        }));
        objects.set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings))
    };
    let set_layouts = (0..sets).map(set_layout).collect::<Result<Vec<_>>>()?;
    let size = plan.push_constant_size;
    let range = vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size };
    let ranges = Vec::from_iter((size > 0).then_some(range));
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
    let layout = objects.pipeline_layout(&info.push_constant_ranges(&ranges))?;
    Ok((set_layouts, layout))
}

pub(super) fn create_compute(
    objects: &Objects,
    stage: vk::PipelineShaderStageCreateInfo,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let infos = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
    let (device, no_cache) = (&objects.device.raw, vk::PipelineCache::null());
    // SAFETY: the plan has checked the shader against the layout and the device.
    let create = || unsafe { device.create_compute_pipelines(no_cache, &infos, None) };
    objects.pipeline(objects.device.timed(create))
}

fn create_graphics(
    objects: &Objects,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    draw: &Draw,
    render_pass: vk::RenderPass,
) -> Result<vk::Pipeline> {
    let binding = vk::VertexInputBindingDescription::default().stride(draw.stride);
    let bindings = Vec::from_iter((draw.stride > 0).then_some(binding));
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&draw.attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(draw.topology);
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(draw.vertices);
    let viewports = [vk::Viewport::default().width(1.0).height(1.0).max_depth(1.0)];
    let scissors = [target::PIXEL];
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterisation = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(!draw.has_fragment_stage)
        .front_face(vk::FrontFace::CLOCKWISE)
        .line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(draw.has_depth)
        .depth_write_enable(draw.has_depth)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    let unblended = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let colours = vec![unblended; draw.colours.keys().last().map_or(0, |&last| last as usize + 1)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colours);
    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterisation)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(render_pass);
    if draw.topology == vk::PrimitiveTopology::PATCH_LIST {
        info = info.tessellation_state(&tessellation);
    }
    let (device, no_cache) = (&objects.device.raw, vk::PipelineCache::null());
    // SAFETY: the plan has checked the stages against each other, the layout and the device.
    let create = || unsafe { device.create_graphics_pipelines(no_cache, &[info], None) };
    objects.pipeline(objects.device.timed(create))
}
