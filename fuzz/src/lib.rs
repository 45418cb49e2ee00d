//! What the cargo-fuzz targets share. `docs/cargo-fuzz.md` says how to run them.
//!
//! `SPVHUNT_INJECT` names a fault to put into our compiler, and `SPVHUNT_KNOWN` a file of further
//! known findings to skip.

mod generated;
mod raw;

pub use generated::{Hunt, Input, mutate_input};
pub use raw::{RawModule, mutate_raw_module};
