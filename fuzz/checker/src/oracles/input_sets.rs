//! Holding what a subject has compiled to the reference on more inputs than the case's own.

use crate::processes::own_cpu_seconds;
use crate::stop::Stop;
use crate::trial::{Activity, Tally, Trial};
use spvhunt_case::{Case, Rasteriser, uses_subgroups};
use spvhunt_reference::{InputSet, search_inputs};
use std::cell::OnceCell;
use std::rc::Rc;

/// No further set starts once the case has had this share of its time, so that none makes a hang.
const SHARE_OF_TIMEOUT: f64 = 0.25;

/// The other inputs of one case, found when an oracle first asks for them.
pub(crate) struct InputSearch<'a> {
    case: &'a Case,
    tries: usize,
    started: f64,
    sets: OnceCell<Vec<InputSet>>,
}

impl<'a> InputSearch<'a> {
    pub(crate) fn new(case: &'a Case, tries: usize) -> Self {
        Self { case, tries, started: own_cpu_seconds(), sets: OnceCell::new() }
    }

    /// For a case that was made from this one, within what is left of its time.
    pub(super) fn of_other<'o>(&self, case: &'o Case, most_tries: usize) -> InputSearch<'o> {
        let tries = self.tries.min(most_tries);
        InputSearch { case, tries, started: self.started, sets: OnceCell::new() }
    }
}

impl Trial<'_> {
    /// Runs `judge` on the case's own inputs, and then on each other set until one fails. Another
    /// set can also decide a case on whose own inputs the reference knows nothing.
    pub(crate) fn on_each_input_set(
        &mut self,
        rasteriser: Rasteriser,
        mut judge: impl FnMut(&mut Trial) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let judged_before = self.tally.judgements;
        let mut result = judge(self);
        let goes_on = match &result {
            Ok(()) => self.tally.judgements > judged_before,
            // What the reference lacks may be an element of a descriptor array, which other inputs have.
            Err(stop) => matches!(stop, Stop::BeyondReference(_)),
        };
        // A trial of a case that was made from this one has no sets of its own.
        let search = self.search.filter(|search| std::ptr::eq(search.case, self.case));
        let Some(search) = search.filter(|_| goes_on && !self.tally.has_wrong_result) else {
            return result;
        };
        let start = own_cpu_seconds();
        let deadline = search.started + self.settings.timeout.as_secs_f64() * SHARE_OF_TIMEOUT;
        let sets = self.as_oracle(|trial| {
            let conditions = trial.conditions(rasteriser);
            search
                .sets
                .get_or_init(|| search_inputs(trial.case, trial.module, conditions, search.tries))
        });
        for set in sets.iter().take_while(|_| own_cpu_seconds() < deadline) {
            match self.judge_on(set, rasteriser, &mut judge) {
                Ok(true) => result = Ok(()),
                Ok(false) => {}
                Err(stop) => return Err(stop),
            }
        }
        self.tally.search_seconds += own_cpu_seconds() - start;
        result
    }

    /// Whether anything was compared.
    fn judge_on(
        &mut self,
        set: &InputSet,
        rasteriser: Rasteriser,
        judge: &mut impl FnMut(&mut Trial) -> Result<(), Stop>,
    ) -> Result<bool, Stop> {
        let mut other = Trial {
            case: &set.case,
            search: None,
            activity: Activity { on_other_inputs: true, ..self.activity.clone() },
            tally: Tally::default(),
            predictions: match uses_subgroups(self.module) {
                // The set may have been found for a variant with other subgroups.
                true => Vec::new(),
                false => vec![(rasteriser, Ok(Rc::new(set.prediction.clone())))],
            },
            ..*self
        };
        // The inputs are noted first, since the subject may panic or die on them.
        let earlier = self.tally.failing_inputs.replace(set.case.clone());
        other.activity.publish_inputs(&set.case);
        let result = judge(&mut other);
        self.activity.publish();
        let (own, tally) = (&mut self.tally, other.tally);
        own.simulator_seconds += tally.simulator_seconds;
        if let Err(stop @ (Stop::Failed(_) | Stop::Broken(_))) = result {
            return Err(stop);
        }
        own.failing_inputs = earlier;
        own.sought.extend(tally.sought);
        if tally.compared > own.compared {
            (own.compared, own.uncompared) = (tally.compared, tally.uncompared);
        }
        let is_compared = result.is_ok() && tally.compared > 0;
        own.other_sets += usize::from(is_compared);
        Ok(is_compared)
    }
}
