//! The stage of a module's only entry point. The vertex stage needs the fewest declarations.

use super::{Edit, edit};
use crate::base::Base;
use crate::draft::{Draft, erase};
use spvhunt_case::{Pipeline, Stage, StageEntry, Varying};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Decoration, ExecutionMode, Op};
use spvhunt_spirv::{InstructionExt, id_operands, statement};
use std::collections::BTreeMap;

const TRIANGLE: u32 = 3;

pub(super) fn to_vertex(_: &Base) -> Vec<Edit> {
    vec![edit(|draft| restage(draft, Stage::Vertex))]
}

/// The stage of the module's entry point, if it has just one.
pub(super) fn sole_stage(base: &Base) -> Option<Stage> {
    let [entry] = &base.module.entry_points[..] else { return None };
    let Operand::ExecutionModel(model) = entry.operands.first()? else { return None };
    Stage::from_model(*model)
}

/// Does nothing if the entry point has that stage already. `stage` is vertex, fragment or compute.
pub(super) fn restage(draft: &mut Draft, stage: Stage) -> Option<()> {
    let base = draft.base;
    if sole_stage(base) == Some(stage) {
        return Some(());
    }
    let [entry] = &mut draft.module.entry_points[..] else { return None };
    *entry.operands.first_mut()? = stage.model().into();
    let (function, name) = (entry.id_at(1)?, entry.string_at(2)?.to_owned());

    let mode = |operands: &[Operand]| Instruction {
        operands: [&id_operands([function]), operands].concat(),
        ..statement(Op::ExecutionMode, [])
    };
    let one = || Operand::LiteralBit32(1);
    draft.module.execution_modes.retain(is_float_control);
    draft.module.execution_modes.extend(match stage {
        Stage::Fragment => Some(mode(&[ExecutionMode::OriginUpperLeft.into()])),
        Stage::Compute => Some(mode(&[ExecutionMode::LocalSize.into(), one(), one(), one()])),
        _ => None,
    });
    draft.module.annotations.retain(|each| !each.operands.iter().any(is_stage_specific));
    draft.module.capabilities.retain(|each| !each.operands.iter().any(is_stage_specific));
    draft.module.require(Capability::Shader);
    for each in draft.module.all_inst_iter_mut() {
        match each.op() {
            Op::EmitVertex
            | Op::EndPrimitive
            | Op::ControlBarrier
            | Op::DemoteToHelperInvocation => erase(each),
            _ => {}
        }
    }

    let mut attributes = BTreeMap::new();
    if let Some(Pipeline::Graphics { attributes: old, .. }) = base.case.pipelines.first() {
        for (&Varying { slot, .. }, &bits) in old.iter().filter(|(at, _)| at.vertex <= Some(0)) {
            attributes
                .extend((0..TRIANGLE).map(|vertex| (Varying { vertex: Some(vertex), slot }, bits)));
        }
    }
    draft.case.pipelines = vec![match stage {
        Stage::Compute => Pipeline::Compute { entry: name, groups: [1; 3] },
        _ => Pipeline::Graphics {
            stages: vec![StageEntry { stage, entry: name }],
            vertices: TRIANGLE,
            attributes,
        },
    }];
    Some(())
}

fn is_float_control(mode: &Instruction) -> bool {
    use ExecutionMode::*;
    matches!(
        mode.operands.get(1),
        Some(Operand::ExecutionMode(
            DenormPreserve
                | DenormFlushToZero
                | SignedZeroInfNanPreserve
                | RoundingModeRTE
                | RoundingModeRTZ
        ))
    )
}

fn is_stage_specific(operand: &Operand) -> bool {
    use Capability::{Geometry, GeometryPointSize, Tessellation, TessellationPointSize};
    use Decoration::{Centroid, Flat, NoPerspective, Patch, Sample};
    use spvhunt_spirv::spirv::BuiltIn::WorkgroupSize;
    matches!(
        operand,
        Operand::Decoration(Flat | NoPerspective | Centroid | Sample | Patch)
            | Operand::Capability(
                Geometry | GeometryPointSize | Tessellation | TessellationPointSize
            )
            | Operand::BuiltIn(WorkgroupSize)
    )
}
