//! Closed intervals of real numbers. Every operation rounds outwards, and only when it must.

use super::{FloatFormat, power_of_two};
use std::ops::{Add, Mul, Neg};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) lo: f64,
    pub(crate) hi: f64,
}

impl Interval {
    pub(crate) fn point(x: f64) -> Self {
        Self { lo: x, hi: x }
    }

    pub(crate) fn between(a: f64, b: f64) -> Self {
        Self { lo: a.min(b), hi: a.max(b) }
    }

    pub(crate) fn of_integer(integer: i128) -> Self {
        let nearest = integer as f64;
        Self::around(nearest, (integer - nearest as i128) as f64)
    }

    /// The doubles on both sides of `rounded + error`.
    fn around(rounded: f64, error: f64) -> Self {
        Self {
            lo: if error < 0.0 { rounded.next_down() } else { rounded },
            hi: if error > 0.0 { rounded.next_up() } else { rounded },
        }
    }

    pub(crate) fn is_point(self) -> bool {
        self.lo == self.hi
    }

    pub(crate) fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.lo <= other.hi && other.lo <= self.hi
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    pub(crate) fn largest(self) -> f64 {
        self.lo.abs().max(self.hi.abs())
    }

    pub(crate) fn smallest(self) -> f64 {
        self.lo.max(-self.hi).max(0.0)
    }

    /// The image under a function that never falls, or never rises.
    pub(crate) fn map(self, monotone: impl Fn(f64) -> f64) -> Self {
        let lo = monotone(self.lo);
        if self.is_point() { Self::point(lo) } else { Self::between(lo, monotone(self.hi)) }
    }

    pub(crate) fn widened(self, error: f64) -> Self {
        self + Self { lo: -error, hi: error }
    }

    /// What a correctly rounded operation may make of it: either neighbour, and for a double
    /// either neighbour at a single's precision.
    pub(crate) fn computed(self, format: FloatFormat) -> Self {
        if format != FloatFormat::Double {
            return self.rounded(format);
        }
        let spare_bits = format.precision() - format.promised_precision();
        let step = |x| format.ulp(x) * power_of_two(spare_bits);
        let (below, above) = (step(self.lo), step(self.hi));
        Self { lo: (self.lo / below).floor() * below, hi: (self.hi / above).ceil() * above }
    }

    /// Out to numbers of `format`.
    pub(crate) fn rounded(self, format: FloatFormat) -> Self {
        Self { lo: format.round_down(self.lo), hi: format.round_up(self.hi) }
    }

    /// With zero, if it holds a denormal of `format`.
    pub(crate) fn flushed(self, format: FloatFormat) -> Self {
        if self.smallest() < format.min_normal() { self.hull(Self::point(0.0)) } else { self }
    }

    /// The interval must not hold zero.
    pub(crate) fn reciprocal(self) -> Self {
        Self { lo: (1.0 / self.hi).next_down(), hi: (1.0 / self.lo).next_up() }
    }
}

fn sum(a: f64, b: f64) -> Interval {
    let rounded = a + b;
    let b_part = rounded - a;
    Interval::around(rounded, (a - (rounded - b_part)) + (b - b_part))
}

fn product(a: f64, b: f64) -> Interval {
    /// Below this, the error of a product may itself underflow.
    const TINY: f64 = 1e-290;
    const LOW_HALF: u64 = (1 << 27) - 1;
    let rounded = a * b;
    if rounded.abs() < TINY && a != 0.0 && b != 0.0 {
        Interval { lo: rounded.next_down(), hi: rounded.next_up() }
    } else if (a.to_bits() | b.to_bits()) & LOW_HALF == 0 {
        Interval::point(rounded)
    } else {
        Interval::around(rounded, a.mul_add(b, -rounded))
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lo: sum(self.lo, other.lo).lo, hi: sum(self.hi, other.hi).hi }
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let first = product(self.lo, other.lo);
        if self.is_point() && other.is_point() {
            return first;
        }
        let corners = [(self.lo, other.hi), (self.hi, other.lo), (self.hi, other.hi)];
        corners.into_iter().fold(first, |hull, (a, b)| hull.hull(product(a, b)))
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self { lo: -self.hi, hi: -self.lo }
    }
}
