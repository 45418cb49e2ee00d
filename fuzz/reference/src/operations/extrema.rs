//! FAbs, and the minima, maxima and clamps of floats. They only pick an operand, and unlike most of
//! GLSL.std.450 both denormal modes reach them.

use super::{Operation, Out};
use crate::float::Arithmetic;
use crate::value::{Known, Loss, Value};
use spvhunt_spirv::spirv::GlslStd450Op as Glsl;

impl Operation<'_> {
    fn controlled(&self) -> Arithmetic {
        self.arithmetic(self.argument(0).scalar)
    }

    pub(super) fn absolute(&self, out: Out) {
        let math = self.controlled();
        self.lanewise(out, |[x]| {
            let special = math.special_sign(x, |bits, sign| bits & !sign);
            match special.filter(|_| math.controls.preserves_specials_in_functions) {
                Some(result) => Ok(result),
                None => math.result(math.abs(math.operand(x)?)?),
            }
        });
    }

    pub(super) fn extremum(&self, of: Glsl, greater: bool, operands: [Value; 2]) -> Known<Value> {
        let (math, skip_nan) =
            (self.controlled(), matches!(of, Glsl::NMin | Glsl::NMax | Glsl::NClamp));
        if let Some(result) = math.special_extremum(operands, greater, skip_nan) {
            return Ok(result);
        }
        let (a, b) = (math.operand(operands[0])?, math.operand(operands[1])?);
        math.result(if greater { math.max(a, b)? } else { math.min(a, b)? })
    }

    pub(super) fn float_clamp(&self, instruction: Glsl, out: Out) {
        let math = self.controlled();
        self.lanewise(out, |[x, low, high]| {
            if math.operand(low)?.range()?.hi > math.operand(high)?.range()?.lo {
                return Err(Loss::Doubtful);
            }
            self.extremum(instruction, false, [self.extremum(instruction, true, [x, low])?, high])
        });
    }
}
