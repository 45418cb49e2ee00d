//! The `spvhunt` command, as its users run it.

mod campaigns;
mod commands;
mod drivers;
mod files;
mod findings;
#[cfg(feature = "llvm")]
mod founding_faults;
mod support;
mod translators;
mod usage;
