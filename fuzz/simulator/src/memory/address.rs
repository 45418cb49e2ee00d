//! Where each lane's access goes, in each kind of memory, and whether it is in range.

use super::descriptor::Buffer;
use crate::chip::Generation;
use crate::machine::Context;
use crate::stop::outside;
use crate::syntax::{Line, Value};
use crate::wave::{WHOLE, Wave};
use crate::{Register, Result, field};

pub(super) enum Address {
    /// A base for the wave, and a register of each lane with its count of words.
    Global(u64, Option<(Register, u16)>),
    Scratch(u32, Option<Register>),
    /// With no register, each lane has the next word.
    Lds(u32, Option<Register>),
    ScalarBuffer(Buffer, u32),
    Buffer {
        buffer: Buffer,
        index: Option<Register>,
        offset: Option<Register>,
        fixed: u32,
        scalar: u32,
    },
}

/// Reads an operand that is one or two vector registers, or `off`.
fn per_lane(wave: &mut Wave, line: &Line, index: usize) -> Result<Option<(Register, u16)>> {
    if line.operand(index)?.value == Value::Off {
        return Ok(None);
    }
    let (first, count) = line.registers(index)?;
    wave.read(first, count, wave.exec(), WHOLE)?;
    Ok(Some((first, count)))
}

impl Address {
    /// `space` starts the mnemonic, and `first` is the first operand of the address.
    pub(super) fn of(wave: &mut Wave, line: &Line, space: &str, first: usize) -> Result<Self> {
        let (fixed, last) = (line.number("offset").unwrap_or(0) as u64, line.operands.len() - 1);
        Ok(match space {
            "s" if line.mnemonic.starts_with("s_buffer") => {
                let offset = wave.uniform(line, 2)?.wrapping_add(fixed) as u32;
                Self::ScalarBuffer(Buffer(wave.words(line, 1)?), offset)
            }
            "s" => {
                let base = wave.uniform(line, 1)?.wrapping_add(wave.uniform(line, 2)?);
                Self::Global(base.wrapping_add(fixed), None)
            }
            "global" => Self::Global(
                wave.uniform(line, last)?.wrapping_add(fixed),
                per_lane(wave, line, first)?,
            ),
            "scratch" => {
                let base = wave.uniform(line, last)?.wrapping_add(fixed) as u32;
                Self::Scratch(base, per_lane(wave, line, first)?.map(|registers| registers.0))
            }
            "ds" if line.mnemonic.contains("addtid") => {
                let base = wave.read_scalar(Register::M0, 1)? & 0xffff;
                Self::Lds((base + fixed) as u32, None)
            }
            "ds" => match per_lane(wave, line, first)? {
                Some((register, _)) => Self::Lds(fixed as u32, Some(register)),
                None => return line.strange(),
            },
            _ => {
                let registers = per_lane(wave, line, 1)?.map(|registers| registers.0);
                let index = registers.filter(|_| line.has("idxen"));
                let offset = registers.filter(|_| line.has("offen"));
                Self::Buffer {
                    buffer: Buffer(wave.words(line, 2)?),
                    index,
                    offset: offset.map(|first| first.plus(index.is_some().into())),
                    fixed: fixed as u32,
                    scalar: wave.uniform(line, 3)? as u32,
                }
            }
        })
    }

    /// A lane's offset in its buffer, LDS or scratch memory, or else its address.
    pub(super) fn offset(&self, wave: &Wave, lane: usize, further: u32) -> u64 {
        let plus = |base: u32, register: Option<Register>| {
            let own = register.map_or(0, |register| wave.get(register, lane));
            u64::from(base.wrapping_add(own).wrapping_add(further))
        };
        match *self {
            Self::Global(base, own) => {
                let own = own.map_or(0, |(first, count)| wave.wide(first, count, lane));
                base.wrapping_add(own).wrapping_add(further.into())
            }
            Self::Lds(base, None) => plus(base + 4 * lane as u32, None),
            Self::Scratch(base, register) | Self::Lds(base, register) => plus(base, register),
            Self::ScalarBuffer(_, offset) => plus(offset, None),
            Self::Buffer { offset, fixed, scalar, .. } => plus(fixed, offset) + u64::from(scalar),
        }
    }
}

impl Context<'_> {
    /// The bytes `further` on from a lane's address. `None` if a range check fails, which makes a
    /// load give zero and a store do nothing.
    pub(super) fn cell(
        &mut self,
        address: &Address,
        lane: usize,
        further: u32,
        length: usize,
    ) -> Result<Option<&mut [u8]>> {
        let offset = address.offset(self.wave, lane, further);
        let range = offset as usize..(offset as usize).saturating_add(length);
        // A scalar load ignores the low bits of its address.
        let aligned = offset & !(length as u64 - 1);
        let global = match *address {
            Address::Lds(..) => return Ok(self.lds.get_mut(range)),
            Address::Scratch(..) => {
                let each = self.wave.scratch.len() / self.wave.size as usize;
                let cell = self.wave.scratch[lane * each..][..each].get_mut(range);
                return cell.map(Some).ok_or_else(|| outside_scratch(offset, each));
            }
            Address::Global(_, None) => Some(aligned),
            Address::Global(..) => Some(offset),
            Address::ScalarBuffer(buffer, _) => {
                let size = u64::from(buffer.0[2]) * buffer.stride().max(1);
                (aligned < size).then(|| buffer.base() + aligned)
            }
            Address::Buffer { buffer, index, scalar, .. } => {
                let index = index.map(|register| self.wave.get(register, lane));
                let within = offset - u64::from(scalar);
                self.in_buffer(buffer, lane, index, [within, scalar.into(), length as u64])?
            }
        };
        let Some(global) = global else { return Ok(None) };
        let cell = self.memory.bytes(global, length);
        cell.map(Some).ok_or_else(|| outside(format!("address {global:#x}")))
    }

    fn in_buffer(
        &self,
        buffer: Buffer,
        lane: usize,
        index: Option<u32>,
        [offset, scalar, length]: [u64; 3],
    ) -> Result<Option<u64>> {
        let (Buffer([_, high, records, flags]), stride) = (buffer, buffer.stride());
        let (generation, adds_lane) = (self.machine.chip.generation, field(flags, 23, 1) == 1);
        let is_swizzled = high >> 31 == 1 || (generation >= Generation::Gfx11 && high >> 30 != 0);
        let record = u64::from(index.unwrap_or(0)) + if adds_lane { lane as u64 } else { 0 };
        let check = match generation {
            Generation::Gfx9 if index.is_some() && stride > 0 => 1,
            Generation::Gfx9 => 3,
            _ => field(flags, 28, 2),
        };
        let is_inside = match check {
            _ if adds_lane => true,
            0 => record < records.into() && offset + length <= stride,
            1 => record < records.into(),
            2 => records > 0,
            _ => offset + scalar + length <= records.into(),
        };
        // ACO reads constants through a descriptor whose swizzle bits are an address's sign.
        if !is_swizzled || (index.is_none() && !adds_lane) {
            return Ok(is_inside.then(|| buffer.base() + scalar + record * stride + offset));
        }
        // This is how scratch memory is reached until gfx11: the lanes' words are interleaved.
        let each = self.wave.scratch.len() / self.wave.size as usize;
        if adds_lane && offset + length > each as u64 {
            return Err(outside_scratch(offset, each));
        }
        let across = 8 << field(flags, 21, 2);
        let row = record / across * stride + offset / 4 * 4;
        let place = row * across + record % across * 4 + offset % 4;
        Ok(is_inside.then(|| buffer.base() + scalar + place))
    }
}

fn outside_scratch(offset: u64, size: usize) -> crate::Stop {
    outside(format!("byte {offset} of {size} in scratch memory"))
}
