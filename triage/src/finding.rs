//! `finding.json`: one bug in one subject.

use crate::folder::read_json;
use serde::{Deserialize, Serialize};
use spvhunt_case::FileError;
use spvhunt_checker::{Failure, Kind, Settings};
use std::collections::BTreeMap;
use std::path::Path;

pub(crate) const FINDING_FILE: &str = "finding.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub(crate) format: u32,
    pub subject: String,
    pub version: String,
    pub kind: Kind,
    pub signature: String,
    pub title: String,
    pub culprit: Option<String>,
    /// The sum of `counts`.
    pub count: u64,
    /// By campaign or file, so that merging one twice counts it once.
    pub(crate) counts: BTreeMap<String, u64>,
    pub found_after_seconds: f64,
    /// It failed in some fresh processes and not in others.
    pub flaky: bool,
    pub original_instructions: usize,
    pub reduced_instructions: usize,
    /// False if the reduction was cut short, or could not start.
    pub fully_reduced: bool,
    /// As the reduced case shows it.
    pub failure: Failure,
    pub settings: Settings,
}

impl Finding {
    /// Reads the finding in a folder such as `findings/naga-crash-0123456789`.
    pub fn load(folder: &Path) -> Result<Self, FileError> {
        read_json(&folder.join(FINDING_FILE))
    }

    /// The name of its folder.
    pub fn id(&self) -> String {
        id(&self.subject, self.kind, &self.signature)
    }

    /// Whether its case is to replace that of `earlier`, a finding of the same bug.
    pub(crate) fn improves_on(&self, earlier: &Self) -> bool {
        let flaws = |of: &Self| (of.flaky, !of.fully_reduced, of.reduced_instructions);
        !earlier.fully_reduced && flaws(self) < flaws(earlier)
    }

    /// Raises the count of one origin to `count`.
    pub(crate) fn count_at_least(&mut self, origin: &str, count: u64) {
        let known = self.counts.entry(origin.to_owned()).or_default();
        *known = count.max(*known);
        self.count = self.counts.values().sum();
    }
}

pub(crate) fn id(subject: &str, kind: Kind, signature: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
    let name: String = subject.chars().take(40).map(plain).collect();
    format!("{name}-{kind}-{:010x}", crate::hash(&format!("{subject}\0{signature}")) >> 24)
}
