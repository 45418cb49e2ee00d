//! What the memory operands of a load, a store or a copy promise and ask for.

use super::{Invocation, Machine};
use crate::Stop;
use crate::value::Pointer;
use spvhunt_case::Address;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{MemoryAccess, Op, Scope};

/// The mask for the pointer in operand `index`, and what follows it. A copy may have a mask for
/// each of its pointers.
fn operands_of(instruction: &Instruction, index: usize) -> Option<(MemoryAccess, &[Operand])> {
    let operands = &instruction.operands;
    let mut masks = operands.iter().enumerate().filter_map(|(at, operand)| match *operand {
        Operand::MemoryAccess(mask) => Some((mask, &operands[at + 1..])),
        _ => None,
    });
    if instruction.op() == Op::CopyMemory && index == 1 { masks.next_back() } else { masks.next() }
}

impl Machine<'_> {
    pub(super) fn apply_memory_operands(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
        index: usize,
        pointer: &mut Pointer,
    ) -> Result<(), Stop> {
        let Some((mask, mut rest)) = operands_of(instruction, index) else { return Ok(()) };
        if let [Operand::LiteralBit32(alignment), after @ ..] = rest {
            if pointer.is_address() {
                check_alignment(pointer.offset, *alignment)?;
            }
            rest = after;
        }
        // A store's scope comes before a load's.
        let (own, skipped) = match instruction.op() == Op::Load || index == 1 {
            true => (MemoryAccess::MAKE_POINTER_VISIBLE, MemoryAccess::MAKE_POINTER_AVAILABLE),
            false => (MemoryAccess::MAKE_POINTER_AVAILABLE, MemoryAccess::NONE),
        };
        if mask.contains(own) {
            let scope = self.operand(invocation, rest.get(usize::from(mask.intersects(skipped))));
            let scope = Scope::from_u32(scope.lane(0).decided("a scope")? as u32);
            pointer.coherent |= scope != Some(Scope::Invocation);
        }
        pointer.coherent |=
            mask.contains(MemoryAccess::NON_PRIVATE_POINTER) && self.program.barriers_publish;
        Ok(())
    }
}

pub(super) fn check_alignment(offset: u32, alignment: u32) -> Result<(), Stop> {
    if !offset.is_multiple_of(alignment.clamp(1, Address::ALIGNMENT)) {
        Err(Stop::undefined(format_args!("an address is not a multiple of {alignment}")))
    } else if alignment > Address::ALIGNMENT {
        Err(Stop::indeterminate(format_args!("an address may not be a multiple of {alignment}")))
    } else {
        Ok(())
    }
}
