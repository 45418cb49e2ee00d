//! The cargo-fuzz targets that generate their cases. Triage reads their artifacts by this table too.

use spvhunt_case::{Feature, FeatureSet};

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FuzzTarget {
    pub name: &'static str,
    pub subject: &'static str,
    /// The features that it uses; all of the subject's if there are none.
    only: &'static [Feature],
    /// It runs the variants whose names start with one of these; every one if there are none.
    variants: &'static [&'static str],
}

const FREXP_FEATURES: &[Feature] = {
    use Feature::*;
    &[
        Compute,
        Fragment,
        Float16,
        Float64,
        Int8,
        Int16,
        Int64,
        Storage16,
        LocalVariables,
        FrexpStruct,
        FrexpPointer,
        ModfStruct,
        ModfPointer,
        Ldexp,
    ]
};

impl FuzzTarget {
    pub const ALL: &[Self] = &[
        Self { name: "multi_stage", subject: "compiler", only: &[], variants: &[] },
        Self { name: "differential", subject: "compiler", only: &[], variants: &["jit"] },
        Self { name: "frexp", subject: "compiler", only: FREXP_FEATURES, variants: &[] },
        Self { name: "llvm_select", subject: "compiler", only: &[], variants: &["gfx"] },
        Self {
            name: "naga",
            subject: "naga",
            only: &[],
            variants: &["spv", "wgsl", "glsl-out", "hlsl", "msl"],
        },
    ];

    /// What the generator may use, out of what the subject supports.
    pub fn features(&self, supported: FeatureSet) -> FeatureSet {
        match self.only {
            [] => supported,
            only => supported.intersection(only.iter().copied().collect()),
        }
    }

    pub(crate) fn runs(&self, variant: &str) -> bool {
        self.variants.is_empty() || self.variants.iter().any(|start| variant.starts_with(start))
    }
}
