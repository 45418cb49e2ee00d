//! What naga says that it reads. What it refuses without saying so stays in, as findings.

use spvhunt_case::{Feature, FeatureSet};

pub(super) fn supported() -> FeatureSet {
    use Feature::*;
    // Its reader lacks the stage, the capability, the extension or the storage class.
    let declarations = [
        Tessellation,
        Geometry,
        Int8,
        Storage8,
        SmallPushConstants,
        PushConstantAggregates,
        Io16,
        Demote,
        Terminate,
        FloatControls,
        DotProducts,
        CullDistance,
        DynamicDescriptors,
        NonUniformDescriptors,
        ExtendedGather,
        InputAttachments,
        DrawParameters,
        InterpolateAt,
        TexelBuffers,
        ImageAtomics,
        NonSemanticInfo,
        MaximalReconvergence,
        SubgroupUniformControlFlow,
        SubgroupClusters,
        SubgroupRotation,
        DebugInfo,
        DeviceAddresses,
        VariablePointers,
        FullVariablePointers,
        FloatAtomicMinMax,
        FloatAtomics64,
        MemoryModel,
        WorkgroupLayout,
        FloatControls2,
    ];
    // It calls the instruction, the built-in, the type or the stride unsupported.
    let instructions = [
        DecorationGroups,
        GlobalLineInfo,
        LocalSizeId,
        SpecConstantOps,
        CopyLogical,
        ExtendedArithmetic,
        FrexpPointer,
        ModfPointer,
        PackDouble,
        Quantize,
        LodQueries,
        HelperInvocation,
        SamplePosition,
        LooseMatrixStrides,
        IoAggregates,
        SubgroupElection,
        SubgroupMasks,
    ];
    FeatureSet::ALL.without(declarations).without(instructions)
}
