//! Types, and the integer constants that size them.

use super::{MAX_DEPTH, Reflection};
use crate::{Image, ImageShape, Numeric, ScalarType, TexelFormat};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Dim, ImageFormat, Op, StorageClass, Word};

/// One level of a type; the ids name its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    Scalar(ScalarType),
    Vector(ScalarType, u32),
    Matrix {
        column: Word,
        columns: u32,
    },
    /// The length is `None` for a runtime array.
    Array {
        element: Word,
        length: Option<u32>,
    },
    Struct(Vec<Word>),
    Pointer(StorageClass, Word),
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
    Other,
}

impl Type {
    /// The component type and lane count of a scalar or vector.
    pub fn lanes(&self) -> Option<(ScalarType, u32)> {
        match *self {
            Self::Scalar(scalar) => Some((scalar, 1)),
            Self::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }
}

/// The operands of an OpTypeImage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageType {
    pub sampled_type: ScalarType,
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub format: ImageFormat,
}

impl ImageType {
    /// Whether a descriptor of this type may be bound to `image`.
    pub fn accepts(&self, image: &Image) -> bool {
        let shape = match self.dim {
            Dim::Dim1D => ImageShape::D1,
            Dim::Dim3D => ImageShape::D3,
            Dim::DimCube => ImageShape::Cube,
            Dim::DimBuffer => ImageShape::Buffer,
            _ => ImageShape::D2,
        };
        // The SignExtend and ZeroExtend operands override an integer type's signedness.
        let is_integer = matches!(image.format.numeric, Numeric::Sint | Numeric::Uint);
        let is_format_free = !self.storage || self.format == ImageFormat::Unknown;
        (image.shape, image.arrayed, image.samples > 1) == (shape, self.arrayed, self.multisampled)
            && is_integer != matches!(self.sampled_type, ScalarType::Float(_))
            && (is_format_free || TexelFormat::from_spirv(self.format) == Some(image.format))
    }
}

impl Reflection<'_> {
    /// The type that `id` declares, or [`Type::Other`] if it is none of the known ones.
    pub fn type_of(&self, id: Word) -> Type {
        self.definition(id).and_then(|definition| self.read_type(definition)).unwrap_or(Type::Other)
    }

    fn read_type(&self, ty: &Instruction) -> Option<Type> {
        Some(match ty.op() {
            Op::TypeVector => Type::Vector(self.scalar(ty.id_at(0)?)?, ty.literal_at(1)?.min(16)),
            Op::TypeMatrix => Type::Matrix { column: ty.id_at(0)?, columns: ty.literal_at(1)? },
            Op::TypeArray => {
                let length = u32::try_from(self.integer_constant(ty.id_at(1)?)?).ok()?;
                Type::Array { element: ty.id_at(0)?, length: Some(length) }
            }
            Op::TypeRuntimeArray => Type::Array { element: ty.id_at(0)?, length: None },
            Op::TypeStruct => Type::Struct(ty.ids().collect()),
            Op::TypePointer => match ty.operands[..] {
                [Operand::StorageClass(class), Operand::IdRef(to)] => Type::Pointer(class, to),
                _ => return None,
            },
            Op::TypeImage => Type::Image(self.image(ty)?),
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => Type::SampledImage(self.image(self.definition(ty.id_at(0)?)?)?),
            _ => Type::Scalar(self.scalar(ty.result_id?)?),
        })
    }

    fn scalar(&self, id: Word) -> Option<ScalarType> {
        ScalarType::declared_by(self.definition(id)?)
    }

    fn image(&self, ty: &Instruction) -> Option<ImageType> {
        let [_, Operand::Dim(dim), _, _, _, _, Operand::ImageFormat(format), ..] = ty.operands[..]
        else {
            return None;
        };
        Some(ImageType {
            sampled_type: self.scalar(ty.id_at(0)?)?,
            dim,
            depth: ty.literal_at(2)? == 1,
            arrayed: ty.literal_at(3)? == 1,
            multisampled: ty.literal_at(4)? == 1,
            storage: ty.literal_at(5)? == 2,
            format,
        })
    }

    /// The value of a scalar constant after specialisation, for the operations that sizes use.
    pub fn integer_constant(&self, id: Word) -> Option<u64> {
        self.evaluate(id, &mut { MAX_DEPTH })
    }

    fn evaluate(&self, id: Word, fuel: &mut u32) -> Option<u64> {
        *fuel = fuel.checked_sub(1)?;
        let constant = self.definition(id)?;
        let spec_id = self.decoration_number(id, None, Decoration::SpecId);
        if let Some(&bits) = spec_id.and_then(|spec_id| self.specialisation.get(&spec_id)) {
            return Some(bits);
        }
        let operation = match (constant.op(), constant.operands.first()) {
            (Op::Constant | Op::SpecConstant, _) => return constant.wide_literal_at(0),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => return Some(1),
            (Op::ConstantNull | Op::ConstantFalse | Op::SpecConstantFalse, _) => return Some(0),
            (_, Some(Operand::LiteralSpecConstantOpInteger(operation))) => *operation,
            _ => return None,
        };
        if operation == Op::CompositeExtract {
            let composite = self.definition(constant.id_at(1)?)?;
            let element = composite.id_at(constant.literal_at(2)? as usize);
            return self.evaluate(element.filter(|_| composite.op() != Op::SpecConstantOp)?, fuel);
        }
        let operands: Option<Vec<u64>> = constant.ids().map(|id| self.evaluate(id, fuel)).collect();
        let value = match (operation, &operands?[..]) {
            (Op::IAdd, &[a, b]) => a.wrapping_add(b),
            (Op::ISub, &[a, b]) => a.wrapping_sub(b),
            (Op::IMul, &[a, b]) => a.wrapping_mul(b),
            (Op::UDiv, &[a, b]) => a.checked_div(b)?,
            (Op::UMod, &[a, b]) => a.checked_rem(b)?,
            (Op::BitwiseAnd, &[a, b]) => a & b,
            (Op::BitwiseOr, &[a, b]) => a | b,
            (Op::ShiftLeftLogical, &[a, b]) => a.checked_shl(b.try_into().ok()?)?,
            (Op::ShiftRightLogical, &[a, b]) => a.checked_shr(b.try_into().ok()?)?,
            (Op::Select, &[condition, a, b]) => [b, a][usize::from(condition != 0)],
            (Op::UConvert, &[a]) => a,
            _ => return None,
        };
        Some(value & u64::MAX >> (64 - self.scalar(constant.result_type?)?.bits()))
    }
}
