//! How an operation's sources are read and its result is placed.

use crate::float::{Real, Rounding, Width};
use crate::syntax::Value;
use crate::wave::{WHOLE, Wave};
use crate::{Register, Result, low_bits, sign_extend};

/// As in a mnemonic: `b`, `u`, `i` or `f`, and a width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub kind: u8,
    pub bits: u32,
}

impl Type {
    pub(super) fn parse(word: &str) -> Option<Self> {
        let kind = *word.as_bytes().first().filter(|kind| b"buif".contains(kind))?;
        Some(Self { kind, bits: word[1..].parse().ok()? })
    }

    pub(super) fn words(self) -> u16 {
        if self.bits > 32 { 2 } else { 1 }
    }

    pub(super) fn float(self) -> Option<Width> {
        (self.kind == b'f').then_some(Width(self.bits))
    }

    /// The number that these bits stand for; a float's bits stand for themselves.
    pub(super) fn integer(self, bits: u64) -> i128 {
        if self.kind == b'i' { sign_extend(bits, self.bits).into() } else { bits.into() }
    }

    pub(super) fn saturate(self, value: i128) -> i128 {
        let least = if self.kind == b'i' { -(1 << (self.bits - 1)) } else { 0 };
        value.clamp(least, least + i128::from(low_bits(self.bits)))
    }

    /// The bits that the hardware supplies for a constant. `last_word` is the instruction's.
    pub(super) fn constant(self, value: &Value, last_word: Option<u32>) -> Option<u64> {
        Some(match *value {
            Value::Integer(number) => number as u64,
            // An operation on 16-bit integers is given a float's bits, and not a half's.
            Value::Float(number) => {
                let width = if self.kind == b'f' { self.bits } else { self.bits.max(32) };
                // The text of 1/(2π) falls one place short of the hardware's double.
                let is_inverse_tau = width == 64 && (0.15..0.16).contains(&number);
                let bits = Width(width).encode(Real::Double(number), Rounding::Nearest);
                if is_inverse_tau { 0x3fc4_5f30_6dc9_c882 } else { bits }
            }
            Value::Literal(bits) => match (self.kind, self.bits, u32::try_from(bits)) {
                (b'f', 64, Ok(high)) => u64::from(high) << 32,
                (b'i', 64, Ok(low)) => low as i32 as u64,
                // For a 16-bit operand the text leaves out the literal's high half.
                (_, ..=32, Ok(low @ ..=0xffff)) => {
                    last_word.filter(|word| word & 0xffff == low).unwrap_or(low).into()
                }
                _ => bits as u64,
            },
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Register(Register),
    Constant(u64),
    /// The lane's own bit of a mask.
    Mask(Register),
    Lane,
}

/// Some bits of a register: their position and their number.
pub(super) type Selection = (u32, u32);

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub origin: Origin,
    pub ty: Type,
    pub selection: Option<Selection>,
    pub sign_extend: bool,
    pub negate: bool,
    pub absolute: bool,
}

impl Source {
    pub(super) fn plain(origin: Origin, ty: Type) -> Self {
        Self { origin, ty, selection: None, sign_extend: false, negate: false, absolute: false }
    }

    /// Announces the read, and gives the origin after indexing by `shift`.
    pub(super) fn open(&self, wave: &mut Wave, lanes: u64, shift: Option<u16>) -> Result<Origin> {
        match (self.origin, shift) {
            // An index may be out of range in code that runs on speculation.
            (Origin::Register(base), Some(shift)) => {
                let last = base.plus(shift + self.ty.words() - 1);
                let is_inside = wave.is_declared(last) && last.is_vector() == base.is_vector();
                let first = if base.is_vector() { Register::V0 } else { Register(0) };
                let register = if is_inside { base.plus(shift) } else { first };
                wave.note_read(register, lanes, WHOLE);
                return Ok(Origin::Register(register));
            }
            (Origin::Register(register), None) => {
                let (first, count) = self.selection.unwrap_or((0, 32));
                let bits = (low_bits(count.min(self.ty.bits)) << first) as u32;
                wave.read(register, self.ty.words(), lanes, bits)?;
            }
            (Origin::Mask(register), _) => wave.read(register, wave.mask_words(), 1, WHOLE)?,
            (Origin::Constant(_) | Origin::Lane, _) => {}
        }
        Ok(self.origin)
    }

    pub(super) fn fetch(&self, origin: Origin, wave: &Wave, lane: usize) -> u64 {
        match origin {
            Origin::Register(register) => wave.wide(register, self.ty.words(), lane),
            Origin::Constant(bits) => bits,
            Origin::Mask(register) => wave.pair(register, 0) >> lane & 1,
            Origin::Lane => lane as u64,
        }
    }

    pub(super) fn modify(&self, raw: u64) -> u64 {
        let selected = match self.selection {
            Some((first, count)) if self.sign_extend => sign_extend(raw >> first, count) as u64,
            Some((first, count)) => raw >> first & low_bits(count),
            None => raw,
        };
        let sign = |is_set| u64::from(is_set) << (self.ty.bits - 1);
        (selected & low_bits(self.ty.bits) & !sign(self.absolute)) ^ sign(self.negate)
    }
}

/// What becomes of the rest of a register when a result fills only part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rest {
    Kept,
    Zero,
    Sign,
}

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub register: Register,
    pub ty: Type,
    pub selection: Selection,
    pub rest: Rest,
}

impl Target {
    pub(super) fn written_bits(&self) -> u32 {
        let (first, count) = self.selection;
        if self.rest == Rest::Kept { (low_bits(count) << first) as u32 } else { WHOLE }
    }

    pub(super) fn place(&self, value: u64) -> u32 {
        let (first, count) = self.selection;
        let extended = match self.rest {
            Rest::Sign => sign_extend(value, count) as u64,
            _ => value & low_bits(count),
        };
        (extended << first) as u32
    }
}
