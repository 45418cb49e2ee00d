//! The ways from one pointer into an array to another.

use super::elements::{Cursor, Elements};
use super::{addresses, flow, may_call};
use crate::generator::Generator;
use crate::module::{BOOL, I32, Ty};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

/// A pointer that has come by a few routes.
pub(super) fn wander(g: &mut Generator, elements: &Elements) -> Cursor {
    let first = elements.cursor(g);
    (0..g.dice.pick(&[1, 1, 2, 2, 3])).fold(first, |cursor, _| route(g, elements, cursor))
}

fn route(g: &mut Generator, elements: &Elements, cursor: Cursor) -> Cursor {
    let is_address = elements.class() == StorageClass::PhysicalStorageBuffer;
    match g.dice.below(12) {
        0..3 => choose(g, cursor, |g| elements.cursor(g)),
        3 if may_call(g) => flow::through_function(g, elements, cursor),
        4 if flow::may_loop(g) => flow::walk(g, elements, cursor),
        // spirv-val cannot tell that what a variable holds points into one buffer.
        5 if g.may(Feature::LocalVariables)
            && (is_address || g.takes(Feature::FullVariablePointers)) =>
        {
            g.uses(Feature::LocalVariables);
            if !is_address {
                g.module.capability(Capability::VariablePointers);
            }
            through_variable(g, elements, cursor, Decoration::AliasedPointer)
        }
        6..9 if is_address => addresses::through_integers(g, elements, cursor),
        6 if g.module.version >= 4 && g.takes(Feature::NullConstants) => {
            through_null(g, elements, cursor)
        }
        _ => step(g, elements, cursor),
    }
}

/// This pointer or another of its type, by a select or a phi.
pub(super) fn choose(
    g: &mut Generator,
    cursor: Cursor,
    other: impl FnOnce(&mut Generator) -> Cursor,
) -> Cursor {
    let condition = g.condition();
    choose_by(g, condition, cursor, other)
}

pub(super) fn choose_by(
    g: &mut Generator,
    condition: Word,
    cursor: Cursor,
    other: impl FnOnce(&mut Generator) -> Cursor,
) -> Cursor {
    if !(g.can_branch() && g.opts(Feature::Selections, 50)) {
        let other = other(g);
        return cursor
            .or(other, g.emit_typed(Op::Select, cursor.ty, &[condition, other.id, cursor.id]));
    }
    let (header, mut arm) = (g.function.label, None);
    g.only_if(condition, |g| {
        arm = Some((other(g), g.function.label));
        true
    });
    let (other, arm) = arm.expect("the arm was written");
    cursor.or(other, g.emit_typed(Op::Phi, cursor.ty, &[cursor.id, header, other.id, arm]))
}

/// OpPtrAccessChain, forward or back.
pub(super) fn step(g: &mut Generator, elements: &Elements, cursor: Cursor) -> Cursor {
    let Cursor { low, high, .. } = cursor;
    let (count, odd) = (elements.length - (high - low), g.new_type(Ty::is_signed).with_lanes(1));
    let ty = if odd.bits() != 32 && g.opts(Feature::OddWidthIndices, 50) { odd } else { I32 };
    let (steps, new_low, new_high) = if count > 1 && g.opts(Feature::DynamicIndexing, 60) {
        let from_first = g.computed_below(ty, count);
        let steps =
            if low == 0 { from_first } else { g.with_constant(Op::ISub, from_first, low.into()) };
        (steps.id, 0, elements.length - 1)
    } else {
        let new_low = g.dice.below(count);
        (g.splat(ty, u64::from(new_low).wrapping_sub(low.into())), new_low, new_low + high - low)
    };
    let id = g.emit_typed(Op::PtrAccessChain, cursor.ty, &[cursor.id, steps]);
    Cursor { id, low: new_low, high: new_high, ..cursor }
}

/// Stores the pointer and loads it again. A variable that holds an address must make a `promise`.
pub(super) fn through_variable(
    g: &mut Generator,
    elements: &Elements,
    cursor: Cursor,
    promise: Decoration,
) -> Cursor {
    let is_private = !g.function.is_shared && g.opts(Feature::PrivateVariables, 25);
    let class = if is_private { StorageClass::Private } else { StorageClass::Function };
    let (variable, ty) = (g.module.id(), g.module.pointer(class, cursor.ty));
    let section = if is_private { &mut g.module.globals } else { &mut g.function.locals };
    section.push(Op::Variable, &[ty, variable, class as u32]);
    if elements.class() == StorageClass::PhysicalStorageBuffer {
        g.module.decorate(variable, promise, &[]);
    }
    g.touch(variable, class);
    g.emit(Op::Store, &[variable, cursor.id]);
    let mut held = cursor;
    if g.can_branch() && g.opts(Feature::Selections, 40) {
        let condition = g.condition();
        g.only_if(condition, |g| {
            let other = elements.cursor(g);
            g.emit(Op::Store, &[variable, other.id]);
            held = cursor.or(other, 0);
            true
        });
    }
    Cursor { id: g.emit_typed(Op::Load, cursor.ty, &[variable]), ..held }
}

/// The pointer may become null, and another then takes its place.
fn through_null(g: &mut Generator, elements: &Elements, cursor: Cursor) -> Cursor {
    let (condition, null) =
        (g.condition(), g.module.declare(Op::ConstantNull, Some(cursor.ty), &[]));
    let perhaps = g.emit_typed(Op::Select, cursor.ty, &[condition, cursor.id, null]);
    let (is_null, other) = (g.op(Op::PtrEqual, BOOL, &[perhaps, null]), elements.cursor(g));
    cursor.or(other, g.emit_typed(Op::Select, cursor.ty, &[is_null.id, other.id, perhaps]))
}
