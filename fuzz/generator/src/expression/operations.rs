//! What is said of each operation in the table: its operands, their domains and its widths.

use super::table::OPERATIONS;
use spvhunt_case::Feature::{self, *};
use spvhunt_case::{FeatureSet, ScalarType};
use spvhunt_spirv::spirv::{GlslStd450Op as G, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Int,
    Float,
    Bool,
}

impl Sort {
    pub(super) fn of(scalar: ScalarType) -> Self {
        match scalar {
            ScalarType::Bool => Self::Bool,
            ScalarType::Float(_) => Self::Float,
            _ => Self::Int,
        }
    }

    /// Whether a case with these features has this width of it. A Boolean counts as 32 bits.
    pub(super) fn exists(self, bits: u32, features: FeatureSet) -> bool {
        match (self, bits) {
            (_, 32) => true,
            (Self::Int, 8) => features.contains(Int8),
            (Self::Int, 16) => features.contains(Int16),
            (Self::Int, 64) => features.contains(Int64),
            (Self::Float, 16) => features.contains(Float16),
            (Self::Float, 64) => features.contains(Float64),
            _ => false,
        }
    }
}

pub(super) const WIDTHS: [u32; 4] = [8, 16, 32, 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Code {
    Core(Op),
    Glsl(G),
    /// The second member of the instruction's result: a carry, a borrow or a product's upper half.
    Upper(Op),
}

/// What an operand must be for the result to be defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Any,
    NonZero,
    /// Not zero, unless the module preserves the infinities and NaN that it would give.
    FloatDivisor,
    /// Neither 0 nor -1.
    SignedDivisor,
    Natural,
    Positive,
    /// Less than the width.
    Amount,
    /// Not less than the operand before it.
    UpperBound,
    /// A float that the result's type can hold.
    Fitting,
    /// A small 32-bit integer.
    Exponent,
    /// A scalar, the offset or the count of a bit field.
    Field,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) sort: Sort,
    pub(super) domain: Domain,
}

impl Slot {
    /// Outside its domain the behaviour is undefined, and not just the result.
    pub(super) fn must_be_sure(self) -> bool {
        use Domain::{Fitting, NonZero, Positive, SignedDivisor};
        matches!(
            (self.sort, self.domain),
            (_, Fitting) | (Sort::Int, NonZero | SignedDivisor | Positive)
        )
    }
}

/// How an operation reads and writes integers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Either,
    Signed,
    Unsigned,
    /// SPIR-V insists on unsigned types.
    OnlyUnsigned,
}

/// The widths of its operands and its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Widths {
    Same,
    Only32,
    UpTo32,
    Different,
    Free,
}

/// One lane's operands: as they are, and the first two as signed numbers.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) bits: [u64; 3],
    pub(super) signed: [i64; 2],
}

/// What can be said of the result.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// An integer or a Boolean, which this computes.
    Computes(fn(Lane) -> u64),
    /// It is exact if its operands are.
    Exact,
    /// It is one of its float operands.
    Picks,
    Negates,
    Absolute,
    Rounds,
    Adds,
    Subtracts,
    Multiplies,
    MultipliesAndAdds,
    Compares,
    Converts,
    /// Vulkan lets it err, or it may be undefined.
    Loose,
}

/// A set of the families of operations that optimisers relate to each other.
#[derive(Clone, Copy)]
pub(super) struct Family(pub(super) u16);

pub(super) const SUMS: u16 = 1;
pub(super) const QUOTIENTS: u16 = 2;
pub(super) const LOGIC: u16 = 4;
pub(super) const SHIFTS: u16 = 8;
pub(super) const ORDER: u16 = 16;
pub(super) const TESTS: u16 = 32;
pub(super) const FLOAT_SUMS: u16 = 64;
pub(super) const FLOAT_ORDER: u16 = 128;
pub(super) const CONVERSIONS: u16 = 256;
pub(super) const FUNCTIONS: u16 = 512;

impl Family {
    pub(super) const ALL: Self = Self(u16::MAX);
    pub(super) const BITS: Self = Self(LOGIC | SHIFTS);
    pub(super) const EACH: &[Self] = &[
        Self(SUMS),
        Self(QUOTIENTS),
        Self(LOGIC),
        Self(SHIFTS),
        Self(SHIFTS),
        Self(ORDER),
        Self(ORDER),
        Self(TESTS),
        Self(FLOAT_SUMS),
        Self(FLOAT_ORDER),
        Self(FLOAT_ORDER),
        Self(CONVERSIONS),
        Self(CONVERSIONS),
        Self(FUNCTIONS),
    ];

    pub(super) const OF_FLOATS: &[Self] = &[
        Self(FLOAT_SUMS),
        Self(FLOAT_SUMS),
        Self(FLOAT_ORDER),
        Self(FLOAT_ORDER),
        Self(CONVERSIONS),
    ];

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

pub(super) struct Operation {
    pub(super) code: Code,
    pub(super) result: Sort,
    pub(super) slots: &'static [Slot],
    pub(super) rule: Rule,
    pub(super) family: Family,
    pub(super) sign: Sign,
    pub(super) widths: Widths,
    pub(super) feature: Option<Feature>,
}

/// An operation at chosen widths.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub(super) operation: &'static Operation,
    pub(super) result_bits: u32,
    pub(super) operand_bits: u32,
}

impl Operation {
    pub(super) fn with_code(code: Code) -> &'static Self {
        OPERATIONS.iter().find(|operation| operation.code == code).expect("the table has it")
    }

    /// The sort whose width is that of its operands.
    pub(super) fn operand_sort(&self) -> Sort {
        self.slots
            .iter()
            .map(|slot| slot.sort)
            .find(|&sort| sort != Sort::Bool)
            .unwrap_or(Sort::Bool)
    }

    /// Each of its forms that a case with these features can have.
    pub(super) fn forms(
        &'static self,
        is_vector: bool,
        features: FeatureSet,
    ) -> impl Iterator<Item = Form> {
        let both = WIDTHS.into_iter().flat_map(|result| WIDTHS.map(|operand| (result, operand)));
        let fitting = both.filter(move |&(result, operand)| match self.widths {
            _ if self.result == Sort::Bool => result == 32,
            Widths::Same => result == operand,
            Widths::Only32 => (result, operand) == (32, 32),
            Widths::UpTo32 => result == operand && result <= 32,
            Widths::Different => result != operand,
            Widths::Free => true,
        });
        let forms = fitting.map(move |(result_bits, operand_bits)| Form {
            operation: self,
            result_bits,
            operand_bits,
        });
        forms.filter(move |form| {
            self.result.exists(form.result_bits, features)
                && self.operand_sort().exists(form.operand_bits, features)
                && form.needs(is_vector).all(|feature| features.contains(feature))
        })
    }

    pub(super) const fn signed(self) -> Self {
        Self { sign: Sign::Signed, ..self }
    }

    pub(super) const fn unsigned(self) -> Self {
        Self { sign: Sign::Unsigned, ..self }
    }

    pub(super) const fn only_unsigned(self) -> Self {
        Self { sign: Sign::OnlyUnsigned, ..self }
    }

    pub(super) const fn at(self, widths: Widths) -> Self {
        Self { widths, ..self }
    }

    pub(super) const fn needs(self, feature: Feature) -> Self {
        Self { feature: Some(feature), ..self }
    }
}

impl Form {
    pub(super) fn needs(self, is_vector: bool) -> impl Iterator<Item = Feature> {
        let Operation { code, slots, feature, .. } = self.operation;
        let shifts =
            self.result_bits != 32 && slots.iter().any(|slot| slot.domain == Domain::Amount);
        let is_logic =
            self.operation.operand_sort() == Sort::Bool && *code != Code::Core(Op::Select);
        let others =
            [shifts.then_some(OddWidthShifts), (is_logic && is_vector).then_some(VectorLogic)];
        others.into_iter().chain([*feature]).flatten()
    }

    pub(super) fn slot_bits(self, slot: Slot) -> u32 {
        let is_fixed = matches!(slot.domain, Domain::Exponent | Domain::Field);
        if is_fixed || slot.sort == Sort::Bool { 32 } else { self.operand_bits }
    }
}
