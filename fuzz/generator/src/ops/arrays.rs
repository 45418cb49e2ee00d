//! Arrays that are reached through computed indices.

use super::memory::{introduce, load_from, store_to};
use crate::generator::Generator;
use crate::memory::{BlockKind, Variable};
use crate::module::U32;
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op, StorageClass};

/// Loads and stores that are side by side or may overlap, which a compiler will try to merge,
/// forward or drop.
pub(crate) fn sweep(g: &mut Generator) {
    let (storable, length) = (g.storable(), 4 + g.dice.below(3));
    let element = g.choose_type(|ty| storable(ty.scalar()));
    let ty = g.array(element, length);
    let scalars = g.random_scalars(ty, Fact::INPUT);
    let array = if g.has_output_buffer() && g.dice.chance(55) {
        let part = g.lay_out(ty, 1);
        g.output_variable(part, &scalars)
    } else if g.may(Feature::LocalVariables) && g.opts(Feature::Initialisers, 40) {
        g.uses(Feature::LocalVariables);
        let initialiser = g.random_constant(ty, Fact::CARRIED).id;
        g.new_variable(StorageClass::Function, ty, Some(initialiser))
    } else {
        Variable { fact: Fact::INPUT, ..g.input_variable(ty, &scalars) }
    };
    let is_readable = !(array.is_writable && array.is_in_buffer()) || g.may_read_back();
    let span = 2 + g.dice.below(2);
    let base = match array.class {
        StorageClass::PushConstant => g.uniform_index(length - span + 1),
        _ => g.dynamic_index(length - span + 1),
    };
    for _ in 0..g.dice.pick(&[2, 2, 3, 4]) {
        let index = match g.dice.below(span) {
            _ if g.dice.chance(20) => g.index_into(&array, length),
            0 => base.id,
            offset => g.with_constant(Op::IAdd, base, offset.into()).id,
        };
        let access = if !is_readable || array.is_writable && g.dice.chance(55) {
            store_to
        } else {
            load_from
        };
        access(g, &array.at(index, element));
    }
    g.function.variables.extend(is_readable.then_some(array));
}

/// Copies the parts of a struct, an array or a vector in a buffer to a local array, and indexes that.
pub(crate) fn regroup(g: &mut Generator) {
    let (storable, length) = (g.storable(), g.dice.pick(&[1, 1, 2, 3]));
    let element = g.choose_type(|ty| storable(ty.scalar()));
    let ty = g.array(element, length);
    let source_type = match g.dice.below(3) {
        0 if element.lanes() == 1 && length > 1 => element.with_lanes(length),
        1 => ty,
        _ => g.structure(&vec![element; length as usize], false),
    };
    let scalars = g.random_scalars(source_type, Fact::INPUT);
    let source = Variable { fact: Fact::INPUT, ..g.input_variable(source_type, &scalars) };
    let whole = g.opts(Feature::AggregateAccess, 50).then(|| g.load(&source));
    let part = |index| match whole {
        Some(whole) => g.extract(whole, index),
        None => {
            let part = source.at(g.uint(index), element);
            g.load(&part)
        }
    };
    let parts: Vec<Value> = (0..length).map(part).collect();
    let (array, value) = (g.new_variable(StorageClass::Function, ty, None), g.compose(ty, &parts));
    g.store(&array, value);
    let chosen = array.at(g.index(length), element);
    load_from(g, &chosen);
}

pub(crate) fn can_add_runtime_array(g: &Generator) -> bool {
    !g.buffers.has(BlockKind::Unsized)
}

pub(crate) fn runtime_array(g: &mut Generator) {
    let has_header = g.dice.chance(50);
    if has_header {
        let header = g.edge_integer(32);
        let part = g.lay_out(U32, 1);
        let variable = g.add_member(BlockKind::Unsized, part, &[header]);
        load_from(g, &variable);
    }
    let is_writable = g.may_read_back() && g.dice.chance(60);
    let writers = if is_writable { g.entry.invocations } else { 1 };
    let (element, length) = (g.any_type(1, &g.storable()), writers + g.dice.below(5));
    let plain = g.array(element, length);
    let (part, scalars) = (g.lay_out(plain, 1), g.random_scalars(plain, Fact::INPUT));
    let mut array = g.add_member(BlockKind::Unsized, part, &scalars);
    (array.is_writable, array.is_piecewise) = (is_writable, true);
    if is_writable {
        g.buffers.writes_runtime_array = true;
        g.note_memory_write();
    } else {
        array.fact = Fact::INPUT;
    }
    let element = g.part(array.ty, 0);
    if g.dice.chance(70) {
        let length = g.op(Op::ArrayLength, U32, &[array.root, has_header.into()]);
        g.offer(length);
        if writers == 1 && g.opts(Feature::DynamicIndexing, 70) {
            let place = array.at(below_length(g, length).id, element);
            (if is_writable { store_to } else { load_from })(g, &place);
        }
    }
    if writers > 1 {
        array = Variable { is_portable: false, ..array.at(g.invocation_index().id, element) };
    }
    introduce(g, array);
}

/// An index that only the array's length at run time bounds.
fn below_length(g: &mut Generator, length: Value) -> Value {
    let any = g.input(U32, Fact::WIDE);
    if g.dice.chance(50) {
        return g.op(Op::UMod, U32, &[any.id, length.id]);
    }
    let last = g.with_constant(Op::ISub, length, 1);
    g.glsl(Glsl::UMin, U32, &[any.id, last.id])
}
