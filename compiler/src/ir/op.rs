//! What an instruction does. Operands are listed in square brackets.

use super::{Alu, AtomicOp, BuiltIn, ImageAccess, ImageAction, Io, VariableId, handle};
use strum::{Display, EnumString, IntoStaticStr};

handle! {
    /// An index into [`Shader::functions`](super::Shader::functions).
    FunctionId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Op {
    // In both forms.
    /// These bits in every leaf of the type. Belongs to no block.
    Const(u64),
    Alu(Alu),
    /// One operand for each of the block's predecessors, in their order.
    Phi,
    /// `[composite]`: a lane, element or member. Once lowered, only of an image operation.
    Extract(u32),
    /// `[float]`
    Derivative {
        axis: Axis,
        fine: bool,
    },
    /// `[image, sampler]`, giving a sampled image.
    Combine,
    /// `[image or sampled image, scalars by role]`
    Image(ImageAccess),
    /// One scalar of a built-in input that no earlier stage writes.
    SystemValue(BuiltIn, u32),
    /// Waits for the workgroup or patch, and orders memory within it.
    ControlBarrier,
    MemoryBarrier(Scope),
    /// Waits for the invocations of the subgroup that get here.
    SubgroupBarrier,
    /// `[boolean]`, giving 64 bits: the lanes that are here, and in which it is true.
    Ballot,
    /// `[32-bit integer, lane]`: its value in that lane. Any value if the lane is not here.
    Shuffle(Route),
    /// Makes this a helper invocation, which goes on running but has no effects.
    Demote,
    /// Both name a vertex stream.
    EmitVertex(u32),
    EndPrimitive(u32),

    // Only before lowering.
    /// The function's parameter at this position. Belongs to no block.
    Parameter(u32),
    /// A pointer to a variable. Belongs to no block.
    Address(VariableId),
    /// `[arguments]`
    Call(FunctionId),
    /// `[every part]`
    Construct,
    /// `[composite, part]`
    Insert(u32),
    /// `[float]`, giving a struct of the significand and the 32-bit exponent.
    Frexp,
    /// `[sampled image]`
    ImageOf,
    /// `[pointer to an array or vector, index]`
    Element,
    /// `[pointer to a struct]`
    Member(u32),
    /// `[64-bit address]`: a pointer to that place, which this addressed variable describes.
    Cast(VariableId),
    /// `[pointer into a buffer or workgroup memory]`, giving its 64-bit address.
    AddressOf,
    /// `[pointer]`
    Load,
    /// `[pointer, value]`
    Store,
    /// `[pointer, data]`
    Atomic(AtomicOp),
    /// `[pointer to a runtime array]`
    ArrayLength,
    /// `[pointer to an input, position]`
    Interpolate(InterpolateAt),

    // Made by lowering.
    /// `[descriptor index, byte offset]`. Here and below, an addressed variable has an address in
    /// place of the index, and its offset is signed.
    LoadMemory(VariableId),
    /// `[descriptor index, byte offset, value]`
    StoreMemory(VariableId),
    /// `[descriptor index, byte offset, data]`
    AtomicMemory(VariableId, AtomicOp),
    /// `[descriptor index]`, giving the size of the bound range in bytes.
    BufferSize(VariableId),
    /// `[descriptor index]`, giving the 64-bit address of a buffer or a workgroup variable.
    VariableAddress(VariableId),
    /// `[descriptor index]`: the image, or the sampler, that a variable holds alone or combined.
    ImageDescriptor(VariableId),
    SamplerDescriptor(VariableId),
    /// A 32-bit integer that the driver supplies for the whole draw.
    DriverUniform(BuiltIn),
    /// `[vertex]`
    LoadInput(Io),
    /// `[position]`
    InterpolateInput(Io, InterpolateAt),
    /// `[vertex]`
    LoadOutput(Io),
    /// `[vertex, value, enable]`: does nothing unless the boolean `enable` is true.
    StoreOutput(Io),
}

/// How freely an instruction may be removed, shared or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Its result depends on its operands alone.
    Pure,
    /// It may be removed if unused, but its result depends on when or where it runs.
    Reads,
    /// Its result depends on which invocations execute it together: those that reach its block in
    /// the same trip of each loop around it. It may be removed if unused, but it must stay under
    /// the same branches, and in the same loops.
    Convergent,
    Writes,
}

impl Op {
    pub(crate) fn effect(self) -> Effect {
        match self {
            Self::SystemValue(BuiltIn::HelperInvocation, _)
            | Self::Phi
            | Self::Derivative { .. }
            | Self::Load
            | Self::Interpolate(_)
            | Self::LoadMemory(_)
            | Self::InterpolateInput(..)
            | Self::LoadOutput(_) => Effect::Reads,
            Self::Ballot | Self::Shuffle(_) => Effect::Convergent,
            Self::Image(access) => match access.action {
                ImageAction::Write | ImageAction::Atomic(_) => Effect::Writes,
                _ => Effect::Reads,
            },
            Self::ControlBarrier
            | Self::MemoryBarrier(_)
            | Self::SubgroupBarrier
            | Self::Demote
            | Self::EmitVertex(_)
            | Self::EndPrimitive(_)
            | Self::Call(_)
            | Self::Store
            | Self::Atomic(_)
            | Self::StoreMemory(_)
            | Self::AtomicMemory(..)
            | Self::StoreOutput(_) => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    /// Whether it belongs to no block, and so may be used anywhere in its function.
    pub(crate) fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Parameter(_) | Self::Address(_))
    }

    /// The variable that it names.
    pub(crate) fn variable(mut self) -> Option<VariableId> {
        self.variable_mut().copied()
    }

    pub(crate) fn variable_mut(&mut self) -> Option<&mut VariableId> {
        match self {
            Self::Address(variable)
            | Self::LoadMemory(variable)
            | Self::StoreMemory(variable)
            | Self::AtomicMemory(variable, _)
            | Self::BufferSize(variable)
            | Self::Cast(variable)
            | Self::VariableAddress(variable)
            | Self::ImageDescriptor(variable)
            | Self::SamplerDescriptor(variable) => Some(variable),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Scope {
    Workgroup,
    Device,
}

/// What is known of the lane that a shuffle reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Route {
    Any,
    /// It is the same in every invocation.
    Uniform,
    /// It is in the invocation's own quad, and may be a helper.
    Quad,
}

/// Where a fragment input is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum InterpolateAt {
    /// Takes no position.
    Centroid,
    /// Its position is a 32-bit sample number.
    Sample,
    /// Its position is two 32-bit floats, from the centre of the pixel.
    Offset,
}
