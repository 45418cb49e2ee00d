//! The oracles, as methods of `Trial` that subjects call on what they made.

mod derived;
mod execution;
mod input_sets;
mod interface;
mod judge;
mod other_stages;
mod parent;
mod signals;
mod simulation;
mod subgroups;
mod translation;
mod wrong_lines;

pub(crate) use input_sets::InputSearch;
pub(crate) use judge::NewerJudge;
pub(crate) use parent::Lineage;
pub(crate) use translation::Changes;
