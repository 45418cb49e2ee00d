//! Interned types. Integers have no sign, a matrix is an array of vectors, and no type has a layout.

use super::handle;
use rustc_hash::FxHashMap;
use std::ops::Index;
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub(crate) fn int(bits: u32) -> Option<Self> {
        [Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|int| int.bits() == bits)
    }

    pub(crate) fn float(bits: u32) -> Option<Self> {
        [Self::F16, Self::F32, Self::F64].into_iter().find(|float| float.bits() == bits)
    }

    pub(crate) const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// Its size in memory, where a boolean is a 32-bit integer.
    pub(crate) const fn bytes(self) -> u32 {
        if matches!(self, Self::Bool) { 4 } else { self.bits() / 8 }
    }

    /// All of its bits set.
    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub(crate) const fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The integer of the same width.
    pub(crate) fn as_int(self) -> Self {
        Self::int(self.bits()).unwrap_or(self)
    }

    pub(crate) const fn id(self) -> TypeId {
        TypeId(self as u32 + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Dim {
    D1,
    D2,
    D3,
    Cube,
    Buffer,
    /// An input attachment, read like a two-dimensional image at absolute coordinates.
    Subpass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageType {
    pub dim: Dim,
    /// The type of one channel.
    pub texel: Scalar,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Read and written without a sampler.
    pub storage: bool,
}

handle! {
    /// A type in [`Types`]. Equal types have equal handles.
    TypeId
}

impl TypeId {
    pub(crate) const VOID: Self = Self(0);
    pub(crate) const BOOL: Self = Scalar::Bool.id();
    pub(crate) const I32: Self = Scalar::I32.id();
    pub(crate) const F32: Self = Scalar::F32.id();

    /// `Some` if this is a scalar type; those have the same handle in every shader.
    pub(crate) fn scalar(self) -> Option<Scalar> {
        Scalar::VARIANTS.get(self.index().checked_sub(1)?).copied()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u32),
    /// A length of 0 is known only at run time.
    Array(TypeId, u32),
    Struct(Vec<TypeId>),
    Pointer(TypeId),
    Image(ImageType),
    Sampler,
    /// An image of the given type together with a sampler.
    SampledImage(TypeId),
}

#[derive(Clone, Debug)]
pub(crate) struct Types {
    /// Each type and its number of leaves.
    entries: Vec<(Type, u64)>,
    handles: FxHashMap<Type, TypeId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { entries: Vec::new(), handles: FxHashMap::default() };
        types.intern(Type::Void);
        for &scalar in Scalar::VARIANTS {
            types.intern(Type::Scalar(scalar));
        }
        types
    }
}

impl Types {
    pub(crate) fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.handles.get(&ty) {
            return id;
        }
        let leaves = match ty {
            Type::Void => 0,
            Type::Vector(_, lanes) => lanes.into(),
            Type::Array(element, length) => self.leaves(element).saturating_mul(length.into()),
            Type::Struct(ref members) => {
                members.iter().map(|&member| self.leaves(member)).fold(0, u64::saturating_add)
            }
            _ => 1,
        };
        let id = TypeId::new(self.entries.len());
        self.entries.push((ty.clone(), leaves));
        self.handles.insert(ty, id);
        id
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (TypeId, &Type)> {
        self.entries.iter().enumerate().map(|(index, (ty, _))| (TypeId::new(index), ty))
    }

    /// A vector, or for one lane the scalar itself.
    pub(crate) fn shaped(&mut self, scalar: Scalar, lanes: u32) -> TypeId {
        if lanes == 1 { scalar.id() } else { self.intern(Type::Vector(scalar, lanes)) }
    }

    /// The scalar type and lane count of a scalar or vector.
    pub(crate) fn shape(&self, ty: TypeId) -> Option<(Scalar, u32)> {
        match self[ty] {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// How many values that are not composites make up one of this type.
    pub(crate) fn leaves(&self, ty: TypeId) -> u64 {
        self.entries[ty.index()].1
    }

    /// How many lanes, elements or members a composite has.
    pub(crate) fn part_count(&self, ty: TypeId) -> Option<u32> {
        match &self[ty] {
            Type::Vector(_, count) | Type::Array(_, count) => Some(*count),
            Type::Struct(members) => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of a lane, element or member that exists.
    pub(crate) fn part(&self, ty: TypeId, index: u32) -> Option<TypeId> {
        match &self[ty] {
            Type::Struct(members) => members.get(index as usize).copied(),
            _ => self.element(ty).filter(|_| Some(index) < self.part_count(ty)),
        }
    }

    /// The type of every lane of a vector or element of an array.
    pub(crate) fn element(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Vector(scalar, _) => Some(scalar.id()),
            Type::Array(element, _) => Some(element),
            _ => None,
        }
    }

    pub(crate) fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub(crate) fn without_arrays(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array(element, _) = self[ty] {
            ty = element;
        }
        ty
    }

    /// The image that an image or sampled image type describes.
    pub(crate) fn image(&self, ty: TypeId) -> Option<ImageType> {
        match self[ty] {
            Type::Image(image) => Some(image),
            Type::SampledImage(inner) => self.image(inner),
            _ => None,
        }
    }

    /// Whether this is an image, a sampler or a sampled image.
    pub(crate) fn is_opaque(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Image(_) | Type::Sampler | Type::SampledImage(_))
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.entries[id.index()].0
    }
}
