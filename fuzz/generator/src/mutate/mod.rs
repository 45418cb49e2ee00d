//! Changes to what any valid module computes or declares, which keep it valid. A new one is a
//! function and a row of `MUTATORS`. Changes that keep the meaning are `spvhunt-rewrite`'s disguises.

mod declarations;
mod mutant;
mod steering;
mod values;

use mutant::Mutant;
use spvhunt_case::{Case, Feature, FeatureSet};

const MOST_MUTATIONS: usize = 8;
const TRIES_PER_MUTATION: usize = 8;

/// `None` if the place that it drew does not suit it; it has then changed nothing that runs.
type Mutator = fn(&mut Mutant) -> Option<()>;

/// Each with the features that it brings in.
const MUTATORS: &[(Mutator, &[Feature])] = &[
    (values::swap_operand, &[]),
    (values::swap_opcode, &[]),
    (values::use_boundary_constant, &[]),
    (values::combine_operand, &[]),
    (declarations::change_hint, &[Feature::ControlHints]),
    (declarations::duplicate_entry_point, &[Feature::SeveralEntryPoints]),
];

/// A variant of `case` that needs no feature beyond its own and `allowed`. One seed gives one result.
///
/// A valid module stays valid. Values that steer a branch or an address are never changed, so a case
/// that ends and stays in bounds still does. The variant has no expectations.
pub fn mutate(case: &Case, seed: u64, allowed: FeatureSet) -> Case {
    let Ok(module) = case.module() else { return case.clone() };
    let mut mutant = Mutant::new(module, case.pipelines.clone(), seed);
    let (wanted, unchanged) = (mutant.random.usize(1..=MOST_MUTATIONS), mutant.module.encode());
    // A mutation may put back what was there, and then further ones follow.
    for turn in 0..2 * MOST_MUTATIONS {
        if turn >= wanted && mutant.module.encode() != unchanged {
            break;
        }
        for _ in 0..TRIES_PER_MUTATION {
            let (mutator, needs) = MUTATORS[mutant.random.usize(..MUTATORS.len())];
            if needs.iter().all(|&need| allowed.contains(need)) && mutator(&mut mutant).is_some() {
                mutant.reindex();
                break;
            }
        }
    }
    let (words, inputs) = (mutant.module.encode(), case.inputs.clone());
    Case { words, pipelines: mutant.pipelines, inputs, expectations: Vec::new() }
}
