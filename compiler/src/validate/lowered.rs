//! What the back end may rely on.
//!
//! - There is one function, whose blocks are all reachable and come after their dominators.
//! - There is no undefined value or poison. Shifts wrap their amount, and a division by zero or a
//!   conversion out of range gives any value.
//! - Every value is a scalar, but for descriptors and the vectors that image operations give.
//! - A memory access is one aligned scalar, never a boolean, at a descriptor index and a byte
//!   offset. It may be out of bounds if the module has undefined behaviour.
//! - An input or output is one scalar at a constant slot. Only its vertex is dynamic.
//! - Projection, gathers with four offsets, offsets on fetches and subpass coordinates are
//!   expanded. Cube coordinates are a direction, and a float layer is not yet rounded.
//! - Float controls stay in `Shader::modes`, for the back end to honour.

use super::instructions::Context;
use super::{Rule, require};
use crate::ir::{BuiltIn, Op, TypeId};

pub(super) fn check(context: &Context) -> Result<(), Rule> {
    if !context.shader.lowered {
        return Ok(());
    }
    let instruction = context.instruction;
    let source = |nth: usize| context.function[instruction.operands[nth]].op;
    let holds = match instruction.op {
        Op::Parameter(_)
        | Op::Address(_)
        | Op::Call(_)
        | Op::Construct
        | Op::Insert(_)
        | Op::Frexp
        | Op::ImageOf
        | Op::SystemValue(BuiltIn::GlobalInvocationId | BuiltIn::LocalInvocationIndex, _) => false,
        Op::ImageDescriptor(_) | Op::SamplerDescriptor(_) => true,
        Op::Combine => {
            matches!((source(0), source(1)), (Op::ImageDescriptor(_), Op::SamplerDescriptor(_)))
        }
        Op::Image(_) => matches!(source(0), Op::ImageDescriptor(_) | Op::Combine),
        Op::Extract(_) => matches!(source(0), Op::Image(_)),
        // With no pointers, this also rules out the instructions that take one.
        _ => {
            (instruction.ty == TypeId::VOID || instruction.ty.scalar().is_some())
                && context.operands.iter().all(|operand| operand.scalar().is_some())
        }
    };
    require(holds, Rule::Lowered)
}
