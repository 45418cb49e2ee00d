//! The search for other inputs.

use spvhunt_case::{FeatureSet, Rasteriser};
use spvhunt_generator::generate_seeded;
use spvhunt_reference::{predict, search_inputs};

#[test]
fn every_set_is_well_defined_and_needs_no_new_code() {
    let (mut sets, mut novel) = (0, 0);
    for index in 0..150 {
        let case = generate_seeded(4, index, FeatureSet::ALL).case;
        let module = case.module().unwrap();
        for set in search_inputs(&case, &module, Rasteriser::Chained, 12) {
            assert_ne!(set.case, case);
            assert_eq!(set.case.words, case.words);
            assert_eq!(set.case.inputs.specialisation, case.inputs.specialisation);
            let again = predict(&set.case, &module, Rasteriser::Chained).unwrap();
            assert!(again.outputs().eq(set.prediction.outputs()), "case {index}");
            (sets, novel) = (sets + 1, novel + usize::from(set.is_novel));
        }
    }
    assert!(sets > 500 && novel > 100, "{sets} sets, {novel} of them novel");
}
