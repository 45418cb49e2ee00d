//! From a sighting to a bug's identity: confirm it, reduce it, and name its culprit.

use crate::reduction::{basic_failure, fails_afresh, reduce_apart_from};
use crate::{Sighting, finding, lineage};
use spvhunt_case::Case;
use spvhunt_checker::{
    Checker, Evidence, Explanation, Failure, Kind, KnownFindings, Scope, SetupError, Verdict,
};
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
    pub(crate) evidence: Evidence,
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

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The name of its finding's folder, unless the folder has its bug under another.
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
    let known = KnownFindings::load(None)?;
    confirm(checker, sighting)?.map(|it| it.reduce(checker, &known, should_stop)).transpose()
}

/// `None` if no fresh process repeats the failure. One that fails each time, but in other words, is
/// confirmed under the words that stay.
pub fn confirm(
    checker: &mut Checker,
    mut sighting: Sighting,
) -> Result<Option<Confirmed>, SetupError> {
    let scope = Scope::Variant(sighting.failure.variant.clone());
    // A hang takes the whole time limit, so once is enough.
    let is_hang = sighting.failure.kind == Kind::Hang;
    let needed = if is_hang { 1 } else { CONFIRMATIONS };
    let rerun = |checker: &mut Checker| {
        checker.with_parent(sighting.parent(), |it| it.check(sighting.smallest(), &scope))
    };
    let reruns: Vec<_> =
        checker.afresh(|fresh| (0..needed).map(|_| rerun(fresh)).collect::<Result<_, _>>())?;
    // The old worker does the reduction, unless what earlier cases left in it changes the outcome.
    let signatures =
        |it: &Verdict| Vec::from_iter(it.failures().iter().map(|f| f.signature.clone()));
    if is_hang || signatures(&rerun(checker)?) != signatures(&reruns[0]) {
        checker.restart();
    }
    // A translation that differs from its own source is no chance, but the plainest of bugs.
    if let Some(parent) = sighting.parent().filter(|_| sighting.failure.kind == Kind::WrongResult)
        && checker.settings().traits()?.is_driver
        && differs_from_itself(checker, parent, &scope)?
    {
        return Ok(None);
    }
    let failures: Option<Vec<_>> = reruns.iter().map(|rerun| rerun.failures().first()).collect();
    if let Some(all) = failures {
        let is_steady = all.iter().all(|rerun| all[0].is_repeated_by(rerun));
        let seen = &mut sighting.failure;
        // What was seen came of the old worker's state, but the case has a failure of its own.
        if !seen.is_repeated_by(all[0])
            && (is_steady || all.iter().all(|rerun| rerun.kind != seen.kind))
        {
            *seen = all[0].clone();
        }
        all.iter().for_each(|rerun| seen.widen_to(rerun));
    }
    let repeats = reruns.iter().filter_map(|rerun| rerun.repeat_of(&sighting.failure)).count();
    Ok((repeats > 0).then_some(Confirmed { sighting, every_time: repeats == needed }))
}

/// A reduced case may fail in the same words each time, though the case that it came from did not.
fn steadied(checker: &mut Checker, case: &Case, failure: Failure) -> Result<Failure, SetupError> {
    let mut reruns = Vec::new();
    for _ in 0..CONFIRMATIONS {
        let scope = Scope::Variant(failure.variant.clone());
        let verdict = checker.afresh(|fresh| fresh.check(case, &scope))?;
        reruns
            .extend(verdict.failures().iter().find(|rerun| failure.is_repeated_by(rerun)).cloned());
    }
    let is_steady = reruns.len() == CONFIRMATIONS
        && reruns.iter().all(|rerun| rerun.signature == reruns[0].signature);
    Ok(if is_steady { reruns.swap_remove(0) } else { failure })
}

/// Such a case proves nothing about its disguises.
fn differs_from_itself(
    checker: &mut Checker,
    case: &Case,
    scope: &Scope,
) -> Result<bool, SetupError> {
    let mut fails = |parent| {
        checker.with_parent(parent, |it| it.check(case, scope)).map(|it| !it.failures().is_empty())
    };
    Ok(fails(Some(case))? && !fails(None)?)
}

impl Confirmed {
    /// Reduces the case until `should_stop`, and names its culprit.
    pub fn reduce(
        self,
        checker: &mut Checker,
        known: &KnownFindings,
        should_stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Investigation, SetupError> {
        let Self { mut sighting, every_time } = self;
        let shrunk = match every_time {
            true => lineage::shrink(checker, known, &mut sighting, should_stop)?,
            false => None,
        };
        let parent = sighting.parent().cloned();
        checker.with_parent(parent.as_ref(), |checker| {
            Self { sighting, every_time }.finish(checker, known, should_stop, shrunk)
        })
    }

    /// `shrunk` says whether its lineage, if it needs one, was reduced to the end.
    fn finish(
        self,
        checker: &mut Checker,
        known: &KnownFindings,
        should_stop: &(dyn Fn() -> bool + Sync),
        shrunk: Option<bool>,
    ) -> Result<Investigation, SetupError> {
        let Self { sighting, every_time } = self;
        let (seen, start) = (&sighting.failure, sighting.smallest());
        let reducer = Reducer::new().stop_when(should_stop);
        let result = match every_time {
            // Any other change would part it from its parent.
            true if sighting.parent().is_some() => Ok((start.clone(), shrunk)),
            true => reduce_apart_from(known, std::slice::from_mut(checker), start, seen, reducer)?
                .map(|done| (done.case, Some(done.finished))),
            false => Err(ReduceError::Flaky),
        };
        let mut flaky = matches!(result, Err(ReduceError::Flaky | ReduceError::NotInteresting));
        let was_stopped = result.as_ref().is_ok_and(|(_, finished)| *finished == Some(false));
        let (mut reduced, mut fully_reduced) =
            result.map_or_else(|_| (start.clone(), false), |(case, end)| (case, end == Some(true)));
        let mut basic = basic_failure(checker, &reduced, seen)?;
        // No fresh worker has seen a shrunk disguise yet, or the failure in another variant.
        let is_shrunk_disguise = every_time && sighting.parent().is_some();
        if let Some(failure) = &basic
            && (is_shrunk_disguise || failure.variant != seen.variant)
            && !fails_afresh(checker, &reduced, failure)?
        {
            basic = basic_failure(checker, &reduced, seen)?;
        }
        let failure = match basic {
            Some(failure) if failure.varies => steadied(checker, &reduced, failure)?,
            Some(failure) => failure,
            None => {
                (reduced, fully_reduced, flaky) = (start.clone(), false, true);
                seen.clone()
            }
        };
        let explanation = checker.explain(&reduced, &failure)?;
        let signature = failure.refined_signature(&reduced, &explanation);
        let version = &checker.info().version;
        let evidence =
            Evidence::of_reduced(&sighting.settings, version, &failure, &reduced, &explanation);
        Ok(Investigation {
            evidence,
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
