//! The classes of constant that an optimiser tells apart.

use super::operations::{Domain, Slot, Sort};
use crate::module::all_ones;
use crate::script::Dice;
use spvhunt_case::{Feature, FeatureSet, ScalarType};

/// What stands beside a pair of operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// No constant, and no operand twice.
    Plain,
    Repeated,
    Zero,
    /// Also `true`.
    One,
    MinusOne,
    PowerOfTwo,
    /// Ones in the low bits of an integer; a float that ends in a half.
    Mask,
    /// The least or the greatest signed integer; an infinity, a NaN, -0 or a denormal.
    Extreme,
    Negative,
    Other,
}

use Class::*;

impl Class {
    pub(super) const ALL: [Self; 10] =
        [Plain, Repeated, Zero, One, MinusOne, PowerOfTwo, Mask, Extreme, Negative, Other];

    pub(super) fn of(scalar: ScalarType, bits: u64) -> Self {
        let (ones, number) = (all_ones(scalar.bits()), scalar.decode(bits));
        match Sort::of(scalar) {
            _ if bits == 0 => Zero,
            _ if number == 1.0 => One,
            Sort::Float if number == -1.0 => MinusOne,
            Sort::Float if !number.is_finite() || number.abs() < least_normal(scalar) => Extreme,
            Sort::Float if number.to_bits() << 12 == 0 => PowerOfTwo,
            Sort::Float if number.fract().abs() == 0.5 => Mask,
            Sort::Float if number < 0.0 => Negative,
            Sort::Float | Sort::Bool => Other,
            Sort::Int if bits == ones => MinusOne,
            Sort::Int if bits == ones >> 1 || bits == !(ones >> 1) & ones => Extreme,
            Sort::Int if bits.is_power_of_two() => PowerOfTwo,
            Sort::Int if (bits + 1).is_power_of_two() => Mask,
            Sort::Int if bits > ones >> 1 => Negative,
            Sort::Int => Other,
        }
    }

    /// Whether a constant of this class may stand in `slot`, at this width.
    pub(super) fn suits(self, slot: Slot, bits: u32, features: FeatureSet) -> bool {
        let has_specials = features.contains(Feature::FloatControls)
            && (bits == 32 || features.contains(Feature::SpecialsAtAllWidths));
        let is_positive = matches!(self, One | PowerOfTwo | Mask | Other);
        match (self, slot.sort, slot.domain) {
            (Plain | Repeated, ..) | (_, _, Domain::Field | Domain::Fitting) => false,
            (_, Sort::Bool, _) => matches!(self, Zero | One),
            (_, _, Domain::FloatDivisor) => has_specials || !matches!(self, Zero | Extreme),
            (Extreme, Sort::Float, domain) => has_specials && domain == Domain::Any,
            (_, _, Domain::Any | Domain::UpperBound) => true,
            (_, _, Domain::NonZero) => self != Zero,
            (_, _, Domain::SignedDivisor) => !matches!(self, Zero | MinusOne),
            (_, _, Domain::Positive) => is_positive,
            (_, _, Domain::Natural | Domain::Amount) => is_positive || self == Zero,
            (_, _, Domain::Exponent) => self != Extreme,
        }
    }

    /// The bits of a constant of this class, which must suit the domain.
    pub(super) fn draw(self, dice: &mut Dice, scalar: ScalarType, domain: Domain) -> u64 {
        loop {
            let bits = match Sort::of(scalar) {
                Sort::Float => self.propose_float(dice, scalar, domain),
                _ => self.propose_integer(dice, scalar.bits(), domain) & all_ones(scalar.bits()),
            };
            if Self::of(scalar, bits) == self {
                return bits;
            }
        }
    }

    fn propose_integer(self, dice: &mut Dice, width: u32, domain: Domain) -> u64 {
        let any = dice.below(width);
        let bit = dice.pick(&[1, 2, 3, any, any, any & !7, width / 2]);
        let (small, noise) = (u64::from(dice.below(14)), dice.bits());
        match self {
            Zero => 0,
            One => 1,
            MinusOne => u64::MAX,
            _ if domain == Domain::Amount => {
                dice.pick(&[any, any & !7, width - 1, small as u32 % width]).into()
            }
            _ if domain == Domain::Exponent => dice.between(-8..=8) as u64,
            PowerOfTwo => 1 << bit,
            Mask => (1 << bit) - 1,
            Extreme => (1 << (width - 1)) - (noise & 1),
            Negative => dice.pick(&[small.wrapping_neg(), u64::MAX << bit, !(1 << bit), noise]),
            _ => dice.pick(&[
                small,
                small,
                0xff << (any & !7),
                (1 << bit) + 1,
                noise,
                noise >> (64 - width) >> any,
            ]),
        }
    }

    fn propose_float(self, dice: &mut Dice, scalar: ScalarType, domain: Domain) -> u64 {
        let sign = if domain != Domain::Positive && dice.chance(30) { -1.0 } else { 1.0 };
        let eighths = f64::from(dice.between(1..=32)) / 8.0;
        scalar.encode(match self {
            Zero => 0.0,
            One => 1.0,
            MinusOne => -1.0,
            PowerOfTwo => sign * dice.pick(&[2.0, 2.0, 0.5, 0.5, 4.0, 0.25]),
            Mask => sign * (eighths.floor() + 0.5),
            Extreme => special(dice, scalar),
            Negative => -dice.pick(&[eighths, 3.0]),
            _ => dice.pick(&[eighths, 3.0]),
        })
    }
}

pub(super) fn least_normal(scalar: ScalarType) -> f64 {
    match scalar.bits() {
        16 => 2f64.powi(-14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// An infinity, a NaN, -0 or a denormal.
pub(super) fn special(dice: &mut Dice, scalar: ScalarType) -> f64 {
    let denormal = least_normal(scalar) * dice.pick(&[0.5, -0.75, 1.0 / 1024.0]);
    dice.pick(&[f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, -0.0, denormal])
}
