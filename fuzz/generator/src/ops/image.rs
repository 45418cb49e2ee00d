//! Images as resources, and the instructions that take no sampler.

use super::atomic;
use crate::generator::Generator;
use crate::module::{F32, I32, Scalars, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{
    AddressMode, CompareOp, Descriptor, Feature, Image, ImageShape, Numeric, Resource, Sampler,
    ScalarType, TexelFormat,
};
use spvhunt_spirv::spirv::{
    Capability, Decoration, Dim, ImageFormat, ImageOperands, Op, Scope, StorageClass, Word,
};

/// Every device has 16 sampled images and 4 storage images; one of ours may be an array of two.
const MAX_SAMPLED: u32 = 8;
const MAX_STORAGE: u32 = 4;

/// Formats that every device can sample, store and use in texel buffers.
const FORMATS: [ImageFormat; 12] = {
    use ImageFormat::{
        R32f, R32i, R32ui, Rgba8, Rgba8ui, Rgba16f, Rgba16i, Rgba32f, Rgba32i, Rgba32ui,
    };
    [
        Rgba32f, Rgba32f, Rgba32f, Rgba16f, R32f, Rgba8, Rgba32i, Rgba16i, R32i, Rgba32ui, Rgba8ui,
        R32ui,
    ]
};

#[derive(Default)]
pub(crate) struct Images {
    sampled: u32,
    storage: u32,
}

pub(crate) fn can_add_sampled(g: &Generator) -> bool {
    g.images.sampled < MAX_SAMPLED
}

pub(crate) fn can_add_storage(g: &Generator) -> bool {
    g.images.storage < MAX_STORAGE
}

/// An image that is yet to be declared.
pub(super) struct Texture {
    pub(super) image: Image,
    /// Present for a storage image.
    storage_format: Option<ImageFormat>,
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
        let arrayed = matches!(shape, ImageShape::D1 | ImageShape::D2) && g.dice.chance(25);
        let layers = if shape == ImageShape::Cube { 6 } else { 1 + u32::from(arrayed) };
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

    fn storage(g: &mut Generator, shapes: &[ImageShape], formats: &[ImageFormat]) -> Self {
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
            ImageShape::Cube => (Dim::DimCube, None),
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
            g.images.storage += 1;
            return declare_resource(g, ty, false, |g| Resource::Image(self.with_texels(g)));
        }
        g.images.sampled += 1;
        let may_be_array = self.image.shape != ImageShape::Buffer;
        declare_resource(g, ty, may_be_array, |g| Resource::Image(self.with_texels(g)))
    }

    /// Declares the image together with a sampler. Returns the pair's type and a pointer to it.
    pub(super) fn declare_combined(&self, g: &mut Generator, sampler: Sampler) -> [Word; 2] {
        g.images.sampled += 1;
        let image = self.type_id(g);
        let ty = g.module.declare(Op::TypeSampledImage, None, &[image]);
        let pointer = declare_resource(g, ty, true, |g| {
            Resource::CombinedSampler(self.with_texels(g), sampler)
        });
        [ty, pointer]
    }

    /// The image as a value: loaded, or taken out of a combined sampler.
    fn load(&self, g: &mut Generator) -> Word {
        let ty = self.type_id(g);
        let is_combinable = self.storage_format.is_none() && self.image.shape != ImageShape::Buffer;
        if is_combinable && g.opts(Feature::CombinedSamplers, 40) {
            let [pair, pointer] = self.declare_combined(g, Sampler::default());
            let combined = g.emit_typed(Op::Load, pair, &[pointer]);
            return g.emit_typed(Op::Image, ty, &[combined]);
        }
        let pointer = self.declare(g);
        g.emit_typed(Op::Load, ty, &[pointer])
    }

    /// Integer coordinates inside `level`, with the layer.
    fn texel_coordinates(&self, g: &mut Generator, level: u32) -> Value {
        let sides = self.image.level_extent(level).into_iter().take(self.dimensions() as usize);
        let sides = sides.chain(self.image.arrayed.then_some(self.image.layers));
        let masks: Scalars = sides.map(|side| u64::from(side - 1)).collect();
        let ty = g.loosely_signed(I32).with_lanes(masks.len() as u32);
        let operands = [g.exact(ty).id, g.constant(ty, &masks).id];
        g.op(Op::BitwiseAnd, ty, &operands)
    }

    /// A texel that no other invocation touches. The image is made wide enough to have one.
    fn own_coordinates(&mut self, g: &mut Generator) -> Value {
        self.image.extent[0] = 8;
        let index = g.invocation_index();
        let mut lanes = vec![index];
        let others = self.dimensions() - 1 + u32::from(self.image.arrayed);
        lanes.extend((0..others).map(|_| g.below(index.ty, 2)));
        if others == 0 { index } else { g.compose(index.ty.with_lanes(1 + others), &lanes) }
    }
}

pub(super) fn choose_sampler(g: &mut Generator, compares: bool) -> Sampler {
    use CompareOp::{Greater, GreaterOrEqual, Less, LessOrEqual};
    let address =
        g.dice.pick(&[AddressMode::ClampToEdge, AddressMode::Repeat, AddressMode::MirroredRepeat]);
    Sampler {
        address,
        compare: compares.then(|| g.dice.pick(&[Less, LessOrEqual, Greater, GreaterOrEqual])),
    }
}

/// Declares a descriptor, or an array of two, and returns a pointer to one.
pub(super) fn declare_resource(
    g: &mut Generator,
    ty: Word,
    may_be_array: bool,
    mut make: impl FnMut(&mut Generator) -> Resource,
) -> Word {
    let (variable, class) = (g.module.id(), StorageClass::UniformConstant);
    let count = if may_be_array && g.opts(Feature::DescriptorArrays, 15) { 2 } else { 1 };
    let first = g.bind(variable);
    for element in 0..count {
        let resource = make(g);
        g.inputs.resources.insert(Descriptor { element, ..first }, resource);
    }
    g.touch(variable, class);
    if count == 1 {
        g.module.variable(variable, class, ty);
        return variable;
    }
    let (length, element) = (g.uint(count), g.dice.below(count));
    let array = g.module.declare(Op::TypeArray, None, &[ty, length]);
    g.module.variable(variable, class, array);
    let element = if g.opts(Feature::DynamicDescriptors, 50) {
        // Every invocation loads the same index.
        g.module.capability(Capability::SampledImageArrayDynamicIndexing);
        g.buffered(U32, &[element.into()]).id
    } else {
        g.uint(element)
    };
    let pointer = g.module.pointer(class, ty);
    g.emit_typed(Op::AccessChain, pointer, &[variable, element])
}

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
    let coordinates = texture.texel_coordinates(g, levels - 1);
    let extra = match shape {
        ImageShape::Buffer => Vec::new(),
        _ if samples > 1 => vec![ImageOperands::SAMPLE.bits(), g.below(I32, samples).id],
        _ if levels == 1 => vec![ImageOperands::LOD.bits(), g.splat(I32, 0)],
        _ => vec![ImageOperands::LOD.bits(), g.below(I32, levels).id],
    };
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
        if shape == ImageShape::Cube { 2 } else { texture.dimensions() + u32::from(arrayed) };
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
    g.offer(value);
}
