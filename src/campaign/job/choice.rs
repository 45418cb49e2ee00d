//! Choosing the case that a number stands for.

use crate::campaign::Campaign;
use crate::campaign::source::Origin;
use crate::campaign::steering::{CANDIDATES, UNSTEERED_PERIOD};
use crate::settle::lock;
use arbitrary::Unstructured;
use spvhunt_case::{Case, FeatureSet, coverage_hashes};
use spvhunt_generator::{Generated, generate};

pub(super) struct Choice<'a> {
    pub(super) case: Case,
    pub(super) coverage: Vec<u64>,
    /// These two are there if it was generated.
    pub(super) features: Option<FeatureSet>,
    pub(super) bytes: Option<Vec<u8>>,
    pub(super) origin: Origin<'a>,
}

impl From<Generated> for Choice<'_> {
    fn from(Generated { case, features, bytes, .. }: Generated) -> Self {
        let (coverage, origin) = (coverage_hashes(&case), Origin::default());
        Self { case, coverage, features: Some(features), bytes: Some(bytes), origin }
    }
}

impl<'a> Campaign<'a> {
    /// A stored case's variant, a mutant of a case that brought something new, or a new case.
    pub(super) fn choose(&self, subject: usize, number: u64, allowed: FeatureSet) -> Choice<'a> {
        let source = &self.sources[subject];
        let mutant = || lock(&self.state).searches[subject].feedback.mutant(number);
        let choice = if let Some((case, origin)) = source.stored(number, allowed) {
            Choice { coverage: coverage_hashes(&case), case, features: None, bytes: None, origin }
        } else if let Some(bytes) = mutant() {
            generate(&mut Unstructured::new(&bytes), allowed).into()
        } else {
            self.likely_to_change(subject, number, allowed)
        };
        choice.case.module().iter().for_each(|module| source.expressions.record(module));
        choice
    }

    /// The case with this number, or one that the variant under test is likelier to change.
    fn likely_to_change(&self, subject: usize, number: u64, allowed: FeatureSet) -> Choice<'a> {
        let candidate = |turn| Choice::from(self.sources[subject].generated(number, turn, allowed));
        let may_steer = self.plan.adapts && !number.is_multiple_of(UNSTEERED_PERIOD);
        if !may_steer || !lock(&self.state).searches[subject].steering.is_useful() {
            return candidate(0);
        }
        let score =
            |choice: &Choice| lock(&self.state).searches[subject].steering.score(&choice.coverage);
        let scored = (0..CANDIDATES).rev().map(candidate).map(|choice| (score(&choice), choice));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is at least one").1
    }
}
