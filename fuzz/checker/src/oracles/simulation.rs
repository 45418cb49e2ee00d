//! The oracle for machine code: simulates it, and keeps only what would be wrong on any hardware.

use crate::stop::Stop;
use crate::trial::Trial;
use crate::verdict::{SIMULATED_DISPATCH, SIMULATED_DRAW};
use crate::{Failure, Kind};
use spvhunt_case::{Observed, Pipeline, Place, Rasteriser};
use spvhunt_simulator::{self as simulator, Chip, Estimates, Garbage, Machine, Trace, Variation};

/// No step of the reference takes more than this, even a 64-bit division without optimisation.
const FUEL_PER_STEP: u64 = 2_000;
/// For filling and copying large variables, which the reference does in a step.
const SPARE_FUEL: u64 = 2_000_000;
/// About a second's work.
const MOST_FUEL: u64 = 10_000_000;
const MOST_SUSPECTS: usize = 24;

/// Runs the whole case on a fresh machine, and hands the machine back.
pub(crate) type Run<'r> = dyn FnMut(&mut Trial, Machine) -> Result<(Machine, Result<Observed, simulator::Stop>), Stop>
    + 'r;

/// One run, with all that it left in the tally.
struct Attempt {
    result: Result<(), Stop>,
    machine: Machine,
    first_mismatch: Option<Place>,
    observed: Option<Observed>,
}

impl Attempt {
    fn complaint(&self) -> Option<&str> {
        match &self.result {
            Err(Stop::Failed(failure)) => Some(&failure.message),
            _ => None,
        }
    }
}

impl Trial<'_> {
    pub(crate) fn draws(&self) -> bool {
        self.case.pipelines.iter().any(|work| matches!(work, Pipeline::Graphics { .. }))
    }

    /// The chip of this name, if its code is to be run. If there is none, the verdict says so.
    pub(crate) fn chip_to_simulate(&mut self, name: &str) -> Option<Chip> {
        let chip = Chip::named(name).map_err(|stop| self.only_compiled(stop)).ok();
        chip.filter(|_| self.seeks(&[Kind::WrongResult]))
    }

    /// Holds what `run` computes to the reference, under each variation that could matter.
    pub(crate) fn simulate(
        &mut self,
        chip: Chip,
        rasteriser: Rasteriser,
        run: &mut Run,
    ) -> Result<(), Stop> {
        if self.draws() && self.focus.is_some_and(|focus| focus.only_dispatches) {
            return Err(Stop::Unsupported("a draw in place of a dispatch".to_owned()));
        }
        let step = if self.draws() { SIMULATED_DRAW } else { SIMULATED_DISPATCH };
        self.may_execute(rasteriser)?;
        // Without the reference, no amount of fuel is known to be enough.
        let steps = self.predict(rasteriser).map_or(u64::MAX, |known| known.steps() as u64);
        let fuel = steps.saturating_mul(FUEL_PER_STEP).saturating_add(SPARE_FUEL);
        let mut attempt = |trial: &mut Self, estimates, garbage| {
            let mut machine = Machine::new(chip, Variation::new(estimates, garbage), MOST_FUEL);
            machine.group_fuel = Some(fuel);
            machine.trace = trial.tally.traces.is_some().then(Trace::default);
            let (machine, ran) = run(trial, machine)?;
            trial.step(step);
            let result = match ran {
                Ok(observed) => trial.compare(observed, rasteriser),
                Err(stop) => Err(judge_stop(stop, step)),
            };
            let (first_mismatch, observed) =
                (trial.tally.first_mismatch.take(), trial.tally.observed.take());
            Ok::<_, Stop>(Attempt { result, machine, first_mismatch, observed })
        };
        let (mut garbage, mut main) =
            (Garbage::Noise, attempt(self, Estimates::Nearest, Garbage::Noise)?);
        self.note_machine_code(&main.machine);
        let suspects = main.machine.read_unwritten().to_vec();
        let mut cause = None;
        // A hazard that names itself needs no second opinion on garbage.
        if !suspects.is_empty() && (main.result.is_ok() || main.first_mismatch.is_some()) {
            let flipped = attempt(self, Estimates::Nearest, Garbage::Flipped)?;
            if flipped.complaint() != main.complaint() {
                let mut named = "a register that was never written".to_owned();
                for &register in suspects.iter().take(MOST_SUSPECTS) {
                    if attempt(self, Estimates::Nearest, Garbage::FlippedIn(register))?.complaint()
                        != main.complaint()
                    {
                        named = format!("{register}, which was never written");
                        break;
                    }
                }
                cause = Some(named);
                if main.result.is_ok() {
                    (garbage, main) = (Garbage::Flipped, flipped);
                }
            }
        }
        let mut is_marginal = false;
        if main.complaint().is_some() && main.machine.has_estimated() {
            for estimates in [Estimates::Smaller, Estimates::Larger] {
                is_marginal |= attempt(self, estimates, garbage)?.complaint().is_none();
            }
        }
        (self.tally.first_mismatch, self.tally.observed) = (main.first_mismatch, main.observed);
        if let (Some(traces), Some(trace)) = (&mut self.tally.traces, main.machine.trace) {
            traces.push((self.activity.variant.clone(), trace));
        }
        let Err(Stop::Failed(mut failure)) = main.result else { return main.result };
        if is_marginal {
            let first = failure.message.lines().next().unwrap_or("");
            return Err(Stop::BeyondSimulator(format!(
                "wrong for only some of the results that the hardware's estimates may have ({first})"
            )));
        }
        if let Some(cause) = cause {
            let message = format!("an output depends on {cause}\n{}", failure.message);
            *failure =
                wrong(step, "an output depends on a register that was never written", message);
        }
        failure.message += &format!("\n(simulated {}; not confirmed on hardware)", chip.name());
        Err(Stop::Failed(failure))
    }

    /// For a report on the last traced run: the code that ran, and how it came by the wrong value.
    pub(crate) fn machine_evidence(&mut self) -> Vec<(String, String)> {
        let Some((_, trace)) = self.tally.traces.take().and_then(|mut traces| traces.pop()) else {
            return Vec::new();
        };
        let stored = self.tally.first_mismatch.zip(self.tally.observed.as_ref()).and_then(
            |wrong| match wrong {
                (Place::Memory { descriptor, offset }, seen) => {
                    Some((offset as u64, seen.memory.get(&descriptor)?.get(offset..)?.to_vec()))
                }
                (place, seen) => Some((0, seen.outputs.get(&place)?.to_le_bytes().to_vec())),
            },
        );
        let slice = trace.slice(stored.as_ref().map(|(offset, bytes)| (*offset, &bytes[..])));
        vec![
            ("simulated-trace.txt".to_owned(), slice),
            ("machine-code.txt".to_owned(), trace.listing()),
        ]
    }
}

fn wrong(step: &str, gist: &str, message: String) -> Failure {
    Failure::new(Kind::WrongResult, step, gist, message).vague()
}

fn judge_stop(stop: simulator::Stop, step: &str) -> Stop {
    match stop {
        simulator::Stop::Hazard(hazard, _) => {
            wrong(step, &hazard.to_string(), stop.to_string()).into()
        }
        simulator::Stop::Endless => {
            wrong(step, "mismatch", format!("{stop}, though the module does")).into()
        }
        _ => Stop::BeyondSimulator(stop.to_string()),
    }
}
