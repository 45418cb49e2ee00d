//! Pipelines and inputs for a bare module, from its own interface.

use crate::reflect::{
    DescriptorKind, Direction, EntryPoint, ImageType, InterfaceScalar, Reflection, ResourceVariable,
};
use crate::{
    Case, CompareOp, Descriptor, Image, ImageShape, Inputs, Numeric, Pipeline, Resource, Sampler,
    ScalarType, Slot, Stage, StageEntry, TexelFormat, Varying,
};
use spvhunt_spirv::spirv::{BuiltIn, Dim, ImageFormat, Op, Word};
use spvhunt_spirv::{DecodeError, InstructionExt};
use std::collections::BTreeMap;

const RUNTIME_ARRAY_LENGTH: u32 = 256;
const RUNTIME_DESCRIPTORS: u32 = 8;
/// A larger descriptor array gets inputs for this many of its elements.
const MAX_DESCRIPTORS: u32 = 64;
/// A triangle that covers the viewport.
const COVERING_POSITIONS: [[f64; 4]; 3] =
    [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];

impl Case {
    /// Gives a module pipelines that run each entry point, and inputs that are the same every time.
    pub fn from_module(words: Vec<u32>) -> Result<Self, DecodeError> {
        Self::from_specialised_module(words, BTreeMap::new())
    }

    /// As [`Case::from_module`], with bits for some SpecIds.
    pub fn from_specialised_module(
        words: Vec<u32>,
        specialisation: BTreeMap<u32, u64>,
    ) -> Result<Self, DecodeError> {
        let module = spvhunt_spirv::decode(&words)?;
        let mut seeder = Seeder {
            reflection: Reflection::new(&module, &specialisation),
            random: fastrand::Rng::with_seed(1),
            small_next: false,
            compares: module.all_inst_iter().any(|instruction| is_comparison(instruction.op())),
        };
        let inputs = Inputs {
            specialisation,
            push_constants: seeder.push_constants(),
            resources: seeder.resources(),
        };
        Ok(Self { pipelines: seeder.pipelines(), words, inputs, expectations: Vec::new() })
    }
}

fn is_comparison(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather
    )
}

struct Seeder<'m> {
    reflection: Reflection<'m>,
    random: fastrand::Rng,
    small_next: bool,
    compares: bool,
}

impl Seeder<'_> {
    /// Integers are small, since they may be indices or divisors. Floats are exact at every width,
    /// and alternate between negative and positive exponents.
    fn scalar(&mut self, scalar: ScalarType) -> u64 {
        let ScalarType::Float(_) = scalar else { return self.random.u64(1..4) };
        self.small_next = !self.small_next;
        let scale = if self.small_next { 1.0 / 16.0 } else { 1.0 };
        scalar.encode(f64::from(self.random.u8(1..8)) * scale)
    }

    fn fill(&mut self, bytes: &mut Vec<u8>, block: Word) -> Option<()> {
        for (offset, scalar) in self.reflection.block_scalars(block, RUNTIME_ARRAY_LENGTH)? {
            let end = offset + scalar.size();
            bytes.resize(bytes.len().max(end.next_multiple_of(16)), 0);
            bytes[offset..end].copy_from_slice(&self.scalar(scalar).to_le_bytes()[..scalar.size()]);
        }
        Some(())
    }

    fn push_constants(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (_, block) in self.reflection.push_constants() {
            self.fill(&mut bytes, block);
        }
        bytes
    }

    /// A resource that cannot be made is left out, and whoever runs the case says so.
    fn resources(&mut self) -> BTreeMap<Descriptor, Resource> {
        let mut resources = BTreeMap::new();
        for variable in self.reflection.resources() {
            for element in 0..variable.count.unwrap_or(RUNTIME_DESCRIPTORS).min(MAX_DESCRIPTORS) {
                let descriptor =
                    Descriptor { set: variable.set, binding: variable.binding, element };
                let earlier = resources.remove(&descriptor);
                resources.extend(self.resource(&variable, earlier).map(|made| (descriptor, made)));
            }
        }
        resources
    }

    /// `earlier` is what another variable with the same binding got.
    fn resource(
        &mut self,
        variable: &ResourceVariable,
        earlier: Option<Resource>,
    ) -> Option<Resource> {
        let compare = self.compares.then_some(CompareOp::Less);
        let sampler = Sampler { compare, ..Sampler::default() };
        Some(match (variable.kind, earlier) {
            (DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer, earlier) => {
                let mut bytes = match earlier {
                    Some(Resource::Buffer(bytes)) => bytes,
                    _ => vec![0; 16],
                };
                self.fill(&mut bytes, variable.element_type)?;
                Resource::Buffer(bytes)
            }
            (DescriptorKind::Sampler, Some(Resource::Image(image))) => {
                Resource::CombinedSampler(image, sampler)
            }
            (DescriptorKind::Image(ty), Some(Resource::Sampler(_)))
            | (DescriptorKind::CombinedSampler(ty), _) => {
                let compare = compare.filter(|_| ty.depth);
                Resource::CombinedSampler(self.image(ty)?, Sampler { compare, ..sampler })
            }
            (_, Some(earlier)) => earlier,
            (DescriptorKind::Image(ty), None) => Resource::Image(self.image(ty)?),
            (DescriptorKind::Sampler, None) => Resource::Sampler(sampler),
        })
    }

    fn image(&mut self, ty: ImageType) -> Option<Image> {
        let (shape, extent) = match ty.dim {
            Dim::Dim1D => (ImageShape::D1, [8, 1, 1]),
            Dim::Dim2D | Dim::DimSubpassData => (ImageShape::D2, [8, 4, 1]),
            Dim::Dim3D => (ImageShape::D3, [8, 4, 4]),
            Dim::DimCube => (ImageShape::Cube, [4, 4, 1]),
            Dim::DimBuffer => (ImageShape::Buffer, [64, 1, 1]),
            _ => return None,
        };
        let format = |channels, numeric| TexelFormat { channels, bits: 32, numeric };
        let format = match (ty.format, ty.sampled_type) {
            _ if ty.depth && self.compares => format(1, Numeric::Depth),
            (ImageFormat::Unknown, ScalarType::Sint(_)) => format(4, Numeric::Sint),
            (ImageFormat::Unknown, ScalarType::Uint(_)) => format(4, Numeric::Uint),
            (ImageFormat::Unknown, _) => format(4, Numeric::Float),
            (format, _) => TexelFormat::from_spirv(format)?,
        };
        let mut image = Image {
            shape,
            arrayed: ty.arrayed,
            format,
            extent,
            layers: if shape == ImageShape::Cube { 6 } else { 1 } * if ty.arrayed { 4 } else { 1 },
            levels: 1,
            samples: if ty.multisampled { 4 } else { 1 },
            texels: Vec::new(),
        };
        let channel = format.channel_type();
        while image.texels.len() < image.level_offset(1) {
            // Depth must lie in [0, 1].
            self.small_next &= format.numeric != Numeric::Depth;
            image.texels.extend(&self.scalar(channel).to_le_bytes()[..channel.size()]);
        }
        Some(image)
    }

    /// The nth entry points of the graphics stages make the nth draw.
    fn pipelines(&mut self) -> Vec<Pipeline> {
        let mut dispatches = Vec::new();
        let mut draws: Vec<BTreeMap<Stage, EntryPoint>> = Vec::new();
        for entry in self.reflection.entry_points() {
            if entry.stage == Stage::Compute {
                dispatches.push(Pipeline::Compute { entry: entry.name.to_owned(), groups: [1; 3] });
            } else if let Some(draw) = draws.iter_mut().find(|d| !d.contains_key(&entry.stage)) {
                draw.insert(entry.stage, entry);
            } else {
                draws.push([(entry.stage, entry)].into());
            }
        }
        let mut pipelines = Vec::new();
        for mut draw in draws {
            // Tessellation takes both of its stages, so one alone cannot stand between others.
            let pair = [Stage::TessellationControl, Stage::TessellationEvaluation];
            if draw.len() > 1 && draw.contains_key(&pair[0]) != draw.contains_key(&pair[1]) {
                let lone: Vec<_> = pair.iter().filter_map(|stage| draw.remove(stage)).collect();
                pipelines.push(self.draw(&lone));
            }
            pipelines.push(self.draw(&draw.into_values().collect::<Vec<_>>()));
        }
        pipelines.extend(dispatches);
        pipelines
    }

    fn draw(&mut self, entries: &[EntryPoint]) -> Pipeline {
        let after_vertex = entries.iter().find(|entry| entry.stage != Stage::Vertex);
        let vertices = after_vertex.and_then(|next| self.reflection.geometry_input_vertices(next));
        let vertices = vertices.unwrap_or(3);
        let first = &entries[0];
        let mut attributes = BTreeMap::new();
        for input in self.reflection.interface(first) {
            let count = if first.stage == Stage::Fragment || input.patch { 1 } else { vertices };
            for vertex in (0..count).filter(|_| input.direction == Direction::Input) {
                let varying =
                    Varying { vertex: (!input.patch).then_some(vertex), slot: input.slot };
                attributes.extend(self.attribute(&input, vertex).map(|bits| (varying, bits)));
            }
        }
        let stage =
            |entry: &EntryPoint| StageEntry { stage: entry.stage, entry: entry.name.into() };
        Pipeline::Graphics { stages: entries.iter().map(stage).collect(), vertices, attributes }
    }

    /// `None` for a built-in that the pipeline supplies.
    fn attribute(&mut self, input: &InterfaceScalar, vertex: u32) -> Option<u64> {
        let Slot::BuiltIn { built_in, index } = input.slot else {
            return Some(self.scalar(input.scalar));
        };
        let value = match built_in {
            BuiltIn::Position => *COVERING_POSITIONS[vertex as usize % 3].get(index as usize)?,
            BuiltIn::PointSize
            | BuiltIn::ClipDistance
            | BuiltIn::CullDistance
            | BuiltIn::TessLevelOuter
            | BuiltIn::TessLevelInner => 1.0,
            _ => return None,
        };
        Some(input.scalar.encode(value))
    }
}
