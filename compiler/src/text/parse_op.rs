//! Reading an operation's name and what follows it in angle brackets.

use super::tokens::{Result, Tokens, unexpected};
use crate::ir::{FunctionId, ImageAccess, ImageAction, Io, IoData, Op, Role, Slot, VariableId};

pub(super) fn op(t: &mut Tokens) -> Result<Op> {
    let name = t.next();
    if !t.eat("<") {
        return Ok(match name {
            "phi" => Op::Phi,
            "combine" => Op::Combine,
            "control_barrier" => Op::ControlBarrier,
            "subgroup_barrier" => Op::SubgroupBarrier,
            "ballot" => Op::Ballot,
            "demote" => Op::Demote,
            "construct" => Op::Construct,
            "frexp" => Op::Frexp,
            "image_of" => Op::ImageOf,
            "element" => Op::Element,
            "address_of" => Op::AddressOf,
            "load" => Op::Load,
            "store" => Op::Store,
            "array_length" => Op::ArrayLength,
            _ => Op::Alu(Tokens(name).parse()?),
        });
    }
    let variable = |t: &mut Tokens| t.after("@").map(VariableId::new);
    let op = match name {
        "extract" => Op::Extract(t.parse()?),
        "insert" => Op::Insert(t.parse()?),
        "member" => Op::Member(t.parse()?),
        "emit_vertex" => Op::EmitVertex(t.parse()?),
        "end_primitive" => Op::EndPrimitive(t.parse()?),
        "derivative" => Op::Derivative { axis: t.parse()?, fine: t.eat("fine") },
        "system_value" => Op::SystemValue(t.parse()?, t.parse()?),
        "driver_uniform" => Op::DriverUniform(t.parse()?),
        "memory_barrier" => Op::MemoryBarrier(t.parse()?),
        "shuffle" => Op::Shuffle(t.parse()?),
        "call" => Op::Call(FunctionId::new(t.after("#")?)),
        "atomic" => Op::Atomic(t.parse()?),
        "interpolate" => Op::Interpolate(t.parse()?),
        "image" => Op::Image(image_access(t)?),
        "load_memory" => Op::LoadMemory(variable(t)?),
        "store_memory" => Op::StoreMemory(variable(t)?),
        "atomic_memory" => Op::AtomicMemory(variable(t)?, t.parse()?),
        "cast" => Op::Cast(variable(t)?),
        "variable_address" => Op::VariableAddress(variable(t)?),
        "buffer_size" => Op::BufferSize(variable(t)?),
        "image_descriptor" => Op::ImageDescriptor(variable(t)?),
        "sampler_descriptor" => Op::SamplerDescriptor(variable(t)?),
        "load_input" => Op::LoadInput(io(t)?),
        "load_output" => Op::LoadOutput(io(t)?),
        "store_output" => Op::StoreOutput(io(t)?),
        "interpolate_input" => {
            let at = t.parse()?;
            Op::InterpolateInput(io(t)?, at)
        }
        _ => return unexpected(name),
    };
    t.expect(">").map(|()| op)
}

fn image_access(t: &mut Tokens) -> Result<ImageAccess> {
    let action = match t.next() {
        "sample" => ImageAction::Sample,
        "gather" => ImageAction::Gather(t.argument()?),
        "querylod" => ImageAction::QueryLod,
        "read" => ImageAction::Read,
        "write" => ImageAction::Write,
        "atomic" => ImageAction::Atomic(t.argument()?),
        "size" => ImageAction::Size,
        "levels" => ImageAction::Levels,
        "samples" => ImageAction::Samples,
        other => return unexpected(other),
    };
    let mut access = ImageAccess { action, counts: Default::default() };
    while t.peek() != ">" {
        let role: Role = t.parse()?;
        access.counts[role as usize] = t.argument()?;
    }
    Ok(access)
}

fn io(t: &mut Tokens) -> Result<Io> {
    let slot = if t.peek().starts_with(char::is_numeric) {
        Slot::Location { location: t.parse()?, component: t.parse()? }
    } else {
        Slot::BuiltIn { built_in: t.parse()?, index: t.parse()? }
    };
    let per_vertex = t.eat("per_vertex");
    let mut data = IoData::default();
    while t.peek() != ">" {
        io_setting(t.next(), t, &mut data)?;
    }
    let IoData { patch, interpolation, sampling, blend_index, .. } = data;
    Ok(Io { slot, per_vertex, patch, interpolation, sampling, blend_index })
}

pub(super) fn io_setting(name: &str, t: &mut Tokens, io: &mut IoData) -> Result<()> {
    match name {
        "location" => io.location = Some(t.argument()?),
        "component" => io.component = t.argument()?,
        "built_in" => io.built_in = Some(t.argument()?),
        "patch" => io.patch = true,
        "compact" => io.compact = true,
        "interpolation" => io.interpolation = t.argument()?,
        "sampling" => io.sampling = t.argument()?,
        "blend_index" => io.blend_index = t.argument()?,
        _ => return unexpected(name),
    }
    Ok(())
}
