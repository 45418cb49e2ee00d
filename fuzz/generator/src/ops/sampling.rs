//! Sampling and gathering, at coordinates that are never on the edge of a texel.

use super::descriptors::{declare_resource, derive, inherit};
use super::fragment;
use super::texture::Texture;
use crate::control::calls;
use crate::generator::Generator;
use crate::module::{F32, I32, Scalars, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::{
    AddressMode, CompareOp, Feature, ImageShape, Numeric, Resource, Sampler, TexelFormat,
};
use spvhunt_spirv::spirv::{Capability, ImageFormat, ImageOperands, Op, StorageClass, Word};

const SHAPES: [ImageShape; 6] = [
    ImageShape::D2,
    ImageShape::D2,
    ImageShape::D2,
    ImageShape::D1,
    ImageShape::D3,
    ImageShape::Cube,
];

/// By projection, then comparison, then whether the level is explicit.
const SAMPLES: [[[Op; 2]; 2]; 2] = [
    [
        [Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod],
        [Op::ImageSampleDrefImplicitLod, Op::ImageSampleDrefExplicitLod],
    ],
    [
        [Op::ImageSampleProjImplicitLod, Op::ImageSampleProjExplicitLod],
        [Op::ImageSampleProjDrefImplicitLod, Op::ImageSampleProjDrefExplicitLod],
    ],
];

fn colour_texture(g: &mut Generator, shapes: &[ImageShape]) -> Texture {
    let mut texture = Texture::any(g, shapes);
    if texture.texel_type().is_integer() && !g.takes(Feature::IntegerSampling) {
        texture.image.format = TexelFormat { channels: 4, bits: 32, numeric: Numeric::Float };
    }
    texture
}

fn choose_texture(g: &mut Generator, shapes: &[ImageShape], compares: bool) -> Texture {
    if !compares {
        return colour_texture(g, shapes);
    }
    let shapes: Vec<_> = shapes
        .iter()
        .copied()
        .filter(|&shape| matches!(shape, ImageShape::D2 | ImageShape::Cube))
        .collect();
    let mut texture = Texture::new(g, &shapes, ImageFormat::R32f);
    texture.image.format = TexelFormat { numeric: Numeric::Depth, ..texture.image.format };
    texture
}

/// The type of each descriptor that a sample needs, one or two, and a pointer to it.
fn descriptors(g: &mut Generator, texture: &Texture) -> Vec<[Word; 2]> {
    let sampler = choose_sampler(g, texture.image.format.numeric == Numeric::Depth);
    if g.opts(Feature::CombinedSamplers, 60) {
        return vec![texture.declare_combined(g, sampler)];
    }
    let sampler_type = g.module.declare(Op::TypeSampler, None, &[]);
    let sampler = declare_resource(g, sampler_type, true, |_| Resource::Sampler(sampler));
    vec![[texture.type_id(g), texture.declare(g)], [sampler_type, sampler]]
}

/// The result must be used in the block that makes it.
fn sampled_image(g: &mut Generator, descriptors: &[[Word; 2]]) -> Word {
    let load = |&[ty, pointer]: &[Word; 2]| derive(g, Op::Load, ty, &[pointer]);
    let loaded: Vec<_> = descriptors.iter().map(load).collect();
    if let [combined] = loaded[..] {
        return combined;
    }
    let ty = g.module.declare(Op::TypeSampledImage, None, &[descriptors[0][0]]);
    derive(g, Op::SampledImage, ty, &loaded)
}

/// Declares the texture and applies `op` to it.
fn apply(g: &mut Generator, texture: &Texture, op: Op, ty: Ty, operands: &[Word]) {
    let descriptors = descriptors(g, texture);
    let operands = [&[sampled_image(g, &descriptors)], operands].concat();
    let value = g.op(op, ty, &operands);
    g.offer(value.with(texture.texel_fact()));
}

/// Samples in a helper that is passed pointers to the descriptors.
pub(crate) fn sample_in_helper(g: &mut Generator) {
    let texture = colour_texture(g, &SHAPES);
    let descriptors = descriptors(g, &texture);
    let pointer = |&[ty, id]: &[Word; 2]| [g.module.pointer(StorageClass::UniformConstant, ty), id];
    let mut arguments: Vec<_> = descriptors.iter().map(pointer).collect();
    let at = coordinates(g, &texture);
    arguments.push([g.type_id(at.ty), at.id]);
    calls::in_helper(g, &arguments, |g, parameters| {
        for (descriptor, &parameter) in descriptors.iter().zip(parameters) {
            inherit(g, parameter, &descriptor[1..]);
        }
        let passed =
            descriptors.iter().zip(parameters).map(|(descriptor, &id)| [descriptor[0], id]);
        let image = sampled_image(g, &passed.collect::<Vec<_>>());
        let operands =
            [image, parameters[descriptors.len()], ImageOperands::LOD.bits(), g.splat(F32, 0)];
        Some(
            g.op(Op::ImageSampleExplicitLod, texture.texel_type(), &operands)
                .with(texture.texel_fact()),
        )
    });
}

fn coordinates(g: &mut Generator, texture: &Texture) -> Value {
    let at = if texture.image.shape == ImageShape::Cube {
        let mut direction = [2.0, 0.5, 1.5].map(|length| length * g.data.pick(&[-1.0, 1.0]));
        direction.rotate_left(g.data.index(3));
        g.given(F32.with_lanes(3), &direction)
    } else {
        g.off_grid(F32.with_lanes(texture.dimensions()))
    };
    if !texture.image.arrayed {
        return at;
    }
    // The layer is rounded and clamped.
    let layer = g.data.pick(&[0.0, 1.0, 1.0, 0.25, 0.75, -1.0, 3.0]);
    let parts = [at, g.given(F32, &[layer])];
    g.compose(at.ty.with_lanes(at.ty.lanes() + 1), &parts)
}

fn choose_sampler(g: &mut Generator, compares: bool) -> Sampler {
    use CompareOp::{Greater, GreaterOrEqual, Less, LessOrEqual};
    let address =
        g.dice.pick(&[AddressMode::ClampToEdge, AddressMode::Repeat, AddressMode::MirroredRepeat]);
    Sampler {
        address,
        compare: compares.then(|| g.dice.pick(&[Less, LessOrEqual, Greater, GreaterOrEqual])),
    }
}

/// A computed offset, or one for each texel of the footprint.
fn extended_offset(g: &mut Generator) -> [u32; 2] {
    g.module.capability(Capability::ImageGatherExtended);
    let ty = I32.with_lanes(2);
    if g.dice.chance(50) {
        return [ImageOperands::OFFSET.bits(), g.computed_below(ty, 4).id];
    }
    let (array, lanes) = (g.array(ty, 4), offset_lanes(g, 8));
    [ImageOperands::CONST_OFFSETS.bits(), g.constant(array, &lanes).id]
}

/// No lane is zero, which might become a null constant: the validation layer misreads those.
fn offset_lanes(g: &mut Generator, count: u32) -> Scalars {
    (0..count).map(|_| g.data.pick(&[-2i64, -1, 1, 2]) as u64).collect()
}

/// A reference that equals no texel, whether or not it is divided by `q`.
fn reference(g: &mut Generator, q: f64) -> Word {
    let depth = f64::from(g.data.below(8) * 2 + 1) / 16.0;
    g.given(F32, &[depth * q]).id
}

pub(super) fn offset(g: &mut Generator, texture: &Texture) -> Option<Word> {
    (texture.image.shape != ImageShape::Cube && g.opts(Feature::ImageOffsets, 25)).then(|| {
        let lanes = offset_lanes(g, texture.dimensions());
        g.constant(I32.with_lanes(texture.dimensions()), &lanes).id
    })
}

/// The image operands that choose the level. An image has a second level only if that is a number.
fn level(
    g: &mut Generator,
    texture: &mut Texture,
    is_explicit: bool,
) -> (ImageOperands, Vec<Word>) {
    if !is_explicit {
        let is_biased = g.dice.chance(25);
        let bias = is_biased.then(|| g.between(F32, -1.0, 1.0).id);
        return (
            if is_biased { ImageOperands::BIAS } else { ImageOperands::NONE },
            bias.into_iter().collect(),
        );
    }
    if g.dice.chance(25) {
        let ty = F32.with_lanes(texture.dimensions());
        return (
            ImageOperands::GRAD,
            vec![g.between(ty, 0.125, 1.0).id, g.between(ty, 0.125, 1.0).id],
        );
    }
    texture.image.levels += g.dice.below(2);
    let level = g.data.below(texture.image.levels);
    (ImageOperands::LOD, vec![g.given(F32, &[level.into()]).id])
}

pub(crate) fn sample(g: &mut Generator) {
    let [projects, compares] =
        [Feature::ProjectiveSampling, Feature::DepthCompare].map(|feature| g.opts(feature, 25));
    let is_explicit = !(fragment::has_derivatives(g) && g.dice.chance(70));
    let mut texture = choose_texture(g, &SHAPES[..SHAPES.len() - usize::from(projects)], compares);
    if projects {
        (texture.image.arrayed, texture.image.layers) = (false, 1);
    }
    let q = if projects { 2.0 } else { 1.0 };
    let mut at = coordinates(g, &texture);
    if projects {
        let parts = [g.op(Op::FAdd, at.ty, &[at.id, at.id]), g.given(F32, &[q])];
        at = g.compose(at.ty.with_lanes(at.ty.lanes() + 1), &parts);
    }
    let mut operands = vec![at.id];
    operands.extend(compares.then(|| reference(g, q)));
    let (mut mask, mut extra) = level(g, &mut texture, is_explicit);
    if let Some(offset) = offset(g, &texture) {
        mask |= ImageOperands::CONST_OFFSET;
        extra.push(offset);
    }
    if !extra.is_empty() {
        operands.extend([mask.bits()].into_iter().chain(extra));
    }

    let op = SAMPLES[usize::from(projects)][usize::from(compares)][usize::from(is_explicit)];
    apply(g, &texture, op, if compares { F32 } else { texture.texel_type() }, &operands);
}

pub(crate) fn gather(g: &mut Generator) {
    let compares = g.opts(Feature::DepthCompare, 30);
    let texture = choose_texture(g, &[ImageShape::D2], compares);
    let (at, component) =
        (coordinates(g, &texture), g.dice.below(texture.image.format.channels.into()));
    let mut operands =
        vec![at.id, if compares { reference(g, 1.0) } else { g.splat(I32, component.into()) }];
    if g.opts(Feature::ExtendedGather, 35) {
        operands.extend(extended_offset(g));
    } else if let Some(offset) = offset(g, &texture) {
        operands.extend([ImageOperands::CONST_OFFSET.bits(), offset]);
    }

    let op = if compares { Op::ImageDrefGather } else { Op::ImageGather };
    apply(g, &texture, op, texture.texel_type(), &operands);
}

/// The result is not predicted, so it goes straight to an output.
pub(crate) fn query_level(g: &mut Generator) {
    g.module.capability(Capability::ImageQuery);
    let texture = colour_texture(g, &[ImageShape::D2]);
    let at = g.input(F32.with_lanes(2), Fact::INPUT);
    let descriptors = descriptors(g, &texture);
    let operands = [sampled_image(g, &descriptors), at.id];
    let value = g.op(Op::ImageQueryLod, at.ty, &operands);
    g.sink(value.with(Fact::ANY));
}
