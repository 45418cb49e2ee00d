//! Variables, and how their contents lie in memory.

use super::{IoData, Stage, TypeId, handle};
use std::sync::Arc;
use strum::{Display, EnumString};

handle! {
    /// An index into [`Shader::variables`](super::Shader::variables).
    VariableId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Mode {
    /// One invocation's own. With no recursion, a function's variables need no mode of their own.
    Private,
    Workgroup,
    Input,
    Output,
    /// With an interface type, a uniform block; without, a value that the driver supplies.
    Uniform,
    Storage,
    PushConstant,
    /// Images and samplers.
    Opaque,
    /// Whatever an address of its type points at in a buffer. It has no room of its own.
    AnyBuffer,
    /// The same in workgroup memory.
    AnyWorkgroup,
}

impl Mode {
    pub(crate) fn is_addressed(self) -> bool {
        matches!(self, Self::AnyBuffer | Self::AnyWorkgroup)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binding {
    pub set: u32,
    pub binding: u32,
}

/// Byte offsets, in the shape of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Scalar,
    /// Of an array or a vector.
    Strided(u32, Arc<Layout>),
    Struct(Vec<(u32, Arc<Layout>)>),
}

/// What one member of an input or output block would be as a variable of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Member {
    pub mode: Mode,
    pub io: IoData,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    /// From the module's debug information; may be empty.
    pub name: String,
    pub mode: Mode,
    pub ty: TypeId,
    /// The struct that it is, once a per-vertex or descriptor array is unwrapped.
    pub interface_type: Option<TypeId>,
    /// For an input or output with an interface type, one for each member.
    pub members: Vec<Member>,
    pub io: IoData,
    pub binding: Option<Binding>,
    /// Of the interface type, or of what an address points at, where the module gives one.
    pub layout: Option<Arc<Layout>>,
    /// In bytes. Set by lowering, for private and workgroup variables.
    pub size: u32,
    /// Other invocations' writes must be seen, so accesses may not be cached or merged.
    pub coherent: bool,
}

impl Variable {
    pub(crate) fn new(mode: Mode, ty: TypeId) -> Self {
        Self {
            name: String::new(),
            mode,
            ty,
            interface_type: None,
            members: Vec::new(),
            io: IoData::default(),
            binding: None,
            layout: None,
            size: 0,
            coherent: false,
        }
    }

    /// Whether `stage` gives it an outer array with an element for each vertex.
    pub(crate) fn is_per_vertex(&self, stage: Stage) -> bool {
        use super::BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
        let arrayed = match self.mode {
            Mode::Input => matches!(
                stage,
                Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry
            ),
            Mode::Output => stage == Stage::TessellationControl,
            _ => false,
        };
        let of_a_vertex = matches!(
            self.io.built_in,
            None | Some(Position | PointSize | ClipDistance | CullDistance)
        );
        arrayed && of_a_vertex && !self.io.patch
    }
}
