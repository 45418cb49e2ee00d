//! Images and samplers as inputs.

use crate::bytes;
use serde::{Deserialize, Serialize};
use spvhunt_spirv::spirv::ImageFormat;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub shape: ImageShape,
    pub arrayed: bool,
    pub format: TexelFormat,
    /// Of level 0; a dimension that the shape lacks is 1.
    pub extent: [u32; 3],
    /// A cube takes six.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// Tightly packed by level, then layer, z, y, x and sample.
    #[serde(with = "bytes")]
    pub texels: Vec<u8>,
}

impl Image {
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    /// Where `level` starts in `texels`; for `self.levels`, the size of all of them.
    pub fn level_offset(&self, level: u32) -> usize {
        let level_size = |level| {
            let counts = self.level_extent(level).into_iter().chain([self.layers, self.samples]);
            counts.fold(self.format.size(), |size, count| size.saturating_mul(count as usize))
        };
        (0..level.min(u32::BITS)).map(level_size).fold(0, usize::saturating_add)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImageShape {
    D1,
    D2,
    D3,
    Cube,
    Buffer,
}

/// A format whose channels are all alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TexelFormat {
    /// 1, 2 or 4.
    pub channels: u8,
    /// 8, 16 or 32.
    pub bits: u8,
    pub numeric: Numeric,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Numeric {
    Float,
    Sint,
    Uint,
    Unorm,
    Snorm,
    /// One 32-bit float channel that a sampler can compare.
    Depth,
}

impl TexelFormat {
    /// Bytes in one texel.
    pub fn size(self) -> usize {
        usize::from(self.channels) * usize::from(self.bits) / 8
    }

    /// `None` for `Unknown`, the packed formats and the 64-bit ones.
    pub fn from_spirv(format: ImageFormat) -> Option<Self> {
        // The names are regular: channels, bits, then a suffix for the numeric type.
        let name = format!("{format:?}");
        let (channels, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let bits = rest.strip_suffix(suffix)?.parse().ok().filter(|b| [8, 16, 32].contains(b))?;
        let numeric = match suffix {
            "f" => Numeric::Float,
            "i" => Numeric::Sint,
            "ui" => Numeric::Uint,
            "" => Numeric::Unorm,
            "Snorm" => Numeric::Snorm,
            _ => return None,
        };
        Some(Self { channels: channels.len() as u8, bits, numeric })
    }
}

/// Nearest filtering and mipmapping, normalised coordinates, no bias and no clamp on the level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampler {
    pub address: AddressMode,
    /// Set exactly when the sampler is used with the Dref instructions.
    pub compare: Option<CompareOp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AddressMode {
    #[default]
    ClampToEdge,
    Repeat,
    MirroredRepeat,
}

/// The reference is on the left, and the texel on the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CompareOp {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_follow_their_names() {
        let parts = |f| TexelFormat::from_spirv(f).map(|f| (f.channels, f.bits, f.numeric));
        assert_eq!(parts(ImageFormat::Rgba32f), Some((4, 32, Numeric::Float)));
        assert_eq!(parts(ImageFormat::Rg16Snorm), Some((2, 16, Numeric::Snorm)));
        assert_eq!(parts(ImageFormat::R8), Some((1, 8, Numeric::Unorm)));
        for format in [ImageFormat::Unknown, ImageFormat::Rgb10A2, ImageFormat::R64ui] {
            assert_eq!(parts(format), None);
        }
    }
}
