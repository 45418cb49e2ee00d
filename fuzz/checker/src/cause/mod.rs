//! What a failure's cause is, and whether it is a known one.

mod cure;
mod known;
mod operations;

pub(crate) use cure::trigger;
pub use known::{KnownFinding, KnownFindings};
