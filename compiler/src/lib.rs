//! A shader compiler: SPIR-V to SSA IR to LLVM to AMDGPU or the host.

#[cfg(feature = "llvm")]
pub mod backend;
mod edit;
mod error;
mod fault;
mod frontend;
mod gpu;
pub mod ir;
mod limits;
mod options;
mod passes;
mod text;
mod validate;

pub use error::{Error, ValidationFailure, Violation};
pub use fault::{Fault, UnknownFault};
pub use frontend::entry_points;
pub use gpu::{Generation, Gpu, UnknownGpu};
pub use ir::{Shader, Stage};
pub use options::{EntryPoint, Observer, Options, PassRun};
pub use passes::lower;
pub use validate::validate;
