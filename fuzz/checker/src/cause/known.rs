//! Findings that are known already: the ones that ship with spvhunt, and the user's own.

use super::operations::{self, WITH};
use crate::{Failure, SetupError};
use serde::{Deserialize, Serialize};
use spvhunt_case::{Case, check_format};
use std::path::Path;

const FORMAT: u32 = 1;
const BUILT_IN: &str = include_str!("../../../../corpus/known-findings.toml");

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

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFindings {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default, rename = "finding")]
    findings: Vec<KnownFinding>,
}

impl KnownFindings {
    /// The built-in ones, after those of the user's file.
    pub fn load(path: Option<&Path>) -> Result<Self, SetupError> {
        let mut known = Self::parse(BUILT_IN).map_err(SetupError)?;
        if let Some(path) = path {
            let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
            let own = text.and_then(|text| Self::parse(&text));
            let own = own.map_err(|cause| SetupError(format!("{}: {cause}", path.display())))?;
            known.findings.splice(..0, own.findings);
        }
        Ok(known)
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
        check_format(toml::from_str::<Header>(text).map_err(explain)?.format, FORMAT)?;
        toml::from_str(text).map_err(explain)
    }

    /// The entry for the signature of a finding.
    pub fn find(&self, subject: &str, signature: &str) -> Option<&KnownFinding> {
        self.of(subject).find(|known| known.signature == signature)
    }

    /// Whether an unreduced failure could be a known one: it has that symptom and its operations.
    pub fn could_explain(&self, subject: &str, failure: &Failure, case: &Case) -> bool {
        if failure.specific {
            return self.find(subject, &failure.signature).is_some();
        }
        let Ok(module) = case.module() else { return false };
        let present = operations::names(&module);
        self.of(subject).filter(|known| known.signature.starts_with(&failure.signature)).any(
            |known| {
                let needed = known.signature.split_once(WITH).map(|(_, names)| names.split(" + "));
                needed.into_iter().flatten().all(|name| present.contains(name))
            },
        )
    }

    fn of(&self, subject: &str) -> impl Iterator<Item = &KnownFinding> {
        let covers = move |name: &str| {
            subject.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        self.findings.iter().filter(move |known| known.subject.as_deref().is_none_or(covers))
    }
}
