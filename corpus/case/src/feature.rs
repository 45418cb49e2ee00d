//! The features that a subject may lack and that the generator can leave out.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spvhunt_spirv::Module;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Capability, ExecutionModel};
use strum::VariantArray;

/// Something that a compiler may lack or fail on. Users write these names in `spvhunt.toml`, so a
/// name never changes. Nor does a number, so a new feature takes the next free one.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Feature {
    Vertex,
    Tessellation,
    Geometry,
    Fragment,
    Compute,

    /// SPIR-V 1.4 and later.
    NewSpirv,
    /// More than one entry point in a module.
    SeveralEntryPoints,
    /// Entry points of different stages with one name.
    SharedEntryNames,
    /// Two entry points with one function.
    SharedEntryFunctions,
    /// Names that are not identifiers, or are keywords elsewhere.
    OddNames,
    /// OpLine and OpNoLine in functions.
    LineInfo,
    /// OpLine and OpNoLine among the types.
    GlobalLineInfo,
    /// Non-semantic instruction sets and OpNop.
    NonSemanticInfo,
    DecorationGroups,
    /// OpExecutionModeId, which needs maintenance4.
    LocalSizeId,
    WorkgroupSizeConstant,
    SpecConstants,
    SpecComposites,
    SpecConstantOps,
    /// Array lengths and workgroup sizes that are specialisation constants.
    SpecSizes,
    Undef,
    NullConstants,

    Int8,
    Int16,
    Int64,
    Float16,
    Float64,
    /// 8-bit values in buffers and push constants.
    Storage8,
    /// 16-bit values in buffers and push constants.
    Storage16,
    /// 16-bit stage inputs and outputs.
    Io16,
    /// 64-bit stage inputs and outputs.
    Io64,
    Matrices,
    Float16Matrices,
    /// Arrays and structs, other than blocks.
    Aggregates,

    UniformBuffers,
    PushConstants,
    /// 8 and 16-bit push constants.
    SmallPushConstants,
    /// Arrays and structs as push constants.
    PushConstantAggregates,
    RuntimeArrays,
    RowMajor,
    /// Array and matrix strides above the least that is allowed.
    PaddedLayout,
    /// Matrix strides other than the alignment of a column.
    LooseMatrixStrides,
    /// Vectors at the offsets that Vulkan 1.1's relaxed block layout allows.
    RelaxedLayout,
    /// Members that are not in the order of their offsets.
    UnorderedOffsets,
    /// Loads and stores of whole arrays and structs in buffers.
    AggregateAccess,
    CopyMemory,
    CopyLogical,
    LocalVariables,
    PrivateVariables,
    /// Variables with a constant initialiser.
    Initialisers,
    WorkgroupMemory,
    DynamicIndexing,
    /// Access chain indices that are not 32 bits wide.
    OddWidthIndices,
    /// OpCopyObject of a pointer.
    PointerCopies,
    DescriptorArrays,
    /// Descriptor arrays of buffers.
    BufferArrays,
    /// Descriptor array indices that are uniform but not constant.
    DynamicDescriptors,
    /// Descriptor array indices that differ between invocations.
    NonUniformDescriptors,
    /// Descriptor arrays with no length.
    RuntimeDescriptorArrays,
    /// Volatile, Aligned and Nontemporal accesses.
    MemoryOperands,
    /// Coherent, Restrict and Volatile buffers.
    MemoryDecorations,
    /// Buffer writes from graphics stages.
    GraphicsStores,
    Atomics,
    Atomics64,
    AtomicLoadStore,
    AtomicCompareExchange,
    /// Atomics that acquire and release.
    OrderedAtomics,
    Barriers,
    /// Dispatches of more than one invocation.
    SeveralInvocations,

    Selections,
    Loops,
    Switch,
    SwitchFallThrough,
    /// Switch labels that share a body.
    SharedCases,
    /// Selectors of other widths than 32.
    WideSwitch,
    ConditionalBackEdges,
    /// Branches inside a loop's continue construct.
    ContinueConstructs,
    /// Breaks and continues.
    EarlyExits,
    EarlyReturns,
    UnreachableBlocks,
    /// Selection, loop and function controls.
    ControlHints,
    BranchWeights,
    Calls,
    PointerParameters,
    /// Pointers to images and samplers as parameters.
    ImageParameters,
    /// Stage outputs written outside the entry point's own function.
    HelperIo,
    Kill,
    Terminate,
    Demote,

    /// Integer operands whose signedness is not the opcode's or the result's.
    MixedSignedness,
    /// NoSignedWrap and NoUnsignedWrap.
    WrapFlags,
    /// Shifts of integers that are not 32 bits wide, or by such amounts.
    OddWidthShifts,
    /// SRem and SMod by a negative number, whose result Vulkan leaves undefined.
    NegativeRemainders,
    /// Carries, borrows and wide products.
    ExtendedArithmetic,
    /// Integer dot products.
    DotProducts,
    BitFields,
    /// BitCount, BitReverse and the searches for a set bit.
    BitCounts,
    UnorderedCompares,
    /// LogicalAnd, LogicalOr and their kin on vectors.
    VectorLogic,
    /// IsNan and IsInf.
    FloatClasses,
    /// Denormal, infinite and NaN operands of frexp.
    SpecialFrexp,
    FloatRemainder,
    Transcendentals,
    /// Length, Cross, Reflect and their kin.
    Geometric,
    /// Those on scalars.
    ScalarGeometric,
    /// MatrixInverse and Determinant.
    MatrixInverse,
    /// NMin, NMax and NClamp.
    NanMinMax,
    FrexpStruct,
    FrexpPointer,
    ModfStruct,
    ModfPointer,
    Ldexp,
    Packing,
    PackDouble,
    Quantize,
    /// Bitcasts that change the number of components.
    ReshapingBitcasts,
    /// OpSelect with one condition for a whole composite.
    CompositeSelect,
    NoContraction,
    RelaxedPrecision,
    /// Any of the float control modes; alone, SignedZeroInfNanPreserve.
    FloatControls,
    DenormModes,
    RoundingModes,
    /// SignedZeroInfNanPreserve for 16 and 64 bits too, and likewise the two below.
    SpecialsAtAllWidths = 162,
    DenormModesAtAllWidths,
    RoundingModesAtAllWidths,
    Derivatives = 122,
    InterpolateAt,

    ClipDistance,
    CullDistance,
    /// PointSize written or read; after the vertex stage it is a device feature.
    PointSize,
    /// Built-ins in a gl_PerVertex block.
    PerVertexBlock,
    /// Variables and members that are declared and never used.
    UnusedInterface,
    /// Blocks of user variables.
    IoBlocks,
    /// Arrays, matrices and structs as stage inputs and outputs.
    IoAggregates,
    /// The Component decoration.
    Components,
    /// Outputs that lack the Flat decoration of the input that they feed.
    UndecoratedOutputs,
    /// The Invariant decoration.
    Invariant,
    /// The Sample decoration and SampleId.
    SampleShading,
    SamplePosition,
    DrawParameters,
    /// PrimitiveId and Layer as outputs of a geometry stage.
    GeometryBuiltIns,
    FragDepth,
    /// EarlyFragmentTests and DepthGreater.
    DepthModes,
    SampleMask,
    HelperInvocation,
    /// Loads from a stage's own outputs.
    OutputReads,
    /// Draws that start after the vertex stage.
    PartialPipelines,

    Images,
    CombinedSamplers,
    StorageImages,
    TexelBuffers,
    ImageQueries,
    LodQueries,
    /// Sampling an image of integers.
    IntegerSampling,
    ImageGather,
    /// Gathers with a computed offset, or with four offsets.
    ExtendedGather,
    DepthCompare,
    ProjectiveSampling,
    ImageOffsets,
    Images1d,
    CubeImages,
    CubeArrays,
    InputAttachments,
    MultisampledImages,
    ImageAtomics,

    /// Ballots, votes, broadcasts and shuffles, and the built-ins that count invocations.
    Subgroups = 165,
    /// Elect and AllEqual.
    SubgroupElection,
    /// The built-in masks, and the instructions that search and count a ballot.
    SubgroupMasks,
    /// Reductions and scans.
    SubgroupArithmetic,
    SubgroupClusters,
    /// ShuffleUp and ShuffleDown.
    SubgroupShifts,
    SubgroupRotation,
    SubgroupQuads,
    /// Subgroup operations on halves, and on integers that are not 32 bits wide.
    SubgroupExtendedTypes,
    SubgroupBarriers,
    /// Pipelines that require the least or the greatest subgroup size.
    SubgroupSizeControl,
    FragmentSubgroups,
    /// Subgroup operations in the stages before the rasteriser.
    VertexSubgroups,
    MaximalReconvergence,
    SubgroupUniformControlFlow,

    /// Pointers to PhysicalStorageBuffer.
    DeviceAddresses,
    /// Lists that are followed to a null address.
    NullAddresses,
    /// Selected, passed and stepped pointers into one storage buffer.
    VariablePointers,
    /// Those into workgroup memory, or into either of two buffers.
    FullVariablePointers,
    /// Atomic loads, stores and exchanges of 32-bit floats.
    FloatAtomics,
    FloatAtomicAdd,
    FloatAtomicMinMax,
    /// Atomic loads, stores, exchanges and sums of doubles.
    FloatAtomics64,
    /// The Vulkan memory model, with its operands and semantics.
    MemoryModel,
    /// Blocks in workgroup memory, which alias.
    WorkgroupLayout,
    /// FPFastMathDefault and FPFastMathMode.
    FloatControls2,
    /// NonSemantic.Shader.DebugInfo.100.
    DebugInfo,
    /// More live values than a GPU has registers.
    RegisterPressure,
}

/// Features that a module cannot use without declaring one of these capabilities.
const CAPABILITIES: &[(Capability, Feature)] = &[
    (Capability::Int8, Feature::Int8),
    (Capability::Int16, Feature::Int16),
    (Capability::Int64, Feature::Int64),
    (Capability::Float16, Feature::Float16),
    (Capability::Float64, Feature::Float64),
    (Capability::StorageBuffer8BitAccess, Feature::Storage8),
    (Capability::UniformAndStorageBuffer8BitAccess, Feature::Storage8),
    (Capability::StoragePushConstant8, Feature::Storage8),
    (Capability::StorageBuffer16BitAccess, Feature::Storage16),
    (Capability::UniformAndStorageBuffer16BitAccess, Feature::Storage16),
    (Capability::StoragePushConstant16, Feature::Storage16),
    (Capability::StorageInputOutput16, Feature::Io16),
    (Capability::ClipDistance, Feature::ClipDistance),
    (Capability::CullDistance, Feature::CullDistance),
    (Capability::DemoteToHelperInvocation, Feature::Demote),
    (Capability::DenormPreserve, Feature::FloatControls),
    (Capability::DenormFlushToZero, Feature::FloatControls),
    (Capability::SignedZeroInfNanPreserve, Feature::FloatControls),
    (Capability::RoundingModeRTE, Feature::FloatControls),
    (Capability::RoundingModeRTZ, Feature::FloatControls),
    (Capability::DenormPreserve, Feature::DenormModes),
    (Capability::DenormFlushToZero, Feature::DenormModes),
    (Capability::RoundingModeRTE, Feature::RoundingModes),
    (Capability::RoundingModeRTZ, Feature::RoundingModes),
    (Capability::Int64Atomics, Feature::Atomics64),
    (Capability::DotProduct, Feature::DotProducts),
    (Capability::SampleRateShading, Feature::SampleShading),
    (Capability::InterpolationFunction, Feature::InterpolateAt),
    (Capability::DrawParameters, Feature::DrawParameters),
    (Capability::SampledBuffer, Feature::TexelBuffers),
    (Capability::ImageBuffer, Feature::TexelBuffers),
    (Capability::GroupNonUniform, Feature::Subgroups),
    (Capability::GroupNonUniformArithmetic, Feature::SubgroupArithmetic),
    (Capability::GroupNonUniformClustered, Feature::SubgroupClusters),
    (Capability::GroupNonUniformShuffleRelative, Feature::SubgroupShifts),
    (Capability::GroupNonUniformRotateKHR, Feature::SubgroupRotation),
    (Capability::GroupNonUniformQuad, Feature::SubgroupQuads),
    (Capability::PhysicalStorageBufferAddresses, Feature::DeviceAddresses),
    (Capability::VariablePointersStorageBuffer, Feature::VariablePointers),
    (Capability::VariablePointers, Feature::FullVariablePointers),
    (Capability::AtomicFloat32AddEXT, Feature::FloatAtomicAdd),
    (Capability::AtomicFloat32MinMaxEXT, Feature::FloatAtomicMinMax),
    (Capability::AtomicFloat64AddEXT, Feature::FloatAtomics64),
    (Capability::VulkanMemoryModel, Feature::MemoryModel),
    (Capability::WorkgroupMemoryExplicitLayoutKHR, Feature::WorkgroupLayout),
    (Capability::FloatControls2, Feature::FloatControls2),
];

const WORDS: usize = Feature::VARIANTS.len().div_ceil(64);

/// A set of features, stored as a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet([u64; WORDS]);

impl FeatureSet {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = {
        let mut words = [u64::MAX; WORDS];
        words[WORDS - 1] >>= WORDS * 64 - Feature::VARIANTS.len();
        Self(words)
    };

    /// The features that a module's version, stages and capabilities show it to need.
    pub fn declared_by(module: &Module) -> Self {
        let needed = CAPABILITIES.iter().filter(|row| module.declares(row.0)).map(|row| row.1);
        let stages = module.entry_points.iter().filter_map(|entry| {
            let Operand::ExecutionModel(model) = entry.operands.first()? else { return None };
            match model {
                ExecutionModel::Vertex => Some(Feature::Vertex),
                ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
                    Some(Feature::Tessellation)
                }
                ExecutionModel::Geometry => Some(Feature::Geometry),
                ExecutionModel::Fragment => Some(Feature::Fragment),
                ExecutionModel::GLCompute => Some(Feature::Compute),
                _ => None,
            }
        });
        let version = (module.version() >= (1, 4)).then_some(Feature::NewSpirv);
        needed.chain(stages).chain(version).collect()
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as usize % 64) & 1 == 1
    }

    pub fn with(mut self, feature: Feature) -> Self {
        self.0[feature as usize / 64] |= 1 << (feature as usize % 64);
        self
    }

    pub fn without(self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.intersection(Self(Self::from_iter(features).0.map(|word| !word)))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::VARIANTS.iter().copied().filter(move |&feature| self.contains(feature))
    }
}

impl FromIterator<Feature> for FeatureSet {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        features.into_iter().fold(Self::NONE, Self::with)
    }
}

impl Serialize for FeatureSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.iter().collect::<Vec<_>>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for FeatureSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Feature>::deserialize(deserializer).map(Self::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_the_features_leave_no_gap() {
        assert_eq!(FeatureSet::from_iter(Feature::VARIANTS.iter().copied()), FeatureSet::ALL);
    }

    #[test]
    fn a_float_mode_declares_its_own_feature_too() {
        for (capability, feature) in
            [("DenormPreserve", Feature::DenormModes), ("RoundingModeRTZ", Feature::RoundingModes)]
        {
            let text = format!("OpCapability {capability} OpMemoryModel Logical GLSL450");
            let module = spvhunt_spirv::decode(&crate::assemble(&text).unwrap()).unwrap();
            let declared: Vec<_> = FeatureSet::declared_by(&module).iter().collect();
            assert_eq!(declared, [Feature::FloatControls, feature]);
        }
    }
}
