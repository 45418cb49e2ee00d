//! A float together with the shape of the sums and products that made it.
//!
//! Without NoContraction a compiler may reassociate, distribute, factor and fuse, so rounding each
//! instruction in turn is unsound. A `Real` summarises the whole polynomial instead. Multiplied
//! out, it has `terms` products of at most `degree` leaves, all multiples of 2^`grain`, whose
//! absolute values add up to `magnitude`. Every order of evaluation is exact if the format holds
//! each multiple of 2^`grain` up to `magnitude`; otherwise no order rounds a term more than
//! `terms + degree - 2` times.

use super::format::exponent_of;
use super::{FloatFormat, Interval, power_of_two};
use crate::value::{Known, Loss, Value};
use std::ops::{Add, Mul, Neg};

/// The grain of zero, and the negative of the grain of an inexact number.
const COARSEST: i16 = 8000;
/// A quotient errs by 2.5 ULP, or by a reciprocal's 2.5 ULP and a product's rounding.
const RECIPROCAL_ROUNDINGS: u16 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Real {
    /// The value without rounding.
    ideal: Interval,
    magnitude: f64,
    /// Bounds every intermediate result, such as `a * c` when `b` is tiny in `a * b * c`.
    ceiling: f32,
    grain: i16,
    /// Every intermediate result is a multiple of 2^`finest`.
    finest: i16,
    terms: u16,
    degree: u16,
    /// The type that holds it.
    pub(crate) width: FloatFormat,
    /// The narrowest format in which a step may be computed.
    format: FloatFormat,
}

impl Real {
    /// A value that no rewriting looks into.
    pub(crate) fn leaf(ideal: Interval, width: FloatFormat) -> Self {
        let magnitude = ideal.largest();
        let (grain, finest) = if magnitude == 0.0 {
            (COARSEST, 0)
        } else if ideal.is_point() {
            let zeros = (magnitude.to_bits() | 1 << 52).trailing_zeros() as i32;
            let grain = (exponent_of(magnitude) - 52 + zeros) as i16;
            (grain, grain.min(0))
        } else {
            (-COARSEST, (exponent_of(ideal.smallest()) - width.precision()).min(0) as i16)
        };
        let ceiling = magnitude.max(1.0) as f32;
        Self { ideal, magnitude, ceiling, grain, finest, terms: 1, degree: 1, width, format: width }
    }

    pub(crate) fn is_leaf(&self) -> bool {
        self.terms == 1 && self.degree == 1
    }

    pub(crate) fn computed_in(self, format: FloatFormat) -> Self {
        Self { format: self.format.min(format), ..self }
    }

    /// What it may be under every rewriting.
    pub(crate) fn range(&self) -> Known<Interval> {
        let format = self.format;
        let roundings = f64::from(self.terms) + f64::from(self.degree) - 2.0;
        if roundings == 0.0 {
            return Ok(self.ideal);
        }
        let mut range = self.ideal;
        if roundings > 1.0 {
            let ceiling = f64::from(self.ceiling);
            let may_underflow = i32::from(self.finest) < format.min_exponent();
            let exact_up_to = power_of_two(i32::from(self.grain) + format.promised_precision());
            let is_exact = self.magnitude <= exact_up_to && !may_underflow;
            let drift = if is_exact { 0.0 } else { roundings * format.epsilon() };
            if drift > 0.25 || self.terms == u16::MAX || self.degree == u16::MAX {
                return Err(Loss::Unknown);
            }
            let growth = drift / (1.0 - drift);
            if ceiling * (1.0 + growth) > format.max_finite() {
                return Err(Loss::Doubtful);
            }
            if !is_exact && self.magnitude > 0.0 {
                let flushes = if may_underflow { roundings * ceiling } else { 0.0 };
                range = range.widened(growth * self.magnitude + flushes * format.min_normal());
            }
        }
        let range = range.flushed(format).computed(format);
        if range.largest() <= format.max_finite() { Ok(range) } else { Err(Loss::Doubtful) }
    }

    /// With as much error on each side of `truth` as it has on its worse one.
    pub(crate) fn around(self, truth: Interval) -> Known<Self> {
        let range = self.range()?;
        if range.is_point() {
            return Ok(self);
        }
        let wanted = truth.widened((truth.lo - range.lo).max(range.hi - truth.hi).max(0.0));
        // This is also false of a NaN.
        (wanted.largest() <= self.format.max_finite()).then_some(()).ok_or(Loss::Doubtful)?;
        let more =
            Interval { lo: (wanted.lo - range.lo).min(0.0), hi: (wanted.hi - range.hi).max(0.0) };
        let magnitude = self.magnitude + more.largest();
        Ok(Self { ideal: self.ideal + more, magnitude, grain: -COARSEST, ..self })
    }

    /// One over it, as a factor. `range` is its own, and does not hold zero.
    pub(crate) fn reciprocal(self, range: Interval) -> Self {
        let leaf = Self::leaf(range.reciprocal(), self.width);
        // A division by a product may become one division for each factor.
        let divisions = self.degree.saturating_mul(RECIPROCAL_ROUNDINGS);
        // Divisors may be multiplied together first, and the product inverted.
        let spread = (f64::from(self.ceiling) / range.smallest().min(1.0)) as f32;
        Self {
            ceiling: spread,
            finest: leaf.finest.min(self.finest),
            degree: divisions.saturating_add(1),
            format: self.format,
            ..leaf
        }
    }

    /// A 32-bit float that may have been narrowed to 16 bits.
    pub(crate) fn relax(value: Value) -> Known<Value> {
        const LIMIT: f64 = 16384.0;
        let (half, single) = (FloatFormat::Half, FloatFormat::Single);
        let range = value.interval(single)?;
        if range.largest() >= LIMIT {
            return Err(Loss::Doubtful);
        }
        let narrowed = range.flushed(half).rounded(half);
        match value {
            Value::Real(real) if !real.is_leaf() => {
                let real = real.computed_in(half);
                real.range().map(|_| Value::Real(real))
            }
            _ if narrowed == range && range.largest() > 0.0 => Ok(value),
            _ => Ok(Value::Real(Self::leaf(narrowed, single))),
        }
    }
}

/// Adding zero leaves the grain alone, and nothing makes an inexact grain exact again.
fn product_grain(a: i16, b: i16) -> i16 {
    match (a.min(b), a.max(b)) {
        (_, COARSEST) => COARSEST,
        (lowest, _) if lowest == -COARSEST => lowest,
        _ => (a + b).clamp(-COARSEST, COARSEST - 1),
    }
}

impl Add for Real {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            ideal: self.ideal + other.ideal,
            magnitude: (Interval::point(self.magnitude) + Interval::point(other.magnitude)).hi,
            ceiling: self.ceiling + other.ceiling,
            grain: self.grain.min(other.grain),
            finest: self.finest.min(other.finest),
            terms: self.terms.saturating_add(other.terms),
            degree: self.degree.max(other.degree),
            width: self.width,
            format: self.format.min(other.format),
        }
    }
}

impl Mul for Real {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            ideal: self.ideal * other.ideal,
            magnitude: (Interval::point(self.magnitude) * Interval::point(other.magnitude)).hi,
            ceiling: self.ceiling * other.ceiling,
            grain: product_grain(self.grain, other.grain),
            finest: (self.finest + other.finest).max(-COARSEST),
            terms: self.terms.saturating_mul(other.terms),
            degree: self.degree.saturating_add(other.degree),
            width: self.width,
            format: self.format.min(other.format),
        }
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self { ideal: -self.ideal, ..self }
    }
}
