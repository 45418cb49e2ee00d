//! One lane of one operation: the denormal and rounding modes, and the output modifiers.

use super::{Flag, Part};
use crate::chip::Generation;
use crate::float::{Mode, Real, Rounding, Width, scale, signals};
use crate::machine::Context;
use crate::operations::Formula;
use crate::stop::lacks;
use crate::{Estimates, Result, low_bits};

/// The sources of an operation on integers or bits, each extended as its type says.
pub(crate) struct Integers {
    pub a: i128,
    pub b: i128,
    pub c: i128,
    pub d: i128,
    /// Of the widest of the first two.
    pub width: u32,
    pub first_width: u32,
}

/// The sources of an operation on floats. An integer among them has its value.
pub(crate) struct Floats {
    pub a: f64,
    pub b: f64,
    pub c: f64,
    pub d: f64,
    /// Of the first.
    pub width: Width,
    pub mode: Mode,
}

impl Floats {
    /// An intermediate result, rounded to `width` and flushed if asked.
    pub(crate) fn rounded(&self, real: Real, width: Width, flush: bool) -> f64 {
        let bits = width.encode(real, self.mode.rounding(width));
        width.decode(if flush { width.flush(bits) } else { bits })
    }
}

impl Part {
    /// The result's bits, and the flag.
    pub(super) fn compute(&self, context: &mut Context, inputs: [u64; 4]) -> Result<(u64, bool)> {
        let (real, flag) = match self.formula {
            Formula::Integer(formula) => return Ok(self.compute_integer(formula, inputs)),
            Formula::Float(formula) => (formula(&self.floats(context.wave.mode, inputs)), false),
            Formula::Flagged(formula) => formula(&self.floats(context.wave.mode, inputs)),
            Formula::Test(test) => return Ok((0, test(&self.floats(context.wave.mode, inputs)))),
        };
        let ty = self.target.expect("a float result has a target").ty;
        let bits = match (ty.float(), real) {
            (Some(width), _) => self.finish_float(context, width, real)?,
            // `as` truncates and takes a NaN to zero, as the conversions do.
            (None, Real::Double(number)) => ty.saturate(number as i128) as u64,
            (None, _) => unreachable!("a row with an integer result gives a double"),
        };
        Ok((bits & low_bits(ty.bits), flag))
    }

    fn compute_integer(&self, formula: fn(&Integers) -> i128, inputs: [u64; 4]) -> (u64, bool) {
        let value =
            |index: usize| self.sources.get(index).map_or(0, |s| s.ty.integer(inputs[index]));
        let width = self.sources.iter().take(2).fold(0, |width, source| source.ty.bits.max(width));
        let ([a, b, c, d], first_width) = ([0, 1, 2, 3].map(value), self.sources[0].ty.bits);
        let exact = formula(&Integers { a, b, c, d, width, first_width });
        let Some(target) = self.target else { return (0, exact != 0) };
        let saturated = target.ty.saturate(exact);
        let bits = if self.clamp { saturated } else { exact } as u64 & low_bits(target.ty.bits);
        let flag = match self.flag {
            Flag::NotZero => bits != 0,
            Flag::Overflow => saturated != exact,
            Flag::NotSecond => bits != inputs[1],
        };
        (bits, flag)
    }

    fn floats(&self, mode: Mode, inputs: [u64; 4]) -> Floats {
        let value = |index: usize| {
            let Some(source) = self.sources.get(index) else { return 0.0 };
            let Some(width) = source.ty.float() else {
                return source.ty.integer(inputs[index]) as i64 as f64;
            };
            let flushes = self.always_flushes || mode.flushes_inputs(width);
            width.decode(if flushes { width.flush(inputs[index]) } else { inputs[index] })
        };
        let width = Width(self.sources[0].ty.bits);
        Floats { a: value(0), b: value(1), c: value(2), d: value(3), width, mode }
    }

    fn finish_float(&self, context: &mut Context, width: Width, mut real: Real) -> Result<u64> {
        let mode = context.wave.mode;
        let mut rounding =
            if self.toward_zero { Rounding::TowardZero } else { mode.rounding(width) };
        if let Real::Estimate(number) = &mut real {
            context.machine.has_estimated = true;
            let (direction, error) = match context.machine.variation.estimates {
                Estimates::Nearest => (Rounding::Nearest, 0.0),
                Estimates::Smaller => (Rounding::TowardZero, -0.5),
                Estimates::Larger => (Rounding::AwayFromZero, 0.5),
            };
            rounding = direction;
            // The estimates of doubles are only as good as those of floats.
            *number *= 1.0 + if width.0 == 64 { error * f64::from(f32::EPSILON) } else { 0.0 };
        }
        let mut bits = width.encode(real, rounding);
        // Until gfx12, only IEEE mode makes a signalling NaN quiet.
        let keeps_signal = !mode.is_ieee() && context.machine.chip.generation < Generation::Gfx12;
        let signalling = bits & !(1 << (width.fraction() - 1));
        if matches!(real, Real::Double(x) if keeps_signal && signals(x))
            && width.decode(signalling).is_nan()
        {
            bits = signalling;
        }
        let flushes = self.always_flushes || mode.flushes_outputs(width);
        if self.scale != 0 {
            if !mode.flushes_outputs(width) || mode.is_ieee() {
                return lacks("an output modifier with denormals or IEEE mode on");
            }
            bits = width.flush(width.encode(scale(width.decode(bits), self.scale), rounding));
            bits = if bits == width.sign() { 0 } else { bits };
        }
        if self.clamp {
            let number = width.decode(bits);
            if number <= 0.0 || (number.is_nan() && mode.clamps_nan()) {
                bits = 0;
            } else if number > 1.0 {
                bits = width.encode(Real::Double(1.0), rounding);
            }
        }
        Ok(if flushes { width.flush(bits) } else { bits })
    }
}
