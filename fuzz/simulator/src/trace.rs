//! A record of each instruction with what it wrote, and the part of it that explains one store.

use crate::decode::Instruction;
use crate::wave::Wave;
use crate::{Register, each_lane};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::rc::Rc;

const MOST_STEPS: usize = 200_000;
const SLICE_LINES: usize = 32;

/// It prints as a line for each instruction. Lanes that were given the same value share an entry.
#[derive(Default)]
pub struct Trace {
    steps: Vec<Step>,
    left_out: usize,
}

pub(crate) struct Step {
    wave: u32,
    /// From the start of the shader.
    offset: u64,
    exec: u64,
    instruction: Rc<Instruction>,
    pub reads: Vec<(Register, u64)>,
    writes: Vec<Written>,
    stores: Vec<Store>,
}

struct Written {
    register: Register,
    lanes: u64,
    bits: u32,
    values: Vec<u32>,
}

struct Store {
    lane: usize,
    /// Within a buffer, LDS or scratch; `None` for a texel or an export.
    offset: Option<u64>,
    bytes: Vec<u8>,
}

impl Step {
    pub(crate) fn new(wave: u32, offset: u64, exec: u64, instruction: Rc<Instruction>) -> Self {
        let (reads, writes, stores) = Default::default();
        Self { wave, offset, exec, instruction, reads, writes, stores }
    }

    pub(crate) fn wrote(&mut self, register: Register, lanes: u64, bits: u32) {
        match self.writes.iter_mut().find(|write| write.register == register) {
            Some(earlier) => earlier.bits |= bits,
            None => self.writes.push(Written { register, lanes, bits, values: Vec::new() }),
        }
    }

    /// With what it did in these lanes.
    fn line(&self, shown: u64) -> String {
        let mut effects = Vec::new();
        for Written { register, lanes, values, .. } in &self.writes {
            let is_shown = |(lane, _): &(usize, _)| !register.is_vector() || shown >> lane & 1 == 1;
            let values: Vec<_> = each_lane(*lanes).zip(values).filter(is_shown).collect();
            let texts: Vec<_> = match values.iter().all(|value| value.1 == values[0].1) {
                true => values.iter().take(1).map(|(_, value)| format!("{value:#x}")).collect(),
                false => values.iter().map(|(lane, value)| format!("{lane}:{value:#x}")).collect(),
            };
            effects
                .extend((!texts.is_empty()).then(|| format!("{register} = {}", texts.join(" "))));
        }
        for store in self.stores.iter().filter(|store| shown >> store.lane & 1 == 1) {
            let value =
                store.bytes.iter().rfold(0u128, |value, &byte| value << 8 | u128::from(byte));
            let place = store.offset.map_or("out".to_owned(), |offset| format!("[{offset:#x}]"));
            let is_alone =
                self.stores.iter().all(|other| other.lane == store.lane) || shown.is_power_of_two();
            let lane = if is_alone { String::new() } else { format!("{}:", store.lane) };
            effects.push(format!("{place} = {lane}{value:#x}"));
        }
        let text =
            format!("{:6x}: {:56} ; {}", self.offset, self.instruction.text, effects.join(", "));
        text.trim_end_matches([' ', ';']).to_owned()
    }
}

impl Wave {
    pub(crate) fn note_store(&mut self, lane: usize, offset: Option<u64>, bytes: &[u8]) {
        if let Some(step) = &mut self.step {
            step.stores.push(Store { lane, offset, bytes: bytes.to_vec() });
        }
    }
}

impl Trace {
    pub(crate) fn record(&mut self, mut step: Step, wave: &Wave) {
        if self.steps.len() == MOST_STEPS {
            self.left_out += 1;
            return;
        }
        for write in &mut step.writes {
            write.values =
                each_lane(write.lanes).map(|lane| wave.get(write.register, lane)).collect();
        }
        self.steps.push(step);
    }

    /// The instructions that ran, each once, in the order of each shader's code.
    pub fn listing(&self) -> String {
        let mut shaders: Vec<BTreeMap<u64, &str>> = Vec::new();
        for waves in self.steps.chunk_by(|a, b| a.wave == b.wave) {
            let lines = || waves.iter().map(|step| (step.offset, step.instruction.text.as_str()));
            let fits = |known: &BTreeMap<_, _>| {
                lines().all(|(at, text)| *known.get(&at).unwrap_or(&text) == text)
            };
            match shaders.last_mut().filter(|known| fits(known)) {
                Some(known) => known.extend(lines()),
                None => shaders.push(lines().collect()),
            }
        }
        let text = |lines: &BTreeMap<_, _>| {
            lines.iter().map(|(at, text)| format!("{at:6x}: {text}\n")).collect()
        };
        shaders.iter().map(text).collect::<Vec<String>>().join("\n")
    }

    /// What led to the last store of these bytes at this offset, in the lane that made it. If no
    /// store fits, or none is named, it is the end of the run.
    pub fn slice(&self, store: Option<(u64, &[u8])>) -> String {
        let made = |step: &Step, (offset, bytes): (u64, &[u8])| {
            let bytes = &bytes[..bytes.len().min(4)];
            let fits = |store: &&Store| match store.offset.map(|start| offset.checked_sub(start)) {
                Some(within) => within
                    .and_then(|n| store.bytes.get(n as usize..))
                    .is_some_and(|b| b.starts_with(bytes)),
                None => store.bytes.chunks(bytes.len()).any(|chunk| chunk == bytes),
            };
            step.stores.iter().rfind(fits).map(|store| store.lane)
        };
        let mut latest = self.steps.iter().enumerate().rev();
        let found =
            store.and_then(|store| latest.find_map(|(at, step)| Some((at, made(step, store)?))));
        let Some(last) = found.map(|found| found.0).or(self.steps.len().checked_sub(1)) else {
            return String::new();
        };
        let Step { wave, exec, .. } = self.steps[last];
        let lane = found.map_or(exec.trailing_zeros() as usize % 64, |found| found.1);
        let mut wanted = BTreeSet::new();
        let mut lines = Vec::new();
        for step in self.steps[..=last].iter().rev().filter(|step| step.wave == wave) {
            let mut matters = found.is_none() || lines.is_empty();
            for write in
                step.writes.iter().filter(|w| !w.register.is_vector() || w.lanes >> lane & 1 == 1)
            {
                matters |= wanted.contains(&write.register);
                if write.bits == u32::MAX {
                    wanted.remove(&write.register);
                }
            }
            if matters && lines.len() < SLICE_LINES {
                wanted.extend(step.reads.iter().map(|read| read.0));
                lines.push(step.line(1 << lane));
            }
        }
        let what =
            if found.is_some() { "what led to the wrong value" } else { "the last instructions" };
        lines
            .iter()
            .rfold(format!("; Wave {wave}, lane {lane}: {what}\n"), |text, line| text + line + "\n")
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for turn in self.steps.chunk_by(|a, b| a.wave == b.wave) {
            writeln!(f, "wave {}:", turn[0].wave)?;
            for step in turn {
                f.write_str(&step.line(u64::MAX))?;
                f.write_char('\n')?;
            }
        }
        match self.left_out {
            0 => Ok(()),
            count => writeln!(f, "and {count} more instructions"),
        }
    }
}
