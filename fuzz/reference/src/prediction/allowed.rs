//! The values that one output scalar may have.

use crate::float::{FloatFormat, Interval};
use crate::value::{Loss, Value, mask};
use spvhunt_case::ScalarType;
use std::fmt;

/// The values that Vulkan allows for one output scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowed {
    pub(super) scalar: ScalarType,
    pub(super) set: Set,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Set {
    /// The two may be the same.
    Bits(u64, u64),
    /// The scalar holds a float of this format, though it may be declared as an integer.
    Range(FloatFormat, Interval),
    /// This float, or a zero or a denormal.
    OrFlushed(FloatFormat, u64),
    NotANumber(FloatFormat),
    Any(Loss),
}

impl Allowed {
    pub(super) fn exactly(scalar: ScalarType, bits: u64) -> Self {
        Self { scalar, set: Set::Bits(bits, bits) }
    }

    pub(crate) fn new(scalar: ScalarType, value: Value, preserves_specials: bool) -> Self {
        let set = match (value, FloatFormat::of(scalar)) {
            (Value::Bits(bits), Some(width)) => match width.decode(bits) {
                x if x.is_nan() && preserves_specials => Set::NotANumber(width),
                x if !x.is_finite() && !preserves_specials => Set::Any(Loss::Doubtful),
                x if x == 0.0 && !preserves_specials => Set::Range(width, Interval::point(0.0)),
                _ => Set::Bits(bits, bits),
            },
            (Value::Either(bits, 0) | Value::Either(0, bits), Some(width)) => {
                match width.decode(bits).is_finite() {
                    true => Set::OrFlushed(width, bits),
                    false => Set::Any(Loss::Doubtful),
                }
            }
            (Value::Either(..), Some(width)) => {
                return Self::new(scalar, value.exposed(width, false), false);
            }
            (Value::Real(real), _) => match (value.bits(), real.range()) {
                (Ok(bits), _) => Set::Bits(bits, bits),
                (_, Ok(range)) => Set::Range(real.width, range),
                (_, Err(loss)) => Set::Any(loss),
            },
            _ => value.candidates().map_or_else(Set::Any, |(a, b)| Set::Bits(a, b)),
        };
        Self { scalar, set }
    }

    /// Its bits, if only one pattern is allowed.
    pub fn exact_bits(&self) -> Option<u64> {
        match self.set {
            Set::Bits(a, b) if a == b => Some(a),
            _ => None,
        }
    }

    /// The least and the greatest number that it may be, in the scalar's own type. `None` if it
    /// may be anything or a NaN.
    pub fn range(&self) -> Option<(f64, f64)> {
        let range = match self.set {
            Set::Bits(a, b) => Interval::between(self.scalar.decode(a), self.scalar.decode(b)),
            Set::Range(width, range) if width.scalar() == self.scalar => range,
            Set::OrFlushed(width, bits) => Interval::between(width.decode(bits), 0.0),
            _ => return None,
        };
        Some((range.lo, range.hi))
    }

    pub(super) fn loss(&self) -> Option<Loss> {
        match self.set {
            Set::Any(loss) => Some(loss),
            _ => None,
        }
    }

    pub(super) fn contains(&self, bits: u64) -> bool {
        let bits = bits & mask(self.scalar.bits());
        match self.set {
            Set::Bits(a, b) => bits == a || bits == b,
            Set::Range(width, range) => range.contains(width.decode(bits)),
            Set::OrFlushed(width, exact) => bits == exact || width.is_zero_or_denormal(bits),
            Set::NotANumber(width) => width.decode(bits).is_nan(),
            Set::Any(_) => true,
        }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        match (self.set, other.set) {
            (Set::Any(_), _) | (_, Set::Any(_)) => true,
            (Set::Bits(a, b), _) => other.contains(a) || other.contains(b),
            (_, Set::Bits(..)) | (Set::Range(..), Set::OrFlushed(..)) => other.overlaps(self),
            (Set::OrFlushed(width, bits), Set::Range(_, range)) => {
                other.contains(bits) || range.smallest() < width.min_normal()
            }
            (Set::Range(_, a), Set::Range(_, b)) => a.overlaps(b),
            (Set::OrFlushed(..), Set::OrFlushed(..)) | (Set::NotANumber(_), Set::NotANumber(_)) => {
                true
            }
            (Set::NotANumber(_), _) | (_, Set::NotANumber(_)) => false,
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |bits| self.scalar.show(bits);
        match self.set {
            Set::Bits(a, b) if a == b => f.write_str(&show(a)),
            Set::Bits(a, b) => write!(f, "{} or {}", show(a), show(b)),
            Set::Range(width, Interval { lo, hi }) => {
                if width.scalar() != self.scalar {
                    write!(f, "the bits of an {} that is ", width.scalar())?;
                }
                let [lo, hi] =
                    [width.round_up(lo), width.round_down(hi)].map(|x| width.encode(x + 0.0));
                match (width.scalar().show(lo), width.scalar().show(hi)) {
                    _ if (lo, hi) == (0, 0) => f.write_str("0.0 of either sign"),
                    (lo, hi) if lo == hi => f.write_str(&lo),
                    (lo, hi) => write!(f, "from {lo} to {hi}"),
                }
            }
            Set::OrFlushed(_, bits) => write!(f, "{} or zero", show(bits)),
            Set::NotANumber(_) => f.write_str("any NaN"),
            Set::Any(Loss::Unknown) => f.write_str("unknown"),
            Set::Any(Loss::Doubtful) => f.write_str("possibly undefined"),
            Set::Any(Loss::Undefined) => f.write_str("undefined"),
        }
    }
}
