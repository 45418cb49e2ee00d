//! Conversions between types and widths, and bitcasts.

use super::integer::{number, representable};
use super::{Operation, Out};
use crate::Stop;
use crate::float::{Arithmetic, FloatFormat, Interval, Rounding};
use crate::program::Flags;
use crate::value::{Known, Loss, Value, concatenate, mask, part, signed};
use spvhunt_spirv::spirv::Op;

impl Operation<'_> {
    pub(super) fn conversion(&self, out: Out) -> Result<bool, Stop> {
        let source = self.argument(0);
        let (width, from) = (source.width(), self.arithmetic(source.scalar));
        let mut to = self.arithmetic(self.result.scalar);
        let modes = [
            (Flags::ROUND_TO_EVEN, Rounding::NearestEven),
            (Flags::ROUND_TO_ZERO, Rounding::TowardZero),
        ];
        if let Some((_, mode)) = modes.into_iter().find(|mode| self.result.flags.has(mode.0)) {
            to.controls.rounding = Some(mode);
            // Only a store may take a result that has a rounding mode of its own, so nothing fuses.
            (to.precise, to.controls.flushes_denormals) = (true, false);
        }
        match self.op {
            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => self.on_bits(out, |[a]| Ok(a)),
            Op::SConvert => self.on_bits(out, |[a]| Ok(signed(a, width) as u64)),
            Op::ConvertSToF | Op::ConvertUToF => self.lanewise(out, |[a]| {
                let integer = number(a.bits()?, width, self.op == Op::ConvertSToF);
                to.result(to.converted(Interval::of_integer(integer))?)
            }),
            Op::ConvertFToS | Op::ConvertFToU => {
                for lane in source.lanes() {
                    out.push(self.truncate(from, lane)?);
                }
            }
            Op::FConvert => self.lanewise(out, |[a]| convert(from, to, a)),
            Op::QuantizeToF16 => self.lanewise(out, |[a]| {
                let half = FloatFormat::Half;
                let range = a.interval(to.width)?.flushed(half).rounded(half);
                if range.largest() < half.min_normal() {
                    return Ok(Value::zero(to.width));
                }
                (range.largest() <= half.max_finite()).then_some(()).ok_or(Loss::Doubtful)?;
                to.result(to.leaf(range))
            }),
            Op::Bitcast => self.bitcast(out),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn truncate(&self, from: Arithmetic, float: Value) -> Result<Value, Stop> {
        let width = self.result.scalar.bits();
        let fits = representable(width, self.op == Op::ConvertFToS);
        let ends = float.interval(from.width).map(|range| (range.lo as i128, range.hi as i128));
        match (ends, float) {
            (Ok((lo, hi)), _) if fits.contains(&lo) && fits.contains(&hi) => Ok(match hi - lo {
                0 | 1 => Value::either(lo as u64 & mask(width), hi as u64 & mask(width)),
                // Without NoContraction, the rounding that made the float may be fused away.
                _ if from.precise && float.candidates().is_ok() => {
                    Value::either(lo as u64 & mask(width), hi as u64 & mask(width))
                }
                _ => Value::UNKNOWN,
            }),
            (Ok((lo, hi)), _) if lo > *fits.end() || hi < *fits.start() => {
                Err(Stop::undefined("a float does not fit the integer that it is converted to"))
            }
            (Err(_), Value::Bits(_)) => {
                Err(Stop::undefined("an infinity or a NaN is converted to an integer"))
            }
            _ => {
                Err(Stop::indeterminate("a float may not fit the integer that it is converted to"))
            }
        }
    }

    pub(super) fn bitcast(&self, out: Out) {
        let source = self.argument(0);
        let (from, to) = (source.width(), self.result.scalar.bits());
        let lane = |index| match FloatFormat::of(source.scalar) {
            Some(width) => {
                source.lane(index).exposed(width, self.controls[width as usize].preserves_specials)
            }
            None => source.lane(index),
        };
        for index in 0..self.result.len.min(16) {
            out.push(if from == to {
                lane(index as usize)
            } else if from > to {
                part(lane((index / (from / to)) as usize), index % (from / to), to)
            } else {
                let parts = (to / from) as usize;
                concatenate((0..parts).map(|part| lane(index as usize * parts + part)), from)
            });
        }
    }
}

/// A float in another width.
pub(super) fn convert(from: Arithmetic, mut to: Arithmetic, value: Value) -> Known<Value> {
    if let Value::Bits(bits) = value
        && from.controls.preserves_specials
        && to.controls.preserves_specials
    {
        let x = from.width.decode(bits);
        if x == 0.0 || !x.is_finite() {
            return Ok(Value::Bits(to.width.encode(x)));
        }
    }
    if from.width == FloatFormat::Double && to.width == FloatFormat::Half {
        // Doubles need only be as precise as singles, so this may round twice.
        to.controls.rounding = to.controls.rounding.filter(|&mode| mode == Rounding::TowardZero);
    }
    to.result(to.converted(from.operand(value)?.range()?)?)
}
