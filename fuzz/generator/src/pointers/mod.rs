//! Pointers as values: variable pointers and device addresses.
//!
//! A statement makes an array, takes a pointer to an element through a few *routes*, and brings
//! what it then points at into scope as a variable. The range of elements that a pointer may be at
//! is tracked, so that no route leaves the array.

mod addresses;
mod elements;
mod flow;
pub(crate) mod linked;
mod routes;

pub(crate) use flow::may_loop;

use crate::control::calls;
use crate::generator::Generator;
use crate::memory::{BlockKind, Variable};
use crate::module::{BOOL, I32, Ty, U32};
use crate::ops::memory::{self, introduce};
use crate::values::Fact;
use elements::{Cursor, Elements};
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass};

pub(crate) fn has_storage_class(g: &Generator) -> bool {
    !g.buffers.use_buffer_block
}

/// Where workgroup memory may have a layout, every pointer into it needs a stride.
pub(crate) fn can_point_into_workgroup(g: &Generator) -> bool {
    memory::can_add_workgroup_variable(g)
        && g.module.version >= 3
        && g.entry.invocations <= 64
        && !g.module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR)
}

/// A variable pointer may not point at a matrix or into one.
fn element_type(g: &mut Generator) -> Ty {
    let storable = g.storable();
    let ty = g.any_type(1, &storable);
    let is_matrix = |ty: &Ty| matches!(ty, Ty::Matrix { .. });
    let has_matrix = is_matrix(&ty) || g.parts(ty).iter().any(is_matrix);
    if has_matrix { g.new_type(|ty| storable(ty.scalar())) } else { ty }
}

fn length(g: &mut Generator) -> u32 {
    g.dice.pick(&[2, 2, 3, 4, 5])
}

pub(crate) fn into_buffer(g: &mut Generator) {
    g.module.capability(Capability::VariablePointersStorageBuffer);
    let (ty, length) = (element_type(g), length(g));
    let element = g.lay_out(ty, 1);
    let array = g.repeat(element, length, 1);
    let in_buffer = |g: &mut Generator, is_output| {
        let scalars = g.random_scalars(array.ty, Fact::INPUT);
        let variable = match is_output {
            true => g.output_variable(array, &scalars),
            false => g.add_member(BlockKind::Input, array, &scalars),
        };
        Elements::of_variable(g, variable)
    };
    let is_output = g.may_read_back() && g.dice.chance(80);
    let elements = in_buffer(g, is_output);
    if !(is_output && g.opts(Feature::FullVariablePointers, 25)) {
        return exercise(g, &elements);
    }
    g.module.capability(Capability::VariablePointers);
    let (input, own) = (in_buffer(g, false), elements.cursor(g));
    // All invocations must pick the same buffer.
    let (picked, zero) = (g.data.below(2), g.uint(0));
    let picked = g.buffered(U32, &[picked.into()]);
    let condition = g.op(Op::INotEqual, BOOL, &[picked.id, zero]).id;
    let either = routes::choose_by(g, condition, own, |g| input.cursor(g));
    let either = routes::step(g, &elements, either);
    introduce(g, Variable { is_writable: false, ..elements.place(either) });
}

pub(crate) fn into_workgroup(g: &mut Generator) {
    g.module.capability(Capability::VariablePointers);
    g.entry.workgroup_variables += 1;
    let room = 2048 / 5 / g.entry.invocations;
    let is_small = |ty: Ty| ty.bits() / 8 * ty.lanes().next_power_of_two() <= room;
    let (element, length) =
        (g.choose_type(|ty| ty.scalar() != ScalarType::Bool && is_small(ty)), length(g));
    let array = g.array(element, length);
    let value = g.bounded(array, Fact::CARRIED);
    let [_, own] = memory::workgroup_array(g, value);
    let elements = Elements::of_variable(g, own);
    exercise(g, &elements);
}

pub(crate) fn by_address(g: &mut Generator) {
    let (ty, length) = (element_type(g), length(g));
    let element = g.lay_out(ty, 1);
    let array = g.repeat(element, length, 1);
    let elements = addresses::new_array(g, array);
    if !g.dice.chance(15) {
        return exercise(g, &elements);
    }
    // A Restrict pointer is the only way to its array.
    let cursor = elements.cursor(g);
    if elements.is_writable() && may_call(g) && g.dice.chance(50) {
        let other = addresses::new_array(g, array).cursor(g);
        overlap_in_helper(g, &elements, [cursor, other], Decoration::Restrict);
    } else if g.takes(Feature::LocalVariables) {
        let held = routes::through_variable(g, &elements, cursor, Decoration::RestrictPointer);
        introduce(g, elements.place(held));
    } else {
        introduce(g, elements.place(cursor));
    }
}

fn may_call(g: &Generator) -> bool {
    g.may(Feature::Calls) && g.may(Feature::PointerParameters) && calls::can_call(g)
}

fn exercise(g: &mut Generator, elements: &Elements) {
    let first = routes::wander(g, elements);
    introduce(g, elements.place(first));
    if g.dice.chance(20) {
        return;
    }
    // Often the second may be the first, where no compiler can tell.
    let second = match g.dice.chance(50) {
        true => routes::choose(g, first, |g| elements.cursor(g)),
        false => routes::wander(g, elements),
    };
    let pair = [first, second];
    if g.dice.chance(45) {
        compare(g, elements, pair);
    }
    if !elements.is_writable() {
        introduce(g, elements.place(pair[1]));
    } else if may_call(g) && g.dice.chance(35) {
        overlap_in_helper(g, elements, pair, Decoration::Aliased);
    } else {
        let [one, other] = same_part(g, elements, pair);
        for place in [&one, &other] {
            let value = g.bounded(place.ty, Fact::CARRIED);
            g.store(place, value);
        }
        let value = g.load(&one);
        g.offer(value);
    }
}

/// A scalar or vector at one place within each of two elements, which may be the same element.
fn same_part(g: &mut Generator, elements: &Elements, [one, other]: [Cursor; 2]) -> [Variable; 2] {
    let mut part = elements.place(one);
    while !part.ty.is_vector() {
        part = g.step_into(&part);
    }
    [part.clone(), Variable { base: Some(other.id), ..part }]
}

/// Stores through both parameters of a function, which then loads through the first.
fn overlap_in_helper(
    g: &mut Generator,
    elements: &Elements,
    pair: [Cursor; 2],
    promise: Decoration,
) {
    g.uses(Feature::PointerParameters);
    calls::in_helper(g, &pair.map(|cursor| [cursor.ty, cursor.id]), |g, parameters| {
        parameters.iter().for_each(|&id| g.module.decorate(id, promise, &[]));
        let pair = [0, 1].map(|index| Cursor { id: parameters[index], ..pair[index] });
        let [one, other] = same_part(g, elements, pair);
        for place in [&one, &other] {
            let value = g.bounded(place.ty, Fact::CARRIED);
            g.store(place, value);
        }
        Some(g.load(&one))
    });
}

fn compare(g: &mut Generator, elements: &Elements, pair: [Cursor; 2]) {
    let operands = pair.map(|cursor| cursor.id);
    let value = match g.dice.pick(&[Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff]) {
        _ if elements.class() == StorageClass::PhysicalStorageBuffer => {
            addresses::compare(g, operands)
        }
        _ if g.module.version < 4 => return,
        Op::PtrDiff => g.op(Op::PtrDiff, I32, &operands),
        op => g.op(op, BOOL, &operands),
    };
    g.offer(value);
}
