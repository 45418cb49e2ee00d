//! Runs a case in the JIT, chaining its stages as `docs/execution.md` says.

use super::selection::{self, BACKEND_STEP};
use super::{Build, bindings};
use crate::subject::Stop;
use crate::trial::Trial;
use crate::{Failure, Kind};
use spvhunt_case::{Case, Observed, Pipeline, Place, Rasteriser, Slot, Stage, StageEntry, Varying};
use spvhunt_compiler::backend::BackendError;
use spvhunt_compiler::backend::host::{Group, Jit, Memory, Outputs, RunError, fuel_per_step};
use spvhunt_compiler::{Primitive, Shader};
use spvhunt_spirv::spirv::BuiltIn;
use std::collections::BTreeMap;

/// About a second's work.
const MAX_FUEL: u64 = 1 << 30;

/// The values that pass from one stage to the next.
type Varyings = BTreeMap<Varying, u64>;

pub(super) fn find_shader(shaders: &[Shader], (stage, name): (Stage, &str)) -> Option<usize> {
    shaders
        .iter()
        .position(|shader| shader.stage() == bindings::stage(stage) && shader.name() == name)
}

/// Fuel that right code cannot run out of. The JIT charges for each invocation and each trip of a
/// loop, never more than the size of the shader, and each of those took the reference a step.
pub(super) fn ample_fuel(trial: &mut Trial, shaders: &[Shader]) -> Result<u64, Stop> {
    // Invocations that wait for each other may take more turns here than in the reference.
    const SLACK: u64 = 1 << 20;
    let steps = trial.predict(Rasteriser::Chained)?.steps() as u64;
    Ok(steps
        .saturating_mul(shaders.iter().map(fuel_per_step).max().unwrap_or(0))
        .saturating_add(SLACK))
}

pub(super) fn check(trial: &mut Trial, build: Build, shaders: &[Shader]) -> Result<(), Stop> {
    let fuel = ample_fuel(trial, shaders)?;
    trial.step(BACKEND_STEP);
    let jit = match Jit::compile(shaders, &build.options()) {
        Ok(jit) => jit,
        Err(error) => {
            // Whether a GPU has the instruction is for LLVM to say, in its own words.
            if matches!(error, BackendError::NoInstruction(_)) {
                selection::check(trial, build, shaders)?;
            }
            return Err(selection::stop(trial, error));
        }
    };
    trial.step("execution");
    match execute(trial.case, shaders, &jit, fuel).0 {
        Ok(observed) => trial.compare(observed, Rasteriser::Chained),
        Err(RunError::OutOfFuel) if fuel > MAX_FUEL => {
            Err(Stop::Inconclusive("the JIT ran out of fuel".to_owned()))
        }
        Err(RunError::OutOfFuel) => {
            let message = "the compiled code does not end, though the module does".to_owned();
            Err(Failure::new(Kind::WrongResult, "execution", "mismatch", message).vague().into())
        }
        Err(error) => Err(Stop::Unsupported(error.to_string())),
    }
}

/// What the case computed, and whether an audited JIT saw an instruction go wrong.
pub(super) fn execute(
    case: &Case,
    shaders: &[Shader],
    jit: &Jit,
    fuel: u64,
) -> (Result<Observed, RunError>, bool) {
    let memory = bindings::memory(&case.inputs, fuel.min(MAX_FUEL));
    let mut machine = Machine { shaders, jit, memory, outputs: BTreeMap::new() };
    let ran = case.pipelines.iter().enumerate().try_for_each(|(index, pipeline)| match pipeline {
        Pipeline::Compute { entry, groups } => machine.dispatch(entry, *groups),
        Pipeline::Graphics { stages, vertices, attributes } => {
            machine.draw(index, stages, *vertices, attributes)
        }
    });
    let Machine { memory, outputs, .. } = machine;
    let miscomputed = memory.miscomputed.is_some();
    (ran.map(|()| Observed { memory: bindings::contents(memory), outputs }), miscomputed)
}

struct Machine<'a> {
    shaders: &'a [Shader],
    jit: &'a Jit,
    memory: Memory,
    outputs: BTreeMap<Place, u64>,
}

/// What one stage of a draw hands to the next.
struct Handover {
    varyings: Varyings,
    vertices: u32,
}

impl Machine<'_> {
    fn shader(&self, stage: Stage, name: &str) -> usize {
        find_shader(self.shaders, (stage, name))
            .expect("the checker saw each pipeline's entry points")
    }

    fn dispatch(&mut self, entry: &str, groups: [u32; 3]) -> Result<(), RunError> {
        let shader = self.shader(Stage::Compute, entry);
        let size = self.shaders[shader].modes().local_size.unwrap_or([1; 3]);
        let count = |size: [u32; 3]| size.into_iter().fold(1, u32::saturating_mul);
        let position = |number: u32, [width, height, _]: [u32; 3]| {
            [number % width, number / width % height, number / width / height]
        };
        let group = Group { invocations: count(size), input_vertices: 0 };
        for number in 0..count(groups) {
            let inputs = |invocation, _, slot| {
                let Slot::BuiltIn { built_in, index } = bindings::slot(slot) else { return 0 };
                let vector = match built_in {
                    BuiltIn::WorkgroupId => position(number, groups),
                    BuiltIn::LocalInvocationId => position(invocation, size),
                    BuiltIn::NumWorkgroups => groups,
                    _ => [0; 3],
                };
                vector.get(index as usize).map_or(0, |&value| value.into())
            };
            self.jit.run(shader, group, &mut self.memory, &inputs)?;
        }
        Ok(())
    }

    fn draw(
        &mut self,
        pipeline: usize,
        stages: &[StageEntry],
        vertices: u32,
        attributes: &Varyings,
    ) -> Result<(), RunError> {
        let mut handover = Handover { varyings: attributes.clone(), vertices };
        let mut domain = None;
        for &StageEntry { stage, ref entry } in stages {
            let shader = self.shader(stage, entry);
            // Either tessellation stage may declare the domain.
            domain = self.shaders[shader].modes().input_primitive.or(domain);
            handover = self.run_stage(stage, shader, &handover, domain)?;
            let place = |(&varying, &bits)| (Place::Output { pipeline, stage, varying }, bits);
            self.outputs.extend(handover.varyings.iter().map(place));
        }
        Ok(())
    }

    fn run_stage(
        &mut self,
        stage: Stage,
        shader: usize,
        before: &Handover,
        domain: Option<Primitive>,
    ) -> Result<Handover, RunError> {
        let modes = *self.shaders[shader].modes();
        let corners = corners(domain);
        let (runs, invocations) = match stage {
            Stage::Vertex => (before.vertices, 1),
            Stage::TessellationControl => (1, modes.output_vertices.unwrap_or(before.vertices)),
            Stage::TessellationEvaluation => (corners.len() as u32, 1),
            Stage::Geometry => (modes.invocations.unwrap_or(1), 1),
            Stage::Fragment | Stage::Compute => (before.vertices.min(1), 1),
        };
        let input_vertices = match stage {
            Stage::TessellationControl | Stage::TessellationEvaluation => before.vertices,
            Stage::Geometry => before.vertices.min(6),
            _ => 0,
        };
        let vertices = if stage == Stage::Geometry { 0 } else { runs * invocations };
        let mut after = Handover { varyings: Varyings::new(), vertices };
        for run in 0..runs {
            let inputs = |invocation: u32, vertex: Option<u32>, slot| {
                let slot = bindings::slot(slot);
                let corner = corners.get(run as usize).copied().unwrap_or_default();
                // A vertex shader reads its own vertex, and a fragment shader the first.
                let vertex = if matches!(stage, Stage::Vertex | Stage::Fragment) {
                    Some(run)
                } else {
                    vertex
                };
                system_value(slot, run + invocation, before.vertices, corner)
                    .or_else(|| before.varyings.get(&Varying { vertex, slot }).copied())
                    .unwrap_or(0)
            };
            let group = Group { invocations, input_vertices };
            after.receive(stage, run, self.jit.run(shader, group, &mut self.memory, &inputs)?);
        }
        Ok(after)
    }
}

impl Handover {
    fn receive(&mut self, stage: Stage, run: u32, outputs: Outputs) {
        let varying = |vertex, slot| Varying { vertex, slot: bindings::slot(slot) };
        if stage == Stage::Geometry {
            for emitted in outputs.emitted {
                let vertex = Some(self.vertices);
                self.varyings
                    .extend(emitted.into_iter().map(|(slot, bits)| (varying(vertex, slot), bits)));
                self.vertices += 1;
            }
        } else if !outputs.discarded {
            let own = matches!(stage, Stage::Vertex | Stage::TessellationEvaluation).then_some(run);
            let written = outputs.written.into_iter();
            self.varyings
                .extend(written.map(|(vertex, slot, bits)| (varying(own.or(vertex), slot), bits)));
        }
    }
}

fn corners(domain: Option<Primitive>) -> &'static [[f32; 3]] {
    match domain {
        Some(Primitive::Quads) => &[[0., 0., 0.], [1., 0., 0.], [0., 1., 0.], [1., 1., 0.]],
        Some(Primitive::Isolines) => &[[0., 0., 0.], [1., 0., 0.]],
        _ => &[[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]],
    }
}

/// `None` for a value that comes from the stage before. `number` counts the stage's invocations.
fn system_value(slot: Slot, number: u32, patch_vertices: u32, corner: [f32; 3]) -> Option<u64> {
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
        BuiltIn::TessCoord => lane(&corner),
        BuiltIn::FragCoord => lane(&[0.5, 0.5, 0.0, 1.0]),
        BuiltIn::SamplePosition | BuiltIn::PointCoord => lane(&[0.5, 0.5]),
        BuiltIn::FrontFacing | BuiltIn::SampleMask => u32::from(index == 0),
        _ => 0,
    }))
}
