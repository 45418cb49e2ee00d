//! Holding disguises to their parents, for the test and the benchmark.

use spvhunt_case::{Case, FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_generator::generate_seeded;
use spvhunt_reference::predict;
use spvhunt_rewrite::Disguise;

pub(crate) fn generated(seed: u64, index: u64) -> Case {
    generate_seeded(seed, index, FeatureSet::ALL).case
}

pub(crate) fn disguise(parent: &Case, seed: u64) -> (Disguise, Case) {
    Disguise::draw(parent, seed, FeatureSet::ALL, &|number| Some(generated(9, number).words))
}

/// Whether the reference has a result for the parent. An error if the variant is not valid, or
/// if any output of it is allowed other values than the parent's.
pub(crate) fn compare(parent: &Case, variant: &Case) -> Result<bool, String> {
    validate(&variant.words, &ValidatorOptions::default()).map_err(|error| error.to_string())?;
    let outputs = |case: &Case| {
        let prediction = predict(case, &case.module().unwrap(), Rasteriser::Chained);
        prediction.map(|prediction| prediction.outputs().collect::<Vec<_>>())
    };
    let Ok(before) = outputs(parent) else { return Ok(false) };
    let after = outputs(variant).map_err(|stop| stop.to_string())?;
    match before.iter().zip(&after).find(|(old, new)| old != new) {
        Some((old, new)) => Err(format!("{}: {} became {}", old.0, old.2, new.2)),
        None if before.len() != after.len() => Err("the outputs are others".to_owned()),
        None => Ok(true),
    }
}

/// As [`compare`], and an error names the fewest transformations that still go wrong.
pub(crate) fn check(parent: &Case, disguise: &Disguise, variant: &Case) -> Result<bool, String> {
    compare(parent, variant).map_err(|mut error| {
        let mut least = disguise.clone();
        for index in (0..disguise.len()).rev() {
            let fewer = least.without(index..index + 1);
            if let Err(still) = compare(parent, &fewer.apply(parent)) {
                (least, error) = (fewer, still);
            }
        }
        format!("{:?}: {error}", least.names().collect::<Vec<_>>())
    })
}
