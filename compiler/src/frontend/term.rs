//! Values with operators, so that an instruction's expansion reads like its formula.

use crate::edit::Builder;
use crate::ir::{Alu, Op, Scalar, Type, TypeId, Value};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops;

/// A value in the function being built. Operations emit instructions, and check nothing.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub builder: &'a RefCell<Builder>,
    pub value: Value,
}

pub(super) type Terms<'a> = SmallVec<[Term<'a>; 4]>;

/// A term, or a literal that takes the type of the term that it is used with.
pub(super) trait Operand<'a> {
    fn like(self, model: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    /// A scalar used with a vector goes in every lane.
    fn like(self, model: Self) -> Self {
        match (self.lane_count(), model.lane_count()) {
            (1, lanes @ 2..) => self.vector((0..lanes).map(|_| self)),
            _ => self,
        }
    }
}

impl<'a> Operand<'a> for f64 {
    fn like(self, model: Term<'a>) -> Term<'a> {
        model.build(|b| b.float(b[model.value].ty, self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn like(self, model: Term<'a>) -> Term<'a> {
        model.build(|b| b.constant(b[model.value].ty, self as u64))
    }
}

impl<'a> Term<'a> {
    pub(super) fn build(self, make: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: make(&mut self.builder.borrow_mut()), ..self }
    }

    pub(super) fn ty(self) -> TypeId {
        self.builder.borrow()[self.value].ty
    }

    pub(super) fn shape(self) -> Option<(Scalar, u32)> {
        self.builder.borrow().types.shape(self.ty())
    }

    pub(super) fn scalar(self) -> Scalar {
        self.shape().map_or(Scalar::Bool, |shape| shape.0)
    }

    pub(super) fn width(self) -> i64 {
        self.scalar().bits().into()
    }

    pub(super) fn lane_count(self) -> u32 {
        self.shape().map_or(1, |shape| shape.1)
    }

    pub(super) fn constant(self) -> Option<u64> {
        self.builder.borrow().function.constant(self.value)
    }

    pub(super) fn part(self, index: u32) -> Self {
        self.build(|b| {
            let ty = b.types.part(b[self.value].ty, index).unwrap_or(TypeId::VOID);
            b.emit(Op::Extract(index), ty, &[self.value])
        })
    }

    /// A scalar is its own only lane.
    pub(super) fn lanes(self) -> Terms<'a> {
        match self.lane_count() {
            1 => [self].into_iter().collect(),
            count => (0..count).map(|lane| self.part(lane)).collect(),
        }
    }

    /// A composite of `parts`; `self` only lends its builder, as in the two below.
    pub(super) fn construct(self, ty: TypeId, parts: &[Self]) -> Self {
        let parts: SmallVec<[Value; 4]> = parts.iter().map(|part| part.value).collect();
        self.build(|b| b.emit(Op::Construct, ty, &parts))
    }

    /// A vector of `lanes`, or the only one of them.
    pub(super) fn vector(self, lanes: impl IntoIterator<Item = Self>) -> Self {
        let lanes: Terms = lanes.into_iter().collect();
        if let [only] = lanes[..] {
            return only;
        }
        let scalar = lanes.first().map_or(Scalar::Bool, |lane| lane.scalar());
        let ty = self.builder.borrow_mut().types.shaped(scalar, lanes.len() as u32);
        self.construct(ty, &lanes)
    }

    pub(super) fn matrix(self, columns: impl IntoIterator<Item = Self>) -> Self {
        let columns: Terms = columns.into_iter().collect();
        let column = columns.first().map_or(TypeId::VOID, |column| column.ty());
        let ty = self.builder.borrow_mut().types.intern(Type::Array(column, columns.len() as u32));
        self.construct(ty, &columns)
    }

    pub(super) fn unary(self, alu: Alu) -> Self {
        self.build(|b| b.alu(alu, &[self.value]))
    }

    pub(super) fn binary(self, alu: Alu, other: impl Operand<'a>) -> Self {
        let other = other.like(self);
        self.build(|b| b.alu(alu, &[self.value, other.value]))
    }

    pub(super) fn select(self, if_true: Self, if_false: impl Operand<'a>) -> Self {
        let if_false = if_false.like(if_true);
        self.build(|b| b.alu(Alu::Select, &[self.value, if_true.value, if_false.value]))
    }

    pub(super) fn convert(self, alu: Alu, to: Scalar) -> Self {
        self.build(|b| b.convert(alu, self.value, to))
    }

    /// An integer at another width; `widen` is `ZExt` or `SExt`.
    pub(super) fn resize(self, widen: Alu, to: Scalar) -> Self {
        match self.constant() {
            // Indices stay constant even when no optional pass runs.
            Some(small @ 0..0x80) => self.build(|b| {
                let ty = b.with_scalar(b[self.value].ty, to);
                b.constant(ty, small)
            }),
            _ => {
                self.convert(if to.bits() < self.scalar().bits() { Alu::Narrow } else { widen }, to)
            }
        }
    }

    /// The bits of a float, as an integer.
    pub(super) fn bits(self) -> Self {
        self.convert(Alu::Bitcast, self.scalar().as_int())
    }

    pub(super) fn less(self, other: impl Operand<'a>) -> Self {
        self.binary(if self.scalar().is_float() { Alu::FLt } else { Alu::SLt }, other)
    }

    pub(super) fn equals(self, other: impl Operand<'a>) -> Self {
        self.binary(if self.scalar().is_float() { Alu::FEq } else { Alu::IEq }, other)
    }

    pub(super) fn is_nan(self) -> Self {
        self.binary(Alu::FNe, self)
    }

    pub(super) fn is_infinite(self) -> Self {
        self.unary(Alu::FAbs).equals(f64::INFINITY)
    }

    /// This float, which must not be negative, with the sign of `other`.
    pub(super) fn with_sign_of(self, other: Self) -> Self {
        let sign = other.bits() & 1i64 << (other.width() - 1);
        (self.bits() | sign).convert(Alu::Bitcast, self.scalar())
    }

    /// Combines the lanes from first to last.
    pub(super) fn fold(self, combine: impl FnMut(Self, Self) -> Self) -> Self {
        self.lanes().into_iter().reduce(combine).unwrap_or(self)
    }

    pub(super) fn dot(self, other: Self) -> Self {
        (self * other).fold(|sum, product| sum + product)
    }

    /// Computes `formula` on 32-bit floats, whatever this float's width.
    pub(super) fn in_f32(self, formula: impl FnOnce(Self) -> Self) -> Self {
        formula(self.convert(Alu::FConvert, Scalar::F32)).convert(Alu::FConvert, self.scalar())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: $int:ident $float:ident;)*) => {$(
        impl<'a, T: Operand<'a>> ops::$trait<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(if self.scalar().is_float() { Alu::$float } else { Alu::$int }, other)
            }
        }
    )*};
}

operators! {
    Add add: IAdd FAdd;
    Sub sub: ISub FSub;
    Mul mul: IMul FMul;
    Div div: UDiv FDiv;
    BitAnd bitand: And And;
    BitOr bitor: Or Or;
    BitXor bitxor: Xor Xor;
    Shl shl: Shl Shl;
    Shr shr: LShr LShr;
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.scalar().is_float() { self.unary(Alu::FNeg) } else { 0.like(self) - self }
    }
}
