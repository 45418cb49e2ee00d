//! The descriptors of buffers, images and samplers: read for an instruction, written for a loader.

use super::format::{Format, Numeric};
use crate::chip::Generation::{self, Gfx9, Gfx10_3, Gfx11, Gfx12};
use crate::stop::lacks;
use crate::{Chip, Result, field, low_bits};

/// Red, green, blue and alpha from their own channels.
pub(super) const IDENTITY: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;

fn format_number(format: Format, chip: Chip) -> Result<u32> {
    format.number(chip.generation).map_or_else(|| lacks(format!("{format:?}")), Ok)
}

fn numbered_format(number: u32, generation: Generation) -> Result<Format> {
    Format::numbered(number, generation)
        .map_or_else(|| lacks(format!("the format {number:#x}")), Ok)
}

/// The four words of a buffer's descriptor.
#[derive(Clone, Copy, Debug)]
pub struct Buffer(pub(crate) [u32; 4]);

impl Buffer {
    /// Its accesses are checked by the byte.
    pub fn raw(chip: Chip, address: u64, length: u32) -> Self {
        let word = match chip.generation {
            Gfx9 => 4 << 15 | 7 << 12,
            _ => 22 << 12 | 3 << 28,
        };
        Self([address as u32, (address >> 32) as u32, length, IDENTITY | word])
    }

    /// Its accesses are checked by the texel.
    pub fn of_texels(chip: Chip, address: u64, count: u32, format: Format) -> Result<Self> {
        let word = match (chip.generation, format_number(format, chip)?) {
            (Gfx9, number) => (number & 15) << 15 | number >> 6 << 12,
            (_, number) => number << 12 | 1 << 28,
        };
        let high = (address >> 32) as u32 | (format.size() as u32) << 16;
        Ok(Self([address as u32, high, count, IDENTITY | word]))
    }

    pub fn descriptor(self) -> [u32; 4] {
        self.0
    }

    pub(crate) fn base(self) -> u64 {
        u64::from(self.0[0]) | u64::from(self.0[1] & 0xffff) << 32
    }

    pub(crate) fn stride(self) -> u64 {
        field(self.0[1], 16, 14).into()
    }

    pub(crate) fn format(self, generation: Generation) -> Result<(Format, u32)> {
        let word = self.0[3];
        let number = match generation {
            Gfx9 => field(word, 15, 4) | field(word, 12, 3) << 6,
            Gfx10_3 => field(word, 12, 7),
            Gfx11 | Gfx12 => field(word, 12, 6),
        };
        Ok((numbered_format(number, generation)?, field(word, 0, 12)))
    }
}

/// The values are those in a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageKind {
    D1 = 8,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Multisampled,
    D2MultisampledArray,
}

/// A view of an image.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Image {
    /// A multiple of 256. It only names the image: see [`Texel`](super::Texel).
    pub address: u64,
    pub kind: ImageKind,
    pub format: Format,
    /// Of level 0. The third is the depth, or one more than the last layer.
    pub extent: [u32; 3],
    pub first_layer: u32,
    pub first_level: u32,
    /// For a multisampled image, the logarithm of the count of samples.
    pub last_level: u32,
}

/// The first bit, counted through the words, and the width of: the format, the width, the height,
/// the depth, the first layer, the first level and the last level.
fn image_fields(generation: Generation) -> [(u32, u32); 7] {
    match generation {
        Gfx9 => [(52, 10), (64, 14), (78, 14), (128, 13), (160, 13), (108, 4), (112, 4)],
        Gfx10_3 => [(52, 9), (62, 14), (78, 14), (128, 13), (144, 13), (108, 4), (112, 4)],
        Gfx11 => [(52, 8), (62, 14), (78, 14), (128, 13), (144, 13), (108, 4), (112, 4)],
        Gfx12 => [(49, 8), (62, 16), (78, 16), (128, 14), (144, 14), (57, 5), (111, 5)],
    }
}

impl Image {
    /// A view of level 0 alone, with all its layers.
    pub fn new(address: u64, kind: ImageKind, format: Format, extent: [u32; 3]) -> Self {
        Self { address, kind, format, extent, first_layer: 0, first_level: 0, last_level: 0 }
    }

    pub fn descriptor(&self, chip: Chip) -> Result<[u32; 8]> {
        let kind = match self.kind {
            // gfx9 lays these out as two-dimensional images.
            ImageKind::D1 | ImageKind::D1Array if chip.generation == Gfx9 => self.kind as u32 + 1,
            kind => kind as u32,
        };
        let mut words = [0; 8];
        (words[0], words[1]) = ((self.address >> 8) as u32, (self.address >> 40) as u32);
        words[3] = IDENTITY | kind << 28;
        let [width, height, depth] = self.extent.map(|size| size.wrapping_sub(1));
        let format = format_number(self.format, chip)?;
        let values =
            [format, width, height, depth, self.first_layer, self.first_level, self.last_level];
        for ((first, count), value) in image_fields(chip.generation).into_iter().zip(values) {
            if u64::from(value) > low_bits(count) {
                return lacks("images of this size");
            }
            let (word, placed) = (first as usize / 32, u64::from(value) << (first % 32));
            words[word] |= placed as u32;
            words[word + 1] |= (placed >> 32) as u32;
        }
        Ok(words)
    }

    /// With the selectors of its channels.
    pub(crate) fn read(words: [u32; 8], generation: Generation) -> Result<(Self, u32)> {
        use ImageKind::*;
        let [format, width, height, depth, first_layer, first_level, last_level] =
            image_fields(generation).map(|(first, count)| {
                let [low, high] = [0, 1].map(|next| u64::from(words[first as usize / 32 + next]));
                ((low | high << 32) >> (first % 32) & low_bits(count)) as u32
            });
        let kinds = [D1, D2, D3, Cube, D1Array, D2Array, D2Multisampled, D2MultisampledArray];
        if words == [0; 8] {
            // A null descriptor has no texels, so every access misses.
            let format = Format { channels: 1, bits: 32, numeric: Numeric::Uint };
            let (kind, extent) = (D1, [0; 3]);
            return Ok((
                Self { address: 0, kind, format, extent, first_layer, first_level, last_level },
                0,
            ));
        }
        let Some(kind) = kinds.into_iter().find(|&kind| kind as u32 == words[3] >> 28) else {
            return lacks("an image descriptor of no known type");
        };
        let address = u64::from(words[0]) << 8 | u64::from(words[1] & 0xff) << 40;
        // A volume has a first slice only as a view of some slices, whose count is not halved.
        let is_sliced =
            generation > Gfx9 && words[5] >> if generation == Gfx12 { 4 } else { 0 } & 1 == 1;
        let (first_layer, depth) = match kind {
            D3 if is_sliced => {
                (first_layer, (depth + 1).saturating_sub(first_layer) << first_level.min(16))
            }
            D3 => (0, depth + 1),
            _ => (first_layer, depth + 1),
        };
        let (format, extent) =
            (numbered_format(format, generation)?, [width + 1, height + 1, depth]);
        let image = Self { address, kind, format, extent, first_layer, first_level, last_level };
        Ok((image, field(words[3], 0, 12)))
    }
}

/// The values are those in a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    Repeat,
    Mirror,
    ClampToEdge,
}

/// It takes the nearest texel of the nearest level, at normalised coordinates.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sampler {
    pub wrap: Wrap,
    /// When a comparison passes: bit 0 if the reference is less, 1 if equal and 2 if greater.
    pub compare: u32,
}

impl Sampler {
    pub fn new(wrap: Wrap, compare: u32) -> Self {
        Self { wrap, compare }
    }

    pub fn descriptor(self, chip: Chip) -> [u32; 4] {
        let most_levels = if chip.generation == Gfx12 { 0x1fff << 13 } else { 0xfff << 12 };
        [(self.wrap as u32 * 0o111) | self.compare << 12, most_levels, 1 << 26, 0]
    }

    pub(crate) fn read(words: [u32; 4], generation: Generation) -> Result<Self> {
        let wraps = [Wrap::Repeat, Wrap::Mirror, Wrap::ClampToEdge];
        let wrap = wraps.into_iter().find(|&wrap| field(words[0], 0, 9) == wrap as u32 * 0o111);
        let lod_bits = if generation == Gfx12 { 13 } else { 12 };
        let limits_levels =
            field(words[1], 0, lod_bits) > 0 || field(words[1], lod_bits, lod_bits) < 15 << 8;
        let is_nearest = field(words[2], 20, 4) == 0 && field(words[2], 26, 2) == 1;
        let is_plain = field(words[0], 15, 1) == 0 && field(words[2], 0, 14) == 0 && !limits_levels;
        match wrap.filter(|_| is_nearest && is_plain) {
            Some(wrap) => Ok(Self { wrap, compare: field(words[0], 12, 3) }),
            None => lacks("samplers that filter, bias, limit levels or have borders"),
        }
    }
}
