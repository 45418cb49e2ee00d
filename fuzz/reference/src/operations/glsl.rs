//! GLSL.std.450.

use super::{Operation, Out};
use crate::Stop;
use crate::float::{Arithmetic, Lanes, Real};
use crate::value::{Known, Loss, Value, mask, signed};
use smallvec::smallvec;
use spvhunt_spirv::spirv::GlslStd450Op as Glsl;
use std::f64::consts::PI;

fn highest_bit(bits: u64) -> u64 {
    bits.checked_ilog2().map_or(u64::MAX, u64::from)
}

fn clamp<T: Ord>(x: T, low: T, high: T) -> Known<T> {
    if low <= high { Ok(x.clamp(low, high)) } else { Err(Loss::Undefined) }
}

fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

impl Operation<'_> {
    /// The operands start after the instruction's number. Modf and Frexp give both of their parts,
    /// like their struct forms.
    pub(crate) fn glsl(&self, instruction: Glsl, out: Out) -> Result<(), Stop> {
        let width = self.argument(0).width();
        let s = |bits| signed(bits, width);
        match instruction {
            Glsl::SAbs => self.on_bits(out, |[a]| Ok(s(a).unsigned_abs())),
            Glsl::SSign => self.on_bits(out, |[a]| Ok(s(a).signum() as u64)),
            Glsl::UMin => self.on_bits(out, |[a, b]| Ok(a.min(b))),
            Glsl::UMax => self.on_bits(out, |[a, b]| Ok(a.max(b))),
            Glsl::SMin => self.on_bits(out, |[a, b]| Ok(s(a).min(s(b)) as u64)),
            Glsl::SMax => self.on_bits(out, |[a, b]| Ok(s(a).max(s(b)) as u64)),
            Glsl::UClamp => self.bounded(out, 1, |[x, low, high]| clamp(x, low, high)),
            Glsl::SClamp => {
                self.bounded(out, 1, |[x, low, high]| Ok(clamp(s(x), s(low), s(high))? as u64));
            }
            Glsl::FindILsb => self.on_bits(out, |[a]| Ok(highest_bit(a & a.wrapping_neg()))),
            Glsl::FindUMsb => self.on_bits(out, |[a]| Ok(highest_bit(a))),
            Glsl::FindSMsb => self.on_bits(out, |[a]| Ok(highest_bit(s(a).max(!s(a)) as u64))),

            Glsl::Round => self.inherited(out, |m, [x]| m.round(x)),
            Glsl::RoundEven => self.inherited(out, |m, [x]| m.stepwise(x, f64::round_ties_even)),
            Glsl::Trunc => self.inherited(out, |m, [x]| m.stepwise(x, f64::trunc)),
            Glsl::Floor => self.inherited(out, |m, [x]| m.stepwise(x, f64::floor)),
            Glsl::Ceil => self.inherited(out, |m, [x]| m.stepwise(x, f64::ceil)),
            Glsl::FSign => self.inherited(out, |m, [x]| m.stepwise(x, sign)),
            Glsl::Fract => self.inherited(out, |m, [x]| m.fract(x)),
            Glsl::FAbs => self.absolute(out),
            Glsl::FMin | Glsl::FMax | Glsl::NMin | Glsl::NMax => self.lanewise(out, |operands| {
                self.extremum(instruction, matches!(instruction, Glsl::FMax | Glsl::NMax), operands)
            }),
            Glsl::FClamp | Glsl::NClamp => self.float_clamp(instruction, out),
            Glsl::FMix => self.inherited(out, |m, [x, y, a]| m.mix(x, y, a)),
            Glsl::Step => self.inherited(out, |m, [edge, x]| m.step(edge, x)),
            Glsl::SmoothStep => self.inherited(out, |m, [a, b, x]| m.smooth_step(a, b, x)),
            Glsl::Fma => self.inherited(out, |m, [a, b, c]| m.add(m.mul(a, b)?, c)),
            Glsl::Radians => self.scale(out, PI / 180.0),
            Glsl::Degrees => self.scale(out, 180.0 / PI),
            Glsl::Sin => self.inherited(out, |m, [x]| m.sin(x)),
            Glsl::Cos => self.inherited(out, |m, [x]| m.cos(x)),
            Glsl::Tan => self.inherited(out, |m, [x]| m.tan(x)),
            Glsl::Asin => self.inherited(out, |m, [x]| m.asin(x)),
            Glsl::Acos => self.inherited(out, |m, [x]| m.acos(x)),
            Glsl::Atan => self.inherited(out, |m, [x]| m.atan(x)),
            Glsl::Atan2 => self.inherited(out, |m, [y, x]| m.atan2(y, x)),
            Glsl::Sinh => self.inherited(out, |m, [x]| m.sinh(x)),
            Glsl::Cosh => self.inherited(out, |m, [x]| m.cosh(x)),
            Glsl::Tanh => self.inherited(out, |m, [x]| m.tanh(x)),
            Glsl::Asinh => self.inherited(out, |m, [x]| m.area(x, 1.0)),
            Glsl::Acosh => self.inherited(out, |m, [x]| m.area(x, -1.0)),
            Glsl::Atanh => self.inherited(out, |m, [x]| m.atanh(x)),
            Glsl::Pow => self.inherited(out, |m, [x, y]| m.pow(x, y)),
            Glsl::Exp => self.inherited(out, |m, [x]| m.exponential(x, f64::exp)),
            Glsl::Exp2 => self.inherited(out, |m, [x]| m.exponential(x, f64::exp2)),
            Glsl::Log => self.inherited(out, |m, [x]| m.logarithm(x, f64::ln)),
            Glsl::Log2 => self.inherited(out, |m, [x]| m.logarithm(x, f64::log2)),
            Glsl::Sqrt => self.inherited(out, |m, [x]| m.sqrt(x)),
            Glsl::InverseSqrt => self.inherited(out, |m, [x]| m.inverse_sqrt(x)),

            Glsl::Length => self.whole(out, |m, [x]| Ok(smallvec![m.length(x)?])),
            Glsl::Distance => self.whole(out, |m, [a, b]| Ok(smallvec![m.distance(a, b)?])),
            Glsl::Determinant => self.whole(out, |m, [x]| Ok(smallvec![m.determinant(x)?])),
            Glsl::MatrixInverse => self.whole(out, |m, [x]| m.inverse(x)),
            Glsl::Normalize => self.whole(out, |m, [x]| m.normalize(x)),
            Glsl::FaceForward => self.whole(out, |m, [n, i, other]| m.face_forward(n, i, other)),
            Glsl::Reflect => self.whole(out, |m, [i, n]| m.reflect(i, n)),
            Glsl::Refract => {
                let eta = self.argument(2);
                let own = self.arithmetic(eta.scalar).formula();
                self.whole(out, |m, [i, n]| {
                    let eta = match own.width == m.width {
                        true => m.operand(eta.lane(0))?,
                        false => m.rounded(own.operand(eta.lane(0))?.range()?)?,
                    };
                    m.refract(i, n, eta)
                });
            }
            Glsl::Cross => self.cross(out),

            Glsl::Modf | Glsl::ModfStruct => self.split(out, Arithmetic::modf),
            Glsl::Frexp | Glsl::FrexpStruct => self.frexp(out),
            Glsl::Ldexp => {
                let (math, exponent_width) = (self.uncontrolled(), self.argument(1).width());
                self.lanewise(out, |[x, exponent]| {
                    let exponent = exponent.bits().map_err(|_| Loss::Doubtful)?;
                    math.ldexp(x, signed(exponent, exponent_width))
                });
            }

            Glsl::PackSnorm4x8 => self.pack_normalised(out, 8, true),
            Glsl::PackUnorm4x8 => self.pack_normalised(out, 8, false),
            Glsl::PackSnorm2x16 => self.pack_normalised(out, 16, true),
            Glsl::PackUnorm2x16 => self.pack_normalised(out, 16, false),
            Glsl::UnpackSnorm4x8 => self.unpack_normalised(out, 8, true),
            Glsl::UnpackUnorm4x8 => self.unpack_normalised(out, 8, false),
            Glsl::UnpackSnorm2x16 => self.unpack_normalised(out, 16, true),
            Glsl::UnpackUnorm2x16 => self.unpack_normalised(out, 16, false),
            Glsl::PackHalf2x16 => self.pack_halves(out),
            Glsl::UnpackHalf2x16 => self.unpack_halves(out),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.double_words(out),
            _ => return Err(Stop::unsupported(format_args!("GLSL.std.450 {instruction:?}"))),
        }
        Ok(())
    }

    /// Multiplies by a constant, which is only as precise as the table asks.
    fn scale(&self, out: Out, factor: f64) {
        self.inherited(out, |m, [x]| {
            m.mul(x, Arithmetic { format: m.table(), ..m }.constant(factor))
        });
    }

    /// Applies a formula in which each result lane needs all lanes of the first `N` operands.
    fn whole<const N: usize>(
        &self,
        out: Out,
        formula: impl Fn(Arithmetic, [&[Real]; N]) -> Known<Lanes>,
    ) {
        let math = self.uncontrolled();
        let compute = || {
            let mut operands: [Lanes; N] = std::array::from_fn(|_| Lanes::new());
            for (index, lanes) in operands.iter_mut().enumerate() {
                *lanes =
                    self.argument(index).lanes().map(|x| math.operand(x)).collect::<Known<_>>()?;
            }
            formula(math.formula(), std::array::from_fn(|index| &operands[index][..]))
        };
        match compute() {
            Ok(lanes) => out.extend(lanes.into_iter().map(|lane| Value::from(math.result(lane)))),
            Err(loss) => {
                out.resize(self.result.len as usize, Value::Lost(loss.min(Loss::Doubtful)))
            }
        }
    }

    fn cross(&self, out: Out) {
        let (math, a, b) = (self.uncontrolled(), self.argument(0), self.argument(1));
        let steps = math.formula();
        let product = |i, j| steps.mul(math.operand(a.lane(i))?, math.operand(b.lane(j))?);
        let lane = |(i, j)| math.result(steps.sub(product(i, j)?, product(j, i)?)?);
        out.extend([(1, 2), (2, 0), (0, 1)].map(|pair| Value::from(lane(pair))));
    }

    /// All first parts, then all second parts.
    fn split(&self, out: Out, function: fn(Arithmetic, Value) -> Known<[Value; 2]>) {
        let (math, x) = (self.uncontrolled(), self.argument(0));
        let lanes = x.values.len();
        out.resize(2 * lanes, Value::UNDEFINED);
        for lane in 0..lanes {
            let parts = function(math, x.lane(lane));
            [out[lane], out[lanes + lane]] = parts.unwrap_or_else(|loss| [Value::Lost(loss); 2]);
        }
    }

    fn frexp(&self, out: Out) {
        self.split(out, Arithmetic::frexp);
        let lanes = out.len() / 2;
        let exponent = match self.program.pointee(self.argument(1).ty) {
            Ok(pointee) => self.program.ty(pointee).scalar,
            Err(_) => self.program.scalar_at(self.result.ty, lanes as u32),
        };
        let keep = mask(exponent.bits());
        for exponent in &mut out[lanes..] {
            if let Ok((a, b)) = exponent.candidates() {
                *exponent = Value::either(a & keep, b & keep);
            }
        }
    }

    /// A bitcast, but one that may flush a denormal.
    fn double_words(&self, out: Out) {
        self.bitcast(out);
        let double = if out.len() == 1 { out[0] } else { self.argument(0).lane(0) };
        if double.bits().is_ok_and(|bits| f64::from_bits(bits).is_subnormal()) {
            out.fill(Value::UNKNOWN);
        }
    }
}
