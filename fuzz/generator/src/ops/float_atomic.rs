//! Atomics on floats. Every sum is exact, so neither rounding nor order shows.

use super::{atomic, memory};
use crate::generator::Generator;
use crate::memory::{BlockKind, Variable};
use crate::module::{F32, Part, Ty};
use crate::values::Fact;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Capability, MemorySemantics, Op, Scope, StorageClass};

/// The type for an operation, whose needs it declares.
fn float_type(g: &mut Generator, op: Op) -> Ty {
    if matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) {
        g.module.capability(Capability::AtomicFloat32MinMaxEXT);
        g.module.extension("SPV_EXT_shader_atomic_float_min_max");
        return F32;
    }
    let is_wide = g.may(Feature::Float64) && g.opts(Feature::FloatAtomics64, 30);
    if op == Op::AtomicFAddEXT {
        let needs =
            if is_wide { Capability::AtomicFloat64AddEXT } else { Capability::AtomicFloat32AddEXT };
        g.module.capability(needs);
        g.module.extension("SPV_EXT_shader_atomic_float_add");
    }
    if is_wide { F32.with_bits(64) } else { F32 }
}

/// A place that only this invocation touches, and that holds a small number.
fn own_place(g: &mut Generator, ty: Ty) -> Variable {
    let value = g.bounded(ty, Fact::INPUT);
    let suits = |variable: &&Variable| {
        (variable.class == StorageClass::Workgroup || variable.is_in_buffer())
            && variable.is_writable
            && variable.ty.is_vector()
            && variable.ty.with_lanes(1) == ty
    };
    let place = match g.dice.among(g.function.variables.iter().filter(suits)).cloned() {
        Some(known) if known.ty == ty => known,
        Some(vector) => g.step_into(&vector),
        None if memory::can_add_workgroup_variable(g) && g.opts(Feature::WorkgroupMemory, 30) => {
            g.entry.workgroup_variables += 1;
            let [_, own] = memory::workgroup_array(g, value);
            return own;
        }
        None => g.output_variable(Part::plain(ty), &[]),
    };
    g.store(&place, value);
    place
}

/// One of `ops`, on a place of this invocation's own or on one that all share.
pub(crate) fn update(g: &mut Generator, ops: &[Op]) {
    let op = g.dice.pick(ops);
    let ty = float_type(g, op);
    let commutes = !matches!(op, Op::AtomicExchange | Op::AtomicLoad | Op::AtomicStore);
    let is_shared = commutes && g.dice.chance(35);
    let place = if is_shared {
        let initial = g.random_scalars(ty, Fact::INPUT);
        g.add_member(BlockKind::Output, Part::plain(ty), &initial)
    } else {
        own_place(g, ty)
    };
    let (scope, memory) = match place.class {
        StorageClass::Workgroup => (Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY),
        _ => (Scope::Device, MemorySemantics::UNIFORM_MEMORY),
    };
    let is_ordered = commutes && g.opts(Feature::OrderedAtomics, 15);
    let semantics = if is_ordered { g.acquire_release(memory) } else { 0 };
    let mut operands = vec![g.pointer_to(&place), g.uint(scope as u32), g.uint(semantics)];
    if op != Op::AtomicLoad {
        operands.push(g.second(ty, Fact::INPUT).id);
    }
    if op == Op::AtomicStore {
        g.emit(op, &operands);
    } else {
        let old = g.op(op, ty, &operands).with(Fact::INPUT);
        if is_shared {
            return;
        }
        atomic::use_result(g, old);
    }
    let new = g.load(&place).with(Fact::INPUT.sum(Fact::INPUT));
    atomic::use_result(g, new);
}
