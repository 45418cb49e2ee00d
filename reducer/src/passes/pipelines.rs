//! How much runs: pipelines, workgroups, invocations and vertices.

use super::{Edit, change, edit};
use crate::base::Base;
use spvhunt_case::{Pipeline, Stage};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::ExecutionMode;

/// Last first, so that the positions of the others hold.
pub(super) fn remove(base: &Base) -> Vec<Edit> {
    let pipelines = (0..base.case.pipelines.len()).rev();
    let remove = |index| {
        edit(move |draft| {
            draft.case.pipelines.remove(index);
            (!draft.case.pipelines.is_empty()).then_some(())
        })
    };
    pipelines.map(remove).collect()
}

pub(super) fn shrink(base: &Base) -> Vec<Edit> {
    use ExecutionMode::{Invocations, LocalSize, OutputVertices};
    let fewer =
        |count: u32| [1, 2, count / 2].into_iter().filter(move |new| (1..count).contains(new));
    let mut edits = Vec::new();
    for (index, pipeline) in base.case.pipelines.iter().enumerate() {
        let mut variants = Vec::new();
        match pipeline {
            Pipeline::Compute { entry, groups } => {
                for (axis, count) in
                    (0..3).flat_map(|axis| fewer(groups[axis]).map(move |n| (axis, n)))
                {
                    let mut groups = *groups;
                    groups[axis] = count;
                    variants.push(Pipeline::Compute { entry: entry.clone(), groups });
                }
            }
            Pipeline::Graphics { stages, vertices, attributes } => {
                let is_patch = stages.iter().any(|each| each.stage == Stage::TessellationControl);
                for vertices in fewer(*vertices).filter(|_| is_patch) {
                    let (stages, attributes) = (stages.clone(), attributes.clone());
                    variants.push(Pipeline::Graphics { stages, vertices, attributes });
                }
            }
        }
        let set =
            |variant: Pipeline| change(move |draft| draft.case.pipelines[index] = variant.clone());
        edits.extend(variants.into_iter().map(set));
    }
    for (index, mode) in base.module.execution_modes.iter().enumerate() {
        let is_count = matches!(
            mode.operands.get(1),
            Some(Operand::ExecutionMode(LocalSize | Invocations | OutputVertices))
        );
        for (at, operand) in mode.operands.iter().enumerate().filter(|_| is_count) {
            let &Operand::LiteralBit32(count) = operand else { continue };
            let set = |new: u32| {
                change(move |draft| draft.module.execution_modes[index].operands[at] = new.into())
            };
            edits.extend(fewer(count).map(set));
        }
    }
    edits
}
