//! Valid addresses for a bare module: each pointer in its blocks gets a buffer to point to.

use super::{RUNTIME_ARRAY_LENGTH, Seeder};
use crate::reflect::{Reflection, Type};
use crate::{Address, Descriptor, Inputs, Resource};
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use std::collections::VecDeque;

/// A pointee of fixed size repeats, for pointer arithmetic, in at most this many bytes.
const REPEATED_BYTES: usize = 4096;
/// A list ends in a null pointer after this many nodes, and a tree at this depth.
const DEPTH: usize = 4;
/// Past this many buffers, pointers of one type and depth share theirs.
const SEPARATE_BUFFERS: u32 = 32;

/// By struct and member, the type of pointer that an integer member stands for.
type AddressMembers = FxHashMap<(Word, u32), Word>;

/// A place for an address, the type of that pointer, and the pointers followed to get there.
struct Slot {
    holder: Option<Descriptor>,
    at: usize,
    pointer: Word,
    path: Vec<Word>,
}

impl Seeder<'_> {
    pub(super) fn addresses(&mut self, inputs: &mut Inputs) {
        let reflection = self.reflection;
        if !reflection.module.declares(Capability::PhysicalStorageBufferAddresses) {
            return;
        }
        let members = members_used_as_addresses(reflection);
        let slots_of = |holder, block, path: &[Word]| -> Vec<Slot> {
            let scalars =
                reflection.block_members(block, RUNTIME_ARRAY_LENGTH).into_iter().flatten();
            let slots = scalars.filter(|each| each.lane == 0).filter_map(|each| {
                let pointer = each.pointer.or(members.get(&each.member).copied())?;
                Some(Slot { holder, at: each.offset, pointer, path: path.to_vec() })
            });
            slots.collect()
        };
        let mut slots = VecDeque::new();
        for (_, block) in reflection.push_constants() {
            slots.extend(slots_of(None, block, &[]));
        }
        for variable in reflection.resources() {
            let own = inputs.resources.keys();
            for &at in own.filter(|at| (at.set, at.binding) == (variable.set, variable.binding)) {
                slots.extend(slots_of(Some(at), variable.element_type, &[]));
            }
        }
        let mut free =
            (0..).map(|binding| Descriptor { set: Address::UNBOUND_SET, binding, element: 0 });
        let (mut latest, mut made) = (FxHashMap::default(), 0);
        while let Some(Slot { holder, at, pointer, mut path }) = slots.pop_front() {
            let depth = path.iter().filter(|&&earlier| earlier == pointer).count();
            let shared =
                latest.get(&(pointer, depth)).copied().filter(|_| made >= SEPARATE_BUFFERS);
            let make = || {
                let Type::Pointer(_, pointee) = reflection.type_of(pointer) else { return None };
                let buffer = free.find(|at| !inputs.resources.contains_key(at))?;
                let address = Address::new(buffer, 0)?;
                path.push(pointer);
                let inner = slots_of(Some(buffer), pointee, &path);
                self.start(buffer);
                let bytes = self.pointee(pointer, pointee, inner.is_empty())?;
                inputs.resources.insert(buffer, Resource::Buffer(bytes));
                slots.extend(inner);
                made += 1;
                latest.insert((pointer, depth), address);
                Some(address)
            };
            let address = if depth < DEPTH { shared.or_else(make) } else { None };
            inputs.overwrite(holder, at, address.map_or(0, Address::bits));
        }
    }

    fn pointee(&mut self, pointer: Word, ty: Word, repeats: bool) -> Option<Vec<u8>> {
        let length = if repeats { self.runtime_length } else { RUNTIME_ARRAY_LENGTH };
        let scalars = self.reflection.block_scalars(ty, length)?;
        let end = scalars.iter().map(|(at, scalar)| at + scalar.size()).max()?;
        let widest = scalars.iter().map(|(_, scalar)| scalar.size()).max()?;
        let stated = self.reflection.decoration_number(pointer, None, Decoration::ArrayStride);
        let stride =
            (stated.unwrap_or(0) as usize).min(REPEATED_BYTES).max(end.next_multiple_of(widest));
        let mut bytes = Vec::new();
        for index in 1..=if repeats { (REPEATED_BYTES / stride).max(1) } else { 1 } {
            let mut element = Vec::new();
            self.fill(&mut element, ty, length)?;
            bytes.extend(element);
            bytes.resize(index * stride, 0);
        }
        Some(bytes)
    }
}

/// The integer members that code turns into pointers, as `Block(constants.address)` does in GLSL.
fn members_used_as_addresses(reflection: &Reflection) -> AddressMembers {
    let all = || reflection.module.all_inst_iter();
    let defined: FxHashMap<_, _> = all().filter_map(|each| Some((each.result_id?, each))).collect();
    let mut stored: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for store in all().filter(|each| each.op() == Op::Store) {
        stored.entry(store.id_at(0)).or_default().extend(store.id_at(1));
    }
    let is_pointer = |&ty: &Word| {
        matches!(reflection.type_of(ty), Type::Pointer(StorageClass::PhysicalStorageBuffer, _))
    };
    let casts = all().filter(|each| matches!(each.op(), Op::ConvertUToPtr | Op::Bitcast));
    let mut pending: Vec<_> =
        casts.filter_map(|cast| cast.id_at(0).zip(cast.result_type.filter(is_pointer))).collect();
    let (mut members, mut seen) = (AddressMembers::default(), FxHashSet::default());
    while let Some((id, pointer)) = pending.pop() {
        let Some(source) = defined.get(&id).filter(|_| seen.insert(id)) else { continue };
        let earlier = match source.op() {
            Op::IAdd | Op::ISub | Op::Bitcast | Op::CopyObject | Op::Load => {
                Vec::from_iter(source.id_at(0))
            }
            Op::Phi | Op::Select => source.ids().collect(),
            Op::Variable => stored.get(&Some(id)).cloned().unwrap_or_default(),
            Op::AccessChain | Op::InBoundsAccessChain => {
                members.extend(last_member(reflection, &defined, source).map(|at| (at, pointer)));
                continue;
            }
            _ => continue,
        };
        pending.extend(earlier.into_iter().map(|id| (id, pointer)));
    }
    members
}

/// The innermost struct that an access chain enters, and the member.
fn last_member(
    reflection: &Reflection,
    defined: &FxHashMap<Word, &Instruction>,
    chain: &Instruction,
) -> Option<(Word, u32)> {
    let base = defined.get(&chain.id_at(0)?)?.result_type?;
    let Type::Pointer(_, mut ty) = reflection.type_of(base) else { return None };
    let mut last = None;
    for index in chain.ids().skip(1) {
        ty = match reflection.type_of(ty) {
            Type::Struct(members) => {
                let index = reflection.integer_constant(index)? as u32;
                last = Some((ty, index));
                *members.get(index as usize)?
            }
            Type::Array { element, .. } => element,
            _ => return None,
        };
    }
    last
}
