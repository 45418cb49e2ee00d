//! One case on its way through a subject. The oracles add their methods in `oracles/`.

use crate::oracles::{InputSearch, Lineage, NewerJudge};
use crate::settings::Focus;
use crate::stop::Stop;
use crate::{Failure, Kind, Settings, subject_clock};
use spvhunt_case::{Capturing, Case, FeatureSet, Observed, Place, Rasteriser, SubgroupSizes};
use spvhunt_reference::Prediction;
use spvhunt_simulator::Trace;
use spvhunt_spirv::Module;
use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

/// The size of the record in the activity file.
const ACTIVITY_BYTES: usize = 2048;

pub(crate) struct Trial<'a> {
    /// Valid by spirv-val.
    pub(crate) case: &'a Case,
    pub(crate) module: &'a Module,
    pub(crate) settings: &'a Settings,
    /// This worker's own folder for temporary files.
    pub(crate) scratch: &'a Path,
    pub(crate) newer_judge: &'a NewerJudge,
    pub(crate) focus: Option<Focus>,
    pub(crate) search: Option<&'a InputSearch<'a>>,
    /// Set if the case is a disguise of another.
    pub(crate) lineage: Option<&'a Lineage>,
    /// The user wants to see what the subject computes.
    pub(crate) is_observed: bool,
    pub(crate) activity: Activity<'a>,
    pub(crate) tally: Tally,
    /// The sizes that `predictions` are for.
    pub(crate) subgroups: SubgroupSizes,
    pub(crate) predictions: Vec<(Rasteriser, Result<Rc<Prediction>, Stop>)>,
}

/// What the oracles have seen so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) compared: usize,
    pub(crate) uncompared: usize,
    /// The same two, summed over the stages that ran alone, if any did.
    pub(crate) of_stages: Option<(usize, usize)>,
    /// While a stage stores its outputs to a buffer: how, and the index of its draw.
    pub(crate) capturing: Option<(Capturing, usize)>,
    /// The case that gave a wrong result, if it was made from the trial's own.
    pub(crate) wrong_derived: Option<Case>,
    /// How often results were held to a prediction.
    pub(crate) judgements: usize,
    /// A variant has given a wrong result, so the inputs that show it must stay.
    pub(crate) has_wrong_result: bool,
    /// Runs on other inputs than the case's own in which something was compared.
    pub(crate) other_sets: usize,
    /// The case with the other inputs on which it failed.
    pub(crate) failing_inputs: Option<Case>,
    /// CPU time spent on finding other inputs and running them.
    pub(crate) search_seconds: f64,
    pub(crate) signals: BTreeSet<u64>,
    /// Of the reference's longest run on the input.
    pub(crate) steps: usize,
    /// The reference stopped at something that it does not model.
    pub(crate) reference_lacks: bool,
    /// Whether the module that the subject wrote differs from its input, if it wrote one.
    pub(crate) changed: Option<bool>,
    /// The kinds of failure in a subject's output that were looked for.
    pub(crate) sought: BTreeSet<Kind>,
    /// The last translation whose results were wrong, with the case that it was run on.
    pub(crate) wrong_translation: Option<(Case, Module)>,
    pub(crate) simulator_seconds: f64,
    /// Output scalars that were held to the parent's.
    pub(crate) held_to_parent: usize,
    /// A result differs from the parent's, and the reference alone found nothing wrong.
    pub(crate) differs_from_parent: bool,
    /// Of the two, the parent's is the one that looks wrong.
    pub(crate) blames_parent: bool,
    pub(crate) first_mismatch: Option<Place>,
    pub(crate) observed: Option<Observed>,
    /// Why code was compiled and not run, for the message of a pass.
    pub(crate) notes: Vec<String>,
    /// Of each variant that was simulated, if they are wanted.
    pub(crate) traces: Option<Vec<(String, Trace)>>,
}

/// What the worker is doing, kept in a file so that it can be read after the worker's death.
#[derive(Clone, Default)]
pub(crate) struct Activity<'a> {
    pub(crate) file: Option<&'a File>,
    pub(crate) variant: String,
    pub(crate) step: String,
    /// An oracle is running, so a crash is not the subject's.
    pub(crate) in_oracle: bool,
    /// The case that follows the record is running, in place of the one that was sent.
    pub(crate) on_other_inputs: bool,
}

impl Activity<'_> {
    pub(crate) fn publish(&self) {
        let Some(file) = self.file else { return };
        let owner = if self.in_oracle { "oracle" } else { "subject" };
        let inputs = if self.on_other_inputs { "other" } else { "own" };
        let record = format!("{owner}\0{inputs}\0{}\0{}\0", self.variant, self.step);
        // Without the record a crash is inconclusive, which is the safe side.
        let _ = file.write_all_at(&record.as_bytes()[..record.len().min(ACTIVITY_BYTES)], 0);
    }

    pub(crate) fn publish_inputs(&self, case: &Case) {
        if let (Some(file), Ok(bytes)) = (self.file, postcard::to_stdvec(case)) {
            // Without them a crash does not repeat, and is not reported.
            let _ = file.write_all_at(&bytes, ACTIVITY_BYTES as u64);
        }
        self.publish();
    }

    /// Also gives the case with the other inputs that were running.
    pub(crate) fn read(file: &[u8]) -> (Self, Option<Case>) {
        let (record, inputs) = file.split_at(file.len().min(ACTIVITY_BYTES));
        let record = String::from_utf8_lossy(record);
        let mut fields = record.split('\0').map(str::to_owned);
        let mut next = || fields.next().unwrap_or_default();
        let (in_oracle, on_other_inputs) = (next() != "subject", next() == "other");
        let activity =
            Self { file: None, in_oracle, on_other_inputs, variant: next(), step: next() };
        (activity, postcard::from_bytes(inputs).ok().filter(|_| on_other_inputs))
    }
}

impl<'a> Trial<'a> {
    /// Whether an oracle that can only find these kinds of failure is wanted.
    pub(crate) fn seeks(&self, kinds: &[Kind]) -> bool {
        self.focus.is_none_or(|focus| kinds.contains(&focus.kind))
    }

    /// Names what the subject does next. A crash or a hang is charged to this step.
    pub(crate) fn step(&mut self, name: &str) {
        name.clone_into(&mut self.activity.step);
        self.activity.publish();
    }

    /// Makes a pass say that this variant's code did not run.
    pub(crate) fn only_compiled(&mut self, reason: impl std::fmt::Display) {
        self.tally.notes.push(format!("{} was only compiled: {reason}", self.activity.variant));
    }

    /// A failure that the first line of `message` identifies.
    pub(crate) fn fail(&self, kind: Kind, message: impl Into<String>) -> Stop {
        let message = message.into();
        self.fail_as(kind, &message.clone(), message)
    }

    /// A failure that `gist` identifies, for a message that holds users' names or other noise.
    pub(crate) fn fail_as(&self, kind: Kind, gist: &str, message: String) -> Stop {
        Failure::new(kind, &self.activity.step, gist, message).into()
    }

    /// `Unsupported` if the module declares a feature outside `supported`.
    pub(crate) fn require_features(&self, supported: FeatureSet) -> Result<(), Stop> {
        let mut declared = FeatureSet::declared_by(self.module).iter();
        match declared.find(|&feature| !supported.contains(feature)) {
            Some(feature) => Err(Stop::Unsupported(feature.to_string())),
            None => Ok(()),
        }
    }

    /// Runs our own code: neither its time nor its crashes are the subject's.
    pub(crate) fn as_oracle<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.activity.in_oracle {
            return work(self);
        }
        subject_clock::stopped(|| self.as_validator(work))
    }

    /// Runs a validator of the subject's output: its crashes are not the subject's.
    pub(crate) fn as_validator<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.activity.in_oracle, true);
        self.activity.publish();
        let result = work(self);
        self.activity.in_oracle = before;
        self.activity.publish();
        result
    }
}
