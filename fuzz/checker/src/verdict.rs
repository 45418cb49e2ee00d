//! What checking one case on one subject comes to.

use crate::signature::{common_words, fits};
use serde::{Deserialize, Serialize};
use spvhunt_case::Case;
use std::collections::BTreeSet;

/// Starts the reason of an inconclusive outcome in which only the results went unjudged.
pub(crate) const BEYOND_REFERENCE: &str = "reference: ";
/// Starts what a subject lacks that was asked for a variant of no such name.
pub(crate) const UNKNOWN_VARIANT: &str = "the variant ";

/// A signature that keeps no more than this, such as `rejected: error: *`, fits many bugs.
const FEW_WORDS: usize = 2;

/// The steps in which machine code runs.
pub(crate) const SIMULATED_DISPATCH: &str = "a simulated dispatch";
pub(crate) const SIMULATED_DRAW: &str = "a simulated draw";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    pub outcome: Outcome,
    /// Output scalars held to a known value, in the variant that compared the most.
    pub compared: usize,
    /// Output scalars whose value the reference could not tell.
    pub uncompared: usize,
    /// Output scalars held to those of a [parent](crate::Checker::with_parent).
    #[serde(default)]
    pub held_to_parent: usize,
    /// Measured around each call of the subject and of its output's validator. A crash or a hang
    /// counts for none.
    pub cpu_seconds: f64,
    /// Spent on running machine code in the simulator, which is not the subject's time.
    pub simulator_seconds: f64,
    /// The slow variants that [`Scope::Quick`](crate::Scope::Quick) left out.
    pub skipped: Vec<String>,
    /// The failures that a baseline does not get right either. They are not in the outcome.
    pub shared: Vec<Failure>,
    /// Whether the module that the subject wrote differs from its input, if it wrote one.
    pub changed: Option<bool>,
    /// How many runs on other inputs than the case's own were compared, in all variants together.
    pub other_sets: usize,
    /// The CPU time spent on finding and running them.
    pub search_seconds: f64,
    /// Hashes of what came out of the subject: rewrites in a module, and machine instructions.
    pub signals: BTreeSet<u64>,
    /// The case with the other inputs on which it failed.
    pub(crate) failing_inputs: Option<Box<Case>>,
    /// Of the reference on the case, if it ran.
    pub(crate) steps: usize,
    /// It is inconclusive only in that the results went unjudged.
    pub(crate) beyond_reference: bool,
    /// The kinds of failure in the subject's output that were looked for.
    pub(crate) sought: BTreeSet<Kind>,
    #[serde(default)]
    pub(crate) variants_run: Vec<String>,
}

impl Verdict {
    pub(crate) fn of(outcome: Outcome) -> Self {
        Self {
            outcome,
            compared: 0,
            uncompared: 0,
            held_to_parent: 0,
            cpu_seconds: 0.0,
            simulator_seconds: 0.0,
            skipped: Vec::new(),
            shared: Vec::new(),
            changed: None,
            other_sets: 0,
            search_seconds: 0.0,
            signals: BTreeSet::new(),
            failing_inputs: None,
            steps: 0,
            beyond_reference: false,
            sought: BTreeSet::new(),
            variants_run: Vec::new(),
        }
    }

    /// Adds the verdict of a variant that was skipped at first.
    pub fn absorb(&mut self, later: Self) {
        self.cpu_seconds += later.cpu_seconds;
        self.simulator_seconds += later.simulator_seconds;
        self.signals.extend(later.signals);
        self.other_sets += later.other_sets;
        self.search_seconds += later.search_seconds;
        self.failing_inputs = self.failing_inputs.take().or(later.failing_inputs);
        self.shared.extend(later.shared);
        self.changed = self.changed.max(later.changed);
        self.sought.extend(later.sought);
        self.variants_run.extend(later.variants_run);
        self.held_to_parent = self.held_to_parent.max(later.held_to_parent);
        if later.compared > self.compared {
            (self.compared, self.uncompared) = (later.compared, later.uncompared);
        }
        match (&mut self.outcome, later.outcome) {
            (Outcome::Finding(failures), Outcome::Finding(mut more)) => {
                more.retain(|new| failures.iter().all(|old| old.signature != new.signature));
                failures.extend(more);
            }
            (Outcome::Finding(_), _) | (_, Outcome::Pass(_) | Outcome::Unsupported(_)) => {}
            (outcome, worse) => (*outcome, self.beyond_reference) = (worse, later.beyond_reference),
        }
    }

    /// Whether this shows that a failure of this kind is absent. A reduced crash may well have
    /// undefined behaviour, and so be inconclusive once the subject gets through it.
    pub fn rules_out(&self, kind: Kind) -> bool {
        let got_through = matches!(self.outcome, Outcome::Pass(_))
            || (self.beyond_reference && kind != Kind::WrongResult);
        got_through && self.looked_for(kind)
    }

    /// Whether the variants could have shown this kind of failure. Some write what no oracle reads.
    pub fn looked_for(&self, kind: Kind) -> bool {
        let needs_oracle =
            matches!(kind, Kind::InvalidOutput | Kind::Interface | Kind::WrongResult);
        !needs_oracle || self.sought.contains(&kind)
    }

    /// Whether the verdict takes in this variant. None counts if the worker died.
    pub fn has_run(&self, variant: &str) -> bool {
        self.variants_run.iter().any(|run| run == variant)
    }

    /// Whether the subject has no variant of the name that it was asked for.
    pub fn lacks_variant(&self) -> bool {
        matches!(&self.outcome, Outcome::Unsupported(what) if what.starts_with(UNKNOWN_VARIANT))
    }

    pub fn failures(&self) -> &[Failure] {
        match &self.outcome {
            Outcome::Finding(failures) => failures,
            _ => &[],
        }
    }

    /// `earlier` as this verdict shows it, if it does.
    pub fn repeat_of(&self, earlier: &Failure) -> Option<Failure> {
        let later = self.failures().iter().find(|later| earlier.is_repeated_by(later))?.clone();
        Some(Failure { signature: earlier.signature.clone(), varies: earlier.varies, ..later })
    }

    /// The failure with this signature, if the case has it.
    pub fn failure(&self, signature: &str) -> Option<&Failure> {
        self.failures().iter().find(|failure| failure.signature == signature)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// Holds a note of the variants that did not apply, which is mostly empty.
    Pass(String),
    Unsupported(String),
    InvalidInput(String),
    Inconclusive(String),
    /// One or more failures, with different signatures.
    Finding(Vec<Failure>),
}

impl Outcome {
    /// Every name, as in the command's output.
    pub const NAMES: [&str; 5] =
        ["pass", "unsupported", "invalid-input", "inconclusive", "finding"];

    pub fn name(&self) -> &'static str {
        Self::NAMES[match self {
            Self::Pass(_) => 0,
            Self::Unsupported(_) => 1,
            Self::InvalidInput(_) => 2,
            Self::Inconclusive(_) => 3,
            Self::Finding(_) => 4,
        }]
    }

    pub fn message(&self) -> &str {
        match self {
            Self::Pass(text)
            | Self::Unsupported(text)
            | Self::InvalidInput(text)
            | Self::Inconclusive(text) => text,
            Self::Finding(failures) => failures.first().map_or("", |failure| &failure.message),
        }
    }

    #[deprecated = "use Verdict::rules_out"]
    pub fn rules_out(&self, kind: Kind) -> bool {
        match self {
            Self::Pass(_) => true,
            Self::Inconclusive(reason) => {
                kind != Kind::WrongResult && reason.starts_with(BEYOND_REFERENCE)
            }
            _ => false,
        }
    }

    /// The message without ids and numbers, for counting alike outcomes together.
    pub fn reason(&self) -> String {
        crate::signature::normalise(self.message())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    pub kind: Kind,
    /// Free of ids, addresses, paths and line numbers, so that it survives a rebuild.
    pub signature: String,
    /// Whether the signature alone tells this bug from others. If not, triage refines it.
    pub specific: bool,
    pub message: String,
    /// The way of running the subject that failed, such as a GPU or a list of passes.
    pub variant: String,
    /// What the subject was doing.
    pub step: String,
    /// The signal that ended the subject, where it said nothing of the cause.
    pub signal: Option<i32>,
    /// The text changes from run to run, and a `*` in the signature stands for the part that does.
    #[serde(default)]
    pub varies: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    Crash,
    Hang,
    /// The subject's own validator refuses what the subject made.
    Validator,
    /// LLVM's code generation fails.
    Selection,
    /// A valid module is refused, and not as unsupported.
    Rejected,
    InvalidOutput,
    Interface,
    WrongResult,
}

impl Failure {
    #[cfg(feature = "llvm")]
    pub(crate) fn is_simulated(&self) -> bool {
        [SIMULATED_DISPATCH, SIMULATED_DRAW].contains(&self.step.as_str())
    }

    /// A failure that the first line of `gist` identifies. Its variant is filled in later.
    pub(crate) fn new(kind: Kind, step: &str, gist: &str, message: String) -> Self {
        let signature = format!("{kind}: {}", crate::signature::normalise(gist));
        let (variant, step) = (String::new(), step.to_owned());
        Self {
            kind,
            signature,
            specific: true,
            message,
            variant,
            step,
            signal: None,
            varies: false,
        }
    }

    /// Whether `later` is this failure again.
    pub fn is_repeated_by(&self, later: &Self) -> bool {
        self.signature == later.signature
            || (self.varies && fits(&self.signature, &later.signature))
    }

    /// Keeps of the signature only what it shares with that of another run on the same case.
    pub fn widen_to(&mut self, rerun: &Self) {
        if self.kind == rerun.kind && !self.is_repeated_by(rerun) {
            (self.signature, self.varies) = (common_words(&self.signature, &rerun.signature), true);
            self.specific &=
                self.signature.split(' ').filter(|word| *word != "*").count() > FEW_WORDS;
        }
    }

    /// A value of the wrong type draws a different message from each instruction that uses it, so
    /// these are one symptom, and what is left after reduction names the bug.
    pub(crate) fn into_type_error(self, judge: &str) -> Self {
        Self::new(self.kind, &self.step, &format!("{judge}: a type error"), self.message).vague()
    }

    /// Marks a failure whose symptom many bugs share.
    pub(crate) fn vague(self) -> Self {
        Self { specific: false, ..self }
    }
}
