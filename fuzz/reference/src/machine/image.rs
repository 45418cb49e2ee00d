//! Image instructions: handles, queries, and access by integer coordinates.

use super::texel::Texel;
use super::{Invocation, Machine};
use crate::Stop;
use crate::operations::Argument;
use crate::program::{Kind, TypeIndex};
use crate::value::{Known, Loss, Space, Value, signed};
use spvhunt_case::reflect::ImageType;
use spvhunt_case::{Image, ImageShape, Numeric, Resource, ScalarType};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Dim, ImageOperands, Op};

/// An image, as a shader's type sees it.
pub(super) struct Bound<'a> {
    pub(super) region: u32,
    pub(super) image: &'a Image,
    pub(super) ty: ImageType,
}

impl Bound<'_> {
    /// Coordinates before the layer; a cube's face is not one.
    pub(super) fn dimensions(&self) -> usize {
        match self.image.shape {
            ImageShape::D1 | ImageShape::Buffer => 1,
            ImageShape::D2 | ImageShape::Cube => 2,
            ImageShape::D3 => 3,
        }
    }
}

/// An instruction's optional image operands.
#[derive(Clone, Copy)]
pub(super) struct Options<'i> {
    mask: ImageOperands,
    operands: &'i [Operand],
}

impl<'i> Options<'i> {
    pub(super) fn of(instruction: &'i Instruction) -> Self {
        let mut rest = instruction.operands.iter();
        let mask = rest.find_map(|operand| match operand {
            Operand::ImageOperands(mask) => Some(*mask),
            _ => None,
        });
        Self { mask: mask.unwrap_or(ImageOperands::NONE), operands: rest.as_slice() }
    }

    /// The id that goes with one of the bits up to MinLod.
    pub(super) fn get(self, bit: ImageOperands) -> Option<&'i Operand> {
        let before = self.mask.bits() & (bit.bits() - 1);
        // Grad has two ids.
        let index = before.count_ones() + u32::from(before & ImageOperands::GRAD.bits() != 0);
        self.operands.get(index as usize).filter(|_| self.mask.contains(bit))
    }

    pub(super) fn offset(self) -> Option<&'i Operand> {
        self.get(ImageOperands::CONST_OFFSET).or(self.get(ImageOperands::OFFSET))
    }
}

pub(super) fn integer(argument: Argument, lane: usize) -> Known<i64> {
    let bits = argument.values.get(lane).map_or(Ok(0), Value::bits)?;
    Ok(signed(bits, argument.width()).clamp(i32::MIN.into(), i32::MAX.into()))
}

impl<'a> Machine<'a> {
    fn bind(&self, region: u32, ty: TypeIndex) -> Result<Bound<'a>, Stop> {
        let Kind::Image(ty) = self.program.ty(ty).kind else { return Err(Stop::malformed()) };
        if ty.sampled_type.bits() != 32 || ty.dim == Dim::DimRect {
            return Err(Stop::unsupported("rectangle images, and images of 16 or 64-bit values"));
        }
        let bound = match self.memory.regions[region as usize].binding {
            Some((_, Resource::Image(image) | Resource::CombinedSampler(image, _))) => {
                Some(Bound { region, image, ty })
            }
            _ => None,
        };
        let is_sound = |bound: &Bound| {
            bound.ty.accepts(bound.image) && [8, 16, 32].contains(&bound.image.format.bits)
        };
        bound
            .filter(is_sound)
            .ok_or_else(|| Stop::indeterminate("an image does not match its type"))
    }

    pub(super) fn image(
        &mut self,
        invocation: &mut Invocation<'a>,
        instruction: &Instruction,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let (op, options) = (instruction.op(), Options::of(instruction));
        let operand = |index| self.operand(invocation, instruction.operands.get(index));
        if options.mask.contains(ImageOperands::OFFSETS) {
            return Err(Stop::unsupported("the image operand Offsets"));
        }
        if op == Op::ImageTexelPointer {
            let (pointer, ty) = self.pointer(invocation, instruction, 0)?;
            let Space::Bytes(region) = pointer.space else { return Err(Stop::malformed()) };
            let bound = self.bind(region, ty)?;
            let texel = self.texel(invocation, &bound, instruction, instruction.operands.get(2))?;
            out.push(Value::Pointer(bound.address(texel)?));
            return Ok(());
        }
        let Value::Handle { image, sampler } = operand(0).lane(0) else {
            return Err(Stop::indeterminate("an image is not known"));
        };
        let bound = self.bind(image, operand(0).ty)?;
        let len = self.program.result(instruction).len as usize;
        let sample = options.get(ImageOperands::SAMPLE);
        match op {
            Op::Image => out.push(operand(0).lane(0)),
            Op::SampledImage => match operand(1).lane(0) {
                Value::Handle { sampler, .. } => out.push(Value::Handle { image, sampler }),
                _ => return Err(Stop::indeterminate("a sampler is not known")),
            },
            Op::ImageQueryLevels => out.push(Value::Bits(bound.image.levels.into())),
            Op::ImageQuerySamples => out.push(Value::Bits(bound.image.samples.into())),
            Op::ImageQueryLod => out.resize(len, Value::UNKNOWN),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let level = integer(operand(1), 0).map_err(|_| Loss::Doubtful);
                out.extend(
                    (0..len).map(|lane| Value::from(level.and_then(|l| size(&bound, l, lane)))),
                );
            }
            Op::ImageWrite => {
                let texel = self.texel(invocation, &bound, instruction, sample)?;
                let channels = operand(2).values.to_vec();
                check_signedness(&bound, options)?;
                self.write_texel(invocation, &bound, texel, &channels)?;
            }
            Op::ImageFetch | Op::ImageRead => {
                let texel = self.texel(invocation, &bound, instruction, sample)?;
                check_signedness(&bound, options)?;
                out.extend(self.read_texel(invocation, &bound, texel)?.into_iter().take(len));
            }
            _ => {
                check_signedness(&bound, options)?;
                let channels = self.sample(invocation, instruction, &bound, sampler)?;
                out.extend(channels.into_iter().take(len));
            }
        }
        Ok(())
    }

    /// The texel that an instruction's integer coordinates name.
    fn texel(
        &self,
        invocation: &Invocation,
        bound: &Bound,
        instruction: &Instruction,
        sample: Option<&Operand>,
    ) -> Result<Texel, Stop> {
        let options = Options::of(instruction);
        let number = |operand, lane| integer(self.operand(invocation, operand), lane);
        let (coordinate, dimensions) = (instruction.operands.get(1), bound.dimensions());
        let locate = || {
            let mut texel = Texel::default();
            for (lane, position) in texel.position.iter_mut().enumerate().take(dimensions) {
                *position = number(coordinate, lane)? + number(options.offset(), lane)?;
            }
            if bound.ty.arrayed || bound.ty.dim == Dim::DimCube {
                texel.layer = number(coordinate, dimensions)?;
            }
            texel.level = number(options.get(ImageOperands::LOD), 0)?;
            texel.sample = number(sample, 0)?;
            Ok(texel)
        };
        locate().map_err(|_: Loss| Stop::indeterminate("a texel's coordinates are not known"))
    }
}

fn check_signedness(bound: &Bound, options: Options) -> Result<(), Stop> {
    let is_signed = options.mask.contains(ImageOperands::SIGN_EXTEND)
        || (matches!(bound.ty.sampled_type, ScalarType::Sint(_))
            && !options.mask.contains(ImageOperands::ZERO_EXTEND));
    match is_signed == (bound.image.format.numeric == Numeric::Sint) {
        true => Ok(()),
        false => Err(Stop::indeterminate("an image's format has the other signedness")),
    }
}

fn size(bound: &Bound, level: i64, lane: usize) -> Known<Value> {
    let image = bound.image;
    let level = u32::try_from(level).ok().filter(|&level| level < image.levels);
    let extent = image.level_extent(level.ok_or(Loss::Undefined)?);
    let layers = image.layers / if image.shape == ImageShape::Cube { 6 } else { 1 };
    Ok(Value::Bits(extent[..bound.dimensions()].get(lane).copied().unwrap_or(layers).into()))
}
