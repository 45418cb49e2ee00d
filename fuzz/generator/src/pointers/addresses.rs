//! Buffers that no variable binds, their addresses among the inputs, and addresses as integers.

use super::elements::{Cursor, Elements};
use crate::generator::Generator;
use crate::memory::{BlockKind, Variable};
use crate::module::{BOOL, Part, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{Address, Descriptor, Feature, Resource, ScalarType};
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

pub(super) const CLASS: StorageClass = StorageClass::PhysicalStorageBuffer;
/// It also stands for a pointer where only size and alignment matter.
pub(super) const U64: Ty = Ty::Vector(ScalarType::Uint(64), 1);
const HALVES: Ty = Ty::Vector(ScalarType::Uint(32), 2);

/// A new buffer that is reached by address alone.
pub(super) struct Heap {
    descriptor: Descriptor,
    pub(super) is_writable: bool,
    /// How many invocations need a part of their own.
    pub(super) owners: u32,
}

impl Heap {
    pub(super) fn new(g: &mut Generator, contents: Ty) -> Self {
        g.module.capability(Capability::PhysicalStorageBufferAddresses);
        g.module.extension_before(5, "SPV_KHR_physical_storage_buffer");
        g.allow_small_scalars(BlockKind::Input, contents);
        let is_writable = g.may_read_back();
        let binding = g.inputs.resources.len() as u32;
        let descriptor = Descriptor { set: Address::UNBOUND_SET, binding, element: 0 };
        g.inputs.resources.insert(descriptor, Resource::Buffer(Vec::new()));
        Self { descriptor, is_writable, owners: if is_writable { g.entry.invocations } else { 1 } }
    }

    /// The bits that stand for the address of one of its bytes.
    pub(super) fn address(&self, offset: u32) -> u64 {
        Address::new(self.descriptor, offset).expect("buffers are few and small").bits()
    }

    pub(super) fn fill(&self, g: &mut Generator, bytes: Vec<u8>) {
        g.inputs.resources.insert(self.descriptor, Resource::Buffer(bytes));
    }

    /// What `pointer` points at. The root only tells one buffer from another.
    pub(super) fn variable(&self, root: Word, pointer: Word, ty: Ty) -> Variable {
        let is_writable = self.is_writable;
        Variable {
            base: Some(pointer),
            is_writable,
            is_portable: false,
            ..Variable::new(root, CLASS, ty)
        }
    }
}

/// A buffer's first bytes are left free, in steps that keep every alignment.
pub(super) fn leading_gap(g: &mut Generator) -> u32 {
    g.dice.pick(&[0, 0, 32, 32, 224])
}

/// Loads a pointer from the inputs: the only address, or the one for this invocation.
pub(super) fn from_inputs(g: &mut Generator, pointer_type: Word, addresses: &[u64]) -> Word {
    if addresses.len() == 1 && g.dice.chance(60) {
        let member = g.input_variable(U64, addresses);
        g.buffers.declare_latest_as(member.root, pointer_type);
        g.touch(member.root, member.class);
        let ty = g.module.pointer(member.class, pointer_type);
        let chain = g.emit_typed(Op::AccessChain, ty, &[&[member.root], &member.path[..]].concat());
        return g.emit_typed(Op::Load, pointer_type, &[chain]);
    }
    let ty = integer_form(g);
    let halves = |&bits: &u64| [bits & u64::from(u32::MAX), bits >> 32];
    let scalars =
        if ty == U64 { addresses.to_vec() } else { addresses.iter().flat_map(halves).collect() };
    let member = if addresses.len() == 1 {
        g.input_variable(ty, &scalars)
    } else {
        let table = g.array(ty, addresses.len() as u32);
        g.divergent_input_variable(table, &scalars).at(g.invocation_index().id, ty)
    };
    let integer = g.load(&member);
    to_pointer(g, integer, pointer_type)
}

/// A buffer with a copy of `array` for each invocation that may write.
pub(super) fn new_array(g: &mut Generator, array: Part) -> Elements {
    let (heap, gap) = (Heap::new(g, array.ty), leading_gap(g));
    let size = g.extent(array, 1).size;
    let mut bytes = vec![0x2a; (gap + size * heap.owners).next_multiple_of(16) as usize];
    for owner in 0..heap.owners {
        let scalars = g.random_scalars(array.ty, Fact::INPUT);
        g.write_scalars(&mut bytes, gap + size * owner, array, &mut scalars.iter());
    }
    heap.fill(g, bytes);
    let root = g.module.id();
    let mut elements = Elements::of_variable(g, heap.variable(root, root, array.ty));
    elements.array.base = Some(if g.opts(Feature::RuntimeArrays, 50) {
        through_block(g, &heap, &elements, gap)
    } else {
        let starts: Vec<_> =
            (0..heap.owners).map(|owner| heap.address(gap + size * owner)).collect();
        from_inputs(g, elements.pointer_type, &starts)
    });
    elements
}

/// This invocation's first element, by way of a pointer to a block as GLSL has them.
fn through_block(g: &mut Generator, heap: &Heap, elements: &Elements, gap: u32) -> Word {
    let element = g.type_id(elements.element);
    let array = g.module.declare_anew(Op::TypeRuntimeArray, None, &[element]);
    g.module.decorate(array, Decoration::ArrayStride, &[elements.stride]);
    let block = g.module.declare_anew(Op::TypeStruct, None, &[array]);
    g.module.decorate(block, Decoration::Block, &[]);
    g.module.decorate_member(block, 0, Decoration::Offset, &[gap]);
    let pointer_type = g.module.pointer(CLASS, block);
    let (pointer, member) = (from_inputs(g, pointer_type, &[heap.address(0)]), g.uint(0));
    let first = match heap.owners {
        1 => member,
        _ => {
            let own = g.invocation_index();
            g.with_constant(Op::IMul, own, elements.length.into()).id
        }
    };
    g.emit_typed(Op::AccessChain, elements.pointer_type, &[pointer, member, first])
}

fn integer_form(g: &mut Generator) -> Ty {
    if g.opts(Feature::Int64, 65) { U64 } else { HALVES }
}

fn to_integer(g: &mut Generator, pointer: Word, ty: Ty) -> Value {
    let op = if ty == U64 && g.dice.chance(85) { Op::ConvertPtrToU } else { Op::Bitcast };
    g.op(op, ty, &[pointer])
}

fn to_pointer(g: &mut Generator, integer: Value, pointer_type: Word) -> Word {
    let op = if integer.ty == U64 && g.dice.chance(85) { Op::ConvertUToPtr } else { Op::Bitcast };
    g.emit_typed(op, pointer_type, &[integer.id])
}

/// Moves a pointer by arithmetic on its address, whole or in halves with a carry.
pub(super) fn through_integers(g: &mut Generator, elements: &Elements, cursor: Cursor) -> Cursor {
    let form = integer_form(g);
    let mut address = to_integer(g, cursor.id, form);
    if form == HALVES && !g.takes(Feature::ExtendedArithmetic) {
        return Cursor { id: to_pointer(g, address, cursor.ty), ..cursor };
    }
    let back = if form == U64 && g.dice.chance(50) { cursor.low } else { 0 };
    let steps = g.below(U32, elements.length - cursor.high + back);
    if form == U64 {
        let steps = g.convert_integer(steps, U64);
        let mut bytes = g.with_constant(Op::IMul, steps, elements.stride.into());
        if back > 0 {
            bytes = g.with_constant(Op::ISub, bytes, (back * elements.stride).into());
        }
        address = g.op(Op::IAdd, U64, &[address.id, bytes.id]);
    } else {
        let bytes = g.with_constant(Op::IMul, steps, elements.stride.into());
        let ([low, high], pair) =
            ([0, 1].map(|lane| g.extract(address, lane)), g.structure(&[U32, U32], false));
        let sum = g.op(Op::IAddCarry, pair, &[low.id, bytes.id]);
        let [low, carry] = [0, 1].map(|member| g.extract(sum, member));
        let high = g.op(Op::IAdd, U32, &[high.id, carry.id]);
        address = g.compose(HALVES, &[low, high]);
    }
    let id = to_pointer(g, address, cursor.ty);
    Cursor { id, low: cursor.low - back, high: elements.length - 1, ..cursor }
}

/// Something about two addresses in one buffer that does not depend on where it lies.
pub(super) fn compare(g: &mut Generator, pointers: [Word; 2]) -> Value {
    let form = integer_form(g);
    let mut integers = pointers.map(|pointer| to_integer(g, pointer, form));
    if form == HALVES {
        integers = integers.map(|halves| g.extract(halves, 0));
    }
    let operands = integers.map(|integer| integer.id);
    match g.dice.pick(&[
        Op::ISub,
        Op::BitwiseAnd,
        Op::IEqual,
        Op::INotEqual,
        Op::ULessThan,
        Op::UGreaterThanEqual,
    ]) {
        Op::BitwiseAnd => {
            g.with_constant(Op::BitwiseAnd, integers[0], (Address::ALIGNMENT - 1).into())
        }
        op @ (Op::IEqual | Op::INotEqual) => g.op(op, BOOL, &operands),
        op if op != Op::ISub && form == U64 => g.op(op, BOOL, &operands),
        _ => g.op(Op::ISub, integers[0].ty, &operands),
    }
}

pub(super) fn is_not_null(g: &mut Generator, pointer: Word) -> Word {
    let form = integer_form(g);
    let (integer, zero) = (to_integer(g, pointer, form), g.splat(form, 0));
    let differs = g.op(Op::INotEqual, form.of(BOOL), &[integer.id, zero]);
    if form == U64 { differs.id } else { g.op(Op::Any, BOOL, &[differs.id]).id }
}
