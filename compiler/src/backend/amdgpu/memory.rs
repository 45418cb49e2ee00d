//! Descriptors, buffers, push constants, LDS and scratch.

use super::arguments::{Argument, CONSTANT};
use super::stage::{AmdgpuAbi, DescriptorPart};
use crate::Generation;
use crate::backend::abi::Address;
use crate::backend::emit::{Ty, Val, constant_bits};
use crate::ir::{Binding, Mode, Scalar, Variable, VariableId};
use inkwell::values::InstructionOpcode as Opcode;

const DESCRIPTOR_BYTES: u32 = 64;
const SAMPLER_OFFSET: u32 = 32;

impl<'c> AmdgpuAbi<'c, '_> {
    /// An index that differs between lanes needs nothing here: LLVM loops over its values.
    pub(super) fn descriptor(
        &self,
        id: VariableId,
        index: Val<'c>,
        part: DescriptorPart,
    ) -> Val<'c> {
        let load = || self.load_descriptor(&self.shader[id], index, part);
        let Some(element) = constant_bits(index) else { return load() };
        let mut loaded = self.descriptors.borrow_mut();
        *loaded.entry((id, element, part)).or_insert_with(|| self.e.in_prologue(load))
    }

    fn load_descriptor(
        &self,
        variable: &Variable,
        index: Val<'c>,
        part: DescriptorPart,
    ) -> Val<'c> {
        let e = self.e;
        let at = |pointer, index: u32, stride| e.offset(pointer, e.i32(index.wrapping_mul(stride)));
        let follow = |pointer| e.load_invariant(e.pointer(CONSTANT), pointer);
        let Binding { set, binding } = variable.binding.expect("the front end binds each resource");
        let set = follow(at(self.argument(Argument::Sets), set, 8));
        let mut slot = at(set, binding, DESCRIPTOR_BYTES);
        if self.shader.types.element(variable.ty).is_some() {
            slot = e.offset(follow(slot), e.immediate(Opcode::Mul, index, DESCRIPTOR_BYTES));
        }
        let (offset, dwords) = match part {
            DescriptorPart::Buffer => (0, 4),
            DescriptorPart::Image => (0, 8),
            DescriptorPart::Sampler => (SAMPLER_OFFSET, 4),
        };
        e.load_invariant(e.vector(Scalar::I32, dwords), e.offset(slot, e.i32(offset)))
    }

    pub(super) fn load_variable(&self, address: Address<'c>) -> Val<'c> {
        let e = self.e;
        let Address { variable: id, index, offset, scalar } = address;
        let variable = &self.shader[id];
        if let Some(pointer) = self.plain_pointer(address) {
            let value = e.load(e.ty(scalar), pointer);
            e.set_volatile(variable.coherent && variable.mode == Mode::AnyBuffer);
            return value;
        }
        if variable.mode == Mode::PushConstant {
            let pointer = e.offset(self.argument(Argument::PushConstants), offset);
            return e.load_invariant(e.ty(scalar), pointer);
        }
        let buffer = self.descriptor(id, index, DescriptorPart::Buffer);
        // The scalar cache reads whole dwords, through one descriptor for the whole wave.
        if variable.mode == Mode::Uniform && scalar.bits() >= 32 && constant_bits(index).is_some() {
            let (ty, operands) = (self.transfer_type(scalar), [buffer, offset, e.i32(0)]);
            return e.bitcast(e.intrinsic("llvm.amdgcn.s.buffer.load", &[ty], &operands), scalar);
        }
        self.load_buffer(buffer, offset, scalar, variable.coherent)
    }

    pub(super) fn store_variable(&self, address: Address<'c>, value: Val<'c>) {
        let Address { variable: id, index, offset, scalar } = address;
        if let Some(pointer) = self.plain_pointer(address) {
            self.e.store(pointer, value);
            return self
                .e
                .set_volatile(self.shader[id].coherent && self.shader[id].mode == Mode::AnyBuffer);
        }
        let buffer = self.descriptor(id, index, DescriptorPart::Buffer);
        let value = self.e.cast(Opcode::BitCast, value, self.transfer_type(scalar));
        self.store_buffer(buffer, offset, value, self.shader[id].coherent);
    }

    pub(super) fn load_buffer(
        &self,
        buffer: Val<'c>,
        offset: Val<'c>,
        scalar: Scalar,
        coherent: bool,
    ) -> Val<'c> {
        let e = self.e;
        let operands = [buffer, offset, e.i32(0), self.load_policy(coherent)];
        let ty = self.transfer_type(scalar);
        e.bitcast(e.intrinsic("llvm.amdgcn.raw.buffer.load", &[ty], &operands), scalar)
    }

    pub(super) fn store_buffer(
        &self,
        buffer: Val<'c>,
        offset: Val<'c>,
        value: Val<'c>,
        coherent: bool,
    ) {
        let operands = [value, buffer, offset, self.e.i32(0), self.store_policy(coherent)];
        self.e.effect("llvm.amdgcn.raw.buffer.store", &[value.get_type()], &operands);
    }

    fn transfer_type(&self, scalar: Scalar) -> Ty<'c> {
        if scalar.bits() == 64 { self.e.vector(Scalar::I32, 2) } else { self.e.ty(scalar.as_int()) }
    }

    pub(super) fn load_policy(&self, coherent: bool) -> Val<'c> {
        const DLC: u32 = 4;
        let has_middle_cache = matches!(self.generation, Generation::Gfx10 | Generation::Gfx10_3);
        let bits = self.coherent_bits() | if has_middle_cache { DLC } else { 0 };
        self.e.i32(if coherent { bits } else { 0 })
    }

    pub(super) fn store_policy(&self, coherent: bool) -> Val<'c> {
        self.e.i32(if coherent { self.coherent_bits() } else { 0 })
    }

    fn coherent_bits(&self) -> u32 {
        const GLC: u32 = 1;
        const DEVICE_SCOPE: u32 = 2 << 3;
        if self.generation >= Generation::Gfx12 { DEVICE_SCOPE } else { GLC }
    }
}
