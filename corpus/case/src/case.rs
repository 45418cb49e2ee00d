//! A case and its pipelines.

use crate::{Expectation, Inputs, Varying, pairs};
use serde::{Deserialize, Serialize};
use spvhunt_spirv::spirv::ExecutionModel;
use spvhunt_spirv::{DecodeError, Module};
use std::collections::BTreeMap;

/// A module with all that is needed to run it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The SPIR-V module.
    pub words: Vec<u32>,
    /// Run in order; each sees what the earlier ones left in buffers and images.
    pub pipelines: Vec<Pipeline>,
    pub inputs: Inputs,
    /// What an Amber file says that the buffers hold after the last pipeline.
    pub expectations: Vec<Expectation>,
}

impl Case {
    /// Decodes the module, anew on each call.
    pub fn module(&self) -> Result<Module, DecodeError> {
        spvhunt_spirv::decode(&self.words)
    }

    pub fn instruction_count(&self) -> usize {
        spvhunt_spirv::instruction_count(&self.words)
    }

    /// A hash of the module that is the same in every run and release.
    pub fn module_hash(&self) -> u64 {
        twox_hash::XxHash3_64::oneshot(&spvhunt_spirv::words_to_bytes(&self.words))
    }
}

/// One dispatch or one draw.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Pipeline {
    Compute {
        entry: String,
        groups: [u32; 3],
    },
    /// One instance of one primitive or patch.
    Graphics {
        /// In pipeline order. Any stage may be missing, the vertex stage too.
        stages: Vec<StageEntry>,
        /// Vertices in the draw, which is also the size of the input patch.
        vertices: u32,
        /// The inputs of the first stage, as bits. One that is not listed is zero.
        #[serde(with = "pairs")]
        attributes: BTreeMap<Varying, u64>,
    },
}

impl Pipeline {
    /// The stage and name of each entry point, in the order in which they run.
    pub fn entries(&self) -> Vec<(Stage, &str)> {
        match self {
            Self::Compute { entry, .. } => vec![(Stage::Compute, entry)],
            Self::Graphics { stages, .. } => {
                stages.iter().map(|stage| (stage.stage, stage.entry.as_str())).collect()
            }
        }
    }
}

/// An entry point. Its name is unique only within its stage.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageEntry {
    pub stage: Stage,
    pub entry: String,
}

/// The six stages, in pipeline order.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
}

impl Stage {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// `None` for a model such as a mesh or ray-tracing stage.
    pub fn from_model(model: ExecutionModel) -> Option<Self> {
        Self::ALL.iter().copied().find(|stage| stage.model() == model)
    }

    pub fn model(self) -> ExecutionModel {
        match self {
            Self::Vertex => ExecutionModel::Vertex,
            Self::TessellationControl => ExecutionModel::TessellationControl,
            Self::TessellationEvaluation => ExecutionModel::TessellationEvaluation,
            Self::Geometry => ExecutionModel::Geometry,
            Self::Fragment => ExecutionModel::Fragment,
            Self::Compute => ExecutionModel::GLCompute,
        }
    }
}
