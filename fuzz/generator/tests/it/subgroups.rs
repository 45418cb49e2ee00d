//! A case's outputs depend neither on the size of its subgroups nor on who shares them.

use spvhunt_case::{
    Case, Feature, FeatureSet, Rasteriser, SubgroupSizes, ValidatorOptions, validate,
};
use spvhunt_generator::generate_seeded;
use spvhunt_reference::{Conditions, Spread, predict};

/// What is wrong with a case of dispatches, if anything.
fn flaw(case: &Case, turn: usize) -> Result<(), String> {
    validate(&case.words, &ValidatorOptions::default()).map_err(|error| error.to_string())?;
    let module = case.module().unwrap();
    let outputs = |size, spread| {
        let conditions = Conditions::from(Rasteriser::Device);
        let conditions = conditions.with_subgroups(SubgroupSizes::only(size), spread);
        let prediction = predict(case, &module, conditions)
            .map_err(|stop| format!("{size} {spread:?}: {stop}"))?;
        Ok::<Vec<_>, String>(prediction.outputs().collect())
    };
    let usual = outputs(32, Spread::Packed)?;
    for (&spread, size) in Spread::ALL.iter().zip([4, 8, 64, 16, 128].iter().cycle().skip(turn % 5))
    {
        let other = outputs(*size, spread)?;
        if let Some((usual, other)) = usual.iter().zip(&other).find(|(a, b)| a != b) {
            return Err(format!("{}: {}, but {size} {spread:?}: {}", usual.0, usual.2, other.2));
        } else if usual.len() != other.len() {
            return Err(format!("{size} {spread:?} writes other places"));
        }
    }
    Ok(())
}

/// `SPVHUNT_CASES` sets how many are drawn.
#[test]
fn subgroup_cases_are_common_and_hold_on_any_device() {
    let count = std::env::var("SPVHUNT_CASES").map_or(1000, |count| count.parse().unwrap());
    let (mut checked, mut flaws) = (0, Vec::new());
    for index in 0..count {
        let generated = generate_seeded(3, index, FeatureSet::ALL);
        let has = |feature| generated.features.contains(feature);
        if has(Feature::Subgroups)
            && !has(Feature::FragmentSubgroups)
            && !has(Feature::VertexSubgroups)
        {
            checked += 1;
            flaws.extend(flaw(&generated.case, index as usize).err().map(|flaw| (index, flaw)));
        }
    }
    println!("{checked} of {count} cases have subgroup operations, all in dispatches");
    // A few cases of any kind branch on a float that the reference finds inexact.
    let is_inexact = |flaw: &mut (_, String)| flaw.1.starts_with("32 Packed: no single execution");
    let inexact: Vec<_> = flaws.extract_if(.., is_inexact).collect();
    println!("{} of them have no single execution", inexact.len());
    assert!(inexact.len() as u64 * 100 <= checked, "{inexact:#?}");
    assert!(flaws.is_empty(), "{} flaws: {:#?}", flaws.len(), &flaws[..flaws.len().min(12)]);
    assert!(checked * 20 >= count);
}
