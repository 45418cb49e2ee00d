//! Choosing cases that the one variant under test does something with.

use std::collections::HashMap;

/// Generating a case costs far less than checking it, so each is the best of this many.
pub(super) const CANDIDATES: u64 = 24;
/// One case in this many is taken as it comes, so that other ways in are still found.
pub(super) const UNSTEERED_PERIOD: u64 = 8;
/// A feature is judged as if it had been in this many more cases that did not change.
const DOUBT: f64 = 3.0;
/// A case is judged by its best features, this many.
const TELLING: usize = 4;

#[derive(Default)]
pub(super) struct Steering {
    /// By coverage feature: the cases that had it, and those of them that the subject changed.
    counts: HashMap<u64, (u32, u32)>,
    changed: u64,
    unchanged: u64,
}

impl Steering {
    pub(super) fn record(&mut self, coverage: &[u64], changed: bool) {
        *if changed { &mut self.changed } else { &mut self.unchanged } += 1;
        for &feature in coverage {
            let (cases, hits) = self.counts.entry(feature).or_default();
            (*cases, *hits) = (*cases + 1, *hits + u32::from(changed));
        }
    }

    /// `None` for a subject that writes no module.
    pub(super) fn changed(&self) -> Option<u64> {
        (self.changed + self.unchanged > 0).then_some(self.changed)
    }

    /// Whether there is something to learn from, and much to gain.
    pub(super) fn is_useful(&self) -> bool {
        self.changed > 0 && self.unchanged * 4 > self.changed
    }

    /// Higher for a case that the subject is likelier to change.
    pub(super) fn score(&self, coverage: &[u64]) -> f64 {
        let counts = coverage.iter().filter_map(|feature| self.counts.get(feature));
        let mut rates = Vec::from_iter(
            counts.map(|&(cases, hits)| f64::from(hits) / (f64::from(cases) + DOUBT)),
        );
        rates.sort_unstable_by(|a, b| b.total_cmp(a));
        rates.iter().take(TELLING).sum()
    }
}
