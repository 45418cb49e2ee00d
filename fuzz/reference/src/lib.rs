//! What SPIR-V means under Vulkan: an interpreter that predicts what a case may output.
//!
//! Each scalar is exact, a range that Vulkan's precision rules allow, or unknown. Undefined
//! behaviour, data races and branches on inexact values stop the run. `docs/internals/reference.md`
//! has the rules. The crate shares no code with the compiler, so that they cannot share a mistake.
//!
//! ```
//! use spvhunt_case::{Case, Rasteriser, assemble};
//! let case = Case::from_module(assemble(
//!     r#"OpCapability Shader
//!        OpMemoryModel Logical GLSL450
//!        OpEntryPoint Fragment %main "main" %colour
//!        OpExecutionMode %main OriginUpperLeft
//!        OpDecorate %colour Location 0
//!        %void = OpTypeVoid
//!        %signature = OpTypeFunction %void
//!        %float = OpTypeFloat 32
//!        %pointer = OpTypePointer Output %float
//!        %colour = OpVariable %pointer Output
//!        %three = OpConstant %float 3
//!        %main = OpFunction %void None %signature
//!        %entry = OpLabel
//!        %square = OpFMul %float %three %three
//!        OpStore %colour %square
//!        OpReturn
//!        OpFunctionEnd"#,
//! )?)?;
//! let prediction = spvhunt_reference::predict(&case, &case.module()?, Rasteriser::Chained)?;
//! let (_, _, allowed) = prediction.outputs().next().unwrap();
//! assert_eq!(allowed.range(), Some((9.0, 9.0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod conditions;
mod explain;
mod float;
mod guess;
mod machine;
mod memory;
mod operations;
mod pipeline;
mod prediction;
mod program;
mod rules;
mod search;
mod spread;
mod stop;
mod trace;
mod value;

pub use conditions::Conditions;
pub use explain::{explain, explain_under, sources};
// For the tests that hold frexp to the C library and the JIT on every bit pattern.
#[doc(hidden)]
pub use float::FloatFormat;
pub use prediction::{
    Allowed, Comparison, DeviceClaims, Leeway, Mismatch, Prediction, check_expectations_alone,
};
pub use search::{InputSet, search_inputs};
pub use spread::Spread;
pub use stop::Stop;

use spvhunt_case::Case;
use spvhunt_spirv::Module;

/// Runs `module` on the case's pipelines and inputs. It is the case's own or a translation of it.
pub fn predict(
    case: &Case,
    module: &Module,
    conditions: impl Into<Conditions>,
) -> Result<Prediction, Stop> {
    pipeline::run(case, module, conditions.into(), None).map(|(prediction, _)| prediction)
}
