//! Running a case's pipelines, as `docs/internals/execution.md` lays down.

mod coverage;
mod dispatch;
mod draw;
mod entry;
mod rasteriser;

use crate::guess::Guesser;
use crate::machine::{Machine, Subgroups};
use crate::memory::Contended;
use crate::prediction::Prediction;
use crate::program::Program;
use crate::search::Reach;
use crate::trace::Trace;
use crate::{Conditions, Stop};
use spvhunt_case::{Case, Pipeline};
use spvhunt_spirv::Module;

/// Runs that may each find more contended scalars.
const MAX_RUNS: usize = 8;

/// Gives back `trace` too, filled in.
pub(crate) fn run(
    case: &Case,
    module: &Module,
    conditions: Conditions,
    trace: Option<&Trace>,
) -> Result<(Prediction, Option<Trace>), Stop> {
    let program = Program::new(module, &case.inputs.specialisation)?;
    let mut watchers = Watchers { trace: trace.cloned(), reach: None };
    Ok((run_on(&program, case, conditions, &mut watchers)?, watchers.trace))
}

/// What takes notes on a run.
pub(crate) struct Watchers {
    pub(crate) trace: Option<Trace>,
    pub(crate) reach: Option<Reach>,
}

/// `program` must have the case's specialisation.
pub(crate) fn run_on<'a>(
    program: &'a Program<'a>,
    case: &'a Case,
    conditions: Conditions,
    watchers: &mut Watchers,
) -> Result<Prediction, Stop> {
    let Conditions { rasteriser, rotation, fuel, subgroups, guess } = conditions;
    let mut contended = Contended::default();
    for _ in 0..MAX_RUNS {
        let already_contended = contended.len();
        let mut machine = Machine::new(program, case, rasteriser, contended, fuel);
        (machine.trace, machine.reach) = (watchers.trace.clone(), watchers.reach.take());
        machine.subgroups = subgroups;
        machine.guesser = guess.map(|guess| Guesser::new(guess, program.module));
        let mut prediction = Prediction::new(rasteriser);
        let outcome = case.pipelines.iter().try_for_each(|pipeline| {
            machine.pipeline += 1;
            match pipeline {
                Pipeline::Compute { entry, groups } => {
                    dispatch::run(&mut machine, case, entry, *groups)
                }
                Pipeline::Graphics { stages, vertices, attributes } => draw::run(
                    &mut machine,
                    stages,
                    *vertices,
                    attributes,
                    rotation,
                    &mut prediction,
                ),
            }
        });
        watchers.reach = machine.reach.take();
        if machine.memory.contended.len() == already_contended {
            // A branch on a result that is left open has many executions. A file's expectations
            // hold for all of them, so any one tells whether they can hold.
            if matches!(outcome, Err(Stop::Indeterminate(_)))
                && machine.subgroups.has_doubted
                && !case.expectations.is_empty()
            {
                let subgroups = Subgroups { is_trusting: true, ..subgroups };
                return run_on(program, case, Conditions { subgroups, ..conditions }, watchers);
            }
            outcome?;
            prediction.finish(&machine.memory);
            if subgroups.is_trusting {
                prediction.keep_only(&case.expectations);
            }
            prediction.has_undefined_condition = machine.has_undefined_condition;
            prediction.steps = fuel - machine.fuel;
            prediction.workgroup_scalars =
                (program.workgroup_scalars + program.workgroup_bytes.div_ceil(4)) as usize;
            watchers.trace = machine.trace;
            return Ok(prediction);
        }
        contended = machine.memory.contended;
    }
    Err(Stop::indeterminate("too much depends on the order of invocations"))
}
