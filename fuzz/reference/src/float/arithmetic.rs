//! The basic operations, under one instruction's decorations and its stage's float controls.

use super::{FloatFormat, Interval, Real, power_of_two};
use crate::value::{Known, Loss, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    TowardZero,
}

/// The execution modes for one width.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Controls {
    pub(crate) preserves_specials: bool,
    /// They are preserved in GLSL.std.450 too, as only FPFastMathDefault can say.
    pub(crate) preserves_specials_in_functions: bool,
    pub(crate) preserves_denormals: bool,
    pub(crate) flushes_denormals: bool,
    pub(crate) rounding: Option<Rounding>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic {
    pub(crate) width: FloatFormat,
    /// `width`, or Half under RelaxedPrecision.
    pub(crate) format: FloatFormat,
    /// The instruction has NoContraction.
    pub(crate) precise: bool,
    /// Those that reach the instruction.
    pub(crate) controls: Controls,
}

/// Which outcomes a comparison may have.
#[derive(Clone, Copy)]
pub(crate) struct Outcomes {
    pub(crate) less: bool,
    pub(crate) equal: bool,
    pub(crate) greater: bool,
}

impl Arithmetic {
    /// For the steps of a formula that an instruction inherits its precision from.
    pub(crate) fn formula(self) -> Self {
        Self { precise: false, controls: Controls::default(), ..self }
    }

    /// The format whose row of the precision table applies: doubles need only match singles.
    pub(crate) fn table(self) -> FloatFormat {
        self.format.min(FloatFormat::Single)
    }

    pub(crate) fn leaf(self, range: Interval) -> Real {
        Real::leaf(range, self.width)
    }

    pub(crate) fn constant(self, x: f64) -> Real {
        self.leaf(Interval::point(x).rounded(self.format))
    }

    fn flushed(self, range: Interval) -> Interval {
        if self.controls.preserves_denormals { range } else { range.flushed(self.format) }
    }

    pub(crate) fn operand(self, value: Value) -> Known<Real> {
        match value {
            Value::Real(real) if !self.precise && !real.is_leaf() && real.width == self.width => {
                Ok(real)
            }
            _ => Ok(self.leaf(self.flushed(value.interval(self.width)?))),
        }
    }

    pub(crate) fn result(self, real: Real) -> Known<Value> {
        let range = real.range()?;
        let is_opaque = self.precise || real.is_leaf();
        // Without NoContraction the instruction may be rewritten into one that only moves its operand.
        let must_flush = self.precise && self.controls.flushes_denormals;
        Ok(if !is_opaque {
            Value::Real(real)
        } else if must_flush && range.largest() < self.format.min_normal() {
            Value::zero(self.width)
        } else if range.is_point() && range.lo != 0.0 {
            Value::Bits(self.width.encode(range.lo))
        } else {
            Value::Real(self.leaf(range))
        })
    }

    /// A correctly rounded result.
    pub(crate) fn rounded(self, ideal: Interval) -> Known<Real> {
        let (ideal, format) = (self.flushed(ideal), self.format);
        self.finite(match self.controls.rounding.filter(|_| format != FloatFormat::Double) {
            None => ideal.computed(format),
            Some(Rounding::NearestEven) => {
                ideal.map(|x| format.round_with(x, f64::round_ties_even))
            }
            Some(Rounding::TowardZero) => ideal.map(|x| format.round_with(x, f64::trunc)),
        })
    }

    /// The result of a conversion. Without NoContraction its rounding may be fused away, whatever
    /// the rounding mode, so that the next instruction sees `ideal`.
    pub(crate) fn converted(self, ideal: Interval) -> Known<Real> {
        let rounded = self.rounded(ideal)?;
        if self.precise { Ok(rounded) } else { self.finite(rounded.range()?.hull(ideal)) }
    }

    /// A result within `ulps` of `ideal`.
    pub(crate) fn within_ulps(self, ideal: Interval, ulps: f64) -> Known<Real> {
        let end = |x: f64| Interval::point(x).widened(ulps * self.table().ulp(x));
        // Just past a power of two the ULP doubles, which may reach further than the nearer end.
        let step = power_of_two(super::format::exponent_of(ideal.largest()));
        let steps = [step, -step].into_iter().filter(|&x| ideal.contains(x));
        self.approximate(steps.map(end).fold(end(ideal.lo).hull(end(ideal.hi)), Interval::hull))
    }

    /// A result of an operation that is not correctly rounded, and so may always flush.
    pub(crate) fn approximate(self, range: Interval) -> Known<Real> {
        // The host's functions that gave `range` are themselves good to about one ULP of a double.
        let range = range.widened(range.largest() * 4.0 * f64::EPSILON).flushed(self.table());
        Self { format: self.table(), ..self }.finite(range)
    }

    fn finite(self, range: Interval) -> Known<Real> {
        let limit = self.format.max_finite();
        let fits = range.lo >= -limit && range.hi <= limit;
        if fits { Ok(self.leaf(range)) } else { Err(Loss::Doubtful) }
    }

    fn checked(self, real: Real) -> Known<Real> {
        let real = real.computed_in(self.format);
        real.range().map(|_| real)
    }

    /// An operand of an operation that rounds, which may take a double at a single's precision.
    #[inline]
    pub(crate) fn coarse(self, x: Real) -> Known<Real> {
        match self.format == FloatFormat::Double && x.is_leaf() {
            true => self.finite(x.range()?.computed(self.format)),
            false => Ok(x),
        }
    }

    pub(crate) fn add(self, a: Real, b: Real) -> Known<Real> {
        let (a, b) = (self.coarse(a)?, self.coarse(b)?);
        if self.precise { self.rounded(a.range()? + b.range()?) } else { self.checked(a + b) }
    }

    pub(crate) fn sub(self, a: Real, b: Real) -> Known<Real> {
        self.add(a, -b)
    }

    pub(crate) fn mul(self, a: Real, b: Real) -> Known<Real> {
        let (a, b) = (self.coarse(a)?, self.coarse(b)?);
        if self.precise { self.rounded(a.range()? * b.range()?) } else { self.checked(a * b) }
    }

    pub(crate) fn div(self, a: Real, b: Real) -> Known<Real> {
        let (a, b) = (self.coarse(a)?, self.coarse(b)?);
        let (divisor, least) = (b.range()?, self.table().min_normal());
        if divisor.smallest() < least || divisor.largest() > 1.0 / least {
            return Err(Loss::Doubtful);
        }
        if self.precise {
            return self.within_ulps(a.range()? * divisor.reciprocal(), 2.5);
        }
        self.checked((a * b.reciprocal(divisor)).computed_in(self.table()))
    }

    pub(crate) fn compare(self, a: Real, b: Real) -> Known<Outcomes> {
        let (mut x, mut y) = (a.range()?, b.range()?);
        if !(a.is_leaf() && b.is_leaf()) {
            // Terms may move across the comparison, as in `p + q < r` to `p < r - q`.
            (x, y) = ((a + -b).computed_in(self.format).range()?, Interval::point(0.0));
        }
        Ok(Outcomes { less: x.lo < y.hi, equal: x.overlaps(y), greater: x.hi > y.lo })
    }

    pub(crate) fn min(self, a: Real, b: Real) -> Known<Real> {
        let (x, y) = (a.range()?, b.range()?);
        Ok(if x.hi < y.lo {
            a
        } else if y.hi < x.lo {
            b
        } else if x.is_point() && x == y {
            if a.is_leaf() { b } else { a }
        } else if !self.controls.preserves_denormals
            && x.hull(y).largest() < self.format.min_normal()
        {
            // The comparison may take both for zero, and then pass either on as it is.
            self.leaf(x.hull(y))
        } else {
            self.leaf(Interval { lo: x.lo.min(y.lo), hi: x.hi.min(y.hi) })
        })
    }

    pub(crate) fn max(self, a: Real, b: Real) -> Known<Real> {
        Ok(-self.min(-a, -b)?)
    }

    pub(crate) fn clamp(self, x: Real, low: Real, high: Real) -> Known<Real> {
        if low.range()?.hi > high.range()?.lo {
            return Err(Loss::Doubtful);
        }
        self.min(self.max(x, low)?, high)
    }

    pub(crate) fn abs(self, x: Real) -> Known<Real> {
        let range = x.range()?;
        Ok(if range.lo >= 0.0 {
            x
        } else if range.hi <= 0.0 {
            -x
        } else {
            self.leaf(Interval { lo: 0.0, hi: range.largest() })
        })
    }
}
