//! The oracles, as methods of `Trial` that subjects call on what they made.

mod execution;
mod interface;
mod judge;
mod translation;

pub(crate) use judge::NewerJudge;
pub(crate) use translation::Changes;
