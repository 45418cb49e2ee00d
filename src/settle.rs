//! Taking one sighting all the way into a findings folder.

use crate::interrupt::Interrupt;
use anyhow::Result;
use spvhunt_checker::{Checker, KnownFindings};
use spvhunt_triage::{Finding, Folder, Investigation, Sighting, investigate};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// No reduction goes on for longer at a time.
pub(crate) const REDUCTION_LIMIT: Duration = Duration::from_secs(300);

pub(crate) enum Settled {
    /// A finding that the folder did not have, with the lines that announce it.
    New {
        id: String,
        announcement: String,
    },
    Duplicate {
        id: String,
    },
    /// It was counted before. Its finding may have a smaller case now.
    CountedBefore,
    Unconfirmed,
    /// Nothing was reported.
    CutShort,
}

/// When a reduction stops.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// It makes way for others, and reports nothing.
    pub(crate) pause: Option<Instant>,
    /// The best case so far is reported.
    pub(crate) deadline: Instant,
}

/// A panic in another job ends the run anyway, so its poison needs no handling.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Also gives what is left of the sighting, which waits in the folder, if its reduction stopped.
pub(crate) fn settle(
    checker: &mut Checker,
    sighting: &Sighting,
    folder: &Mutex<Folder>,
    known: &KnownFindings,
    interrupt: &Interrupt,
    Patience { pause, deadline }: Patience,
) -> Result<(Settled, Option<Sighting>)> {
    let stored = lock(folder).id_of(&sighting.settings.subject, &sighting.failure);
    let stop_at = pause.map_or(deadline, |pause| pause.min(deadline));
    let should_stop = || interrupt.is_raised() || Instant::now() > stop_at;
    let is_settled = lock(folder).is_settled(sighting);
    let (settled, rest) = if is_settled {
        (Settled::CountedBefore, None)
    } else if let Some(id) = stored.filter(|_| !sighting.is_reported) {
        lock(folder).count(&id, &sighting.origin, 1);
        (Settled::Duplicate { id }, None)
    } else {
        match investigate(checker, sighting.clone(), &should_stop)? {
            _ if interrupt.is_raised() => (Settled::CutShort, Some(sighting.clone())),
            None if sighting.is_reported => (Settled::CountedBefore, None),
            None => {
                lock(folder).add_unconfirmed(sighting)?;
                (Settled::Unconfirmed, None)
            }
            Some(found) => match found.unfinished() {
                // Half reduced, it would be grouped by operations that have no part in the bug.
                Some(rest) if stop_at < deadline || !found.has_lasting_signature() => {
                    (Settled::CutShort, Some(rest))
                }
                mut rest => {
                    let settled = report(found, checker, sighting, folder, known)?;
                    rest.take_if(|_| matches!(settled, Settled::Duplicate { .. }));
                    rest.iter_mut().for_each(|rest| rest.is_reported = true);
                    (settled, rest)
                }
            },
        }
    };
    match &rest {
        Some(rest) => lock(folder).add_pending(rest)?,
        None => lock(folder).remove_pending(sighting)?,
    }
    Ok((settled, rest))
}

fn report(
    found: Investigation,
    checker: &mut Checker,
    sighting: &Sighting,
    folder: &Mutex<Folder>,
    known: &KnownFindings,
) -> Result<Settled> {
    let id = found.id();
    if !sighting.is_reported && lock(folder).count(&id, &sighting.origin, 1) {
        return Ok(Settled::Duplicate { id });
    }
    let dossier = found.document(checker, known)?;
    let mut folder = lock(folder);
    if sighting.is_reported {
        folder.improve(dossier)?;
        return Ok(Settled::CountedBefore);
    }
    let path = folder.finding_path(&id);
    Ok(match folder.add(dossier)? {
        Some(finding) => Settled::New { announcement: announce(finding, &path, known), id },
        None => Settled::Duplicate { id },
    })
}

/// Two lines on a finding: what it is, and where its report is.
pub(crate) fn announce(finding: &Finding, folder: &Path, known: &KnownFindings) -> String {
    let is_known = known.find(&finding.subject, &finding.signature).is_some();
    format!(
        "{} {}{}{}\n    {} ({} instructions)",
        finding.subject,
        finding.signature,
        if is_known { " [known]" } else { "" },
        if finding.flaky { " [flaky]" } else { "" },
        folder.join("report.md").display(),
        finding.reduced_instructions,
    )
}
