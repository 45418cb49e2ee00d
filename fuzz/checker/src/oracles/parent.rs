//! The oracle for disguises: a case must give what its parent gives on the same subject.

use crate::stop::Stop;
use crate::subject::Subject;
use crate::trial::{Activity, Tally, Trial};
use crate::{Kind, panics};
use spvhunt_case::{Case, Observed, Rasteriser, Resource};
use spvhunt_reference::{Comparison, Leeway};
use spvhunt_spirv::Module;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

/// A campaign comes back to each parent many times, so this many keep their runs.
const PARENTS_KEPT: usize = 1024;
/// A disguise runs longer than its parent, and a subject may go another way than the reference.
const SLOWDOWN: usize = 256;

/// The parent of the cases that are being checked, and what the subject made of it.
#[derive(Default)]
pub(crate) struct Lineage {
    pub(crate) parent: Option<Case>,
    /// The subject is running the parent.
    is_recording: Cell<bool>,
    /// Of the variant in progress. It may run several cases that it derives from the one given.
    runs: RefCell<Vec<Rc<Run>>>,
    kept: RefCell<HashMap<u64, Vec<Rc<Run>>>>,
}

struct Run {
    case: Case,
    leeway: Option<Leeway>,
    /// Unset if the subject failed on the parent, which is then a finding of its own.
    seen: OnceCell<Observed>,
}

impl Run {
    fn is_twin_of(&self, case: &Case) -> bool {
        let [own, other] = [&self.case, case].map(|it| it.inputs.resources.keys());
        self.case.pipelines == case.pipelines && own.eq(other)
    }
}

impl Trial<'_> {
    /// Runs the parent in this variant, if there is one. Nothing that happens to it is a finding.
    pub(crate) fn run_parent(&mut self, subject: &mut dyn Subject, variant: &str) {
        let Some(lineage) = self.lineage else { return };
        lineage.runs.take();
        let is_wanted =
            subject.executes(variant) && self.seeks(&[Kind::WrongResult, Kind::Crash, Kind::Hang]);
        let Some(mut case) = lineage.parent.clone().filter(|_| is_wanted) else { return };
        // A subject that adds a buffer must find the same bindings free in both.
        for &descriptor in self.case.inputs.resources.keys() {
            case.inputs
                .resources
                .entry(descriptor)
                .or_insert_with(|| Resource::Buffer(vec![0; 16]));
        }
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let key = hasher.hash_one((&case.words, &case.pipelines, &case.inputs, variant));
        if let Some(runs) = lineage.kept.borrow().get(&key) {
            return lineage.runs.borrow_mut().clone_from(runs);
        }
        let Ok(module) = case.module() else { return };
        let activity =
            Activity { variant: variant.to_owned(), in_oracle: true, ..self.activity.clone() };
        let mut parent = Trial {
            case: &case,
            module: &module,
            focus: None,
            activity,
            tally: Tally::default(),
            predictions: Vec::new(),
            ..*self
        };
        parent.step("the run of the parent");
        lineage.is_recording.set(true);
        subject.begin_case();
        if parent.check_pipelines().is_ok() {
            let _ = panics::catch(|| subject.run(variant, &mut parent));
        }
        subject.begin_case();
        lineage.is_recording.set(false);
        self.activity.publish();
        let mut kept = lineage.kept.borrow_mut();
        if kept.len() >= PARENTS_KEPT {
            kept.clear();
        }
        kept.insert(key, lineage.runs.borrow().clone());
    }

    /// The parent's run of this case, if its results are of use.
    fn parent_run(&mut self, rasteriser: Rasteriser) -> Option<Rc<Run>> {
        let (lineage, case) = (self.lineage?, self.case);
        let is_recording = lineage.is_recording.get();
        if is_recording && !lineage.runs.borrow().iter().any(|run| run.is_twin_of(case)) {
            let leeway =
                self.as_oracle(|trial| Leeway::measure(case, trial.conditions(rasteriser)));
            let leeway = leeway.ok().filter(|leeway| leeway.steady_outputs() > 0);
            let run = Run { case: case.clone(), leeway, seen: OnceCell::new() };
            lineage.runs.borrow_mut().push(run.into());
        }
        let run = lineage.runs.borrow().iter().find(|run| run.is_twin_of(case))?.clone();
        (run.leeway.is_some() && (is_recording || run.seen.get().is_some())).then_some(run)
    }

    /// A bound on the steps of a case that has no prediction, but may run to be held to its parent.
    pub(crate) fn steps_like_parent(&mut self, rasteriser: Rasteriser) -> Option<usize> {
        let steps = self.parent_run(rasteriser)?.leeway.as_ref()?.steps();
        Some(if self.lineage?.is_recording.get() { steps } else { steps.saturating_mul(SLOWDOWN) })
    }

    /// Adds to `judged`, which is what the reference made of these results.
    pub(super) fn hold_to_parent(
        &mut self,
        judged: Result<(), Stop>,
        seen: &Observed,
        rasteriser: Rasteriser,
    ) -> Result<(), Stop> {
        let Some(run) = is_open(&judged).then(|| self.parent_run(rasteriser)).flatten() else {
            return judged;
        };
        if self.lineage.is_some_and(|lineage| lineage.is_recording.get()) {
            run.seen.get_or_init(|| seen.clone());
            return judged;
        }
        let Some((leeway, parent)) = run.leeway.as_ref().zip(run.seen.get()) else { return judged };
        let comparison = self.as_oracle(|_| leeway.compare(parent, seen));
        self.tally.blames_parent = (comparison.mismatches.first())
            .is_some_and(|first| leeway.blames_parent(first.place, parent, seen));
        self.add_comparison(judged, comparison)
    }

    /// The same for a translation, which only the reference can run. It makes the same choices in
    /// the translation as in the parent.
    pub(super) fn hold_translation_to_parent(
        &mut self,
        judged: Result<(), Stop>,
        translated: &Module,
    ) -> Result<(), Stop> {
        let parent = self.lineage.and_then(|lineage| lineage.parent.as_ref());
        let is_wanted = is_open(&judged) && self.seeks(&[Kind::WrongResult]);
        let comparison = parent.filter(|_| is_wanted).and_then(|parent| {
            let leeway = Leeway::measure(parent, self.conditions(Rasteriser::Chained)).ok()?;
            leeway.compare_translation(self.case, translated).ok()
        });
        match comparison {
            Some(comparison) => self.add_comparison(judged, comparison),
            None => judged,
        }
    }

    fn add_comparison(
        &mut self,
        judged: Result<(), Stop>,
        comparison: Comparison,
    ) -> Result<(), Stop> {
        self.tally.held_to_parent = self.tally.held_to_parent.max(comparison.compared);
        self.tally.differs_from_parent |= !comparison.mismatches.is_empty();
        if comparison.compared == 0 { judged } else { self.judge(comparison) }
    }
}

/// Whether the reference has found nothing wrong.
fn is_open(judged: &Result<(), Stop>) -> bool {
    matches!(judged, Ok(()) | Err(Stop::BeyondReference(_)))
}
