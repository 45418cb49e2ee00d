//! Reducing a case while a subject fails on it in one way.

use crate::same_bug::SameBug;
use crate::wgsl::reduce_wgsl;
use spvhunt_case::Case;
use spvhunt_checker::{Checker, Failure, Kind, KnownFindings, Scope, SetupError};
use spvhunt_reducer::{ReduceError, Reduced, Reducer};
use std::sync::{Mutex, OnceLock};

/// A hang is first reduced under this share of the time limit.
const QUICK_SHARE: u32 = 30;

type Reduction = Result<Result<Reduced, ReduceError>, SetupError>;

/// What it takes for a candidate to count as failing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strictness {
    /// Each step that keeps a hang costs the whole time limit, so this uses a short one.
    Quick,
    Usual,
    /// It fails again in a fresh worker, and so not through what earlier cases left in memory.
    Strict,
    /// The same pass or stage is at fault.
    SameCulprit,
}

/// Reduces a case while it shows the same bug, with one job for each checker.
pub fn reduce_failure(
    checkers: &mut [Checker],
    case: &Case,
    failure: &Failure,
    reducer: Reducer,
) -> Reduction {
    reduce_apart_from(&KnownFindings::load(None)?, checkers, case, failure, reducer)
}

/// As [`reduce_failure`], given the bugs that it must not slide into.
pub(crate) fn reduce_apart_from(
    known: &KnownFindings,
    checkers: &mut [Checker],
    case: &Case,
    failure: &Failure,
    reducer: Reducer,
) -> Reduction {
    let settings = checkers.first().map(Checker::settings).filter(|s| !s.accepts_invalid_input);
    let validator = settings.map(|settings| settings.validator.clone());
    let mut reducer = reducer.jobs(checkers.len()).validator(validator);
    if checkers[0].settings().traits()?.is_driver {
        reducer = reducer.on_device();
    }
    // An Amber file's expectations would turn any change of the module into a wrong result.
    let case = Case { expectations: Vec::new(), ..case.clone() };
    let mut best = match reduce_reliably(known, checkers, &case, failure, &mut reducer)? {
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
        let Ok(mut next) = reduce_reliably(known, checkers, &best.case, &current, &mut reducer)?
        else {
            break;
        };
        next.tests += best.tests;
        if std::mem::replace(&mut best, next).case == best.case {
            break;
        }
    }
    Ok(Ok(best))
}

/// The failure in the most basic variant that shows it, which points closest to its cause.
pub(crate) fn basic_failure(
    checker: &mut Checker,
    case: &Case,
    seen: &Failure,
) -> Result<Option<Failure>, SetupError> {
    let own = |checker: &mut Checker| {
        Ok(checker.check(case, &Scope::Variant(seen.variant.clone()))?.repeat_of(seen))
    };
    if seen.kind == Kind::Hang {
        return own(checker);
    }
    let Some(basic) = checker.check(case, &Scope::Every)?.repeat_of(seen) else {
        return own(checker);
    };
    // A wrong translation may pass through several culprits, but each crash has its own.
    if basic.variant != seen.variant
        && !matches!(seen.kind, Kind::WrongResult | Kind::Interface)
        && let Some(own) = own(checker)?
        && checker.culprit(case, &own)? != checker.culprit(case, &basic)?
    {
        return Ok(Some(own));
    }
    Ok(Some(basic))
}

/// Starts again with a stricter test if a fresh worker does not fail on the result, or
/// if it has another culprit.
fn reduce_reliably(
    known: &KnownFindings,
    checkers: &mut [Checker],
    case: &Case,
    failure: &Failure,
    reducer: &mut Reducer,
) -> Reduction {
    let levels = match failure.kind {
        Kind::Hang => [Strictness::Quick, Strictness::Usual],
        _ => [Strictness::Usual, Strictness::Strict],
    };
    let timeout = checkers[0].settings().timeout;
    let same_bug = SameBug::new(&mut checkers[0], known, case, failure)?;
    let mut start = case.clone();
    for strictness in levels {
        let steps = Mutex::default();
        let limit = if strictness == Strictness::Quick { timeout / QUICK_SHARE } else { timeout };
        checkers.iter_mut().for_each(|checker| checker.set_timeout(limit));
        let result = reduce(checkers, &start, failure, reducer, (strictness, &same_bug), &steps);
        checkers.iter_mut().for_each(|checker| checker.set_timeout(timeout));
        match result? {
            Ok(reduced) if fails_afresh(&mut checkers[0], &reduced.case, failure)? => {
                if same_bug.keeps_culprit(&mut checkers[0], &reduced.case, failure)? {
                    return Ok(Ok(reduced));
                }
                let strictest = (Strictness::SameCulprit, &same_bug);
                return Ok(match reduce(checkers, case, failure, reducer, strictest, &steps)? {
                    Ok(reduced) if !fails_afresh(&mut checkers[0], &reduced.case, failure)? => {
                        Err(ReduceError::Flaky)
                    }
                    result => result,
                });
            }
            Err(error) if error != ReduceError::Flaky && strictness == Strictness::Usual => {
                return Ok(Err(error));
            }
            _ => checkers.iter_mut().for_each(Checker::restart),
        }
        let steps = steps.into_inner().expect("a job has panicked");
        start = last_to_fail(&mut checkers[0], steps, failure)?.unwrap_or(start);
    }
    Ok(Err(ReduceError::Flaky))
}

/// Bisects a quick reduction's steps for the last one that fails under the whole time limit.
fn last_to_fail(
    checker: &mut Checker,
    mut steps: Vec<Case>,
    failure: &Failure,
) -> Result<Option<Case>, SetupError> {
    let mut last = None;
    while !steps.is_empty() {
        let later = steps.split_off(steps.len() / 2 + 1);
        let middle = steps.pop().expect("the split leaves at least one");
        if fails_afresh(checker, &middle, failure)? {
            (last, steps) = (Some(middle), later);
        }
    }
    Ok(last)
}

fn reduce(
    checkers: &mut [Checker],
    case: &Case,
    failure: &Failure,
    reducer: &mut Reducer,
    (strictness, same_bug): (Strictness, &SameBug),
    quick_steps: &Mutex<Vec<Case>>,
) -> Reduction {
    let whole = Scope::Variant(failure.variant.clone());
    let scope = Scope::seeking(failure, &checkers[0].check(case, &whole)?);
    let checkers: Vec<_> = checkers.iter_mut().map(Mutex::new).collect();
    let broken = OnceLock::new();
    let keeps_failure = |job: usize, candidate: &Case| {
        let checker = &mut checkers[job].lock().expect("a job has panicked");
        let mut test = || -> Result<bool, SetupError> {
            Ok(fails(checker, candidate, failure, &scope)?
                && same_bug.allows(checker, candidate, failure, &scope)?
                && match strictness {
                    Strictness::Quick | Strictness::Usual => true,
                    Strictness::Strict => fails_afresh(checker, candidate, failure)?,
                    Strictness::SameCulprit => {
                        same_bug.keeps_culprit(checker, candidate, failure)?
                    }
                })
        };
        let failed = broken.get().is_none() && test().map_err(|e| broken.set(e)).unwrap_or(false);
        if failed && strictness == Strictness::Quick {
            quick_steps.lock().expect("a job has panicked").push(candidate.clone());
        }
        failed
    };
    let smaller = reduce_wgsl(case, |candidate| keeps_failure(0, candidate));
    let result = reducer.run(smaller.as_ref().unwrap_or(case), &keeps_failure);
    broken.into_inner().map_or(Ok(result), Err)
}

/// The reducer has validated the case, unless it is not meant to be valid.
fn fails(
    checker: &mut Checker,
    case: &Case,
    failure: &Failure,
    scope: &Scope,
) -> Result<bool, SetupError> {
    Ok(checker.check_valid(case, scope)?.repeat_of(failure).is_some())
}

/// If it does not, the checker's old workers go too, since their state may have misled it.
pub(crate) fn fails_afresh(
    checker: &mut Checker,
    case: &Case,
    failure: &Failure,
) -> Result<bool, SetupError> {
    let scope = Scope::Variant(failure.variant.clone());
    let fails = checker.afresh(|fresh| fails(fresh, case, failure, &scope))?;
    if !fails {
        checker.restart();
    }
    Ok(fails)
}
