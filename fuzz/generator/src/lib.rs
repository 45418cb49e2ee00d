//! Bytes to valid, well-defined SPIR-V cases.
//!
//! Every case is valid, terminates and is free of undefined behaviour by construction; none is
//! made and then discarded. `docs/internals/generator.md` says how.
//!
//! ```
//! use spvhunt_case::{Feature, FeatureSet, ValidatorOptions, validate};
//! let allowed = FeatureSet::ALL.without([Feature::Float64]);
//! let generated = spvhunt_generator::generate_seeded(1, 0, allowed);
//! assert!(!generated.features.contains(Feature::Float64));
//! validate(&generated.case.words, &ValidatorOptions::default())?;
//! # Ok::<(), spvhunt_case::ToolError>(())
//! ```

mod control;
mod debug_info;
mod expression;
mod generator;
mod memory;
mod module;
mod mutate;
mod ops;
mod plan;
mod pointers;
mod script;
mod stage;
mod subgroups;
mod table;
mod values;

pub use expression::ExpressionCoverage;
pub use mutate::mutate;
pub use script::mutate_bytes;

use generator::Generator;
use script::Script;
use spvhunt_case::{Case, FeatureSet};

/// A case, and the features that it really uses.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Generated {
    pub case: Case,
    pub features: FeatureSet,
    /// The bytes from which [`generate`] makes the same case.
    pub bytes: Vec<u8>,
}

/// Makes a case from all the remaining bytes, whatever they are, with some of the `allowed`
/// features. The same bytes give the same case, and a small change gives a similar one.
///
/// Where `allowed` admits no pipeline, the case is a dispatch.
pub fn generate(data: &mut arbitrary::Unstructured, allowed: FeatureSet) -> Generated {
    let bytes = data.bytes(data.len()).expect("it has that many bytes");
    Generator::run(Script::read(bytes), allowed, None)
}

/// Makes case number `index` of the campaign with this seed.
pub fn generate_seeded(seed: u64, index: u64, allowed: FeatureSet) -> Generated {
    Generator::run(Script::seeded(seed, index), allowed, None)
}

/// As [`generate_seeded`], with the expressions that `seen` has counted least.
pub fn generate_steered(
    seed: u64,
    index: u64,
    allowed: FeatureSet,
    seen: &ExpressionCoverage,
) -> Generated {
    Generator::run(Script::seeded(seed, index), allowed, Some(seen.clone()))
}
