//! The stages, and how their inputs and outputs are named and interpolated.

use super::{BuiltIn, Scalar, Type, TypeId, Types};
use strum::{Display, EnumString};

/// Parses from its name or from the file extension that glslang uses for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[non_exhaustive]
pub enum Stage {
    #[strum(to_string = "vertex", serialize = "vert")]
    Vertex,
    #[strum(to_string = "tessellation-control", serialize = "tesc")]
    TessellationControl,
    #[strum(to_string = "tessellation-evaluation", serialize = "tese")]
    TessellationEvaluation,
    #[strum(to_string = "geometry", serialize = "geom")]
    Geometry,
    #[strum(to_string = "fragment", serialize = "frag")]
    Fragment,
    #[strum(to_string = "compute", serialize = "comp")]
    Compute,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Interpolation {
    #[default]
    Smooth,
    NoPerspective,
    Flat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Sampling {
    #[default]
    Centre,
    Centroid,
    Sample,
}

/// The decorations of an input or output variable, or of one of its members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct IoData {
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
pub(crate) struct Io {
    pub slot: Slot,
    /// Whether the vertex operand counts; if not, it is the constant 0.
    pub per_vertex: bool,
    pub patch: bool,
    /// Always flat for an integer or 64-bit fragment input.
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    pub blend_index: u8,
}

/// How many locations a value of this type takes.
pub(crate) fn location_count(types: &Types, ty: TypeId) -> u32 {
    match &types[ty] {
        Type::Vector(scalar, 3..) if scalar.bits() == 64 => 2,
        Type::Array(element, length) => location_count(types, *element).saturating_mul(*length),
        Type::Struct(members) => {
            members.iter().map(|&member| location_count(types, member)).fold(0, u32::saturating_add)
        }
        _ => 1,
    }
    .max(1)
}

/// The scalar type and count of each built-in input that the hardware or the driver supplies.
pub(crate) fn system_value(built_in: BuiltIn) -> Option<(Scalar, u32)> {
    use BuiltIn as B;
    Some(match built_in {
        B::FrontFacing | B::HelperInvocation => (Scalar::Bool, 1),
        B::GlobalInvocationId | B::LocalInvocationId | B::WorkgroupId | B::NumWorkgroups => {
            (Scalar::I32, 3)
        }
        B::LocalInvocationIndex
        | B::VertexIndex
        | B::InstanceIndex
        | B::BaseVertex
        | B::BaseInstance
        | B::DrawIndex
        | B::ViewIndex
        | B::DeviceIndex
        | B::InvocationId
        | B::PrimitiveId
        | B::SampleId
        | B::SampleMask
        | B::Layer
        | B::ViewportIndex
        | B::SubgroupSize
        | B::SubgroupId
        | B::NumSubgroups
        | B::SubgroupLocalInvocationId => (Scalar::I32, 1),
        B::SubgroupEqMask
        | B::SubgroupGeMask
        | B::SubgroupGtMask
        | B::SubgroupLeMask
        | B::SubgroupLtMask => (Scalar::I32, 4),
        B::PointCoord | B::SamplePosition => (Scalar::F32, 2),
        B::TessCoord => (Scalar::F32, 3),
        B::FragCoord => (Scalar::F32, 4),
        _ => return None,
    })
}
