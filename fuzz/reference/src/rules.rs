//! The rule that bounds each instruction's result, as a sentence.

use crate::program::Flags;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op};

const ROUNDED: &str =
    "the result is correctly rounded, to either neighbour unless a rounding mode is declared";
const SUM_OF_PRODUCTS: &str = "the precision is that of the sums and products, in any order";
const EXACT: &str = "the result is exact";

pub(crate) fn rule(instruction: &Instruction, flags: Flags) -> String {
    let function = instruction.literal_at(1).and_then(Glsl::from_u32);
    let (op, is_loose) = (instruction.op(), !flags.has(Flags::PRECISE));
    let bound = match (op, function) {
        (Op::ExtInst, Some(function)) => extended(function),
        _ => core(op),
    };
    let Some(bound) = bound else {
        if spvhunt_case::is_subgroup_operation(op) {
            let rule = "The operands of the invocations that execute it together fix this result.";
            return rule.to_owned();
        }
        return "The SPIR-V specification fixes this result, given its operands.".to_owned();
    };
    let reordering = match op {
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv if is_loose => {
            " It has no NoContraction, so the allowed values cover every reordering."
        }
        _ => "",
    };
    format!("By Vulkan's \"Precision and Operation of SPIR-V Instructions\", {bound}.{reordering}")
}

fn core(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        FAdd | FSub | FMul | VectorTimesScalar | MatrixTimesScalar | OuterProduct | FConvert
        | ConvertSToF | ConvertUToF | QuantizeToF16 | FmaKHR => ROUNDED,
        FNegate => EXACT,
        FDiv => "a quotient is within 2.5 ULP",
        FRem => "the precision is that of x - y * trunc(x / y)",
        FMod => "the precision is that of x - y * floor(x / y)",
        Dot | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => SUM_OF_PRODUCTS,
        _ => return None,
    })
}

fn extended(function: Glsl) -> Option<&'static str> {
    use Glsl::*;
    Some(match function {
        FAbs | FSign | FMin | FMax | FClamp | NMin | NMax | NClamp => EXACT,
        Frexp | FrexpStruct => "both parts are exact, though a denormal may be taken as zero",
        Round => "the result is the nearest whole number, and only a tie may go either way",
        RoundEven | Trunc | Floor | Ceil | Step => {
            "the result is correctly rounded, which leaves a whole number as it is"
        }
        Fract | Modf | ModfStruct | Ldexp | PackHalf2x16 | UnpackHalf2x16 => ROUNDED,
        Exp | Exp2 => "the result is within 3 + 2|x| ULP, or 1 + 2|x| ULP for f16",
        Log | Log2 => "the result is within 3 ULP, or on [0.5, 2] within 2^-21 (2^-7 for f16)",
        InverseSqrt => "the result is within 2 ULP",
        Sin | Cos => "on [-π, π] the result is within 2^-11, or 2^-7 for f16",
        Atan | Atan2 => "the result is within 4096 ULP, or 5 ULP for f16",
        Sqrt => "the precision is that of 1 / inversesqrt(x)",
        Pow => "the precision is that of exp2(y * log2(x))",
        Tan => "the precision is that of sin(x) / cos(x)",
        Asin | Acos => "the precision is that of atan2 of x and sqrt(1 - x * x)",
        Fma | Cross | FMix | Radians | Degrees | Reflect | Determinant => SUM_OF_PRODUCTS,
        Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | SmoothStep | Length | Distance | Normalize
        | FaceForward | Refract => "the precision is inherited from its defining formula",
        MatrixInverse => {
            "there is no listed bound; spvhunt allows 1/256 of the largest entry (1/16 for f16)"
        }
        _ => return None,
    })
}
