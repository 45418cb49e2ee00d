//! The sightings of a findings folder: those that wait, and those that did not repeat.

use super::{Folder, PENDING, cannot_write, json_files, list, write_json};
use crate::Sighting;
use spvhunt_case::{FileError, write_atomically};
use std::fs;
use std::path::{Path, PathBuf};

const UNCONFIRMED: &str = "unconfirmed";
const MAX_UNCONFIRMED: usize = 32;
/// The message, the module and its inputs.
const FILES_PER_UNCONFIRMED: usize = 3;

pub(super) fn waiting_in(root: &Path) -> Result<Vec<Sighting>, FileError> {
    json_files(&root.join(PENDING))?.iter().map(|path| Sighting::load(path)).collect()
}

impl Folder {
    /// The sightings that wait for triage.
    pub fn pending(&self) -> Result<Vec<Sighting>, FileError> {
        waiting_in(&self.root)
    }

    /// Whether triage has nothing left to do for this sighting.
    pub fn is_settled(&self, sighting: &Sighting) -> bool {
        let mut findings = self.findings.values();
        if !sighting.is_reported {
            let fingerprint = sighting.fingerprint();
            return findings.any(|finding| finding.counts.contains_key(&fingerprint));
        }
        !findings.any(|finding| {
            !finding.fully_reduced
                && finding.subject == sighting.settings.subject
                && finding.failure.signature == sighting.failure.signature
        })
    }

    /// Whether this sighting is neither settled nor waiting.
    pub fn is_new(&self, sighting: &Sighting) -> bool {
        !self.is_settled(sighting) && !self.pending_path(sighting).exists()
    }

    fn pending_path(&self, sighting: &Sighting) -> PathBuf {
        self.root.join(PENDING).join(sighting.file_name())
    }

    pub(super) fn is_unconfirmed(&self, sighting: &Sighting) -> bool {
        self.root.join(UNCONFIRMED).join(sighting.file_name()).with_extension("txt").exists()
    }

    pub fn add_pending(&self, sighting: &Sighting) -> Result<(), FileError> {
        write_json(&self.pending_path(sighting), sighting)
    }

    pub fn remove_pending(&self, sighting: &Sighting) -> Result<(), FileError> {
        let path = self.pending_path(sighting);
        if path.exists() { fs::remove_file(&path).map_err(cannot_write(&path)) } else { Ok(()) }
    }

    /// Keeps the first few cases whose failure did not repeat, for a look by hand.
    pub fn add_unconfirmed(&self, sighting: &Sighting) -> Result<(), FileError> {
        let folder = self.root.join(UNCONFIRMED);
        fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
        if list(&folder)?.len() >= MAX_UNCONFIRMED * FILES_PER_UNCONFIRMED {
            return Ok(());
        }
        let path = folder.join(sighting.file_name());
        let Sighting { settings, failure, case, .. } = sighting;
        case.save(&path.with_extension("spv"))?;
        let text = format!("{} {}\n\n{}", settings.subject, failure.signature, failure.message);
        write_atomically(&path.with_extension("txt"), text)
    }

    /// The message file of each case whose failure did not repeat.
    pub(crate) fn unconfirmed(&self) -> Result<Vec<PathBuf>, FileError> {
        let mut paths = list(&self.root.join(UNCONFIRMED))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
        Ok(paths)
    }

    pub(crate) fn waiting_count(&self) -> Result<usize, FileError> {
        Ok(json_files(&self.root.join(PENDING))?.len())
    }
}
