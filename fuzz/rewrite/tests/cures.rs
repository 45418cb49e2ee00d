//! Each cure on the stored regressions and on generated cases.

use spvhunt_case::{Case, FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_reference::{Prediction, predict};
use spvhunt_rewrite::Cure;

/// A cure is tried until it has changed this many cases, or they run out.
const WANTED: usize = 8;
const CASES: u64 = 400;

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
    let stored =
        spvhunt_corpus::regressions().into_iter().map(|(name, case)| (name.to_owned(), case));
    let generate = |index| spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL).case;
    let generated = (0..CASES).map(|index| (format!("case {index}"), generate(index)));
    for (name, case) in generated.chain(stored) {
        wanted.retain(|&(_, left)| left > 0);
        for (cure, left) in &mut wanted {
            let Some(cured) = cure.apply(&case) else { continue };
            *left -= 1;
            let what = format!("{} on {name}", cure.name);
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
