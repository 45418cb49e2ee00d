//! Runs an object from our back end in the simulator, as the driver of `docs/internals/abi.md`
//! would.

mod resources;
mod stages;

use super::bindings;
use crate::chain::{self, Batch, Entry, Executor, Outputs};
use crate::stop::Stop;
use crate::trial::Trial;
use resources::Resources;
use spvhunt_case::{Case, Observed, Rasteriser, Stage};
use spvhunt_compiler::backend::Linkage;
use spvhunt_compiler::{self as compiler, ExecutionModes, Gpu};
use spvhunt_simulator::{self as simulator, Allocations, Dispatch, Machine, Object, Shader};

type Result<T> = std::result::Result<T, simulator::Stop>;

/// Byte offsets in the driver's table.
mod table {
    pub(super) const INPUT_RING: usize = 0;
    pub(super) const OUTPUT_RING: usize = 16;
    pub(super) const FACTOR_RING: usize = 32;
    pub(super) const STRIDES: usize = 48;
    pub(super) const PATCH_VERTICES: usize = 56;
    pub(super) const WORKGROUP_COUNT: usize = 80;
    pub(super) const SAMPLE_POSITIONS: usize = 128;
    pub(super) const VERTEX_BUFFERS: usize = 256;
    pub(super) const SIZE: usize = VERTEX_BUFFERS + 16 * 128;
}

/// Holds the code in `elf` to the reference, if the simulator has this GPU.
pub(crate) fn check(
    trial: &mut Trial,
    gpu: Gpu,
    elf: &[u8],
    linkages: &[Linkage],
) -> std::result::Result<(), Stop> {
    let Some(chip) = trial.chip_to_simulate(gpu.name()) else { return Ok(()) };
    trial.use_subgroups_of(gpu.subgroup_size())?;
    let mut run = |trial: &mut Trial, mut machine| {
        let before = crate::processes::own_cpu_seconds();
        let observed = trial.as_oracle(|trial| execute(trial.case, &mut machine, elf, linkages));
        trial.tally.simulator_seconds += crate::processes::own_cpu_seconds() - before;
        Ok((machine, observed))
    };
    let rasteriser = Rasteriser::Chained;
    trial.on_each_input_set(rasteriser, |trial| trial.simulate(chip, rasteriser, &mut run))
}

fn execute(
    case: &Case,
    machine: &mut Machine,
    elf: &[u8],
    linkages: &[Linkage],
) -> Result<Observed> {
    let mut memory = Allocations::default();
    let linkage = |symbol: &str| linkages.iter().find(|linkage| linkage.symbol == symbol);
    let wave_size = |symbol: &str| linkage(symbol).map_or(64, |linkage| linkage.wave_size);
    let shaders = Object::parse(elf)?.load(machine.chip(), &mut memory, wave_size);
    let shaders =
        shaders.into_iter().filter_map(|shader| Some((linkage(&shader.name)?, shader))).collect();
    let resources = Resources::upload(&case.inputs, machine, &mut memory)?;
    let mut driver = Driver { machine, memory, shaders, resources };
    let outputs = chain::run(case, &mut driver)?;
    let memory = driver.resources.download(driver.machine, &mut driver.memory);
    Ok(Observed { memory, outputs })
}

struct Driver<'a> {
    machine: &'a mut Machine,
    memory: Allocations,
    shaders: Vec<(&'a Linkage, Shader)>,
    resources: Resources<'a>,
}

/// Writes words at a byte offset.
fn put(bytes: &mut [u8], offset: usize, words: &[u32]) {
    let cells = bytes[offset..][..4 * words.len()].as_chunks_mut().0;
    cells.iter_mut().zip(words).for_each(|(cell, word)| *cell = word.to_le_bytes());
}

fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

impl<'a> Driver<'a> {
    fn shader(&self, (stage, name): Entry) -> Result<(&'a Linkage, Shader)> {
        let is_it = |(linkage, _): &&(&Linkage, _)| {
            linkage.stage == bindings::stage(stage) && linkage.name == name
        };
        let Some((linkage, mut shader)) = self.shaders.iter().find(is_it).cloned() else {
            return Err(simulator::Stop::Lacks(format!("the function for {name}")));
        };
        if linkage.stage != compiler::Stage::Compute {
            shader.rsrc1 |= linkage.mode_bits;
        }
        Ok((linkage, shader))
    }

    /// The three pointers that every stage starts with.
    fn user_data(&mut self, linkage: &Linkage, table: &[u8]) -> Result<Vec<u32>> {
        let sets = self.resources.descriptor_sets(linkage, &mut self.memory)?;
        Ok([sets, self.resources.push_constants, self.memory.add(table)].map(halves).concat())
    }
}

impl Executor for Driver<'_> {
    type Error = simulator::Stop;

    fn modes(&self, entry: Entry) -> ExecutionModes {
        // A function that is missing stops the run as soon as it is invoked.
        self.shader(entry).map_or(ExecutionModes::default(), |(linkage, _)| linkage.modes)
    }

    fn dispatch(&mut self, name: &str, groups: [u32; 3]) -> Result<()> {
        let ((linkage, shader), mut table) =
            (self.shader((Stage::Compute, name))?, [0; table::SAMPLE_POSITIONS]);
        put(&mut table, table::WORKGROUP_COUNT, &groups);
        let (user_data, size) =
            (self.user_data(linkage, &table)?, linkage.modes.local_size.unwrap_or([1; 3]));
        self.machine.dispatch(&mut self.memory, &Dispatch::new(shader, &user_data, groups, size))
    }

    fn invoke(&mut self, entry: Entry, batch: &Batch) -> Result<Outputs> {
        self.run_stage(entry, batch)
    }
}
