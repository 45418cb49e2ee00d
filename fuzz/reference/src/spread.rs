//! Which invocations of a workgroup share a subgroup. Vulkan leaves that to the device.

use crate::value::Value;
use spvhunt_spirv::spirv::BuiltIn;

/// One way of dividing a workgroup into subgroups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spread {
    /// In the order of LocalInvocationIndex, as on most devices.
    #[default]
    Packed,
    /// As many subgroups, dealt out in turn from the last invocation.
    Dealt,
    /// At least two subgroups, in which only the odd lanes are taken.
    Sparse,
    /// Each invocation has a subgroup to itself.
    Alone,
}

impl Spread {
    pub const ALL: &[Self] = &[Self::Packed, Self::Dealt, Self::Sparse, Self::Alone];

    /// Whether a workgroup that can fill its subgroups does.
    pub fn fills_subgroups(self) -> bool {
        matches!(self, Self::Packed | Self::Dealt)
    }

    /// The seat of each of `count` invocations.
    pub(crate) fn seats(self, count: u32, size: u32) -> impl Iterator<Item = Seat> {
        let room = match self {
            Self::Packed | Self::Dealt => size,
            Self::Sparse => (size / 2).clamp(1, count.div_ceil(2)),
            Self::Alone => 1,
        };
        let subgroups = count.div_ceil(room);
        (0..count).map(move |index| {
            let (subgroup, lane) = match (self, count - 1 - index) {
                (Self::Dealt, from_end) => (from_end % subgroups, from_end / subgroups),
                (Self::Sparse, _) => (index / room, (index % room * 2 + 1) % size),
                _ => (index / room, index % room),
            };
            Seat { subgroup, lane, size, subgroups }
        })
    }
}

/// An invocation's place among the subgroups of its workgroup.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seat {
    pub(crate) subgroup: u32,
    pub(crate) lane: u32,
    pub(crate) size: u32,
    subgroups: u32,
}

/// The lanes below `end`.
pub(crate) fn lanes_below(end: u32) -> u128 {
    1u128.checked_shl(end).map_or(u128::MAX, |bit| bit - 1)
}

/// One of the four components of a ballot.
pub(crate) fn ballot_word(lanes: u128, index: u32) -> Value {
    Value::Bits((lanes.checked_shr(32 * index).unwrap_or(0) as u32).into())
}

impl Seat {
    /// `None` for a built-in that does not tell of subgroups.
    pub(crate) fn built_in(self, built_in: BuiltIn, index: u32) -> Option<Value> {
        let [before, through, all] = [self.lane, self.lane + 1, self.size].map(lanes_below);
        let number = |number: u32| Value::Bits(number.into());
        Some(match built_in {
            BuiltIn::SubgroupSize => number(self.size),
            BuiltIn::SubgroupId => number(self.subgroup),
            BuiltIn::NumSubgroups => number(self.subgroups),
            BuiltIn::SubgroupLocalInvocationId => number(self.lane),
            BuiltIn::SubgroupEqMask => ballot_word(through & !before, index),
            BuiltIn::SubgroupLtMask => ballot_word(before, index),
            BuiltIn::SubgroupLeMask => ballot_word(through, index),
            BuiltIn::SubgroupGtMask => ballot_word(all & !through, index),
            BuiltIn::SubgroupGeMask => ballot_word(all & !before, index),
            _ => return None,
        })
    }
}
