//! Learning which features keep causing one failure, so that it stops hiding those behind it.

use spvhunt_case::{Feature, FeatureSet};
use spvhunt_checker::Kind;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

const WINDOW: usize = 2000;
const REVIEW_PERIOD: u64 = 50;
const MIN_HITS: usize = 6;
/// A feature is avoided only if it fails this often, and this many times more than cases without it.
const MIN_FAILURE_RATE: f64 = 0.15;
const MIN_RISK_RATIO: f64 = 2.0;
/// Standard deviations between the two rates; many features are tried, so the bar is high.
const MIN_SIGNIFICANCE: f64 = 4.5;
/// The share of the cases that draw an avoided feature which may still fail from it.
const TOLERATED_RATE: f64 = 0.01;
/// A hang costs the time of hundreds of cases, so it counts this many times against those rates.
const HANG_WEIGHT: f64 = 20.0;
const MIN_HANGS: usize = 3;

/// The kind and the signature of a failure, or no kind and why a case is unsupported.
pub(super) type Symptom = (Option<Kind>, String);

#[derive(Default)]
pub(super) struct Avoidance {
    /// The features and failure signatures of the latest cases that used no avoided feature.
    samples: VecDeque<(FeatureSet, Vec<Symptom>)>,
    recorded: u64,
    /// How likely each avoided feature is to be allowed in a case.
    avoided: BTreeMap<Feature, f64>,
}

impl Avoidance {
    pub(super) fn resuming(avoided: BTreeMap<Feature, f64>) -> Self {
        Self { avoided, ..Self::default() }
    }

    pub(super) fn avoided(&self) -> &BTreeMap<Feature, f64> {
        &self.avoided
    }

    pub(super) fn allowed(&self, supported: FeatureSet, number: u64) -> FeatureSet {
        let mut random = fastrand::Rng::with_seed(number);
        let withheld = self.avoided.iter().filter(|(_, chance)| random.f64() >= **chance);
        supported.without(withheld.map(|(&feature, _)| feature))
    }

    /// Takes in one case, and gives the features that are avoided from now on, with their symptoms.
    pub(super) fn record(
        &mut self,
        features: FeatureSet,
        signatures: Vec<Symptom>,
    ) -> Vec<(Feature, String)> {
        if self.avoided.keys().all(|&feature| !features.contains(feature)) {
            self.samples.push_back((features, signatures));
            self.samples.drain(..self.samples.len().saturating_sub(WINDOW));
        }
        self.recorded += 1;
        let mut learnt = Vec::new();
        while self.recorded.is_multiple_of(REVIEW_PERIOD)
            && let Some(suspect) = self.worst_suspect()
        {
            self.avoided.insert(suspect.feature, TOLERATED_RATE / suspect.rate);
            self.samples.retain(|(features, _)| !features.contains(suspect.feature));
            learnt.push((suspect.feature, suspect.signature));
        }
        learnt
    }

    fn worst_suspect(&self) -> Option<Suspect> {
        let signatures: BTreeSet<_> =
            self.samples.iter().flat_map(|(_, failures)| failures).collect();
        if signatures.is_empty() {
            return None;
        }
        let uses = count_uses(self.samples.iter().map(|(features, _)| *features));
        let suspects = signatures.into_iter().flat_map(|signature| {
            let hits = || self.samples.iter().filter(|(_, failures)| failures.contains(signature));
            let totals = (hits().count(), self.samples.len());
            let counts = count_uses(hits().map(|(features, _)| *features)).into_iter();
            let uses = &uses;
            counts.filter_map(move |(feature, hits)| {
                Suspect::of(feature, signature, (hits, uses[&feature]), totals)
            })
        });
        suspects.max_by(|a, b| a.significance.total_cmp(&b.significance))
    }
}

/// Stages are left out, since avoiding one would lose far more than it gains.
fn count_uses(cases: impl Iterator<Item = FeatureSet>) -> BTreeMap<Feature, usize> {
    use Feature::{Compute, Fragment, Vertex};
    let mut counts = BTreeMap::new();
    for feature in cases.flat_map(|features| features.without([Vertex, Fragment, Compute]).iter()) {
        *counts.entry(feature).or_default() += 1;
    }
    counts
}

struct Suspect {
    feature: Feature,
    signature: String,
    rate: f64,
    significance: f64,
}

impl Suspect {
    /// A two-proportion test. Each pair is (cases with the failure, cases): with the feature, and all.
    fn of(
        feature: Feature,
        (kind, signature): &Symptom,
        with: (usize, usize),
        all: (usize, usize),
    ) -> Option<Self> {
        let share = |(hits, cases): (usize, usize)| hits as f64 / cases as f64;
        let without = (all.0 - with.0, all.1 - with.1);
        let (rate, base_rate, pooled) = (share(with), share(without), share(all));
        let variance = pooled * (1.0 - pooled) * (1.0 / with.1 as f64 + 1.0 / without.1 as f64);
        let significance = (rate - base_rate) / variance.sqrt();
        let (min_hits, weight) =
            if *kind == Some(Kind::Hang) { (MIN_HANGS, HANG_WEIGHT) } else { (MIN_HITS, 1.0) };
        let is_guilty = with.0 >= min_hits
            && rate * weight >= MIN_FAILURE_RATE
            && rate >= MIN_RISK_RATIO * base_rate
            && significance >= MIN_SIGNIFICANCE;
        let (signature, rate) = (signature.to_owned(), rate * weight);
        is_guilty.then_some(Self { feature, signature, rate, significance })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_hang_is_avoided_where_a_crash_as_rare_is_not() {
        let learns = |kind: Kind| {
            let mut avoidance = Avoidance::default();
            for number in 0..1000 {
                let features = (number % 10 == 0).then_some(Feature::Float64).into_iter().collect();
                let failure = (number % 200 == 0).then(|| (Some(kind), String::new()));
                avoidance.record(features, failure.into_iter().collect());
            }
            avoidance.avoided.contains_key(&Feature::Float64)
        };
        assert!(learns(Kind::Hang) && !learns(Kind::Crash));
    }

    #[test]
    fn both_causes_of_one_symptom_are_found_and_nothing_else() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut avoidance = Avoidance::default();
        let causes = [Feature::Float64, Feature::CombinedSamplers];
        let mut late_failures = 0;
        for number in 0..1500 {
            let allowed = avoidance.allowed(FeatureSet::ALL, number);
            let features: FeatureSet = allowed.iter().filter(|_| random.u8(..4) == 0).collect();
            let fails = causes.iter().any(|&cause| features.contains(cause));
            late_failures += usize::from(fails && number >= 500);
            avoidance.record(features, fails.then(|| (None, String::new())).into_iter().collect());
        }
        assert_eq!(avoidance.avoided.into_keys().collect::<Vec<_>>(), causes);
        assert!((1..50).contains(&late_failures), "{late_failures}");
    }
}
