//! What shaders are bound to.

use super::{ImageLayout, Sampler};
use std::collections::BTreeMap;

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// The index in a descriptor array, else 0.
    pub element: u32,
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
}
