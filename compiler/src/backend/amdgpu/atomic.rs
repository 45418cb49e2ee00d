//! Atomic operations on LDS, global memory, buffers and images.

use super::stage::{AmdgpuAbi, DescriptorPart};
use crate::backend::abi::Address;
use crate::backend::arithmetic::{atomic_result, update_in_place};
use crate::backend::emit::Val;
use crate::backend::{Result, unsupported};
use crate::ir::{AtomicOp, Mode, Scalar, Scope};
use inkwell::{AtomicRMWBinOp as Rmw, IntPredicate};

/// What an atomic operation works on.
pub(super) enum AtomicTarget<'c, 'a> {
    /// In LDS or in global memory.
    Pointer(Val<'c>),
    /// The intrinsic `llvm.amdgcn.{family}.atomic.{operation}{suffix}`, which takes the data and
    /// then `operands`, and is overloaded on the data and then on the operands listed.
    Intrinsic {
        family: &'a str,
        suffix: &'a str,
        operands: &'a [Val<'c>],
        overloads: &'a [Val<'c>],
    },
}

/// The operations that every generation has, by the names in the intrinsics.
fn native(op: AtomicOp) -> Option<(&'static str, Rmw)> {
    Some(match op {
        AtomicOp::Store | AtomicOp::Exchange => ("swap", Rmw::Xchg),
        AtomicOp::Load | AtomicOp::Or => ("or", Rmw::Or),
        AtomicOp::Add => ("add", Rmw::Add),
        AtomicOp::Sub => ("sub", Rmw::Sub),
        AtomicOp::SMin => ("smin", Rmw::Min),
        AtomicOp::UMin => ("umin", Rmw::UMin),
        AtomicOp::SMax => ("smax", Rmw::Max),
        AtomicOp::UMax => ("umax", Rmw::UMax),
        AtomicOp::And => ("and", Rmw::And),
        AtomicOp::Xor => ("xor", Rmw::Xor),
        AtomicOp::CompareExchange | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => {
            return None;
        }
    })
}

impl<'c> AmdgpuAbi<'c, '_> {
    pub(super) fn update_variable(
        &self,
        address: Address<'c>,
        op: AtomicOp,
        data: &[Val<'c>],
    ) -> Result<Val<'c>> {
        let e = self.e;
        let Address { variable, index, offset, scalar } = address;
        if let Some(pointer) = self.plain_pointer(address) {
            let scope = match self.shader[variable].mode {
                Mode::Private => return Ok(update_in_place(e, pointer, scalar, op, data)),
                Mode::AnyBuffer => Scope::Device,
                _ => Scope::Workgroup,
            };
            let target = AtomicTarget::Pointer(pointer);
            return Ok(self.fenced(scope, || self.update(&target, scalar, op, data)));
        }
        // LLVM widens narrow atomics on LDS, but aborts on a buffer intrinsic with no instruction.
        if scalar.bits() < 32 && op != AtomicOp::Load {
            return unsupported(format!("{}-bit atomics on buffers", scalar.bits()));
        }
        let buffer = self.descriptor(variable, index, DescriptorPart::Buffer);
        let operands = &[buffer, offset, e.i32(0), e.i32(0)];
        let target =
            AtomicTarget::Intrinsic { family: "raw.buffer", suffix: "", operands, overloads: &[] };
        Ok(self.fenced(Scope::Device, || match op {
            AtomicOp::Load => self.load_buffer(buffer, offset, scalar, true),
            _ => self.update(&target, scalar, op, data),
        }))
    }

    /// Gives the value from before.
    pub(super) fn update(
        &self,
        target: &AtomicTarget<'c, '_>,
        scalar: Scalar,
        op: AtomicOp,
        data: &[Val<'c>],
    ) -> Val<'c> {
        let e = self.e;
        let int = scalar.as_int();
        let bits =
            |index| data.get(index).map_or(e.constant(int, 0), |&value| e.bitcast(value, int));
        let old = match (native(op), target) {
            (Some((_, rmw)), AtomicTarget::Pointer(pointer)) => e.atomic(rmw, *pointer, bits(0)),
            (Some((name, _)), _) => self.call_atomic(target, name, &[bits(0)]),
            (None, _) if op == AtomicOp::CompareExchange => {
                self.call_atomic(target, "cmpswap", &[bits(0), bits(1)])
            }
            (None, _) => self.update_by_retrying(target, scalar, op, data),
        };
        e.bitcast(old, scalar)
    }

    /// Float atomics come and go between generations, but compare and swap is always there.
    fn update_by_retrying(
        &self,
        target: &AtomicTarget<'c, '_>,
        scalar: Scalar,
        op: AtomicOp,
        data: &[Val<'c>],
    ) -> Val<'c> {
        let e = self.e;
        let int = scalar.as_int();
        let (before, done, retry) = (e.current_block(), e.new_block(), e.new_block());
        e.jump(retry);
        e.enter(retry);
        let phi = e.phi(e.ty(int));
        let guess = phi.as_basic_value();
        let new = e.bitcast(atomic_result(e, op, e.bitcast(guess, scalar), data), int);
        let old = self.call_atomic(target, "cmpswap", &[new, guess]);
        phi.add_incoming(&[(&e.constant(int, 0), before), (&old, retry)]);
        e.branch(e.compare(IntPredicate::EQ, old, guess), done, retry);
        e.enter(done);
        old
    }

    /// Through a pointer this serves only for compare and swap.
    fn call_atomic(&self, target: &AtomicTarget<'c, '_>, name: &str, data: &[Val<'c>]) -> Val<'c> {
        match *target {
            AtomicTarget::Pointer(pointer) => self.e.compare_exchange(pointer, data[1], data[0]),
            AtomicTarget::Intrinsic { family, suffix, operands, overloads } => {
                let types: Vec<_> = data[..1].iter().chain(overloads).map(Val::get_type).collect();
                let name = format!("llvm.amdgcn.{family}.atomic.{name}{suffix}");
                self.e.intrinsic(&name, &types, &[data, operands].concat())
            }
        }
    }
}
