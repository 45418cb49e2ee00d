//! Memory that is reached by address: global memory, and LDS.

use super::arguments::LDS;
use super::stage::{AmdgpuAbi, DescriptorPart};
use crate::backend::abi::{Address, WORKGROUP_ADDRESSES};
use crate::backend::emit::Val;
use crate::ir::{Mode, Scalar, VariableId};
use inkwell::values::InstructionOpcode as Opcode;

const GLOBAL: u16 = 1;

impl<'c> AmdgpuAbi<'c, '_> {
    /// `None` for memory that is reached through a descriptor or an argument.
    pub(super) fn plain_pointer(&self, address: Address<'c>) -> Option<Val<'c>> {
        let e = self.e;
        let base = match self.shader[address.variable].mode {
            Mode::AnyBuffer => e.cast(Opcode::IntToPtr, address.index, e.pointer(GLOBAL)),
            Mode::AnyWorkgroup => e.cast(Opcode::IntToPtr, address.index, e.pointer(LDS)),
            _ => self.allocations[address.variable.index()]?,
        };
        Some(e.offset(base, address.offset))
    }

    pub(super) fn address_of(&self, variable: VariableId, index: Val<'c>) -> Val<'c> {
        let e = self.e;
        let wide = |bits| e.constant(Scalar::I64, bits);
        if let Some(base) = self.allocations[variable.index()] {
            let offset = e.convert(Opcode::PtrToInt, base, Scalar::I64);
            return e.binary(Opcode::Or, offset, wide(WORKGROUP_ADDRESSES));
        }
        // A descriptor starts with 48 bits of address, whose top bit stands for those above it.
        let buffer = self.descriptor(variable, index, DescriptorPart::Buffer);
        let words = e.gather(Scalar::I32, &[e.lane(buffer, 0), e.lane(buffer, 1)]);
        let raised = e.binary(Opcode::Shl, e.bitcast(words, Scalar::I64), wide(16));
        e.binary(Opcode::AShr, raised, wide(16))
    }
}
