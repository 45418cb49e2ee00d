//! Choosing the cases that a slow oracle, such as LLVM's code generation, is spent on.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

/// One case in this many gets the slow oracles whatever it holds.
const SAMPLE_PERIOD: u64 = 50;
/// Novel cases get the slow oracles until those have taken this many times the quick ones' time.
const MAX_TIME_RATIO: f64 = 1.0;
/// Any case gets them while they have taken less than this.
const MIN_TIME_RATIO: f64 = 0.8;
const MAX_REMEMBERED: usize = 1 << 18;

#[derive(Default)]
pub(super) struct Novelty {
    /// Pairs of a coverage feature and a slow variant that has seen it.
    tried: HashSet<u64>,
    hasher: RandomState,
    offered: u64,
    quick_seconds: f64,
    slow_seconds: f64,
}

impl Novelty {
    /// The slow variants to run on a case whose quick ones took `seconds`.
    pub(super) fn choose(
        &mut self,
        features: &[u64],
        slow: &[String],
        seconds: f64,
    ) -> Vec<String> {
        self.quick_seconds += seconds;
        self.offered += 1;
        let is_sample = self.offered.is_multiple_of(SAMPLE_PERIOD);
        let has_spare_time = self.slow_seconds < self.quick_seconds * MIN_TIME_RATIO;
        // Even the sample gives way to a tool that is hundreds of times slower than the subject.
        let allowance = self.quick_seconds * MAX_TIME_RATIO * if is_sample { 1.25 } else { 1.0 };
        if self.slow_seconds > allowance {
            return Vec::new();
        }
        if self.tried.len() > MAX_REMEMBERED {
            self.tried.clear();
        }
        let chosen = slow.iter().filter(|variant| {
            let salt = self.hasher.hash_one(variant);
            let novel =
                features.iter().filter(|&&feature| self.tried.insert(feature ^ salt)).count();
            novel > 0 || is_sample || has_spare_time
        });
        chosen.cloned().collect()
    }

    pub(super) fn charge(&mut self, slow_seconds: f64) {
        self.slow_seconds += slow_seconds;
    }
}
