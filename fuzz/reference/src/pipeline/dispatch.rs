//! Compute dispatches.

use super::entry::{Entry, initialise_shared};
use crate::Stop;
use crate::machine::{Machine, Reconvergence};
use crate::memory::{Runs, WORKGROUP};
use crate::spread::Seat;
use crate::value::Value;
use spvhunt_case::reflect::InterfaceScalar;
use spvhunt_case::{Case, Slot, Stage, SubgroupControl, SubgroupSizes, uses_subgroups};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, ExecutionMode, Op, StorageClass};

const MAX_INVOCATIONS: u64 = 1 << 16;

fn workgroup_size<'a>(machine: &Machine<'a>, entry: &Entry<'a>) -> Option<[u64; 3]> {
    let program = machine.program;
    if let Some(constant) = program.workgroup_size {
        let [x, y, z] = program.constant(constant) else { return None };
        return Some([x.bits().ok()?, y.bits().ok()?, z.bits().ok()?]);
    }
    let size = |operand: &Operand| match *operand {
        Operand::LiteralBit32(size) => Some(size.into()),
        _ => program.constant(operand.id_ref_any()?).first()?.bits().ok(),
    };
    let modes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId];
    let [x, y, z] = modes.into_iter().find_map(|mode| entry.mode(machine, mode))? else {
        return None;
    };
    Some([size(x)?, size(y)?, size(z)?])
}

/// Position number `index` in a grid, x first.
fn position(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}

fn volume(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

fn reconvergence<'a>(machine: &Machine<'a>, entry: &Entry<'a>) -> Reconvergence {
    match entry.mode(machine, ExecutionMode::SubgroupUniformControlFlowKHR) {
        _ if entry.mode(machine, ExecutionMode::MaximallyReconvergesKHR).is_some() => {
            Reconvergence::Maximal
        }
        Some(_) => Reconvergence::Subgroup,
        None => Reconvergence::Workgroup,
    }
}

/// Each invocation's seat; none if the module has no use for them.
fn seats(machine: &Machine, case: &Case, name: &str, count: u32) -> Result<Vec<Seat>, Stop> {
    if !uses_subgroups(machine.program.module) {
        return Ok(Vec::new());
    }
    // The size is the pipeline's, so a translation of the module has no say in it.
    let control = SubgroupControl::of(&case.module().map_err(|_| Stop::malformed())?, name);
    let size = control.size(machine.subgroups.sizes).clamp(1, SubgroupSizes::LIMIT);
    Ok(machine.subgroups.spread.seats(count, size).collect())
}

pub(super) fn run(
    machine: &mut Machine,
    case: &Case,
    name: &str,
    groups: [u32; 3],
) -> Result<(), Stop> {
    let entry = Entry::find(machine, Stage::Compute, name)?;
    let size = workgroup_size(machine, &entry).ok_or_else(Stop::malformed)?;
    let (groups, count) = (groups.map(u64::from), volume(size));
    if !(1..=MAX_INVOCATIONS).contains(&count) {
        return Err(Stop::unsupported(format_args!("workgroups of {count} invocations")));
    }
    let blocks = machine.program.module.functions.iter().flat_map(|function| &function.blocks);
    let seats = seats(machine, case, name, count as u32)?;
    // Without barriers or subgroups, each invocation runs to its end and hands its registers on.
    let waits = !seats.is_empty()
        || count > 1
            && blocks.flat_map(|block| &block.instructions).any(|i| i.op() == Op::ControlBarrier);
    let mut invocations = entry.prepare(machine, if waits { count as usize } else { 1 })?;
    machine.memory.runs = Runs::Once;
    for group in (0..volume(groups)).map(|index| position(index, groups)) {
        machine.start_group();
        machine.memory.start_workgroup();
        initialise_shared(machine, StorageClass::Workgroup, WORKGROUP)?;
        for index in 0..count {
            let (local, seat) = (position(index, size), seats.get(index as usize).copied());
            let input = |input: &InterfaceScalar| {
                let Slot::BuiltIn { built_in, index: part } = input.slot else {
                    return Value::UNKNOWN;
                };
                let axis = part as usize;
                Value::Bits(match built_in {
                    _ if let Some(value) = seat.and_then(|seat| seat.built_in(built_in, part)) => {
                        return value;
                    }
                    _ if axis >= 3 => return Value::UNKNOWN,
                    BuiltIn::LocalInvocationId => local[axis],
                    BuiltIn::LocalInvocationIndex => index,
                    BuiltIn::GlobalInvocationId => group[axis] * size[axis] + local[axis],
                    BuiltIn::WorkgroupId => group[axis],
                    BuiltIn::NumWorkgroups => groups[axis],
                    BuiltIn::WorkgroupSize => size[axis],
                    BuiltIn::DeviceIndex => 0,
                    _ => return Value::UNKNOWN,
                })
            };
            let invocation = &mut invocations[if waits { index as usize } else { 0 }];
            for port in &entry.inputs {
                invocation.registers[port.offset as usize] = input(&port.declared);
            }
            entry.begin(machine, invocation, index as u32)?;
            (invocation.seat, invocation.subgroup_epochs) = (seat.unwrap_or_default(), [0; 4]);
            if !waits {
                machine.run_group(&mut invocations)?;
            }
        }
        if !seats.is_empty() {
            machine.run_in_tangles(&mut invocations, reconvergence(machine, &entry))?;
        } else if waits {
            machine.run_group(&mut invocations)?;
        }
    }
    Ok(())
}
