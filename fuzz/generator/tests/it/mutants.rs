//! Mutants of generated cases, and of the modules in the folder that `SPVHUNT_MODULES` names.

use spvhunt_case::{Case, Feature, FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_generator::{generate_seeded, mutate};
use spvhunt_reference::predict;
use std::path::PathBuf;

fn is_valid(case: &Case) -> Result<(), String> {
    validate(&case.words, &ValidatorOptions::default()).map_err(|error| error.to_string())
}

#[test]
fn mutants_of_mutants_stay_valid_and_well_defined() {
    let (mut changed, mut stops) = (0, Vec::new());
    for index in 0..100 {
        let mut case = generate_seeded(7, index, FeatureSet::ALL).case;
        for generation in 0..3 {
            let mutant = mutate(&case, index * 3 + generation, FeatureSet::ALL);
            assert_eq!(is_valid(&mutant), Ok(()), "case {index}, generation {generation}");
            changed += usize::from(mutant.words != case.words);
            case = mutant;
        }
        stops.extend(predict(&case, &case.module().unwrap(), Rasteriser::Chained).err());
    }
    assert!(changed >= 290, "{changed}");
    assert!(stops.len() <= 2, "{stops:#?}");
}

#[test]
fn a_seed_fixes_the_mutant_and_features_bound_it() {
    let narrow = FeatureSet::ALL.without([Feature::ControlHints, Feature::SeveralEntryPoints]);
    let case = Case::load(
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases/frexp-dvec4.spvasm").as_ref(),
    )
    .unwrap();
    let most_entry_points = |allowed| {
        let mutants = (0..60).map(|seed| mutate(&case, seed, allowed).module().unwrap());
        mutants.map(|module| module.entry_points.len()).max().unwrap()
    };
    assert!(most_entry_points(FeatureSet::ALL) > 1);
    assert_eq!(most_entry_points(narrow), 1);
    assert_eq!(mutate(&case, 5, FeatureSet::ALL), mutate(&case, 5, FeatureSet::ALL));
}

#[test]
fn mutants_of_stored_modules_stay_valid() {
    let own = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases");
    let mut pending = Vec::from_iter(std::env::var_os("SPVHUNT_MODULES").map(PathBuf::from));
    pending.push(own);
    let mut failures = Vec::new();
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        let Some(case) = Case::load(&path).ok().filter(|case| is_valid(case).is_ok()) else {
            continue;
        };
        let errors =
            (0..20).filter_map(|seed| is_valid(&mutate(&case, seed, FeatureSet::ALL)).err());
        failures.extend(errors.take(1).map(|error| format!("{}: {error}", path.display())));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
