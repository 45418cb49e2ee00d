//! How inputs and outputs are named and interpolated.

use super::BuiltIn;
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Interpolation {
    #[default]
    Smooth,
    NoPerspective,
    Flat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Sampling {
    #[default]
    Centre,
    Centroid,
    Sample,
}

/// The decorations of an input or output variable, or of one of its members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IoData {
    pub location: Option<u32>,
    pub component: u32,
    pub built_in: Option<BuiltIn>,
    pub patch: bool,
    /// An array of scalars whose elements take a component each, not a location each.
    pub compact: bool,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    /// 1 for the second source of dual-source blending.
    pub blend_index: u8,
}

/// Where one scalar passes between stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// The component is 0 to 3. A 64-bit scalar takes the next one too.
    Location { location: u32, component: u32 },
    /// A lane or element of a built-in; 0 for a scalar.
    BuiltIn { built_in: BuiltIn, index: u32 },
}

/// One scalar of a lowered input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Io {
    pub slot: Slot,
    /// Whether the vertex operand counts; if not, it is the constant 0.
    pub per_vertex: bool,
    pub patch: bool,
    /// Always flat for an integer or 64-bit fragment input.
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    pub blend_index: u8,
}
