//! Runs a case's pipelines on any executor, chaining their stages as `docs/internals/execution.md`
//! says.
//!
//! The reference has a chain of its own, so that the two cannot share a mistake.

use spvhunt_case::{Case, Pipeline, Place, Slot, Stage, StageEntry, Varying};
use spvhunt_compiler::{ExecutionModes, Primitive};
use spvhunt_spirv::spirv::BuiltIn;
use std::collections::BTreeMap;

pub(crate) type Entry<'a> = (Stage, &'a str);
/// What a batch wrote: once, not at all if it was discarded, or once for each emitted vertex. Only
/// the outputs of tessellation control name their vertex.
pub(crate) type Outputs = Vec<Vec<(Varying, u64)>>;

/// Something that runs the compiled entry points of one case, and holds its memory.
pub(crate) trait Executor {
    type Error;

    fn modes(&self, entry: Entry) -> ExecutionModes;
    fn dispatch(&mut self, name: &str, groups: [u32; 3]) -> Result<(), Self::Error>;
    fn invoke(&mut self, entry: Entry, batch: &Batch) -> Result<Outputs, Self::Error>;
}

/// What one stage of a draw hands to the next.
struct Handover {
    varyings: BTreeMap<Varying, u64>,
    vertices: u32,
}

/// Invocations of a graphics stage that run together: those of a patch, or else one.
pub(crate) struct Batch<'a> {
    pub(crate) invocations: u32,
    pub(crate) input_vertices: u32,
    stage: Stage,
    number: u32,
    corner: Option<&'a [f32; 3]>,
    before: &'a Handover,
}

impl Batch<'_> {
    /// What an invocation reads. An input that nothing wrote is undefined, so any value serves.
    pub(crate) fn input(&self, invocation: u32, vertex: Option<u32>, slot: Slot) -> u64 {
        // A vertex shader reads its own vertex, and a fragment shader the first.
        let own = matches!(self.stage, Stage::Vertex | Stage::Fragment).then_some(self.number);
        let corner = self.corner.map_or(&[][..], |corner| corner);
        system_value(slot, self.number + invocation, self.before.vertices, corner)
            .or_else(|| {
                self.before.varyings.get(&Varying { vertex: own.or(vertex), slot }).copied()
            })
            .unwrap_or(0)
    }
}

/// Gives the outputs of each stage of each draw, for `Trial::compare`.
pub(crate) fn run<E: Executor>(
    case: &Case,
    executor: &mut E,
) -> Result<BTreeMap<Place, u64>, E::Error> {
    let mut outputs = BTreeMap::new();
    for (pipeline, work) in case.pipelines.iter().enumerate() {
        match work {
            Pipeline::Compute { entry, groups } => executor.dispatch(entry, *groups)?,
            Pipeline::Graphics { stages, vertices, attributes } => {
                let mut handover = Handover { varyings: attributes.clone(), vertices: *vertices };
                let mut domain = None;
                for &StageEntry { stage, ref entry } in stages {
                    // Either tessellation stage may declare the domain.
                    domain = executor.modes((stage, entry)).input_primitive.or(domain);
                    handover = run_stage(executor, (stage, entry), &handover, corners(domain))?;
                    let place =
                        |(&varying, &bits)| (Place::Output { pipeline, stage, varying }, bits);
                    outputs.extend(handover.varyings.iter().map(place));
                }
            }
        }
    }
    Ok(outputs)
}

fn run_stage<E: Executor>(
    executor: &mut E,
    entry: Entry,
    before: &Handover,
    corners: &[[f32; 3]],
) -> Result<Handover, E::Error> {
    let (stage, modes) = (entry.0, executor.modes(entry));
    let (batches, invocations, input_vertices) = match stage {
        Stage::Vertex => (before.vertices, 1, 0),
        Stage::TessellationControl => {
            (1, modes.output_vertices.unwrap_or(before.vertices), before.vertices)
        }
        Stage::TessellationEvaluation => (corners.len() as u32, 1, before.vertices),
        Stage::Geometry => (modes.invocations.unwrap_or(1), 1, before.vertices.min(6)),
        Stage::Fragment | Stage::Compute => (before.vertices.min(1), 1, 0),
    };
    let vertices = if stage == Stage::Geometry { 0 } else { batches * invocations };
    let mut after = Handover { varyings: BTreeMap::new(), vertices };
    for number in 0..batches {
        let corner = corners.get(number as usize);
        let batch = Batch { invocations, input_vertices, stage, number, corner, before };
        for written in executor.invoke(entry, &batch)? {
            let own = match stage {
                Stage::Vertex | Stage::TessellationEvaluation => Some(number),
                Stage::Geometry => Some(after.vertices),
                _ => None,
            };
            after.vertices += u32::from(stage == Stage::Geometry);
            let placed =
                |(at, bits): (Varying, _)| (Varying { vertex: own.or(at.vertex), ..at }, bits);
            after.varyings.extend(written.into_iter().map(placed));
        }
    }
    Ok(after)
}

fn corners(domain: Option<Primitive>) -> &'static [[f32; 3]] {
    match domain {
        Some(Primitive::Quads) => &[[0., 0., 0.], [1., 0., 0.], [0., 1., 0.], [1., 1., 0.]],
        Some(Primitive::Isolines) => &[[0., 0., 0.], [1., 0., 0.]],
        _ => &[[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]],
    }
}

/// `None` for a value that comes from the stage before. `number` counts the stage's invocations.
fn system_value(slot: Slot, number: u32, patch_vertices: u32, corner: &[f32]) -> Option<u64> {
    let Slot::BuiltIn { built_in, index } = slot else { return None };
    let lane = |vector: &[f32]| vector.get(index as usize).map_or(0, |lane| lane.to_bits());
    Some(u64::from(match built_in {
        BuiltIn::Position
        | BuiltIn::PointSize
        | BuiltIn::ClipDistance
        | BuiltIn::CullDistance
        | BuiltIn::TessLevelOuter
        | BuiltIn::TessLevelInner => return None,
        BuiltIn::VertexIndex | BuiltIn::InvocationId => number,
        BuiltIn::PatchVertices => patch_vertices,
        BuiltIn::TessCoord => lane(corner),
        BuiltIn::FragCoord => lane(&[0.5, 0.5, 0.0, 1.0]),
        BuiltIn::SamplePosition | BuiltIn::PointCoord => lane(&[0.5, 0.5]),
        BuiltIn::FrontFacing | BuiltIn::SampleMask => u32::from(index == 0),
        _ => 0,
    }))
}
