//! A subject in a long-lived child process, whose death or silence is a verdict.

mod baseline;
mod checker;
mod child;
mod chips;
mod parent;
mod protocol;
mod search;
mod serve;
mod switches;

pub use checker::Checker;
pub use child::interruption;
pub use search::Searched;
pub use serve::serve;

/// A program that uses [`Checker`] must call [`serve`] when this is its first argument.
pub const WORKER_ARGUMENT: &str = "--spvhunt-worker";

/// A file in a worker's scratch folder.
const ACTIVITY_FILE: &str = "activity";
