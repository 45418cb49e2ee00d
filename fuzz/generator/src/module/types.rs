//! The types of values.

use crate::generator::Generator;
use smallvec::SmallVec;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{Capability, Op, Word};

pub(crate) const BOOL: Ty = Ty::Vector(ScalarType::Bool, 1);
pub(crate) const U32: Ty = Ty::Vector(ScalarType::Uint(32), 1);
pub(crate) const I32: Ty = Ty::Vector(ScalarType::Sint(32), 1);
pub(crate) const F32: Ty = Ty::Vector(ScalarType::Float(32), 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    /// A scalar is a vector of one lane.
    Vector(ScalarType, u32),
    Matrix {
        bits: u8,
        columns: u32,
        rows: u32,
    },
    /// An index into the generator's aggregates.
    Aggregate(u32),
}

impl Ty {
    pub(crate) fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub(crate) fn is_aggregate(self) -> bool {
        matches!(self, Self::Aggregate(_))
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Vector(ScalarType::Float(_), _))
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Vector(ScalarType::Sint(_) | ScalarType::Uint(_), _))
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Vector(ScalarType::Sint(_), _))
    }

    pub(crate) fn is_bool(self) -> bool {
        matches!(self, Self::Vector(ScalarType::Bool, _))
    }

    pub(crate) fn scalar(self) -> ScalarType {
        match self {
            Self::Vector(scalar, _) => scalar,
            Self::Matrix { bits, .. } => ScalarType::Float(bits),
            Self::Aggregate(_) => unreachable!("an aggregate has no one scalar type"),
        }
    }

    pub(crate) fn bits(self) -> u32 {
        self.scalar().bits()
    }

    /// 0 for a matrix or an aggregate.
    pub(crate) fn lanes(self) -> u32 {
        if let Self::Vector(_, lanes) = self { lanes } else { 0 }
    }

    pub(crate) fn with_lanes(self, lanes: u32) -> Self {
        Self::Vector(self.scalar(), lanes)
    }

    /// As many lanes as this type has, of the scalar type of `other`.
    pub(crate) fn of(self, other: Self) -> Self {
        other.with_lanes(self.lanes())
    }

    /// The integer type of the same shape and width.
    pub(crate) fn integer(self, signed: bool) -> Self {
        let kind = if signed { ScalarType::Sint } else { ScalarType::Uint };
        Self::Vector(kind(self.bits() as u8), self.lanes())
    }

    pub(crate) fn with_bits(self, bits: u8) -> Self {
        let scalar = match self.scalar() {
            ScalarType::Sint(_) => ScalarType::Sint(bits),
            ScalarType::Float(_) => ScalarType::Float(bits),
            ScalarType::Uint(_) | ScalarType::Bool => ScalarType::Uint(bits),
        };
        Self::Vector(scalar, self.lanes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MatrixLayout {
    pub(crate) stride: u32,
    pub(crate) row_major: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub(crate) size: u32,
    pub(crate) alignment: u32,
}

/// An element or a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) ty: Ty,
    pub(crate) offset: u32,
    /// For a matrix, or an array of them, in a buffer.
    pub(crate) matrix: Option<MatrixLayout>,
}

impl Part {
    pub(crate) fn plain(ty: Ty) -> Self {
        Self { ty, offset: 0, matrix: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Aggregate {
    pub(crate) is_array: bool,
    pub(crate) parts: Vec<Part>,
    /// Present if the type has an explicit layout, which only buffers may have.
    pub(crate) extent: Option<Extent>,
    /// An interface block is never merged with a type that looks the same.
    pub(crate) is_block: bool,
}

impl Generator {
    pub(crate) fn type_id(&mut self, ty: Ty) -> Word {
        if let Some(&id) = self.type_ids.get(&ty) {
            return id;
        }
        let id = match ty {
            Ty::Vector(scalar, 1) => self.declare_scalar(scalar),
            Ty::Vector(_, lanes) => {
                let scalar = self.type_id(ty.with_lanes(1));
                self.module.declare_anew(Op::TypeVector, None, &[scalar, lanes])
            }
            Ty::Matrix { bits, columns, .. } => {
                self.uses(Feature::Matrices);
                if bits == 16 {
                    self.uses(Feature::Float16Matrices);
                }
                let column = self.type_id(self.part(ty, 0));
                self.module.declare_anew(Op::TypeMatrix, None, &[column, columns])
            }
            Ty::Aggregate(index) => {
                self.declare_aggregate(&self.aggregates[index as usize].clone())
            }
        };
        self.type_ids.insert(ty, id);
        id
    }

    fn declare_scalar(&mut self, scalar: ScalarType) -> Word {
        if let Some((feature, capability)) = requirement(scalar) {
            self.uses(feature);
            self.module.capability(capability);
        }
        let (op, operands): (_, &[u32]) = match scalar {
            ScalarType::Bool => (Op::TypeBool, &[]),
            ScalarType::Sint(bits) => (Op::TypeInt, &[bits.into(), 1]),
            ScalarType::Uint(bits) => (Op::TypeInt, &[bits.into(), 0]),
            ScalarType::Float(bits) => (Op::TypeFloat, &[bits.into()]),
        };
        self.module.declare_anew(op, None, operands)
    }

    fn declare_aggregate(&mut self, aggregate: &Aggregate) -> Word {
        let id = if aggregate.is_array {
            let element = self.type_id(aggregate.parts[0].ty);
            let length = self.uint(aggregate.parts.len() as u32);
            self.module.declare_anew(Op::TypeArray, None, &[element, length])
        } else {
            let members: Vec<_> =
                aggregate.parts.iter().map(|part| self.type_id(part.ty)).collect();
            self.module.declare_anew(Op::TypeStruct, None, &members)
        };
        self.decorate_layout(id, aggregate);
        id
    }

    pub(crate) fn intern(&mut self, aggregate: Aggregate) -> Ty {
        let known = self.aggregates.iter().position(|known| !known.is_block && *known == aggregate);
        Ty::Aggregate(known.unwrap_or_else(|| {
            self.aggregates.push(aggregate);
            self.aggregates.len() - 1
        }) as u32)
    }

    pub(crate) fn array(&mut self, element: Ty, length: u32) -> Ty {
        let parts = vec![Part::plain(element); length as usize];
        self.intern(Aggregate { is_array: true, parts, extent: None, is_block: false })
    }

    pub(crate) fn structure(&mut self, members: &[Ty], is_block: bool) -> Ty {
        let parts = members.iter().copied().map(Part::plain).collect();
        self.intern(Aggregate { is_array: false, parts, extent: None, is_block })
    }

    pub(crate) fn aggregate(&self, ty: Ty) -> Option<&Aggregate> {
        let Ty::Aggregate(index) = ty else { return None };
        Some(&self.aggregates[index as usize])
    }

    pub(crate) fn is_struct(&self, ty: Ty) -> bool {
        self.aggregate(ty).is_some_and(|aggregate| !aggregate.is_array)
    }

    pub(crate) fn is_laid_out(&self, ty: Ty) -> bool {
        self.aggregate(ty).is_some_and(|aggregate| aggregate.extent.is_some())
    }

    /// The number of lanes, columns, elements or members; 0 for a scalar.
    pub(crate) fn part_count(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Vector(_, 1) => 0,
            Ty::Vector(_, count) | Ty::Matrix { columns: count, .. } => count,
            Ty::Aggregate(index) => self.aggregates[index as usize].parts.len() as u32,
        }
    }

    pub(crate) fn part(&self, ty: Ty, index: u32) -> Ty {
        match ty {
            Ty::Vector(..) => ty.with_lanes(1),
            Ty::Matrix { rows, .. } => ty.with_lanes(rows),
            Ty::Aggregate(at) => self.aggregates[at as usize].parts[index as usize].ty,
        }
    }

    pub(crate) fn parts(&self, ty: Ty) -> SmallVec<[Ty; 4]> {
        (0..self.part_count(ty)).map(|index| self.part(ty, index)).collect()
    }

    /// The type of each scalar, in order.
    pub(crate) fn leaves(&self, ty: Ty) -> SmallVec<[ScalarType; 16]> {
        match ty {
            Ty::Vector(scalar, lanes) => smallvec::smallvec![scalar; lanes as usize],
            _ => self.parts(ty).into_iter().flat_map(|part| self.leaves(part)).collect(),
        }
    }

    pub(crate) fn has_scalar(&self, scalar: ScalarType) -> bool {
        requirement(scalar).is_none_or(|(feature, _)| self.may(feature))
    }
}

fn requirement(scalar: ScalarType) -> Option<(Feature, Capability)> {
    use ScalarType::{Float, Sint, Uint};
    Some(match scalar {
        Sint(8) | Uint(8) => (Feature::Int8, Capability::Int8),
        Sint(16) | Uint(16) => (Feature::Int16, Capability::Int16),
        Sint(64) | Uint(64) => (Feature::Int64, Capability::Int64),
        Float(16) => (Feature::Float16, Capability::Float16),
        Float(64) => (Feature::Float64, Capability::Float64),
        _ => return None,
    })
}
