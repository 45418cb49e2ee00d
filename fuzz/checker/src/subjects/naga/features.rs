//! What naga says that it reads. What it refuses without saying so stays in, as findings.

use spvhunt_case::{Feature, FeatureSet};

pub(super) fn supported() -> FeatureSet {
    use Feature::*;
    FeatureSet::ALL.without([
        Tessellation,
        Geometry,
        Int8,
        Storage8,
        Io16,
        Demote,
        Terminate,
        FloatControls,
        TexelBuffers,
        DecorationGroups,
        SpecConstantOps,
        ExtendedArithmetic,
        DotProducts,
        FrexpPointer,
        ModfPointer,
        InterpolateAt,
    ])
}
