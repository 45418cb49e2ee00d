//! Runs the waves of one workgroup in turn.

use crate::decode::{Action, Instruction, decode};
use crate::syntax::Line;
use crate::trace::{Step, Trace};
use crate::wave::{State, Wave};
use crate::{Chip, Export, Memory, Register, Result, Stop, Texel, Variation};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

/// A wave may be spinning until another one writes, so none runs for long at a time.
const INSTRUCTIONS_PER_TURN: usize = 4096;

/// Code in memory, with the registers that describe it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader {
    /// Its symbol, if it came from an object.
    pub name: String,
    pub address: u64,
    /// 32 or 64.
    pub wave_size: u32,
    /// PGM_RSRC1: the counts of registers, and the float mode.
    pub rsrc1: u32,
    /// For a fragment shader, SPI_PS_INPUT_ADDR: the inputs that take up vector registers.
    pub inputs: u32,
    pub(crate) lds_bytes: u32,
    /// For each wave.
    pub(crate) scratch_bytes: u32,
    /// Registers after the others, in each of which both halves of a wave have the same 32 values.
    pub(crate) shared_vectors: u16,
}

/// A GPU, apart from its memory.
pub struct Machine {
    pub(crate) chip: Chip,
    pub(crate) variation: Variation,
    /// Each instruction costs 1, and 1 more for every four active lanes.
    fuel: u64,
    /// More than any workgroup of right code can need, if that is known.
    pub group_fuel: Option<u64>,
    spent_in_group: u64,
    /// Images are tiled in ways that no shader sees, so their texels are kept here by position.
    pub texels: FxHashMap<Texel, [u8; 16]>,
    /// Set it to record each instruction.
    pub trace: Option<Trace>,
    pub(crate) has_estimated: bool,
    read_unwritten: Vec<Register>,
    /// The current shader's instructions so far, by address.
    pub(crate) code: FxHashMap<u64, Rc<Instruction>>,
    forms: FxHashSet<u64>,
    pub(crate) parameters: Vec<[[u32; 3]; 4]>,
    pub(crate) exports: Vec<Export>,
    waves_started: u32,
}

/// All that an instruction can reach.
pub(crate) struct Context<'a> {
    pub machine: &'a mut Machine,
    pub memory: &'a mut dyn Memory,
    pub lds: &'a mut [u8],
    pub wave: &'a mut Wave,
}

impl Machine {
    pub fn new(chip: Chip, variation: Variation, fuel: u64) -> Self {
        let (texels, read_unwritten, code, parameters, exports) = Default::default();
        let (trace, has_estimated, waves_started) = (None, false, 0);
        Self {
            chip,
            variation,
            fuel,
            group_fuel: None,
            spent_in_group: 0,
            texels,
            trace,
            has_estimated,
            read_unwritten,
            code,
            forms: FxHashSet::default(),
            parameters,
            exports,
            waves_started,
        }
    }

    /// A hash for each mnemonic that has run, with the names of its modifiers.
    pub fn instruction_forms(&self) -> impl Iterator<Item = u64> {
        self.forms.iter().copied()
    }

    pub fn chip(&self) -> Chip {
        self.chip
    }

    /// Whether the results so far could depend on [`Variation::estimates`].
    pub fn has_estimated(&self) -> bool {
        self.has_estimated
    }

    /// The registers that were read before they were written. That is harmless unless an output
    /// then depends on [`Variation::garbage`].
    pub fn read_unwritten(&self) -> &[Register] {
        &self.read_unwritten
    }

    /// `index` is the wave's place in its workgroup.
    pub(crate) fn new_wave(
        &self,
        shader: &Shader,
        lanes: u64,
        scalars: &[u32],
        index: u32,
    ) -> Wave {
        let mut wave = Wave::new(self.chip, shader, lanes, self.variation.garbage);
        let has_offset = self.chip.passes_scratch_offset() && shader.scratch_bytes > 0;
        let offset = has_offset.then_some(index * shader.scratch_bytes);
        for (number, value) in (0..).zip(scalars.iter().copied().chain(offset)) {
            wave.preset(Register(number), 0, value);
        }
        wave
    }

    pub(crate) fn run_group(
        &mut self,
        memory: &mut dyn Memory,
        shader: &Shader,
        mut waves: Vec<Wave>,
        lds: &mut [u8],
    ) -> Result<()> {
        self.spent_in_group = 0;
        // Starting a wave takes about as long as this many instructions.
        self.spend(waves.len() as u64 * u64::from(64 + shader.scratch_bytes / 1024))?;
        let first = self.waves_started;
        self.waves_started += waves.len() as u32;
        let is_live = |wave: &&Wave| wave.state != State::Ended;
        while let Some(passed) = waves.iter().filter(is_live).map(|wave| wave.arrivals).min() {
            for (number, wave) in (first..).zip(&mut waves) {
                if wave.state == State::AtBarrier && wave.arrivals == passed {
                    wave.state = State::Running;
                }
                let turn = Context { machine: self, memory, lds, wave }.turn(shader, number);
                for register in wave.read_unwritten.drain(..) {
                    if !self.read_unwritten.contains(&register) {
                        self.read_unwritten.push(register);
                    }
                }
                turn?;
            }
        }
        Ok(())
    }

    fn spend(&mut self, cost: u64) -> Result<()> {
        self.fuel = self.fuel.checked_sub(cost).ok_or(Stop::OutOfFuel)?;
        self.spent_in_group += cost;
        if self.group_fuel.is_some_and(|most| self.spent_in_group > most) {
            Err(Stop::Endless)
        } else {
            Ok(())
        }
    }
}

impl Context<'_> {
    fn turn(&mut self, shader: &Shader, wave_number: u32) -> Result<()> {
        for _ in 0..INSTRUCTIONS_PER_TURN {
            if self.wave.state != State::Running {
                break;
            }
            let (instruction, exec) = (self.fetch()?, self.wave.exec());
            let offset = self.wave.pc.wrapping_sub(shader.address);
            self.machine.spend(1 + u64::from(exec.count_ones() / 4))?;
            self.wave.pc += instruction.size as u64;
            if self.machine.trace.is_some() {
                self.wave.step =
                    Some(Step::new(wave_number, offset, exec, Rc::clone(&instruction)));
            }
            let result = match &instruction.action {
                Action::Compute(computation) => computation.run(self),
                Action::Access(access) => access.run(self, &instruction.line),
                Action::Effect(effect) => effect(self, &instruction),
                Action::Unknown(stop) => Err(stop.clone()),
            };
            if let (Some(trace), Some(step)) = (&mut self.machine.trace, self.wave.step.take()) {
                trace.record(step, self.wave);
            }
            if let Err(Stop::Hazard(hazard, what)) = result {
                let text = &instruction.text;
                return Err(Stop::Hazard(hazard, format!("{what}, in `{text}` at {offset:#x}")));
            }
            result?;
        }
        Ok(())
    }

    fn fetch(&mut self) -> Result<Rc<Instruction>> {
        let pc = self.wave.pc;
        if let Some(known) = self.machine.code.get(&pc) {
            return Ok(Rc::clone(known));
        }
        let instruction = decode(self.machine.chip, self.wave.size, self.memory, pc)?;
        let Line { mnemonic, modifiers, .. } = &instruction.line;
        let names = Vec::from_iter(modifiers.iter().map(|(name, _)| name));
        self.machine.forms.insert(FxBuildHasher.hash_one((mnemonic, names)));
        self.machine.code.insert(pc, Rc::clone(&instruction));
        Ok(instruction)
    }
}
