use crate::shader::run;
use spvhunt_case::{Case, FeatureSet, Rasteriser};
use spvhunt_reference::predict;

pub(crate) fn cases(count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|index| spvhunt_generator::generate_seeded(7, index, FeatureSet::ALL).case)
}

#[test]
fn generated_cases_are_well_defined_and_mostly_known() {
    let (mut stopped, mut known, mut all) = (0, 0, 0);
    for case in cases(300) {
        let Ok(prediction) = run(&case) else {
            stopped += 1;
            continue;
        };
        let comparison = prediction.compare_translation(&prediction);
        assert!(comparison.mismatches.is_empty(), "{}", comparison.mismatches[0]);
        (known, all) = (known + comparison.compared, all + prediction.outputs().count());
    }
    assert!(stopped <= 3 && known * 10 >= all * 9, "{stopped} stopped, {known} of {all} known");
}

#[test]
fn damaged_modules_never_panic() {
    let (mut random, mut ran) = (fastrand::Rng::with_seed(1), 0);
    for case in cases(100) {
        for round in 0..20 {
            let mut words = case.words.clone();
            for _ in 0..3 {
                let (at, other) = (random.usize(5..words.len()), random.usize(5..words.len()));
                if words[at] < 1 << 16 && words[other] < 1 << 16 {
                    words[at] = words[other];
                }
            }
            if let Ok(module) = spvhunt_spirv::decode(&words) {
                let rasteriser = [Rasteriser::Chained, Rasteriser::Device][round % 2];
                ran += usize::from(predict(&case, &module, rasteriser).is_ok_and(|prediction| {
                    prediction.expectations().len() <= prediction.outputs().count()
                }));
            }
        }
    }
    assert!(ran > 100, "{ran}");
}
