//! Each cure on generated cases.

use spvhunt_case::{Case, FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_reference::{Prediction, predict};
use spvhunt_rewrite::Cure;

/// How many cases each cure must change, of at most how many.
const WANTED: usize = 8;
const CASES: u64 = 1000;

fn prediction(case: &Case) -> Option<Prediction> {
    predict(case, &case.module().unwrap(), Rasteriser::Chained).ok()
}

fn assert_same_meaning(before: &Case, after: &Case, what: &str) {
    if let Err(error) = validate(&after.words, &ValidatorOptions::default()) {
        panic!("{what}: {error}");
    }
    let outputs = |case| prediction(case).map(|all| all.outputs().collect::<Vec<_>>());
    assert_eq!(outputs(before), outputs(after), "{what}");
}

#[test]
fn a_cure_keeps_the_meaning_and_leaves_nothing_to_cure() {
    let mut wanted: Vec<_> = Cure::ALL.iter().map(|cure| (cure, WANTED)).collect();
    for index in 0..CASES {
        wanted.retain(|&(_, left)| left > 0);
        if wanted.is_empty() {
            break;
        }
        let case = spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL).case;
        for (cure, left) in &mut wanted {
            let Some(cured) = cure.apply(&case) else { continue };
            *left -= 1;
            let what = format!("{} on case {index}", cure.name);
            assert_same_meaning(&case, &cured, &what);
            assert!(cure.apply(&cured).is_none(), "{what} leaves its trigger");
            if let Some(placebo) = cure.placebo(&case) {
                assert_same_meaning(&case, &placebo, &format!("the placebo of {what}"));
                assert!(cure.apply(&placebo).is_some(), "the placebo of {what} cures");
            }
        }
    }
    let idle: Vec<_> = wanted.iter().filter(|row| row.1 == WANTED).map(|row| row.0.name).collect();
    assert!(idle.is_empty(), "never applied: {idle:?}");
}

#[test]
fn all_cures_in_turn_keep_the_meaning() {
    for index in 0..60 {
        let case = spvhunt_generator::generate_seeded(2, index, FeatureSet::ALL).case;
        let cured =
            Cure::ALL.iter().fold(case.clone(), |now, cure| cure.apply(&now).unwrap_or(now));
        assert_same_meaning(&case, &cured, &format!("case {index}"));
    }
}
