//! The three IEEE 754 formats.

use half::f16;
use spvhunt_case::ScalarType;

/// A binary floating-point format. Its methods take and give bit patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FloatFormat {
    Half,
    Single,
    Double,
}

impl FloatFormat {
    pub(crate) fn of(scalar: ScalarType) -> Option<Self> {
        match scalar {
            ScalarType::Float(16) => Some(Self::Half),
            ScalarType::Float(32) => Some(Self::Single),
            ScalarType::Float(_) => Some(Self::Double),
            _ => None,
        }
    }

    pub(crate) fn scalar(self) -> ScalarType {
        ScalarType::Float(16 << self as u8)
    }

    /// Significant bits, with the implicit one.
    #[inline]
    pub(crate) fn precision(self) -> i32 {
        [11, 24, 53][self as usize]
    }

    /// The exponent of the smallest normal number.
    #[inline]
    pub(crate) fn min_exponent(self) -> i32 {
        [-14, -126, -1022][self as usize]
    }

    #[inline]
    pub(crate) fn max_exponent(self) -> i32 {
        1 - self.min_exponent()
    }

    #[inline]
    pub(crate) fn sign_bit(self) -> u64 {
        1 << ((16 << self as u32) - 1)
    }

    pub(crate) fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent())
    }

    pub(crate) fn max_finite(self) -> f64 {
        [65504.0, f32::MAX as f64, f64::MAX][self as usize]
    }

    /// The bits that arithmetic must get right. Vulkan asks no more of doubles than of singles.
    #[inline]
    pub(crate) fn promised_precision(self) -> i32 {
        self.min(Self::Single).precision()
    }

    /// The most that one rounding changes a number, relative to its size.
    pub(crate) fn epsilon(self) -> f64 {
        power_of_two(1 - self.promised_precision())
    }

    pub(crate) fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The bits of a number that the format holds exactly.
    pub(crate) fn encode(self, x: f64) -> u64 {
        self.scalar().encode(x)
    }

    /// The gap from the magnitude of `x` to the next number above it.
    pub(crate) fn ulp(self, x: f64) -> f64 {
        power_of_two(exponent_of(x).max(self.min_exponent()) + 1 - self.precision())
    }

    /// Rounds to the format's precision with `whole`, which rounds to an integer. There is no
    /// overflow: callers compare with `max_finite`.
    pub(crate) fn round_with(self, x: f64, whole: impl Fn(f64) -> f64) -> f64 {
        let spare_bits = (1 << (53 - self.precision())) - 1;
        if self == Self::Double || (x.to_bits() & spare_bits == 0 && x.abs() >= self.min_normal()) {
            return x;
        }
        let ulp = self.ulp(x);
        whole(x / ulp) * ulp
    }

    pub(crate) fn round_down(self, x: f64) -> f64 {
        self.round_with(x, f64::floor)
    }

    pub(crate) fn round_up(self, x: f64) -> f64 {
        self.round_with(x, f64::ceil)
    }
}

/// The exponent of a normal number's leading bit; -1023 for zeros and denormals.
pub(crate) fn exponent_of(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

pub(crate) fn power_of_two(exponent: i32) -> f64 {
    match exponent {
        1024.. => f64::INFINITY,
        -1022.. => f64::from_bits(((exponent + 1023) as u64) << 52),
        -1074.. => f64::from_bits(1 << (exponent + 1074)),
        _ => 0.0,
    }
}
