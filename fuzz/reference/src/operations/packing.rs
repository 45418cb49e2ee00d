//! Floats to and from normalised integers and halves, for the packing instructions and for texels.

use super::conversion::convert;
use super::{Operation, Out};
use crate::float::{Arithmetic, FloatFormat, Interval, Real};
use crate::value::{Known, Value, concatenate, mask, part, signed};
use spvhunt_case::ScalarType;

/// The integer that stands for 1.
fn full_scale(width: u32, is_signed: bool) -> f64 {
    mask(width - u32::from(is_signed)) as f64
}

/// A 32-bit float as a normalised integer. `whole` gives the integers for a scaled value.
pub(crate) fn to_normalised(
    float: Value,
    width: u32,
    is_signed: bool,
    whole: fn(Interval) -> Interval,
) -> Known<Value> {
    let (scale, lowest) = (full_scale(width, is_signed), if is_signed { -1.0 } else { 0.0 });
    let scaled = float.interval(FloatFormat::Single)?.map(|x| x.clamp(lowest, 1.0) * scale);
    let Interval { lo, hi } = whole(scaled).map(|x| x.clamp(lowest * scale, scale));
    let [lo_bits, hi_bits] = [lo, hi].map(|x| x as i64 as u64 & mask(width));
    Ok(if hi - lo <= 1.0 { Value::either(lo_bits, hi_bits) } else { Value::UNKNOWN })
}

/// A normalised integer as a 32-bit float, to within a division's error and `slack` steps.
pub(crate) fn from_normalised(
    bits: Value,
    width: u32,
    is_signed: bool,
    slack: f64,
) -> Known<Value> {
    let (scale, single) = (full_scale(width, is_signed), FloatFormat::Single);
    let number = |bits| if is_signed { signed(bits, width) as f64 } else { bits as f64 };
    let (a, b) = bits.candidates()?;
    let ideal = Interval::between(number(a), number(b)).map(|x| (x / scale).max(-1.0));
    if ideal.largest() == 0.0 {
        return Ok(Value::zero(single));
    }
    let error = slack / scale + 4.0 * single.epsilon() * ideal.largest();
    Ok(Value::Real(Real::leaf(ideal.widened(error), single)))
}

impl Operation<'_> {
    pub(super) fn pack_normalised(&self, out: Out, width: u32, is_signed: bool) {
        let vector = self.argument(0);
        // The product is itself rounded, and a tie may go either way.
        let nearest =
            |x: Interval| x.widened(x.largest() * FloatFormat::Single.epsilon()).map(f64::round);
        let parts =
            vector.lanes().map(|lane| to_normalised(lane, width, is_signed, nearest).into());
        out.push(concatenate(parts, width));
    }

    pub(super) fn unpack_normalised(&self, out: Out, width: u32, is_signed: bool) {
        let packed = self.argument(0).lane(0);
        let lane = |index| from_normalised(part(packed, index, width), width, is_signed, 0.0);
        out.extend((0..32 / width).map(|index| Value::from(lane(index))));
    }

    fn half_and_single(&self) -> [Arithmetic; 2] {
        [16, 32].map(|width| self.arithmetic(ScalarType::Float(width)).formula())
    }

    pub(super) fn pack_halves(&self, out: Out) {
        let ([half, single], vector) = (self.half_and_single(), self.argument(0));
        let parts = vector.lanes().map(|lane| match lane {
            Value::Bits(0) => lane,
            _ => convert(single, half, lane).into(),
        });
        out.push(concatenate(parts, 16));
    }

    pub(super) fn unpack_halves(&self, out: Out) {
        let ([half, single], packed) = (self.half_and_single(), self.argument(0).lane(0));
        out.extend((0..2).map(|index| Value::from(convert(half, single, part(packed, index, 16)))));
    }
}
