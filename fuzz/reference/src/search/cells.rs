//! The scalars among a case's inputs that can change while its compiled code stays the same.

use spvhunt_case::reflect::{DescriptorKind, Direction, Reflection};
use spvhunt_case::{
    Case, Descriptor, Numeric, Pipeline, Resource, ScalarType, Slot, Stage, StoredAddress, Varying,
};
use spvhunt_spirv::Module;
use spvhunt_spirv::spirv::Word;

/// Of one buffer or image, only so many scalars are redrawn.
const MOST_PER_RESOURCE: usize = 1024;

pub(super) struct Cell {
    location: Location,
    pub(super) scalar: ScalarType,
    /// Fixed functions convert, filter or interpolate it, so a float must be an ordinary number.
    pub(super) is_plain: bool,
    /// On a device it is a constant of the stages that stand in for the missing ones.
    pub(super) is_in_stand_in: bool,
}

enum Location {
    /// An offset in a resource, or else in the push constants.
    Bytes(Option<Descriptor>, usize),
    Attribute(usize, Varying),
}

pub(super) fn of(case: &Case, module: &Module) -> Vec<Cell> {
    let reflection = Reflection::new(module, &case.inputs.specialisation);
    let mut cells = Vec::new();
    let mut add_block = |descriptor: Option<Descriptor>, block: Word, bytes: usize| {
        let length = (bytes / 4).min(MOST_PER_RESOURCE / 4) as u32;
        let scalars = reflection.block_scalars(block, length).into_iter().flatten();
        let fitting = scalars.filter(|(offset, scalar)| offset + scalar.size() <= bytes);
        cells.extend(fitting.take(MOST_PER_RESOURCE).map(|(offset, scalar)| {
            let location = Location::Bytes(descriptor, offset);
            Cell { location, scalar, is_plain: false, is_in_stand_in: false }
        }));
    };
    for (_, block) in reflection.push_constants() {
        add_block(None, block, case.inputs.push_constants.len());
    }
    for variable in reflection.resources() {
        use DescriptorKind::{StorageBuffer, UniformBuffer};
        for (&descriptor, resource) in &case.inputs.resources {
            if let (UniformBuffer | StorageBuffer, Resource::Buffer(bytes)) =
                (variable.kind, resource)
                && (descriptor.set, descriptor.binding) == (variable.set, variable.binding)
            {
                add_block(Some(descriptor), variable.element_type, bytes.len());
            }
        }
    }
    cells.extend(unbound_words(case, &reflection));
    let addresses = case.inputs.addresses();
    cells.retain(|cell| !addresses.iter().any(|stored| cell.overlaps(stored)));
    cells.extend(texels(case));
    cells.extend(attributes(case, &reflection));
    cells
}

/// No variable tells the types in a buffer that only addresses lead to.
fn unbound_words(case: &Case, reflection: &Reflection) -> Vec<Cell> {
    let variables = reflection.resources();
    let is_bound =
        |at: Descriptor| variables.iter().any(|v| (v.set, v.binding) == (at.set, at.binding));
    let mut cells = Vec::new();
    for at in case.inputs.addressed_from(is_bound).into_iter().filter(|&at| !is_bound(at)) {
        let words = case.inputs.resources[&at].bytes().map_or(0, |bytes| bytes.len() / 4);
        cells.extend((0..words.min(MOST_PER_RESOURCE)).map(|word| {
            let (location, scalar) = (Location::Bytes(Some(at), 4 * word), ScalarType::Uint(32));
            Cell { location, scalar, is_plain: false, is_in_stand_in: false }
        }));
    }
    cells
}

/// A depth image is left alone, since its texels must lie from 0 to 1.
fn texels(case: &Case) -> impl Iterator<Item = Cell> {
    let images =
        case.inputs.resources.iter().filter_map(|(&descriptor, resource)| match resource {
            Resource::Image(image) | Resource::CombinedSampler(image, _) => {
                Some((descriptor, image))
            }
            _ => None,
        });
    images.filter(|(_, image)| image.format.numeric != Numeric::Depth).flat_map(|(at, image)| {
        let scalar = image.format.channel_type();
        (0..image.texels.len()).step_by(scalar.size()).take(MOST_PER_RESOURCE).map(move |offset| {
            let location = Location::Bytes(Some(at), offset);
            Cell { location, scalar, is_plain: true, is_in_stand_in: false }
        })
    })
}

/// Built-ins are left alone, since they are what makes a primitive cover the pixel.
fn attributes(case: &Case, reflection: &Reflection) -> Vec<Cell> {
    let mut cells = Vec::new();
    for (index, pipeline) in case.pipelines.iter().enumerate() {
        let Pipeline::Graphics { stages, attributes, .. } = pipeline else { continue };
        let first =
            stages.first().and_then(|first| reflection.entry_point(first.stage, &first.entry));
        let Some(first) = first else { continue };
        let mut inputs = reflection.interface(&first);
        inputs.retain(|input| input.direction == Direction::Input);
        for &varying in attributes.keys().filter(|at| matches!(at.slot, Slot::Location { .. })) {
            cells.extend(inputs.iter().find(|input| input.slot == varying.slot).map(|input| {
                Cell {
                    location: Location::Attribute(index, varying),
                    scalar: input.scalar,
                    is_plain: true,
                    is_in_stand_in: first.stage != Stage::Vertex,
                }
            }));
        }
    }
    cells
}

impl Cell {
    fn overlaps(&self, stored: &StoredAddress) -> bool {
        matches!(self.location, Location::Bytes(holder, at)
            if holder == stored.holder && at < stored.at + 8 && stored.at < at + self.scalar.size())
    }

    pub(super) fn read(&self, case: &Case) -> Option<u64> {
        match self.location {
            Location::Attribute(pipeline, varying) => match &case.pipelines[pipeline] {
                Pipeline::Graphics { attributes, .. } => attributes.get(&varying).copied(),
                Pipeline::Compute { .. } => None,
            },
            Location::Bytes(descriptor, offset) => {
                let bytes = match descriptor {
                    Some(at) => case.inputs.resources.get(&at)?.bytes()?,
                    None => &case.inputs.push_constants,
                };
                let own = bytes.get(offset..offset + self.scalar.size())?;
                Some(own.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            }
        }
    }

    pub(super) fn write(&self, case: &mut Case, bits: u64) {
        match self.location {
            Location::Attribute(pipeline, varying) => {
                if let Pipeline::Graphics { attributes, .. } = &mut case.pipelines[pipeline] {
                    attributes.insert(varying, bits);
                }
            }
            Location::Bytes(descriptor, offset) => {
                let bytes = match descriptor.and_then(|at| case.inputs.resources.get_mut(&at)) {
                    Some(Resource::Buffer(bytes)) => bytes,
                    Some(Resource::Image(image) | Resource::CombinedSampler(image, _)) => {
                        &mut image.texels
                    }
                    _ => &mut case.inputs.push_constants,
                };
                let size = self.scalar.size();
                bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
    }
}
