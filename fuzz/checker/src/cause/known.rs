//! The bugs that are known already: the ones that ship with spvhunt, and the user's own.

use super::bug::{Difference, Subjects};
use super::operations::WITH;
use super::{Evidence, KnownBug};
use crate::{Failure, Settings, SetupError};
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, check_format};
use spvhunt_rewrite::Cure;
use std::path::Path;

const FORMAT: u32 = 2;
const BUILT_IN: &str = include_str!("../../../../corpus/known-findings.toml");

/// An entry of format 1, which knows a bug by its refined signature alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KnownFinding {
    /// Also covers instances named after it, such as `spirv-opt-main`. Absent for any subject.
    pub subject: Option<String>,
    pub signature: String,
    /// The upstream report.
    pub link: Option<String>,
    #[serde(default)]
    pub note: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    #[serde(default, skip_serializing)]
    finding: Vec<KnownFinding>,
    #[serde(default)]
    bug: Vec<KnownBug>,
}

/// The default has no entries.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "File")]
pub struct KnownFindings {
    /// Each bug, and the same in the terms of format 1.
    entries: Vec<(KnownBug, KnownFinding)>,
}

/// What the known bugs make of a reduced failure.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Standing<'k> {
    Known(&'k KnownBug),
    /// It is new, for the reason given, but is much like this bug.
    Resembles(&'k KnownBug, &'static str),
    New,
}

impl<'k> Standing<'k> {
    pub fn known(self) -> Option<&'k KnownBug> {
        if let Self::Known(bug) = self { Some(bug) } else { None }
    }
}

impl TryFrom<File> for KnownFindings {
    type Error = String;

    fn try_from(file: File) -> Result<Self, String> {
        let mut entries = Vec::<(KnownBug, _)>::new();
        for bug in file.bug {
            let name = &bug.name;
            if let Some(cure) = bug.cure.as_ref().filter(|_| bug.cure().is_none()) {
                let names = Vec::from_iter(Cure::ALL.iter().map(|cure| cure.name)).join(", ");
                return Err(format!("{name}: there is no cure {cure:?}; try {names}"));
            } else if entries.iter().any(|(earlier, _)| earlier.name == *name) {
                return Err(format!("two bugs have the name {name}"));
            }
            let signature = bug.symptoms.first().ok_or(format!("{name} has no symptom"))?.clone();
            let subject =
                if let Subjects::One(name) = &bug.subject { Some(name.clone()) } else { None };
            let (link, note) = (bug.link.clone(), bug.note.clone());
            entries.push((bug, KnownFinding { subject, signature, link, note }));
        }
        for finding in file.finding {
            let KnownFinding { subject, signature, link, note } = finding.clone();
            let subject = Subjects::Several(Vec::from_iter(subject));
            let (name, signature) = (signature.clone(), Some(signature));
            entries.push((
                KnownBug { name, subject, signature, link, note, ..Default::default() },
                finding,
            ));
        }
        Ok(Self { entries })
    }
}

impl KnownFindings {
    /// The built-in ones, after those of the user's file.
    pub fn load(path: Option<&Path>) -> Result<Self, SetupError> {
        let mut built_in = Self::parse(BUILT_IN).map_err(SetupError)?;
        built_in.entries.iter_mut().for_each(|(bug, _)| bug.is_built_in = true);
        let mut known = path.map_or(Ok(Self::default()), Self::load_alone)?;
        known.entries.extend(built_in.entries);
        Ok(known)
    }

    /// Only those of the user's file.
    pub fn load_alone(path: &Path) -> Result<Self, SetupError> {
        let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
        let own = text.and_then(|text| Self::parse(&text));
        own.map_err(|cause| SetupError(format!("{}: {cause}", path.display())))
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let explain = |error: toml::de::Error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            format!("line {line}: {}", error.message())
        };
        // First, since a newer format may have fields that this one lacks.
        let Header { format } = toml::from_str(text).map_err(explain)?;
        check_format(format, format.clamp(1, FORMAT))?;
        toml::from_str::<File>(text).map_err(explain)?.try_into()
    }

    /// The text of a file with this one entry.
    pub fn file_of(bug: KnownBug) -> String {
        let file = File { format: FORMAT, finding: Vec::new(), bug: vec![bug] };
        toml::to_string(&file).expect("an entry is only strings and lists")
    }

    pub fn bugs(&self) -> impl Iterator<Item = &KnownBug> {
        self.entries.iter().map(|(bug, _)| bug)
    }

    pub fn retain(&mut self, keep: impl Fn(&KnownBug) -> bool) {
        self.entries.retain(|(bug, _)| keep(bug));
    }

    /// The cures of the bugs that are known in this release of a subject, each once.
    pub fn cures(&self, subject: &str, version: &str) -> Vec<&'static Cure> {
        let bugs = self.bugs().filter(|bug| bug.is_of(subject) && bug.is_in(version));
        let names: Vec<_> = bugs.filter_map(|bug| bug.cure.as_deref()).collect();
        Cure::ALL.iter().filter(|cure| names.contains(&cure.name)).collect()
    }

    /// The bugs that fit all of the evidence. Of a case that is not reduced, they are only suspects.
    pub fn fitting<'k>(&'k self, evidence: &Evidence) -> Vec<&'k KnownBug> {
        let fits = |bug: &&KnownBug| match &bug.signature {
            Some(signature) => covers(signature, evidence),
            None => bug.has_symptom(&evidence.failure.signature) && bug.fits(evidence),
        };
        self.bugs().filter(|bug| bug.is_of(&evidence.subject)).filter(fits).collect()
    }

    pub fn identify(&self, evidence: &Evidence) -> Standing<'_> {
        // A symptom that many bugs share is no likeness by itself.
        let alike = self.with_symptom(evidence).filter(|(bug, differences)| {
            !differences.contains(&Difference::Trigger) || bug.is_told_by(&evidence.failure)
        });
        let closest = alike.min_by_key(|(_, all)| (all.first().copied(), all.len()));
        match closest.as_ref().map(|(bug, differences)| (bug, differences.first())) {
            Some((bug, None)) if !bug.trigger.is_empty() && evidence.is_too_large_to_tell() => {
                Standing::Resembles(bug, "the case is too large for its trigger to tell")
            }
            Some((bug, None)) => Standing::Known(bug),
            Some((bug, Some(difference))) => Standing::Resembles(bug, difference.describe()),
            None => Standing::New,
        }
    }

    fn with_symptom<'k>(
        &'k self,
        evidence: &Evidence,
    ) -> impl Iterator<Item = (&'k KnownBug, Vec<Difference>)> {
        let of_subject = self.bugs().filter(|bug| bug.is_of(&evidence.subject));
        of_subject.filter_map(|bug| match &bug.signature {
            Some(signature) => covers(signature, evidence).then_some((bug, Vec::new())),
            None => bug
                .has_symptom(&evidence.failure.signature)
                .then(|| (bug, bug.differences(evidence))),
        })
    }

    /// The entry that a finding's signature suggests. Only [`identify`](Self::identify) can tell
    /// whether it is that bug.
    pub fn find(&self, subject: &str, signature: &str) -> Option<&KnownFinding> {
        let suggests = |bug: &KnownBug| match (&bug.signature, bug.cure()) {
            (Some(own), _) => own == signature,
            (_, Some(cure)) if signature.ends_with(cure.trigger) => {
                bug.symptoms.iter().any(|symptom| signature.starts_with(symptom))
            }
            _ => bug.has_symptom(signature),
        };
        self.entries
            .iter()
            .find(|(bug, _)| bug.is_of(subject) && suggests(bug))
            .map(|entry| &entry.1)
    }

    /// Whether an unreduced failure has the symptom and the trigger of a bug of any release.
    pub fn could_explain(&self, subject: &str, failure: &Failure, case: &Case) -> bool {
        let evidence = Evidence::of_unreduced(&Settings::new(subject), "", failure, case, None);
        self.with_symptom(&evidence).any(|(bug, differences)| {
            !differences.contains(&Difference::Trigger)
                && bug.cure().is_none_or(|cure| cure.apply(case).is_some())
        })
    }
}

/// Whether a refined signature is that of the failure, or could be once the case is reduced.
fn covers(signature: &str, evidence: &Evidence) -> bool {
    let Evidence { failure, operations, reduced, .. } = evidence;
    if let Some(reduced) = reduced {
        return reduced.signatures.iter().any(|own| own == signature);
    } else if failure.specific {
        return signature == failure.signature;
    }
    let is_held =
        |name| operations.all.contains(name) || Cure::ALL.iter().any(|cure| cure.trigger == name);
    let mut needed =
        signature.split_once(WITH).into_iter().flat_map(|(_, names)| names.split(" + "));
    signature.starts_with(&failure.signature)
        && evidence.culprit().is_none_or(|culprit| signature.contains(culprit))
        && needed.all(is_held)
}
