//! One entry of a file of known bugs, and how it is held to the evidence.

use super::Evidence;
use crate::signature::fits;
use crate::{Failure, Release};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use spvhunt_rewrite::Cure;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct KnownBug {
    /// A built-in bug's reproducer has this name in `corpus/regressions`.
    pub name: String,
    #[serde(default)]
    pub(super) subject: Subjects,
    pub(super) versions: Option<Versions>,
    pub(super) symptoms: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) culprits: Vec<String>,
    pub(super) rule: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) trigger: Vec<Pattern>,
    pub(super) cure: Option<String>,
    /// The variant in which the reproducer shows it, if that is not a default one.
    pub variant: Option<String>,
    /// It is no bug: the subject lacks a feature, and says so with a plain error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub missing_feature: bool,
    /// The upstream report.
    pub link: Option<String>,
    #[serde(default)]
    pub note: String,
    /// All that an entry of format 1 has: the refined signature.
    #[serde(skip)]
    pub(super) signature: Option<String>,
    #[serde(skip)]
    pub(super) is_built_in: bool,
}

/// None stands for every subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a subject's name, or a list of names")]
pub(super) enum Subjects {
    One(String),
    Several(Vec<String>),
}

impl Default for Subjects {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Versions {
    /// The library that the subject names in its version, such as `LLVM`. Empty for itself.
    library: String,
    /// The first and the last release, each with as many parts as are to be compared.
    ends: [Vec<u32>; 2],
}

impl TryFrom<String> for Versions {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let named = text.split_once(' ').filter(|(name, _)| name.starts_with(char::is_alphabetic));
        let (library, range) = named.unwrap_or(("", &text));
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let parts = |release: &str| release.trim().split('.').map(str::parse).collect();
        match (parts(first), parts(last)) {
            (Ok(first), Ok(last)) => Ok(Self { library: library.to_owned(), ends: [first, last] }),
            _ => Err(r#"expected a release or a range, such as "26.2" or "LLVM 22..23""#),
        }
    }
}

impl From<Versions> for String {
    fn from(Versions { library, ends }: Versions) -> Self {
        let ends = ends.map(|end| Vec::from_iter(end.iter().map(u32::to_string)).join("."));
        format!("{library} {}", ends.join("..")).trim_start().to_owned()
    }
}

impl Versions {
    fn contain(&self, version: &str) -> bool {
        let Self { library, ends: [first, last] } = self;
        Release::after(library, version).is_some_and(|release| {
            let parts = |count| release.parts().iter().chain(&[0; 8]).take(count);
            parts(first.len()).ge(first) && parts(last.len()).le(last)
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.to_string()
    }
}

/// The first thing that tells a failure from a bug with its symptom, least telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    Baseline,
    Version,
    Cure,
    Culprit,
    Trigger,
}

impl Difference {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Baseline => "the baseline gets this case right",
            Self::Version => "it is not known in this release",
            Self::Cure => "its cure does not help",
            Self::Culprit => "the culprit is another",
            Self::Trigger => "the case lacks its trigger",
        }
    }
}

impl KnownBug {
    /// An entry that covers this reduced failure and no more than its evidence supports.
    pub fn covering(name: &str, evidence: &Evidence) -> Self {
        let cure = evidence.cures.iter().flatten().next().cloned();
        let rule = evidence.reduced.as_ref().and_then(|reduced| reduced.rule.clone());
        let by_operations = !evidence.failure.specific && cure.is_none() && rule.is_none();
        let exactly = |name: &String| {
            Pattern::try_from(format!("^{}$", regex_lite::escape(name))).expect("it is escaped")
        };
        let release = Release::of(&evidence.version).map(|release| release.parts()[..2].to_vec());
        Self {
            name: name.to_owned(),
            subject: Subjects::One(evidence.subject.clone()),
            versions: release.map(|it| Versions { library: String::new(), ends: [it.clone(), it] }),
            symptoms: vec![evidence.failure.signature.clone()],
            culprits: Vec::from_iter(evidence.culprit.clone()),
            trigger: evidence
                .operations
                .telling
                .iter()
                .filter(|_| by_operations)
                .map(exactly)
                .collect(),
            rule,
            cure,
            ..Self::default()
        }
    }

    pub fn cure(&self) -> Option<&'static Cure> {
        self.cure.as_deref().and_then(Cure::named)
    }

    /// A name also covers the instances that are named after it, such as `spirv-opt-main`.
    pub fn is_of(&self, subject: &str) -> bool {
        let covers = |name: &String| {
            subject.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        match &self.subject {
            Subjects::One(name) => covers(name),
            Subjects::Several(names) => names.is_empty() || names.iter().any(covers),
        }
    }

    /// `version` is what the subject says of itself.
    pub fn is_in(&self, version: &str) -> bool {
        self.versions.as_ref().is_none_or(|versions| versions.contain(version))
    }

    /// Whether the failure has its symptom, which alone says little.
    pub fn could_show(&self, failure: &Failure) -> bool {
        self.has_symptom(&failure.signature)
            || self
                .signature
                .as_ref()
                .is_some_and(|refined| refined.starts_with(&failure.signature))
    }

    /// Whether the symptom alone points to this bug, as neither a vague one nor a whole kind does.
    pub(super) fn is_told_by(&self, failure: &Failure) -> bool {
        let mut own = self.symptoms.iter().filter(|symptom| !symptom.ends_with(": *"));
        failure.specific && own.any(|symptom| fits(symptom, &failure.signature))
    }

    pub(super) fn has_symptom(&self, signature: &str) -> bool {
        self.symptoms.iter().any(|symptom| fits(symptom, signature))
    }

    /// Whether the case holds what this bug needs.
    pub fn is_triggered(&self, evidence: &Evidence) -> bool {
        self.trigger.iter().all(|needed| evidence.traits.iter().any(|held| needed.0.is_match(held)))
    }

    /// For a failure with this bug's symptom; empty if it is this bug.
    pub(super) fn differences(&self, evidence: &Evidence) -> Vec<Difference> {
        let trigger = (!self.is_triggered(evidence)).then_some(Difference::Trigger);
        trigger.into_iter().chain(self.differences_beside_trigger(evidence)).collect()
    }

    /// Whether there are no [`differences`](Self::differences). The trigger costs most to match.
    pub(super) fn fits(&self, evidence: &Evidence) -> bool {
        self.differences_beside_trigger(evidence).is_empty() && self.is_triggered(evidence)
    }

    fn differences_beside_trigger(&self, evidence: &Evidence) -> Vec<Difference> {
        let is_culprit = |culprit: &str| self.culprits.iter().any(|own| fits(own, culprit));
        let has_rule =
            |own| evidence.reduced.as_ref().is_none_or(|it| it.rule.as_ref() == Some(own));
        // None has been tried before a reduction, or on what the first release stored.
        let is_cured = |own| evidence.cures.as_ref().is_none_or(|cures| cures.contains(own));
        let checks = [
            (Difference::Culprit, self.culprits.is_empty() || evidence.allows_culprit(is_culprit)),
            (Difference::Culprit, self.rule.iter().all(has_rule)),
            (Difference::Cure, self.cure.iter().all(is_cured)),
            (Difference::Version, self.is_in(&evidence.version)),
            (Difference::Baseline, !(self.is_built_in && evidence.is_regression)),
        ];
        checks.into_iter().filter(|(_, holds)| !holds).map(|(difference, _)| difference).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Versions;

    #[test]
    fn a_range_of_releases_includes_its_ends_to_the_parts_that_it_gives() {
        let range = Versions::try_from("22.3..26.2".to_owned()).unwrap();
        for (version, is_in) in [
            ("Mesa 22.3.0", true),
            ("Mesa 26.2.6 (LLVM 30.1)", true),
            ("Mesa 22.2.9", false),
            ("Mesa 26.10.0", false),
            ("of unknown version", false),
        ] {
            assert_eq!(range.contain(version), is_in, "{version}");
        }
        assert!(Versions::try_from(">=22".to_owned()).is_err());
    }

    #[test]
    fn a_range_may_be_of_a_library_in_the_subject() {
        let range = Versions::try_from("LLVM 22..23".to_owned()).unwrap();
        for (version, is_in) in [
            ("Debian LLVM version 23.1.4", true),
            ("spvhunt 0.1.0 with LLVM 22.1.8", true),
            ("Mesa 22.3.6 (LLVM 15.0.6)", false),
            ("Mesa 22.3.6", false),
        ] {
            assert_eq!(range.contain(version), is_in, "{version}");
        }
        assert_eq!(String::from(range), "LLVM 22..23");
        assert!(["LLVM", "v22"].iter().all(|text| Versions::try_from(text.to_string()).is_err()));
    }
}
