//! Infinities, NaN and the sign of zero, where a float control preserves them.

use super::{Arithmetic, FloatFormat, Rounding};
use crate::value::Value;

fn is_special(x: f64) -> bool {
    x == 0.0 || !x.is_finite()
}

impl Arithmetic {
    /// The least and the greatest that a value may be, unless it may be a denormal that flushes.
    fn signed_ends(self, value: Value) -> Option<[f64; 2]> {
        let ends = match value {
            Value::Bits(bits) => [self.width.decode(bits); 2],
            _ => {
                let range = value.interval(self.width).ok()?;
                // A computed zero has either sign.
                if range.largest() == 0.0 { [-0.0, 0.0] } else { [range.lo, range.hi] }
            }
        };
        let may_flush = |&x: &f64| x != 0.0 && x.abs() < self.format.min_normal();
        let spans_zero = ends[0] != ends[1] && ends[0] <= 0.0 && ends[1] >= 0.0;
        (!ends.iter().any(may_flush) && !spans_zero).then_some(ends)
    }

    /// The result of an operation that takes or makes a zero, an infinity or a NaN, where Vulkan
    /// fixes its bits. `apply` is monotonic in each operand on either side of zero.
    pub(crate) fn special(self, a: Value, b: Value, apply: fn(f64, f64) -> f64) -> Option<Value> {
        if !(self.precise && self.controls.preserves_specials) {
            return None;
        }
        let ([a, other_a], [b, other_b]) = (self.signed_ends(a)?, self.signed_ends(b)?);
        let corner = |(a, b): (f64, f64)| {
            let result = apply(a, b);
            if is_special(a) || is_special(b) {
                let result = if result.is_nan() { f64::NAN } else { result };
                return is_special(result).then(|| self.width.encode(result));
            }
            // Far past the largest number no rounding of an operand or error of a quotient matters.
            let largest = self.width.max_finite();
            let overflows = result.abs() > 1.5 * largest && self.width != FloatFormat::Double;
            (overflows && self.controls.rounding == Some(Rounding::NearestEven))
                .then(|| self.width.encode(f64::INFINITY.copysign(result)))
        };
        let [first, others @ ..] =
            [(a, b), (a, other_b), (other_a, b), (other_a, other_b)].map(corner);
        others.iter().all(|&other| other == first).then_some(Value::Bits(first?))
    }

    /// The lesser or the greater where one is an infinity or a quiet NaN. Only NMin and NMax, which
    /// `skip_nan`, say what a NaN gives.
    pub(crate) fn special_extremum(
        self,
        [a, b]: [Value; 2],
        greater: bool,
        skip_nan: bool,
    ) -> Option<Value> {
        let infinite = |value: Value| match value {
            Value::Bits(bits) => Some(self.width.decode(bits)).filter(|x| !x.is_finite()),
            _ => None,
        };
        let (special, x, other) = match (infinite(a), infinite(b)) {
            _ if !self.controls.preserves_specials_in_functions => return None,
            (Some(x), Some(y)) if y.is_nan() && !x.is_nan() => (b, y, a),
            (Some(x), _) => (a, x, b),
            (_, y) => (b, y?, a),
        };
        let quiet_bit = 1 << (self.width.precision() - 2);
        let is_signalling = |value: Value| {
            infinite(value).is_some_and(f64::is_nan)
                && value.bits().is_ok_and(|bits| bits & quiet_bit == 0)
        };
        if other.loss().is_some()
            || x.is_nan() && (!skip_nan || [a, b].into_iter().any(is_signalling))
        {
            None
        } else if !x.is_nan() && (x > 0.0) == greater {
            Some(special)
        } else if infinite(other).is_some() {
            Some(other)
        } else {
            self.operand(other).and_then(|other| self.result(other)).ok()
        }
    }

    /// A zero, an infinity or a NaN with its sign changed by `change`.
    pub(crate) fn special_sign(self, value: Value, change: fn(u64, u64) -> u64) -> Option<Value> {
        let Value::Bits(bits) = value else { return None };
        is_special(self.width.decode(bits))
            .then(|| Value::Bits(change(bits, self.width.sign_bit())))
    }
}
