//! What is known of the floats in a value.
//!
//! A compiler may reassociate, distribute and contract. If every term of an expression is a
//! multiple of 2^-fraction, and the magnitudes of all terms together fit the significand, then
//! every order gives the same result.

use crate::module::Ty;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fact {
    /// A whole number, at least 1, that bounds the value and every partial result that led to it.
    pub(crate) magnitude: f64,
    /// Bits after the binary point.
    pub(crate) fraction: u32,
    /// Whether every implementation gets the same value. Only then may it steer or address.
    pub(crate) exact: bool,
}

impl Fact {
    /// Of -1, 0 and 1, and of values without floats.
    pub(crate) const UNIT: Self = Self::dyadic(1.0, 0);
    /// Of most inputs and constants.
    pub(crate) const INPUT: Self = Self::dyadic(4.0, 3);
    /// What variables, parameters and loop phis promise, since their uses precede some definitions.
    pub(crate) const CARRIED: Self = Self::dyadic(32.0, 4);
    /// Of any normal number that needs no rounding.
    pub(crate) const WIDE: Self = Self::dyadic(f64::MAX, 1100);
    /// Of any finite value.
    pub(crate) const ANY: Self = Self { exact: false, ..Self::WIDE };

    pub(crate) const fn dyadic(magnitude: f64, fraction: u32) -> Self {
        Self { magnitude, fraction, exact: true }
    }

    /// Of a result that may round, with room for its error.
    pub(crate) fn rounded(magnitude: f64) -> Self {
        Self { magnitude: (magnitude * 1.125).ceil().min(f64::MAX), ..Self::ANY }
    }

    /// Two of these add exactly. Vulkan lets f64 be as coarse as f32.
    pub(crate) fn addend(ty: Ty) -> Self {
        if ty.bits() == 16 { Self::CARRIED } else { Self::dyadic(4096.0, 10) }
    }

    /// A sum of `terms` products of two of these is exact, for up to four terms.
    pub(crate) fn factor(ty: Ty, terms: u32) -> Self {
        match (ty.bits(), terms) {
            (16, 1) => Self::INPUT,
            (16, _) => Self::dyadic(4.0, 2),
            _ => Self::dyadic(32.0, 5),
        }
    }

    pub(crate) fn is_wide(self) -> bool {
        self.fraction >= Self::WIDE.fraction
    }

    pub(crate) fn within(self, limit: Self) -> bool {
        self.magnitude <= limit.magnitude
            && self.fraction <= limit.fraction
            && (self.exact || !limit.exact)
    }

    /// Of a value that is one or the other.
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            magnitude: self.magnitude.max(other.magnitude),
            fraction: self.fraction.max(other.fraction),
            exact: self.exact && other.exact,
        }
    }

    /// Of a value that is both.
    pub(crate) fn meet(self, other: Self) -> Self {
        Self {
            magnitude: self.magnitude.min(other.magnitude),
            fraction: self.fraction.min(other.fraction),
            exact: self.exact || other.exact,
        }
    }

    pub(crate) fn sum(self, other: Self) -> Self {
        Self { magnitude: self.magnitude + other.magnitude, ..self.join(other) }
    }

    /// Of a sum of `terms` products.
    pub(crate) fn products(self, other: Self, terms: u32) -> Self {
        Self {
            magnitude: self.magnitude * other.magnitude * f64::from(terms),
            fraction: (self.fraction + other.fraction).min(Self::WIDE.fraction),
            exact: self.exact && other.exact,
        }
    }
}
