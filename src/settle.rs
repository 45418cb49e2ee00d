//! The life of a sighting, from the search that found it to the findings folder.

use crate::interrupt::Interrupt;
use anyhow::Result;
use spvhunt_checker::{Checker, KnownFindings};
use spvhunt_triage::{Confirmed, Folder, Investigation, Sighting, confirm};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// No reduction goes on for longer at a time.
pub(crate) const REDUCTION_LIMIT: Duration = Duration::from_secs(300);

/// A turn takes a sighting from the first state to one of the last four.
pub(crate) enum State {
    Found,
    Confirmed(Box<Confirmed>),
    Reduced(Box<Investigation>),
    /// Its turn ended first. What is left of it waits in the folder, and starts again as found.
    BeingReduced(Box<Sighting>),
    Reported {
        /// The finding that it was counted under, unless it was counted in an earlier turn.
        id: Option<String>,
        /// The folder did not have that finding.
        is_first: bool,
        /// The report is of a half-reduced case, and this waits in the folder to improve it.
        rest: Option<Box<Sighting>>,
    },
    /// It is no bug. This is the note on what the subject lacks.
    MissingFeature(String),
    /// No fresh process repeats it.
    GivenUp,
}

/// One sighting's share of a job's time.
pub(crate) struct Turn<'a> {
    pub(crate) sighting: &'a Sighting,
    pub(crate) folder: &'a Mutex<Folder>,
    pub(crate) known: &'a KnownFindings,
    pub(crate) interrupt: &'a Interrupt,
    /// When the reduction makes way for others, and reports nothing.
    pub(crate) pause: Option<Instant>,
    /// When the best case so far is reported.
    pub(crate) deadline: Instant,
}

/// A panic in another job ends the run anyway, so its poison needs no handling.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn counted(id: Option<String>) -> Self {
        Self::Reported { id, is_first: false, rest: None }
    }

    /// What still waits in the folder.
    pub(crate) fn rest(&self) -> Option<&Sighting> {
        match self {
            Self::BeingReduced(rest) | Self::Reported { rest: Some(rest), .. } => Some(rest),
            _ => None,
        }
    }
}

impl Turn<'_> {
    pub(crate) fn take(&self, checker: &mut Checker) -> Result<State> {
        let stop_at = self.pause.map_or(self.deadline, |pause| pause.min(self.deadline));
        let should_stop = || self.interrupt.is_raised() || Instant::now() > stop_at;
        let mut state = State::Found;
        loop {
            state = match state {
                State::Found => self.confirm(checker)?,
                State::Confirmed(it) => {
                    State::Reduced(it.reduce(checker, self.known, &should_stop)?.into())
                }
                State::Reduced(_) if self.interrupt.is_raised() => {
                    State::BeingReduced(self.sighting.clone().into())
                }
                State::Reduced(found) => match found.unfinished() {
                    // Half reduced, it would be grouped by operations that have no part in the bug.
                    Some(rest) if stop_at < self.deadline || !found.has_lasting_signature() => {
                        State::BeingReduced(rest.into())
                    }
                    _ => self.report(*found, checker)?,
                },
                _ => break,
            };
        }
        match state.rest() {
            Some(rest) => lock(self.folder).add_pending(rest)?,
            None => lock(self.folder).remove_pending(self.sighting)?,
        }
        Ok(state)
    }

    fn confirm(&self, checker: &mut Checker) -> Result<State> {
        let Self { sighting, folder, .. } = *self;
        if lock(folder).is_settled(sighting) {
            return Ok(State::counted(None));
        }
        Ok(match confirm(checker, sighting.clone())? {
            _ if self.interrupt.is_raised() => State::BeingReduced(sighting.clone().into()),
            Some(confirmed) => State::Confirmed(confirmed.into()),
            None if sighting.is_reported => State::counted(None),
            None => lock(folder).add_unconfirmed(sighting).map(|()| State::GivenUp)?,
        })
    }

    fn report(&self, found: Investigation, checker: &mut Checker) -> Result<State> {
        let Self { sighting, folder, known, .. } = *self;
        let bug = known.identify(found.evidence()).known();
        if let Some(feature) = bug.filter(|bug| bug.missing_feature && !sighting.is_reported) {
            return Ok(State::MissingFeature(feature.note.clone()));
        }
        if !sighting.is_reported
            && let Some(id) = lock(folder).count_again(&found, known)?
        {
            return Ok(State::counted(Some(id)));
        }
        let mut rest = found.unfinished().map(Box::new);
        rest.iter_mut().for_each(|rest| rest.is_reported = true);
        let dossier = found.document(checker, known)?;
        let mut folder = lock(folder);
        if sighting.is_reported {
            folder.improve(dossier)?;
            return Ok(State::Reported { id: None, is_first: false, rest });
        }
        Ok(match folder.add(dossier)? {
            Some(finding) => State::Reported { id: Some(finding.id()), is_first: true, rest },
            // Another job has reported it meanwhile.
            None => State::counted(None),
        })
    }
}
