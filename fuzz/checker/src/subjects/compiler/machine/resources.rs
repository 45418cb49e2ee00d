//! A case's buffers, images and samplers in the simulator, and the descriptors that name them.

use super::{Result, halves, put};
use spvhunt_case::{
    AddressMode, CompareOp, Descriptor, Image, ImageShape, Inputs, Numeric, Resource, Sampler,
};
use spvhunt_compiler::backend::Linkage;
use spvhunt_simulator::{
    self as simulator, Allocations, Buffer, Format, ImageKind, Machine, Memory, Texel, Wrap,
};
use std::collections::BTreeMap;

const SLOT_BYTES: usize = 64;
const SAMPLER_WORD: usize = 8;
/// Code loads a descriptor at a constant index early, even if it never uses it.
const SPARE_ELEMENTS: usize = 256;
const PUSH_CONSTANT_BYTES: usize = 4096;
const MOST_SLOTS: u32 = 1 << 16;

pub(super) struct Resources<'a> {
    inputs: &'a Inputs,
    /// Each resource's address, and its slot in a set.
    bound: BTreeMap<Descriptor, (u64, [u32; 12])>,
    pub(super) push_constants: u64,
}

fn tiled(resource: &Resource) -> Option<&Image> {
    match resource {
        Resource::Image(image) | Resource::CombinedSampler(image, _) => {
            Some(image).filter(|image| image.shape != ImageShape::Buffer)
        }
        _ => None,
    }
}

impl<'a> Resources<'a> {
    pub(super) fn upload(
        inputs: &'a Inputs,
        machine: &mut Machine,
        memory: &mut Allocations,
    ) -> Result<Self> {
        let (chip, mut bound) = (machine.chip(), BTreeMap::new());
        for (&at, resource) in &inputs.resources {
            let bytes = resource.bytes().unwrap_or(&[]);
            let (address, mut slot) = (memory.add(bytes), [0; 12]);
            match (resource, tiled(resource)) {
                (_, Some(image)) => {
                    slot[..8].copy_from_slice(&view(image, address).descriptor(chip)?);
                    for (texel, bytes) in
                        texels(image, address).zip(bytes.chunks(image.format.size()))
                    {
                        machine.texels.entry(texel).or_default()[..bytes.len()]
                            .copy_from_slice(bytes);
                    }
                }
                (Resource::Image(image) | Resource::CombinedSampler(image, _), None) => {
                    slot[..4].copy_from_slice(
                        &Buffer::of_texels(chip, address, image.extent[0], format(image))?
                            .descriptor(),
                    );
                }
                _ => slot[..4]
                    .copy_from_slice(&Buffer::raw(chip, address, bytes.len() as u32).descriptor()),
            }
            if let Resource::Sampler(own) | Resource::CombinedSampler(_, own) = resource {
                slot[SAMPLER_WORD..].copy_from_slice(&sampler(*own).descriptor(chip));
            }
            bound.insert(at, (address, slot));
        }
        let mut constants = inputs.push_constants.clone();
        for stored in inputs.addresses() {
            let bytes = match stored.holder {
                Some(holder) => memory.bytes(bound[&holder].0 + stored.at as u64, 8),
                None => constants.get_mut(stored.at..stored.at + 8),
            };
            bytes
                .expect("it was found there")
                .copy_from_slice(&stored.placed(bound[&stored.address.buffer].0));
        }
        constants.resize(constants.len().max(PUSH_CONSTANT_BYTES), 0);
        Ok(Self { inputs, bound, push_constants: memory.add(&constants) })
    }

    /// The address of the table of sets. It is laid out for one shader, since another may take a
    /// binding for an array.
    pub(super) fn descriptor_sets(
        &self,
        linkage: &Linkage,
        memory: &mut Allocations,
    ) -> Result<u64> {
        let mut sets: BTreeMap<u32, Vec<u8>> = BTreeMap::new();
        for &(set, binding, is_array) in &linkage.bindings {
            let at = |element| Descriptor { set, binding, element };
            let elements = self.bound.range(at(0)..=at(u32::MAX));
            let count = elements.clone().last().map_or(0, |(last, _)| last.element);
            if set.max(binding).max(count) >= MOST_SLOTS
                || linkage.bindings.contains(&(set, binding, !is_array))
            {
                return Err(simulator::Stop::Lacks(format!("a layout for {}", at(0))));
            }
            let mut slots =
                vec![0; SLOT_BYTES * (count as usize + if is_array { SPARE_ELEMENTS } else { 1 })];
            elements.for_each(|(at, (_, slot))| {
                put(&mut slots, SLOT_BYTES * at.element as usize, slot)
            });
            if is_array {
                let pointer = halves(memory.add(&slots));
                put(&mut slots, 0, &pointer);
            }
            let table = sets.entry(set).or_default();
            table.resize(SLOT_BYTES * binding as usize, 0);
            table.extend(&slots[..SLOT_BYTES]);
        }
        let mut pointers = Vec::new();
        for (set, table) in sets {
            pointers.resize(8 * set as usize, 0);
            pointers.extend(memory.add(&table).to_le_bytes());
        }
        Ok(memory.add(&pointers))
    }

    /// The bytes of each buffer and image.
    pub(super) fn download(
        &self,
        machine: &Machine,
        memory: &mut Allocations,
    ) -> BTreeMap<Descriptor, Vec<u8>> {
        let contents = self.inputs.resources.iter().filter_map(|(at, resource)| {
            let (address, length) = (self.bound[at].0, resource.bytes()?.len());
            let bytes = match tiled(resource) {
                Some(image) => {
                    let stored =
                        texels(image, address).map_while(|texel| machine.texels.get(&texel));
                    stored.flat_map(|bytes| &bytes[..image.format.size()]).copied().collect()
                }
                None => memory.bytes(address, length).expect("it was uploaded").to_vec(),
            };
            Some((*at, bytes))
        });
        let mut contents = contents.collect();
        for stored in self.inputs.addresses() {
            stored.restore(self.bound[&stored.address.buffer].0, &mut contents);
        }
        contents
    }
}

/// In the order of a case's bytes.
fn texels(image: &Image, address: u64) -> impl Iterator<Item = Texel> {
    (0..image.levels).flat_map(move |level| {
        let ([width, height, depth], samples) = (image.level_extent(level), image.samples);
        (0..image.layers * depth * height * width * samples).map(move |number| {
            let (pixel, sample) = (number / samples, number % samples);
            let position = [pixel % width, pixel / width % height, pixel / width / height];
            Texel::new(address, level, position, sample)
        })
    })
}

fn format(image: &Image) -> Format {
    let numeric = match image.format.numeric {
        Numeric::Float | Numeric::Depth => simulator::Numeric::Float,
        Numeric::Sint => simulator::Numeric::Sint,
        Numeric::Uint => simulator::Numeric::Uint,
        Numeric::Unorm => simulator::Numeric::Unorm,
        Numeric::Snorm => simulator::Numeric::Snorm,
    };
    Format::new(image.format.channels.into(), image.format.bits.into(), numeric)
}

fn view(image: &Image, address: u64) -> simulator::Image {
    let kind = match (image.shape, image.samples > 1, image.arrayed) {
        (ImageShape::D3, ..) => ImageKind::D3,
        (ImageShape::Cube, ..) => ImageKind::Cube,
        (ImageShape::D1, _, false) => ImageKind::D1,
        (ImageShape::D1, _, true) => ImageKind::D1Array,
        (_, false, false) => ImageKind::D2,
        (_, false, true) => ImageKind::D2Array,
        (_, true, false) => ImageKind::D2Multisampled,
        (_, true, true) => ImageKind::D2MultisampledArray,
    };
    let [width, height, depth] = image.extent;
    let extent = [width, height, depth * image.layers];
    let mut view = simulator::Image::new(address, kind, format(image), extent);
    view.last_level = if image.samples > 1 { image.samples.ilog2() } else { image.levels - 1 };
    view
}

fn sampler(sampler: Sampler) -> simulator::Sampler {
    let wrap = match sampler.address {
        AddressMode::ClampToEdge => Wrap::ClampToEdge,
        AddressMode::Repeat => Wrap::Repeat,
        AddressMode::MirroredRepeat => Wrap::Mirror,
    };
    let compare = sampler.compare.map_or(0, |compare| match compare {
        CompareOp::Less => 0b001,
        CompareOp::LessOrEqual => 0b011,
        CompareOp::Greater => 0b100,
        CompareOp::GreaterOrEqual => 0b110,
    });
    simulator::Sampler::new(wrap, compare)
}
