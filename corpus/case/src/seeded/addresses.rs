//! Valid addresses for a bare module: each pointer in its blocks gets a buffer to point to.

use super::address_members::members_used_as_addresses;
use super::{RUNTIME_ARRAY_LENGTH, Seeder};
use crate::reflect::Type;
use crate::{Address, Descriptor, Inputs, Resource};
use rustc_hash::FxHashMap;
use spvhunt_spirv::spirv::{Capability, Decoration, Word};
use std::collections::VecDeque;

/// A pointee of fixed size repeats, for pointer arithmetic, in at most this many bytes.
const REPEATED_BYTES: usize = 4096;
/// A list ends in a null pointer after this many nodes, and a tree at this depth.
const DEPTH: usize = 4;
/// Past this many buffers, pointers of one type and depth share theirs.
const SEPARATE_BUFFERS: u32 = 32;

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
