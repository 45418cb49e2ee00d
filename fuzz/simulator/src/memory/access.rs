//! Loads, stores and atomics on plain bytes.

use super::address::Address;
use super::image;
use crate::chip::Generation;
use crate::float::{Real, Rounding, Width};
use crate::machine::Context;
use crate::stop::outside;
use crate::syntax::Line;
use crate::waits::Queue;
use crate::wave::{WHOLE, Wave};
use crate::{Register, Result, each_lane, sign_extend};

/// Those that choose an address, and those that only concern caches.
pub(crate) const MODIFIERS: &str =
    "offset offset0 offset1 offen idxen dmask dim unorm da a16 d16 glc slc dlc th scope nv";

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Load(Piece),
    Store(Piece),
    Atomic(fn(Atomic) -> u64),
}

/// What moves between memory and each register.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub bytes: usize,
    pub is_signed: bool,
    /// The part of the register.
    pub bits: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Atomic {
    pub old: u64,
    pub data: u64,
    pub second: u64,
    width: u32,
}

impl Atomic {
    pub(crate) fn signed(self, operation: fn(i64, i64) -> i64) -> u64 {
        operation(sign_extend(self.old, self.width), sign_extend(self.data, self.width)) as u64
    }

    pub(crate) fn float(self, operation: fn(f64, f64) -> f64) -> u64 {
        let width = Width(self.width);
        let result = operation(width.decode(self.old), width.decode(self.data));
        width.encode(Real::Double(result), Rounding::Nearest)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// How far from the address each of `count` registers goes. Two LDS accesses may share them.
fn distances(line: &Line, count: u16) -> impl Fn(u16) -> u32 {
    let has = |parts: &[&str]| parts.iter().any(|part| line.mnemonic.contains(part));
    let each = if has(&["read2", "write2", "2addr"]) { count / 2 } else { count };
    let unit = 4 * u32::from(each) * if has(&["2st64", "stride64"]) { 64 } else { 1 };
    let starts = ["offset0", "offset1"].map(|name| line.number(name).unwrap_or(0) as u32 * unit);
    move |word| starts[usize::from(word / each)] + 4 * u32::from(word % each)
}

impl Access {
    pub(crate) fn run(self, context: &mut Context, line: &Line) -> Result<()> {
        let space = line.mnemonic.split('_').next().unwrap_or("");
        let (queue, lanes) = match space {
            "s" => (Queue::Scalar, 1),
            "ds" => (Queue::Lds, context.wave.exec()),
            _ => (Queue::Vector, context.wave.exec()),
        };
        let loaded = match self {
            Self::Load(piece) => Some((context.load(line, space, lanes, piece)?, piece.bits)),
            Self::Store(piece) => context.store(line, space, lanes, piece).map(|()| None)?,
            Self::Atomic(formula) => context.update(line, space, formula)?.map(|to| (to, WHOLE)),
        };
        context.count(queue, lanes, loaded);
        Ok(())
    }
}

impl Context<'_> {
    /// Enters a finished access in its queue, with the registers and the bits that it loaded.
    pub(super) fn count(
        &mut self,
        queue: Queue,
        lanes: u64,
        loaded: Option<((Register, u16), u32)>,
    ) {
        // After gfx9, stores have a counter of their own.
        if loaded.is_some()
            || queue != Queue::Vector
            || self.machine.chip.generation == Generation::Gfx9
        {
            self.issue(queue);
        }
        if let Some(((first, count), bits)) = loaded {
            self.wave.waits.expect(queue, first..first.plus(count), lanes, bits);
        }
    }

    fn load(
        &mut self,
        line: &Line,
        space: &str,
        lanes: u64,
        piece: Piece,
    ) -> Result<(Register, u16)> {
        let (address, (first, count)) =
            (Address::of(self.wave, line, space, 1)?, line.registers(0)?);
        let distance = distances(line, count);
        self.wave.write(first, count, lanes, piece.bits)?;
        for lane in each_lane(lanes) {
            // The address may be in a register that is being loaded.
            let mut values = [0; 16];
            for (word, value) in (0..count).zip(&mut values) {
                let cell = self.cell(&address, lane, distance(word), piece.bytes)?;
                let raw = cell.map_or(0, |bytes| little_endian(bytes));
                *value = if piece.is_signed {
                    sign_extend(raw, 8 * piece.bytes as u32) as u32
                } else {
                    raw as u32
                };
            }
            for (word, value) in (0..count).zip(values) {
                self.wave.set(
                    first.plus(word),
                    lane,
                    value << piece.bits.trailing_zeros(),
                    piece.bits,
                );
            }
        }
        Ok((first, count))
    }

    fn store(&mut self, line: &Line, space: &str, lanes: u64, piece: Piece) -> Result<()> {
        let address = Address::of(self.wave, line, space, 0)?;
        let operands = match space {
            "buffer" => 0..1,
            "ds" if matches!(address, Address::Lds(_, None)) => 0..1,
            "ds" => 1..line.operands.len(),
            _ => 1..2,
        };
        let data = read_registers(self.wave, line, operands, piece.bits)?;
        let distance = distances(line, data.len() as u16);
        for lane in each_lane(lanes) {
            for (word, &register) in (0..).zip(&data) {
                let value =
                    (self.wave.get(register, lane) >> piece.bits.trailing_zeros()).to_le_bytes();
                self.put(&address, lane, distance(word), &value[..piece.bytes])?;
            }
        }
        Ok(())
    }

    pub(super) fn put(
        &mut self,
        address: &Address,
        lane: usize,
        further: u32,
        bytes: &[u8],
    ) -> Result<()> {
        let (offset, size) = (address.offset(self.wave, lane, further), self.lds.len());
        self.wave.note_store(lane, Some(offset), bytes);
        match self.cell(address, lane, further, bytes.len())? {
            Some(cell) => cell.copy_from_slice(bytes),
            None if matches!(address, Address::Lds(..)) => {
                return Err(outside(format!("byte {offset} of {size} in LDS")));
            }
            None => {}
        }
        Ok(())
    }

    /// Gives the registers that get the old value, if it is wanted.
    fn update(
        &mut self,
        line: &Line,
        space: &str,
        formula: fn(Atomic) -> u64,
    ) -> Result<Option<(Register, u16)>> {
        let returns = line.mnemonic.contains("_rtn")
            || line.has("glc")
            || line.modifier("th").is_some_and(|hint| hint.ends_with("RETURN"));
        let first = usize::from(returns);
        let operands = match space {
            "ds" => first + 1..line.operands.len(),
            "global" => first + 1..first + 2,
            _ => 0..1,
        };
        let (data, lanes) = (read_registers(self.wave, line, operands, WHOLE)?, self.wave.exec());
        let words = data.len() / if line.mnemonic.contains("cmp") { 2 } else { 1 };
        let target = match space {
            "image" => image::Target::of(self, line)?,
            _ => image::Target::Bytes(Address::of(self.wave, line, space, first)?),
        };
        let result = if returns { Some((line.registers(0)?.0, words as u16)) } else { None };
        result.map_or(Ok(()), |(first, count)| self.wave.write(first, count, lanes, WHOLE))?;
        for lane in each_lane(lanes) {
            let value = |registers: &[Register]| {
                registers
                    .iter()
                    .rfold(0, |value, &r| value << 32 | u64::from(self.wave.get(r, lane)))
            };
            let (data, second) = (value(&data[..words]), value(&data[words..]));
            let old = target
                .get(self, lane, 4 * words)?
                .map_or(0, |bytes| little_endian(&bytes[..4 * words]));
            let new = formula(Atomic { old, data, second, width: 32 * words as u32 });
            target.put(self, lane, &new.to_le_bytes()[..4 * words])?;
            if let Some((first, count)) = result {
                (0..count).for_each(|n| {
                    self.wave.set(first.plus(n), lane, (old >> (32 * n)) as u32, WHOLE)
                });
            }
        }
        Ok(result)
    }
}

/// Announces the read of these operands, and lists their registers.
pub(super) fn read_registers(
    wave: &mut Wave,
    line: &Line,
    operands: std::ops::Range<usize>,
    bits: u32,
) -> Result<Vec<Register>> {
    let mut registers = Vec::new();
    for index in operands {
        let (first, count) = line.registers(index)?;
        wave.read(first, count, wave.exec(), bits)?;
        registers.extend((0..count).map(|word| first.plus(word)));
    }
    Ok(registers)
}
