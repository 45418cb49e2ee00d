//! The values that a case starts from.

use super::{Edit, change, edit};
use crate::base::Base;
use crate::draft::Draft;
use crate::size::complexity;
use spvhunt_case::{Descriptor, Image, ImageShape, Pipeline, Resource};

/// A buffer or image is zeroed in at most this many pieces.
const MOST_PIECES: usize = 32;

/// Shorter buffers, smaller images, default specialisation and no expectations.
pub(super) fn shrink(base: &Base) -> Vec<Edit> {
    let mut edits = vec![change(|draft| draft.case.expectations.clear())];
    for &id in base.case.inputs.specialisation.keys() {
        edits.push(edit(move |draft| draft.case.inputs.specialisation.remove(&id).map(drop)));
    }
    for (place, bytes) in memories(base) {
        if let Some(Resource::Image(_) | Resource::CombinedSampler(..)) =
            place.and_then(|at| base.case.inputs.resources.get(&at))
        {
            edits.extend(place.map(|at| {
                edit(move |draft| match draft.case.inputs.resources.get_mut(&at)? {
                    Resource::Image(image) | Resource::CombinedSampler(image, _) => {
                        to_one_texel(image);
                        Some(())
                    }
                    _ => None,
                })
            }));
            continue;
        }
        for length in
            (4..usize::BITS).map(|bit| 1 << bit).take_while(|&length| length < bytes.len())
        {
            edits.push(edit(move |draft| memory(draft, place).map(|bytes| bytes.truncate(length))));
        }
    }
    edits
}

fn to_one_texel(image: &mut Image) {
    (image.extent, image.levels) = ([1; 3], 1);
    image.layers = if image.shape == ImageShape::Cube { 6 } else { 1 };
    image.texels.truncate(image.level_offset(1));
}

pub(super) fn zero(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (place, bytes) in memories(base) {
        let length = bytes.len().div_ceil(MOST_PIECES).next_power_of_two().max(8);
        for (index, piece) in bytes.chunks(length).enumerate() {
            if piece.iter().any(|&byte| byte != 0) {
                edits.push(edit(move |draft| {
                    memory(draft, place)?.chunks_mut(length).nth(index).map(|piece| piece.fill(0))
                }));
            }
        }
    }
    for (index, pipeline) in base.case.pipelines.iter().enumerate() {
        let Pipeline::Graphics { attributes, .. } = pipeline else { continue };
        for &varying in attributes.keys().rev() {
            edits.push(change(move |draft| {
                if let Pipeline::Graphics { attributes, .. } = &mut draft.case.pipelines[index] {
                    attributes.remove(&varying);
                }
            }));
        }
    }
    edits
}

/// What is left once zeros are in: each word and attribute becomes a number that is easy to read,
/// or loses some of its bits.
pub(super) fn simplify(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (place, bytes) in memories(base) {
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).enumerate();
        for (index, word) in words.filter(|&(_, word)| word != 0).take(MOST_PIECES) {
            edits.extend(simpler(word.into()).map(|simple| {
                edit(move |draft| {
                    let word = memory(draft, place)?.as_chunks_mut().0.get_mut(index);
                    word.map(|word| *word = (simple as u32).to_le_bytes())
                })
            }));
        }
    }
    for (index, pipeline) in base.case.pipelines.iter().enumerate() {
        let Pipeline::Graphics { attributes, .. } = pipeline else { continue };
        for (&varying, &bits) in attributes.iter().take(MOST_PIECES) {
            edits.extend(simpler(bits).map(|simple| {
                change(move |draft| {
                    if let Pipeline::Graphics { attributes, .. } = &mut draft.case.pipelines[index]
                    {
                        attributes.insert(varying, simple);
                    }
                })
            }));
        }
    }
    edits
}

/// Its high bits are a large integer's size, or a float's sign, exponent and first digits.
fn simpler(bits: u64) -> impl Iterator<Item = u64> {
    let highest = |count: u32| bits & !(u64::MAX.unbounded_shr(bits.leading_zeros() + count));
    let mut all =
        vec![0, 1, 1_f32.to_bits().into(), highest(1), bits & 0xff, highest(10), highest(16)];
    all.dedup();
    all.into_iter().filter(move |&simple| complexity(simple) < complexity(bits))
}

/// The bytes of each resource, and with no descriptor those of the push constants.
fn memories(base: &Base) -> impl Iterator<Item = (Option<Descriptor>, &[u8])> {
    let inputs = &base.case.inputs;
    let resources =
        inputs.resources.iter().filter_map(|(&at, resource)| Some((Some(at), resource.bytes()?)));
    resources.chain([(None, &inputs.push_constants[..])])
}

pub(super) fn memory<'d>(
    draft: &'d mut Draft,
    place: Option<Descriptor>,
) -> Option<&'d mut Vec<u8>> {
    let inputs = &mut draft.case.inputs;
    let Some(descriptor) = place else { return Some(&mut inputs.push_constants) };
    match inputs.resources.get_mut(&descriptor)? {
        Resource::Buffer(bytes) => Some(bytes),
        Resource::Image(image) | Resource::CombinedSampler(image, _) => Some(&mut image.texels),
        Resource::Sampler(_) => None,
    }
}
