//! A subject in a long-lived child process, whose death or silence is a verdict.

mod checker;
mod child;
#[allow(unsafe_code)]
mod ffi;
mod protocol;
mod serve;

pub use checker::Checker;
pub(crate) use ffi::{children_cpu_seconds, print_stack_on_crash};
pub(crate) use serve::is_serving;
pub use serve::serve;

/// A program that uses [`Checker`] must call [`serve`] when this is its first argument.
pub const WORKER_ARGUMENT: &str = "--spvhunt-worker";

/// Files in a worker's scratch folder.
const ACTIVITY_FILE: &str = "activity";
const LOG_FILE: &str = "worker.log";
