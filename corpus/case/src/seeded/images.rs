//! Images of a size and a format that suit their use.

use super::Seeder;
use super::uses::{LEAST_EXTENT, Use};
use crate::reflect::ImageType;
use crate::{Image, ImageShape, Numeric, ScalarType, TexelFormat};
use spvhunt_spirv::spirv::{Dim, ImageFormat};

impl Seeder<'_> {
    pub(super) fn image(&mut self, ty: ImageType, is_depth: bool, uses: &[Use]) -> Option<Image> {
        let [width, height, depth] = self.extent(ty.dim, uses);
        let (shape, extent) = match ty.dim {
            Dim::Dim1D => (ImageShape::D1, [width, 1, 1]),
            Dim::Dim2D | Dim::DimSubpassData => (ImageShape::D2, [width, height, 1]),
            Dim::Dim3D => (ImageShape::D3, [width, height, depth]),
            Dim::DimCube => (ImageShape::Cube, [height, height, 1]),
            Dim::DimBuffer => (ImageShape::Buffer, [width, 1, 1]),
            _ => return None,
        };
        // With several levels, the reference cannot tell which one derivatives choose.
        let level =
            uses.iter().filter_map(|it| if let Use::Level(n) = *it { Some(n) } else { None });
        let level = level.max().filter(|_| !uses.contains(&Use::Filtered) && !ty.multisampled);
        let format = |channels, numeric| TexelFormat { channels, bits: 32, numeric };
        let format = match (ty.format, ty.sampled_type) {
            _ if is_depth => format(1, Numeric::Depth),
            (ImageFormat::Unknown, ScalarType::Sint(_)) => format(4, Numeric::Sint),
            (ImageFormat::Unknown, ScalarType::Uint(_)) => format(4, Numeric::Uint),
            (ImageFormat::Unknown, _) => format(4, Numeric::Float),
            (format, _) => TexelFormat::from_spirv(format)?,
        };
        let mut image = Image {
            shape,
            arrayed: ty.arrayed,
            format,
            extent,
            layers: if shape == ImageShape::Cube { 6 } else { 1 } * if ty.arrayed { 4 } else { 1 },
            levels: level.unwrap_or(0).min(extent[0].ilog2()) + 1,
            samples: if ty.multisampled { 4 } else { 1 },
            texels: Vec::new(),
        };
        let channel = format.channel_type();
        while image.texels.len() < image.level_offset(image.levels) {
            // Depth must lie in [0, 1].
            self.small_next &= format.numeric != Numeric::Depth;
            image.texels.extend(&self.scalar(channel).to_le_bytes()[..channel.size()]);
        }
        Some(image)
    }

    fn extent(&self, dim: Dim, uses: &[Use]) -> [u32; 3] {
        // Room for a workgroup that reads two texels for each of its own, and a border.
        let [x, y, z] = self.workgroup.map(|size| 2 * size.min(1024) + 2);
        let has_levels = uses.iter().any(|it| matches!(it, Use::Level(1..)));
        let named =
            |it: &Use| if let Use::Addressed(at) = *it { Some(at.min(127) + 1) } else { None };
        let least = uses.iter().filter_map(named).chain(has_levels.then_some(1)).max();
        match (dim, least.map(|least| least.max(LEAST_EXTENT))) {
            (Dim::DimBuffer, _) if self.seed == 0 => [64, 1, 1],
            (Dim::DimBuffer, _) => [self.runtime_length, 1, 1],
            _ if self.seed == 0 => [8, 4, 4],
            (Dim::DimCube, Some(least)) => [x.max(y).min(66).max(least); 3],
            (_, Some(least)) => [x.max(least), y.max(least), z],
            (_, None) => [self.style.texels; 3],
        }
    }
}
