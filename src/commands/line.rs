//! What `check` prints: a line for each file and subject, and their totals.

use crate::summary::label;
use anyhow::Result;
use serde::Serialize;
use spvhunt_checker::{Checker, Failure, Kind, Outcome, Standing, Verdict};
use std::collections::BTreeMap;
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
    /// Runs on other inputs in which something was compared.
    other_sets: usize,
    /// The inputs file on which a module that has none failed, if its first inputs did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) inputs: Option<serde_json::Value>,
    /// The signatures of the case's further failures.
    also: Vec<&'a str>,
    /// For a finding, whether each bug in the case is a known one.
    known: Option<bool>,
    bugs: Vec<Bug<'a>>,
    /// The signatures of the failures that the baseline has too, and of those that only it has.
    shared: Vec<&'a str>,
    pub(super) fixed: Vec<&'a str>,
    /// Only for a stored finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) status: Option<String>,
}

#[derive(Serialize)]
struct Bug<'a> {
    signature: &'a str,
    known: Option<&'a str>,
    resembles: Option<&'a str>,
    #[serde(skip)]
    label: String,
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
            other_sets: 0,
            inputs: None,
            also: Vec::new(),
            known: None,
            bugs: Vec::new(),
            shared: Vec::new(),
            fixed: Vec::new(),
            status: None,
        }
    }

    pub(super) fn new(
        file: &Path,
        checker: &'a Checker,
        verdict: &'a Verdict,
        bugs: &'a [(Failure, Standing)],
    ) -> Self {
        let first = verdict.failures().first();
        let bug = |(failure, standing): &'a (Failure, Standing)| Bug {
            signature: &failure.signature,
            known: standing.known().map(|bug| &*bug.name),
            resembles: if let Standing::Resembles(bug, _) = standing {
                Some(&bug.name)
            } else {
                None
            },
            label: label(*standing),
        };
        Self {
            kind: first.map(|failure| failure.kind),
            signature: first.map(|failure| &*failure.signature),
            variant: first.map(|failure| &*failure.variant),
            compared: verdict.compared,
            uncompared: verdict.uncompared,
            other_sets: verdict.other_sets,
            also: verdict.failures().iter().skip(1).map(|failure| &*failure.signature).collect(),
            known: first
                .map(|_| !bugs.is_empty() && bugs.iter().all(|bug| bug.1.known().is_some())),
            bugs: bugs.iter().map(bug).collect(),
            shared: verdict.shared.iter().map(|failure| &*failure.signature).collect(),
            ..Self::of_outcome(file, checker, &verdict.outcome)
        }
    }

    fn write(&self, out: &mut impl Write) -> std::io::Result<()> {
        write!(
            out,
            "{}: {}: {}",
            self.file,
            self.subject,
            self.status.as_deref().unwrap_or(self.verdict)
        )?;
        if let (Some(signature), Some(variant)) = (self.signature, self.variant) {
            let label = |signature| {
                self.bugs.iter().find(|bug| bug.signature == signature).map_or("", |bug| &bug.label)
            };
            writeln!(out, ": {signature} [{variant}]{}", label(signature))?;
            self.message.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
            if self.inputs.is_some() {
                writeln!(
                    out,
                    "    on inputs that were searched for; `reduce` or --json gives them"
                )?;
            }
            for other in &self.also {
                writeln!(out, "    also {other}{}", label(other))?;
            }
            let is_hidden =
                |bug: &&Bug| bug.signature != signature && !self.also.contains(&bug.signature);
            for bug in self.bugs.iter().filter(is_hidden) {
                writeln!(out, "    once the known bugs are cured, {}{}", bug.signature, bug.label)?;
            }
        } else {
            match self.compared + self.uncompared {
                0 if self.verdict == Outcome::NAMES[0] => write!(out, ", no output compared")?,
                0 => {}
                all => write!(out, ", {} of {all} output scalars compared", self.compared)?,
            }
            match self.message.lines().next() {
                Some(message) => writeln!(out, " ({message})")?,
                None => writeln!(out)?,
            }
        }
        self.fixed.iter().try_for_each(|signature| writeln!(out, "    fixes {signature}"))
    }
}

pub(super) struct Printer {
    pub(super) json: bool,
    totals: BTreeMap<String, usize>,
}

impl Printer {
    pub(super) fn new(json: bool) -> Self {
        Self { json, totals: BTreeMap::new() }
    }

    pub(super) fn print(&mut self, line: &Line) -> Result<()> {
        let name = match (&line.status, line.known) {
            (Some(status), _) => status,
            (None, Some(true)) => "known finding",
            (None, Some(false)) => "new finding",
            (None, None) => line.verdict,
        };
        self.count(name);
        let mut out = std::io::stdout().lock();
        match self.json {
            true => Ok(writeln!(out, "{}", serde_json::to_string(line)?)?),
            false => Ok(line.write(&mut out)?),
        }
    }

    pub(super) fn count(&mut self, name: &str) {
        *self.totals.entry(name.to_owned()).or_default() += 1;
    }

    pub(super) fn finish(self) -> Result<()> {
        let all: usize = self.totals.values().sum();
        if all > 0 && !self.json {
            let parts =
                Vec::from_iter(self.totals.iter().map(|(name, count)| format!("{count} {name}")));
            writeln!(std::io::stdout(), "total {all}: {}", parts.join(", "))?;
        }
        Ok(())
    }
}
