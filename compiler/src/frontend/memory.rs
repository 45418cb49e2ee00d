//! Pointers, loads, stores, atomics, barriers and the other instructions with effects.

use super::term::{Operand as _, Term, Terms};
use super::translator::Translator;
use super::{Result, id_at, literal_at, malformed, unsupported};
use crate::ir::{Alu, AtomicOp, Axis, BuiltIn, Op, Scalar, Scope, Stage, Type, TypeId};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{self, MemoryAccess, Op as S};

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn memory_or_effect(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        if let Some(atomic) = atomic_op(source.op()) {
            return self.atomic(source, atomic).map(Some);
        }
        let effect = |op| self.emit(op, TypeId::VOID, &[]);
        let constant = |index| self.globals.constant_u32(id_at(source, index)?);
        Ok(Some(match source.op() {
            S::Variable => self.local_variable(source)?,
            S::AccessChain | S::InBoundsAccessChain | S::PtrAccessChain => {
                self.access_chain(source)?
            }
            S::Load => {
                self.note_memory_operands(source);
                let pointer = self.pointer(source, 0)?;
                self.load(pointer)
            }
            S::Store | S::CopyMemory => {
                self.note_memory_operands(source);
                let pointer = self.pointer(source, 0)?;
                let value = match source.op() {
                    S::Store => self.operand(source, 1)?,
                    _ => self.pointer(source, 1).map(|from| self.load(from))?,
                };
                self.store(pointer, value)
            }
            S::ArrayLength => {
                let (block, member) = (self.pointer(source, 0)?, literal_at(source, 1)?);
                let array = self.build(|b| b.step(Op::Member(member), &[block.value]));
                let length = self.emit(Op::ArrayLength, TypeId::I32, &[array]);
                length.resize(Alu::ZExt, self.result_shape(source)?.0)
            }
            S::MemoryBarrier => effect(memory_barrier(constant(0)?)),
            S::ControlBarrier => {
                let fence = memory_barrier(constant(1)?);
                let has_group =
                    matches!(self.globals.stage, Stage::Compute | Stage::TessellationControl);
                if !has_group || constant(0)? != spirv::Scope::Workgroup as u32 {
                    effect(fence);
                    effect(Op::SubgroupBarrier);
                    return Ok(Some(effect(fence)));
                }
                if fence == Op::MemoryBarrier(Scope::Device) && constant(2)? != 0 {
                    effect(fence);
                }
                effect(Op::ControlBarrier)
            }
            S::EmitVertex => effect(Op::EmitVertex(0)),
            S::EndPrimitive => effect(Op::EndPrimitive(0)),
            S::EmitStreamVertex => effect(Op::EmitVertex(constant(0)?)),
            S::EndStreamPrimitive => effect(Op::EndPrimitive(constant(0)?)),
            S::DemoteToHelperInvocation => effect(Op::Demote),
            S::IsHelperInvocationEXT => {
                self.emit(Op::SystemValue(BuiltIn::HelperInvocation, 0), TypeId::BOOL, &[])
            }
            S::DPdx | S::DPdxCoarse | S::DPdxFine => self.derivative(source, Axis::X)?,
            S::DPdy | S::DPdyCoarse | S::DPdyFine => self.derivative(source, Axis::Y)?,
            S::Fwidth | S::FwidthCoarse | S::FwidthFine => {
                self.derivative(source, Axis::X)?.unary(Alu::FAbs)
                    + self.derivative(source, Axis::Y)?.unary(Alu::FAbs)
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn load(&self, pointer: Term) -> Term<'a> {
        self.emit(Op::Load, self.pointee(pointer.ty()).unwrap_or(TypeId::VOID), &[pointer])
    }

    pub(super) fn store(&self, pointer: Term, value: Term) -> Term<'a> {
        self.emit(Op::Store, TypeId::VOID, &[pointer, value])
    }

    fn note_memory_operands(&mut self, access: &Instruction) {
        let coherent = MemoryAccess::VOLATILE | MemoryAccess::NON_PRIVATE_POINTER;
        self.globals.has_coherent_access |= access.operands.iter().any(
            |operand| matches!(operand, Operand::MemoryAccess(mask) if mask.intersects(coherent)),
        );
    }

    fn local_variable(&mut self, source: &Instruction) -> Result<Term<'a>> {
        let variable = self.declare_variable(source)?;
        let pointer =
            self.build(|b| b.address(variable, self.globals.variables[variable.index()].ty));
        if let Some(initialiser) = source.id_at(1) {
            let value = self.term(initialiser)?;
            self.store(pointer, value);
        }
        Ok(pointer)
    }

    fn access_chain(&mut self, source: &Instruction) -> Result<Term<'a>> {
        let (mut pointer, first) = match source.op() {
            S::PtrAccessChain => (self.element(source)?, 2),
            _ => (self.pointer(source, 0)?, 1),
        };
        for index in self.operands(source, first)? {
            let whole = self.pointee(pointer.ty()).ok_or_else(|| malformed(source))?;
            let is_struct = matches!(self.builder.borrow().types[whole], Type::Struct(_));
            pointer = if is_struct {
                let member = index.constant().and_then(|member| u32::try_from(member).ok());
                let member = member.ok_or_else(|| malformed(source))?;
                pointer.build(|b| b.step(Op::Member(member), &[pointer.value]))
            } else {
                let index = index.resize(Alu::SExt, Scalar::I32);
                self.build(|b| b.step(Op::Element, &[pointer.value, index.value]))
            };
        }
        Ok(self.chain_result(source, pointer))
    }

    fn atomic(&mut self, source: &Instruction, op: AtomicOp) -> Result<Term<'a>> {
        let ty = if op == AtomicOp::Store { TypeId::VOID } else { self.result_type(source)? };
        let data = match source.op() {
            S::AtomicIIncrement | S::AtomicIDecrement => {
                Terms::from_slice(&[1.like(self.build(|b| b.constant(ty, 0)))])
            }
            S::AtomicCompareExchange => self.operands(source, 4)?,
            _ => self.operands(source, 3)?,
        };
        if data.iter().any(|operand| operand.lane_count() > 1) {
            return unsupported("AtomicFloat16VectorNV");
        }
        if let Some(&texel) = self.local.texel_pointers.get(&id_at(source, 0)?) {
            return self.image_atomic(source, op, ty, texel, &data);
        }
        let mut operands = data;
        operands.insert(0, self.pointer(source, 0)?);
        Ok(self.emit(Op::Atomic(op), ty, &operands))
    }

    fn derivative(&mut self, source: &Instruction, axis: Axis) -> Result<Term<'a>> {
        let fine = matches!(source.op(), S::DPdxFine | S::DPdyFine | S::FwidthFine);
        let value = self.operand(source, 0)?;
        Ok(value.in_f32(|x| self.emit(Op::Derivative { axis, fine }, x.ty(), &[x])))
    }
}

fn memory_barrier(scope: u32) -> Op {
    use spirv::Scope::{Invocation, Subgroup, Workgroup};
    match spirv::Scope::from_u32(scope) {
        Some(Invocation | Subgroup | Workgroup) => Op::MemoryBarrier(Scope::Workgroup),
        _ => Op::MemoryBarrier(Scope::Device),
    }
}

fn atomic_op(op: S) -> Option<AtomicOp> {
    Some(match op {
        S::AtomicLoad => AtomicOp::Load,
        S::AtomicStore => AtomicOp::Store,
        S::AtomicExchange => AtomicOp::Exchange,
        S::AtomicCompareExchange => AtomicOp::CompareExchange,
        S::AtomicIAdd | S::AtomicIIncrement => AtomicOp::Add,
        S::AtomicISub | S::AtomicIDecrement => AtomicOp::Sub,
        S::AtomicSMin => AtomicOp::SMin,
        S::AtomicUMin => AtomicOp::UMin,
        S::AtomicSMax => AtomicOp::SMax,
        S::AtomicUMax => AtomicOp::UMax,
        S::AtomicAnd => AtomicOp::And,
        S::AtomicOr => AtomicOp::Or,
        S::AtomicXor => AtomicOp::Xor,
        S::AtomicFAddEXT => AtomicOp::FAdd,
        S::AtomicFMinEXT => AtomicOp::FMin,
        S::AtomicFMaxEXT => AtomicOp::FMax,
        _ => return None,
    })
}
