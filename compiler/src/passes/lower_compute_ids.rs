//! Computes the invocation ids that the hardware does not supply from those that it does.

use super::{Context, Progress};
use crate::edit::{Builder, Edit, rewrite};
use crate::ir::{Alu, BuiltIn, Op, Shader, TypeId, Value};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let size = shader.modes.local_size.unwrap_or([1; 3]);
    // `outer` counts whole rows along `axis`, to which the position within the row is added.
    let descend = |b: &mut Builder, outer: Value, axis: u32| {
        let start = b.alu_with(Alu::IMul, outer, size[axis as usize].into());
        let local = read(b, BuiltIn::LocalInvocationId, axis);
        b.alu(Alu::IAdd, &[start, local])
    };
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        Ok(match b[value].op {
            Op::SystemValue(BuiltIn::GlobalInvocationId, axis) => {
                let group = read(b, BuiltIn::WorkgroupId, axis);
                Edit::Replace(descend(b, group, axis))
            }
            Op::SystemValue(BuiltIn::LocalInvocationIndex, _) => {
                let plane = read(b, BuiltIn::LocalInvocationId, 2);
                let row = descend(b, plane, 1);
                Edit::Replace(descend(b, row, 0))
            }
            _ => Edit::Keep,
        })
    })
}

fn read(b: &mut Builder, built_in: BuiltIn, axis: u32) -> Value {
    b.emit(Op::SystemValue(built_in, axis), TypeId::I32, &[])
}
