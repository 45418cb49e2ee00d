//! The shapes, formats and contents of images.

use super::descriptors::{declare_resource, derive};
use crate::generator::Generator;
use crate::module::{F32, I32, Scalars, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{
    Feature, Image, ImageShape, Numeric, Resource, Sampler, ScalarType, TexelFormat,
};
use spvhunt_spirv::spirv::{Capability, Dim, ImageFormat, Op, Word};

/// Formats that every device can sample, store and use in texel buffers.
pub(super) const FORMATS: [ImageFormat; 12] = {
    use ImageFormat::{
        R32f, R32i, R32ui, Rgba8, Rgba8ui, Rgba16f, Rgba16i, Rgba32f, Rgba32i, Rgba32ui,
    };
    [
        Rgba32f, Rgba32f, Rgba32f, Rgba16f, R32f, Rgba8, Rgba32i, Rgba16i, R32i, Rgba32ui, Rgba8ui,
        R32ui,
    ]
};

/// An image that is yet to be declared.
pub(super) struct Texture {
    pub(super) image: Image,
    /// Present for a storage image.
    pub(super) storage_format: Option<ImageFormat>,
}

impl Texture {
    /// One level of one sample. No side is longer than 4 but a buffer's.
    pub(super) fn new(g: &mut Generator, shapes: &[ImageShape], format: ImageFormat) -> Self {
        let shape = match g.dice.pick(shapes) {
            ImageShape::D1 if !g.takes(Feature::Images1d) => ImageShape::D2,
            ImageShape::Cube if !g.takes(Feature::CubeImages) => ImageShape::D2,
            ImageShape::Buffer if !g.takes(Feature::TexelBuffers) => ImageShape::D2,
            shape => shape,
        };
        let extent = match shape {
            ImageShape::D1 | ImageShape::Buffer => [4, 1, 1],
            ImageShape::D2 => [4, g.dice.pick(&[2, 4]), 1],
            ImageShape::D3 => [4, 2, 2],
            ImageShape::Cube => [2, 2, 1],
        };
        let arrayed = match shape {
            ImageShape::D1 | ImageShape::D2 => g.dice.chance(25),
            ImageShape::Cube => g.opts(Feature::CubeArrays, 30),
            _ => false,
        };
        let layers = if shape == ImageShape::Cube { 6 } else { 1 } * (1 + u32::from(arrayed));
        let format = TexelFormat::from_spirv(format).expect("one of FORMATS");
        let image = Image {
            shape,
            arrayed,
            format,
            extent,
            layers,
            levels: 1,
            samples: 1,
            texels: Vec::new(),
        };
        Self { image, storage_format: None }
    }

    pub(super) fn any(g: &mut Generator, shapes: &[ImageShape]) -> Self {
        let format = g.dice.pick(&FORMATS);
        Self::new(g, shapes, format)
    }

    pub(super) fn storage(
        g: &mut Generator,
        shapes: &[ImageShape],
        formats: &[ImageFormat],
    ) -> Self {
        let format = g.dice.pick(formats);
        Self { storage_format: Some(format), ..Self::new(g, shapes, format) }
    }

    /// Coordinates, without the layer.
    pub(super) fn dimensions(&self) -> u32 {
        match self.image.shape {
            ImageShape::D1 | ImageShape::Buffer => 1,
            ImageShape::D2 => 2,
            ImageShape::D3 | ImageShape::Cube => 3,
        }
    }

    pub(super) fn texel_type(&self) -> Ty {
        match self.image.format.numeric {
            Numeric::Sint => I32.with_lanes(4),
            Numeric::Uint => U32.with_lanes(4),
            _ => F32.with_lanes(4),
        }
    }

    pub(super) fn texel_fact(&self) -> Fact {
        if self.image.format.numeric == Numeric::Unorm { Fact::rounded(1.0) } else { Fact::INPUT }
    }

    pub(super) fn type_id(&self, g: &mut Generator) -> Word {
        let (dim, capabilities) = match self.image.shape {
            ImageShape::D1 => (Dim::Dim1D, Some([Capability::Sampled1D, Capability::Image1D])),
            ImageShape::D2 => (Dim::Dim2D, None),
            ImageShape::D3 => (Dim::Dim3D, None),
            ImageShape::Cube => (
                Dim::DimCube,
                self.image
                    .arrayed
                    .then_some([Capability::SampledCubeArray, Capability::ImageCubeArray]),
            ),
            ImageShape::Buffer => {
                (Dim::DimBuffer, Some([Capability::SampledBuffer, Capability::ImageBuffer]))
            }
        };
        let is_storage = self.storage_format.is_some();
        capabilities.inspect(|both| g.module.capability(both[usize::from(is_storage)]));
        let operands = [
            g.type_id(self.texel_type().with_lanes(1)),
            dim as u32,
            (self.image.format.numeric == Numeric::Depth).into(),
            self.image.arrayed.into(),
            (self.image.samples > 1).into(),
            1 + u32::from(is_storage),
            self.storage_format.unwrap_or(ImageFormat::Unknown) as u32,
        ];
        g.module.declare(Op::TypeImage, None, &operands)
    }

    pub(super) fn with_texels(&self, g: &mut Generator) -> Image {
        let mut image = self.image.clone();
        let TexelFormat { bits, numeric, .. } = image.format;
        let size = image.level_offset(image.levels);
        while image.texels.len() < size {
            let channel = match numeric {
                Numeric::Float => {
                    ScalarType::Float(bits).encode(f64::from(g.data.between(-32..=32)) / 8.0)
                }
                Numeric::Depth => ScalarType::Float(bits).encode(f64::from(g.data.below(9)) / 8.0),
                _ => g.data.bits(),
            };
            image.texels.extend(&channel.to_le_bytes()[..usize::from(bits / 8)]);
        }
        image
    }

    /// Declares the image alone, and returns a pointer to it.
    pub(super) fn declare(&self, g: &mut Generator) -> Word {
        let ty = self.type_id(g);
        if self.storage_format.is_some() {
            g.descriptors.storage += 1;
            return declare_resource(g, ty, false, |g| Resource::Image(self.with_texels(g)));
        }
        g.descriptors.sampled += 1;
        let may_be_array = self.image.shape != ImageShape::Buffer;
        declare_resource(g, ty, may_be_array, |g| Resource::Image(self.with_texels(g)))
    }

    /// Declares the image together with a sampler. Returns the pair's type and a pointer to it.
    pub(super) fn declare_combined(&self, g: &mut Generator, sampler: Sampler) -> [Word; 2] {
        g.descriptors.sampled += 1;
        let image = self.type_id(g);
        let ty = g.module.declare(Op::TypeSampledImage, None, &[image]);
        let pointer = declare_resource(g, ty, true, |g| {
            Resource::CombinedSampler(self.with_texels(g), sampler)
        });
        [ty, pointer]
    }

    /// The image as a value: loaded, or taken out of a combined sampler.
    pub(super) fn load(&self, g: &mut Generator) -> Word {
        let ty = self.type_id(g);
        let is_combinable = self.storage_format.is_none() && self.image.shape != ImageShape::Buffer;
        if is_combinable && g.opts(Feature::CombinedSamplers, 40) {
            let [pair, pointer] = self.declare_combined(g, Sampler::default());
            let combined = derive(g, Op::Load, pair, &[pointer]);
            return derive(g, Op::Image, ty, &[combined]);
        }
        let pointer = self.declare(g);
        derive(g, Op::Load, ty, &[pointer])
    }

    /// Integer coordinates inside `level`, with the layer.
    pub(super) fn texel_coordinates(&self, g: &mut Generator, level: u32) -> Value {
        let sides = self.image.level_extent(level).into_iter().take(self.dimensions() as usize);
        let sides = sides.chain(self.image.arrayed.then_some(self.image.layers));
        let masks: Scalars = sides.map(|side| u64::from(side - 1)).collect();
        let ty = g.loosely_signed(I32).with_lanes(masks.len() as u32);
        let operands = [g.exact(ty).id, g.constant(ty, &masks).id];
        g.op(Op::BitwiseAnd, ty, &operands)
    }

    /// A texel that no other invocation touches. The image is made wide enough to have one.
    pub(super) fn own_coordinates(&mut self, g: &mut Generator) -> Value {
        self.image.extent[0] = g.entry.invocations.next_power_of_two().max(8);
        let index = g.invocation_index();
        let mut lanes = vec![index];
        let others = self.dimensions() - 1 + u32::from(self.image.arrayed);
        lanes.extend((0..others).map(|_| g.below(index.ty, 2)));
        if others == 0 { index } else { g.compose(index.ty.with_lanes(1 + others), &lanes) }
    }
}
