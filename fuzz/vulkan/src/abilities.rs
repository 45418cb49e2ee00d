//! What a device can do: its version, extensions, features and limits.

use super::{Result, unsupported};
use ash::vk;
use spvhunt_case::SubgroupSizes;
use std::collections::BTreeSet;
use std::ffi::CString;

/// Devices of a later version still list the extensions that it took in.
pub(super) const NEWEST: u32 = vk::API_VERSION_1_3;

/// A validation layer older than header 276 calls their structures invalid.
const YOUNG_EXTENSIONS: [&str; 5] = [
    "VK_KHR_shader_expect_assume",
    "VK_KHR_shader_float_controls2",
    "VK_KHR_shader_maximal_reconvergence",
    "VK_KHR_shader_quad_control",
    "VK_KHR_shader_subgroup_rotate",
];

const SUBGROUP_OPERATIONS: [(vk::SubgroupFeatureFlags, &str); 8] = [
    (vk::SubgroupFeatureFlags::BASIC, "subgroup_basic"),
    (vk::SubgroupFeatureFlags::VOTE, "subgroup_vote"),
    (vk::SubgroupFeatureFlags::ARITHMETIC, "subgroup_arithmetic"),
    (vk::SubgroupFeatureFlags::BALLOT, "subgroup_ballot"),
    (vk::SubgroupFeatureFlags::SHUFFLE, "subgroup_shuffle"),
    (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, "subgroup_shuffle_relative"),
    (vk::SubgroupFeatureFlags::CLUSTERED, "subgroup_clustered"),
    (vk::SubgroupFeatureFlags::QUAD, "subgroup_quad"),
];

#[derive(Default)]
pub(super) struct Abilities {
    /// Versions (`1.2`), enabled extensions, and features and properties by ash's field names.
    names: BTreeSet<&'static str>,
    pub limits: vk::PhysicalDeviceLimits,
    pub subgroup_stages: vk::ShaderStageFlags,
    /// The least, the usual and the greatest.
    subgroup_sizes: [u32; 3],
    /// In one workgroup, where a size is required.
    pub most_subgroups: u32,
    pub denorm_independence: vk::ShaderFloatControlsIndependence,
    pub rounding_independence: vk::ShaderFloatControlsIndependence,
}

impl Abilities {
    /// Whether the device has one of `alternatives`, which `|` separates.
    pub(super) fn has(&self, alternatives: &str) -> bool {
        alternatives.split('|').any(|name| self.names.contains(name))
    }

    /// Fails with the name that the specification gives a missing feature.
    pub(super) fn require(&self, feature: &str) -> Result<()> {
        if self.has(feature) {
            return Ok(());
        }
        let mut words = feature.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        unsupported(words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..]))
    }

    pub(super) fn subgroup_sizes(&self) -> SubgroupSizes {
        let [least, usual, most] = self.subgroup_sizes;
        SubgroupSizes::new(least, usual, most)
    }

    pub(super) fn add_if(&mut self, present: bool, name: &'static str) {
        self.names.extend(present.then_some(name));
    }
}

/// Creates a device with every feature and extension that a shader can ask for. Robust access
/// stays off, as in most applications.
pub(super) fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    queue_family: u32,
    layer_version: Option<u32>,
    wanted: BTreeSet<&'static str>,
) -> std::result::Result<(ash::Device, Abilities), vk::Result> {
    // SAFETY: `physical` belongs to `instance`.
    let (properties, offered, offered_core) = unsafe {
        (
            instance.get_physical_device_properties(physical),
            instance.enumerate_device_extension_properties(physical)?,
            instance.get_physical_device_features(physical),
        )
    };
    let mut abilities = Abilities { limits: properties.limits, ..Abilities::default() };
    for (minor, name) in [(1, "1.1"), (2, "1.2"), (3, "1.3")] {
        abilities.add_if(vk::api_version_minor(properties.api_version) >= minor, name);
    }
    let has_old_layer = layer_version.is_some_and(|version| vk::api_version_patch(version) < 276);
    let mut extensions = Vec::new();
    for name in wanted {
        let c_name = CString::new(name).expect("the names are constant");
        if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(&c_name))
            && !(has_old_layer && YOUNG_EXTENSIONS.contains(&name))
        {
            abilities.names.insert(name);
            extensions.push(c_name);
        }
    }
    read_properties(instance, physical, &mut abilities);

    macro_rules! copy {
        ($from:ident to $to:ident: $($field:ident)*) => {$(
            $to.$field = $from.$field;
            abilities.add_if($from.$field == vk::TRUE, stringify!($field));
        )*};
    }
    let mut core = vk::PhysicalDeviceFeatures::default();
    copy!(offered_core to core: geometry_shader tessellation_shader sample_rate_shading
        multi_viewport image_cube_array independent_blend vertex_pipeline_stores_and_atomics
        fragment_stores_and_atomics shader_tessellation_and_geometry_point_size
        shader_image_gather_extended shader_storage_image_extended_formats
        shader_storage_image_multisample shader_storage_image_read_without_format
        shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
        shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
        shader_storage_image_array_dynamic_indexing shader_clip_distance shader_cull_distance
        shader_float64 shader_int64 shader_int16 shader_resource_residency
        shader_resource_min_lod);

    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(queue_family)
        .queue_priorities(&[1.0])];
    let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&core);

    macro_rules! enable {
        ($group:ident if $present:expr => $($field:ident)*) => {
            let mut wanted = vk::$group::default();
            if $present {
                let mut offered = vk::$group::default();
                let mut query = vk::PhysicalDeviceFeatures2::default().push_next(&mut offered);
                // SAFETY: the device has the version or extension that defines the structure.
                unsafe { instance.get_physical_device_features2(physical, &mut query) };
                copy!(offered to wanted: $($field)*);
                info = info.push_next(&mut wanted);
            }
        };
    }
    // Vulkan 1.2 gathers these groups into one structure, which may not be mixed with them.
    macro_rules! enable_gathered {
        ($($own:ident)*; $($group:ident $extension:literal => $($field:ident)*;)*) => {
            enable!(PhysicalDeviceVulkan12Features if abilities.has("1.2") =>
                $($own)* $($($field)*)*);
            $(enable!($group if !abilities.has("1.2") && abilities.has($extension) => $($field)*);)*
        };
    }
    enable!(PhysicalDevice16BitStorageFeatures if true => storage_buffer16_bit_access
        uniform_and_storage_buffer16_bit_access storage_push_constant16 storage_input_output16);
    enable!(PhysicalDeviceMultiviewFeatures if true => multiview);
    enable!(PhysicalDeviceVariablePointersFeatures if true =>
        variable_pointers variable_pointers_storage_buffer);
    enable!(PhysicalDeviceShaderDrawParametersFeatures if true => shader_draw_parameters);
    enable_gathered!(
        shader_output_layer shader_output_viewport_index descriptor_indexing
        subgroup_broadcast_dynamic_id;
        PhysicalDevice8BitStorageFeatures "VK_KHR_8bit_storage" => storage_buffer8_bit_access
            uniform_and_storage_buffer8_bit_access storage_push_constant8;
        PhysicalDeviceShaderAtomicInt64Features "VK_KHR_shader_atomic_int64" =>
            shader_buffer_int64_atomics shader_shared_int64_atomics;
        PhysicalDeviceShaderFloat16Int8Features "VK_KHR_shader_float16_int8" =>
            shader_float16 shader_int8;
        PhysicalDeviceScalarBlockLayoutFeatures "VK_EXT_scalar_block_layout" => scalar_block_layout;
        PhysicalDeviceUniformBufferStandardLayoutFeatures "VK_KHR_uniform_buffer_standard_layout" =>
            uniform_buffer_standard_layout;
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures "VK_KHR_shader_subgroup_extended_types" =>
            shader_subgroup_extended_types;
        PhysicalDeviceVulkanMemoryModelFeatures "VK_KHR_vulkan_memory_model" =>
            vulkan_memory_model vulkan_memory_model_device_scope;
        PhysicalDeviceBufferDeviceAddressFeatures "VK_KHR_buffer_device_address" =>
            buffer_device_address;
        PhysicalDeviceDescriptorIndexingFeatures "VK_EXT_descriptor_indexing" =>
            runtime_descriptor_array shader_input_attachment_array_dynamic_indexing
            shader_uniform_texel_buffer_array_dynamic_indexing
            shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_buffer_array_non_uniform_indexing
            shader_sampled_image_array_non_uniform_indexing
            shader_storage_buffer_array_non_uniform_indexing
            shader_storage_image_array_non_uniform_indexing
            shader_input_attachment_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing;
    );
    macro_rules! enable_each {
        ($($group:ident $source:literal => $($field:ident)*;)*) => {
            $(enable!($group if abilities.has($source) => $($field)*);)*
        };
    }
    enable_each!(
        PhysicalDeviceMaintenance4Features "1.3|VK_KHR_maintenance4" => maintenance4;
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures
            "1.3|VK_EXT_shader_demote_to_helper_invocation" => shader_demote_to_helper_invocation;
        PhysicalDeviceShaderTerminateInvocationFeatures "1.3|VK_KHR_shader_terminate_invocation" =>
            shader_terminate_invocation;
        PhysicalDeviceShaderIntegerDotProductFeatures "1.3|VK_KHR_shader_integer_dot_product" =>
            shader_integer_dot_product;
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures
            "1.3|VK_KHR_zero_initialize_workgroup_memory" =>
            shader_zero_initialize_workgroup_memory;
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
            "VK_KHR_workgroup_memory_explicit_layout" => workgroup_memory_explicit_layout
            workgroup_memory_explicit_layout_scalar_block_layout
            workgroup_memory_explicit_layout8_bit_access
            workgroup_memory_explicit_layout16_bit_access;
        PhysicalDeviceShaderAtomicFloatFeaturesEXT "VK_EXT_shader_atomic_float" =>
            shader_buffer_float32_atomics shader_buffer_float32_atomic_add
            shader_buffer_float64_atomics shader_buffer_float64_atomic_add
            shader_shared_float32_atomics shader_shared_float32_atomic_add
            shader_shared_float64_atomics shader_shared_float64_atomic_add
            shader_image_float32_atomics shader_image_float32_atomic_add;
        PhysicalDeviceShaderAtomicFloat2FeaturesEXT "VK_EXT_shader_atomic_float2" =>
            shader_buffer_float16_atomics shader_buffer_float16_atomic_add
            shader_buffer_float16_atomic_min_max shader_buffer_float32_atomic_min_max
            shader_buffer_float64_atomic_min_max shader_shared_float16_atomics
            shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
            shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max
            shader_image_float32_atomic_min_max;
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT "VK_EXT_shader_image_atomic_int64" =>
            shader_image_int64_atomics;
        PhysicalDeviceShaderExpectAssumeFeaturesKHR "VK_KHR_shader_expect_assume" =>
            shader_expect_assume;
        PhysicalDeviceShaderFloatControls2FeaturesKHR "VK_KHR_shader_float_controls2" =>
            shader_float_controls2;
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR "VK_KHR_shader_maximal_reconvergence" =>
            shader_maximal_reconvergence;
        PhysicalDeviceShaderQuadControlFeaturesKHR "VK_KHR_shader_quad_control" =>
            shader_quad_control;
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR "VK_KHR_shader_subgroup_rotate" =>
            shader_subgroup_rotate shader_subgroup_rotate_clustered;
        PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR
            "VK_KHR_shader_subgroup_uniform_control_flow" => shader_subgroup_uniform_control_flow;
        PhysicalDeviceSubgroupSizeControlFeatures "1.3|VK_EXT_subgroup_size_control" =>
            subgroup_size_control compute_full_subgroups;
    );
    // SAFETY: `info` asks only for what the device offered, and all that it points at is live.
    let device = unsafe { instance.create_device(physical, &info, None) }?;
    Ok((device, abilities))
}

fn read_properties(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    abilities: &mut Abilities,
) {
    let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup);
    if abilities.has("1.3|VK_EXT_subgroup_size_control") {
        query = query.push_next(&mut sizes);
    }
    if abilities.has("1.2|VK_KHR_shader_float_controls") {
        query = query.push_next(&mut floats);
    }
    // SAFETY: the device has the version or extension that defines each structure.
    unsafe { instance.get_physical_device_properties2(physical, &mut query) };
    for (operations, name) in SUBGROUP_OPERATIONS {
        abilities.add_if(subgroup.supported_operations.contains(operations), name);
    }
    let has_quads = subgroup.quad_operations_in_all_stages == vk::TRUE;
    abilities.add_if(has_quads, "quad_operations_in_all_stages");
    abilities.subgroup_stages = subgroup.supported_stages;
    abilities.subgroup_sizes = [sizes.min_subgroup_size, 0, sizes.max_subgroup_size]
        .map(|size| if size == 0 { subgroup.subgroup_size } else { size });
    abilities.most_subgroups = sizes.max_compute_workgroup_subgroups;
    for (stages, wanted, name) in [
        (subgroup.supported_stages, vk::ShaderStageFlags::FRAGMENT, "fragment_subgroups"),
        (subgroup.supported_stages, vk::ShaderStageFlags::ALL_GRAPHICS, "vertex_subgroups"),
        (
            sizes.required_subgroup_size_stages,
            vk::ShaderStageFlags::COMPUTE,
            "required_subgroup_size",
        ),
    ] {
        abilities.add_if(stages.contains(wanted), name);
    }
    abilities.add_if(abilities.subgroup_sizes[0] >= 4, "subgroups_of_four");
    abilities.denorm_independence = floats.denorm_behavior_independence;
    abilities.rounding_independence = floats.rounding_mode_independence;
    macro_rules! note {
        ($($field:ident)*) => {$(abilities.add_if(floats.$field == vk::TRUE, stringify!($field));)*};
    }
    note!(shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64 shader_denorm_preserve_float16
        shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
        shader_denorm_flush_to_zero_float64 shader_rounding_mode_rte_float16
        shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
        shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
        shader_rounding_mode_rtz_float64);
}
