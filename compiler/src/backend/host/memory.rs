//! What shaders are bound to.

use std::collections::BTreeMap;

/// Each buffer starts just below a multiple of 4 GiB, so that a lost carry shows.
const FIRST_ADDRESS: u64 = (3 << 32) - 64;
const SPACING_BITS: u32 = 34;

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// The index in a descriptor array, else 0.
    pub element: u32,
}

/// How a channel's bits stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    Float,
    Sint,
    Uint,
    Unorm,
    Snorm,
}

/// Texels are tightly packed by level, then layer, z, y, x and sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    /// Of level 0; an axis that the image lacks is 1.
    pub extent: [u32; 3],
    /// A cube takes six.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub channel: Channel,
    /// 1 to 4.
    pub channels: u8,
    /// 1, 2 or 4.
    pub channel_bytes: u8,
}

/// Nearest filtering and mipmapping, with normalised coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    pub wrap: Wrap,
    pub compare: Option<Compare>,
}

/// What a coordinate outside the image means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    #[default]
    ClampToEdge,
    Repeat,
    MirroredRepeat,
}

/// The reference is on the left, and the texel on the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compare {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A buffer, an image, a sampler, or an image with a sampler.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resource {
    /// A buffer's contents or an image's texels.
    pub bytes: Vec<u8>,
    pub image: Option<ImageLayout>,
    pub sampler: Option<Sampler>,
}

/// The state that lasts from one run to the next. Outside it, reads give zero and writes are lost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    pub resources: BTreeMap<Descriptor, Resource>,
    pub push_constants: Vec<u8>,
    /// About how many more instructions may run.
    pub fuel: u64,
    /// The IR's name for the first operation for which audited code gave a wrong result.
    pub miscomputed: Option<&'static str>,
}

impl Memory {
    /// With nothing bound.
    pub fn with_fuel(fuel: u64) -> Self {
        Self { resources: BTreeMap::new(), push_constants: Vec::new(), fuel, miscomputed: None }
    }

    /// The device address of a resource, for as long as none is added or removed.
    pub fn address_of(&self, descriptor: Descriptor) -> Option<u64> {
        let index = self.resources.keys().position(|&key| key == descriptor)?;
        Some(FIRST_ADDRESS + ((index as u64) << SPACING_BITS))
    }

    /// The bytes from a device address to the end of its resource.
    pub(super) fn bytes_at(&mut self, address: u64) -> Option<&mut [u8]> {
        let distance = address.checked_sub(FIRST_ADDRESS)?;
        let resource = self.resources.values_mut().nth((distance >> SPACING_BITS) as usize)?;
        resource.bytes.get_mut((distance % (1 << SPACING_BITS)) as usize..)
    }
}
