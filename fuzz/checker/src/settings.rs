//! What to check, and within what limits.

use crate::verdict::SIMULATED_DISPATCH;
use crate::{Failure, Kind, Verdict};
use serde::{Deserialize, Serialize};
use spvhunt_case::{FeatureSet, ValidatorOptions};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    pub subject: String,
    /// A fault to put into our compiler.
    pub fault: Option<String>,
    /// The only GPU to compile for; else each case draws its own.
    pub gpu: Option<String>,
    /// For one case, in CPU time plus time spent asleep, so that a busy machine does not count.
    pub timeout: Duration,
    pub memory_mib: u64,
    pub validator: ValidatorOptions,
    /// A `spvhunt.toml`.
    pub config: Option<PathBuf>,
    /// Runs drivers under Khronos's validation layer.
    pub validation_layer: bool,
    /// Hands the subject modules that spirv-val rejects, to reduce one.
    #[serde(default)]
    pub accepts_invalid_input: bool,
    /// A subject to compare with, which never has the fault. Only what it gets right can be a finding.
    pub baseline: Option<String>,
}

impl Settings {
    const DEFAULT_TIMEOUT_SECONDS: f64 = 10.0;
    const DEFAULT_MEMORY_MIB: u64 = 2048;

    pub fn new(subject: &str) -> Self {
        Self {
            subject: subject.to_owned(),
            fault: None,
            gpu: None,
            timeout: Duration::from_secs_f64(Self::DEFAULT_TIMEOUT_SECONDS),
            memory_mib: Self::DEFAULT_MEMORY_MIB,
            validator: ValidatorOptions::default(),
            config: None,
            validation_layer: false,
            accepts_invalid_input: false,
            baseline: None,
        }
    }
}

/// Which of a subject's variants run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    Every,
    /// All but the slow ones. Only a campaign may use this.
    Quick,
    /// The one in which a failure was seen.
    Variant(String),
    /// That variant, with only the oracles that could show the failure again. Its verdicts tell
    /// nothing else: see [`Scope::seeking`].
    Seeking(String, Focus),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Focus {
    pub(crate) kind: Kind,
    pub(crate) max_steps: usize,
    /// A simulated result must stay in memory, where a script for real hardware can check it.
    pub(crate) only_dispatches: bool,
}

impl Scope {
    /// Compiles in this variant, and simulates nothing.
    pub fn compiling(variant: &str) -> Self {
        Self::Seeking(
            variant.to_owned(),
            Focus { kind: Kind::Crash, max_steps: usize::MAX, only_dispatches: false },
        )
    }

    /// For smaller versions of the case that had `failure` in `verdict`. One that runs far longer
    /// has mostly lost the end of a loop, so the reference gives up on it early.
    pub fn seeking(failure: &Failure, verdict: &Verdict) -> Self {
        // After a crash there is no count of steps.
        let max_steps = if verdict.steps == 0 { usize::MAX } else { 4 * verdict.steps + 10_000 };
        let only_dispatches = failure.step == SIMULATED_DISPATCH;
        Self::Seeking(
            failure.variant.clone(),
            Focus { kind: failure.kind, max_steps, only_dispatches },
        )
    }
}

/// What a subject says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SubjectInfo {
    pub version: String,
    pub features: FeatureSet,
}

/// A subject cannot be used at all. This is never a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

impl From<std::io::Error> for SetupError {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}
