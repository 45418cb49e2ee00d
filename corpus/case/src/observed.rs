//! What a subject that executes a case gives back.

use crate::{Descriptor, ScalarType, Stage, Varying};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// What stands between the stages of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rasteriser {
    /// Nothing: each stage's outputs are the next one's inputs, and all of them are seen.
    Chained,
    /// A Vulkan device's fixed functions. Only memory and colour attachments are seen.
    Device,
}

/// The place of one output scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    /// A byte offset in a buffer or in an image's texels.
    Memory { descriptor: Descriptor, offset: usize },
    /// An output of a stage of the pipeline with this index.
    Output { pipeline: usize, stage: Stage, varying: Varying },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory { descriptor, offset } => write!(f, "{descriptor} at byte {offset}"),
            Self::Output { pipeline, stage, varying } => {
                write!(f, "{stage} output {varying} in pipeline {pipeline}")
            }
        }
    }
}

/// The state after a case's last pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observed {
    /// The bytes of every buffer and image that a shader could have written.
    pub memory: BTreeMap<Descriptor, Vec<u8>>,
    /// The bits of each [`Place::Output`]. A fragment that was discarded or never ran has none.
    pub outputs: BTreeMap<Place, u64>,
}

impl Observed {
    /// The bits of the scalar at a place, if the subject shows it.
    pub fn bits(&self, place: Place, scalar: ScalarType) -> Option<u64> {
        match place {
            Place::Memory { descriptor, offset } => {
                scalar.read(self.memory.get(&descriptor)?, offset)
            }
            Place::Output { .. } => self.outputs.get(&place).copied(),
        }
    }
}
