//! Type declarations.

use super::globals::DeclaredType;
use super::translator::Translator;
use super::{
    POINTERS_AS_DATA, Result, id_at, invalid, literal_at, malformed, unsupported,
    unsupported_instruction,
};
use crate::ir::{Dim, ImageType, Scalar, Type};
use crate::{Fault, limits};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{self, Op};

impl<'a> Translator<'a> {
    pub(super) fn declare_type(&mut self, source: &'a Instruction) -> Result<DeclaredType<'a>> {
        let (mut depth, mut nodes) = (0, 1);
        let mut inner = |index| {
            let inner = self.globals.declared_type(id_at(source, index)?)?;
            (depth, nodes) = (depth.max(inner.depth + 1), nodes + inner.nodes);
            match self.pointee(inner.id) {
                Some(_) => unsupported(POINTERS_AS_DATA),
                None => Ok(inner.id),
            }
        };
        let known = |scalar: Option<Scalar>| scalar.ok_or_else(|| malformed(source));
        let count = || match literal_at(source, 1)? {
            count @ 2..=4 => Ok(count),
            _ => unsupported("vectors of more than four components"),
        };
        let ty = match source.op() {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Scalar(Scalar::Bool),
            Op::TypeInt => Type::Scalar(known(Scalar::int(literal_at(source, 0)?))?),
            Op::TypeFloat if source.operands.len() > 1 => return unsupported("float encodings"),
            Op::TypeFloat => Type::Scalar(known(Scalar::float(literal_at(source, 0)?))?),
            Op::TypeVector => Type::Vector(known(inner(0)?.scalar())?, count()?),
            Op::TypeMatrix => Type::Array(inner(0)?, count()?),
            Op::TypeArray => Type::Array(inner(0)?, self.array_length(source)?),
            Op::TypeRuntimeArray => Type::Array(inner(0)?, 0),
            Op::TypeStruct => {
                Type::Struct((0..source.operands.len()).map(inner).collect::<Result<_>>()?)
            }
            Op::TypePointer => Type::Pointer(inner(1)?),
            Op::TypeImage => Type::Image(image_type(source, known(inner(0)?.scalar())?)?),
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage if Fault::SampledImageAsImage.is_active() => {
                self.type_of(inner(0)?)
            }
            Op::TypeSampledImage => Type::SampledImage(inner(0)?),
            _ => return unsupported_instruction(source),
        };
        limits::TYPE_DEPTH.check(depth)?;
        limits::TYPE_NODES.check(nodes)?;
        Ok(DeclaredType { id: self.builder.borrow_mut().types.intern(ty), source, depth, nodes })
    }

    fn array_length(&self, array: &Instruction) -> Result<u32> {
        let length = self.globals.constant(id_at(array, 1)?)?;
        match self.builder.borrow().function.constant(length) {
            Some(length @ 1..) => Ok(length.try_into().unwrap_or(u32::MAX)),
            _ => invalid("an array's length is not a positive number"),
        }
    }
}

fn image_type(source: &Instruction, texel: Scalar) -> Result<ImageType> {
    let dim = match source.operands.get(1) {
        Some(Operand::Dim(spirv::Dim::Dim1D)) => Dim::D1,
        Some(Operand::Dim(spirv::Dim::Dim2D)) => Dim::D2,
        Some(Operand::Dim(spirv::Dim::Dim3D)) => Dim::D3,
        Some(Operand::Dim(spirv::Dim::DimCube)) => Dim::Cube,
        Some(Operand::Dim(spirv::Dim::DimBuffer)) => Dim::Buffer,
        Some(Operand::Dim(spirv::Dim::DimSubpassData)) => Dim::Subpass,
        Some(Operand::Dim(other)) => return unsupported(format!("{other:?} images")),
        _ => return Err(malformed(source)),
    };
    if !matches!(texel, Scalar::F32 | Scalar::I32 | Scalar::I64) {
        return unsupported(format!("{texel} images"));
    }
    let (arrayed, multisampled) = (literal_at(source, 3)? != 0, literal_at(source, 4)? != 0);
    if arrayed && matches!(dim, Dim::D3 | Dim::Buffer | Dim::Subpass)
        || multisampled && !matches!(dim, Dim::D2 | Dim::Subpass)
    {
        return unsupported(format!("arrayed or multisampled {dim} images"));
    }
    Ok(ImageType { dim, texel, arrayed, multisampled, storage: literal_at(source, 5)? == 2 })
}
