//! Moving values between the lanes of a wave, which is a subgroup.

use super::stage::AmdgpuAbi;
use crate::Generation;
use crate::backend::emit::Val;
use crate::ir::{Route, Scalar, Stage};
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Opcode;

impl<'c> AmdgpuAbi<'c, '_> {
    fn is_wide(&self) -> bool {
        self.gpu.wave_size(self.shader.stage) == 64
    }

    pub(super) fn own_lane(&self) -> Val<'c> {
        let e = self.e;
        let count = |half, below| e.intrinsic(half, &[], &[e.i32(u32::MAX), below]);
        let low = count("llvm.amdgcn.mbcnt.lo", e.i32(0));
        if self.is_wide() { count("llvm.amdgcn.mbcnt.hi", low) } else { low }
    }

    pub(super) fn lanes_with(&self, condition: Val<'c>) -> Val<'c> {
        let (e, mask) = (self.e, if self.is_wide() { Scalar::I64 } else { Scalar::I32 });
        let lanes = e.intrinsic("llvm.amdgcn.ballot", &[e.ty(mask)], &[condition]);
        e.convert(Opcode::ZExt, lanes, Scalar::I64)
    }

    pub(super) fn read_lane(&self, value: Val<'c>, lane: Val<'c>, route: Route) -> Val<'c> {
        let e = self.e;
        // gfx6 and gfx7 cannot permute, and from gfx10 on a permutation stays in half a wide wave.
        let permutes = match self.generation {
            Generation::Gfx6 | Generation::Gfx7 => false,
            generation => generation < Generation::Gfx10 || !self.is_wide(),
        };
        let result = match route {
            Route::Uniform => {
                let lane = e.math("llvm.amdgcn.readfirstlane", &[lane]);
                e.math("llvm.amdgcn.readlane", &[value, lane])
            }
            _ if permutes => {
                let address = e.immediate(Opcode::Shl, lane, 2);
                e.intrinsic("llvm.amdgcn.ds.bpermute", &[], &[address, value])
            }
            _ => self.read_each_lane(value, lane),
        };
        // LLVM takes the value of an inactive lane for poison.
        let result = e.freeze(result);
        if route == Route::Quad && self.shader.stage == Stage::Fragment {
            return e.math("llvm.amdgcn.wqm", &[result]);
        }
        result
    }

    /// A uniform loop over the active lanes, in which each invocation keeps the value it wants.
    fn read_each_lane(&self, value: Val<'c>, wanted: Val<'c>) -> Val<'c> {
        let e = self.e;
        let (active, before) = (self.lanes_with(e.bool(true)), e.current_block());
        let (after, body) = (e.new_block(), e.new_block());
        e.jump(body);
        e.enter(body);
        let (left, kept) = (e.phi(e.ty(Scalar::I64)), e.phi(e.ty(Scalar::I32)));
        let (lanes, number) = (left.as_basic_value(), |bits| e.constant(Scalar::I64, bits));
        let lowest = e.math("llvm.cttz", &[lanes, e.bool(false)]);
        let lane = e.convert(Opcode::Trunc, lowest, Scalar::I32);
        let read = e.math("llvm.amdgcn.readlane", &[value, lane]);
        let result =
            e.select(e.compare(IntPredicate::EQ, lane, wanted), read, kept.as_basic_value());
        let rest = e.binary(Opcode::And, lanes, e.binary(Opcode::Sub, lanes, number(1)));
        e.branch(e.compare(IntPredicate::NE, rest, number(0)), body, after);
        left.add_incoming(&[(&active, before), (&rest, body)]);
        kept.add_incoming(&[(&e.i32(0), before), (&result, body)]);
        e.enter(after);
        result
    }
}
