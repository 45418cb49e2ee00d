//! Barriers without threads: a shader returns at each one, and is called again to go on.

use super::program::status;
use crate::backend::Result;
use crate::backend::emit::{Emitter, Val};
use crate::backend::llvm::{Unit, check};
use crate::ir::Scalar;
use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::core::LLVMReplaceAllUsesWith;
use inkwell::llvm_sys::transforms::pass_builder::LLVMRunPassesOnFunction;
use inkwell::passes::PassBuilderOptions;
use inkwell::values::{AsValueRef, InstructionOpcode};

/// The widest value is the product of two 64-bit integers, but that never leaves its block.
const SLOT_BYTES: u64 = 8;

/// Returns to the caller, having noted `number` at the start of private memory. Gives the block in
/// which to go on. A branch that is never taken leads there, so that the function stays valid.
pub(super) fn suspend<'c>(e: &Emitter<'c, '_>, private: Val<'c>, number: u32) -> BasicBlock<'c> {
    let (after, wait) = (e.new_block(), e.new_block());
    e.branch(e.bool(true), wait, after);
    e.enter(wait);
    e.store(private, e.i32(number));
    e.leave(Some(e.i32(status::AT_BARRIER)));
    e.enter(after);
    after
}

/// Moves each value that outlives its block into private memory, after the `used` bytes, and makes
/// the function start where it left off. Gives the new size of private memory.
pub(super) fn make_resumable<'c>(
    e: &Emitter<'c, '_>,
    unit: &Unit<'c>,
    private: Val<'c>,
    mut used: u64,
    resumptions: &[BasicBlock<'c>],
) -> Result<u64> {
    // The pass takes valid IR for granted.
    unit.verify()?;
    let (function, options) = (e.function.as_value_ref(), PassBuilderOptions::create());
    let machine = unit.machine.as_mut_ptr();
    // SAFETY: the function, the machine and the options are live, and the error is fresh.
    unsafe {
        check(LLVMRunPassesOnFunction(function, c"reg2mem".as_ptr(), machine, options.as_mut_ptr()))
    }?;
    let prologue: Vec<_> = e.prologue.get_instructions().collect();
    for slot in prologue.into_iter().filter(|slot| slot.get_opcode() == InstructionOpcode::Alloca) {
        e.enter_before(slot);
        let place = e.offset(private, e.constant(Scalar::I64, used));
        // SAFETY: both are live pointers of one function.
        unsafe { LLVMReplaceAllUsesWith(slot.as_value_ref(), place.as_value_ref()) };
        slot.erase_from_basic_block();
        used += SLOT_BYTES;
    }
    let jump = e.prologue.get_terminator().expect("the function is whole");
    let start = jump.get_operand(0).and_then(|target| target.block()).expect("it ends in a jump");
    jump.erase_from_basic_block();
    e.enter(e.prologue);
    e.switch(e.load(e.ty(Scalar::I32), private), start, (1..).zip(resumptions.iter().copied()));
    Ok(used)
}
