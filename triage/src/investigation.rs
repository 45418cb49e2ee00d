//! From a sighting to a bug's identity: confirm it, reduce it, and name its culprit.

use crate::reduction::{basic_failure, reduce_failure};
use crate::{Sighting, finding};
use spvhunt_case::Case;
use spvhunt_checker::{Checker, Explanation, Failure, Kind, Scope, SetupError};
use spvhunt_reducer::{ReduceError, Reducer};

const CONFIRMATIONS: usize = 3;

/// A confirmed and reduced failure.
pub struct Investigation {
    pub(crate) sighting: Sighting,
    pub(crate) reduced: Case,
    pub(crate) fully_reduced: bool,
    /// Given more time, the reduction would go on.
    cut_short: bool,
    pub(crate) flaky: bool,
    /// As the reduced case shows it.
    pub(crate) failure: Failure,
    pub(crate) explanation: Explanation,
    pub(crate) signature: String,
}

impl Investigation {
    /// False if the signature rests on operations that more reduction might have removed.
    pub fn has_lasting_signature(&self) -> bool {
        !self.cut_short || !self.failure.is_grouped_by_operations()
    }

    /// What is left to do, if the reduction was cut short.
    pub fn unfinished(&self) -> Option<Sighting> {
        self.cut_short.then(|| {
            let mut rest = self.sighting.clone();
            (rest.progress, rest.failure) = (Some(self.reduced.clone()), self.failure.clone());
            rest
        })
    }

    /// The name of its finding's folder.
    pub fn id(&self) -> String {
        finding::id(&self.sighting.settings.subject, self.failure.kind, &self.signature)
    }
}

/// A sighting that a fresh process has repeated.
pub struct Confirmed {
    sighting: Sighting,
    every_time: bool,
}

/// [`confirm`], then [`Confirmed::reduce`].
pub fn investigate(
    checker: &mut Checker,
    sighting: Sighting,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Result<Option<Investigation>, SetupError> {
    confirm(checker, sighting)?.map(|confirmed| confirmed.reduce(checker, should_stop)).transpose()
}

/// `None` if no fresh process repeats the failure.
pub fn confirm(checker: &mut Checker, sighting: Sighting) -> Result<Option<Confirmed>, SetupError> {
    let seen = &sighting.failure;
    let scope = Scope::Variant(seen.variant.clone());
    // A hang takes the whole time limit, so once is enough.
    let needed = if seen.kind == Kind::Hang { 1 } else { CONFIRMATIONS };
    let mut repeats = 0;
    checker.restart();
    for _ in 0..needed {
        let verdict = checker.check(sighting.smallest(), &scope)?;
        repeats += usize::from(verdict.failure(&seen.signature).is_some());
    }
    Ok((repeats > 0).then_some(Confirmed { sighting, every_time: repeats == needed }))
}

impl Confirmed {
    /// Reduces the case until `should_stop`, and names its culprit.
    pub fn reduce(
        self,
        checker: &mut Checker,
        should_stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Investigation, SetupError> {
        let Self { sighting, every_time } = self;
        let (seen, start) = (&sighting.failure, sighting.smallest());
        let reducer = Reducer::new().stop_when(should_stop);
        let result = match every_time {
            true => reduce_failure(std::slice::from_mut(checker), start, seen, reducer)?,
            false => Err(ReduceError::Flaky),
        };
        let mut flaky = matches!(result, Err(ReduceError::Flaky | ReduceError::NotInteresting));
        let was_stopped = result.as_ref().is_ok_and(|done| !done.finished);
        let (mut reduced, mut fully_reduced) =
            result.map_or_else(|_| (start.clone(), false), |done| (done.case, done.finished));
        let failure = match basic_failure(checker, &reduced, seen)? {
            Some(failure) => failure,
            None => {
                (reduced, fully_reduced, flaky) = (start.clone(), false, true);
                seen.clone()
            }
        };
        let explanation = checker.explain(&reduced, &failure)?;
        let signature = failure.refined_signature(&reduced, &explanation);
        Ok(Investigation {
            sighting,
            reduced,
            fully_reduced,
            cut_short: was_stopped && !flaky,
            flaky,
            failure,
            explanation,
            signature,
        })
    }
}
