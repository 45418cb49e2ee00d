//! Frexp, Ldexp and Modf: exactly on the bits, and then with the latitude that Vulkan gives.

use super::{Arithmetic, FloatFormat, Interval};
use crate::value::{Known, Loss, Value};

/// A finite number that is not zero: `significand * 2^(exponent + 1 - precision)`, where the
/// significand's leading bit is at `precision - 1`.
struct Parts {
    sign: u64,
    significand: u64,
    exponent: i32,
}

impl FloatFormat {
    #[inline]
    fn fraction_bits(self) -> u32 {
        self.precision() as u32 - 1
    }

    #[inline]
    fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    #[inline]
    fn is_finite(self, bits: u64) -> bool {
        self.magnitude(bits) >> self.fraction_bits() <= 2 * self.max_exponent() as u64
    }

    #[inline]
    pub(crate) fn is_zero_or_denormal(self, bits: u64) -> bool {
        self.magnitude(bits) >> self.fraction_bits() == 0
    }

    #[inline]
    fn unpack(self, bits: u64) -> Parts {
        let implicit = 1 << self.fraction_bits();
        let (field, fraction) = (self.magnitude(bits) / implicit, bits % implicit);
        let (significand, exponent) = if field == 0 {
            let shift = fraction.leading_zeros() - implicit.leading_zeros();
            (fraction << shift, self.min_exponent() - shift as i32)
        } else {
            (fraction | implicit, field as i32 - self.max_exponent())
        };
        Parts { sign: bits & self.sign_bit(), significand, exponent }
    }

    /// The parts must make a normal number.
    #[inline]
    fn pack(self, Parts { sign, significand, exponent }: Parts) -> u64 {
        // The leading bit carries into the exponent field.
        sign + (((exponent - self.min_exponent()) as u64) << self.fraction_bits()) + significand
    }

    /// The significand, of magnitude in [0.5, 1), and the exponent. A zero gives itself and 0.
    /// `None` for an infinity or a NaN.
    #[inline]
    pub fn frexp(self, bits: u64) -> Option<(u64, i32)> {
        if self.magnitude(bits) == 0 {
            return Some((bits, 0));
        }
        let parts = self.is_finite(bits).then(|| self.unpack(bits))?;
        let exponent = parts.exponent + 1;
        Some((self.pack(Parts { exponent: -1, ..parts }), exponent))
    }

    /// Whether Vulkan lets Frexp give this pair: anything for an infinity or a NaN, and for a
    /// denormal also the result for the zero that it may be flushed to.
    #[inline]
    pub fn allows_frexp(self, bits: u64, significand: u64, exponent: i32) -> bool {
        let is_flushed = self.is_zero_or_denormal(bits)
            && exponent == 0
            && (self.magnitude(significand) == 0 || significand == bits);
        is_flushed || self.frexp(bits).is_none_or(|exact| exact == (significand, exponent))
    }

    /// `bits * 2^exponent` rounded toward zero and away from zero. `None` for an infinity, a NaN
    /// or an overflow.
    pub fn ldexp(self, bits: u64, exponent: i64) -> Option<(u64, u64)> {
        if self.magnitude(bits) == 0 {
            return Some((bits, bits));
        }
        let parts = self.is_finite(bits).then(|| self.unpack(bits))?;
        let exponent = parts.exponent + exponent.clamp(-4096, 4096) as i32;
        if exponent >= self.min_exponent() {
            let fits = exponent <= self.max_exponent();
            return fits.then(|| self.pack(Parts { exponent, ..parts })).map(|bits| (bits, bits));
        }
        let shift = (self.min_exponent() - exponent).min(63);
        let kept = parts.significand >> shift;
        let is_inexact = kept << shift != parts.significand;
        Some((parts.sign | kept, parts.sign | (kept + u64::from(is_inexact))))
    }

    /// The fraction and the whole part, both with the sign of `bits`. `None` for a NaN.
    pub fn modf(self, bits: u64) -> Option<(u64, u64)> {
        let sign = bits & self.sign_bit();
        if !self.is_finite(bits) {
            return (bits.trailing_zeros() >= self.fraction_bits()).then_some((sign, bits));
        }
        if self.is_zero_or_denormal(bits) {
            return Some((bits, sign));
        }
        let parts = self.unpack(bits);
        if parts.exponent < 0 {
            return Some((bits, sign));
        }
        let below_point = (1 << self.fraction_bits().saturating_sub(parts.exponent as u32)) - 1;
        let fraction = parts.significand & below_point;
        if fraction == 0 {
            return Some((sign, bits));
        }
        let shift = fraction.leading_zeros() - parts.significand.leading_zeros();
        let exponent = parts.exponent - shift as i32;
        Some((self.pack(Parts { sign, significand: fraction << shift, exponent }), bits - fraction))
    }
}

impl Arithmetic {
    /// Exact bits as a result: a zero has either sign, and a denormal may be flushed.
    fn exactly(self, bits: u64, may_be_zero: bool) -> Value {
        match self.width.magnitude(bits) {
            0 => Value::zero(self.width),
            _ if may_be_zero || self.width.is_zero_or_denormal(bits) => Value::Either(bits, 0),
            _ => Value::Bits(bits),
        }
    }

    /// The bits of the numbers at the ends of an operand's range, before any flush.
    fn ends(self, x: Value) -> Known<[u64; 2]> {
        let Interval { lo, hi } = x.interval(self.width)?.rounded(self.width);
        Ok([lo, hi].map(|end| self.width.encode(end)))
    }

    /// The significand, and the exponent as 64 bits.
    pub(crate) fn frexp(self, x: Value) -> Known<[Value; 2]> {
        let (width, ends) = (self.width, self.ends(x)?);
        let [Some((low, first)), Some((high, second))] = ends.map(|end| width.frexp(end)) else {
            return Err(Loss::Doubtful);
        };
        let (range, exponents) = (x.interval(width)?, [first, second].map(|e| i64::from(e) as u64));
        let may_flush = range.smallest() < self.format.min_normal();
        if range.is_point() {
            let flushed = if may_flush { 0 } else { exponents[0] };
            return Ok([self.exactly(low, may_flush), Value::either(exponents[0], flushed)]);
        }
        let significand = match (may_flush, first == second) {
            (true, _) => Interval { lo: -1.0, hi: 1.0 },
            (false, true) => Interval::between(width.decode(low), width.decode(high)),
            (false, false) => Interval::between(0.5f64.copysign(range.lo), range.lo.signum()),
        };
        let is_pair = !may_flush && first.abs_diff(second) <= 1;
        let exponent = Value::either(exponents[0], exponents[1]);
        Ok([Value::Real(self.leaf(significand)), if is_pair { exponent } else { Value::UNKNOWN }])
    }

    /// Ldexp and Modf are only correctly rounded, which is less than exact for a double.
    fn coarse_value(self, x: Value) -> Known<Value> {
        let range = x.interval(self.width)?;
        let coarse = self.coarse(self.leaf(range))?;
        Ok(if coarse.range()? == range { x } else { Value::Real(coarse) })
    }

    pub(crate) fn ldexp(self, x: Value, exponent: i64) -> Known<Value> {
        let (x, width, format) = (self.coarse_value(x)?, self.width, self.format);
        if exponent > i64::from(format.max_exponent()) + 1 {
            return Err(Loss::Doubtful);
        }
        let [Some(low), Some(high)] = self.ends(x)?.map(|end| width.ldexp(end, exponent)) else {
            return Err(Loss::Doubtful);
        };
        let may_be_zero = exponent < format.min_exponent().into()
            || x.interval(width)?.smallest() < format.min_normal();
        if low == high && low.0 == low.1 {
            return Ok(self.exactly(low.0, may_be_zero));
        }
        let span = |(a, b)| Interval::between(width.decode(a), width.decode(b));
        let range = span(low).hull(span(high)).flushed(format);
        let range = if may_be_zero { range.hull(Interval::point(0.0)) } else { range };
        Ok(Value::Real(self.leaf(range)))
    }

    /// The fraction and the whole part.
    pub(crate) fn modf(self, x: Value) -> Known<[Value; 2]> {
        let range = self.coarse_value(x)?.interval(self.width)?;
        if range.is_point() {
            let parts = self.width.modf(self.width.encode(range.lo)).ok_or(Loss::Doubtful)?;
            return Ok([parts.0, parts.1].map(|bits| self.exactly(bits, false)));
        }
        let whole = range.map(f64::trunc);
        let fraction = match whole.is_point() {
            true => range + -whole,
            false => range.map(f64::signum).hull(Interval::point(0.0)),
        };
        Ok([self.result(self.rounded(fraction)?)?, self.result(self.leaf(whole))?])
    }
}
