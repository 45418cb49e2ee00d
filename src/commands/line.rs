//! What `check` prints for one file and subject.

use anyhow::Result;
use serde::Serialize;
use spvhunt_checker::{Checker, Kind, Outcome, Verdict};
use std::io::Write;
use std::path::Path;

#[derive(Serialize)]
pub(super) struct Line<'a> {
    file: String,
    subject: &'a str,
    version: &'a str,
    verdict: &'static str,
    kind: Option<Kind>,
    signature: Option<&'a str>,
    variant: Option<&'a str>,
    message: &'a str,
    compared: usize,
    uncompared: usize,
    /// The signatures of the case's further failures.
    also: Vec<&'a str>,
    /// Only for a stored finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) status: Option<String>,
}

impl<'a> Line<'a> {
    pub(super) fn of_outcome(file: &Path, checker: &'a Checker, outcome: &'a Outcome) -> Self {
        Self {
            file: file.display().to_string(),
            subject: &checker.settings().subject,
            version: &checker.info().version,
            verdict: outcome.name(),
            kind: None,
            signature: None,
            variant: None,
            message: outcome.message(),
            compared: 0,
            uncompared: 0,
            also: Vec::new(),
            status: None,
        }
    }

    pub(super) fn new(file: &Path, checker: &'a Checker, verdict: &'a Verdict) -> Self {
        let first = verdict.failures().first();
        Self {
            kind: first.map(|failure| failure.kind),
            signature: first.map(|failure| &*failure.signature),
            variant: first.map(|failure| &*failure.variant),
            compared: verdict.compared,
            uncompared: verdict.uncompared,
            also: verdict.failures().iter().skip(1).map(|failure| &*failure.signature).collect(),
            ..Self::of_outcome(file, checker, &verdict.outcome)
        }
    }

    pub(super) fn print(&self, json: bool) -> Result<()> {
        let mut out = std::io::stdout().lock();
        if json {
            return Ok(writeln!(out, "{}", serde_json::to_string(self)?)?);
        }
        write!(
            out,
            "{}: {}: {}",
            self.file,
            self.subject,
            self.status.as_deref().unwrap_or(self.verdict)
        )?;
        if let (Some(signature), Some(variant)) = (self.signature, self.variant) {
            writeln!(out, ": {signature} [{variant}]")?;
            self.message.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
            return Ok(self.also.iter().try_for_each(|other| writeln!(out, "    also {other}"))?);
        }
        if self.compared + self.uncompared > 0 {
            write!(
                out,
                ", {} of {} output scalars compared",
                self.compared,
                self.compared + self.uncompared
            )?;
        }
        match self.message.lines().next() {
            Some(message) => Ok(writeln!(out, " ({message})")?),
            None => Ok(writeln!(out)?),
        }
    }
}
