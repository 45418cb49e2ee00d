//! Other inputs on which a case is well defined.
//!
//! Each try redraws some scalars of a set that is known to be good. A scalar that was changed in a
//! try with no prediction, such as an index, is changed less often from then on.

mod cells;
mod numbers;
mod reach;

pub(crate) use reach::Reach;

use crate::pipeline::{self, Watchers};
use crate::program::Program;
use crate::{Conditions, Prediction};
use cells::Cell;
use numbers::Numbers;
use spvhunt_case::{Case, Rasteriser};
use spvhunt_spirv::Module;

/// All tries together get this many steps for each of them.
const STEPS_PER_TRY: usize = 30_000;
/// A device compiles a draw again when the inputs of its stand-ins change, so few tries do that.
const STAND_IN_PERIOD: usize = 8;
/// Seeds that a bare module may get in each style.
const STYLE_ROUNDS: u64 = 4;

/// A case with other values in its buffers, images, push constants and attributes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InputSet {
    pub case: Case,
    pub prediction: Prediction,
    /// It reaches a block, or gives a comparison an outcome, that no set before it did.
    pub is_novel: bool,
}

/// Tries this many sets of inputs, and gives those with a known output: a bare module's seeded
/// ones, all the novel ones, then others up to half of `tries`. The same arguments give the same sets.
pub fn search_inputs(
    case: &Case,
    module: &Module,
    conditions: impl Into<Conditions>,
    tries: usize,
) -> Vec<InputSet> {
    let conditions = conditions.into();
    let Ok(program) = Program::new(module, &case.inputs.specialisation) else { return Vec::new() };
    let mut search = Search {
        program: &program,
        conditions,
        numbers: Numbers::new(module, case.module_hash()),
        suspicion: Vec::new(),
        cells: Vec::new(),
        reach: Reach::new(module),
        steps_left: tries * STEPS_PER_TRY,
    };
    let own = search.run(case);
    let styled = if case.has_seeded_inputs() { search.in_each_style(case) } else { Vec::new() };
    // Only sets of one shape can be redrawn cell by cell.
    let start = own.as_ref().or(styled.iter().max_by_key(|set| known_outputs(set)));
    let case = start.map_or(case, |set| &set.case);
    search.cells = cells::of(case, module);
    search.suspicion = vec![0; search.cells.len()];
    // A run that is far longer than the case's own has mostly lost the end of a loop.
    let steps = start.map_or(STEPS_PER_TRY, |set| set.prediction.steps());
    search.conditions = conditions.within(4 * steps + 10_000);
    let (mut novel, mut others) = (Vec::<InputSet>::new(), Vec::new());
    for turn in 0..tries {
        if search.steps_left < steps || search.cells.is_empty() {
            break;
        }
        let parent = search.numbers.random.usize(..=novel.len());
        let parent = novel.get(parent).map_or(case, |set| &set.case);
        let spares_stand_ins =
            conditions.rasteriser == Rasteriser::Device && !turn.is_multiple_of(STAND_IN_PERIOD);
        match search.try_near(parent, spares_stand_ins) {
            Some(set) if set.is_novel => novel.push(set),
            set => others.extend(set),
        }
    }
    // The later tries have learnt which scalars are safe to change, so they change more.
    let surplus = (novel.len() + others.len()).saturating_sub(tries.div_ceil(2));
    novel.extend(others.into_iter().skip(surplus));
    novel.splice(0..0, styled);
    novel
}

fn known_outputs(set: &InputSet) -> usize {
    set.prediction.outputs().filter(|(_, _, allowed)| allowed.range().is_some()).count()
}

struct Search<'a> {
    program: &'a Program<'a>,
    conditions: Conditions,
    numbers: Numbers,
    cells: Vec<Cell>,
    /// By cell: how many tries that changed it have failed, or -1 once one has not.
    suspicion: Vec<i8>,
    reach: Reach,
    steps_left: usize,
}

impl Search<'_> {
    /// Inputs for a bare module that follow its use of them. If no style suits it, each gets more tries.
    fn in_each_style(&mut self, case: &Case) -> Vec<InputSet> {
        let mut sets: Vec<InputSet> = Vec::new();
        for seed in 1..=STYLE_ROUNDS * Case::SEED_STYLES {
            if seed > Case::SEED_STYLES && (!sets.is_empty() || self.steps_left == 0) {
                break;
            }
            let is_new = |other: &Case| other != case && sets.iter().all(|set| set.case != *other);
            let set = case.reseeded(seed).filter(is_new).and_then(|other| self.run(&other));
            sets.extend(set);
        }
        sets
    }

    fn try_near(&mut self, parent: &Case, spares_stand_ins: bool) -> Option<InputSet> {
        let (mut case, mut changed) = (parent.clone(), Vec::new());
        let share = self.numbers.next_set();
        for (index, cell) in self.cells.iter().enumerate() {
            let chance = match self.suspicion[index] {
                ..0 => share.sqrt(),
                failures => share / f32::from(1 + failures).powi(2),
            };
            if self.numbers.random.f32() < chance && !(spares_stand_ins && cell.is_in_stand_in) {
                cell.write(&mut case, self.numbers.draw(cell.scalar, cell.is_plain));
                changed.push(index);
            }
        }
        if case == *parent {
            return None;
        }
        let set = self.run(&case);
        for index in changed {
            let suspicion = &mut self.suspicion[index];
            *suspicion = if set.is_some() || *suspicion < 0 { -1 } else { (*suspicion + 1).min(9) };
        }
        set
    }

    /// `None` unless the case is well defined and has a known output.
    fn run(&mut self, case: &Case) -> Option<InputSet> {
        let mut watchers = Watchers { trace: None, reach: Some(self.reach.fresh()) };
        let prediction = pipeline::run_on(self.program, case, self.conditions, &mut watchers);
        let reach = watchers.reach.expect("a run hands its watchers back");
        self.steps_left = self.steps_left.saturating_sub(reach.steps);
        self.numbers.learn(&reach.compared);
        let prediction = prediction.ok().filter(Prediction::knows_an_output)?;
        Some(InputSet { case: case.clone(), prediction, is_novel: self.reach.absorb(&reach) })
    }
}
