//! Device addresses. Where a buffer lies is the device's choice, so an address is known only as an
//! offset into its buffer, and as a number it is unknown but for its lowest bits.

use crate::value::{Pointer, Space, Value, mask};

/// Some of the eight bytes of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) region: u32,
    /// It wraps, and may lie outside the buffer.
    pub(crate) offset: u64,
    /// The first of its bits, and their number.
    pub(crate) shift: u8,
    pub(crate) width: u8,
}

/// What the upper half of an address gains when `added` is added to the whole. That includes the
/// carry out of the lower half, which depends on where the buffer lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Carry {
    pub(crate) region: u32,
    /// The lower half of the offset that it starts from.
    pub(crate) from: u32,
    pub(crate) added: u64,
}

impl Address {
    pub(crate) fn whole(region: u32, offset: u64) -> Self {
        Self { region, offset, shift: 0, width: 64 }
    }

    pub(crate) fn of(value: Value) -> Option<Self> {
        match value {
            Value::Address(address) => Some(address),
            Value::Pointer(Pointer { space: Space::Bytes(region), offset, .. }) => {
                Some(Self::whole(region, offset.into()))
            }
            _ => None,
        }
    }

    pub(crate) fn is_whole(self) -> bool {
        self.width == 64
    }

    /// Part number `index` of parts of `width` bits.
    pub(crate) fn part(self, index: u32, width: u32) -> Option<Self> {
        let shift = u32::from(self.shift) + index * width;
        let fits = (index + 1) * width <= self.width.into();
        fits.then_some(Self { shift: shift as u8, width: width as u8, ..self })
    }

    /// Both side by side, if `above` holds the next bits of the same address.
    pub(crate) fn followed_by(self, above: Self) -> Option<Self> {
        // Bits depend on no more of the offset than lies at and below them.
        let agree = (self.offset ^ above.offset) & mask((self.shift + self.width).into()) == 0;
        (self.region == above.region && above.shift == self.shift + self.width && agree)
            .then_some(Self { shift: self.shift, width: self.width + above.width, ..above })
    }

    /// With `number` added to these bits.
    pub(crate) fn plus(self, number: u64) -> Self {
        Self { offset: self.offset.wrapping_add(number << self.shift), ..self }
    }
}
