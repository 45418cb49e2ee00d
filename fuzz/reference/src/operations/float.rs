//! The float instructions of core SPIR-V.

use super::{Argument, Operation, Out, worst};
use crate::float::{Arithmetic, Real};
use crate::value::{Known, Loss, Value};
use spvhunt_spirv::spirv::Op;

type Binary = fn(Arithmetic, Real, Real) -> Known<Real>;

impl Operation<'_> {
    pub(super) fn float(&self, out: Out) -> bool {
        let (left, right) = (self.argument(0), self.argument(1));
        let math = self.arithmetic(left.scalar);
        let test = |bits, is: fn(f64) -> bool| is(math.width.decode(bits)).into();
        match self.op {
            Op::FAdd => self.basic(out, math, Arithmetic::add, |a, b| a + b),
            Op::FSub => self.basic(out, math, Arithmetic::sub, |a, b| a - b),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                self.basic(out, math, Arithmetic::mul, |a, b| a * b);
            }
            Op::FDiv => self.divide(out, math),
            Op::FRem => self.inherited(out, |math, [x, y]| math.remainder(x, y, f64::trunc)),
            Op::FMod => self.inherited(out, |math, [x, y]| math.remainder(x, y, f64::floor)),
            Op::FNegate => self.lanewise(out, |[a]| {
                let special = math.special_sign(a, |bits, sign| bits ^ sign);
                match special.filter(|_| math.controls.preserves_specials) {
                    Some(result) => Ok(result),
                    None => math.result(-math.operand(a)?),
                }
            }),
            Op::IsNan | Op::IsInf => self.lanewise(out, |[a]| match a {
                Value::Bits(bits) if math.controls.preserves_specials => Ok(test(
                    bits,
                    if self.op == Op::IsNan { f64::is_nan } else { f64::is_infinite },
                )),
                _ => a.interval(math.width).map(|_| false.into()),
            }),
            Op::FOrdEqual | Op::FUnordEqual => self.compare(out, math, [false, true, false]),
            Op::FOrdNotEqual | Op::FUnordNotEqual => self.compare(out, math, [true, false, true]),
            Op::FOrdLessThan | Op::FUnordLessThan => self.compare(out, math, [true, false, false]),
            Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => {
                self.compare(out, math, [true, true, false]);
            }
            Op::FOrdGreaterThan | Op::FUnordGreaterThan => {
                self.compare(out, math, [false, false, true]);
            }
            Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => {
                self.compare(out, math, [false, true, true]);
            }
            Op::FmaKHR => self.inherited(out, |math, [a, b, c]| math.add(math.mul(a, b)?, c)),
            Op::Dot | Op::VectorTimesMatrix => {
                self.product(out, left, right, 1, left.values.len().min(4));
            }
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                let (inner, rows) = self.shape(left.ty);
                self.product(out, left, right, rows, inner);
            }
            Op::OuterProduct => self.product(out, left, right, left.values.len(), 1),
            Op::DPdx
            | Op::DPdy
            | Op::Fwidth
            | Op::DPdxFine
            | Op::DPdyFine
            | Op::FwidthFine
            | Op::DPdxCoarse
            | Op::DPdyCoarse
            | Op::FwidthCoarse => {
                self.lanewise(out, |[_]| Err(Loss::Unknown));
            }
            _ => return false,
        }
        true
    }

    #[inline]
    fn basic(&self, out: Out, math: Arithmetic, apply: Binary, native: fn(f64, f64) -> f64) {
        self.lanewise(out, |[a, b]| match math.special(a, b, native) {
            Some(result) => Ok(result),
            None => math.result(apply(math, math.operand(a)?, math.operand(b)?)?),
        });
    }

    fn divide(&self, out: Out, mut math: Arithmetic) {
        math.controls.preserves_denormals = false;
        // The reciprocal of so large a divisor may flush, and turn an infinite dividend into a NaN.
        let largest = 1.0 / math.table().min_normal();
        let is_huge = |b: Value| b.interval(math.width).is_ok_and(|b| b.largest() > largest);
        self.lanewise(out, |[a, b]| match math.special(a, b, |a, b| a / b) {
            Some(result) if !is_huge(b) => Ok(result),
            _ => math.result(math.div(math.operand(a)?, math.operand(b)?)?),
        });
    }

    /// Applies a formula lane by lane. Its steps may be rewritten even under NoContraction.
    pub(super) fn inherited<const N: usize>(
        &self,
        out: Out,
        formula: impl Fn(Arithmetic, [Real; N]) -> Known<Real>,
    ) {
        let math = self.uncontrolled();
        self.lanewise(out, |operands: [Value; N]| {
            let mut reals = [math.operand(operands[0])?; N];
            for (real, &operand) in reals.iter_mut().zip(&operands).skip(1) {
                *real = math.operand(operand)?;
            }
            math.result(formula(math.formula(), reals)?)
        });
    }

    /// Arithmetic in the first operand's type, where the float controls do not reach.
    pub(super) fn uncontrolled(&self) -> Arithmetic {
        Arithmetic { controls: Default::default(), ..self.arithmetic(self.argument(0).scalar) }
    }

    /// `accepts` says which of less, equal and greater make the comparison true.
    fn compare(&self, out: Out, math: Arithmetic, accepts: [bool; 3]) {
        use Op::*;
        let is_unordered = matches!(
            self.op,
            FUnordEqual
                | FUnordNotEqual
                | FUnordLessThan
                | FUnordLessThanEqual
                | FUnordGreaterThan
                | FUnordGreaterThanEqual
        );
        let math = Arithmetic { precise: false, ..math };
        // Any finite number stands in for one that is compared with an infinity or a NaN.
        let stand_in = |value: Value| match value {
            Value::Bits(bits) => Ok(math.width.decode(bits)),
            _ => value.interval(math.width).map(|range| range.lo),
        };
        self.lanewise(out, |[a, b]| {
            if math.controls.preserves_specials {
                let (x, y) = (stand_in(a)?, stand_in(b)?);
                if !(x.is_finite() && y.is_finite()) {
                    let order = x.partial_cmp(&y).map(|order| accepts[(order as i8 + 1) as usize]);
                    return Ok(order.unwrap_or(is_unordered).into());
                }
            }
            let outcomes = math.compare(math.operand(a)?, math.operand(b)?)?;
            let possible = [outcomes.less, outcomes.equal, outcomes.greater];
            let may_be = |answer| (0..3).any(|index| possible[index] && accepts[index] == answer);
            if may_be(true) && may_be(false) { Err(Loss::Unknown) } else { Ok(may_be(true).into()) }
        });
    }

    /// The product of a matrix of `rows` by `inner` with one of `inner` rows.
    fn product(&self, out: Out, left: Argument, right: Argument, rows: usize, inner: usize) {
        let math = self.uncontrolled();
        let (steps, rows) = (math.formula(), rows.max(1));
        for index in 0..self.result.len as usize {
            let (column, row) = (index / rows, index % rows);
            let factors = |k| [left.lane(k * rows + row), right.lane(column * inner + k)];
            let terms = (0..inner).map(factors);
            let sum = steps.sum(terms.map(|[a, b]| steps.mul(math.operand(a)?, math.operand(b)?)));
            out.push(sum.and_then(|sum| math.result(sum)).unwrap_or_else(|loss| {
                worst(loss, &(0..inner).flat_map(factors).collect::<Vec<_>>())
            }));
        }
    }
}
