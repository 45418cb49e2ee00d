//! Types, flattened: a value is a run of scalars, and each part knows where its run starts.

use super::{Id, MAX_SCALARS, Program};
use crate::Stop;
use spvhunt_case::ScalarType;
use spvhunt_case::reflect::{self, ImageType};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass};

/// SPIR-V's limit on the nesting of structs; it bounds every recursion over a type.
const MAX_DEPTH: u32 = 255;

/// An index into the program's types. Only a pointer refers to a later one.
pub(crate) type TypeIndex = u32;

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub(crate) kind: Kind,
    /// Scalars in a value; none in a runtime array.
    pub(crate) len: u32,
    /// The type of all its scalars; Bool if they differ or are not numbers.
    pub(crate) scalar: ScalarType,
    depth: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// Void, a function type or a sampler.
    Opaque,
    Scalar,
    Vector {
        lane: TypeIndex,
        count: u32,
    },
    Matrix {
        column: TypeIndex,
        count: u32,
    },
    Array {
        element: TypeIndex,
        count: Option<u32>,
        stride: u32,
    },
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: TypeIndex,
        stride: u32,
    },
    /// With a sampler or without.
    Image(ImageType),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) ty: TypeIndex,
    /// The index of its first scalar.
    pub(crate) first: u32,
    pub(crate) offset: u32,
    pub(crate) matrix_stride: u32,
    pub(crate) row_major: bool,
    pub(crate) coherent: bool,
    pub(crate) relaxed: bool,
}

impl Type {
    pub(super) const OPAQUE: Self =
        Self { kind: Kind::Opaque, len: 1, scalar: ScalarType::Bool, depth: 0 };

    /// What a forward pointer is until its own declaration.
    pub(super) const ADDRESS: Self = Self { scalar: ScalarType::Uint(64), ..Self::OPAQUE };

    fn scalar_of_pointer(class: StorageClass) -> ScalarType {
        if class == StorageClass::PhysicalStorageBuffer { Self::ADDRESS } else { Self::OPAQUE }
            .scalar
    }
}

impl Program<'_> {
    #[inline]
    pub(crate) fn ty(&self, index: TypeIndex) -> &Type {
        &self.types[index as usize]
    }

    /// The type of a composite's part and the index of its first scalar, if there is that part.
    pub(crate) fn part(&self, ty: TypeIndex, index: u32) -> Option<(TypeIndex, u32)> {
        match self.ty(ty).kind {
            Kind::Vector { lane: part, count }
            | Kind::Matrix { column: part, count }
            | Kind::Array { element: part, count: Some(count), .. } => {
                (index < count).then(|| (part, index * self.ty(part).len))
            }
            Kind::Struct(ref members) => members.get(index as usize).map(|m| (m.ty, m.first)),
            _ => None,
        }
    }

    pub(crate) fn pointee(&self, ty: TypeIndex) -> Result<TypeIndex, Stop> {
        match self.ty(ty).kind {
            Kind::Pointer { pointee, .. } => Ok(pointee),
            _ => Err(Stop::malformed()),
        }
    }

    /// The type of scalar number `index` of a value.
    pub(crate) fn scalar_at(&self, ty: TypeIndex, index: u32) -> ScalarType {
        let ty = self.ty(ty);
        match ty.kind {
            Kind::Array { element, .. } => {
                self.scalar_at(element, index % self.ty(element).len.max(1))
            }
            Kind::Struct(ref members) => match members.iter().rfind(|m| m.first <= index) {
                Some(member) => self.scalar_at(member.ty, index - member.first),
                None => ScalarType::Bool,
            },
            _ => ty.scalar,
        }
    }

    fn holds_matrices(&self, ty: TypeIndex) -> bool {
        match self.ty(ty).kind {
            Kind::Array { element, .. } => self.holds_matrices(element),
            ref kind => matches!(kind, Kind::Matrix { .. }),
        }
    }

    pub(super) fn read_type(&self, declaration: &Instruction) -> Result<Type, Stop> {
        let id = declaration.result_id.ok_or_else(Stop::malformed)?;
        let named = |index| declaration.id_at(index).map_or(Id::NONE, |id| self.id(id));
        let literal = |index| declaration.literal_at(index).unwrap_or(0);
        let single = |kind, scalar| Ok(Type { kind, len: 1, scalar, depth: 0 });
        let (first, op) = (named(0).ty, declaration.op());
        let (kind, count) = match (op, literal(0), &declaration.operands[..]) {
            (Op::TypeVoid | Op::TypeFunction | Op::TypeSampler, ..) => return Ok(Type::OPAQUE),
            (Op::TypeBool, ..) => return single(Kind::Scalar, ScalarType::Bool),
            (Op::TypeInt, width @ (8 | 16 | 32 | 64), _) => {
                let scalar = if literal(1) == 0 { ScalarType::Uint } else { ScalarType::Sint };
                return single(Kind::Scalar, scalar(width as u8));
            }
            (Op::TypeFloat, width @ (16 | 32 | 64), [_]) => {
                return single(Kind::Scalar, ScalarType::Float(width as u8));
            }
            (Op::TypePointer, _, &[Operand::StorageClass(class), _]) => {
                let stride = self.reflection.decoration_number(id, None, Decoration::ArrayStride);
                let kind =
                    Kind::Pointer { class, pointee: named(1).ty, stride: stride.unwrap_or(0) };
                return single(kind, Type::scalar_of_pointer(class));
            }
            (Op::TypeImage | Op::TypeSampledImage, ..) => {
                return match self.reflection.type_of(id) {
                    reflect::Type::Image(image) | reflect::Type::SampledImage(image) => {
                        single(Kind::Image(image), ScalarType::Bool)
                    }
                    _ => Err(Stop::malformed()),
                };
            }
            (Op::TypeStruct, ..) => return self.read_struct(declaration),
            (Op::TypeVector, ..) if (2..=4).contains(&literal(1)) => {
                (Kind::Vector { lane: first, count: literal(1) }, literal(1))
            }
            (Op::TypeMatrix, ..) if (2..=4).contains(&literal(1)) => {
                (Kind::Matrix { column: first, count: literal(1) }, literal(1))
            }
            (Op::TypeArray | Op::TypeRuntimeArray, ..) => {
                let length =
                    || match self.constant(declaration.id_at(1).ok_or_else(Stop::malformed)?) {
                        [length] => length.decided("an array's length"),
                        _ => Err(Stop::malformed()),
                    };
                let count = (op == Op::TypeArray).then(length).transpose()?;
                let count = count.map(|count| u32::try_from(count).unwrap_or(u32::MAX));
                let stride = self.reflection.decoration_number(id, None, Decoration::ArrayStride);
                let stride = stride.unwrap_or(0);
                (Kind::Array { element: first, count, stride }, count.unwrap_or(0))
            }
            _ => return Err(Stop::unsupported(format_args!("this Op{op:?}"))),
        };
        let part = self.ty(first);
        let len = u64::from(part.len) * u64::from(count);
        composite(kind, len, part.scalar, part.depth)
    }

    fn read_struct(&self, declaration: &Instruction) -> Result<Type, Stop> {
        let id = declaration.result_id.ok_or_else(Stop::malformed)?;
        let (mut members, mut len, mut depth) = (Vec::new(), 0, 0);
        for (index, member) in (0..).map(Some).zip(declaration.ids()) {
            let has = |decoration| self.reflection.decoration(id, index, decoration).is_some();
            let number = |name| self.reflection.decoration_number(id, index, name).unwrap_or(0);
            let ty = self.id(member).ty;
            let is_matrix = self.holds_matrices(ty);
            members.push(Member {
                ty,
                first: len as u32,
                offset: number(Decoration::Offset),
                matrix_stride: if is_matrix { number(Decoration::MatrixStride) } else { 0 },
                row_major: is_matrix && has(Decoration::RowMajor),
                coherent: has(Decoration::Coherent) || has(Decoration::Volatile),
                relaxed: has(Decoration::RelaxedPrecision),
            });
            len += u64::from(self.ty(ty).len);
            depth = depth.max(self.ty(ty).depth);
        }
        composite(Kind::Struct(members), len, ScalarType::Bool, depth)
    }
}

fn composite(kind: Kind, len: u64, scalar: ScalarType, inner_depth: u32) -> Result<Type, Stop> {
    if len > u64::from(u32::MAX / 2) || inner_depth >= MAX_DEPTH {
        return Err(Stop::unsupported(format_args!("types of over {MAX_SCALARS} scalars")));
    }
    Ok(Type { kind, len: len as u32, scalar, depth: inner_depth + 1 })
}
