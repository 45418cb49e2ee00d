//! Runs a case in the JIT.

use super::selection::{self, BACKEND_STEP};
use super::{Build, bindings};
use crate::chain::{self, Batch, Entry, Executor, Outputs};
use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use crate::{Failure, Kind};
use spvhunt_case::{Case, Observed, Rasteriser, Slot, Stage, Varying};
use spvhunt_compiler::backend::BackendError;
use spvhunt_compiler::backend::host::{Group, Jit, Memory, RunError, fuel_per_step};
use spvhunt_compiler::{ExecutionModes, Shader};
use spvhunt_spirv::spirv::BuiltIn;

/// About a second's work.
const MAX_FUEL: u64 = 1 << 30;

/// Fuel that right code cannot run out of. The JIT charges for each invocation and each trip of a
/// loop, never more than the size of the shader, and each of those took the reference a step.
pub(super) fn ample_fuel(trial: &mut Trial, shaders: &[Shader]) -> Result<u64, Stop> {
    // Invocations that wait for each other may take more turns here than in the reference.
    const SLACK: u64 = 1 << 20;
    let steps = trial.predict(Rasteriser::Chained).map(|prediction| prediction.steps());
    let steps =
        steps.or_else(|stop| trial.steps_like_parent(Rasteriser::Chained).ok_or(stop))? as u64;
    Ok(steps
        .saturating_mul(shaders.iter().map(fuel_per_step).fold(0, u64::max))
        .saturating_add(SLACK))
}

pub(super) fn check(trial: &mut Trial, build: Build, shaders: &[Shader]) -> Result<(), Stop> {
    trial.use_subgroups_of(build.target.gpu.subgroup_size())?;
    // A case that may not run on any inputs is not compiled.
    let mut compiled = None;
    trial.on_each_input_set(Rasteriser::Chained, |trial| {
        let fuel = ample_fuel(trial, shaders)?;
        let jit = match &mut compiled {
            Some(jit) => jit,
            vacant => vacant.insert(compile(trial, build, shaders)?),
        };
        run(trial, shaders, jit, fuel)
    })
}

fn compile(trial: &mut Trial, build: Build, shaders: &[Shader]) -> Result<Jit, Stop> {
    trial.step(BACKEND_STEP);
    match in_subject(|| Jit::compile(shaders, &build.options())) {
        Ok(jit) => Ok(jit),
        Err(error) => {
            // Whether a GPU has the instruction is for LLVM to say, in its own words.
            if matches!(error, BackendError::NoInstruction(_)) {
                selection::check(trial, build, shaders)?;
            }
            Err(selection::stop(trial, error))
        }
    }
}

fn run(trial: &mut Trial, shaders: &[Shader], jit: &Jit, fuel: u64) -> Result<(), Stop> {
    trial.step("execution");
    match execute(trial.case, shaders, jit, fuel).0 {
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

/// Whether the JIT goes wrong too, which takes a wrong result in machine code off LLVM's account.
pub(crate) fn is_wrong_in_jit(trial: &mut Trial, build: Build) -> bool {
    let tally = std::mem::take(&mut trial.tally);
    let checked = build.lower(trial).and_then(|shaders| check(trial, build, &shaders));
    trial.tally = tally;
    matches!(checked, Err(Stop::Failed(_)))
}

/// What the case computed, and whether an audited JIT saw an instruction go wrong.
pub(super) fn execute(
    case: &Case,
    shaders: &[Shader],
    jit: &Jit,
    fuel: u64,
) -> (Result<Observed, RunError>, bool) {
    let memory = bindings::memory(&case.inputs, fuel.min(MAX_FUEL));
    let mut executor = JitExecutor { shaders, jit, memory };
    let outputs = chain::run(case, &mut executor);
    let miscomputed = executor.memory.miscomputed.is_some();
    let memory = bindings::contents(&case.inputs, executor.memory);
    (outputs.map(|outputs| Observed { memory, outputs }), miscomputed)
}

struct JitExecutor<'a> {
    shaders: &'a [Shader],
    jit: &'a Jit,
    memory: Memory,
}

impl JitExecutor<'_> {
    fn shader(&self, entry: Entry) -> usize {
        bindings::find_shader(self.shaders, entry).expect("the checker saw each entry point")
    }
}

impl Executor for JitExecutor<'_> {
    type Error = RunError;

    fn modes(&self, entry: Entry) -> ExecutionModes {
        *self.shaders[self.shader(entry)].modes()
    }

    fn dispatch(&mut self, name: &str, groups: [u32; 3]) -> Result<(), RunError> {
        let shader = self.shader((Stage::Compute, name));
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

    fn invoke(&mut self, entry: Entry, batch: &Batch) -> Result<Outputs, RunError> {
        let group = Group { invocations: batch.invocations, input_vertices: batch.input_vertices };
        let inputs =
            |invocation, vertex, slot| batch.input(invocation, vertex, bindings::slot(slot));
        let ran = self.jit.run(self.shader(entry), group, &mut self.memory, &inputs)?;
        let output = |(vertex, slot, bits)| (Varying { vertex, slot: bindings::slot(slot) }, bits);
        let vertex = |slots: Vec<_>| {
            slots.into_iter().map(|(slot, bits)| output((None, slot, bits))).collect()
        };
        Ok(match entry.0 {
            Stage::Geometry => ran.emitted.into_iter().map(vertex).collect(),
            _ if ran.discarded => Vec::new(),
            _ => vec![ran.written.into_iter().map(output).collect()],
        })
    }
}
