//! The device features that a script asks for.

use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Capability;
use spvhunt_spirv::{InstructionExt, Module};

/// Amber enables only the features that a script names.
const FEATURES: &[(Capability, &str)] = &[
    (Capability::Geometry, "geometryShader"),
    (Capability::Tessellation, "tessellationShader"),
    (Capability::Float64, "shaderFloat64"),
    (Capability::Int64, "shaderInt64"),
    (Capability::Int16, "shaderInt16"),
    (Capability::Float16, "Float16Int8Features.shaderFloat16"),
    (Capability::Int8, "Float16Int8Features.shaderInt8"),
    (Capability::ClipDistance, "shaderClipDistance"),
    (Capability::CullDistance, "shaderCullDistance"),
    (Capability::TessellationPointSize, "shaderTessellationAndGeometryPointSize"),
    (Capability::GeometryPointSize, "shaderTessellationAndGeometryPointSize"),
    (Capability::SampleRateShading, "sampleRateShading"),
    (Capability::InterpolationFunction, "sampleRateShading"),
    (Capability::MultiViewport, "multiViewport"),
    (Capability::MinLod, "shaderResourceMinLod"),
    (Capability::UniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing"),
    (Capability::StorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing"),
    (Capability::SampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing"),
    (Capability::StorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing"),
    (Capability::StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"),
    (Capability::StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"),
    (Capability::ImageGatherExtended, "shaderImageGatherExtended"),
    (Capability::StorageImageMultisample, "shaderStorageImageMultisample"),
    (Capability::StorageImageExtendedFormats, "shaderStorageImageExtendedFormats"),
    (Capability::VariablePointers, "VariablePointerFeatures.variablePointers"),
    (
        Capability::VariablePointersStorageBuffer,
        "VariablePointerFeatures.variablePointersStorageBuffer",
    ),
    (Capability::VulkanMemoryModel, "VulkanMemoryModelFeatures.vulkanMemoryModel"),
    (
        Capability::VulkanMemoryModelDeviceScope,
        "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope",
    ),
    (Capability::PhysicalStorageBufferAddresses, "BufferDeviceAddressFeatures.bufferDeviceAddress"),
    (Capability::StorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"),
    (
        Capability::UniformAndStorageBuffer16BitAccess,
        "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
    ),
    (Capability::StoragePushConstant16, "Storage16BitFeatures.storagePushConstant16"),
    (Capability::StorageInputOutput16, "Storage16BitFeatures.storageInputOutput16"),
    (Capability::StorageBuffer8BitAccess, "Storage8BitFeatures.storageBuffer8BitAccess"),
    (
        Capability::UniformAndStorageBuffer8BitAccess,
        "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess",
    ),
    (Capability::StoragePushConstant8, "Storage8BitFeatures.storagePushConstant8"),
];

const EXTENSIONS: &[(&str, &str)] = &[
    ("SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"),
    ("SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float"),
    ("SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"),
    ("SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"),
    ("SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence"),
    ("SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"),
    ("SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow"),
    ("SPV_KHR_workgroup_memory_explicit_layout", "VK_KHR_workgroup_memory_explicit_layout"),
];

/// Amber goes through the features in the order of their names. If the last two come from one
/// structure, it links that to itself and never gets a device. Every Vulkan 1.3 device has this one.
const LAST_FEATURE: &str =
    "ZeroInitializeWorkgroupMemoryFeatures.shaderZeroInitializeWorkgroupMemory";

pub(super) fn lines(module: &Module, has_draw: bool) -> Vec<String> {
    let declares = |capability| {
        module.capabilities.iter().any(|c| c.operands == [Operand::Capability(capability)])
    };
    let mut features: Vec<_> =
        FEATURES.iter().filter(|row| declares(row.0)).map(|row| row.1).collect();
    if has_draw {
        features.extend(["vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics"]);
    }
    features.extend(super::subgroups::features(module));
    features.sort_unstable();
    features.dedup();
    let mut structures = features.iter().rev().filter_map(|name| Some(name.split_once('.')?.0));
    if structures.next().is_some_and(|last| structures.next() == Some(last)) {
        features.push(LAST_FEATURE);
    }
    let features = features.iter().map(|feature| format!("DEVICE_FEATURE {feature}"));
    let has = |name| module.extensions.iter().any(|each| each.string_at(0) == Some(name));
    let mut extensions: Vec<_> =
        EXTENSIONS.iter().filter(|row| has(row.0)).map(|row| row.1).collect();
    extensions.dedup();
    features.chain(extensions.iter().map(|name| format!("DEVICE_EXTENSION {name}"))).collect()
}
