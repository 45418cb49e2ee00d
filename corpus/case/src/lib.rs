//! What a case is: a module, the pipelines to run on it and their inputs, and its files.
//!
//! `docs/internals/execution.md` says how a case runs, in the reference, the JIT and a driver
//! alike.
//!
//! ```
//! use spvhunt_case::{Case, ValidatorOptions, assemble, validate};
//! let words = assemble(
//!     r#"OpCapability Shader
//!        OpMemoryModel Logical GLSL450
//!        OpEntryPoint GLCompute %main "main"
//!        OpExecutionMode %main LocalSize 1 1 1
//!        %void = OpTypeVoid
//!        %signature = OpTypeFunction %void
//!        %main = OpFunction %void None %signature
//!        %entry = OpLabel
//!        OpReturn
//!        OpFunctionEnd"#,
//! )?;
//! validate(&words, &ValidatorOptions::default())?;
//! assert_eq!(Case::from_module(words)?.pipelines.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod amber;
mod bindings;
mod bytes;
mod case;
mod coverage;
mod draw;
mod expectation;
mod feature;
mod files;
mod id_names;
mod image;
mod inputs;
mod link;
mod observed;
mod one_invocation;
mod pairs;
pub mod reflect;
mod scalar;
mod seeded;
mod source;
mod subgroups;
mod tools;

pub use address::{Address, StoredAddress};
pub use bindings::separate_bindings;
pub use case::{Case, Pipeline, Stage, StageEntry};
pub use coverage::{coverage, coverage_hashes};
pub use draw::{Capturing, DeviceDraw, VertexAttribute};
pub use expectation::{Bounds, Claim, Expectation, Expected};
pub use feature::{Feature, FeatureSet};
pub use files::{
    FileError, check_format, find_inputs, inputs_path, is_amber_file, is_case_file,
    write_atomically,
};
pub use id_names::with_id_names;
pub use image::{AddressMode, CompareOp, Image, ImageShape, Numeric, Sampler, TexelFormat};
pub use inputs::{Descriptor, Inputs, Resource, Slot, Varying};
pub use link::{LinkError, link};
pub use observed::{Observed, Place, Rasteriser};
pub use scalar::ScalarType;
pub use source::{SourceOptions, WgslCompiler, is_shader_source};
pub use subgroups::{
    RequiredSize, SubgroupControl, SubgroupSizes, is_subgroup_operation, uses_subgroups,
};
pub use tools::{
    SPIRV_TOOLS_VERSION, ToolError, ValidatorOptions, assemble, assemble_as, disassemble, validate,
};
