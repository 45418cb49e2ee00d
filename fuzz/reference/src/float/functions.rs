//! The scalar functions of GLSL.std.450, each with its row of the precision table.

use super::{Arithmetic, FloatFormat, Interval, Real, power_of_two};
use crate::value::{Known, Loss};
use std::f64::consts::{FRAC_PI_2, PI};

fn domain(holds: bool) -> Known<()> {
    if holds { Ok(()) } else { Err(Loss::Doubtful) }
}

/// Vulkan allows the worst error of a defining formula on both sides of the true result.
fn inherit<const N: usize>(
    formula: Known<Real>,
    operands: [Real; N],
    function: impl Fn([f64; N]) -> f64,
) -> Known<Real> {
    let (formula, mut ranges) = (formula?, [Interval::point(0.0); N]);
    for (range, operand) in ranges.iter_mut().zip(operands) {
        *range = operand.range()?;
    }
    let corner = |mask: usize| {
        let end = |index: usize| [ranges[index].lo, ranges[index].hi][mask >> index & 1];
        Interval::point(function(std::array::from_fn(end)))
    };
    formula.around((1..1 << N).map(corner).fold(corner(0), Interval::hull))
}

impl Arithmetic {
    /// A figure from the table's column for halves or for singles.
    fn column<T>(self, half: T, single: T) -> T {
        if self.format == FloatFormat::Half { half } else { single }
    }

    /// A function with whole results that never falls, such as Floor.
    pub(crate) fn stepwise(self, x: Real, function: fn(f64) -> f64) -> Known<Real> {
        Ok(self.leaf(self.coarse(x)?.range()?.map(function)))
    }

    /// A tie may go either way.
    pub(crate) fn round(self, x: Real) -> Known<Real> {
        let Interval { lo, hi } = self.coarse(x)?.range()?;
        let is_tie = |x: f64| x.fract().abs() == 0.5;
        let lo = if is_tie(lo) { lo.floor() } else { lo.round() };
        let hi = if is_tie(hi) { hi.ceil() } else { hi.round() };
        Ok(self.leaf(Interval { lo, hi }))
    }

    pub(crate) fn fract(self, x: Real) -> Known<Real> {
        let range = self.coarse(x)?.range()?;
        let whole = range.map(f64::floor);
        self.rounded(if whole.is_point() { range + -whole } else { Interval { lo: 0.0, hi: 1.0 } })
    }

    pub(crate) fn step(self, edge: Real, x: Real) -> Known<Real> {
        let outcomes = self.compare(x, edge)?;
        let lo = if outcomes.less { 0.0 } else { 1.0 };
        let hi = if outcomes.equal || outcomes.greater { 1.0 } else { 0.0 };
        Ok(self.leaf(Interval { lo, hi }))
    }

    /// FRem with `f64::trunc`, FMod with `f64::floor`.
    pub(crate) fn remainder(self, x: Real, y: Real, whole: fn(f64) -> f64) -> Known<Real> {
        let formula = self.sub(x, self.mul(y, self.stepwise(self.div(x, y)?, whole)?)?);
        inherit(formula, [x, y], |[x, y]| x - y * whole(x / y))
    }

    pub(crate) fn mix(self, x: Real, y: Real, a: Real) -> Known<Real> {
        self.add(self.mul(x, self.sub(self.constant(1.0), a)?)?, self.mul(y, a)?)
    }

    pub(crate) fn smooth_step(self, low: Real, high: Real, x: Real) -> Known<Real> {
        domain(low.range()?.hi < high.range()?.lo)?;
        let t = self.div(self.sub(x, low)?, self.sub(high, low)?)?;
        let t = self.clamp(t, self.constant(0.0), self.constant(1.0))?;
        let slope = self.sub(self.constant(3.0), self.mul(self.constant(2.0), t)?)?;
        inherit(self.mul(self.mul(t, t)?, slope), [low, high, x], |[low, high, x]| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        })
    }

    /// Exp or Exp2.
    pub(crate) fn exponential(self, x: Real, function: fn(f64) -> f64) -> Known<Real> {
        let range = x.range()?;
        let ideal = range.map(function);
        domain(ideal.hi.is_finite())?;
        self.within_ulps(ideal, self.column(1.0, 3.0) + 2.0 * range.largest())
    }

    /// Log or Log2.
    pub(crate) fn logarithm(self, x: Real, function: fn(f64) -> f64) -> Known<Real> {
        let range = x.range()?;
        domain(range.lo >= self.table().min_normal())?;
        let ideal = range.map(function);
        let relative = self.within_ulps(ideal, 3.0)?;
        if !range.overlaps(Interval { lo: 0.5, hi: 2.0 }) {
            return Ok(relative);
        }
        let absolute = ideal.widened(power_of_two(self.column(-7, -21)));
        self.approximate(absolute.hull(relative.range()?))
    }

    pub(crate) fn pow(self, x: Real, y: Real) -> Known<Real> {
        let formula = self.exponential(self.mul(y, self.logarithm(x, f64::log2)?)?, f64::exp2);
        inherit(formula, [x, y], |[x, y]| x.powf(y))
    }

    pub(crate) fn inverse_sqrt(self, x: Real) -> Known<Real> {
        let range = x.range()?;
        domain(range.lo >= self.table().min_normal())?;
        self.within_ulps(range.map(|x| 1.0 / x.sqrt()), 2.0)
    }

    pub(crate) fn sqrt(self, x: Real) -> Known<Real> {
        let Interval { lo, hi } = x.range()?;
        domain(lo >= 0.0)?;
        if hi == 0.0 {
            return Ok(self.constant(0.0));
        }
        let least = self.table().min_normal();
        let normal = self.leaf(Interval { lo: lo.max(least), hi: hi.max(least) });
        let root = self.div(self.constant(1.0), self.inverse_sqrt(normal)?)?.range()?;
        if lo < least {
            return Ok(self.leaf(root.hull(Interval::point(0.0))));
        }
        inherit(Ok(self.leaf(root)), [x], |[x]| x.sqrt())
    }

    /// The square root of what cannot be negative, though its bounds are.
    pub(crate) fn sqrt_of_squares(self, x: Real) -> Known<Real> {
        self.sqrt(self.leaf(x.range()?.map(|x| x.max(0.0))))
    }

    pub(crate) fn sin(self, x: Real) -> Known<Real> {
        self.wave(x, f64::sin, [-FRAC_PI_2, FRAC_PI_2])
    }

    pub(crate) fn cos(self, x: Real) -> Known<Real> {
        self.wave(x, f64::cos, [0.0, 0.0])
    }

    fn wave(self, x: Real, function: fn(f64) -> f64, turns: [f64; 2]) -> Known<Real> {
        let range = x.range()?;
        domain(range.largest() <= PI)?;
        let peaks = turns.into_iter().filter(|&turn| range.contains(turn));
        let ideal =
            peaks.fold(range.map(function), |all, x| all.hull(Interval::point(function(x))));
        self.approximate(ideal.widened(power_of_two(self.column(-7, -11))))
    }

    pub(crate) fn tan(self, x: Real) -> Known<Real> {
        inherit(self.div(self.sin(x)?, self.cos(x)?), [x], |[x]| x.tan())
    }

    pub(crate) fn atan(self, x: Real) -> Known<Real> {
        self.within_ulps(x.range()?.map(f64::atan), self.column(5.0, 4096.0))
    }

    pub(crate) fn atan2(self, y: Real, x: Real) -> Known<Real> {
        let (y, x) = (y.range()?, x.range()?);
        // On the cut, the sign of a zero chooses between π and -π.
        domain(!(y.contains(0.0) && x.lo <= 0.0))?;
        // It is built on a division, which has no bound for divisors outside this range.
        let least = self.table().min_normal();
        domain(x.largest().max(y.largest()) <= 1.0 / least)?;
        let ideal = y.map(|y| y.atan2(x.lo)).hull(y.map(|y| y.atan2(x.hi)));
        self.within_ulps(ideal, self.column(5.0, 4096.0))
    }

    /// The cosine of the angle whose sine is `x`.
    fn other_side(self, x: Real) -> Known<Real> {
        domain(x.range()?.largest() <= 1.0)?;
        self.sqrt(self.sub(self.constant(1.0), self.mul(x, x)?)?)
    }

    pub(crate) fn asin(self, x: Real) -> Known<Real> {
        inherit(self.atan2(x, self.other_side(x)?), [x], |[x]| x.asin())
    }

    pub(crate) fn acos(self, x: Real) -> Known<Real> {
        inherit(self.atan2(self.other_side(x)?, x), [x], |[x]| x.acos())
    }

    pub(crate) fn sinh(self, x: Real) -> Known<Real> {
        let (up, down) = (self.exponential(x, f64::exp)?, self.exponential(-x, f64::exp)?);
        inherit(self.mul(self.sub(up, down)?, self.constant(0.5)), [x], |[x]| x.sinh())
    }

    pub(crate) fn cosh(self, x: Real) -> Known<Real> {
        let (up, down) = (self.exponential(x, f64::exp)?, self.exponential(-x, f64::exp)?);
        inherit(self.mul(self.add(up, down)?, self.constant(0.5)), [x], |[x]| x.cosh())
    }

    pub(crate) fn tanh(self, x: Real) -> Known<Real> {
        inherit(self.div(self.sinh(x)?, self.cosh(x)?), [x], |[x]| x.tanh())
    }

    /// Asinh with an `offset` of 1, Acosh with -1.
    pub(crate) fn area(self, x: Real, offset: f64) -> Known<Real> {
        let root = self.sqrt(self.add(self.mul(x, x)?, self.constant(offset))?)?;
        let function = if offset > 0.0 { f64::asinh } else { f64::acosh };
        inherit(self.logarithm(self.add(x, root)?, f64::ln), [x], |[x]| function(x))
    }

    pub(crate) fn atanh(self, x: Real) -> Known<Real> {
        let one = self.constant(1.0);
        let ratio = self.div(self.add(one, x)?, self.sub(one, x)?)?;
        inherit(self.mul(self.constant(0.5), self.logarithm(ratio, f64::ln)?), [x], |[x]| x.atanh())
    }
}
