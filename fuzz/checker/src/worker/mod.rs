//! A subject in a long-lived child process, whose death or silence is a verdict.

mod checker;
mod child;
mod protocol;
mod serve;

pub use checker::Checker;
pub use serve::serve;

/// A program that uses [`Checker`] must call [`serve`] when this is its first argument.
pub const WORKER_ARGUMENT: &str = "--spvhunt-worker";

/// Files in a worker's scratch folder.
const ACTIVITY_FILE: &str = "activity";
const LOG_FILE: &str = "worker.log";
