//! What differs from one real run to another, or from one real chip to the next.

use crate::Register;

/// A finding must not rest on one choice of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variation {
    pub estimates: Estimates,
    pub garbage: Garbage,
}

/// Where reciprocals, roots and transcendentals fall within their documented error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimates {
    #[default]
    Nearest,
    Smaller,
    Larger,
}

/// What registers, LDS and scratch memory hold until they are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Garbage {
    #[default]
    Noise,
    /// The noise with every bit flipped.
    Flipped,
    /// The noise, flipped in this register alone.
    FlippedIn(Register),
}

impl Variation {
    pub fn new(estimates: Estimates, garbage: Garbage) -> Self {
        Self { estimates, garbage }
    }
}

impl Garbage {
    pub(crate) fn in_register(self, register: Register, lane: usize) -> u32 {
        let is_flipped = self == Self::Flipped || self == Self::FlippedIn(register);
        let noise = (u32::from(register.0) << 6 | lane as u32 | 1 << 20).wrapping_mul(0x9e37_79b1);
        noise ^ noise >> 15 ^ if is_flipped { u32::MAX } else { 0 }
    }

    pub(crate) fn in_memory(self) -> u8 {
        if self == Self::Flipped { 0x32 } else { 0xcd }
    }
}
