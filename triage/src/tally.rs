//! What a campaign has done. `summary.json` is the sum of the campaigns in a folder.

use crate::FORMAT;
use serde::{Deserialize, Serialize};
use spvhunt_checker::{Outcome, Verdict};
use std::collections::BTreeMap;

const MAX_REASONS: usize = 40;
const MAX_HISTORY: usize = 400;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    format: u32,
    /// Case numbers run. Each subject gets its own module for a number.
    pub cases: u64,
    /// In all modules, for all subjects.
    pub instructions: u64,
    pub seconds: f64,
    /// Of spvhunt, its workers and their tools.
    pub cpu_seconds: f64,
    /// Distinct coverage features in the cases.
    pub features: usize,
    pub subjects: BTreeMap<String, SubjectTally>,
    /// Why each of these files of `--corpus` gave no case.
    #[serde(default)]
    pub skipped_shaders: BTreeMap<String, String>,
    pub(crate) history: Vec<Moment>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SubjectTally {
    pub version: String,
    pub cases: u64,
    pub pass: u64,
    pub unsupported: u64,
    #[serde(rename = "invalid-input")]
    pub invalid_input: u64,
    pub inconclusive: u64,
    pub finding: u64,
    /// Inside the subject and the validator of its output, in the search and in triage.
    pub cpu_seconds: f64,
    /// Time that jobs spent confirming, reducing and reporting its failures.
    pub triage_seconds: f64,
    pub compared: u64,
    pub uncompared: u64,
    /// Runs on other inputs than a case's own in which something was compared.
    pub other_sets: u64,
    /// The most pairs of operations that one run has covered, and how many its features allow.
    pub expressions: usize,
    pub possible_expressions: usize,
    /// Distinct rewrites and machine instructions that came out of the subject, in the last run.
    pub signals: usize,
    /// Cases on which a slow oracle did not run.
    pub skipped: u64,
    /// Generated cases that gave no finding and that spirv-val did not see.
    pub unvalidated: u64,
    /// Failures with a common symptom that were not reduced, and so count for no finding.
    pub untriaged: u64,
    /// Failures that a fresh process did not repeat.
    pub unconfirmed: u64,
    /// Failures that only show a feature to be missing, by the note on it.
    pub missing_features: BTreeMap<String, u64>,
    /// Failures that the baseline does not get right either.
    pub shared: u64,
    /// The baseline's failures that the subject gets right, by signature.
    pub fixed: BTreeMap<String, u64>,
    /// Cases for which the subject wrote a module that differs from its input.
    pub changed: u64,
    /// Features that are left out of most cases, with the symptom that they keep causing.
    pub avoided: BTreeMap<String, String>,
    /// Why cases were unsupported, invalid or inconclusive.
    pub reasons: BTreeMap<String, u64>,
    /// For each shader of `--corpus`.
    pub shaders: BTreeMap<String, ShaderTally>,
}

/// What one subject has made of one of the user's shaders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ShaderTally {
    /// The cases that were made from it, itself among them.
    pub variants: u64,
    /// Those in which some output was compared.
    pub compared: u64,
    /// Those in which some output was compared with the parent's.
    pub held_to_parent: u64,
    /// Why nothing was compared, as long as that is so.
    pub reason: Option<String>,
}

impl ShaderTally {
    pub fn count(&mut self, verdict: &Verdict) {
        let (name, message) = (verdict.outcome.name(), verdict.outcome.message());
        let reason = match (&verdict.outcome, message.lines().next()) {
            (Outcome::Pass(_), None) => "it has no output, or the subject shows none".to_owned(),
            (_, line) => format!("{name}: {}", line.unwrap_or_default()),
        };
        self.add(&Self {
            variants: 1,
            compared: u64::from(verdict.compared > 0),
            held_to_parent: u64::from(verdict.held_to_parent > 0),
            reason: Some(reason),
        });
    }

    fn add(&mut self, other: &Self) {
        self.variants += other.variants;
        self.compared += other.compared;
        self.held_to_parent += other.held_to_parent;
        self.reason = self.reason.take().or(other.reason.clone()).filter(|_| self.compared == 0);
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub(crate) seconds: f64,
    pub(crate) cases: u64,
    pub(crate) features: usize,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            format: FORMAT,
            cases: 0,
            instructions: 0,
            seconds: 0.0,
            cpu_seconds: 0.0,
            features: 0,
            subjects: BTreeMap::new(),
            skipped_shaders: BTreeMap::new(),
            history: Vec::new(),
        }
    }
}

impl Tally {
    pub fn count(&mut self, subject: &str, instructions: usize, verdict: &Verdict) {
        let tally = self.subject(subject);
        tally.cases += 1;
        *match verdict.outcome {
            Outcome::Pass(_) => &mut tally.pass,
            Outcome::Unsupported(_) => &mut tally.unsupported,
            Outcome::InvalidInput(_) => &mut tally.invalid_input,
            Outcome::Inconclusive(_) => &mut tally.inconclusive,
            Outcome::Finding(_) => &mut tally.finding,
        } += 1;
        tally.cpu_seconds += verdict.cpu_seconds;
        tally.compared += verdict.compared as u64;
        tally.uncompared += verdict.uncompared as u64;
        tally.other_sets += verdict.other_sets as u64;
        tally.shared += verdict.shared.len() as u64;
        tally.changed += u64::from(verdict.changed == Some(true));
        tally.skipped += u64::from(!verdict.skipped.is_empty());
        if !matches!(verdict.outcome, Outcome::Pass(_) | Outcome::Finding(_)) {
            tally
                .add_reason(format!("{}: {}", verdict.outcome.name(), verdict.outcome.reason()), 1);
        }
        let cases = tally.cases;
        self.cases = self.cases.max(cases);
        self.instructions += instructions as u64;
    }

    pub fn subject(&mut self, name: &str) -> &mut SubjectTally {
        self.subjects.entry(name.to_owned()).or_default()
    }

    /// Adds a point to the plots, which thin out as the campaign grows.
    pub fn mark_time(&mut self) {
        let since = self.seconds - self.history.last().map_or(0.0, |last| last.seconds);
        if since < self.seconds / MAX_HISTORY as f64 {
            return;
        }
        self.history.push(Moment {
            seconds: self.seconds,
            cases: self.cases,
            features: self.features,
        });
        if self.history.len() > MAX_HISTORY {
            self.history = self.history.iter().copied().step_by(2).collect();
        }
    }

    /// Campaigns side by side, as shards run.
    pub(crate) fn sum<'a>(campaigns: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let mut sum = Self::default();
        for campaign in campaigns.clone() {
            sum.cases += campaign.cases;
            sum.instructions += campaign.instructions;
            sum.cpu_seconds += campaign.cpu_seconds;
            sum.skipped_shaders.extend(campaign.skipped_shaders.clone());
            sum.features = sum.features.max(campaign.features);
            if campaign.seconds > sum.seconds {
                (sum.seconds, sum.history) = (campaign.seconds, campaign.history.clone());
            }
            for (name, tally) in &campaign.subjects {
                sum.subject(name).add(tally);
            }
        }
        for moment in &mut sum.history {
            let by_then =
                |campaign: &'a Self| campaign.history.iter().rfind(|m| m.seconds <= moment.seconds);
            let states: Vec<_> = campaigns.clone().filter_map(by_then).collect();
            moment.cases = states.iter().map(|state| state.cases).sum();
            moment.features = states.iter().map(|state| state.features).max().unwrap_or(0);
        }
        sum
    }
}

impl SubjectTally {
    /// The count of each verdict, in the order of [`Outcome::NAMES`].
    pub fn verdicts(&self) -> [u64; 5] {
        [self.pass, self.unsupported, self.invalid_input, self.inconclusive, self.finding]
    }

    fn add_reason(&mut self, reason: String, count: u64) {
        let has_room = self.reasons.len() < MAX_REASONS || self.reasons.contains_key(&reason);
        *self.reasons.entry(if has_room { reason } else { "other".to_owned() }).or_default() +=
            count;
    }

    fn add(&mut self, other: &Self) {
        self.version.clone_from(&other.version);
        self.cases += other.cases;
        self.pass += other.pass;
        self.unsupported += other.unsupported;
        self.invalid_input += other.invalid_input;
        self.inconclusive += other.inconclusive;
        self.finding += other.finding;
        self.cpu_seconds += other.cpu_seconds;
        self.compared += other.compared;
        self.uncompared += other.uncompared;
        self.other_sets += other.other_sets;
        self.expressions = self.expressions.max(other.expressions);
        self.possible_expressions = self.possible_expressions.max(other.possible_expressions);
        self.signals = self.signals.max(other.signals);
        self.skipped += other.skipped;
        self.unvalidated += other.unvalidated;
        self.triage_seconds += other.triage_seconds;
        self.untriaged += other.untriaged;
        self.unconfirmed += other.unconfirmed;
        self.shared += other.shared;
        self.changed += other.changed;
        for (sum, part) in
            [(&mut self.missing_features, &other.missing_features), (&mut self.fixed, &other.fixed)]
        {
            part.iter().for_each(|(name, count)| *sum.entry(name.clone()).or_default() += count);
        }
        for (name, shader) in &other.shaders {
            self.shaders.entry(name.clone()).or_default().add(shader);
        }
        self.avoided.extend(other.avoided.clone());
        for (reason, &count) in &other.reasons {
            self.add_reason(reason.clone(), count);
        }
    }
}
