//! Branches, barriers, waits and the MODE register.

use crate::decode::Instruction;
use crate::machine::Context;
use crate::stop::lacks;
use crate::waits::Queue;
use crate::wave::{State, Wave};
use crate::{Export, Register, Result, each_lane, field, low_bits};

impl Wave {
    pub(crate) fn enter(&mut self, state: State) -> Result<()> {
        self.state = state;
        Ok(())
    }

    pub(crate) fn set_mode(&mut self, first: u32, count: u32, value: u32) -> Result<()> {
        const KNOWN: u32 = 0x3ff;
        let bits = (low_bits(count) << first) as u32;
        self.mode.0 = self.mode.0 & !bits | value << first & bits;
        if self.mode.0 & !KNOWN == 0 { Ok(()) } else { lacks("a mode other than those of floats") }
    }
}

impl Context<'_> {
    pub(crate) fn branch(&mut self, instruction: &Instruction, is_taken: bool) -> Result<()> {
        let words = if is_taken { instruction.immediate as i16 } else { 0 };
        self.wave.pc = self.wave.pc.wrapping_add_signed(4 * i64::from(words));
        Ok(())
    }

    pub(crate) fn branch_on(
        &mut self,
        instruction: &Instruction,
        on: Register,
        if_set: bool,
    ) -> Result<()> {
        let words = if on == Register::SCC { 1 } else { self.wave.mask_words() };
        let is_set = self.wave.read_scalar(on, words)? != 0;
        self.branch(instruction, is_set == if_set)
    }

    pub(crate) fn issue(&mut self, queue: Queue) {
        self.wave.waits.issue(queue, self.machine.chip.generation);
    }

    pub(crate) fn wait(&mut self, limits: &[(Queue, u16)]) -> Result<()> {
        limits.iter().for_each(|&(queue, left)| self.wave.waits.wait(queue, left.into()));
        Ok(())
    }
}

pub(crate) fn wait_for_counters(context: &mut Context, instruction: &Instruction) -> Result<()> {
    use Queue::{Lds, Parameter, Scalar, Vector};
    instruction.line.allow_only(&["vmcnt lgkmcnt expcnt"])?;
    let counters =
        [("vmcnt", Vector), ("lgkmcnt", Lds), ("lgkmcnt", Scalar), ("expcnt", Parameter)];
    for (name, queue) in counters {
        if let Some(left) = instruction.line.number(name) {
            context.wave.waits.wait(queue, left as u64);
        }
    }
    Ok(())
}

pub(crate) fn signal_barrier(context: &mut Context, instruction: &Instruction) -> Result<()> {
    if context.wave.uniform(&instruction.line, 0)? as i16 != -1 {
        return lacks("named barriers");
    }
    context.wave.arrivals += 1;
    Ok(())
}

pub(crate) fn send_message(context: &mut Context, instruction: &Instruction) -> Result<()> {
    match instruction.line.modifier("sendmsg") {
        // Giving back the registers just before the end changes nothing.
        Some("MSG_DEALLOC_VGPRS") => Ok(()),
        Some(message) if message.starts_with("MSG_GS") => {
            let sent = |lane| Export { target: message.to_owned(), lane, values: [None; 4] };
            context.machine.exports.extend(each_lane(context.wave.exec()).map(sent));
            Ok(())
        }
        _ => lacks(&instruction.text),
    }
}

pub(crate) fn set_hardware_register(
    context: &mut Context,
    instruction: &Instruction,
) -> Result<()> {
    let (place, value) =
        (instruction.immediate.into(), context.wave.uniform(&instruction.line, 0)?);
    let name = instruction.line.modifier("hwreg").and_then(|text| text.split(',').next());
    match name.unwrap_or("") {
        "HW_REG_MODE" | "HW_REG_WAVE_MODE" => {
            context.wave.set_mode(field(place, 6, 5), field(place, 11, 5) + 1, value as u32)
        }
        // A wave's scratch memory is its own here, wherever it is said to be.
        "HW_REG_FLAT_SCR_LO" | "HW_REG_FLAT_SCR_HI" => Ok(()),
        other => lacks(format!("the register {other}")),
    }
}

/// M0 takes the index, and which operands it applies to.
pub(crate) fn start_indexing(context: &mut Context, instruction: &Instruction) -> Result<()> {
    let (wave, operands) = (&mut *context.wave, u64::from(instruction.immediate >> 8 & 15));
    let index = wave.uniform(&instruction.line, 0)? & 0xff;
    wave.is_indexing = true;
    let rest = u64::from(wave.get(Register::M0, 0)) & !0xf0ff;
    wave.write_scalar(Register::M0, 1, rest | operands << 12 | index)
}
