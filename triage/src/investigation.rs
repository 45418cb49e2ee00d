//! From a sighting to a bug's identity: confirm it, reduce it, and name its culprit.

use crate::{Sighting, finding};
use spvhunt_case::Case;
use spvhunt_checker::{Checker, Explanation, Failure, Kind, Scope, SetupError};
use spvhunt_reducer::{ReduceError, Reduced, Reducer};
use std::sync::{Mutex, OnceLock};

const CONFIRMATIONS: usize = 3;
/// A hang is first reduced under this share of the time limit.
const HASTE: u32 = 30;

/// A confirmed and reduced failure.
pub struct Investigation {
    pub(crate) sighting: Sighting,
    pub(crate) reduced: Case,
    pub(crate) fully_reduced: bool,
    pub(crate) flaky: bool,
    /// As the reduced case shows it.
    pub(crate) failure: Failure,
    pub(crate) explanation: Explanation,
    pub(crate) signature: String,
}

impl Investigation {
    /// False if the signature rests on operations that more reduction might have removed.
    pub fn has_lasting_signature(&self) -> bool {
        self.fully_reduced || self.flaky || !self.failure.is_grouped_by_operations()
    }

    /// What is left to do, if the reduction was cut short.
    pub fn unfinished(&self) -> Option<Sighting> {
        (!self.fully_reduced && !self.flaky).then(|| {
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

/// `None` if no fresh process repeats the failure. `should_stop` cuts the reduction short.
pub fn investigate(
    checker: &mut Checker,
    sighting: Sighting,
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Result<Option<Investigation>, SetupError> {
    let seen = &sighting.failure;
    let start = sighting.progress.as_ref().unwrap_or(&sighting.case);
    let scope = Scope::Variant(seen.variant.clone());
    // A hang takes the whole time limit, so once is enough.
    let needed = if seen.kind == Kind::Hang { 1 } else { CONFIRMATIONS };
    let mut repeats = 0;
    checker.restart();
    for _ in 0..needed {
        repeats += usize::from(checker.check(start, &scope)?.failure(&seen.signature).is_some());
    }
    if repeats == 0 {
        return Ok(None);
    }
    let reducer = Reducer::new().stop_when(should_stop);
    let result = match repeats == needed {
        true => reduce_failure(std::slice::from_mut(checker), start, seen, reducer)?,
        false => Err(ReduceError::Flaky),
    };
    let mut flaky = matches!(result, Err(ReduceError::Flaky | ReduceError::NotInteresting));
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
    Ok(Some(Investigation {
        sighting,
        reduced,
        fully_reduced,
        flaky,
        failure,
        explanation,
        signature,
    }))
}

/// The failure in the most basic variant that shows it, which points closest to its cause.
fn basic_failure(
    checker: &mut Checker,
    case: &Case,
    seen: &Failure,
) -> Result<Option<Failure>, SetupError> {
    let everywhere = (seen.kind != Kind::Hang).then_some(Scope::Every);
    for scope in everywhere.into_iter().chain([Scope::Variant(seen.variant.clone())]) {
        if let Some(failure) = checker.check(case, &scope)?.failure(&seen.signature) {
            return Ok(Some(failure.clone()));
        }
    }
    Ok(None)
}

/// Reduces a case while it has the same failure, with one job for each checker.
pub fn reduce_failure(
    checkers: &mut [Checker],
    case: &Case,
    failure: &Failure,
    reducer: Reducer,
) -> Result<Result<Reduced, ReduceError>, SetupError> {
    let settings = checkers.first().map(Checker::settings).filter(|s| !s.accepts_invalid_input);
    let validator = settings.map(|settings| settings.validator.clone());
    let mut reducer = reducer.jobs(checkers.len()).validator(validator);
    // An Amber file's expectations would turn any change of the module into a wrong result.
    let case = Case { expectations: Vec::new(), ..case.clone() };
    if failure.kind == Kind::Hang
        && let Some(reduced) = reduce_in_haste(checkers, &case, failure, &mut reducer)?
    {
        return Ok(Ok(reduced));
    }
    let mut best = match reduce_in_variant(checkers, &case, failure, &mut reducer)? {
        Ok(reduced) => reduced,
        refused => return Ok(refused),
    };
    // The result may show the failure in a more basic variant, where it can shrink further.
    let mut current = failure.clone();
    while best.finished && failure.kind != Kind::Hang {
        match basic_failure(&mut checkers[0], &best.case, &current)? {
            Some(basic) if basic.variant != current.variant => current = basic,
            _ => break,
        }
        let Ok(mut next) = reduce_in_variant(checkers, &best.case, &current, &mut reducer)? else {
            break;
        };
        next.tests += best.tests;
        if std::mem::replace(&mut best, next).case == best.case {
            break;
        }
    }
    Ok(Ok(best))
}

/// Each step that keeps a hang costs the whole time limit, so a short one is tried first. `None` if
/// that leads to a case which is only slow.
fn reduce_in_haste(
    checkers: &mut [Checker],
    case: &Case,
    hang: &Failure,
    reducer: &mut Reducer,
) -> Result<Option<Reduced>, SetupError> {
    let timeout = checkers[0].settings().timeout;
    checkers.iter_mut().for_each(|checker| checker.set_timeout(timeout / HASTE));
    let result = reduce_in_variant(checkers, case, hang, reducer);
    checkers.iter_mut().for_each(|checker| checker.set_timeout(timeout));
    let Ok(reduced) = result? else { return Ok(None) };
    let verdict = checkers[0].check(&reduced.case, &Scope::Variant(hang.variant.clone()))?;
    Ok(verdict.failure(&hang.signature).map(|_| reduced))
}

fn reduce_in_variant(
    checkers: &mut [Checker],
    case: &Case,
    failure: &Failure,
    reducer: &mut Reducer,
) -> Result<Result<Reduced, ReduceError>, SetupError> {
    let checkers: Vec<_> = checkers.iter_mut().map(Mutex::new).collect();
    let scope = Scope::Variant(failure.variant.clone());
    let broken = OnceLock::new();
    let result = reducer.run(case, &|job, candidate| {
        let mut checker = checkers[job].lock().expect("a job has panicked");
        broken.get().is_none()
            // The reducer has validated the candidate, unless it is not meant to be valid.
            && checker
                .check_valid(candidate, &scope)
                .map_err(|error| broken.set(error))
                .is_ok_and(|verdict| verdict.failure(&failure.signature).is_some())
    });
    broken.into_inner().map_or(Ok(result), Err)
}
