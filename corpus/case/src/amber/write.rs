//! A case as an AmberScript, which a driver's maintainer can run without spvhunt.

use super::data_type::scalar_name;
use super::write_resources::{Written, data, literal, write_resource};
use crate::reflect::{DescriptorKind, Direction, Reflection, Type};
use crate::{
    Case, Descriptor, Pipeline, ScalarType, Slot, Stage, StageEntry, Varying, disassemble,
};
use spvhunt_spirv::Module;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, Dim};
use std::collections::{BTreeMap, BTreeSet};

/// Amber enables only the features that a script names. Rows with one name are adjacent.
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

impl Case {
    /// An AmberScript that runs the case and checks its `expectations`. The error says what Amber
    /// cannot express.
    pub fn to_amber(&self) -> Result<String, String> {
        let module = self.module().map_err(|error| error.to_string())?;
        let reflection = Reflection::new(&module, &self.inputs.specialisation);
        let mut lines = vec!["#!amber".to_owned()];
        self.write_features(&module, &mut lines);
        let assembly = disassemble(&self.words).map_err(|error| error.to_string())?;
        if assembly.contains("END") {
            return Err("Amber would end the shader at the letters END in its text".to_owned());
        }
        let (major, minor) = module.version();
        lines.push(format!(
            "\nSHADER multi shader SPIRV-ASM TARGET_ENV spv{major}.{minor}\n{assembly}END\n"
        ));

        let (mut bindings, mut expectations) = (Vec::new(), Vec::new());
        let kinds: BTreeMap<_, _> =
            reflection.resources().iter().map(|r| ((r.set, r.binding), r.kind)).collect();
        for (&(set, binding), &kind) in &kinds {
            let [first, last] = [0, u32::MAX].map(|element| Descriptor { set, binding, element });
            let mut written = Written::default();
            for (&descriptor, resource) in self.inputs.resources.range(first..=last) {
                write_resource(descriptor, resource, &self.expectations, &mut written)?;
            }
            bindings.extend(
                bind(kind, &written)
                    .map(|bind| format!("  {bind} DESCRIPTOR_SET {set} BINDING {binding}")),
            );
            lines.append(&mut written.declarations);
            expectations.append(&mut written.expectations);
        }
        if !self.inputs.push_constants.is_empty() {
            let mut bytes = self.inputs.push_constants.clone();
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            lines.push(format!(
                "BUFFER push DATA_TYPE uint32 {}",
                data(&bytes, ScalarType::Uint(32))
            ));
            bindings.push("  BIND BUFFER push AS push_constant".to_owned());
        }

        let (specialisation, mut runs) =
            (self.specialisation_options(&module, &reflection)?, Vec::new());
        for (index, pipeline) in self.pipelines.iter().enumerate() {
            let (name, mut body) = (format!("pipeline{index}"), bindings.clone());
            let (kind, run) = match pipeline {
                Pipeline::Compute { groups: [x, y, z], .. } => ("compute", format!("{x} {y} {z}")),
                Pipeline::Graphics { stages, vertices, attributes } => {
                    let draw = Draw {
                        reflection: &reflection,
                        name: &name,
                        stages,
                        vertices: *vertices,
                        attributes,
                    };
                    ("graphics", draw.write(&mut lines, &mut body)?)
                }
            };
            lines.push(format!("\nPIPELINE {kind} {name}"));
            for (stage, entry) in pipeline.entries() {
                if !entry.starts_with(char::is_alphabetic)
                    || entry.contains([' ', '\t', '#', ',', '(', ')', '\n'])
                {
                    return Err(format!("Amber cannot name the entry point {entry:?}"));
                }
                let stage = stage.to_string().replace('-', "_");
                lines.push(format!(
                    "  ATTACH shader TYPE {stage} ENTRY_POINT {entry}{specialisation}"
                ));
            }
            lines.extend(body.into_iter().chain(["END\n".to_owned()]));
            runs.push(format!("RUN {name} {run}"));
        }
        Ok(lines.into_iter().chain(runs).chain(expectations).map(|line| line + "\n").collect())
    }

    fn write_features(&self, module: &Module, lines: &mut Vec<String>) {
        let declares = |capability| {
            module.capabilities.iter().any(|c| c.operands == [Operand::Capability(capability)])
        };
        let mut features: Vec<_> =
            FEATURES.iter().filter(|row| declares(row.0)).map(|row| row.1).collect();
        features.dedup();
        if self.pipelines.iter().any(|pipeline| matches!(pipeline, Pipeline::Graphics { .. })) {
            features.extend(["vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics"]);
        }
        lines.extend(features.iter().map(|feature| format!("DEVICE_FEATURE {feature}")));
    }

    fn specialisation_options(
        &self,
        module: &Module,
        reflection: &Reflection,
    ) -> Result<String, String> {
        let mut options = BTreeSet::new();
        for constant in &module.types_global_values {
            let spec_id = constant
                .result_id
                .and_then(|id| reflection.decoration_number(id, None, Decoration::SpecId));
            let Some((id, bits)) =
                spec_id.and_then(|id| self.inputs.specialisation.get_key_value(&id))
            else {
                continue;
            };
            match reflection.type_of(constant.result_type.unwrap_or(0)) {
                Type::Scalar(scalar) if scalar.bits() == 32 => {
                    options.insert(format!(" SPECIALIZE {id} AS uint32 {bits}"))
                }
                _ => return Err("Amber specialises only 32-bit constants".to_owned()),
            };
        }
        Ok(options.into_iter().collect())
    }
}

fn bind(kind: DescriptorKind, written: &Written) -> Option<String> {
    let (names, samplers) = (&written.buffers, &written.samplers);
    let array = |names: &[String]| {
        format!("{} {}", if names.len() > 1 { "_ARRAY" } else { "" }, names.join(" "))
    };
    let kind = match kind {
        _ if names.is_empty() => {
            return (!samplers.is_empty()).then(|| format!("BIND SAMPLER{}", array(samplers)));
        }
        _ if !samplers.is_empty() => format!("combined_image_sampler SAMPLER {}", samplers[0]),
        DescriptorKind::UniformBuffer => "uniform".to_owned(),
        DescriptorKind::Image(image) => match (image.dim == Dim::DimBuffer, image.storage) {
            (true, true) => "storage_texel_buffer",
            (true, false) => "uniform_texel_buffer",
            (false, true) => "storage_image",
            (false, false) => "sampled_image",
        }
        .to_owned(),
        _ => "storage".to_owned(),
    };
    Some(format!("BIND BUFFER{} AS {kind}", array(names)))
}

struct Draw<'d> {
    reflection: &'d Reflection<'d>,
    name: &'d str,
    stages: &'d [StageEntry],
    vertices: u32,
    attributes: &'d BTreeMap<Varying, u64>,
}

impl Draw<'_> {
    /// Declares the vertex data, adds to the pipeline's body, and gives the arguments of RUN.
    fn write(&self, lines: &mut Vec<String>, body: &mut Vec<String>) -> Result<String, String> {
        let entry = |stage| {
            let named = self.stages.iter().find(|named| named.stage == stage)?;
            self.reflection.entry_point(stage, &named.entry)
        };
        let (Some(vertex), Some(fragment)) = (entry(Stage::Vertex), entry(Stage::Fragment)) else {
            return Err("Amber needs a vertex and a fragment stage in each draw".to_owned());
        };
        let facing = Slot::BuiltIn { built_in: BuiltIn::FrontFacing, index: 0 };
        if self.reflection.interface(&fragment).iter().any(|scalar| scalar.slot == facing) {
            return Err("Amber's front face is the other one".to_owned());
        }
        let inputs = self
            .reflection
            .interface(&vertex)
            .into_iter()
            .filter(|s| s.direction == Direction::Input);
        let locations = inputs.filter_map(|input| match input.slot {
            Slot::Location { location, .. } => Some((location, input.scalar)),
            Slot::BuiltIn { .. } => None,
        });
        for (location, scalar) in locations.collect::<BTreeMap<_, _>>() {
            let value = |index: u32| {
                let slot = Slot::Location { location, component: index % 4 };
                let bits = self.attributes.get(&Varying { vertex: Some(index / 4), slot });
                literal(scalar, bits.copied().unwrap_or(0)).filter(|_| scalar.bits() <= 32)
            };
            let values: Option<Vec<_>> = (0..4 * self.vertices).map(value).collect();
            let values = values.ok_or("Amber cannot write this draw's vertex data")?.join(" ");
            let (buffer, scalar) =
                (format!("{}_location{location}", self.name), scalar_name(scalar));
            lines.push(format!("BUFFER {buffer} DATA_TYPE vec4<{scalar}> DATA {values} END"));
            body.push(format!("  VERTEX_DATA {buffer} LOCATION {location}"));
        }
        body.push("  FRAMEBUFFER_SIZE 1 1".to_owned());
        let tessellation = [Stage::TessellationControl, Stage::TessellationEvaluation].map(entry);
        let topology = match (tessellation, entry(Stage::Geometry).map(|_| self.vertices)) {
            ([Some(_), Some(_)], _) => {
                body.push(format!("  PATCH_CONTROL_POINTS {}", self.vertices));
                "PATCH_LIST"
            }
            ([None, None], Some(1)) => "POINT_LIST",
            ([None, None], Some(2)) => "LINE_LIST",
            ([None, None], Some(4)) => "LINE_LIST_WITH_ADJACENCY",
            ([None, None], Some(6)) => "TRIANGLE_LIST_WITH_ADJACENCY",
            ([None, None], _) => "TRIANGLE_LIST",
            _ => return Err("Amber needs both tessellation stages or neither".to_owned()),
        };
        Ok(format!("DRAW_ARRAY AS {topology} START_IDX 0 COUNT {}", self.vertices))
    }
}
