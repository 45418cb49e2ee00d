//! Rewrites that keep a case's results: cures for triage, and disguises for the search.
//!
//! [`traits`] describes a module in lines of text, which a known bug's trigger is matched against.
//! A [`Cure`] removes one trigger. A [`Disguise`] gives a case other code with the same meaning.
//!
//! ```
//! use spvhunt_case::{Case, assemble};
//! use spvhunt_rewrite::{Cure, traits};
//! let case = Case::from_module(assemble(
//!     r#"OpCapability Shader
//!        OpMemoryModel Logical GLSL450
//!        OpEntryPoint GLCompute %main "main"
//!        OpExecutionMode %main LocalSize 1 1 1
//!        %void = OpTypeVoid
//!        %signature = OpTypeFunction %void
//!        %uint = OpTypeInt 32 0
//!        %one = OpConstant %uint 1
//!        %main = OpFunction %void None %signature
//!        %entry = OpLabel
//!        %negated = OpSNegate %uint %one
//!        OpReturn
//!        OpFunctionEnd"#,
//! )?)?;
//! assert!(traits(&case.module()?).contains("OpSNegate u32 <- const u32:OpConstant #code"));
//! let cured = Cure::named("signedness").and_then(|cure| cure.apply(&case)).unwrap();
//! assert!(traits(&cured.module()?).contains("OpSNegate i32 <- const i32:OpBitcast #code"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cures;
mod disguise;
mod original;
mod site;
mod structure;
mod traits;

pub use cures::Cure;
pub use disguise::Disguise;
pub use traits::traits;
