//! From a lowered shader to LLVM IR, and from there to AMDGPU code or to code run on the host.
//!
//! Arithmetic is lowered once, with amdgcn intrinsics. All else goes through an ABI with a side
//! for each, which `docs/internals/abi.md` describes. An error that LLVM deems fatal aborts the
//! process, with LLVM's message on stderr.
//!
//! ```
//! use spvhunt_compiler::backend::{AmdgpuModule, BackendError, Llvm};
//! use spvhunt_compiler::{Options, Shader};
//!
//! fn object(shader: &Shader, options: &Options) -> Result<Vec<u8>, BackendError> {
//!     let llvm = Llvm::default();
//!     let mut module = AmdgpuModule::new(&llvm, options);
//!     module.add(shader, None)?;
//!     module.object()
//! }
//! ```

mod abi;
mod amdgpu;
mod arithmetic;
#[allow(unsafe_code)]
mod emit;
pub mod host;
#[allow(unsafe_code)]
mod llvm;
mod translate;

pub use amdgpu::{AmdgpuModule, Exit, Linkage, Passed, TRIPLE, assemble};
pub use llvm::{Llvm, llvm_version};

/// Why a lowered shader was not turned into code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BackendError {
    /// The shader needs a feature that the target lacks, or is over one of its limits.
    #[error(transparent)]
    Refused(#[from] crate::Error),
    /// The shader is one that an observer saw between passes, or is for another generation of GPU.
    #[error("the shader was not lowered for this target")]
    NotLowered,
    /// The back end built invalid LLVM IR.
    #[error("LLVM's verifier: {0}")]
    Verifier(String),
    /// LLVM reported an error and went on.
    #[error("LLVM: {0}")]
    CodeGeneration(String),
    /// The host has no stand-in for this intrinsic, because no GPU has an instruction for it.
    #[error("no instruction implements {0}")]
    NoInstruction(String),
}

type Result<T> = std::result::Result<T, BackendError>;

fn within_limit(amount: u64, limit: u64, what: &'static str) -> Result<()> {
    if amount > limit { Err(crate::Error::Limit { what, limit }.into()) } else { Ok(()) }
}

fn unsupported<T>(feature: impl Into<String>) -> Result<T> {
    Err(crate::Error::Unsupported(feature.into()).into())
}
