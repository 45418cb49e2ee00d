//! Taking one sighting all the way into a findings folder.

use crate::interrupt::Interrupt;
use anyhow::Result;
use spvhunt_checker::{Checker, KnownFindings};
use spvhunt_triage::{Finding, Folder, Sighting, investigate};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) enum Settled {
    /// A finding that the folder did not have, with the lines that announce it.
    New {
        id: String,
        announcement: String,
    },
    Duplicate {
        id: String,
    },
    Unconfirmed,
    /// It still waits in the folder.
    Interrupted,
}

/// A panic in another job ends the run anyway, so its poison needs no handling.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `out_of_time` ends the reduction with the best case so far.
pub(crate) fn settle(
    checker: &mut Checker,
    sighting: &Sighting,
    folder: &Mutex<Folder>,
    known: &KnownFindings,
    interrupt: &Interrupt,
    out_of_time: &(dyn Fn() -> bool + Sync),
) -> Result<Settled> {
    let stored = lock(folder).id_of(&sighting.settings.subject, &sighting.failure);
    let settled = if let Some(id) = stored {
        lock(folder).count(&id, &sighting.origin, 1);
        Settled::Duplicate { id }
    } else {
        match investigate(checker, sighting.clone(), &|| interrupt.is_raised() || out_of_time())? {
            _ if interrupt.is_raised() => return Ok(Settled::Interrupted),
            None => {
                lock(folder).add_unconfirmed(sighting)?;
                Settled::Unconfirmed
            }
            // Half reduced, it would be grouped by operations that have nothing to do with the bug.
            Some(found) if !found.has_lasting_signature() => return Ok(Settled::Interrupted),
            Some(found) => {
                let id = found.id();
                if lock(folder).count(&id, &sighting.origin, 1) {
                    Settled::Duplicate { id }
                } else {
                    let dossier = found.document(checker, known)?;
                    let mut folder = lock(folder);
                    let path = folder.finding_path(&id);
                    match folder.add(dossier)? {
                        Some(finding) => {
                            Settled::New { announcement: announce(finding, &path, known), id }
                        }
                        None => Settled::Duplicate { id },
                    }
                }
            }
        }
    };
    lock(folder).remove_pending(sighting)?;
    Ok(settled)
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
