//! A shader compiler: SPIR-V to SSA IR to LLVM to AMDGPU or the host.
//!
//! [`lower`] takes one entry point as far as the lowered IR, with the validator after each pass,
//! and the `backend` module takes it from there. `docs/internals/compiler.md` gives an overview.
//!
//! ```
//! use spvhunt_compiler::{Error, Options, entry_points, lower};
//!
//! fn print_every_stage(module: &spvhunt_spirv::Module) -> Result<(), Error> {
//!     for entry in entry_points(module) {
//!         let mut options = Options::default();
//!         (options.entry, options.stage) = (Some(entry.name), entry.stage);
//!         println!("{}", lower(module, &options, &mut ())?);
//!     }
//!     Ok(())
//! }
//! ```

#[cfg(feature = "llvm")]
pub mod backend;
mod edit;
mod error;
mod fault;
mod frontend;
mod gpu;
mod ir;
mod limits;
mod mutation;
mod options;
mod passes;
#[doc(hidden)]
pub mod testing;
mod text;
mod validate;

pub use error::{Error, ValidationFailure, Violation};
pub use fault::{Fault, UnknownFault};
pub use frontend::entry_points;
pub use gpu::{Generation, Gpu, UnknownGpu};
pub use ir::{ExecutionModes, Primitive, Shader, Slot, Stage};
#[doc(hidden)]
pub use mutation::Mutation;
pub use options::{EntryPoint, Observer, Options, PassRun};
pub use passes::lower;
