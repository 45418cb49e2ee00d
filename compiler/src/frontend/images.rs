//! Image instructions, all of which become one operation with scalar operands.

use super::term::{Term, Terms};
use super::translator::Translator;
use super::{Result, id_at, malformed, unsupported};
use crate::ir::{
    Alu, AtomicOp, BuiltIn, Dim, ImageAccess, ImageAction, ImageType, Op, Role, Scalar, TypeId,
};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{ImageOperands, Op as S};
use strum::EnumCount;

/// An image operation whose operands are being collected.
struct Access<'a> {
    handle: Term<'a>,
    image: ImageType,
    action: ImageAction,
    operands: [Terms<'a>; Role::COUNT],
}

impl<'a> Access<'a> {
    fn new(source: &Instruction, handle: Term<'a>, action: ImageAction) -> Result<Self> {
        let image = handle.builder.borrow().types.image(handle.ty());
        let image = image.ok_or_else(|| malformed(source))?;
        Ok(Self { handle, image, action, operands: Default::default() })
    }

    /// Takes the first `count` lanes, at 32 bits.
    fn set(&mut self, role: Role, value: Term<'a>, count: u32) {
        let value = if value.scalar().is_float() {
            value.convert(Alu::FConvert, Scalar::F32)
        } else {
            value.resize(Alu::SExt, Scalar::I32)
        };
        self.operands[role as usize] = value.lanes().into_iter().take(count as usize).collect();
    }

    fn add_to_coordinates(&mut self, offsets: impl IntoIterator<Item = Term<'a>>) {
        for (coordinate, offset) in self.operands[Role::Coordinate as usize].iter_mut().zip(offsets)
        {
            *coordinate = *coordinate + offset;
        }
    }

    fn emit(&self, scalar: Scalar, lanes: u32) -> Term<'a> {
        let ty = self.handle.builder.borrow_mut().types.shaped(scalar, lanes);
        self.emit_as(ty)
    }

    fn emit_as(&self, ty: TypeId) -> Term<'a> {
        let counts = self.operands.each_ref().map(|operands| operands.len() as u8);
        let scalars = self.operands.iter().flatten();
        let operands: Vec<_> = [&self.handle].into_iter().chain(scalars).map(|t| t.value).collect();
        let op = Op::Image(ImageAccess { action: self.action, counts });
        self.handle.build(|b| b.emit(op, ty, &operands))
    }
}

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn image(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        let action = match source.op() {
            S::SampledImage | S::Image => {
                let op = if source.op() == S::Image { Op::ImageOf } else { Op::Combine };
                let operands = self.operands(source, 0)?;
                return Ok(Some(self.emit(op, self.data_type(source)?, &operands)));
            }
            S::ImageQuerySize | S::ImageQuerySizeLod => {
                return self.query(source, ImageAction::Size);
            }
            S::ImageQueryLevels => return self.query(source, ImageAction::Levels),
            S::ImageQuerySamples => return self.query(source, ImageAction::Samples),
            S::ImageSampleImplicitLod
            | S::ImageSampleExplicitLod
            | S::ImageSampleDrefImplicitLod
            | S::ImageSampleDrefExplicitLod
            | S::ImageSampleProjImplicitLod
            | S::ImageSampleProjExplicitLod
            | S::ImageSampleProjDrefImplicitLod
            | S::ImageSampleProjDrefExplicitLod => ImageAction::Sample,
            S::ImageGather => ImageAction::Gather(self.gather_channel(source)?),
            S::ImageDrefGather => ImageAction::Gather(0),
            S::ImageQueryLod => ImageAction::QueryLod,
            S::ImageFetch | S::ImageRead => ImageAction::Read,
            S::ImageWrite => ImageAction::Write,
            _ => return Ok(None),
        };
        self.access_texels(source, action).map(Some)
    }

    fn gather_channel(&self, source: &Instruction) -> Result<u8> {
        match self.globals.constant_u32(id_at(source, 2)?) {
            Ok(channel) => Ok(channel as u8 & 3),
            Err(_) => unsupported("gathering a channel that is not constant"),
        }
    }

    fn query(&mut self, source: &Instruction, action: ImageAction) -> Result<Option<Term<'a>>> {
        let mut access = Access::new(source, self.operand(source, 0)?, action)?;
        if source.op() == S::ImageQuerySizeLod {
            access.set(Role::Lod, self.operand(source, 1)?, 1);
        }
        let (scalar, lanes) = self.result_shape(source)?;
        Ok(Some(access.emit(Scalar::I32, lanes).resize(Alu::ZExt, scalar)))
    }

    fn access_texels(&mut self, source: &Instruction, action: ImageAction) -> Result<Term<'a>> {
        let mut access = Access::new(source, self.operand(source, 0)?, action)?;
        let (image, name) = (access.image, source.class.opname);
        let (coordinate, count) = (self.operand(source, 1)?, image.coordinates(action));
        // The depth reference has 32 bits even where the coordinates do not.
        let wide = |value: Term<'a>| value.convert(Alu::FConvert, Scalar::F32);
        let divisor = name.contains("Proj").then(|| wide(coordinate.part(count)));
        let project = |value: Term<'a>| divisor.map_or(value, |divisor| wide(value) / divisor);
        access.set(Role::Coordinate, project(coordinate), count);
        if name.contains("Dref") {
            access.set(Role::Dref, project(self.operand(source, 2)?), 1);
        }
        if image.dim == Dim::Subpass {
            let pixel =
                |lane| self.emit(Op::SystemValue(BuiltIn::FragCoord, lane), TypeId::F32, &[]);
            access
                .add_to_coordinates([0, 1].map(|lane| pixel(lane).convert(Alu::FToS, Scalar::I32)));
        }
        let four_offsets = self.optional_operands(source, &mut access)?;

        if action == ImageAction::Write {
            let mut channels = self.operand(source, 2)?.lanes();
            channels.resize(4, self.build(|b| b.constant(image.texel.id(), 0)));
            access.operands[Role::Data as usize] = channels;
            return Ok(access.emit_as(TypeId::VOID));
        }
        let (scalar, lanes) = self.result_shape(source)?;
        Ok(match (action, four_offsets) {
            (ImageAction::QueryLod, _) => {
                access.emit(Scalar::F32, 2).convert(Alu::FConvert, scalar)
            }
            (ImageAction::Read, _) if lanes < 4 => {
                coordinate.vector(access.emit(scalar, 4).lanes().into_iter().take(lanes as usize))
            }
            // Each offset gives one texel: the corner that a plain gather puts last.
            (_, Some(offsets)) => coordinate.vector((0..4).map(|index| {
                access.set(Role::Offset, offsets.part(index), 2);
                access.emit(scalar, 4).part(3)
            })),
            _ => access.emit(scalar, lanes),
        })
    }

    /// Reads the image operands. Gives the array of offsets that a gather may have.
    fn optional_operands(
        &mut self,
        source: &Instruction,
        access: &mut Access<'a>,
    ) -> Result<Option<Term<'a>>> {
        let found = source.operands.iter().enumerate().find_map(|(at, operand)| match operand {
            Operand::ImageOperands(mask) => Some((at, *mask)),
            _ => None,
        });
        let Some((mut position, mask)) = found else { return Ok(None) };
        let mut next = || {
            position += 1;
            self.operand(source, position)
        };
        let (axes, mut four_offsets) = (access.image.axes(), None);
        for flag in mask {
            match flag {
                ImageOperands::BIAS => access.set(Role::Bias, next()?, 1),
                ImageOperands::LOD => access.set(Role::Lod, next()?, 1),
                ImageOperands::GRAD => {
                    access.set(Role::Ddx, next()?, axes);
                    access.set(Role::Ddy, next()?, axes);
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    access.set(Role::Offset, next()?, axes);
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    four_offsets = Some(next()?)
                }
                ImageOperands::SAMPLE => access.set(Role::Sample, next()?, 1),
                ImageOperands::MIN_LOD => access.set(Role::MinLod, next()?, 1),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    next()?;
                }
                _ => {}
            }
        }
        if !access.action.uses_sampler() {
            let offsets = std::mem::take(&mut access.operands[Role::Offset as usize]);
            access.add_to_coordinates(offsets);
        }
        if matches!(access.action, ImageAction::Gather(_))
            && mask.intersects(ImageOperands::BIAS | ImageOperands::LOD)
        {
            return unsupported("ImageGatherBiasLodAMD");
        }
        Ok(four_offsets)
    }

    /// A texel pointer is only remembered, for the atomics that use it.
    pub(super) fn texel_pointer(&mut self, source: &Instruction) -> Result<()> {
        let operands =
            [self.operand(source, 0)?, self.operand(source, 1)?, self.operand(source, 2)?];
        self.local.texel_pointers.extend(source.result_id.map(|id| (id, operands)));
        Ok(())
    }

    /// Tells whether this OpCopyObject copied a texel pointer.
    pub(super) fn copy_texel_pointer(&mut self, source: &Instruction) -> bool {
        let copied = source.id_at(0).and_then(|id| self.local.texel_pointers.get(&id).copied());
        self.local.texel_pointers.extend(source.result_id.zip(copied));
        copied.is_some()
    }

    pub(super) fn image_atomic(
        &mut self,
        source: &Instruction,
        op: AtomicOp,
        ty: TypeId,
        [pointer, coordinate, sample]: [Term<'a>; 3],
        data: &[Term<'a>],
    ) -> Result<Term<'a>> {
        let mut access = Access::new(source, self.load(pointer), ImageAction::Atomic(op))?;
        access.set(Role::Coordinate, coordinate, access.image.coordinates(access.action));
        access.set(Role::Sample, sample, access.image.multisampled.into());
        access.operands[Role::Data as usize] = data.into();
        Ok(access.emit_as(ty))
    }
}
