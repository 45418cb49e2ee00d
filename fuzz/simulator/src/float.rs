//! Floats of three widths in four rounding modes. A result is exact until it is rounded, once.

use crate::low_bits;

/// An IEEE 754 format, by its width: 16, 32 or 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Width(pub u32);

/// In the order of the MODE register's values, and then one that it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
    AwayFromZero,
}

/// A result before rounding.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Real {
    Double(f64),
    /// The sign, and `magnitude * 2^exponent`. A magnitude of zero is a sum that cancelled.
    Scaled(bool, u128, i32),
    /// What hardware only comes close to.
    Estimate(f64),
}

impl Width {
    pub(crate) fn fraction(self) -> u32 {
        match self.0 {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    pub(crate) fn sign(self) -> u64 {
        1 << (self.0 - 1)
    }

    pub(crate) fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction())
    }

    pub(crate) fn bias(self) -> i32 {
        (self.infinity() >> self.fraction() >> 1) as i32
    }

    pub(crate) fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// A denormal becomes a zero of its sign.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    /// Exact, and a NaN keeps its payload.
    pub(crate) fn decode(self, bits: u64) -> f64 {
        let (fraction, magnitude) = (self.fraction(), bits & (self.sign() - 1));
        let sign = u64::from(bits & self.sign() != 0) << 63;
        let wide = if self.0 == 64 {
            magnitude
        } else if magnitude >= self.infinity() {
            magnitude << (52 - fraction) | Self(64).infinity()
        } else if magnitude >> fraction == 0 {
            (magnitude as f64 * power_of_two(1 - self.bias() - fraction as i32)).to_bits()
        } else {
            (magnitude << (52 - fraction)) + ((1023 - self.bias() as u64) << 52)
        };
        f64::from_bits(sign | wide)
    }

    pub(crate) fn encode(self, real: Real, rounding: Rounding) -> u64 {
        let sign = |negative| if negative { self.sign() } else { 0 };
        match real {
            Real::Scaled(_, 0, _) => sign(rounding == Rounding::Down),
            Real::Scaled(negative, magnitude, exponent) => {
                sign(negative) | self.round(negative, magnitude, exponent, rounding)
            }
            Real::Double(x) | Real::Estimate(x) if x == 0.0 => sign(x.is_sign_negative()),
            Real::Double(x) | Real::Estimate(x) if x.is_finite() => {
                self.encode(scale(x, 0), rounding)
            }
            Real::Double(x) | Real::Estimate(x) => {
                let payload = (x.to_bits() & low_bits(52)) >> (52 - self.fraction());
                let quiet = u64::from(x.is_nan()) << (self.fraction() - 1);
                sign(x.is_sign_negative()) | self.infinity() | payload | quiet
            }
        }
    }

    fn round(self, negative: bool, magnitude: u128, exponent: i32, rounding: Rounding) -> u64 {
        const HALF: u128 = 1 << 127;
        let fraction = self.fraction() as i32;
        let least = 1 - self.bias() - fraction;
        let last_place = (magnitude.ilog2() as i32 + exponent - fraction).max(least);
        let (kept, rest) = match last_place - exponent {
            shift @ ..=0 => (magnitude << -shift, 0),
            shift @ 1..128 => (magnitude >> shift, magnitude << (128 - shift)),
            _ => (0, 1),
        };
        let is_outward = match rounding {
            Rounding::Nearest | Rounding::AwayFromZero => true,
            Rounding::Up => !negative,
            Rounding::Down => negative,
            Rounding::TowardZero => false,
        };
        let goes_up = match rounding {
            Rounding::Nearest => rest > HALF || (rest == HALF && kept & 1 == 1),
            _ => is_outward && rest != 0,
        };
        // The leading bit carries into the exponent's field.
        let bits = (((last_place - least) as u128) << fraction) + kept + u128::from(goes_up);
        bits.min(u128::from(self.infinity() - u64::from(!is_outward))) as u64
    }
}

/// For the exponent of a normal double.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(crate) fn signals(x: f64) -> bool {
    x.is_nan() && x.to_bits() >> 51 & 1 == 0
}

/// The magnitude and exponent of a finite number.
fn parts(x: f64) -> (u128, i32) {
    let (fraction, field) = (x.to_bits() & low_bits(52), (x.to_bits() >> 52 & 0x7ff) as i32);
    ((fraction | u64::from(field != 0) << 52).into(), field.max(1) - 1075)
}

/// `x * 2^power`.
pub(crate) fn scale(x: f64, power: i32) -> Real {
    if x == 0.0 || !x.is_finite() {
        return Real::Double(x);
    }
    let (magnitude, exponent) = parts(x);
    Real::Scaled(x < 0.0, magnitude, exponent + power.clamp(-5000, 5000))
}

/// The power that brings a number to between a half and one; 0 if there is none.
pub(crate) fn exponent(x: f64) -> i32 {
    match scale(x, 0) {
        Real::Scaled(_, magnitude, exponent) => magnitude.ilog2() as i32 + exponent + 1,
        _ => 0,
    }
}

pub(crate) fn add(a: f64, b: f64) -> Real {
    fma(a, 1.0, b)
}

pub(crate) fn multiply(a: f64, b: f64) -> Real {
    fma(a, b, 0f64.copysign(a * b))
}

pub(crate) fn fma(a: f64, b: f64, c: f64) -> Real {
    if let Some(nan) = [a, b, c].into_iter().find(|x| x.is_nan()) {
        return Real::Double(nan);
    }
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return Real::Double(if a.is_finite() && b.is_finite() { c } else { a * b + c });
    }
    let negative = a.is_sign_negative() != b.is_sign_negative();
    if a == 0.0 || b == 0.0 {
        let cancels = c == 0.0 && c.is_sign_negative() != negative;
        return if cancels { Real::Scaled(false, 0, 0) } else { Real::Double(c) };
    }
    let ((x, x_exponent), (y, y_exponent)) = (parts(a), parts(b));
    if c == 0.0 {
        return Real::Scaled(negative, x * y, x_exponent + y_exponent);
    }
    let at_top = |negative: bool, (magnitude, exponent): (u128, i32)| {
        let shift = magnitude.leading_zeros() - 2;
        (exponent - shift as i32, magnitude << shift, negative)
    };
    let terms = [at_top(negative, (x * y, x_exponent + y_exponent)), at_top(c < 0.0, parts(c))];
    let (large, small) = (terms[0].max(terms[1]), terms[0].min(terms[1]));
    // Bits are lost only far below the last place, where it is enough to know that there were some.
    let shift = (large.0 - small.0).min(127);
    let aligned = small.1 >> shift | u128::from(small.1 >> shift << shift != small.1);
    let sum = if large.2 == small.2 { large.1 + aligned } else { large.1 - aligned };
    Real::Scaled(large.2, sum, large.0)
}

/// The MODE register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode(pub u32);

impl Mode {
    /// Floats have the low two bits of each setting, and halves and doubles share the next two.
    fn setting(self, first: u32, width: Width) -> u32 {
        crate::field(self.0, first + if width.0 == 32 { 0 } else { 2 }, 2)
    }

    pub(crate) fn rounding(self, width: Width) -> Rounding {
        use Rounding::{Down, Nearest, TowardZero, Up};
        [Nearest, Up, Down, TowardZero][self.setting(0, width) as usize]
    }

    pub(crate) fn flushes_inputs(self, width: Width) -> bool {
        self.setting(4, width) & 1 == 0
    }

    pub(crate) fn flushes_outputs(self, width: Width) -> bool {
        self.setting(4, width) & 2 == 0
    }

    pub(crate) fn clamps_nan(self) -> bool {
        self.0 & 1 << 8 != 0
    }

    pub(crate) fn is_ieee(self) -> bool {
        self.0 & 1 << 9 != 0
    }
}
