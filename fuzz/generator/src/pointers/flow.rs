//! Pointers that go round loops, and into functions and out again.

use super::elements::{Cursor, Elements};
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{BOOL, I32, U32};
use crate::values::Value;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, LoopControl, Op, StorageClass, Word};

pub(crate) fn may_loop(g: &Generator) -> bool {
    g.may(Feature::Loops) && g.can_branch()
}

/// A while loop whose phis start as `carried`, each a type and an id. `body` gives their next
/// values. Gives the phis.
pub(super) fn repeat_while<const N: usize>(
    g: &mut Generator,
    carried: [[Word; 2]; N],
    goes_on: impl FnOnce(&mut Generator, [Word; N]) -> Word,
    body: impl FnOnce(&mut Generator, [Word; N]) -> [Word; N],
) -> [Word; N] {
    g.uses(Feature::Loops);
    let (before, known) = (g.function.label, g.function.values.len());
    let [header, inside, latch, merge] = [(); 4].map(|()| g.module.id());
    g.emit(Op::Branch, &[header]);
    g.begin_block(header);
    let phis = carried.map(|[ty, first]| {
        let id = g.emit_typed(Op::Phi, ty, &[first, before, 0, latch]);
        (id, g.function.code.0.len() - 2)
    });
    let condition = goes_on(g, phis.map(|phi| phi.0));
    g.emit(Op::LoopMerge, &[merge, latch, LoopControl::NONE.bits()]);
    g.emit(Op::BranchConditional, &[condition, inside, merge]);
    g.begin_block(inside);
    for ((_, gap), next) in phis.into_iter().zip(body(g, phis.map(|phi| phi.0))) {
        g.function.code.0[gap] = next;
    }
    g.emit(Op::Branch, &[latch]);
    g.begin_block(latch);
    g.emit(Op::Branch, &[header]);
    g.function.values.truncate(known);
    g.begin_block(merge);
    phis.map(|phi| phi.0)
}

/// `sum` with something that `place` holds folded in, so that the order shows.
pub(super) fn fold_in(g: &mut Generator, sum: Word, place: &Variable) -> Word {
    let part = g.some_part(place);
    let value = g.load(&part);
    let scaled = g.with_constant(Op::IMul, Value::new(sum, U32), 3);
    let digest = g.digest(&[value], U32);
    digest.map_or(scaled, |digest| g.op(Op::IAdd, U32, &[scaled.id, digest.id])).id
}

/// Steps the pointer through its array in a loop, which reads each element on the way.
pub(super) fn walk(g: &mut Generator, elements: &Elements, cursor: Cursor) -> Cursor {
    let last = elements.length - 1;
    let is_forward = last - cursor.high >= cursor.low;
    let (room, direction) =
        if is_forward { (last - cursor.high, 1) } else { (cursor.low, u64::MAX) };
    let (trips, direction) = (g.below(U32, room + 1).id, g.splat(I32, direction));
    let zero = [g.type_id(U32), g.uint(0)];
    let [id, _, sum] = repeat_while(
        g,
        [[cursor.ty, cursor.id], zero, zero],
        |g, [_, count, _]| g.op(Op::ULessThan, BOOL, &[count, trips]).id,
        |g, [id, count, sum]| {
            let sum = fold_in(g, sum, &elements.place(Cursor { id, ..cursor }));
            let next = g.emit_typed(Op::PtrAccessChain, cursor.ty, &[id, direction]);
            [next, g.with_constant(Op::IAdd, Value::new(count, U32), 1).id, sum]
        },
    );
    g.offer(Value::new(sum, U32));
    if is_forward { Cursor { id, high: last, ..cursor } } else { Cursor { id, low: 0, ..cursor } }
}

/// Calls a function that returns one of two pointers.
pub(super) fn through_function(g: &mut Generator, elements: &Elements, cursor: Cursor) -> Cursor {
    g.uses(Feature::Calls);
    g.uses(Feature::PointerParameters);
    let (condition, other) = (g.condition(), elements.cursor(g));
    let mut function = g.new_function();
    let [which, first, second] = [(); 3].map(|()| g.module.id());
    function.parameters = vec![[g.type_id(BOOL), which], [cursor.ty, first], [cursor.ty, second]];
    (function.call_depth, function.returned_pointer) = (g.function.call_depth + 1, Some(cursor.ty));
    if elements.class() == StorageClass::PhysicalStorageBuffer {
        [first, second].into_iter().for_each(|id| g.module.decorate(id, Decoration::Aliased, &[]));
    }
    let caller = std::mem::replace(&mut g.function, function);
    let returned = if g.may(Feature::Selections) && g.opts(Feature::EarlyReturns, 50) {
        g.uses(Feature::Selections);
        g.only_if(which, |g| {
            g.emit(Op::ReturnValue, &[first]);
            false
        });
        second
    } else {
        g.emit_typed(Op::Select, cursor.ty, &[which, first, second])
    };
    g.emit(Op::ReturnValue, &[returned]);
    let function = std::mem::replace(&mut g.function, caller);
    g.add_function(&function);
    let operands = [function.id, condition, cursor.id, other.id];
    cursor.or(other, g.emit_typed(Op::FunctionCall, cursor.ty, &operands))
}
