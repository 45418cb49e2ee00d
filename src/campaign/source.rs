//! Where a subject's cases come from: the generator, the user's shaders and the built-in seeds.

use super::{Plan, Shader};
use spvhunt_case::{Case, FeatureSet};
use spvhunt_generator::{ExpressionCoverage, Generated, generate_seeded, generate_steered, mutate};
use spvhunt_rewrite::Disguise;
use spvhunt_triage::Lineage;

/// One case in this many comes from a built-in seed.
const SEED_PERIOD: u64 = 64;
/// One variant in this many is a disguise of a mutant, and not of the user's shader itself.
const MUTANT_PERIOD: u64 = 4;
/// In words. A disguise's record holds its donors whole.
const LARGEST_DONOR: usize = 20_000;

/// What a case was made from. A generated one has neither.
#[derive(Default)]
pub(super) struct Origin<'a> {
    pub(super) shader: Option<&'a Shader>,
    pub(super) lineage: Option<Lineage>,
}

pub(super) struct Source<'a> {
    seed: u64,
    pub(super) supported: FeatureSet,
    corpus: &'a [Shader],
    built_in: Vec<Case>,
    /// Those that the subject has been given in this run.
    pub(super) expressions: ExpressionCoverage,
    steers: bool,
}

impl<'a> Source<'a> {
    pub(super) fn new(plan: &'a Plan, seed: u64, supported: FeatureSet) -> Self {
        // Seeds may use more than they declare, so they suit only a subject that takes everything.
        let wants_seeds = plan.adapts && supported == FeatureSet::ALL;
        let built_in = if wants_seeds { spvhunt_corpus::seeds() } else { Vec::new() };
        let (expressions, steers) = (ExpressionCoverage::default(), plan.adapts);
        Self { seed, supported, corpus: &plan.corpus.shaders, built_in, expressions, steers }
    }

    /// The generated case with this number for `turn` 0, and others that could stand in for it.
    pub(super) fn generated(&self, number: u64, turn: u64, allowed: FeatureSet) -> Generated {
        let seed = self.seed ^ (turn << 48);
        match self.steers {
            true => generate_steered(seed, number, allowed, &self.expressions),
            false => generate_seeded(seed, number, allowed),
        }
    }

    /// The case with this number, if it comes from a stored one. Each shader of the corpus first
    /// runs as it is.
    pub(super) fn stored(&self, number: u64, allowed: FeatureSet) -> Option<(Case, Origin<'a>)> {
        let mut random = fastrand::Rng::with_seed(self.seed.rotate_left(32) ^ number);
        let count = self.corpus.len() as u64;
        let (parent, shader) = if number < count {
            let shader = &self.corpus[number as usize];
            return Some((shader.case.clone(), Origin { shader: Some(shader), lineage: None }));
        } else if count > 0 && number.is_multiple_of(2) {
            let shader = &self.corpus[(number / 2 % count) as usize];
            (shader.parent(number / 2 / count), Some(shader))
        } else if !self.built_in.is_empty() && number % SEED_PERIOD == SEED_PERIOD - 1 {
            (&self.built_in[(number / SEED_PERIOD) as usize % self.built_in.len()], None)
        } else {
            return None;
        };
        let parent = match shader.is_none() || random.u64(..MUTANT_PERIOD) == 0 {
            true => mutate(parent, random.u64(..), allowed),
            false => parent.clone(),
        };
        let donor = |number| Some(self.donor(number, allowed));
        let (disguise, case) = Disguise::draw(&parent, random.u64(..), allowed, &donor);
        Some((case, Origin { shader, lineage: Some(Lineage::new(parent, disguise)) }))
    }

    /// A shader of the corpus half of the time, else a generated one.
    fn donor(&self, number: u64, allowed: FeatureSet) -> Vec<u32> {
        let chosen = number.checked_rem(2 * self.corpus.len() as u64);
        let words = chosen.and_then(|at| self.corpus.get(at as usize)).map(|it| &it.case.words);
        match words.filter(|words| words.len() <= LARGEST_DONOR) {
            Some(words) => words.clone(),
            None => generate_seeded(self.seed, number, allowed).case.words,
        }
    }
}
