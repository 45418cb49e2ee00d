mod bytes;
mod census;
mod expressions;
mod features;
mod mutants;
mod reach;
mod subgroups;

use spvhunt_case::{Case, Rasteriser, ValidatorOptions, validate};
use spvhunt_reference::{Stop, predict};

/// What is wrong with a case, if it is invalid, undefined or endless.
fn flaw(case: &Case) -> Option<String> {
    if let Err(error) = validate(&case.words, &ValidatorOptions::default()) {
        return Some(error.to_string());
    }
    let stop = predict(case, &case.module().unwrap(), Rasteriser::Chained).err()?;
    (!matches!(stop, Stop::Indeterminate(_))).then(|| stop.to_string())
}
