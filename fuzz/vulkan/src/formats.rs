//! The case model's formats, images and stages in Vulkan's terms.

use super::{Result, unfit, unsupported};
use ash::vk::{self, Format};
use spvhunt_case::{Image, ImageShape, Numeric, ScalarType, Stage, TexelFormat};

pub(super) fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::TessellationControl => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::TessellationEvaluation => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
    }
}

pub(super) fn texel_format(format: TexelFormat) -> Result<Format> {
    let TexelFormat { channels, bits, numeric } = format;
    // The formats of one width and channel count are numbered in a fixed order of numeric types.
    let first = match (bits, channels) {
        (32, 1) if numeric == Numeric::Depth => return Ok(Format::D32_SFLOAT),
        (8, 1) => Format::R8_UNORM,
        (8, 2) => Format::R8G8_UNORM,
        (8, 4) => Format::R8G8B8A8_UNORM,
        (16, 1) => Format::R16_UNORM,
        (16, 2) => Format::R16G16_UNORM,
        (16, 3) => Format::R16G16B16_UNORM,
        (16, 4) => Format::R16G16B16A16_UNORM,
        (32, 1) => Format::R32_UINT,
        (32, 2) => Format::R32G32_UINT,
        (32, 3) => Format::R32G32B32_UINT,
        (32, 4) => Format::R32G32B32A32_UINT,
        (64, 1) => Format::R64_UINT,
        (64, 2) => Format::R64G64_UINT,
        (64, 3) => Format::R64G64B64_UINT,
        (64, 4) => Format::R64G64B64A64_UINT,
        _ => return unsupported(format!("a format of {channels} {bits}-bit channels")),
    };
    let step = match (numeric, bits) {
        (Numeric::Unorm, 8 | 16) | (Numeric::Uint, 32 | 64) => 0,
        (Numeric::Snorm, 8 | 16) | (Numeric::Sint, 32 | 64) => 1,
        (Numeric::Float, 32 | 64) => 2,
        (Numeric::Uint, _) => 4,
        (Numeric::Sint, _) => 5,
        (Numeric::Float, 16) => 6,
        _ => return unsupported(format!("a format of {bits}-bit {numeric:?} channels")),
    };
    Ok(Format::from_raw(first.as_raw() + step))
}

/// The format that holds `channels` values of a shader's type unchanged.
pub(super) fn plain_format(scalar: ScalarType, channels: u8) -> Result<Format> {
    let numeric = match scalar {
        ScalarType::Float(_) => Numeric::Float,
        ScalarType::Sint(_) => Numeric::Sint,
        ScalarType::Uint(_) | ScalarType::Bool => Numeric::Uint,
    };
    texel_format(TexelFormat { channels, bits: scalar.bits() as u8, numeric })
}

pub(super) fn aspect(format: Format) -> vk::ImageAspectFlags {
    match format {
        Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
        _ => vk::ImageAspectFlags::COLOR,
    }
}

pub(super) fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub(super) fn view_type(image: &Image) -> vk::ImageViewType {
    match (image.shape, image.arrayed) {
        (ImageShape::D1 | ImageShape::Buffer, false) => vk::ImageViewType::TYPE_1D,
        (ImageShape::D1 | ImageShape::Buffer, true) => vk::ImageViewType::TYPE_1D_ARRAY,
        (ImageShape::D2, false) => vk::ImageViewType::TYPE_2D,
        (ImageShape::D2, true) => vk::ImageViewType::TYPE_2D_ARRAY,
        (ImageShape::D3, _) => vk::ImageViewType::TYPE_3D,
        (ImageShape::Cube, false) => vk::ImageViewType::CUBE,
        (ImageShape::Cube, true) => vk::ImageViewType::CUBE_ARRAY,
    }
}

/// Fails unless the image's sizes suit its shape and its texels.
pub(super) fn check_shape(image: &Image) -> Result<()> {
    let Image { shape, arrayed, extent: [width, height, depth], layers, levels, samples, .. } =
        *image;
    let faces = if shape == ImageShape::Cube { 6 } else { 1 };
    let suits_shape = match shape {
        ImageShape::Buffer => height == 1 && depth == 1 && levels == 1 && !arrayed,
        ImageShape::D1 => height == 1 && depth == 1,
        ImageShape::D2 => depth == 1,
        ImageShape::D3 => !arrayed,
        ImageShape::Cube => width == height && depth == 1,
    };
    let is_sound = suits_shape
        && ![width, height, depth, layers, levels].contains(&0)
        && if arrayed { layers % faces == 0 } else { layers == faces }
        && levels <= width.max(height).max(depth).ilog2() + 1
        && samples.is_power_of_two()
        && (samples == 1 || shape == ImageShape::D2 && levels == 1)
        && image.texels.len() == image.level_offset(levels);
    if is_sound { Ok(()) } else { unfit("an image's sizes do not suit its shape or its texels") }
}

/// How to create an image that shaders use in the ways of `usage`.
pub(super) fn image_info(
    image: &Image,
    mut usage: vk::ImageUsageFlags,
) -> Result<vk::ImageCreateInfo<'static>> {
    let (image_type, mut flags) = match image.shape {
        ImageShape::D1 | ImageShape::Buffer => (vk::ImageType::TYPE_1D, Default::default()),
        ImageShape::D2 => (vk::ImageType::TYPE_2D, Default::default()),
        ImageShape::D3 => (vk::ImageType::TYPE_3D, Default::default()),
        ImageShape::Cube => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
    };
    if image.samples > 1 {
        // A shader fills it, through a view of unsigned integers.
        flags |= vk::ImageCreateFlags::MUTABLE_FORMAT;
        usage |= vk::ImageUsageFlags::STORAGE;
    } else {
        usage |= vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    }
    Ok(vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(image_type)
        .format(texel_format(image.format)?)
        .extent(extent(image.extent))
        .mip_levels(image.levels)
        .array_layers(image.layers)
        .samples(vk::SampleCountFlags::from_raw(image.samples))
        .usage(usage))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_the_name_of_its_parts() {
        use Numeric::*;
        let numerics =
            [(Unorm, "UNORM"), (Snorm, "SNORM"), (Uint, "UINT"), (Sint, "SINT"), (Float, "SFLOAT")];
        let mut found = 0;
        for (numeric, suffix) in numerics {
            for (bits, channels) in
                [8, 16, 32, 64].into_iter().flat_map(|b| (1..=4).map(move |c| (b, c)))
            {
                let Ok(format) = texel_format(TexelFormat { channels, bits, numeric }) else {
                    continue;
                };
                let parts = "RGBA".chars().take(channels.into()).map(|c| format!("{c}{bits}"));
                assert_eq!(format!("{format:?}"), format!("{}_{suffix}", String::from_iter(parts)));
                found += 1;
            }
        }
        assert_eq!(found, 3 * 4 + 4 * 5 + 8 * 3);
    }
}
