//! Runs the invocations of one group in turn.

use super::program::{Program, UNWRITTEN, VERTICES, status};
use super::runtime::Runtime;
use super::{Memory, subgroups};
use crate::ir::{BuiltIn, Shader, Slot};

const MAX_GROUP_BYTES: u64 = 256 << 20;

/// A compiled shader. Its parameters are the runtime, private and workgroup memory, the input and
/// output tables, and the fuel.
pub(super) type Function =
    unsafe extern "C" fn(*mut Runtime, *mut u64, *mut u64, *const u64, *mut u64, *mut i64) -> u32;

/// Gives the bits of an input or system value from the invocation, the vertex if the input is per
/// vertex, and the slot.
pub type Inputs<'a> = dyn Fn(u32, Option<u32>, Slot) -> u64 + 'a;

/// Invocations that share workgroup memory, outputs and barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    pub invocations: u32,
    /// How many vertices each per-vertex input has; at most 32.
    pub input_vertices: u32,
}

/// What a group hands to the next stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outputs {
    /// The bits of each output that was written, with its vertex if it is per vertex.
    pub written: Vec<(Option<u32>, Slot, u64)>,
    /// The outputs at each EmitVertex on stream 0.
    pub emitted: Vec<Vec<(Slot, u64)>>,
    /// Whether the fragment was killed or demoted.
    pub discarded: bool,
}

/// Why a group did not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    #[error("out of fuel")]
    OutOfFuel,
    #[error("a group with over {VERTICES} vertices or {MAX_GROUP_BYTES} bytes of private memory")]
    TooLarge,
}

/// The most [fuel](Memory::fuel) that one invocation, or one trip of a loop, costs.
pub fn fuel_per_step(shader: &Shader) -> u64 {
    const OVERHEAD: u64 = 64;
    let memory = shader.variables.iter().map(|variable| u64::from(variable.size) + 8);
    let function = shader.entry();
    (function.values().count() + function.blocks.len()) as u64 + memory.sum::<u64>() + OVERHEAD
}

pub(super) fn run(
    program: &Program,
    function: Function,
    group: Group,
    memory: &mut Memory,
    inputs: &Inputs,
) -> Result<Outputs, RunError> {
    // Without waits each invocation ends before the next starts, so they can share their room.
    let has_waits = !program.waits.is_empty();
    let live_at_once = if has_waits { group.invocations } else { 1 };
    let total_bytes = program.private_bytes.saturating_mul(live_at_once.into());
    let has_output_vertices = program.outputs.iter().any(|column| column.per_vertex);
    let output_vertices = if has_output_vertices { group.invocations } else { 0 };
    if group.input_vertices.max(output_vertices) as usize > VERTICES
        || total_bytes > MAX_GROUP_BYTES
    {
        return Err(RunError::TooLarge);
    }
    let private_words = (program.private_bytes / 8) as usize;
    let each = (program.instructions + private_words + 1) as u64;
    let cost = each * u64::from(group.invocations) + program.workgroup_bytes / 8 + 1;
    let left = memory.fuel.checked_sub(cost).ok_or(RunError::OutOfFuel)?;
    let mut fuel = i64::try_from(left).unwrap_or(i64::MAX);

    let mut private = vec![0; private_words * live_at_once as usize];
    let mut workgroup = vec![0; (program.workgroup_bytes / 8) as usize];
    let mut input_table = vec![0; program.inputs.len() * VERTICES];
    let mut output_table = vec![UNWRITTEN; program.outputs.len() * VERTICES];
    let mut runtime = Runtime { program, memory, discarded: false, emitted: vec![], nowhere: 0 };
    let mut step = |invocation: u32, private: &mut [u64]| {
        fill_inputs(program, &mut input_table, group, invocation, inputs);
        let own =
            &mut private[(invocation % live_at_once) as usize * private_words..][..private_words];
        if !has_waits {
            own.fill(0);
        }
        let (shared, outputs) = (workgroup.as_mut_ptr(), output_table.as_mut_ptr());
        // SAFETY: `function` was compiled with `program`, which gave the size of each area, and it
        // clamps every offset into them. All else it reaches through the runtime.
        let ending = unsafe {
            function(
                &raw mut runtime,
                own.as_mut_ptr(),
                shared,
                input_table.as_ptr(),
                outputs,
                &raw mut fuel,
            )
        };
        match ending {
            status::OUT_OF_FUEL => Err(RunError::OutOfFuel),
            _ => Ok(ending == status::AT_BARRIER),
        }
    };
    let (mut ready, mut waiting): (Vec<u32>, _) = ((0..group.invocations).collect(), Vec::new());
    while !ready.is_empty() {
        for invocation in ready {
            if step(invocation, &mut private)? {
                waiting.push(invocation);
            }
        }
        ready = subgroups::release(program, &mut waiting, &mut private);
    }
    let Runtime { discarded, emitted, .. } = runtime;
    memory.fuel = fuel as u64;
    Ok(Outputs { written: written(program, &output_table), emitted, discarded })
}

fn fill_inputs(
    program: &Program,
    table: &mut [u64],
    group: Group,
    invocation: u32,
    inputs: &Inputs,
) {
    for (column, cells) in program.inputs.iter().zip(table.chunks_mut(VERTICES)) {
        let count = if column.per_vertex { group.input_vertices } else { 1 };
        for (vertex, cell) in (0..count).zip(cells) {
            *cell = match column.slot {
                Slot::BuiltIn { built_in: BuiltIn::SubgroupLocalInvocationId, .. } => {
                    (invocation % program.subgroup_size).into()
                }
                slot => inputs(invocation, column.per_vertex.then_some(vertex), slot),
            };
        }
    }
}

/// The second source of dual-source blending has no slot of its own, so is left out.
fn written(program: &Program, table: &[u64]) -> Vec<(Option<u32>, Slot, u64)> {
    let columns = program.outputs.iter().zip(table.chunks(VERTICES));
    let cells =
        columns.filter(|(column, _)| column.blend_index == 0).flat_map(|(column, cells)| {
            (0..)
                .zip(cells)
                .map(|(vertex, &bits)| (column.per_vertex.then_some(vertex), column.slot, bits))
        });
    cells.filter(|&(.., bits)| bits != UNWRITTEN).collect()
}
