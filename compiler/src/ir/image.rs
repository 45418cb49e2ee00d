//! The one instruction that accesses images, and the operands that it takes.

use super::{AtomicOp, Dim, ImageType};
use strum::{Display, EnumCount, EnumString, VariantArray};

impl ImageType {
    /// How many numbers a gradient or an offset has.
    pub(crate) fn axes(self) -> u32 {
        match self.dim {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D2 | Dim::Subpass => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }

    /// How many coordinates `action` takes. The layer is last; without a sampler, a cube's third
    /// coordinate is six times its layer plus its face.
    pub(crate) fn coordinates(self, action: ImageAction) -> u32 {
        match action {
            ImageAction::Size | ImageAction::Levels | ImageAction::Samples => 0,
            ImageAction::QueryLod => self.axes(),
            _ if self.dim == Dim::Cube && !action.uses_sampler() => 3,
            _ => self.axes() + u32::from(self.arrayed),
        }
    }

    /// How many numbers its size has: the extent, then the layers (for a cube array, the cubes).
    pub(crate) fn size_lanes(self) -> u32 {
        (if self.dim == Dim::Cube { 2 } else { self.axes() }) + u32::from(self.arrayed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ImageAction {
    /// Gives four channels, or one with a `Dref`. With no `Lod` or gradients the level is implicit.
    Sample,
    /// Gives this channel of four texels at level 0.
    Gather(u8),
    /// Gives two floats: the level accessed, and the level computed.
    QueryLod,
    /// Gives four channels of one texel of any image, at level `Lod` or else 0.
    Read,
    /// Takes four channels as `Data`.
    Write,
    /// Takes the operation's data as `Data`, and gives one channel.
    Atomic(AtomicOp),
    /// Gives [`ImageType::size_lanes`] 32-bit integers for level `Lod`, or else 0.
    Size,
    Levels,
    Samples,
}

impl ImageAction {
    /// Such an action takes a sampled image, and its coordinates and level are 32-bit floats.
    /// Any other takes an image, and they are 32-bit integers.
    pub(crate) fn uses_sampler(self) -> bool {
        matches!(self, Self::Sample | Self::Gather(_) | Self::QueryLod)
    }
}

/// What a scalar operand of an image instruction is for. Operands come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumCount, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    Coordinate,
    Dref,
    Bias,
    Lod,
    Ddx,
    Ddy,
    /// 32-bit integers, only with a sampler; not always constant.
    Offset,
    Sample,
    MinLod,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageAccess {
    pub action: ImageAction,
    /// How many operands each [`Role`] has.
    pub counts: [u8; Role::COUNT],
}
