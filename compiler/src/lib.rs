//! A shader compiler: SPIR-V to SSA IR to LLVM to AMDGPU or the host.

#[cfg(feature = "llvm")]
pub mod backend;
mod error;
mod fault;
mod gpu;
pub mod ir;
mod options;

pub use error::{Error, ValidationFailure, Violation};
pub use fault::{Fault, UnknownFault};
pub use gpu::{Generation, Gpu, UnknownGpu};
pub use ir::{Shader, Stage};
pub use options::{EntryPoint, Observer, Options, PassRun};

use spvhunt_spirv::Module;

/// Translates one entry point and runs the passes, giving the form that the back end takes.
pub fn lower(
    _module: &Module,
    options: &Options,
    _observer: &mut dyn Observer,
) -> Result<Shader, Error> {
    let _injection = fault::Injection::new(options.fault);
    Err(Error::Unsupported("the front end".to_owned()))
}

/// The module's entry points, in order.
pub fn entry_points(_module: &Module) -> Vec<EntryPoint> {
    Vec::new()
}
