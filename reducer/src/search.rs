//! The order in which passes run, and how their edits are grouped.
//!
//! Tests are what takes the time. So a pass tries all its edits at once, then halves, then
//! quarters, and a candidate that is no smaller, was seen before or is invalid costs no test.

use crate::base::Base;
use crate::draft::Numbering;
use crate::passes::{COARSE, FINE, Gain, Grouping, Pass, RENUMBER};
use crate::reducer::Progress;
use crate::tester::{Batch, Jobs};
use rustc_hash::FxHashSet;
use spvhunt_case::Case;
use std::sync::Arc;

/// A larger module first gets only big groups of edits, from all the coarse passes in turn.
const SMALL_MODULE: usize = 80;

pub(crate) struct Search<'s> {
    pub jobs: Jobs<'s>,
    pub best: Arc<Base>,
    /// Set if ids do not matter, so that equal candidates hash alike.
    pub numbering: Option<Numbering>,
    pub on_best: &'s mut dyn FnMut(&Case, Progress),
    /// The passes that have tried everything on `best`.
    pub exhausted: FxHashSet<&'static str>,
}

impl Search<'_> {
    /// Runs until no pass can improve `best`.
    pub(crate) fn run(&mut self) {
        let mut most_groups = 2;
        while self.instructions() > SMALL_MODULE.max(most_groups) {
            if !self.shrinks_much(COARSE, most_groups) {
                most_groups *= 4;
            }
        }
        loop {
            while self.shrinks_much(COARSE, usize::MAX) {}
            // What a fine pass opens up, the coarse ones take with fewer tests.
            FINE.chunks(1).any(|pass| self.shrinks_much(pass, usize::MAX));
            let is_done = COARSE.iter().chain(FINE).all(|pass| self.exhausted.contains(pass.name));
            if self.jobs.tester.is_stopped() || is_done && !self.renumber() {
                return;
            }
        }
    }

    fn instructions(&self) -> usize {
        self.best.size.instructions
    }

    /// Whether the passes took off more than a tenth.
    fn shrinks_much(&mut self, passes: &'static [Pass], most_groups: usize) -> bool {
        let before = self.instructions();
        for pass in passes {
            if self.exhausted.contains(pass.name) || self.jobs.tester.is_stopped() {
                continue;
            }
            let size = self.best.size;
            if self.jobs.tester.on_device || !matches!(pass.gain, Gain::Ease) {
                self.run_pass(pass, most_groups);
            }
            if self.best.size == size && most_groups == usize::MAX {
                self.exhausted.insert(pass.name);
            }
        }
        self.instructions() * 10 < before * 9
    }

    fn run_pass(&mut self, pass: &'static Pass, most_groups: usize) {
        let mut length = match pass.grouping {
            Grouping::Halves => usize::MAX,
            Grouping::Singly => 1,
        };
        let mut start = 0;
        while !self.jobs.tester.is_stopped() {
            let edits = (pass.edits)(&self.best);
            let count = edits.len();
            length = length.min(count).max(1);
            if count.div_ceil(length) > most_groups {
                return;
            }
            let groups = (start..count).step_by(length).map(|at| at..count.min(at + length));
            let (base, numbering) = (self.best.clone(), self.numbering);
            match self.attempt(Batch { base, pass, edits, groups: groups.collect(), numbering }) {
                // The edits are listed anew, and those that followed the winner move up.
                Some(group) => start += group * length,
                None if length == 1 => return,
                None => (start, length) = (0, length.div_ceil(2)),
            }
        }
    }

    fn renumber(&mut self) -> bool {
        let (base, edits) = (self.best.clone(), (RENUMBER.edits)(&self.best));
        let (groups, numbering) = (Vec::from([0..edits.len(); 1]), Some(Numbering::Rising));
        self.attempt(Batch { base, pass: &RENUMBER, edits, groups, numbering }).is_some()
    }

    /// Takes the first candidate that wins, and answers its group.
    fn attempt(&mut self, batch: Batch) -> Option<usize> {
        let pass = batch.pass.name;
        let (group, case, module) = self.jobs.first_winner(batch)?;
        self.best = Arc::new(Base::new(case, module));
        self.exhausted.clear();
        let (instructions, tests) = (self.instructions(), self.jobs.tester.tests());
        (self.on_best)(&self.best.case, Progress { pass, instructions, tests });
        Some(group)
    }
}
