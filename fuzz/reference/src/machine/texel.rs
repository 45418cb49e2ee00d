//! Single texels: their addresses, and their conversion to and from a shader's values.

use super::image::Bound;
use super::{Invocation, Machine};
use crate::Stop;
use crate::float::{FloatFormat, Interval, Real};
use crate::operations::{from_normalised, to_normalised};
use crate::value::{Known, Loss, Pointer, Space, Value, mask, signed};
use spvhunt_case::Numeric;

/// How many steps a device may stray when it reads a normalised channel.
const READ_SLACK: f64 = 0.25;

/// When it writes one, it may take either of the two nearest integers, however close the other is.
fn either_neighbour(scaled: Interval) -> Interval {
    Interval { lo: scaled.lo.floor(), hi: scaled.hi.ceil() }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Texel {
    pub(super) position: [i64; 3],
    /// Counts a cube's faces too.
    pub(super) layer: i64,
    pub(super) level: i64,
    pub(super) sample: i64,
}

/// A float on its way into or out of an image, which may round, flush and lose special values.
fn convert_float(value: Value, from: FloatFormat, to: FloatFormat) -> Known<Value> {
    let narrowest = from.min(to);
    let range = value.interval(from)?.flushed(narrowest).rounded(to);
    (range.largest() <= to.max_finite()).then_some(()).ok_or(Loss::Doubtful)?;
    Ok(Value::Real(Real::leaf(range, to)))
}

impl Bound<'_> {
    /// The first channel of a texel.
    pub(super) fn address(&self, texel: Texel) -> Result<Pointer, Stop> {
        let image = self.image;
        let outside = || Stop::undefined("a texel outside its image");
        let level = u32::try_from(texel.level).ok().filter(|&level| level < image.levels);
        let level = level.ok_or_else(outside)?;
        let ([x, y, z], [width, height, depth]) = (texel.position, image.level_extent(level));
        let digits = [(texel.layer, image.layers), (z, depth), (y, height), (x, width)];
        let mut index = 0usize;
        for (digit, base) in digits.into_iter().chain([(texel.sample, image.samples)]) {
            if !(0..base.into()).contains(&digit) {
                return Err(outside());
            }
            index = index.saturating_mul(base as usize).saturating_add(digit as usize);
        }
        let offset =
            image.level_offset(level).saturating_add(index.saturating_mul(image.format.size()));
        let offset = offset.min(u32::MAX as usize / 2) as u32;
        Ok(Pointer::new(Space::Bytes(self.region), offset))
    }
}

impl Machine<'_> {
    pub(super) fn read_texel(
        &mut self,
        invocation: &Invocation,
        bound: &Bound,
        texel: Texel,
    ) -> Result<[Value; 4], Stop> {
        let (format, mut at) = (bound.image.format, bound.address(texel)?);
        let (scalar, width) = (format.channel_type(), u32::from(format.bits));
        let one = Value::Bits(bound.ty.sampled_type.encode(1.0));
        let mut channels = match format.numeric {
            Numeric::Depth => [Value::DOUBTFUL; 4],
            _ => [Value::Bits(0), Value::Bits(0), Value::Bits(0), one],
        };
        for channel in channels.iter_mut().take(format.channels.into()) {
            let stored = self.read_scalar(invocation, at, scalar)?;
            at.offset += width / 8;
            let extend = |bits| Value::Bits(signed(bits, width) as u64 & mask(32));
            *channel = Value::from(match (format.numeric, FloatFormat::of(scalar)) {
                (_, Some(float)) => convert_float(stored, float, FloatFormat::Single),
                (Numeric::Sint, _) => stored.bits().map(extend),
                (Numeric::Uint, _) => Ok(stored),
                (numeric, _) => {
                    from_normalised(stored, width, numeric == Numeric::Snorm, READ_SLACK)
                }
            });
        }
        Ok(channels)
    }

    pub(super) fn write_texel(
        &mut self,
        invocation: &mut Invocation,
        bound: &Bound,
        texel: Texel,
        channels: &[Value],
    ) -> Result<(), Stop> {
        let (format, mut at) = (bound.image.format, bound.address(texel)?);
        let (scalar, width) = (format.channel_type(), u32::from(format.bits));
        for index in 0..usize::from(format.channels) {
            let value = channels.get(index).copied().unwrap_or(Value::UNDEFINED);
            // An integer that does not fit its channel leaves it undefined.
            let narrow = |fits: bool, bits| fits.then_some(Value::Bits(bits & mask(width)));
            let stored = match (format.numeric, FloatFormat::of(scalar)) {
                (_, Some(float)) => convert_float(value, FloatFormat::Single, float),
                (Numeric::Sint, _) => value.bits().and_then(|bits| {
                    narrow(signed(bits, 32) == signed(bits, width), bits).ok_or(Loss::Doubtful)
                }),
                (Numeric::Uint, _) => value
                    .bits()
                    .and_then(|bits| narrow(bits <= mask(width), bits).ok_or(Loss::Doubtful)),
                (numeric, _) => {
                    to_normalised(value, width, numeric == Numeric::Snorm, either_neighbour)
                }
            };
            self.write_scalar(invocation, at, scalar, stored.into())?;
            at.offset += width / 8;
        }
        Ok(())
    }
}
