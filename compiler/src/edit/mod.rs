//! What the front end and the passes use to build, analyse and change functions.

mod builder;
pub(crate) mod cfg;
mod dominators;
pub(crate) mod evaluate;
mod path;
mod rewrite;
mod variables;

pub(crate) use builder::Builder;
pub(crate) use dominators::Dominators;
pub(crate) use path::{Path, Step, root_variable};
pub(crate) use rewrite::{Edit, Replacements, rewrite};
pub(crate) use variables::{remove_unused, remove_variables};
