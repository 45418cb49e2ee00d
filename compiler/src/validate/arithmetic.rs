//! Arithmetic against its opcode's signature.

use super::instructions::{BOOL, Context};
use crate::ir::{Alu, Scalar, Signature};

impl Context<'_> {
    pub(super) fn fits_signature(&self, alu: Alu) -> Option<bool> {
        let (types, operands, ty) = (&self.shader.types, self.operands, self.instruction.ty);
        let signature = alu.signature();
        match (signature, operands) {
            _ if operands.len() != signature.arity() => return None,
            (Signature::Select, &[BOOL, a, b]) => {
                return Some(a == ty && b == ty && self.is_data(ty));
            }
            _ => {}
        }
        let ((to, lanes), (from, from_lanes)) = (types.shape(ty)?, types.shape(operands[0])?);
        let alike = operands.iter().all(|&operand| operand == operands[0]);
        let uniform = alike && from == to;
        let fits = match signature {
            Signature::Copy => uniform,
            Signature::Select => from == Scalar::Bool && operands[1..] == [ty, ty],
            Signature::Int(_) => uniform && to.is_int(),
            Signature::Bitwise => uniform && !to.is_float(),
            Signature::Float(_) if matches!(alu, Alu::Exp2 | Alu::Log2 | Alu::Sin | Alu::Cos) => {
                uniform && to == Scalar::F32
            }
            Signature::Float(_) => uniform && to.is_float(),
            Signature::Equality => alike && !from.is_float() && to == Scalar::Bool,
            Signature::IntCompare => alike && from.is_int() && to == Scalar::Bool,
            Signature::FloatCompare => alike && from.is_float() && to == Scalar::Bool,
            Signature::Narrow => from.is_int() && to.is_int() && to.bits() < from.bits(),
            Signature::Widen => !from.is_float() && to.is_int() && to.bits() > from.bits(),
            Signature::FloatToFloat => {
                let narrows = to.bits() < from.bits();
                from.is_float() && to.is_float() && from != to && (narrows || alu == Alu::FConvert)
            }
            Signature::FloatToInt => from.is_float() && to.is_int(),
            Signature::IntToFloat => from.is_int() && to.is_float(),
            Signature::Reinterpret => from.bits() == to.bits(),
            Signature::Scale => {
                to.is_float() && from == to && types.shape(operands[1])? == (Scalar::I32, lanes)
            }
            Signature::Exponent => from.is_float() && to == Scalar::I32,
        };
        Some(fits && lanes == from_lanes)
    }
}
