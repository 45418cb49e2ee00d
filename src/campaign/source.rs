//! Where a subject's cases come from: the generator, the user's shaders and the built-in seeds.

use super::Plan;
use spvhunt_case::{Case, FeatureSet};
use spvhunt_generator::{generate_seeded, mutate};

/// One case in this many is a mutant of a built-in seed.
const SEED_PERIOD: u64 = 64;

pub(super) struct Source<'a> {
    seed: u64,
    pub(super) supported: FeatureSet,
    corpus: &'a [Case],
    built_in: Vec<Case>,
}

impl<'a> Source<'a> {
    pub(super) fn new(plan: &'a Plan, seed: u64, supported: FeatureSet) -> Self {
        // Seeds may use more than they declare, so they suit only a subject that takes everything.
        let wants_seeds = plan.adapts && supported == FeatureSet::ALL;
        let built_in = if wants_seeds { spvhunt_corpus::seeds() } else { Vec::new() };
        Self { seed, supported, corpus: &plan.corpus, built_in }
    }

    /// Another generated case that could stand in for the one with this number.
    pub(super) fn alternative(
        &self,
        number: u64,
        turn: u64,
        allowed: FeatureSet,
    ) -> (Case, Option<FeatureSet>) {
        let generated = generate_seeded(self.seed ^ (turn << 48), number, allowed);
        (generated.case, Some(generated.features))
    }

    /// The case with this number, and its features if it was generated.
    pub(super) fn case(&self, number: u64, allowed: FeatureSet) -> (Case, Option<FeatureSet>) {
        let mutant = |cases: &[Case], turn: u64| {
            let parent = &cases[(turn % cases.len() as u64) as usize];
            mutate(parent, self.seed.rotate_left(32) ^ number, allowed)
        };
        if !self.corpus.is_empty() && number.is_multiple_of(2) {
            let unchanged = self.corpus.get((number / 2) as usize).cloned();
            return (unchanged.unwrap_or_else(|| mutant(self.corpus, number / 2)), None);
        }
        if !self.built_in.is_empty() && number % SEED_PERIOD == SEED_PERIOD - 1 {
            return (mutant(&self.built_in, number / SEED_PERIOD), None);
        }
        let generated = generate_seeded(self.seed, number, allowed);
        (generated.case, Some(generated.features))
    }
}
