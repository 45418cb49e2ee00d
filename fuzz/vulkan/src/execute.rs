//! Recording a case's pipelines into one command buffer, running it and reading the outputs.

use super::addresses::Addresses;
use super::commands::Commands;
use super::objects::Objects;
use super::pipeline::Pipeline;
use super::plan::{PipelinePlan, Plan, Uses, Work};
use super::resources::Resources;
use super::{Result, target};
use ash::vk;
use spvhunt_case::{Case, Descriptor, Observed, Place, Stage, Varying};
use std::collections::BTreeMap;
use std::time::Duration;

pub(super) fn run<'o>(
    objects: &'o Objects<'o>,
    case: &Case,
    plan: &Plan,
    uses: &BTreeMap<Descriptor, Uses>,
    timeout: Duration,
) -> Result<Observed> {
    let pipelines = objects.device.pipelines(case, plan)?;
    let commands = Commands::begin(objects)?;
    let resources = Resources::upload(&commands, case, uses)?;
    let addresses = Addresses::place(objects.device, &case.inputs, &resources, uses)?;
    let mut draws = Vec::new();
    for (index, (plan, pipeline)) in plan.pipelines.iter().zip(&*pipelines).enumerate() {
        commands.barrier();
        commands.prepare(&addresses.push_constants, &resources, plan, pipeline)?;
        if let (Work::Draw(draw), Some(pass)) = (&plan.work, &pipeline.render_pass) {
            draws.push((
                index,
                draw,
                target::record_draw(&commands, |at| resources.view(at), pass, draw)?,
            ));
        } else if let Work::Dispatch(groups, _) = plan.work {
            commands.dispatch(groups);
        }
    }
    commands.barrier();
    resources.download(&commands)?;
    commands.barrier();
    commands.submit(timeout)?;

    let mut observed = Observed::default();
    for (&descriptor, resource) in &case.inputs.resources {
        let bytes = resources.read(descriptor).or_else(|| resource.bytes().map(<[u8]>::to_vec));
        observed.memory.extend(bytes.map(|bytes| (descriptor, bytes)));
    }
    addresses.restore(&mut observed);
    for (pipeline, draw, texels) in draws {
        for (slot, bits) in texels.read(draw) {
            let varying = Varying { vertex: None, slot };
            observed
                .outputs
                .insert(Place::Output { pipeline, stage: Stage::Fragment, varying }, bits);
        }
    }
    Ok(observed)
}

impl Commands<'_> {
    /// Binds a pipeline with its descriptors and push constants.
    fn prepare(
        &self,
        push_constants: &[u8],
        resources: &Resources,
        plan: &PipelinePlan,
        pipeline: &Pipeline,
    ) -> Result<()> {
        let sets = match plan.bindings.is_empty() {
            true => Vec::new(),
            false => resources.descriptor_sets(self.objects, plan, &pipeline.set_layouts)?,
        };
        let point = match plan.work {
            Work::Dispatch(..) => vk::PipelineBindPoint::COMPUTE,
            Work::Draw(_) => vk::PipelineBindPoint::GRAPHICS,
        };
        self.bind(point, pipeline.raw, pipeline.layout, &sets);
        let mut constants = push_constants.to_vec();
        constants.resize(plan.push_constant_size as usize, 0);
        if !constants.is_empty() {
            let stages = vk::ShaderStageFlags::ALL;
            // SAFETY: this is the layout's one range.
            unsafe {
                self.device().cmd_push_constants(self.raw, pipeline.layout, stages, 0, &constants)
            };
        }
        Ok(())
    }
}
