//! The image instructions that take no sampler.

use super::descriptors::{can_add_storage, declare_resource};
use super::texture::{FORMATS, Texture};
use super::{atomic, sampling};
use crate::generator::Generator;
use crate::module::I32;
use crate::values::Fact;
use spvhunt_case::{Feature, Image, ImageShape, Resource};
use spvhunt_spirv::spirv::{
    Capability, Decoration, Dim, ImageFormat, ImageOperands, Op, Scope, StorageClass, Word,
};

const ADDRESSABLE: [ImageShape; 5] =
    [ImageShape::D2, ImageShape::D2, ImageShape::D1, ImageShape::D3, ImageShape::Buffer];

/// Every device has four samples of a float format.
fn multisampled(g: &mut Generator) -> Texture {
    let mut texture = Texture::new(g, &[ImageShape::D2], ImageFormat::Rgba16f);
    texture.image.samples = 4;
    texture
}

fn mipmapped(g: &mut Generator, shapes: &[ImageShape]) -> Texture {
    let mut texture = Texture::any(g, shapes);
    if texture.image.shape != ImageShape::Buffer {
        texture.image.levels += g.dice.below(2);
    }
    texture
}

pub(crate) fn fetch(g: &mut Generator) {
    let texture = if g.opts(Feature::MultisampledImages, 15) {
        multisampled(g)
    } else {
        mipmapped(g, &ADDRESSABLE)
    };
    let Image { levels, samples, shape, .. } = texture.image;
    let mut coordinates = texture.texel_coordinates(g, levels - 1);
    let mut extra = match shape {
        ImageShape::Buffer => Vec::new(),
        _ if samples > 1 => vec![ImageOperands::SAMPLE.bits(), g.below(I32, samples).id],
        _ if levels == 1 => vec![ImageOperands::LOD.bits(), g.splat(I32, 0)],
        _ => vec![ImageOperands::LOD.bits(), g.below(I32, levels).id],
    };
    let takes_offset = samples == 1 && shape != ImageShape::Buffer && !texture.image.arrayed;
    if takes_offset
        && coordinates.ty.is_signed()
        && let Some(offset) = sampling::offset(g, &texture)
    {
        // The offset leads back to a texel of the image.
        coordinates = g.op(Op::ISub, coordinates.ty, &[coordinates.id, offset]);
        extra[0] |= ImageOperands::CONST_OFFSET.bits();
        extra.push(offset);
    }
    let operands = [&[texture.load(g), coordinates.id], &extra[..]].concat();
    let value = g.op(Op::ImageFetch, texture.texel_type(), &operands);
    g.offer(value.with(texture.texel_fact()));
}

pub(crate) fn query(g: &mut Generator) {
    g.module.capability(Capability::ImageQuery);
    let texture = if g.opts(Feature::MultisampledImages, 20) {
        multisampled(g)
    } else if can_add_storage(g) && g.opts(Feature::StorageImages, 20) {
        Texture::storage(g, &ADDRESSABLE, &FORMATS)
    } else {
        mipmapped(g, &[&ADDRESSABLE[..], &[ImageShape::Cube]].concat())
    };
    let Image { levels, samples, shape, arrayed, .. } = texture.image;
    let has_levels =
        samples == 1 && shape != ImageShape::Buffer && texture.storage_format.is_none();
    let lanes =
        if shape == ImageShape::Cube { 2 } else { texture.dimensions() } + u32::from(arrayed);
    let scalar = g.loosely_signed(I32);
    let (op, ty, level) = match g.dice.chance(40) {
        true if samples > 1 => (Op::ImageQuerySamples, scalar, None),
        true if has_levels => (Op::ImageQueryLevels, scalar, None),
        _ if has_levels => {
            (Op::ImageQuerySizeLod, scalar.with_lanes(lanes), Some(g.below(I32, levels).id))
        }
        _ => (Op::ImageQuerySize, scalar.with_lanes(lanes), None),
    };
    let image = if texture.storage_format.is_some() {
        load_read_only(g, &texture)
    } else {
        texture.load(g)
    };
    let value = g.op(op, ty, &[&[image], level.as_slice()].concat());
    g.offer(value);
}

fn load_read_only(g: &mut Generator, texture: &Texture) -> Word {
    let (ty, variable) = (texture.type_id(g), texture.declare(g));
    g.module.decorate(variable, Decoration::NonWritable, &[]);
    g.emit_typed(Op::Load, ty, &[variable])
}

pub(crate) fn read(g: &mut Generator) {
    let texture = Texture::storage(g, &ADDRESSABLE, &FORMATS);
    let operands = [texture.texel_coordinates(g, 0).id, load_read_only(g, &texture)];
    let value = g.op(Op::ImageRead, texture.texel_type(), &[operands[1], operands[0]]);
    g.offer(value.with(texture.texel_fact()));
}

pub(crate) fn can_write(g: &Generator) -> bool {
    can_add_storage(g) && g.has_own_memory()
}

/// The formats hold every value that is written.
pub(crate) fn write(g: &mut Generator) {
    use ImageFormat::{R32f, R32i, R32ui, Rgba16f, Rgba32f, Rgba32i, Rgba32ui};
    g.note_memory_write();
    let mut texture = Texture::storage(
        g,
        &ADDRESSABLE,
        &[Rgba32f, Rgba16f, R32f, Rgba32i, R32i, Rgba32ui, R32ui],
    );
    let texel = g.bounded(texture.texel_type(), Fact::CARRIED);
    let coordinates = texture.own_coordinates(g);
    let (ty, variable) = (texture.type_id(g), texture.declare(g));
    let image = g.emit_typed(Op::Load, ty, &[variable]);
    g.emit(Op::ImageWrite, &[image, coordinates.id, texel.id]);
    if g.dice.chance(30) {
        let value = g.op(Op::ImageRead, texel.ty, &[image, coordinates.id]);
        g.offer(value.with(Fact::CARRIED));
    } else if g.dice.chance(50) {
        g.module.decorate(variable, Decoration::NonReadable, &[]);
    }
}

pub(crate) fn atomic(g: &mut Generator) {
    g.note_memory_write();
    let mut texture = Texture::storage(g, &ADDRESSABLE, &[ImageFormat::R32ui, ImageFormat::R32i]);
    let (ty, coordinates) = (texture.texel_type().with_lanes(1), texture.own_coordinates(g));
    let operands = [texture.declare(g), coordinates.id, g.uint(0)];
    let pointee = g.type_id(ty);
    let pointer_type = g.module.pointer(StorageClass::Image, pointee);
    let pointer = g.emit_typed(Op::ImageTexelPointer, pointer_type, &operands);
    let op = atomic::commutative(g, ty);
    let value = atomic::emit(g, op, ty, pointer, Scope::Device);
    atomic::use_result(g, value);
}

pub(crate) fn read_input_attachment(g: &mut Generator) {
    g.module.capability(Capability::InputAttachment);
    let mut texture = Texture::any(g, &[ImageShape::D2]);
    texture.image = Image { extent: [1; 3], arrayed: false, layers: 1, ..texture.image };
    let scalar = g.type_id(texture.texel_type().with_lanes(1));
    let operands = [scalar, Dim::DimSubpassData as u32, 0, 0, 0, 2, ImageFormat::Unknown as u32];
    let ty = g.module.declare(Op::TypeImage, None, &operands);
    let variable = declare_resource(g, ty, false, |g| Resource::Image(texture.with_texels(g)));
    g.module.decorate(variable, Decoration::InputAttachmentIndex, &[g.descriptors.attachments]);
    g.descriptors.attachments += 1;
    // The coordinate is relative to the fragment, and must be a constant zero.
    let operands = [g.emit_typed(Op::Load, ty, &[variable]), g.splat(I32.with_lanes(2), 0)];
    let value = g.op(Op::ImageRead, texture.texel_type(), &operands);
    g.offer(value.with(texture.texel_fact()));
}
