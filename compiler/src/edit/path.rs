//! Following a pointer back to its variable, which is always possible once calls are inlined.

use crate::ir::{Function, Op, Value, VariableId};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Member(u32),
    Element(Value),
}

pub(crate) struct Path {
    pub variable: VariableId,
    /// For an addressed variable, where it is.
    pub address: Option<Value>,
    /// From the variable inward.
    pub steps: SmallVec<[Step; 6]>,
}

impl Path {
    /// The path of the pointer that `access` goes through; `None` if it is no access.
    pub(crate) fn of_access(function: &Function, access: Value) -> Option<Self> {
        let (Op::Load
        | Op::Store
        | Op::Atomic(_)
        | Op::ArrayLength
        | Op::Interpolate(_)
        | Op::AddressOf) = function[access].op
        else {
            return None;
        };
        let mut steps = SmallVec::new();
        let mut pointer = &function[function[access].operands[0]];
        loop {
            match pointer.op {
                Op::Member(index) => steps.push(Step::Member(index)),
                Op::Element => steps.push(Step::Element(pointer.operands[1])),
                Op::Address(variable) | Op::Cast(variable) => {
                    steps.reverse();
                    return Some(Self {
                        variable,
                        address: pointer.operands.first().copied(),
                        steps,
                    });
                }
                _ => return None,
            }
            pointer = &function[pointer.operands[0]];
        }
    }
}

/// The variable that `pointer` points into; `None` if it is no pointer, or comes from a parameter.
pub(crate) fn root_variable(function: &Function, mut pointer: Value) -> Option<VariableId> {
    loop {
        match function[pointer].op {
            Op::Member(_) | Op::Element => pointer = function[pointer].operands[0],
            Op::Address(variable) => return Some(variable),
            _ => return None,
        }
    }
}
