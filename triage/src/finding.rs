//! `finding.json`: one bug in one subject.

use crate::read_json;
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, FileError};
use spvhunt_checker::{Evidence, Explanation, Failure, Kind, KnownFindings, Settings, Standing};
use std::collections::{BTreeMap, BTreeSet};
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
    /// The name of the known bug that it was when the folder was last written to.
    pub known: Option<String>,
    /// The culprit's rewrite that is at fault.
    pub(crate) rule: Option<String>,
    /// The cures that each make it go away; `None` if none was tried.
    pub(crate) cures: Option<Vec<String>>,
    /// The names of further reduced cases in its folder, each with `.spvasm` and `.inputs.json`.
    #[serde(default)]
    pub other_cases: Vec<String>,
    /// The user's shader that its case was made from.
    pub shader: Option<String>,
    /// All of the user's shaders that are known to show it.
    #[serde(default)]
    pub shaders: BTreeSet<String>,
    /// Those of its disguise that it needs.
    #[serde(default)]
    pub transformations: Vec<String>,
    /// It shows only as a difference from `parent.spv`, on the same inputs.
    #[serde(default)]
    pub needs_parent: bool,
    /// How many findings with another cause had its signature first.
    #[serde(default)]
    pub(crate) namesakes: u32,
    #[serde(skip)]
    pub(crate) evidence: Option<Evidence>,
}

impl Finding {
    /// Reads the finding in a folder such as `findings/naga-crash-0123456789`.
    pub fn load(folder: &Path) -> Result<Self, FileError> {
        let mut finding: Self = read_json(&folder.join(FINDING_FILE))?;
        let mut explanation = Explanation::default();
        (explanation.culprit, explanation.rule) = (finding.culprit.clone(), finding.rule.clone());
        explanation.cures.clone_from(&finding.cures);
        // Without its case a finding can still be listed, but no trigger can be seen in it.
        let case = Case::load(&folder.join("reduced.spv")).unwrap_or_default();
        let Self { settings, version, failure, signature, .. } = &finding;
        let evidence = Evidence::of_reduced(settings, version, failure, &case, &explanation);
        finding.evidence = Some(evidence.stored_as(signature));
        Ok(finding)
    }

    /// Whether it is one of these bugs, or like one.
    pub fn standing<'k>(&self, known: &'k KnownFindings) -> Standing<'k> {
        self.evidence.as_ref().map_or(Standing::New, |evidence| known.identify(evidence))
    }

    /// Whether a reduced failure of `subject`, which is the bug `known` or a new one, belongs here.
    pub(crate) fn takes(
        &self,
        subject: &str,
        known: Option<&str>,
        evidence: Option<&Evidence>,
    ) -> bool {
        let agrees = || self.evidence.as_ref().zip(evidence).is_some_and(|(a, b)| a.agrees_with(b));
        self.subject == subject && self.known.as_deref() == known && (known.is_some() || agrees())
    }

    /// The name of its folder.
    pub fn id(&self) -> String {
        let id = id(&self.subject, self.kind, &self.signature);
        if self.namesakes == 0 { id } else { format!("{id}-{}", self.namesakes + 1) }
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
