//! Testing candidates, several at a time, with the outcome of testing them one by one.

use crate::base::Base;
use crate::draft::{Draft, Numbering};
use crate::effort::Effort;
use crate::passes::{Edit, Gain, Pass};
use crate::size::Size;
use rustc_hash::FxHashSet;
use spvhunt_case::{Case, ValidatorOptions, validate};
use spvhunt_spirv::Module;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::Scope;

pub(crate) type Predicate<'a> = &'a (dyn Fn(usize, &Case) -> bool + Sync);

pub(crate) struct Tester<'a> {
    is_interesting: Predicate<'a>,
    should_stop: &'a (dyn Fn() -> bool + Sync),
    validator: Option<ValidatorOptions>,
    pub on_device: bool,
    rejected: Mutex<FxHashSet<u64>>,
    tests: AtomicUsize,
    stopped: AtomicBool,
}

/// Candidates in order of preference, each made by a group of one pass's edits.
pub(crate) struct Batch {
    pub base: Arc<Base>,
    pub pass: &'static Pass,
    pub edits: Vec<Edit>,
    pub groups: Vec<Range<usize>>,
    pub numbering: Option<Numbering>,
}

/// The group that made a candidate, and the candidate.
pub(crate) type Winner = (usize, Case, Module);

impl<'a> Tester<'a> {
    pub(crate) fn new(
        is_interesting: Predicate<'a>,
        should_stop: &'a (dyn Fn() -> bool + Sync),
        validator: Option<ValidatorOptions>,
        on_device: bool,
    ) -> Self {
        let (rejected, tests, stopped) = Default::default();
        Self { is_interesting, should_stop, validator, on_device, rejected, tests, stopped }
    }

    pub(crate) fn tests(&self) -> usize {
        self.tests.load(Relaxed)
    }

    /// Once true, it stays so.
    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.fetch_or((self.should_stop)(), Relaxed);
        self.stopped.load(Relaxed)
    }

    pub(crate) fn test(&self, job: usize, case: &Case) -> bool {
        self.tests.fetch_add(1, Relaxed);
        (self.is_interesting)(job, case)
    }

    pub(crate) fn is_valid(&self, case: &Case) -> bool {
        match &self.validator {
            Some(options) => validate(&case.words, options).is_ok(),
            None => case.module().is_ok(),
        }
    }

    /// The cheap checks come first.
    fn try_group(&self, job: usize, batch: &Batch, group: usize) -> Option<Winner> {
        let Batch { base, pass, .. } = batch;
        let mut draft = Draft::new(base);
        batch.edits[batch.groups[group].clone()].iter().try_for_each(|edit| edit(&mut draft))?;
        let (case, module) = draft.finish(pass.leftovers, batch.numbering)?;
        let size = Size::of(&case, &module);
        let is_smaller = match pass.gain {
            Gain::Instructions => size.is_shorter_than(&base.size),
            Gain::Any => size < base.size,
            Gain::Ease => false,
        };
        let [before, after] = [&base.case, &case].map(|each| Effort::of(each, self.on_device));
        let is_better = (is_smaller && after <= before) || (self.on_device && after < before);
        let hash = is_better.then(|| hash(&case))?;
        let rejected = || self.rejected.lock().unwrap_or_else(PoisonError::into_inner);
        let keeps_rules = || base.broken_rules.admit(&case, &module);
        if rejected().contains(&hash) || self.validator.is_some() && !keeps_rules() {
            return None;
        }
        let keeps_script = || !self.on_device || !base.has_script() || case.to_amber().is_ok();
        if self.is_valid(&case) && keeps_script() && self.test(job, &case) {
            return Some((group, case, module));
        }
        rejected().insert(hash);
        None
    }
}

fn hash(case: &Case) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&case.words, &case.pipelines, &case.inputs, case.expectations.len()).hash(&mut hasher);
    hasher.finish()
}

struct SharedBatch {
    batch: Batch,
    next_group: AtomicUsize,
    /// No group from this one on can win any more.
    end: AtomicUsize,
}

impl SharedBatch {
    fn run(&self, tester: &Tester, job: usize) -> Option<Winner> {
        loop {
            let group = self.next_group.fetch_add(1, Relaxed);
            if group >= self.end.load(Relaxed) || tester.is_stopped() {
                return None;
            }
            if let Some(winner) = tester.try_group(job, &self.batch, group) {
                self.end.fetch_min(group, Relaxed);
                return Some(winner);
            }
        }
    }
}

/// The calling thread is job 0. The others last for the whole reduction, since a predicate may tie
/// a process to its thread.
pub(crate) struct Jobs<'j> {
    pub tester: &'j Tester<'j>,
    others: Vec<Sender<(Arc<SharedBatch>, Sender<Winner>)>>,
}

impl<'j> Jobs<'j> {
    pub(crate) fn new(scope: &'j Scope<'j, '_>, tester: &'j Tester<'j>, jobs: usize) -> Self {
        let spawn = |job| {
            let (sender, batches) = channel::<(Arc<SharedBatch>, Sender<Winner>)>();
            scope.spawn(move || {
                for (shared, results) in batches {
                    shared.run(tester, job).and_then(|winner| results.send(winner).ok());
                }
            });
            sender
        };
        Self { tester, others: (1..jobs).map(spawn).collect() }
    }

    /// The first candidate that is smaller, valid and interesting.
    pub(crate) fn first_winner(&self, batch: Batch) -> Option<Winner> {
        let count = batch.groups.len();
        let shared = Arc::new(SharedBatch { batch, next_group: 0.into(), end: count.into() });
        let (results, winners) = channel();
        for other in self.others.iter().take(count.saturating_sub(1)) {
            // A job is gone only if the predicate panicked, which the scope passes on.
            other.send((shared.clone(), results.clone())).ok();
        }
        drop(results);
        let own = shared.run(self.tester, 0);
        winners.into_iter().chain(own).min_by_key(|winner| winner.0)
    }
}
