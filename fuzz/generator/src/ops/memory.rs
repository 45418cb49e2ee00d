//! Variables of every storage class, and loads, stores and copies.

use super::specialisation;
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::Ty;
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, Stage};
use spvhunt_spirv::spirv::{MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word};

pub(crate) fn load_input(g: &mut Generator) {
    let ty = g.new_type(|ty| !ty.is_bool());
    let value = g.input(ty, Fact::WIDE);
    g.offer(value);
}

pub(crate) fn output(g: &mut Generator) {
    let ty = g.choose_type(|_| true);
    let value = g.value(ty);
    g.sink(value);
}

/// Brings a variable into scope and puts it to use.
pub(crate) fn introduce(g: &mut Generator, variable: Variable) {
    g.function.variables.push(variable.clone());
    if variable.is_writable && g.dice.chance(if variable.ty.is_vector() { 20 } else { 70 }) {
        store_to(g, &variable);
    }
    if variable.is_in_buffer() {
        load_from(g, &variable);
    }
}

/// A function or private variable.
pub(crate) fn own_variable(g: &mut Generator, class: StorageClass) {
    let ty = g.any_type(2, &|_| true);
    let initialiser =
        g.opts(Feature::Initialisers, 40).then(|| g.random_constant(ty, Fact::CARRIED).id);
    let variable = g.new_variable(class, ty, initialiser);
    if initialiser.is_none() {
        let value = g.bounded(ty, Fact::CARRIED);
        g.store(&variable, value);
    }
    introduce(g, variable);
}

pub(crate) fn input_variable(g: &mut Generator) {
    let ty = g.any_type(2, &g.storable());
    let scalars = g.random_scalars(ty, Fact::INPUT);
    let variable = g.input_variable(ty, &scalars);
    introduce(g, Variable { fact: Fact::INPUT, ..variable });
}

/// A place in the output buffer that is read as well as written.
pub(crate) fn buffer_variable(g: &mut Generator) {
    let ty = g.any_type(2, &g.storable());
    let (part, scalars) = (g.lay_out(ty, 1), g.random_scalars(ty, Fact::INPUT));
    let variable = g.output_variable(part, &scalars);
    store_to(g, &variable);
    introduce(g, variable);
}

/// Loads an aggregate from a buffer, and rebuilds it without its layout in a local variable.
pub(crate) fn copy_from_buffer(g: &mut Generator) {
    let ty = g.aggregate_type(2, &g.storable());
    let scalars = g.random_scalars(ty, Fact::INPUT);
    let source = g.input_variable(ty, &scalars);
    let laid_out = g.load(&source).with(Fact::INPUT);
    let (variable, value) =
        (g.new_variable(StorageClass::Function, ty, None), rebuild(g, laid_out, ty));
    g.store(&variable, value);
    g.function.variables.push(variable.clone());
    load_from(g, &variable);
}

fn rebuild(g: &mut Generator, value: Value, ty: Ty) -> Value {
    if value.ty == ty {
        return value;
    }
    let types = g.parts(ty);
    let part = |(index, ty)| {
        let part = g.extract(value, index);
        rebuild(g, part, ty)
    };
    let parts: Vec<_> = (0..).zip(types).map(part).collect();
    g.compose(ty, &parts)
}

pub(crate) fn is_compute(g: &Generator) -> bool {
    g.entry.stage == Stage::Compute && !g.function.is_shared
}

/// A workgroup array with an element for each invocation, and this one's element, which holds `value`.
pub(crate) fn workgroup_array(g: &mut Generator, value: Value) -> [Variable; 2] {
    let (ty, class) = (g.array(value.ty, g.entry.invocations), StorageClass::Workgroup);
    let whole = if g.opts_spec_size() {
        let operands = [g.type_id(value.ty), specialisation::size(g, g.entry.invocations)];
        let (array, id) = (g.module.declare_anew(Op::TypeArray, None, &operands), g.module.id());
        g.module.variable(id, class, array);
        Variable::new(id, class, ty)
    } else {
        g.new_variable(class, ty, None)
    };
    let own = Variable { is_portable: false, ..whole.at(g.invocation_index().id, value.ty) };
    g.store(&own, value);
    [whole, own]
}

/// There are 16 KiB of workgroup memory on every device.
pub(super) const MOST_WORKGROUP_VARIABLES: u32 = 6;

pub(crate) fn can_add_workgroup_variable(g: &Generator) -> bool {
    is_compute(g)
        && g.entry.workgroup_variables < MOST_WORKGROUP_VARIABLES
        && g.entry.invocations <= 8
}

fn workgroup_value(g: &mut Generator) -> Value {
    g.entry.workgroup_variables += 1;
    let ty = g.any_type(1, &|_| true);
    g.bounded(ty, Fact::CARRIED)
}

pub(crate) fn workgroup_variable(g: &mut Generator) {
    let value = workgroup_value(g);
    let variable = if g.entry.workgroups.size == [1; 3] {
        let variable = g.new_variable(StorageClass::Workgroup, value.ty, None);
        g.store(&variable, value);
        variable
    } else {
        let [_, own] = workgroup_array(g, value);
        own
    };
    introduce(g, variable);
}

/// Each invocation writes its element, waits, and reads its neighbour's. Nothing writes again.
pub(crate) fn exchange(g: &mut Generator) {
    let value = workgroup_value(g);
    let [whole, _] = workgroup_array(g, value);
    let neighbour = wait_for_neighbour(g);
    load_from(g, &whole.at(neighbour, value.ty));
}

/// A barrier for workgroup memory. Gives the index of another invocation of the group, if any.
pub(super) fn wait_for_neighbour(g: &mut Generator) -> Word {
    let semantics = g.acquire_release(MemorySemantics::WORKGROUP_MEMORY);
    let operands = [Scope::Workgroup as u32, Scope::Workgroup as u32, semantics]
        .map(|operand| g.uint(operand));
    g.emit(Op::ControlBarrier, &operands);
    // A workgroup has one invocation or an even number.
    let (own, flip) = (g.invocation_index(), g.entry.workgroups.size != [1; 3]);
    g.with_constant(Op::BitwiseXor, own, flip.into()).id
}

pub(crate) fn memory_barrier(g: &mut Generator) {
    let (scope, memory) = g.dice.pick(&[
        (Scope::Device, MemorySemantics::UNIFORM_MEMORY),
        (Scope::Device, MemorySemantics::IMAGE_MEMORY),
        (Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY),
    ]);
    let operands = [scope as u32, g.acquire_release(memory)].map(|operand| g.uint(operand));
    g.emit(Op::MemoryBarrier, &operands);
}

fn is_readable(g: &Generator, variable: &Variable) -> bool {
    variable.class != StorageClass::Output || g.may(Feature::OutputReads)
}

pub(crate) fn can_load(g: &Generator) -> bool {
    g.function.variables.iter().any(|variable| is_readable(g, variable))
}

pub(crate) fn can_store(g: &Generator) -> bool {
    g.function.variables.iter().any(|variable| variable.is_writable)
}

fn choose_variable(g: &mut Generator, accepts: impl Fn(&Generator, &Variable) -> bool) -> Variable {
    let recent = g.function.variables.iter().rev().filter(|variable| accepts(g, variable));
    let recent: Vec<_> = recent.take(6).collect();
    recent[g.dice.index(recent.len())].clone()
}

pub(super) fn load_from(g: &mut Generator, variable: &Variable) {
    if variable.class == StorageClass::Output {
        g.uses(Feature::OutputReads);
    }
    let part = g.some_part(variable);
    let value = g.load(&part);
    g.offer(value);
}

pub(super) fn store_to(g: &mut Generator, variable: &Variable) {
    let part = g.some_part(variable);
    let value = g.bounded(part.ty, Fact::CARRIED);
    g.store(&part, value);
}

pub(crate) fn load(g: &mut Generator) {
    let variable = choose_variable(g, is_readable);
    load_from(g, &variable);
}

pub(crate) fn store(g: &mut Generator) {
    let variable = choose_variable(g, |_, variable| variable.is_writable);
    store_to(g, &variable);
}

fn is_copyable(_: &Generator, variable: &Variable) -> bool {
    variable.class != StorageClass::Output
}

pub(crate) fn can_copy(g: &Generator) -> bool {
    g.function.variables.iter().any(|variable| is_copyable(g, variable))
}

/// Copies a variable, or a part of one, to another of its type, or else to a new local variable.
pub(crate) fn copy(g: &mut Generator) {
    let variable = choose_variable(g, is_copyable);
    let mut source = g.some_part(&variable);
    // Only a buffer may hold a type with an explicit layout.
    while g.is_laid_out(source.ty) {
        source = g.step_into(&source);
    }
    let suits = |target: &&Variable| {
        target.is_writable && target.ty == source.ty && target.root != source.root
    };
    if let Some(target) = g.dice.among(g.function.variables.iter().filter(suits)).cloned() {
        return copy_between(g, &target, &source);
    }
    let target = g.new_variable(StorageClass::Function, source.ty, None);
    copy_between(g, &target, &source);
    introduce(g, target);
}

fn copy_between(g: &mut Generator, target: &Variable, source: &Variable) {
    let mut operands = vec![g.pointer_to(target), g.pointer_to(source)];
    if [target.class, source.class].contains(&StorageClass::PhysicalStorageBuffer) {
        operands.extend([MemoryAccess::ALIGNED.bits(), g.least_alignment(source)]);
    }
    g.emit(Op::CopyMemory, &operands);
}
