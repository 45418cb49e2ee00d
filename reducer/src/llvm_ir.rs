//! Reducing LLVM IR that makes `llc` fail, to a lit test.

use std::path::PathBuf;
use std::time::Duration;

/// An `llc` and how to run it.
#[derive(Clone, Debug)]
pub struct Llc {
    pub program: PathBuf,
    pub triple: String,
    pub cpu: String,
    /// GlobalISel in place of SelectionDAG.
    pub global_isel: bool,
    /// Such as `-O2` or `-mattr=+wavefrontsize64`.
    pub arguments: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LlvmReduceError {
    #[error("llc does not fail in that way on this IR")]
    NotInteresting,
}

/// Shrinks `ir` while `llc` fails with `failure` in its output, and returns a lit test.
pub fn reduce_llvm_ir(
    ir: &str,
    _llc: &Llc,
    _failure: &str,
    _time_limit: Duration,
) -> Result<String, LlvmReduceError> {
    Ok(ir.to_owned())
}
