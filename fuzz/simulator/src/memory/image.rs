//! Loads and stores of texels, in images and in buffers with a format.

use super::Texel;
use super::access::{MODIFIERS, read_registers};
use super::address::Address;
use super::descriptor::{IDENTITY, ImageKind};
use super::format::{Format, convert};
use super::view::{View, address_registers};
use crate::chip::Generation;
use crate::decode::Instruction;
use crate::float::Rounding;
use crate::machine::Context;
use crate::stop::lacks;
use crate::syntax::Line;
use crate::waits::Queue;
use crate::wave::WHOLE;
use crate::{Result, each_lane, sign_extend};

/// The texel, or the bytes, that each lane names.
pub(super) enum Target {
    Bytes(Address),
    Texels(View, Vec<Option<Texel>>),
}

impl Target {
    pub(super) fn of(context: &mut Context, line: &Line) -> Result<Self> {
        if line.mnemonic.contains("buffer") {
            return Address::of(context.wave, line, "buffer", 1).map(Self::Bytes);
        }
        let (view, has_level) = (View::of(context, line)?, line.mnemonic.ends_with("mip"));
        let count =
            view.axes + usize::from(view.has_layer) + usize::from(view.has_sample || has_level);
        let (wave, is_narrow) = (&mut *context.wave, line.has("a16"));
        let registers =
            address_registers(wave, line, if is_narrow { count.div_ceil(2) } else { count })?;
        let texel = |lane| {
            let mut values = (0..count).map(|index| match is_narrow {
                true => wave.get(registers[index / 2], lane) >> (16 * (index % 2)) & 0xffff,
                false => wave.get(registers[index], lane),
            });
            let mut next = |is_there: bool| if is_there { values.next() } else { Some(0) };
            let position =
                [next(true)?, next(view.axes > 1)?, next(view.axes > 2 || view.has_layer)?];
            let sample = next(view.has_sample)?;
            view.texel(next(has_level)?, position, sample)
        };
        let texels = (0..wave.size as usize).map(texel).collect();
        Ok(Self::Texels(view, texels))
    }

    fn format(&self, line: &Line, generation: Generation) -> Result<(Format, u32)> {
        match self {
            _ if line.mnemonic.starts_with("tbuffer") => {
                let name = line.modifier("format").unwrap_or("");
                Format::named(name).map_or_else(|| lacks(name), |format| Ok((format, IDENTITY)))
            }
            Self::Bytes(Address::Buffer { buffer, .. }) => buffer.format(generation),
            Self::Bytes(_) => unreachable!("only a buffer is accessed with a format"),
            Self::Texels(view, _) => Ok((view.image.format, view.selectors)),
        }
    }

    /// `None` if it is out of range.
    pub(super) fn get(
        &self,
        context: &mut Context,
        lane: usize,
        length: usize,
    ) -> Result<Option<[u8; 16]>> {
        match self {
            Self::Bytes(address) => {
                Ok(context.cell(address, lane, 0, length)?.map(|cell| padded(cell)))
            }
            Self::Texels(_, texels) => texels[lane].map(|texel| context.stored(texel)).transpose(),
        }
    }

    pub(super) fn put(&self, context: &mut Context, lane: usize, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Bytes(address) => return context.put(address, lane, 0, bytes),
            Self::Texels(_, texels) => {
                context.machine.texels.extend(texels[lane].map(|at| (at, padded(bytes))))
            }
        }
        context.wave.note_store(lane, None, bytes);
        Ok(())
    }
}

fn padded(bytes: &[u8]) -> [u8; 16] {
    std::array::from_fn(|index| bytes.get(index).map_or(0, |&byte| byte))
}

/// Which of the four channels an instruction moves.
pub(super) fn channels(line: &Line) -> u64 {
    let named = || (1 << line.mnemonic.rsplit('_').next().map_or(0, str::len)) - 1;
    match line.mnemonic.starts_with("image") {
        true => line.number("dmask").unwrap_or(0) as u64,
        false => named(),
    }
}

fn has_halves(line: &Line) -> bool {
    line.has("d16") || line.mnemonic.contains("d16")
}

impl Context<'_> {
    pub(super) fn stored(&self, texel: Texel) -> Result<[u8; 16]> {
        let bytes = self.machine.texels.get(&texel).copied();
        bytes.map_or_else(|| lacks("a texel that no shader has written"), Ok)
    }

    /// Writes the chosen channels of each lane's four values to the first operand.
    pub(super) fn deliver(
        &mut self,
        line: &Line,
        (queue, channels, is_integer): (Queue, u64, bool),
        mut values: impl FnMut(&mut Self, usize) -> Result<[u32; 4]>,
    ) -> Result<()> {
        let ((first, _), lanes, halves) = (line.registers(0)?, self.wave.exec(), has_halves(line));
        let count = channels.count_ones().div_ceil(1 + u32::from(halves)) as u16;
        let results =
            each_lane(lanes).map(|lane| values(self, lane)).collect::<Result<Vec<_>>>()?;
        let bits = if halves && channels.count_ones() == 1 { 0xffff } else { WHOLE };
        self.wave.write(first, count, lanes, bits)?;
        for (lane, values) in each_lane(lanes).zip(results) {
            for (index, value) in (0..).zip(each_lane(channels).map(|channel| values[channel])) {
                if halves {
                    let half = if is_integer {
                        value
                    } else {
                        convert(value.into(), 32, 16, Rounding::TowardZero)
                    };
                    let shift = 16 * (index % 2);
                    self.wave.set(first.plus(index / 2), lane, half << shift, 0xffff << shift);
                } else {
                    self.wave.set(first.plus(index), lane, value, WHOLE);
                }
            }
        }
        self.count(queue, lanes, Some(((first, count), bits)));
        Ok(())
    }
}

pub(crate) fn load(context: &mut Context, Instruction { line, .. }: &Instruction) -> Result<()> {
    line.allow_only(&[MODIFIERS, "format"])?;
    let target = Target::of(context, line)?;
    let (format, selectors) = target.format(line, context.machine.chip.generation)?;
    context.deliver(line, (Queue::Vector, channels(line), format.is_integer()), |context, lane| {
        Ok(target
            .get(context, lane, format.size())?
            .map_or([0; 4], |bytes| format.decode(&bytes, selectors)))
    })
}

pub(crate) fn store(context: &mut Context, Instruction { line, .. }: &Instruction) -> Result<()> {
    line.allow_only(&[MODIFIERS, "format"])?;
    let (target, generation) = (Target::of(context, line)?, context.machine.chip.generation);
    let (format, lanes) = (target.format(line, generation)?.0, context.wave.exec());
    let (channels, halves) = (channels(line), has_halves(line));
    let bits = if halves && channels.count_ones() == 1 { 0xffff } else { WHOLE };
    let data = read_registers(context.wave, line, 0..1, bits)?;
    if data.len() < channels.count_ones().div_ceil(1 + u32::from(halves)).max(1) as usize {
        return line.strange();
    }
    for lane in each_lane(lanes) {
        let value = |index: usize| match context.wave.get(data[index >> u32::from(halves)], lane) {
            word if !halves => word,
            word => match u64::from(word >> (16 * (index % 2)) & 0xffff) {
                half if format.numeric == super::format::Numeric::Sint => {
                    sign_extend(half, 16) as u32
                }
                half if format.is_integer() => half as u32,
                half => convert(half, 16, 32, Rounding::Nearest),
            },
        };
        // A channel that is left out is zero, or on gfx12 a copy of the first.
        let mut values = [if generation == Generation::Gfx12 { value(0) } else { 0 }; 4];
        each_lane(channels).enumerate().for_each(|(index, channel)| values[channel] = value(index));
        target.put(context, lane, &format.encode(values)[..format.size()])?;
    }
    context.count(Queue::Vector, lanes, None);
    Ok(())
}

/// The extent at a level, and the count of levels.
pub(crate) fn describe(
    context: &mut Context,
    Instruction { line, .. }: &Instruction,
) -> Result<()> {
    line.allow_only(&["dmask dim unorm da a16"])?;
    let (view, level) = (View::of(context, line)?, address_registers(context.wave, line, 1)?[0]);
    context.deliver(line, (Queue::Vector, channels(line), true), |context, lane| {
        let level = context.wave.get(level, lane) & if line.has("a16") { 0xffff } else { WHOLE };
        let [width, height, depth] = view.extent(level.min(31));
        Ok([
            width,
            if view.image.kind == ImageKind::D1Array { depth } else { height },
            depth,
            view.levels(),
        ])
    })
}
