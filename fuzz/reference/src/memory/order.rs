//! Which accesses to memory are sure to come before which.

/// Several workgroups or invocations at once, or every epoch.
pub(super) const MANY: u32 = u32::MAX;

/// Who made an access, and when. The default comes before everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// From 1.
    pub(crate) pipeline: u32,
    /// A workgroup or a patch. Any other invocation is a group of its own.
    pub(crate) group: u32,
    pub(crate) invocation: u32,
    /// How many barriers for this kind of memory the group has passed.
    pub(crate) epoch: u32,
    /// Its subgroup, and how many barriers of its own that has passed.
    pub(crate) subgroup: [u16; 2],
    /// Barriers make it visible to other invocations.
    pub(crate) coherent: bool,
}

impl Stamp {
    #[inline]
    pub(super) fn precedes(self, now: Self) -> bool {
        self.pipeline < now.pipeline
            || (self.group == now.group
                && (self.invocation == now.invocation
                    || self.epoch < now.epoch
                    || (self.subgroup[0] == now.subgroup[0] && self.subgroup[1] < now.subgroup[1])))
    }

    pub(super) fn is_own(self, now: Self) -> bool {
        (self.pipeline, self.group, self.invocation) == (now.pipeline, now.group, now.invocation)
    }

    /// Whether a write that precedes `now` is also sure to be seen by it.
    #[inline]
    pub(super) fn reaches(self, now: Self) -> bool {
        self.pipeline < now.pipeline
            || self.invocation == now.invocation
            || (self.coherent && now.coherent)
    }

    /// A stamp that precedes an access only if both of these do.
    #[inline]
    pub(super) fn and(self, now: Self) -> Self {
        if self.precedes(now) {
            now
        } else if self.group == now.group {
            let is_one = self.subgroup[0] == now.subgroup[0];
            let subgroup = if is_one { now.subgroup } else { [u16::MAX; 2] };
            Self { invocation: MANY, subgroup, coherent: self.coherent && now.coherent, ..now }
        } else {
            Self { group: MANY, ..now }
        }
    }
}

/// A set of the kinds of memory that a barrier can order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Classes(pub(crate) u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Buffer,
    Image,
    Workgroup,
    /// The outputs of tessellation control.
    Output,
}

impl Class {
    pub(crate) fn bit(self) -> u8 {
        1 << self as u8
    }
}
