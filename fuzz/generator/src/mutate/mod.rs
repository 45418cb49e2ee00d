//! Changes to any valid module that keep it valid.

use spvhunt_case::{Case, FeatureSet};

/// A variant of `case` that needs no feature beyond its own and `allowed`. One seed gives one result.
pub fn mutate(case: &Case, _seed: u64, _allowed: FeatureSet) -> Case {
    case.clone()
}
