//! Disguises of generated and stored cases.

mod support;

use spvhunt_case::{Feature, FeatureSet, coverage};
use spvhunt_rewrite::Disguise;
use std::collections::BTreeSet;
use support::{check, compare, disguise, generated};

#[test]
fn every_transformation_keeps_the_result_and_validity() {
    let mut unused: BTreeSet<_> = Disguise::all_names().collect();
    let parents = (0..300).map(|index| generated(3, index)).chain(spvhunt_corpus::seeds());
    let mut predicted = 0;
    for (seed, parent) in (0..).zip(parents) {
        let (disguise, variant) = disguise(&parent, seed);
        let checked = check(&parent, &disguise, &variant);
        predicted += usize::from(checked.unwrap_or_else(|error| panic!("{seed}: {error}")));
        unused.retain(|name| disguise.names().all(|used| used != *name));
    }
    assert!(unused.is_empty(), "never applied: {unused:?}");
    assert!(predicted > 280, "{predicted}");
}

#[test]
fn a_record_replays_and_any_part_of_it_keeps_the_result() {
    for seed in 0..40 {
        let parent = generated(4, seed);
        let (disguise, variant) = disguise(&parent, seed);
        assert_eq!(disguise.apply(&parent), variant);
        assert_ne!(variant.words, parent.words);
        assert_eq!(disguise.without(0..disguise.len()).apply(&parent), parent);
        compare(&parent, &disguise.without(0..disguise.len() / 2).apply(&parent)).unwrap();
        let other = generated(5, seed);
        compare(&other, &disguise.apply(&other)).unwrap();
    }
}

#[test]
fn a_disguise_brings_in_only_allowed_features() {
    let narrow = FeatureSet::ALL.without([Feature::Loops, Feature::Switch, Feature::Calls]);
    let reached = |allowed| -> BTreeSet<String> {
        let parents = (0..30).map(|seed| spvhunt_generator::generate_seeded(6, seed, narrow).case);
        let variants =
            (0..).zip(parents).map(|(seed, it)| Disguise::draw(&it, seed, allowed, &|_| None));
        variants.flat_map(|(_, variant)| coverage(&variant)).collect()
    };
    let (wide, narrow) = (reached(FeatureSet::ALL), reached(narrow));
    for start in ["LoopMerge", "Switch", "FunctionCall"] {
        assert!(wide.iter().any(|name| name.starts_with(start)), "{start}");
        assert!(!narrow.iter().any(|name| name.starts_with(start)), "{start}");
    }
}
