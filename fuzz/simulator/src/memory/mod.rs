//! Memory, and the instructions that reach it.

pub(crate) mod access;
mod address;
pub(crate) mod descriptor;
pub(crate) mod format;
pub(crate) mod image;
pub(crate) mod sampling;
mod view;

/// The GPU's address space, of which 48 bits count.
pub trait Memory {
    /// `None` unless one allocation holds all of these bytes.
    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]>;
}

/// Names a texel of the image whose descriptors hold `image` as their address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Texel {
    pub image: u64,
    pub level: u32,
    /// The third is the depth or the layer.
    pub position: [u32; 3],
    pub sample: u32,
}

impl Texel {
    pub fn new(image: u64, level: u32, position: [u32; 3], sample: u32) -> Self {
        Self { image, level, position, sample }
    }
}

/// Allocations with wide gaps between them.
#[derive(Default)]
pub struct Allocations(Vec<Allocation>);

struct Allocation {
    length: usize,
    /// As far as they have been touched.
    bytes: Vec<u8>,
}

/// A scalar load may be widened, up to a cache line.
const PADDING: usize = 64;
const SPACING_BITS: u32 = 33;
/// So that a lost carry or a swapped half of an address shows.
const START: u64 = 0xffff_ff00;

impl Allocations {
    /// Gives the address.
    pub fn add(&mut self, contents: &[u8]) -> u64 {
        self.0.push(Allocation { length: contents.len(), bytes: contents.to_vec() });
        (self.0.len() as u64) << SPACING_BITS | START
    }

    /// An allocation that holds garbage.
    pub fn reserve(&mut self, length: usize) -> u64 {
        self.0.push(Allocation { length, bytes: Vec::new() });
        (self.0.len() as u64) << SPACING_BITS | START
    }
}

impl Memory for Allocations {
    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let address = (address & crate::low_bits(48)).checked_sub(START)?;
        let allocation = self.0.get_mut(((address >> SPACING_BITS) as usize).checked_sub(1)?)?;
        let start = (address & crate::low_bits(SPACING_BITS)) as usize;
        let end = start.checked_add(length)?;
        if end > allocation.length.next_multiple_of(PADDING) {
            return None;
        }
        if end > allocation.bytes.len() {
            allocation.bytes.resize(end, 0xcd);
        }
        Some(&mut allocation.bytes[start..end])
    }
}
