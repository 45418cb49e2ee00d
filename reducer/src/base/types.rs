//! Questions about types.

use super::{Base, MAX_DEPTH};
use spvhunt_case::ScalarType;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};

impl Base {
    pub(crate) fn scalar(&self, ty: Word) -> Option<ScalarType> {
        ScalarType::declared_by(self.definition(ty)?)
    }

    /// The component type and lane count of a scalar or vector type.
    pub(crate) fn lanes(&self, ty: Word) -> Option<(ScalarType, u32)> {
        match self.op_of(ty)? {
            Op::TypeVector => Some((self.scalar(self.part(ty, 0)?)?, self.part_count(ty)?.min(16))),
            _ => Some((self.scalar(ty)?, 1)),
        }
    }

    /// The type of a composite's member, element, column or lane.
    pub(crate) fn part(&self, ty: Word, index: u32) -> Option<Word> {
        let ty = self.definition(ty)?;
        match ty.op() {
            Op::TypeStruct => ty.id_at(index as usize),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => ty.id_at(0),
            _ => None,
        }
    }

    /// `None` unless `ty` is a composite of a fixed size.
    pub(crate) fn part_count(&self, ty: Word) -> Option<u32> {
        let ty = self.definition(ty)?;
        match ty.op() {
            Op::TypeStruct => Some(ty.operands.len() as u32),
            Op::TypeVector | Op::TypeMatrix => ty.literal_at(1),
            Op::TypeArray => self.integer(ty.id_at(1)?),
            _ => None,
        }
    }

    /// The type inside any number of arrays.
    pub(crate) fn innermost_element(&self, ty: Word) -> Word {
        let element = |&ty: &Word| match self.op_of(ty)? {
            Op::TypeArray | Op::TypeRuntimeArray => self.part(ty, 0),
            _ => None,
        };
        std::iter::successors(Some(ty), element).take(MAX_DEPTH).last().unwrap_or(ty)
    }

    /// The storage class of the value `pointer`, and the type that it points at.
    pub(crate) fn target(&self, pointer: Word) -> Option<(StorageClass, Word)> {
        let ty = self.definition(self.type_of(pointer)?)?;
        match ty.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(to)] => Some((class, to)),
            _ => None,
        }
    }

    /// Whether a constant can have this type.
    pub(crate) fn has_zero(&self, ty: Word) -> bool {
        let mut pending = vec![ty];
        for _ in 0..MAX_DEPTH * MAX_DEPTH {
            let Some(ty) = pending.pop() else { return true };
            let Some(ty) = self.definition(ty) else { return false };
            match ty.op() {
                Op::TypeStruct => pending.extend(ty.ids()),
                Op::TypeArray => pending.extend(ty.id_at(0)),
                Op::TypeBool
                | Op::TypeInt
                | Op::TypeFloat
                | Op::TypeVector
                | Op::TypeMatrix
                | Op::TypeCooperativeMatrixKHR
                | Op::TypeCooperativeMatrixNV => {}
                _ => return false,
            }
        }
        false
    }

    pub(crate) fn is_handle(&self, ty: Word) -> bool {
        matches!(self.op_of(ty), Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage))
    }
}
