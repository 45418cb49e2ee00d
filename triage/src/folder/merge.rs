//! Taking in another findings folder. Doing so twice changes nothing.

use super::{CAMPAIGNS, Folder, PENDING, finding_folders, list, read_json};
use crate::finding::FINDING_FILE;
use crate::{Finding, Sighting, Tally};
use spvhunt_case::FileError;
use std::collections::BTreeMap;
use std::path::Path;

pub(super) fn campaigns(root: &Path) -> Result<BTreeMap<String, Tally>, FileError> {
    let read = |path: &Path| {
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok((id, read_json(path)?))
    };
    list(&root.join(CAMPAIGNS))?.iter().map(|path| read(path)).collect()
}

impl Folder {
    /// Copies the findings and tallies at `other`, which is only read, and gives back the sightings
    /// that wait there.
    pub fn merge(&mut self, other: &Path) -> Result<Vec<Sighting>, FileError> {
        for path in finding_folders(other)?.unwrap_or_default() {
            self.merge_finding(&path)?;
        }
        for (id, tally) in campaigns(other)? {
            if self.campaign(&id).is_none_or(|known| known.seconds < tally.seconds) {
                self.save_campaign(&id, &tally)?;
            }
        }
        list(&other.join(PENDING))?.iter().map(|path| Sighting::load(path)).collect()
    }

    fn merge_finding(&mut self, path: &Path) -> Result<(), FileError> {
        let finding = Finding::load(path)?;
        if let Some(known) = self.findings.get_mut(&finding.id()) {
            for (origin, &count) in &finding.counts {
                known.count_at_least(origin, count);
            }
            known.found_after_seconds = known.found_after_seconds.min(finding.found_after_seconds);
            self.recounted.insert(finding.id());
            return Ok(());
        }
        let mut files = Vec::new();
        for file in
            list(path)?.iter().filter(|file| file.is_file() && !file.ends_with(FINDING_FILE))
        {
            let contents = std::fs::read(file).map_err(|error| FileError::new(file, error))?;
            files.push((
                file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                contents,
            ));
        }
        self.store(finding, &files)
    }
}
