//! Taking in another findings folder. Doing so twice changes nothing.

use super::pending::waiting_in;
use super::{CAMPAIGNS, Folder, finding_folders, json_files, list, read_json};
use crate::finding::FINDING_FILE;
use crate::{Dossier, Finding, Tally};
use spvhunt_case::FileError;
use spvhunt_checker::KnownFindings;
use std::collections::BTreeMap;
use std::path::Path;

pub(super) fn campaigns(root: &Path) -> Result<BTreeMap<String, Tally>, FileError> {
    let read = |path: &Path| {
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok((id, read_json(path)?))
    };
    json_files(&root.join(CAMPAIGNS))?.iter().map(|path| read(path)).collect()
}

impl Folder {
    /// Copies the findings, tallies and waiting sightings at `other`, which is only read.
    pub fn merge(&mut self, other: &Path) -> Result<(), FileError> {
        self.merge_knowing(other, &KnownFindings::default())
    }

    /// As [`merge`](Self::merge), and findings of one known bug become one whatever their symptoms.
    pub fn merge_knowing(&mut self, other: &Path, known: &KnownFindings) -> Result<(), FileError> {
        self.recognise(known);
        for path in
            finding_folders(other)?.ok_or_else(|| FileError::new(other, "not a findings folder"))?
        {
            self.merge_finding(&path, known)?;
        }
        for (id, tally) in campaigns(other)? {
            if self.campaign(&id).is_none_or(|known| known.seconds < tally.seconds) {
                self.save_campaign(&id, &tally)?;
            }
        }
        for sighting in waiting_in(other)? {
            if self.is_new(&sighting) && !self.is_unconfirmed(&sighting) {
                self.add_pending(&sighting)?;
            }
        }
        Ok(())
    }

    fn merge_finding(&mut self, path: &Path, known: &KnownFindings) -> Result<(), FileError> {
        let mut finding = Finding::load(path)?;
        finding.known = finding.standing(known).known().map(|bug| bug.name.clone());
        if let Some(id) = self.id_of_same_bug(&finding) {
            let earlier = self.findings.get_mut(&id).expect("it was just found");
            for (origin, &count) in &finding.counts {
                earlier.count_at_least(origin, count);
            }
            earlier.found_after_seconds =
                earlier.found_after_seconds.min(finding.found_after_seconds);
            earlier.shaders.extend(finding.shaders.iter().cloned());
            self.recounted.insert(id);
            if !finding.improves_on(earlier) {
                return Ok(());
            }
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
        self.improve(Dossier { finding, files })
    }
}
