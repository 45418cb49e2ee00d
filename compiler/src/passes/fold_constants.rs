//! Computes arithmetic whose operands are all constant.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::evaluate::{evaluate, float_value};
use crate::edit::{Builder, Edit, rewrite};
use crate::ir::{Alu, ExecutionModes, Op, Scalar, Shader, Signature, Value};
use smallvec::SmallVec;

pub(super) fn run(shader: &mut Shader, context: &mut Context) -> Progress {
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let Op::Alu(alu) = b[value].op else { return Ok(Edit::Keep) };
        Ok(match fold(b, &shader.modes, alu, value) {
            Some(bits) if context.observer.allows_rule(alu.into()) => {
                Edit::Replace(b.constant(b[value].ty, bits))
            }
            _ => Edit::Keep,
        })
    })
}

fn fold(b: &Builder, modes: &ExecutionModes, alu: Alu, value: Value) -> Option<u64> {
    let instruction = &b[value];
    let operands = instruction.operands.iter();
    let bits: SmallVec<[u64; 3]> =
        operands.map(|&x| b.function.constant(x)).collect::<Option<_>>()?;
    let (from, to) = (b[instruction.operands[0]].ty.scalar()?, instruction.ty.scalar()?);
    let result = match (alu, &bits[..]) {
        (Alu::ISub, &[a, b]) if Fault::FoldIsubSwapped.is_active() => {
            evaluate(alu, from, to, &[b, a])
        }
        (Alu::AShr, _) if Fault::FoldAshrAsLshr.is_active() => evaluate(Alu::LShr, from, to, &bits),
        (Alu::SLt, _) if Fault::FoldSltUnsigned.is_active() => evaluate(Alu::ULt, from, to, &bits),
        _ => evaluate(alu, from, to, &bits),
    }?;
    if matches!(alu.signature(), Signature::Copy | Signature::Select | Signature::Reinterpret) {
        return Some(result);
    }
    let types = instruction.operands.iter().filter_map(|&operand| b[operand].ty.scalar());
    let mut numbers = types.zip(bits).chain([(to, result)]);
    numbers.all(|(scalar, bits)| is_ordinary(modes, scalar, bits)).then_some(result)
}

/// Whether the GPU would treat this number as `evaluate` does. Its NaNs have their own bits, and
/// float controls may change its rounding and its denormals.
fn is_ordinary(modes: &ExecutionModes, scalar: Scalar, bits: u64) -> bool {
    let smallest_normal = match scalar {
        Scalar::F16 => half::f16::MIN_POSITIVE.to_f64(),
        Scalar::F32 => f32::MIN_POSITIVE.into(),
        Scalar::F64 => f64::MIN_POSITIVE,
        _ => return true,
    };
    let magnitude = float_value(scalar, bits).abs();
    !modes.float_controls(scalar).round_toward_zero
        && (magnitude == 0.0 || magnitude > smallest_normal)
}
