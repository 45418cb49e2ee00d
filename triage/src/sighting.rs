//! A failure that has not been investigated yet.

use crate::{FORMAT, Lineage, read_json};
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, FileError};
use spvhunt_checker::{Failure, Settings};
use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sighting {
    format: u32,
    pub settings: Settings,
    pub failure: Failure,
    pub case: Case,
    /// What it is counted under: its own fingerprint, so that seeing it again counts nothing.
    pub origin: String,
    pub found_after_seconds: f64,
    /// How far a reduction that was cut short had come.
    #[serde(default)]
    pub(crate) progress: Option<Case>,
    /// It has a finding already, which a smaller case is to improve.
    #[serde(default)]
    pub is_reported: bool,
    /// The known bugs and the findings that it could turn out to be.
    #[serde(default)]
    pub suspects: Vec<String>,
    /// The pass or stage that first goes wrong on the case as it was found.
    pub culprit: Option<String>,
    /// The user's shader that its case was made from.
    pub shader: Option<String>,
    /// If its case is a disguise: the parent, and the record of the transformations.
    pub lineage: Option<Lineage>,
    /// The name of the file that it was read from.
    #[serde(skip)]
    stored_as: Option<OsString>,
}

impl Sighting {
    pub fn new(
        settings: Settings,
        failure: Failure,
        case: Case,
        origin: String,
        after: f64,
    ) -> Self {
        Self {
            format: FORMAT,
            settings,
            failure,
            case,
            origin,
            found_after_seconds: after,
            progress: None,
            is_reported: false,
            culprit: None,
            shader: None,
            lineage: None,
            suspects: Vec::new(),
            stored_as: None,
        }
    }

    /// A failure that is counted under its own fingerprint.
    pub fn alone(settings: Settings, failure: Failure, case: Case) -> Self {
        Self::new(settings, failure, case, String::new(), 0.0).counted_alone()
    }

    /// Its file keeps its name, even if confirming it changes its signature.
    fn counted_alone(self) -> Self {
        Self { origin: self.fingerprint(), stored_as: Some(self.file_name()), ..self }
    }

    /// Names one failure of one module, so that seeing it again does not count it again.
    pub(crate) fn fingerprint(&self) -> String {
        let (subject, signature) = (&self.settings.subject, &self.failure.signature);
        format!("{:016x} {subject} {signature}", self.case.module_hash())
    }

    pub(crate) fn smallest(&self) -> &Case {
        self.progress.as_ref().unwrap_or(&self.case)
    }

    /// The case that its own must be held to, for the failure to show.
    pub(crate) fn parent(&self) -> Option<&Case> {
        self.lineage.as_ref().filter(|lineage| lineage.is_needed).map(|lineage| &lineage.parent)
    }

    /// Whether a reduction of it has been cut short.
    pub fn is_half_reduced(&self) -> bool {
        self.progress.is_some()
    }

    /// Both its own campaign and a merge may take up a stored sighting, and must count it as one.
    pub(crate) fn load(path: &Path) -> Result<Self, FileError> {
        Ok(Self { stored_as: path.file_name().map(Into::into), ..read_json(path)? }.counted_alone())
    }

    pub(crate) fn file_name(&self) -> OsString {
        let (subject, signature) = (&self.settings.subject, &self.failure.signature);
        let key = || format!("{subject}\0{signature}\0{}", self.case.module_hash());
        self.stored_as
            .clone()
            .unwrap_or_else(|| format!("{:016x}.json", crate::hash(&key())).into())
    }
}
