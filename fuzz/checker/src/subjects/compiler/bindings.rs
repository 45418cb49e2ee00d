//! Between a case's terms and the JIT's.

use spvhunt_case::{
    AddressMode, CompareOp, Descriptor, Image, Inputs, Numeric, Resource, Sampler, Slot, Stage,
    StoredAddress,
};
use spvhunt_compiler::{self as compiler, Shader, backend::host};
use std::collections::BTreeMap;

pub(super) fn stage(stage: Stage) -> compiler::Stage {
    match stage {
        Stage::Vertex => compiler::Stage::Vertex,
        Stage::TessellationControl => compiler::Stage::TessellationControl,
        Stage::TessellationEvaluation => compiler::Stage::TessellationEvaluation,
        Stage::Geometry => compiler::Stage::Geometry,
        Stage::Fragment => compiler::Stage::Fragment,
        Stage::Compute => compiler::Stage::Compute,
    }
}

pub(super) fn slot(slot: compiler::Slot) -> Slot {
    match slot {
        compiler::Slot::Location { location, component } => Slot::Location { location, component },
        compiler::Slot::BuiltIn { built_in, index } => Slot::BuiltIn { built_in, index },
    }
}

pub(super) fn memory(inputs: &Inputs, fuel: u64) -> host::Memory {
    let mut memory = host::Memory::with_fuel(fuel);
    memory.push_constants.clone_from(&inputs.push_constants);
    for (&at, resource) in &inputs.resources {
        let (image, sampler) = match resource {
            Resource::Buffer(_) => (None, None),
            Resource::Image(image) => (Some(image), None),
            Resource::Sampler(sampler) => (None, Some(sampler)),
            Resource::CombinedSampler(image, sampler) => (Some(image), Some(sampler)),
        };
        let bound = host::Resource {
            bytes: resource.bytes().unwrap_or_default().to_vec(),
            image: image.map(layout),
            sampler: sampler.map(host_sampler),
        };
        memory.resources.insert(descriptor(at), bound);
    }
    for (stored, start) in addresses(inputs, &memory) {
        let bytes = match stored.holder.and_then(|at| memory.resources.get_mut(&descriptor(at))) {
            Some(holder) => &mut holder.bytes,
            None => &mut memory.push_constants,
        };
        bytes[stored.at..][..8].copy_from_slice(&stored.placed(start));
    }
    memory
}

fn descriptor(Descriptor { set, binding, element }: Descriptor) -> host::Descriptor {
    host::Descriptor { set, binding, element }
}

/// Each address among the inputs, and the start of its buffer.
fn addresses(inputs: &Inputs, memory: &host::Memory) -> Vec<(StoredAddress, u64)> {
    let start = |stored: StoredAddress| memory.address_of(descriptor(stored.address.buffer));
    inputs.addresses().into_iter().filter_map(|stored| Some((stored, start(stored)?))).collect()
}

/// The bytes of each buffer and image.
pub(super) fn contents(inputs: &Inputs, memory: host::Memory) -> BTreeMap<Descriptor, Vec<u8>> {
    let addresses = addresses(inputs, &memory);
    let resources = memory.resources.into_iter();
    let holding = resources.filter(|(_, bound)| bound.image.is_some() || bound.sampler.is_none());
    let entry = |(at, bound): (host::Descriptor, host::Resource)| {
        (Descriptor { set: at.set, binding: at.binding, element: at.element }, bound.bytes)
    };
    let mut contents = holding.map(entry).collect();
    addresses.into_iter().for_each(|(stored, start)| stored.restore(start, &mut contents));
    contents
}

fn layout(image: &Image) -> host::ImageLayout {
    let Image { extent, layers, levels, samples, format, .. } = *image;
    let channel = match format.numeric {
        Numeric::Float | Numeric::Depth => host::Channel::Float,
        Numeric::Sint => host::Channel::Sint,
        Numeric::Uint => host::Channel::Uint,
        Numeric::Unorm => host::Channel::Unorm,
        Numeric::Snorm => host::Channel::Snorm,
    };
    let (channels, channel_bytes) = (format.channels, format.bits / 8);
    host::ImageLayout { extent, layers, levels, samples, channel, channels, channel_bytes }
}

fn host_sampler(sampler: &Sampler) -> host::Sampler {
    let wrap = match sampler.address {
        AddressMode::ClampToEdge => host::Wrap::ClampToEdge,
        AddressMode::Repeat => host::Wrap::Repeat,
        AddressMode::MirroredRepeat => host::Wrap::MirroredRepeat,
    };
    let compare = sampler.compare.map(|compare| match compare {
        CompareOp::Less => host::Compare::Less,
        CompareOp::LessOrEqual => host::Compare::LessOrEqual,
        CompareOp::Greater => host::Compare::Greater,
        CompareOp::GreaterOrEqual => host::Compare::GreaterOrEqual,
    });
    host::Sampler { wrap, compare }
}

pub(super) fn find_shader(shaders: &[Shader], (stage, name): (Stage, &str)) -> Option<usize> {
    shaders.iter().position(|shader| shader.stage() == self::stage(stage) && shader.name() == name)
}
