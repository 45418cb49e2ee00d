//! The findings folder (`docs/formats.md`). Each file changes by a rename, so a kill loses nothing.

mod grouping;
mod json;
mod merge;
mod pending;

pub use grouping::Suspects;
pub use json::{read_json, write_json};

use crate::finding::{self, FINDING_FILE};
use crate::{Dossier, Finding, Tally, pages};
use spvhunt_case::{FileError, write_atomically};
use spvhunt_checker::{Failure, KnownFindings};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const FINDINGS: &str = "findings";
const CAMPAIGNS: &str = "campaigns";
const PENDING: &str = "pending";
const STAGING: &str = ".staging";

/// A findings folder that this process alone may change.
pub struct Folder {
    root: PathBuf,
    findings: BTreeMap<String, Finding>,
    campaigns: BTreeMap<String, Tally>,
    /// Findings whose counts have changed since they were written.
    recounted: BTreeSet<String>,
    _lock: File,
}

/// Whether `fuzz` or `triage` has written to this folder.
pub fn is_findings_folder(path: &Path) -> bool {
    path.join(FINDINGS).is_dir()
        && (path.join(CAMPAIGNS).is_dir() || path.join("summary.json").is_file())
}

/// The folders of the findings at `path`, which is one finding or a campaign's folder.
/// `None` if it is neither.
pub fn finding_folders(path: &Path) -> Result<Option<Vec<PathBuf>>, FileError> {
    let is_finding = |folder: &Path| folder.join(FINDING_FILE).is_file();
    if is_finding(path) {
        return Ok(Some(vec![path.to_owned()]));
    }
    let is_campaign = is_findings_folder(path);
    let mut found = list(&if is_campaign { path.join(FINDINGS) } else { path.to_owned() })?;
    found.retain(|folder| is_finding(folder));
    Ok((is_campaign || !found.is_empty()).then_some(found))
}

/// What a folder holds, sorted and without hidden names; nothing if it is not there.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = entries.map_err(|error| FileError::new(folder, error))?.into_iter();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.map(|entry| entry.path()).collect::<BTreeSet<_>>().into_iter().collect())
}

/// A folder that is no campaign may hold anything but what a campaign would overwrite.
fn refuse_foreign(root: &Path) -> Result<(), FileError> {
    let is_ours = |name: &str| read_json::<Tally>(&root.join(name)).is_ok();
    if (root.join(CAMPAIGNS).is_dir() && root.join(".lock").exists()) || is_ours("summary.json") {
        return Ok(());
    }
    for name in ["index.html", "junit.xml", "summary.json", "state.json"] {
        if root.join(name).symlink_metadata().is_ok() {
            let cause = format!("not a findings folder, and its {name} would be overwritten");
            return Err(FileError::new(root, cause));
        }
    }
    Ok(())
}

/// The JSON files in a folder; users may keep others beside them.
fn json_files(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut paths = list(folder)?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    Ok(paths)
}

fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> FileError {
    move |error| FileError::new(path, format!("cannot write: {error}"))
}

fn write_finding(
    folder: &Path,
    finding: &Finding,
    files: &[(String, Vec<u8>)],
) -> Result<(), FileError> {
    for (name, contents) in files {
        let path = folder.join(name);
        write_atomically(&path, contents)?;
        if name.ends_with(".sh") {
            fs::set_permissions(&path, Permissions::from_mode(0o755))
                .map_err(cannot_write(&path))?;
        }
    }
    write_json(&folder.join(FINDING_FILE), finding)
}

impl Folder {
    /// Opens or creates the folder, unless another process has it open.
    pub fn open(root: &Path) -> Result<Self, FileError> {
        refuse_foreign(root)?;
        fs::create_dir_all(root).map_err(cannot_write(root))?;
        let lock = File::create(root.join(".lock")).map_err(cannot_write(root))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                FileError::new(root, "another spvhunt is using this folder")
            }
            TryLockError::Error(error) => FileError::new(root, format!("cannot lock: {error}")),
        })?;
        let mut folder = Self {
            root: root.to_owned(),
            findings: BTreeMap::new(),
            campaigns: BTreeMap::new(),
            recounted: BTreeSet::new(),
            _lock: lock,
        };
        for name in [FINDINGS, CAMPAIGNS, PENDING] {
            fs::create_dir_all(root.join(name)).map_err(cannot_write(root))?;
        }
        for path in
            list(&root.join(FINDINGS))?.iter().filter(|path| path.join(FINDING_FILE).is_file())
        {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            folder.findings.insert(name, Finding::load(path)?);
        }
        folder.campaigns = merge::campaigns(root)?;
        Ok(folder)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Each finding with its folder.
    pub fn findings(&self) -> impl Iterator<Item = (PathBuf, &Finding)> {
        self.findings.iter().map(|(id, finding)| (self.finding_path(id), finding))
    }

    pub fn finding_path(&self, id: &str) -> PathBuf {
        self.root.join(FINDINGS).join(id)
    }

    /// The finding that a failure belongs to, by its signature alone. See [`Self::suspects`].
    pub fn id_of(&self, subject: &str, failure: &Failure) -> Option<String> {
        let id = finding::id(subject, failure.kind, &failure.signature);
        (failure.specific && self.findings.contains_key(&id)).then_some(id)
    }

    /// Counts more sightings of a finding; false if there is no such finding yet.
    pub fn count(&mut self, id: &str, origin: &str, more: u64) -> bool {
        let Some(finding) = self.findings.get_mut(id) else { return false };
        finding.count_at_least(origin, finding.counts.get(origin).copied().unwrap_or(0) + more);
        self.recounted.insert(id.to_owned());
        true
    }

    /// Stores a finding and gives it back, or only counts it if one with its cause has come first.
    pub fn add(
        &mut self,
        Dossier { finding, files }: Dossier,
    ) -> Result<Option<&Finding>, FileError> {
        if let Some(id) = self.id_of_same_bug(&finding) {
            for (origin, &count) in &finding.counts {
                self.count(&id, origin, count);
            }
            self.note_shaders(&id, &finding.shaders);
            return Ok(None);
        }
        let id = self.store(finding, &files)?;
        Ok(self.findings.get(&id))
    }

    /// Gives a finding the files of a better case, if this is one, and leaves its counts alone.
    /// A finding that the folder lacks is stored.
    pub fn improve(&mut self, Dossier { mut finding, files }: Dossier) -> Result<(), FileError> {
        self.forget_deleted();
        // More reduction can change what a half-reduced case was taken for.
        let counted_in = |earlier: &Finding| {
            !earlier.fully_reduced
                && finding.counts.keys().any(|origin| earlier.counts.contains_key(origin))
                && earlier.failure.is_repeated_by(&finding.failure)
        };
        let own =
            self.findings.iter().find(|(_, earlier)| counted_in(earlier)).map(|(id, _)| id.clone());
        let Some(id) = self.id_of_same_bug(&finding).or(own) else {
            return self.store(finding, &files).map(drop);
        };
        let earlier = &self.findings[&id];
        if !finding.improves_on(earlier) {
            return Ok(());
        }
        (finding.count, finding.counts) = (earlier.count, earlier.counts.clone());
        (finding.found_after_seconds, finding.namesakes) =
            (earlier.found_after_seconds, earlier.namesakes);
        finding.shaders.extend(earlier.shaders.iter().cloned());
        finding.other_cases.clone_from(&earlier.other_cases);
        // In place, so that what users have put beside them stays.
        write_finding(&self.finding_path(&id), &finding, &files)?;
        self.findings.insert(id, finding);
        Ok(())
    }

    /// Gives the name of its folder.
    fn store(
        &mut self,
        mut finding: Finding,
        files: &[(String, Vec<u8>)],
    ) -> Result<String, FileError> {
        finding.namesakes = 0;
        while self.finding_path(&finding.id()).exists() {
            finding.namesakes += 1;
        }
        let (id, staging) = (finding.id(), self.root.join(STAGING));
        if staging.exists() {
            fs::remove_dir_all(&staging).map_err(cannot_write(&staging))?;
        }
        for folder in [&staging, &self.root.join(FINDINGS)] {
            fs::create_dir_all(folder).map_err(cannot_write(folder))?;
        }
        write_finding(&staging, &finding, files)?;
        let path = self.finding_path(&id);
        fs::rename(&staging, &path).map_err(cannot_write(&path))?;
        self.findings.insert(id.clone(), finding);
        Ok(id)
    }

    /// Users may delete a finding while a campaign runs. It is then found again.
    fn forget_deleted(&mut self) {
        let folder = self.root.join(FINDINGS);
        self.findings.retain(|id, _| folder.join(id).join(FINDING_FILE).exists());
        self.recounted.retain(|id| self.findings.contains_key(id));
    }

    pub fn campaign(&self, id: &str) -> Option<&Tally> {
        self.campaigns.get(id)
    }

    pub fn save_campaign(&mut self, id: &str, tally: &Tally) -> Result<(), FileError> {
        self.campaigns.insert(id.to_owned(), tally.clone());
        write_json(&self.root.join(CAMPAIGNS).join(format!("{id}.json")), tally)
    }

    pub fn summary(&self) -> Tally {
        Tally::sum(self.campaigns.values())
    }

    /// Writes the counts that have changed, and `summary.json`.
    pub fn flush(&mut self) -> Result<(), FileError> {
        self.forget_deleted();
        while let Some(id) = self.recounted.pop_first() {
            let path = self.finding_path(&id).join(FINDING_FILE);
            // It may be deleted this very moment.
            write_json(&path, &self.findings[&id])
                .or_else(|e| if path.exists() { Err(e) } else { Ok(()) })?;
        }
        write_json(&self.root.join("summary.json"), &self.summary())
    }

    /// Writes `index.html` with the archives that it offers, and `junit.xml`.
    pub fn write_pages(&self, known: &KnownFindings) -> Result<(), FileError> {
        let (page, junit) = pages::overview(self, known)?;
        write_atomically(&self.root.join("index.html"), page)?;
        write_atomically(&self.root.join("junit.xml"), junit)
    }
}
