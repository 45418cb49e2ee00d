//! Pipelines and inputs for a bare module, from its own interface (`docs/sources.md`).

mod address_members;
mod addresses;
mod flow;
mod images;
mod pipelines;
mod uses;
mod values;

use crate::reflect::{DescriptorKind, Reflection, ResourceVariable};
use crate::{Case, CompareOp, Descriptor, Inputs, Pipeline, Resource, Sampler, Stage};
use flow::Holder;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};
use spvhunt_spirv::{DecodeError, InstructionExt};
use std::collections::BTreeMap;
use uses::{Use, Uses, descriptors_for};
use values::{PLAIN, STYLES, Style};

const RUNTIME_ARRAY_LENGTH: u32 = 256;
/// A larger descriptor array gets inputs for this many of its elements, or with seed 0 for fewer.
const MAX_DESCRIPTORS: u32 = 4096;
const MAX_PLAIN_DESCRIPTORS: u32 = 64;

impl Case {
    /// The seeds from 1 up to this each have a style of their own. Later ones repeat the styles.
    pub const SEED_STYLES: u64 = STYLES.len() as u64;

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
        let reflection = Reflection::new(&module, &specialisation);
        let mut seeder = Seeder::new(&reflection, 0);
        let inputs = seeder.inputs(specialisation);
        Ok(Self { pipelines: seeder.pipelines(), words, inputs, expectations: Vec::new() })
    }

    /// The same dispatches and draws, on the inputs and attributes of a seed. Seed 0 is that of
    /// [`Case::from_module`]. Any other follows the module's use of each value, so that real code is
    /// likely to be well defined on it.
    pub fn reseeded(&self, seed: u64) -> Option<Self> {
        let module = self.module().ok()?;
        let reflection = Reflection::new(&module, &self.inputs.specialisation);
        let mut seeder = Seeder::new(&reflection, seed);
        let inputs = seeder.inputs(self.inputs.specialisation.clone());
        let pipelines = self.pipelines.iter().map(|pipeline| {
            let entries =
                pipeline.entries().into_iter().map(|(at, name)| reflection.entry_point(at, name));
            let entries = entries.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
            Some(match pipeline {
                Pipeline::Graphics { .. } => seeder.draw(&entries),
                Pipeline::Compute { .. } => pipeline.clone(),
            })
        });
        let pipelines = pipelines.collect::<Option<_>>()?;
        Some(Self { words: self.words.clone(), pipelines, inputs, expectations: Vec::new() })
    }

    /// Whether its buffers and images are those of a bare module, which nobody chose.
    pub fn has_seeded_inputs(&self) -> bool {
        self.reseeded(0).is_some_and(|seeded| seeded.inputs == self.inputs)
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

/// The largest size of any workgroup, in each dimension.
fn largest_workgroup(reflection: &Reflection) -> [u32; 3] {
    let built_in = reflection.module.types_global_values.iter().find(|global| {
        let decoration = |id| reflection.decoration(id, None, Decoration::BuiltIn);
        global.result_id.and_then(decoration) == Some(&[BuiltIn::WorkgroupSize.into()])
    });
    let mut largest = [1; 3];
    for entry in reflection.entry_points() {
        let modes = [ExecutionMode::LocalSizeId, ExecutionMode::LocalSize];
        let declared = modes.into_iter().find_map(|mode| reflection.execution_mode(&entry, mode));
        let sizes =
            built_in.map(|constant| &constant.operands[..]).or(declared).unwrap_or_default();
        for (largest, size) in largest.iter_mut().zip(sizes) {
            *largest = (*largest).max(match *size {
                Operand::LiteralBit32(size) => size,
                Operand::IdRef(id) => reflection.integer_constant(id).unwrap_or(1) as u32,
                _ => 1,
            });
        }
    }
    largest
}

struct Seeder<'m> {
    reflection: &'m Reflection<'m>,
    seed: u64,
    style: Style,
    uses: Uses,
    /// The module has a depth comparison.
    compares: bool,
    /// The style wants a fragment to run, and the module has the stages for one.
    covers: bool,
    workgroup: [u32; 3],
    runtime_length: u32,
    random: fastrand::Rng,
    small_next: bool,
    next_index: u32,
}

impl<'m> Seeder<'m> {
    fn new(reflection: &'m Reflection<'m>, seed: u64) -> Self {
        let workgroup = largest_workgroup(reflection);
        let (style, runtime_length, uses) = match seed.checked_sub(1) {
            None => (PLAIN, RUNTIME_ARRAY_LENGTH, Uses::default()),
            Some(turn) => {
                let length = workgroup.into_iter().fold(8, u32::saturating_mul);
                let length = length.clamp(RUNTIME_ARRAY_LENGTH, 4096);
                let style = STYLES[(turn % Case::SEED_STYLES) as usize];
                (style, length, Uses::find(reflection, length))
            }
        };
        let has = |stage| reflection.entry_points().iter().any(|entry| entry.stage == stage);
        Self {
            reflection,
            seed,
            style,
            uses,
            compares: reflection.module.all_inst_iter().any(|each| is_comparison(each.op())),
            covers: style.covers && has(Stage::Vertex) && has(Stage::Fragment),
            workgroup,
            runtime_length,
            random: fastrand::Rng::with_seed(1),
            small_next: false,
            next_index: 0,
        }
    }

    fn inputs(&mut self, specialisation: BTreeMap<u32, u64>) -> Inputs {
        let (push_constants, resources) = (self.push_constants(), self.resources());
        let mut inputs = Inputs { specialisation, push_constants, resources };
        self.addresses(&mut inputs);
        inputs
    }

    fn fill(&mut self, bytes: &mut Vec<u8>, block: Word, runtime_length: u32) -> Option<()> {
        for each in self.reflection.block_members(block, runtime_length)? {
            let (scalar, end) = (each.scalar, each.offset + each.scalar.size());
            let part = (Holder::Member(each.member.0, each.member.1), Some(each.lane));
            let bits = match each.column {
                Some(column) => self.matrix_element(scalar, column == each.lane),
                None => self.used_scalar(scalar, part, each.is_element),
            };
            bytes.resize(bytes.len().max(end.next_multiple_of(16)), 0);
            bytes[each.offset..end].copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
        }
        Some(())
    }

    fn push_constants(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (_, block) in self.reflection.push_constants() {
            self.start(());
            self.fill(&mut bytes, block, RUNTIME_ARRAY_LENGTH);
        }
        bytes
    }

    /// A resource that cannot be made is left out, and whoever runs the case says so.
    fn resources(&mut self) -> BTreeMap<Descriptor, Resource> {
        let mut resources = BTreeMap::new();
        for variable in self.reflection.resources() {
            let unsized_count = descriptors_for(self.uses.descriptor_offset.min(120));
            let most = if self.seed == 0 { MAX_PLAIN_DESCRIPTORS } else { MAX_DESCRIPTORS };
            for element in 0..variable.count.unwrap_or(unsized_count).min(most) {
                let descriptor =
                    Descriptor { set: variable.set, binding: variable.binding, element };
                self.start(descriptor);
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
        let uses = self.uses.of((Holder::Id(variable.variable), None));
        let compares = match (self.seed, variable.kind) {
            (0, DescriptorKind::Sampler) => self.compares,
            (0, DescriptorKind::Image(ty) | DescriptorKind::CombinedSampler(ty)) => {
                self.compares && ty.depth
            }
            _ => uses.contains(&Use::Compared),
        };
        let compare = compares.then_some(CompareOp::Less);
        let sampler = Sampler { compare, ..Sampler::default() };
        Some(match (variable.kind, earlier) {
            (DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer, earlier) => {
                let mut bytes = match earlier {
                    Some(Resource::Buffer(bytes)) => bytes,
                    _ => vec![0; 16],
                };
                let length = if variable.count == Some(1) {
                    self.runtime_length
                } else {
                    RUNTIME_ARRAY_LENGTH
                };
                let length = length + self.uses.element_offset;
                self.fill(&mut bytes, variable.element_type, length).or_else(|| {
                    self.fill(&mut bytes, variable.element_type, RUNTIME_ARRAY_LENGTH)
                })?;
                Resource::Buffer(bytes)
            }
            (DescriptorKind::Sampler, Some(Resource::Image(image))) => {
                Resource::CombinedSampler(image, sampler)
            }
            (DescriptorKind::Image(ty), Some(Resource::Sampler(_)))
            | (DescriptorKind::CombinedSampler(ty), _) => {
                Resource::CombinedSampler(self.image(ty, compares, &uses)?, sampler)
            }
            (_, Some(earlier)) => earlier,
            (DescriptorKind::Image(ty), None) => Resource::Image(self.image(ty, compares, &uses)?),
            (DescriptorKind::Sampler, None) => Resource::Sampler(sampler),
        })
    }
}
