//! What a device needs for each capability and extension (Vulkan, "SPIR-V Environment").
//!
//! A requirement is in the form that [`Abilities::has`] takes. Whatever has no row is unsupported.

use super::abilities::Abilities;
use super::{Result, unsupported};
use spvhunt_case::{Feature, FeatureSet};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Capability;
use spvhunt_spirv::{InstructionExt, Module};

const ALWAYS: &str = "1.1";
const FLOAT_CONTROLS: &str = "1.2|VK_KHR_shader_float_controls";
/// With it, each format says for itself whether a shader may leave it unnamed.
pub(super) const FORMAT_FLAGS_2: &str = "1.3|VK_KHR_format_feature_flags2";
pub(super) const READ_WITHOUT_FORMAT: &str =
    "shader_storage_image_read_without_format|1.3|VK_KHR_format_feature_flags2";
pub(super) const WRITE_WITHOUT_FORMAT: &str =
    "shader_storage_image_write_without_format|1.3|VK_KHR_format_feature_flags2";
const SPIRV_1_4: &str = "1.2|VK_KHR_spirv_1_4";

const EXTENSIONS: &[(&str, &str)] = &[
    ("SPV_AMD_gcn_shader", "VK_AMD_gcn_shader"),
    ("SPV_AMD_gpu_shader_half_float", "VK_AMD_gpu_shader_half_float"),
    ("SPV_AMD_gpu_shader_int16", "VK_AMD_gpu_shader_int16"),
    ("SPV_AMD_shader_ballot", "VK_AMD_shader_ballot"),
    ("SPV_AMD_shader_image_load_store_lod", "VK_AMD_shader_image_load_store_lod"),
    ("SPV_AMD_shader_trinary_minmax", "VK_AMD_shader_trinary_minmax"),
    ("SPV_AMD_texture_gather_bias_lod", "VK_AMD_texture_gather_bias_lod"),
    ("SPV_EXT_demote_to_helper_invocation", "1.3|VK_EXT_shader_demote_to_helper_invocation"),
    ("SPV_EXT_descriptor_indexing", "1.2|VK_EXT_descriptor_indexing"),
    ("SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"),
    ("SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"),
    ("SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"),
    ("SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64"),
    ("SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"),
    ("SPV_EXT_shader_viewport_index_layer", "1.2|VK_EXT_shader_viewport_index_layer"),
    ("SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"),
    ("SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"),
    ("SPV_GOOGLE_user_type", "VK_GOOGLE_user_type"),
    ("SPV_KHR_16bit_storage", ALWAYS),
    ("SPV_KHR_8bit_storage", "1.2|VK_KHR_8bit_storage"),
    ("SPV_KHR_device_group", ALWAYS),
    ("SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume"),
    ("SPV_KHR_float_controls", FLOAT_CONTROLS),
    ("SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"),
    ("SPV_KHR_integer_dot_product", "1.3|VK_KHR_shader_integer_dot_product"),
    ("SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence"),
    ("SPV_KHR_multiview", ALWAYS),
    ("SPV_KHR_no_integer_wrap_decoration", SPIRV_1_4),
    ("SPV_KHR_non_semantic_info", "1.3|VK_KHR_shader_non_semantic_info"),
    ("SPV_KHR_physical_storage_buffer", "1.2|VK_KHR_buffer_device_address"),
    ("SPV_KHR_quad_control", "VK_KHR_shader_quad_control"),
    ("SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"),
    ("SPV_KHR_shader_draw_parameters", ALWAYS),
    ("SPV_KHR_storage_buffer_storage_class", ALWAYS),
    ("SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"),
    ("SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow"),
    ("SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"),
    ("SPV_KHR_terminate_invocation", "1.3|VK_KHR_shader_terminate_invocation"),
    ("SPV_KHR_variable_pointers", ALWAYS),
    ("SPV_KHR_vulkan_memory_model", "1.2|VK_KHR_vulkan_memory_model"),
    ("SPV_KHR_workgroup_memory_explicit_layout", "VK_KHR_workgroup_memory_explicit_layout"),
];

/// Device extensions that bring features, and no SPIR-V extension.
const FEATURE_EXTENSIONS: [&str; 9] = [
    "VK_EXT_scalar_block_layout",
    "VK_EXT_subgroup_size_control",
    "VK_KHR_format_feature_flags2",
    "VK_KHR_maintenance4",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_zero_initialize_workgroup_memory",
];

/// The generator's features that a device may lack, each with all that it needs.
const FEATURES: &[(Feature, &[&str])] = &[
    (
        Feature::Subgroups,
        &["subgroup_vote", "subgroup_ballot", "subgroup_shuffle", "subgroups_of_four"],
    ),
    (Feature::SubgroupArithmetic, &["subgroup_arithmetic"]),
    (Feature::SubgroupClusters, &["subgroup_clustered"]),
    (Feature::SubgroupShifts, &["subgroup_shuffle_relative"]),
    (Feature::SubgroupRotation, &["shader_subgroup_rotate", "shader_subgroup_rotate_clustered"]),
    (Feature::SubgroupQuads, &["subgroup_quad"]),
    (Feature::SubgroupExtendedTypes, &["shader_subgroup_extended_types"]),
    (Feature::SubgroupSizeControl, &["subgroup_size_control", "required_subgroup_size"]),
    (Feature::FragmentSubgroups, &["fragment_subgroups"]),
    (Feature::VertexSubgroups, &["vertex_subgroups"]),
    (Feature::MaximalReconvergence, &["shader_maximal_reconvergence"]),
    (Feature::SubgroupUniformControlFlow, &["shader_subgroup_uniform_control_flow"]),
    (Feature::Vertex, &["graphics_queue"]),
    (Feature::Fragment, &["graphics_queue"]),
    (
        Feature::DenormModes,
        &["shader_denorm_preserve_float32", "shader_denorm_flush_to_zero_float32"],
    ),
    (
        Feature::RoundingModes,
        &["shader_rounding_mode_rte_float32", "shader_rounding_mode_rtz_float32"],
    ),
    (
        Feature::SpecialsAtAllWidths,
        &[
            "shader_signed_zero_inf_nan_preserve_float16",
            "shader_signed_zero_inf_nan_preserve_float64",
        ],
    ),
    (
        Feature::DenormModesAtAllWidths,
        &[
            "shader_denorm_preserve_float16",
            "shader_denorm_flush_to_zero_float16",
            "shader_denorm_preserve_float64",
            "shader_denorm_flush_to_zero_float64",
        ],
    ),
    (
        Feature::RoundingModesAtAllWidths,
        &[
            "shader_rounding_mode_rte_float16",
            "shader_rounding_mode_rtz_float16",
            "shader_rounding_mode_rte_float64",
            "shader_rounding_mode_rtz_float64",
        ],
    ),
    (Feature::ExtendedGather, &["shader_image_gather_extended"]),
    (Feature::CubeArrays, &["image_cube_array"]),
    (Feature::NonUniformDescriptors, &["shader_sampled_image_array_non_uniform_indexing"]),
    (Feature::RuntimeDescriptorArrays, &["runtime_descriptor_array"]),
    (Feature::Tessellation, &["graphics_queue", "tessellation_shader"]),
    (Feature::Geometry, &["graphics_queue", "geometry_shader"]),
    (Feature::NewSpirv, &["1.3"]),
    (Feature::Int8, &["shader_int8"]),
    (Feature::Int16, &["shader_int16"]),
    (Feature::Int64, &["shader_int64"]),
    (Feature::Float16, &["shader_float16"]),
    (Feature::Float64, &["shader_float64"]),
    (Feature::Storage8, &["uniform_and_storage_buffer8_bit_access"]),
    (Feature::Storage16, &["uniform_and_storage_buffer16_bit_access"]),
    (Feature::Io16, &["storage_input_output16"]),
    (Feature::ClipDistance, &["shader_clip_distance"]),
    (Feature::CullDistance, &["shader_cull_distance"]),
    (Feature::Demote, &["shader_demote_to_helper_invocation"]),
    (Feature::FloatControls, &["shader_signed_zero_inf_nan_preserve_float32"]),
    (Feature::LocalSizeId, &["maintenance4"]),
    (Feature::NonSemanticInfo, &["1.3|VK_KHR_shader_non_semantic_info"]),
    (Feature::Terminate, &["shader_terminate_invocation"]),
    (Feature::DotProducts, &["shader_integer_dot_product"]),
    (Feature::InterpolateAt, &["sample_rate_shading"]),
    (Feature::SampleShading, &["sample_rate_shading"]),
    (Feature::PointSize, &["shader_tessellation_and_geometry_point_size"]),
    (Feature::DrawParameters, &["shader_draw_parameters"]),
    (Feature::MultisampledImages, &["shader_storage_image_multisample"]),
    (Feature::SmallPushConstants, &["storage_push_constant8", "storage_push_constant16"]),
    (
        Feature::DynamicDescriptors,
        &[
            "shader_uniform_buffer_array_dynamic_indexing",
            "shader_storage_buffer_array_dynamic_indexing",
            "shader_sampled_image_array_dynamic_indexing",
            "shader_storage_image_array_dynamic_indexing",
        ],
    ),
    (Feature::DeviceAddresses, &["buffer_device_address"]),
    (Feature::VariablePointers, &["variable_pointers_storage_buffer"]),
    (Feature::FullVariablePointers, &["variable_pointers"]),
    (Feature::FloatAtomics, &["shader_buffer_float32_atomics", "shader_shared_float32_atomics"]),
    (
        Feature::FloatAtomicAdd,
        &["shader_buffer_float32_atomic_add", "shader_shared_float32_atomic_add"],
    ),
    (
        Feature::FloatAtomicMinMax,
        &["shader_buffer_float32_atomic_min_max", "shader_shared_float32_atomic_min_max"],
    ),
    (
        Feature::FloatAtomics64,
        &[
            "shader_buffer_float64_atomics",
            "shader_buffer_float64_atomic_add",
            "shader_shared_float64_atomics",
            "shader_shared_float64_atomic_add",
        ],
    ),
    (Feature::MemoryModel, &["vulkan_memory_model", "vulkan_memory_model_device_scope"]),
    (
        Feature::WorkgroupLayout,
        &[
            "workgroup_memory_explicit_layout",
            "workgroup_memory_explicit_layout8_bit_access",
            "workgroup_memory_explicit_layout16_bit_access",
        ],
    ),
    (
        Feature::FloatControls2,
        &[
            "shader_float_controls2",
            "shader_signed_zero_inf_nan_preserve_float16",
            "shader_signed_zero_inf_nan_preserve_float32",
            "shader_signed_zero_inf_nan_preserve_float64",
        ],
    ),
    (Feature::DebugInfo, &["1.3|VK_KHR_shader_non_semantic_info"]),
    (Feature::Atomics64, &["shader_buffer_int64_atomics", "shader_shared_int64_atomics"]),
    (
        Feature::GraphicsStores,
        &["vertex_pipeline_stores_and_atomics", "fragment_stores_and_atomics"],
    ),
];

pub(super) fn features(abilities: &Abilities) -> FeatureSet {
    let lacking = FEATURES.iter().filter(|row| !row.1.iter().all(|name| abilities.has(name)));
    FeatureSet::ALL.without(lacking.map(|row| row.0))
}

/// The extensions to enable where a device offers them.
pub(super) fn device_extensions() -> std::collections::BTreeSet<&'static str> {
    let named = EXTENSIONS.iter().flat_map(|row| row.1.split('|'));
    named.filter(|name| name.starts_with("VK_")).chain(FEATURE_EXTENSIONS).collect()
}

/// Fails if the device lacks the module's version, or a capability or extension that it declares.
pub(super) fn check(abilities: &Abilities, module: &Module) -> Result<()> {
    let (major, minor) = module.version();
    let version = match minor {
        0..=3 => ALWAYS,
        4 => SPIRV_1_4,
        5 => "1.2",
        _ => "1.3",
    };
    if !abilities.has(version) {
        return unsupported(format!("SPIR-V {major}.{minor}"));
    }
    for operand in module.capabilities.iter().flat_map(|declaration| &declaration.operands) {
        if let Operand::Capability(capability) = *operand
            && !requirement(capability).is_some_and(|needed| abilities.has(needed))
        {
            return unsupported(format!("capability {capability:?}"));
        }
    }
    for name in module.extensions.iter().filter_map(|declaration| declaration.string_at(0)) {
        if !EXTENSIONS.iter().any(|row| row.0 == name && abilities.has(row.1)) {
            return unsupported(format!("extension {name}"));
        }
    }
    Ok(())
}

fn requirement(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        Matrix
        | Shader
        | InputAttachment
        | Sampled1D
        | Image1D
        | SampledBuffer
        | ImageBuffer
        | ImageQuery
        | DerivativeControl
        | StorageImageExtendedFormats
        | DeviceGroup => ALWAYS,
        Geometry => "geometry_shader",
        Tessellation => "tessellation_shader",
        Float16 => "shader_float16",
        Float64 => "shader_float64",
        Int8 => "shader_int8",
        Int16 => "shader_int16",
        Int64 => "shader_int64",
        Int64Atomics => "shader_buffer_int64_atomics|shader_shared_int64_atomics",
        Int64ImageEXT => "shader_image_int64_atomics",
        AtomicFloat16AddEXT => "shader_buffer_float16_atomic_add|shader_shared_float16_atomic_add",
        AtomicFloat32AddEXT => "shader_buffer_float32_atomic_add|shader_shared_float32_atomic_add",
        AtomicFloat64AddEXT => "shader_buffer_float64_atomic_add|shader_shared_float64_atomic_add",
        AtomicFloat16MinMaxEXT => "shader_buffer_float16_atomic_min_max",
        AtomicFloat32MinMaxEXT => "shader_buffer_float32_atomic_min_max",
        AtomicFloat64MinMaxEXT => "shader_buffer_float64_atomic_min_max",
        TessellationPointSize | GeometryPointSize => "shader_tessellation_and_geometry_point_size",
        ImageGatherExtended => "shader_image_gather_extended",
        StorageImageMultisample | ImageMSArray => "shader_storage_image_multisample",
        StorageImageReadWithoutFormat => READ_WITHOUT_FORMAT,
        StorageImageWriteWithoutFormat => WRITE_WITHOUT_FORMAT,
        ImageCubeArray | SampledCubeArray => "image_cube_array",
        SparseResidency => "shader_resource_residency",
        MinLod => "shader_resource_min_lod",
        ClipDistance => "shader_clip_distance",
        CullDistance => "shader_cull_distance",
        SampleRateShading | InterpolationFunction => "sample_rate_shading",
        MultiViewport => "multi_viewport",
        MultiView => "multiview",
        DrawParameters => "shader_draw_parameters",
        ShaderLayer => "shader_output_layer",
        ShaderViewportIndex => "shader_output_viewport_index",
        ShaderViewportIndexLayerEXT => "VK_EXT_shader_viewport_index_layer",
        StencilExportEXT => "VK_EXT_shader_stencil_export",
        VariablePointers => "variable_pointers",
        VariablePointersStorageBuffer => "variable_pointers_storage_buffer",
        PhysicalStorageBufferAddresses => "buffer_device_address",
        StorageBuffer8BitAccess => "storage_buffer8_bit_access",
        UniformAndStorageBuffer8BitAccess => "uniform_and_storage_buffer8_bit_access",
        StoragePushConstant8 => "storage_push_constant8",
        StorageBuffer16BitAccess => "storage_buffer16_bit_access",
        UniformAndStorageBuffer16BitAccess => "uniform_and_storage_buffer16_bit_access",
        StoragePushConstant16 => "storage_push_constant16",
        StorageInputOutput16 => "storage_input_output16",
        WorkgroupMemoryExplicitLayoutKHR => "workgroup_memory_explicit_layout",
        WorkgroupMemoryExplicitLayout8BitAccessKHR => {
            "workgroup_memory_explicit_layout8_bit_access"
        }
        WorkgroupMemoryExplicitLayout16BitAccessKHR => {
            "workgroup_memory_explicit_layout16_bit_access"
        }
        GroupNonUniform => "subgroup_basic",
        GroupNonUniformVote => "subgroup_vote",
        GroupNonUniformArithmetic => "subgroup_arithmetic",
        GroupNonUniformBallot => "subgroup_ballot",
        GroupNonUniformShuffle => "subgroup_shuffle",
        GroupNonUniformShuffleRelative => "subgroup_shuffle_relative",
        GroupNonUniformClustered => "subgroup_clustered",
        GroupNonUniformQuad => "subgroup_quad",
        GroupNonUniformRotateKHR => "shader_subgroup_rotate",
        QuadControlKHR => "shader_quad_control",
        SubgroupBallotKHR => "VK_EXT_shader_subgroup_ballot",
        SubgroupVoteKHR => "VK_EXT_shader_subgroup_vote",
        Groups => "VK_AMD_shader_ballot",
        ImageGatherBiasLodAMD => "VK_AMD_texture_gather_bias_lod",
        ImageReadWriteLodAMD => "VK_AMD_shader_image_load_store_lod",
        DenormPreserve => {
            "shader_denorm_preserve_float16|shader_denorm_preserve_float32|\
             shader_denorm_preserve_float64"
        }
        DenormFlushToZero => {
            "shader_denorm_flush_to_zero_float16|shader_denorm_flush_to_zero_float32|\
             shader_denorm_flush_to_zero_float64"
        }
        SignedZeroInfNanPreserve => {
            "shader_signed_zero_inf_nan_preserve_float16|\
             shader_signed_zero_inf_nan_preserve_float32|\
             shader_signed_zero_inf_nan_preserve_float64"
        }
        RoundingModeRTE => {
            "shader_rounding_mode_rte_float16|shader_rounding_mode_rte_float32|\
             shader_rounding_mode_rte_float64"
        }
        RoundingModeRTZ => {
            "shader_rounding_mode_rtz_float16|shader_rounding_mode_rtz_float32|\
             shader_rounding_mode_rtz_float64"
        }
        FloatControls2 => "shader_float_controls2",
        ExpectAssumeKHR => "shader_expect_assume",
        VulkanMemoryModel => "vulkan_memory_model",
        VulkanMemoryModelDeviceScope => "vulkan_memory_model_device_scope",
        DemoteToHelperInvocation => "shader_demote_to_helper_invocation",
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            "shader_integer_dot_product"
        }
        UniformDecoration => "1.3",
        ShaderNonUniform => "1.2|VK_EXT_descriptor_indexing",
        RuntimeDescriptorArray => "runtime_descriptor_array",
        other => return indexing_requirement(other),
    })
}

fn indexing_requirement(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        UniformBufferArrayDynamicIndexing => "shader_uniform_buffer_array_dynamic_indexing",
        SampledImageArrayDynamicIndexing => "shader_sampled_image_array_dynamic_indexing",
        StorageBufferArrayDynamicIndexing => "shader_storage_buffer_array_dynamic_indexing",
        StorageImageArrayDynamicIndexing => "shader_storage_image_array_dynamic_indexing",
        InputAttachmentArrayDynamicIndexing => "shader_input_attachment_array_dynamic_indexing",
        UniformTexelBufferArrayDynamicIndexing => {
            "shader_uniform_texel_buffer_array_dynamic_indexing"
        }
        StorageTexelBufferArrayDynamicIndexing => {
            "shader_storage_texel_buffer_array_dynamic_indexing"
        }
        UniformBufferArrayNonUniformIndexing => "shader_uniform_buffer_array_non_uniform_indexing",
        SampledImageArrayNonUniformIndexing => "shader_sampled_image_array_non_uniform_indexing",
        StorageBufferArrayNonUniformIndexing => "shader_storage_buffer_array_non_uniform_indexing",
        StorageImageArrayNonUniformIndexing => "shader_storage_image_array_non_uniform_indexing",
        InputAttachmentArrayNonUniformIndexing => {
            "shader_input_attachment_array_non_uniform_indexing"
        }
        UniformTexelBufferArrayNonUniformIndexing => {
            "shader_uniform_texel_buffer_array_non_uniform_indexing"
        }
        StorageTexelBufferArrayNonUniformIndexing => {
            "shader_storage_texel_buffer_array_non_uniform_indexing"
        }
        _ => return None,
    })
}
