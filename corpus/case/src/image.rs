//! Images and samplers as inputs.

use crate::{ScalarType, bytes};
use serde::{Deserialize, Serialize};
use spvhunt_spirv::spirv::ImageFormat;

/// An image or a texel buffer, with its contents.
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
    /// The width, height and depth of a mipmap level.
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

/// What a channel's bits mean.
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

    /// The type in which one channel is stored.
    pub fn channel_type(self) -> ScalarType {
        match self.numeric {
            Numeric::Float | Numeric::Depth => ScalarType::Float(self.bits),
            Numeric::Sint | Numeric::Snorm => ScalarType::Sint(self.bits),
            Numeric::Uint | Numeric::Unorm => ScalarType::Uint(self.bits),
        }
    }

    /// Whether Vulkan has this format.
    pub(crate) fn exists(self) -> bool {
        let widths: &[u8] = match self.numeric {
            Numeric::Sint | Numeric::Uint => &[8, 16, 32],
            Numeric::Unorm | Numeric::Snorm => &[8, 16],
            Numeric::Float => &[16, 32],
            Numeric::Depth => return (self.channels, self.bits) == (1, 32),
        };
        [1, 2, 4].contains(&self.channels) && widths.contains(&self.bits)
    }

    /// `None` for `Unknown`, the packed formats and the 64-bit ones.
    pub fn from_spirv(format: ImageFormat) -> Option<Self> {
        use ImageFormat::*;
        // Each row has the formats of one, two and four channels.
        let rows = [
            ([R32f, Rg32f, Rgba32f], 32, Numeric::Float),
            ([R16f, Rg16f, Rgba16f], 16, Numeric::Float),
            ([R32i, Rg32i, Rgba32i], 32, Numeric::Sint),
            ([R16i, Rg16i, Rgba16i], 16, Numeric::Sint),
            ([R8i, Rg8i, Rgba8i], 8, Numeric::Sint),
            ([R32ui, Rg32ui, Rgba32ui], 32, Numeric::Uint),
            ([R16ui, Rg16ui, Rgba16ui], 16, Numeric::Uint),
            ([R8ui, Rg8ui, Rgba8ui], 8, Numeric::Uint),
            ([R16, Rg16, Rgba16], 16, Numeric::Unorm),
            ([R8, Rg8, Rgba8], 8, Numeric::Unorm),
            ([R16Snorm, Rg16Snorm, Rgba16Snorm], 16, Numeric::Snorm),
            ([R8Snorm, Rg8Snorm, Rgba8Snorm], 8, Numeric::Snorm),
        ];
        rows.into_iter().find_map(|(formats, bits, numeric)| {
            let channels = 1 << formats.iter().position(|&own| own == format)?;
            Some(Self { channels, bits, numeric })
        })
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

    #[test]
    fn only_formats_of_vulkan_exist() {
        let named = (0..42).filter_map(ImageFormat::from_u32).filter_map(TexelFormat::from_spirv);
        assert_eq!(named.filter(|format| format.exists()).count(), 36);
        for (channels, bits, numeric) in
            [(1, 8, Numeric::Float), (1, 32, Numeric::Unorm), (4, 32, Numeric::Depth)]
        {
            assert!(!TexelFormat { channels, bits, numeric }.exists());
        }
    }
}
