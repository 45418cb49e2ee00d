//! Computes the subgroup built-ins from the lane's number. Waves are filled in the order of
//! LocalInvocationIndex.

use super::{Context, Progress};
use crate::edit::{Builder, Edit, rewrite};
use crate::ir::{Alu, BuiltIn, Op, Scalar, Shader, TypeId, Value};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let size = shader.gpu.wave_size(shader.stage);
    let invocations: u32 = shader.modes.local_size.unwrap_or([1; 3]).iter().product();
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let Op::SystemValue(built_in, word) = b[value].op else { return Ok(Edit::Keep) };
        // A mask is this pattern moved up to the own lane, or the opposite of that.
        let (pattern, is_inverted) = match built_in {
            BuiltIn::SubgroupSize => return Ok(Edit::Replace(b.index(size))),
            BuiltIn::NumSubgroups => return Ok(Edit::Replace(b.index(invocations.div_ceil(size)))),
            BuiltIn::SubgroupId => {
                let index = read(b, BuiltIn::LocalInvocationIndex);
                return Ok(Edit::Replace(b.alu_with(Alu::LShr, index, size.ilog2().into())));
            }
            BuiltIn::SubgroupEqMask => (1, false),
            BuiltIn::SubgroupGeMask => (u64::MAX, false),
            BuiltIn::SubgroupGtMask => (u64::MAX << 1, false),
            BuiltIn::SubgroupLtMask => (u64::MAX, true),
            BuiltIn::SubgroupLeMask => (u64::MAX << 1, true),
            _ => return Ok(Edit::Keep),
        };
        if 32 * word >= size {
            return Ok(Edit::Replace(b.index(0)));
        }
        let lane = read(b, BuiltIn::SubgroupLocalInvocationId);
        let operands =
            [b.constant(Scalar::I64.id(), pattern), b.convert(Alu::ZExt, lane, Scalar::I64)];
        let moved = b.alu(Alu::Shl, &operands);
        let part = b.alu_with(Alu::LShr, moved, (32 * word).into());
        let part = b.convert(Alu::Narrow, part, Scalar::I32);
        Ok(Edit::Replace(if is_inverted { b.alu_with(Alu::Xor, part, u64::MAX) } else { part }))
    })
}

fn read(b: &mut Builder, built_in: BuiltIn) -> Value {
    b.emit(Op::SystemValue(built_in, 0), TypeId::I32, &[])
}
