//! The values that a case's pipelines start from, and the names of the places that hold them.

use crate::{Image, Sampler, bytes, pairs};
use serde::{Deserialize, Serialize};
use spvhunt_spirv::spirv::BuiltIn;
use std::collections::BTreeMap;
use std::fmt;

/// What all pipelines of a case share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inputs {
    /// Bits by SpecId. A constant that is not listed keeps its default.
    pub specialisation: BTreeMap<u32, u64>,
    #[serde(with = "bytes")]
    pub push_constants: Vec<u8>,
    #[serde(with = "pairs")]
    pub resources: BTreeMap<Descriptor, Resource>,
}

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// The index in a descriptor array, else 0.
    pub element: u32,
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {} binding {}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(f, "[{}]", self.element) }
    }
}

/// What one descriptor holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    /// A uniform or storage buffer, little-endian.
    Buffer(#[serde(with = "bytes")] Vec<u8>),
    /// A sampled or storage image, a texel buffer or an input attachment.
    Image(Image),
    Sampler(Sampler),
    CombinedSampler(Image, Sampler),
}

impl Resource {
    /// A buffer's bytes or an image's texels.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Buffer(bytes) => Some(bytes),
            Self::Image(image) | Self::CombinedSampler(image, _) => Some(&image.texels),
            Self::Sampler(_) => None,
        }
    }
}

/// One scalar of a stage's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Varying {
    /// `None` for a patch value and for a fragment output. A fragment reads vertex 0.
    pub vertex: Option<u32>,
    pub slot: Slot,
}

/// Where a scalar lies in an interface, whatever variable or member declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Slot {
    /// A 64-bit scalar is held whole under the first of its two components.
    Location { location: u32, component: u32 },
    /// `index` counts a built-in's vector components or array elements.
    BuiltIn {
        #[serde(with = "built_in_name")]
        built_in: BuiltIn,
        index: u32,
    },
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Location { location, component } => {
                write!(f, "location {location} component {component}")
            }
            Self::BuiltIn { built_in, index } => write!(f, "{built_in:?}[{index}]"),
        }
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.slot)?;
        self.vertex.map_or(Ok(()), |vertex| write!(f, " of vertex {vertex}"))
    }
}

mod built_in_name {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use spvhunt_spirv::spirv::BuiltIn;

    pub(super) fn serialize<S: Serializer>(built_in: &BuiltIn, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("{built_in:?}"))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<BuiltIn, D::Error> {
        let name = String::deserialize(from)?;
        name.parse().map_err(|()| D::Error::custom(format!("unknown built-in {name}")))
    }
}
