//! How far each output may move between two shaders with one meaning, on one device.
//!
//! It is measured, not proved: the case runs many times with each rounding pushed to an end of its
//! range. So it holds where a prediction has no bound, and it leaves out what proves unsteady.

use super::{Comparison, Prediction};
use crate::float::Interval;
use crate::guess::{DEVICES, Guess};
use crate::pipeline::{Watchers, run_on};
use crate::program::Program;
use crate::{Allowed, Conditions, Stop};
use spvhunt_case::{Case, Observed, Place, ScalarType, uses_subgroups};
use spvhunt_spirv::Module;
use std::collections::BTreeMap;

/// Runs for each device: at first, and before a difference is believed.
const ROUNDINGS: [u32; 2] = [6, 64];
const FUEL: usize = 1 << 17;
/// Two results may differ by this many times the spread of the runs.
const SAFETY: f64 = 8.0;
/// A float is unsteady if the runs spread over more than this share of it, and over the floor.
const UNSTEADY_SHARE: f64 = 1.0 / 8.0;
const UNSTEADY_FLOOR: f64 = 1.0 / 1024.0;
/// Where a device chose as no run did, two results may also differ by this share of their size.
const UNFORESEEN_SHARE: f64 = 1.0 / 128.0;

/// What is known of a case's outputs from single executions.
#[derive(Clone, Debug)]
pub struct Leeway {
    case: Case,
    conditions: Conditions,
    /// `None` for one that is unsteady, or is undefined or unknown in some run.
    outputs: BTreeMap<Place, Option<Steady>>,
    steps: usize,
}

#[derive(Clone, Debug)]
struct Steady {
    scalar: ScalarType,
    /// What each device that writes it gives, with the middle of each range.
    guesses: Vec<Allowed>,
    spread: f64,
}

/// Integers that differ at all, and a NaN and anything else, are infinitely far apart.
fn distance(scalar: ScalarType, a: u64, b: u64) -> f64 {
    match scalar {
        _ if a == b => 0.0,
        ScalarType::Float(_) => Some((scalar.decode(a) - scalar.decode(b)).abs())
            .filter(|gap| !gap.is_nan())
            .unwrap_or(f64::INFINITY),
        _ => f64::INFINITY,
    }
}

/// One pattern that is allowed, if the value is known.
fn typical(allowed: &Allowed) -> Option<u64> {
    let is_float = matches!(allowed.scalar, ScalarType::Float(_));
    let middle = allowed.range().filter(|_| is_float).map(|(low, high)| low / 2.0 + high / 2.0);
    allowed.exact_bits().or(middle.map(|x| allowed.scalar.encode(x)))
}

impl Steady {
    /// Adds one device, given the output in each of its runs.
    fn add(&mut self, runs: &[Option<Allowed>]) -> Option<()> {
        if runs.iter().all(Option::is_none) {
            return Some(());
        }
        let first = runs[0]?;
        let mut hull = first.range().map(|(low, high)| Interval::between(low, high))?;
        for run in runs {
            let run = run.filter(|run| run.scalar == self.scalar)?;
            match self.scalar {
                ScalarType::Float(_) => {
                    hull = hull.hull(run.range().map(|(low, high)| Interval::between(low, high))?);
                }
                _ => (typical(&run)? == typical(&first)?).then_some(())?,
            }
        }
        let spread = hull.hi - hull.lo;
        (spread <= UNSTEADY_FLOOR.max(hull.largest() * UNSTEADY_SHARE)).then_some(())?;
        self.spread = self.spread.max(spread);
        self.guesses.push(first);
        Some(())
    }

    fn foresees(&self, bits: u64) -> bool {
        let mut guesses = self.guesses.iter().filter_map(typical);
        guesses.any(|guess| distance(self.scalar, guess, bits) <= self.spread * SAFETY)
    }

    /// How far apart two results may be; `None` if the runs say nothing about such results.
    fn tolerance(&self, results: [u64; 2]) -> Option<f64> {
        if results.into_iter().any(|bits| self.foresees(bits)) {
            return Some(self.spread * SAFETY);
        }
        let all = self.guesses.iter().filter_map(typical).chain(results);
        let sizes = all.map(|bits| self.scalar.decode(bits).abs());
        let is_number =
            matches!(self.scalar, ScalarType::Float(_)) && sizes.clone().all(f64::is_finite);
        is_number.then(|| self.spread * SAFETY + sizes.fold(0.0, f64::max) * UNFORESEEN_SHARE)
    }
}

fn guess(
    program: &Program,
    case: &Case,
    conditions: Conditions,
    guess: Guess,
) -> Result<Prediction, Stop> {
    let conditions = Conditions { guess: Some(guess), ..conditions };
    run_on(program, case, conditions, &mut Watchers { trace: None, reach: None })
}

impl Leeway {
    /// Fails if any of the executions has undefined behaviour, or cannot be followed.
    pub fn measure(case: &Case, conditions: impl Into<Conditions>) -> Result<Self, Stop> {
        Self::with_runs(case, conditions.into().within(FUEL), ROUNDINGS[0])
    }

    fn with_runs(case: &Case, conditions: Conditions, roundings: u32) -> Result<Self, Stop> {
        let module = case.module().map_err(|_| Stop::malformed())?;
        if uses_subgroups(&module) {
            return Err(Stop::indeterminate("two shaders need not get the same subgroups"));
        }
        let program = Program::new(&module, &case.inputs.specialisation)?;
        let mut devices = Vec::new();
        for device in 0..DEVICES {
            let run = |rounding| guess(&program, case, conditions, Guess { device, rounding });
            devices.push((0..roundings).map(run).collect::<Result<Vec<_>, _>>()?);
        }
        let mut outputs = BTreeMap::new();
        for (place, scalar, _) in devices.iter().flatten().flat_map(Prediction::outputs) {
            outputs.entry(place).or_insert_with(|| {
                let mut steady = Steady { scalar, guesses: Vec::new(), spread: 0.0 };
                for runs in &devices {
                    let found = runs.iter().map(|run| run.find(place).map(|output| output.2));
                    steady.add(&found.collect::<Vec<_>>())?;
                }
                Some(steady)
            });
        }
        let steps = devices.iter().flatten().map(Prediction::steps).max().unwrap_or(0);
        Ok(Self { case: case.clone(), conditions, outputs, steps })
    }

    /// Of the longest execution.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// How many outputs can be compared.
    pub fn steady_outputs(&self) -> usize {
        self.outputs.values().flatten().count()
    }

    /// Holds what a subject computed for a disguise to what it computed for the case itself.
    pub fn compare(&self, parent: &Observed, variant: &Observed) -> Comparison {
        self.twice(|leeway| {
            leeway.compare_with(|place, scalar| {
                Some([parent, variant].map(|it| it.bits(place, scalar)))
            })
        })
    }

    /// Holds one execution of a translation of `variant`, a disguise of the case, to one of the case.
    pub fn compare_translation(
        &self,
        variant: &Case,
        translated: &Module,
    ) -> Result<Comparison, Stop> {
        let module = self.case.module().map_err(|_| Stop::malformed())?;
        let first = |case: &Case, module, fuel| {
            let program = Program::new(module, &case.inputs.specialisation)?;
            // On the first device every derivative is zero.
            let sloped = Guess { device: 1, ..Guess::default() };
            guess(&program, case, Conditions { fuel, ..self.conditions }, sloped)
        };
        let runs = [first(&self.case, &module, FUEL)?, first(variant, translated, FUEL * 16)?];
        Ok(self.twice(|leeway| {
            leeway.compare_with(|place, scalar| {
                let found = runs.each_ref().map(|run| run.find(place).filter(|it| it.0 == scalar));
                let [parent, variant] = found.map(|output| typical(&output?.2));
                parent.and(variant).map(|_| [parent, variant])
            })
        }))
    }

    /// Whether only the disguise's result at this place is one that an execution foresees.
    pub fn blames_parent(&self, place: Place, parent: &Observed, variant: &Observed) -> bool {
        let Some(Some(steady)) = self.outputs.get(&place) else { return false };
        let fits =
            |seen: &Observed| seen.bits(place, steady.scalar).is_some_and(|it| steady.foresees(it));
        fits(variant) && !fits(parent)
    }

    /// A difference must outlast many more runs.
    fn twice(&self, compare: impl Fn(&Self) -> Comparison) -> Comparison {
        let first = compare(self);
        if first.mismatches.is_empty() {
            return first;
        }
        match Self::with_runs(&self.case, self.conditions, ROUNDINGS[1]) {
            Ok(thorough) => compare(&thorough),
            Err(_) => Comparison { uncompared: self.outputs.len(), ..Comparison::default() },
        }
    }

    /// `results` gives the parent's and the variant's, each `None` if it is not written.
    fn compare_with(
        &self,
        results: impl Fn(Place, ScalarType) -> Option<[Option<u64>; 2]>,
    ) -> Comparison {
        let mut comparison = Comparison::default();
        for (&place, steady) in &self.outputs {
            let judged = steady.as_ref().and_then(|steady| {
                let (scalar, both) = (steady.scalar, results(place, steady.scalar)?);
                let tolerance = match both {
                    [None, None] => return None,
                    [Some(parent), Some(variant)] => steady.tolerance([parent, variant])?,
                    _ => 0.0,
                };
                let agrees =
                    both[0].zip(both[1]).is_some_and(|(a, b)| distance(scalar, a, b) <= tolerance);
                Some((scalar, both, tolerance, agrees))
            });
            let Some((scalar, both, tolerance, agrees)) = judged else {
                comparison.uncompared += 1;
                continue;
            };
            comparison.compared += 1;
            if !agrees {
                let [parent, variant] = both
                    .map(|bits| bits.map_or("not written".to_owned(), |bits| scalar.show(bits)));
                let near = if tolerance > 0.0 {
                    format!("within {tolerance:.1e} of ")
                } else {
                    String::new()
                };
                comparison.fail(
                    place,
                    scalar,
                    format!("{near}{parent}, as in the parent"),
                    variant,
                );
            }
        }
        comparison
    }
}
