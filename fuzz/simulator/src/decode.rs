//! From bytes to an instruction that is ready to run. Each encoding is decoded once.

use crate::alu::Computation;
use crate::disassembler::Disassembler;
use crate::memory::access::{self, Access};
use crate::operations::{self, Effect, Meaning};
use crate::stop::{lacks, outside};
use crate::syntax::Line;
use crate::{Chip, Memory, Register, Result, Stop, field};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// An image instruction with its list of addresses.
const LONGEST: usize = 20;
/// About 15 MiB of them.
const MOST_KEPT: usize = 20_000;

pub(crate) struct Instruction {
    pub text: String,
    pub size: usize,
    /// The low half of its first word, which the text spells in many ways.
    pub immediate: u16,
    pub line: Line,
    pub action: Action,
}

pub(crate) enum Action {
    Compute(Computation),
    Access(Access),
    Effect(Effect),
    /// It stops a wave only if the wave comes to it.
    Unknown(Stop),
}

struct Decoder {
    disassembler: Disassembler,
    /// By their bytes. No encoding is the start of another.
    known: FxHashMap<Box<[u8]>, Rc<Instruction>>,
}

thread_local! {
    static DECODERS: RefCell<FxHashMap<(Chip, u32), Decoder>> = RefCell::default();
}

pub(crate) fn decode(
    chip: Chip,
    wave_size: u32,
    memory: &mut dyn Memory,
    address: u64,
) -> Result<Rc<Instruction>> {
    let mut code = [0; LONGEST];
    let mut lengths = (4..=LONGEST).rev().filter(|length| length % 4 == 0);
    let length = lengths
        .find(|&n| memory.bytes(address, n).map(|bytes| code[..n].copy_from_slice(bytes)).is_some())
        .ok_or_else(|| outside(format!("there is no code at {address:#x}")))?;
    DECODERS.with_borrow_mut(|decoders| {
        if decoders.values().map(|decoder| decoder.known.len()).sum::<usize>() > MOST_KEPT {
            decoders.values_mut().for_each(|decoder| decoder.known.clear());
        }
        let Decoder { disassembler, known } =
            decoders.entry((chip, wave_size)).or_insert_with(|| Decoder {
                disassembler: Disassembler::new(chip, wave_size),
                known: FxHashMap::default(),
            });
        if let Some(found) = (4..=length).step_by(4).find_map(|size| known.get(&code[..size])) {
            return Ok(Rc::clone(found));
        }
        let first = disassembler.first(&mut code[..length]);
        let Some((text, size)) = first.or_else(|| load_into_vcc(disassembler, &code)) else {
            return lacks(format!("the encoding {:02x?}", &code[..8]));
        };
        let instruction = Rc::new(Instruction::new(chip, text, &code[..size]));
        known.insert(code[..size].into(), Rc::clone(&instruction));
        Ok(instruction)
    })
}

/// ACO lets a scalar load's registers run on into vcc, and LLVM has no name for such a range. So
/// LLVM reads the same load into s0, and the range is then moved.
fn load_into_vcc(disassembler: &Disassembler, code: &[u8]) -> Option<(String, usize)> {
    const SCALAR_MEMORY: u32 = 0x3d;
    let word = u32::from_le_bytes(*code.first_chunk()?);
    if word >> 26 != SCALAR_MEMORY {
        return None;
    }
    let mut moved = *code.first_chunk::<8>()?;
    let first = field(word, 6, 7);
    moved[..4].copy_from_slice(&(word ^ first << 6).to_le_bytes());
    let (text, size) = disassembler.first(&mut moved)?;
    let (mnemonic, operands) = text.split_once(" s[0:")?;
    let (span, rest) = operands.split_once(']')?;
    let last = first + span.parse::<u32>().ok()?;
    let ends_in_vcc =
        first.is_multiple_of(4) && matches!(last.checked_sub(Register::VCC.0.into()), Some(0 | 1));
    ends_in_vcc.then(|| (format!("{mnemonic} s[{first}:{last}]{rest}"), size))
}

/// The text of some dot products leaves out their op_sel and op_sel_hi bits.
fn hides_selection(line: &Line, code: &[u8]) -> bool {
    let is_plain = || code[1] >> 3 & 15 == 8 && code[7] >> 3 & 3 == 3;
    line.mnemonic.starts_with("v_dot") && code[3] >= 0xcc && !is_plain()
}

impl Instruction {
    fn new(chip: Chip, text: String, code: &[u8]) -> Self {
        let (first, second) = text.split_once(" :: ").map_or((&*text, None), |(x, y)| (x, Some(y)));
        let line = Line::parse(first);
        let last_word = code[4..].last_chunk().map(|&bytes| u32::from_le_bytes(bytes));
        let plan = |line: &Line| match operations::find(&line.mnemonic.replace("v_dual_", "v_")) {
            Some(Meaning::Alu(row)) => {
                Computation::new(row, line, chip, last_word).map(Action::Compute)
            }
            Some(&Meaning::Access(access)) => {
                line.allow_only(&[access::MODIFIERS]).map(|()| Action::Access(access))
            }
            Some(&Meaning::Effect(effect)) => Ok(Action::Effect(effect)),
            None => lacks(&line.mnemonic),
        };
        let action = match (plan(&line), second.map(|text| plan(&Line::parse(text)))) {
            (Ok(Action::Compute(x)), Some(Ok(Action::Compute(y)))) => Action::Compute(x.beside(y)),
            (Err(stop), _) | (_, Some(Err(stop))) => Action::Unknown(stop),
            _ if hides_selection(&line, code) => {
                Action::Unknown(Stop::Lacks(format!("{} with op_sel", line.mnemonic)))
            }
            (Ok(action), None) => action,
            (Ok(_), Some(Ok(_))) => Action::Unknown(Stop::Lacks(text.clone())),
        };
        let immediate = u16::from_le_bytes([code[0], code[1]]);
        Self { size: code.len(), immediate, line, action, text }
    }
}
