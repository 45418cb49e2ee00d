//! Buffer device addresses among a case's inputs.
//!
//! A device chooses where a buffer lies, so a case names an address by its buffer and an offset.
//! Among the bytes of the inputs that name takes the eight bytes of the address itself, and whoever
//! runs the case puts the real address there.

mod stated;

pub(crate) use stated::StatedAddress;

use crate::{Descriptor, Inputs, Resource};
use std::collections::{BTreeMap, BTreeSet};

/// The top 16 bits of a name. The rest must be a place in one of the case's buffers, so the chance
/// that data reads as an address is negligible.
const TAG: u64 = 0xadd5;
/// The bits of the set, the binding, the element and the offset.
const FIELDS: [u32; 4] = [5, 11, 8, 24];

/// A place in one of a case's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Address {
    pub buffer: Descriptor,
    pub offset: u32,
}

/// An address in a buffer or in the push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredAddress {
    /// `None` for the push constants.
    pub holder: Option<Descriptor>,
    /// The first of its eight bytes, a multiple of 4.
    pub at: usize,
    pub address: Address,
}

impl Address {
    /// Wherever a case runs, each buffer starts at a multiple of this.
    pub const ALIGNMENT: u32 = 64;
    /// The set in which spvhunt puts the buffers that no variable binds.
    pub const UNBOUND_SET: u32 = 15;

    /// `None` past set 31, binding 2047, element 255 or 16 MiB.
    pub fn new(buffer: Descriptor, offset: u32) -> Option<Self> {
        let address = Self { buffer, offset };
        address
            .fields()
            .iter()
            .zip(FIELDS)
            .all(|(field, bits)| field >> bits == 0)
            .then_some(address)
    }

    fn fields(self) -> [u32; 4] {
        [self.buffer.set, self.buffer.binding, self.buffer.element, self.offset]
    }

    /// What stands for it among the bytes of the inputs.
    pub fn bits(self) -> u64 {
        let fields = self.fields().into_iter().zip(FIELDS);
        fields.fold(TAG, |name, (field, bits)| name << bits | u64::from(field))
    }

    fn named_by(name: u64) -> Option<Self> {
        let mut shift = 48;
        (name >> shift == TAG).then_some(())?;
        let [set, binding, element, offset] = FIELDS.map(|bits| {
            shift -= bits;
            (name >> shift) as u32 & ((1 << bits) - 1)
        });
        Some(Self { buffer: Descriptor { set, binding, element }, offset })
    }
}

impl StoredAddress {
    /// Its bytes on a device where its buffer starts at `start`.
    pub fn placed(self, start: u64) -> [u8; 8] {
        start.wrapping_add(self.address.offset.into()).to_le_bytes()
    }

    /// Names the address again in what a run left, unless a shader has overwritten it.
    pub fn restore(self, start: u64, memory: &mut BTreeMap<Descriptor, Vec<u8>>) {
        let holder = self.holder.and_then(|holder| memory.get_mut(&holder));
        if let Some(bytes) = holder.and_then(|bytes| bytes.get_mut(self.at..self.at + 8))
            && *bytes == self.placed(start)
        {
            bytes.copy_from_slice(&self.address.bits().to_le_bytes());
        }
    }
}

impl Inputs {
    /// Every address in the push constants and the buffers.
    pub fn addresses(&self) -> Vec<StoredAddress> {
        let mut found = Vec::new();
        for holder in [None].into_iter().chain(self.resources.keys().copied().map(Some)) {
            let bytes = self.plain_bytes(holder).unwrap_or_default();
            for (index, window) in bytes.windows(8).step_by(4).enumerate() {
                let name = u64::from_le_bytes(window.try_into().expect("it has eight bytes"));
                let address = Address::named_by(name).filter(|&address| self.holds(address));
                found.extend(address.map(|address| StoredAddress {
                    holder,
                    at: 4 * index,
                    address,
                }));
            }
        }
        found
    }

    /// The buffers that addresses lead to, from the push constants and from `bound` resources.
    pub fn addressed_from(&self, bound: impl Fn(Descriptor) -> bool) -> BTreeSet<Descriptor> {
        let (addresses, mut reached) = (self.addresses(), BTreeSet::new());
        loop {
            let before = reached.len();
            for stored in &addresses {
                if stored.holder.is_none_or(|holder| bound(holder) || reached.contains(&holder)) {
                    reached.insert(stored.address.buffer);
                }
            }
            if reached.len() == before {
                return reached;
            }
        }
    }

    /// The end of a buffer counts as a place in it.
    fn holds(&self, address: Address) -> bool {
        let bytes = self.plain_bytes(Some(address.buffer)).unwrap_or_default();
        !bytes.is_empty() && address.offset as usize <= bytes.len()
    }

    fn plain_bytes(&self, holder: Option<Descriptor>) -> Option<&[u8]> {
        match holder.map(|holder| self.resources.get(&holder)) {
            None => Some(&self.push_constants),
            Some(Some(Resource::Buffer(bytes))) => Some(bytes),
            Some(_) => None,
        }
    }

    pub(crate) fn overwrite(
        &mut self,
        holder: Option<Descriptor>,
        at: usize,
        bits: u64,
    ) -> Option<()> {
        let bytes = match holder.map(|holder| self.resources.get_mut(&holder)) {
            None => &mut self.push_constants,
            Some(Some(Resource::Buffer(bytes))) => bytes,
            Some(_) => return None,
        };
        bytes.get_mut(at..)?.get_mut(..8)?.copy_from_slice(&bits.to_le_bytes());
        Some(())
    }
}
