//! Keeping the pipelines, inputs and expectations in step with the module.

use super::Draft;
use rustc_hash::FxHashSet;
use spvhunt_case::reflect::{Direction, EntryPoint, Reflection};
use spvhunt_case::{Case, Descriptor, Expected, Pipeline, Stage, Varying};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Capability, Decoration};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::BTreeMap;

impl Draft<'_> {
    pub(super) fn reconcile(&mut self) {
        let Case { pipelines, inputs, expectations, .. } = &mut self.case;
        let spec_ids = self.module.annotations.iter().filter_map(|each| match each.operands[..] {
            [_, Operand::Decoration(Decoration::SpecId), Operand::LiteralBit32(id)] => Some(id),
            _ => None,
        });
        let spec_ids: FxHashSet<u32> = spec_ids.collect();
        inputs.specialisation.retain(|id, _| spec_ids.contains(id));

        let reflection = Reflection::new(&self.module, &inputs.specialisation);
        pipelines.retain_mut(|pipeline| reconcile_pipeline(pipeline, &self.module, &reflection));
        if reflection.push_constants().is_empty() {
            inputs.push_constants.clear();
        }
        if self.needs_seeding
            && let Ok(seeded) = Case::from_module(self.module.encode())
        {
            for (descriptor, resource) in seeded.inputs.resources {
                inputs.resources.entry(descriptor).or_insert(resource);
            }
        }
        let declared = reflection.resources();
        let is_bound = |Descriptor { set, binding, element }| {
            let mut sharers = declared.iter().filter(|v| (v.set, v.binding) == (set, binding));
            sharers.any(|variable| variable.count.is_none_or(|count| element < count))
        };
        let mut addressed = inputs.addressed_from(is_bound);
        if !self.module.declares(Capability::PhysicalStorageBufferAddresses) {
            addressed.clear();
        }
        inputs.resources.retain(|at, _| is_bound(*at) || addressed.contains(at));
        expectations.retain(|expectation| {
            let end = expectation.offset.saturating_add(expectation.scalar.size());
            let holds = |descriptor| {
                let bytes = inputs.resources.get(descriptor).and_then(|buffer| buffer.bytes());
                bytes.is_some_and(|bytes| end <= bytes.len())
            };
            holds(&expectation.descriptor)
                && match &expectation.expected {
                    Expected::SameAs(other) => holds(other),
                    Expected::Value { .. } => true,
                }
        });
    }
}

/// False if nothing is left of the pipeline.
fn reconcile_pipeline(pipeline: &mut Pipeline, module: &Module, reflection: &Reflection) -> bool {
    let (stages, vertices, attributes) = match pipeline {
        Pipeline::Compute { entry, .. } => {
            return reflection.entry_point(Stage::Compute, entry).is_some();
        }
        Pipeline::Graphics { stages, vertices, attributes } => (stages, vertices, attributes),
    };
    let (old_count, old_first) = (stages.len(), stages.first().map(|first| first.stage));
    let mut entries = Vec::new();
    stages.retain(|stage| {
        let entry = reflection.entry_point(stage.stage, &stage.entry);
        entry.map(|entry| entries.push(entry)).is_some()
    });
    let Some(first) = entries.first() else { return false };
    if entries.len() < old_count {
        let consumer = entries.iter().find(|entry| entry.stage != Stage::Vertex);
        *vertices = match consumer {
            Some(next) if next.stage <= Stage::TessellationEvaluation => {
                let inputs = reflection.interface(next).into_iter();
                let inputs = inputs.filter(|scalar| scalar.direction == Direction::Input);
                inputs.filter_map(|input| input.vertices).fold(*vertices, u32::min).max(1)
            }
            _ => consumer.and_then(|next| reflection.geometry_input_vertices(next)).unwrap_or(3),
        };
    }
    if Some(first.stage) != old_first {
        *attributes = seeded_attributes(module, first).unwrap_or_default();
    }
    if !attributes.is_empty() {
        let inputs = reflection.interface(first).into_iter();
        let inputs = inputs.filter(|scalar| scalar.direction == Direction::Input);
        let slots: FxHashSet<_> = inputs.map(|input| input.slot).collect();
        attributes.retain(|at, _| slots.contains(&at.slot) && at.vertex < Some(*vertices));
    }
    true
}

/// What a stage that has become the first one would get as a module of its own.
fn seeded_attributes(module: &Module, entry: &EntryPoint) -> Option<BTreeMap<Varying, u64>> {
    let mut alone = module.clone();
    alone.functions.clear();
    alone.interludes.clear();
    alone.entry_points.retain(|declared| {
        declared.operands.first() == Some(&Operand::ExecutionModel(entry.stage.model()))
            && declared.string_at(2) == Some(entry.name)
    });
    match Case::from_module(alone.encode()).ok()?.pipelines.pop()? {
        Pipeline::Graphics { attributes, .. } => Some(attributes),
        Pipeline::Compute { .. } => None,
    }
}
