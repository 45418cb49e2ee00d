//! Atomic sums, minima and maxima of floats. No float control covers them, so they may round
//! either way, flush denormals and lose the sign of a zero.

use super::{Access, Atomic, Memory};
use crate::float::{FloatFormat, Interval, Real};
use crate::value::{Known, Loss, Value};

/// What has been added to one place: a bound on every partial sum, and the lowest bit of any term.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    magnitude: f64,
    grain: f64,
}

/// The one number that a float is, whether or not denormals are flushed.
fn number(value: Value, width: FloatFormat) -> Known<f64> {
    let Interval { lo, hi } = value.interval(width)?;
    (lo == hi && (lo == 0.0 || lo.abs() >= width.min_normal())).then_some(lo).ok_or(Loss::Unknown)
}

/// The value of the lowest set bit of a normal number.
fn grain(x: f64) -> f64 {
    let zeros = (x.to_bits() | 1 << 52).trailing_zeros();
    if x == 0.0 { f64::INFINITY } else { FloatFormat::Double.ulp(x) * (1u64 << zeros) as f64 }
}

impl Terms {
    /// Whether no order of the additions rounds, overflows or gives a denormal.
    fn add_exactly(self, width: FloatFormat) -> bool {
        self.magnitude < self.grain * f64::from(1 << width.promised_precision())
            && self.magnitude <= width.max_finite()
            && self.grain >= width.min_normal()
    }
}

pub(super) fn apply(kind: Atomic, old: Value, operand: Value, width: FloatFormat) -> Known<Value> {
    let (a, b) = (number(old, width)?, number(operand, width)?);
    let result = match kind {
        Atomic::FMin => a.min(b),
        Atomic::FMax => a.max(b),
        _ => a + b,
    };
    let terms = Terms { magnitude: result.abs(), grain: grain(a).min(grain(b)) };
    if result == 0.0 {
        return Ok(Value::zero(width));
    } else if kind != Atomic::FAdd || terms.add_exactly(width) {
        return Ok(Value::Bits(width.encode(result)));
    }
    let error = result.abs() * width.epsilon() + width.min_normal();
    let range = Interval::between(result - error, result + error);
    let is_finite = result.abs() + error <= width.max_finite();
    is_finite.then(|| Value::Real(Real::leaf(range, width))).ok_or(Loss::Doubtful)
}

impl Memory<'_> {
    /// Notes one more term of a sum, and tells whether the sum is still the same in every order.
    pub(super) fn add_term(&mut self, access: Access, old: Value, operand: Value) -> bool {
        let Some(width) = FloatFormat::of(access.scalar) else { return false };
        let (Ok(a), Ok(b)) = (number(old, width), number(operand, width)) else { return false };
        let none = Terms { magnitude: 0.0, grain: f64::INFINITY };
        let terms = self.sums.entry([access.region, access.offset]).or_insert(none);
        terms.magnitude = terms.magnitude.max(a.abs()) + b.abs();
        terms.grain = terms.grain.min(grain(a)).min(grain(b));
        terms.add_exactly(width)
    }
}
