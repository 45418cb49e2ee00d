//! Atomics. Where invocations share a place, the operation commutes and its result goes unused.

use crate::generator::Generator;
use crate::memory::{BlockKind, Variable};
use crate::module::{Part, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, Stage};
use spvhunt_spirv::spirv::{Capability, MemorySemantics, Op, Scope, StorageClass, Word};

/// Those whose final result is the same in every order.
pub(super) fn commutative(g: &mut Generator, ty: Ty) -> Op {
    let [min, max] = match g.loosely_signed(ty).is_signed() {
        true => [Op::AtomicSMin, Op::AtomicSMax],
        false => [Op::AtomicUMin, Op::AtomicUMax],
    };
    use Op::{
        AtomicAnd, AtomicIAdd, AtomicIDecrement, AtomicIIncrement, AtomicISub, AtomicOr, AtomicXor,
    };
    g.dice.pick(&[
        AtomicIAdd,
        AtomicISub,
        AtomicIIncrement,
        AtomicIDecrement,
        AtomicAnd,
        AtomicOr,
        AtomicXor,
        min,
        max,
    ])
}

/// Writes any atomic but a store.
pub(super) fn emit(g: &mut Generator, op: Op, ty: Ty, pointer: Word, scope: Scope) -> Value {
    let relaxed = g.uint(0);
    let mut operands = vec![pointer, g.uint(scope as u32), relaxed];
    match op {
        Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => {}
        Op::AtomicCompareExchange => {
            let new = g.second(ty, Fact::WIDE).id;
            let matches = g.may(Feature::AtomicLoadStore) && g.dice.chance(50);
            let expected = if matches { load(g, ty, pointer, scope) } else { g.below(ty, 2) };
            operands.extend([relaxed, new, expected.id]);
        }
        _ => {
            if g.opts(Feature::OrderedAtomics, 20) {
                let memory = match scope {
                    Scope::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
                    _ => MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY,
                };
                let semantics = g.acquire_release(memory);
                operands[2] = g.uint(semantics);
            }
            operands.push(g.second(ty, Fact::WIDE).id);
        }
    }
    g.op(op, ty, &operands)
}

/// In a helper invocation the result is undefined, so a fragment stage does no more than store it.
pub(super) fn use_result(g: &mut Generator, result: Value) {
    if g.entry.stage == Stage::Fragment { g.store_result(result) } else { g.offer(result) }
}

fn load(g: &mut Generator, ty: Ty, pointer: Word, scope: Scope) -> Value {
    g.uses(Feature::AtomicLoadStore);
    emit(g, Op::AtomicLoad, ty, pointer, scope)
}

fn atomic_type(g: &mut Generator) -> Ty {
    let may_be_wide = g.may(Feature::Atomics64);
    let ty =
        g.choose_type(|ty| ty.is_integer() && (ty.bits() == 32 || ty.bits() == 64 && may_be_wide));
    if ty.bits() == 64 {
        g.uses(Feature::Atomics64);
        g.module.capability(Capability::Int64Atomics);
    }
    ty.with_lanes(1)
}

pub(crate) fn shared_counter(g: &mut Generator) {
    let ty = atomic_type(g);
    let initial = g.edge_integer(ty.bits());
    let counter = g.add_member(BlockKind::Output, Part::plain(ty), &[initial]);
    let (op, pointer) = (commutative(g, ty), g.pointer_to(&counter));
    emit(g, op, ty, pointer, Scope::Device);
}

/// A place that only this invocation touches, so that every result is certain.
fn own_place(g: &mut Generator) -> Variable {
    let suits = |variable: &&Variable| {
        let is_shared_memory = variable.class == StorageClass::Workgroup || variable.is_in_buffer();
        is_shared_memory
            && variable.is_writable
            && variable.ty.is_integer()
            && variable.ty.bits() == 32
            && variable.ty.lanes() == 1
    };
    let known = g.dice.among(g.function.variables.iter().filter(suits)).cloned();
    known.unwrap_or_else(|| {
        let ty = atomic_type(g);
        let initial = g.edge_integer(ty.bits());
        g.output_variable(Part::plain(ty), &[initial])
    })
}

pub(crate) fn on_own_place(g: &mut Generator) {
    let place = own_place(g);
    let (ty, pointer) = (place.ty, g.pointer_to(&place));
    let scope =
        if place.class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
    for _ in 0..g.dice.pick(&[1, 1, 2]) {
        let value = if g.opts(Feature::AtomicLoadStore, 25) {
            if g.dice.chance(60) {
                let operands = [pointer, g.uint(scope as u32), g.uint(0), g.exact(ty).id];
                g.emit(Op::AtomicStore, &operands);
            }
            load(g, ty, pointer, scope)
        } else {
            let op = match g.opts(Feature::AtomicCompareExchange, 20) {
                true => Op::AtomicCompareExchange,
                false if g.dice.chance(15) => Op::AtomicExchange,
                false => commutative(g, ty),
            };
            emit(g, op, ty, pointer, scope)
        };
        use_result(g, value);
    }
}
