//! The `spvhunt` command, as its users run it.

mod amber;
mod amber_draws;
mod browser;
mod campaigns;
mod causes;
mod commands;
#[cfg(feature = "llvm")]
mod compile;
mod corpus;
mod current;
mod devices;
#[cfg(feature = "llvm")]
mod disguises;
mod drivers;
mod files;
mod findings;
mod folders;
#[cfg(feature = "llvm")]
mod founding_faults;
mod gate;
mod grouping;
#[cfg(feature = "llvm")]
mod input_search;
mod judges;
mod known_bugs;
mod limits;
mod page;
mod pointers;
mod reduce;
#[cfg(feature = "llvm")]
mod reduced_findings;
mod regressions;
mod reproducers;
mod simulator;
mod sources;
mod stages;
mod stored;
mod subgroups;
mod support;
mod translators;
mod unchecked;
mod usage;
