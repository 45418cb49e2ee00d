//! The device features that a script asks for.

use spvhunt_spirv::Module;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Capability;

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
    features.chain(super::subgroups::extensions(module)).collect()
}
