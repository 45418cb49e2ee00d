//! The formats of texels, and their numbers in each generation's descriptors.

use crate::chip::Generation;
use crate::float::{Real, Rounding, Width};
use crate::{low_bits, sign_extend};

/// The values are gfx9's numbers for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Numeric {
    Unorm = 0,
    Snorm = 1,
    Uint = 4,
    Sint = 5,
    Float = 7,
}

/// One to four channels of 8, 16 or 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Format {
    pub channels: u32,
    pub bits: u32,
    pub numeric: Numeric,
}

/// Channels, bits, gfx9's data format, and the first number of the layout on gfx10 and on gfx11.
const LAYOUTS: [(u32, u32, u32, [u32; 2]); 10] = [
    (1, 8, 1, [1, 1]),
    (1, 16, 2, [7, 7]),
    (2, 8, 3, [14, 14]),
    (1, 32, 4, [20, 20]),
    (2, 16, 5, [23, 23]),
    (4, 8, 10, [56, 42]),
    (2, 32, 11, [62, 48]),
    (4, 16, 12, [65, 51]),
    (3, 32, 13, [72, 58]),
    (4, 32, 14, [75, 61]),
];

impl Format {
    pub const fn new(channels: u32, bits: u32, numeric: Numeric) -> Self {
        Self { channels, bits, numeric }
    }

    /// For gfx9 it is the data format, with the numeric format from bit 6.
    pub(crate) fn number(self, generation: Generation) -> Option<u32> {
        let layout = LAYOUTS.iter().find(|row| (row.0, row.1) == (self.channels, self.bits))?;
        let place = match (self.bits, self.numeric) {
            (8, Numeric::Float) | (32, Numeric::Unorm | Numeric::Snorm) => return None,
            (_, numeric) => (numeric as u32).min(6) - if self.bits == 32 { 4 } else { 0 },
        };
        Some(match generation {
            Generation::Gfx9 => layout.2 | (self.numeric as u32) << 6,
            _ => layout.3[usize::from(generation > Generation::Gfx10_3)] + place,
        })
    }

    pub(crate) fn numbered(number: u32, generation: Generation) -> Option<Self> {
        use Numeric::{Float, Sint, Snorm, Uint, Unorm};
        let mut all = LAYOUTS.into_iter().flat_map(|(channels, bits, ..)| {
            [Unorm, Snorm, Uint, Sint, Float].map(|numeric| Self { channels, bits, numeric })
        });
        all.find(|format| format.number(generation) == Some(number))
    }

    /// From `[BUF_FMT_32_32_UINT]`, or gfx9's `[BUF_DATA_FORMAT_32_32,BUF_NUM_FORMAT_UINT]`, where
    /// what is left out is 8 bits or UNORM.
    pub(crate) fn named(text: &str) -> Option<Self> {
        let words = || text.trim_matches(['[', ']']).split(['_', ',']);
        let sizes: Vec<u32> = words().filter_map(|word| word.parse().ok()).collect();
        let numeric = match words().next_back()? {
            "SNORM" => Numeric::Snorm,
            "UINT" => Numeric::Uint,
            "SINT" => Numeric::Sint,
            "FLOAT" => Numeric::Float,
            "" | "UNORM" | "8" | "16" => Numeric::Unorm,
            _ => return None,
        };
        let format = Self {
            channels: sizes.len().max(1) as u32,
            bits: sizes.first().map_or(8, |&bits| bits),
            numeric,
        };
        format
            .number(Generation::Gfx9)
            .filter(|_| sizes.iter().all(|&bits| bits == format.bits))
            .map(|_| format)
    }

    pub fn size(self) -> usize {
        (self.channels * self.bits / 8) as usize
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// The four values that a shader sees. `selectors` has three bits for each.
    pub(crate) fn decode(self, bytes: &[u8], selectors: u32) -> [u32; 4] {
        let one = if self.is_integer() { 1 } else { 1f32.to_bits() };
        let mut channels = [0, 0, 0, one];
        let stored = bytes[..self.size()].chunks(self.bits as usize / 8);
        for (channel, stored) in channels.iter_mut().zip(stored) {
            let raw = stored.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
            let signed = sign_extend(raw, self.bits);
            *channel = match self.numeric {
                Numeric::Float if self.bits == 16 => convert(raw, 16, 32, Rounding::Nearest),
                Numeric::Float | Numeric::Uint => raw as u32,
                Numeric::Sint => signed as u32,
                Numeric::Unorm => (raw as f32 / low_bits(self.bits) as f32).to_bits(),
                Numeric::Snorm => {
                    (signed as f32 / low_bits(self.bits - 1) as f32).max(-1.0).to_bits()
                }
            };
        }
        [0, 3, 6, 9].map(|shift| match selectors >> shift & 7 {
            1 => one,
            selector @ 4.. => channels[selector as usize - 4],
            _ => 0,
        })
    }

    pub(crate) fn encode(self, values: [u32; 4]) -> [u8; 16] {
        let (mut bytes, most) = ([0; 16], low_bits(self.bits) as i64);
        for (stored, value) in bytes[..self.size()].chunks_mut(self.bits as usize / 8).zip(values) {
            let scaled = |least, unit: i64| {
                (f64::from(f32::from_bits(value)).clamp(least, 1.0) * unit as f64).round_ties_even()
            };
            let raw = match self.numeric {
                Numeric::Float if self.bits == 16 => {
                    convert(value.into(), 32, 16, Rounding::TowardZero).into()
                }
                Numeric::Float | Numeric::Uint => i64::from(value).min(most),
                Numeric::Sint => i64::from(value as i32).clamp(!(most >> 1), most >> 1),
                Numeric::Unorm => scaled(0.0, most) as i64,
                Numeric::Snorm => scaled(-1.0, most >> 1) as i64,
            };
            stored.copy_from_slice(&raw.to_le_bytes()[..stored.len()]);
        }
        bytes
    }
}

/// From one width of float to another.
pub(crate) fn convert(bits: u64, from: u32, to: u32, rounding: Rounding) -> u32 {
    Width(to).encode(Real::Double(Width(from).decode(bits)), rounding) as u32
}
