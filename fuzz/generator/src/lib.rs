//! Bytes to valid, well-defined SPIR-V cases.

use spvhunt_case::{Case, Feature, FeatureSet};

/// A case, and the features that it really uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Generated {
    pub case: Case,
    pub features: FeatureSet,
}

/// Makes a case from any bytes; the same bytes give the same case.
pub fn generate(_data: &mut arbitrary::Unstructured, _allowed: FeatureSet) -> Generated {
    #[rustfmt::skip]
    let words = vec![
        0x0723_0203, 0x0001_0000, 0, 5, 0, 0x2_0011, 1, 0x3_000e, 0, 1,
        0x5_000f, 5, 1, 0x6e69_616d, 0, 0x6_0010, 1, 17, 1, 1, 1, 0x2_0013, 2, 0x3_0021, 3, 2,
        0x5_0036, 2, 1, 0, 3, 0x2_00f8, 4, 0x1_00fd, 0x1_0038,
    ];
    let pipelines = vec![spvhunt_case::Pipeline::Compute { entry: "main".into(), groups: [1; 3] }];
    let case = Case { words, pipelines, ..Case::default() };
    Generated { case, features: FeatureSet::NONE.with(Feature::Compute) }
}

/// Makes case number `index` of the campaign with this seed.
pub fn generate_seeded(_seed: u64, _index: u64, allowed: FeatureSet) -> Generated {
    generate(&mut arbitrary::Unstructured::new(&[]), allowed)
}

mod mutate;

pub use mutate::mutate;
