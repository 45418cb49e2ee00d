//! The IR as text, which tests parse back to the same IR. `docs/internals/compiler.md` gives the
//! syntax.

mod parse;
mod parse_op;
mod print;
mod tokens;

pub(crate) use parse::parse;
pub(crate) use print::{Place, Printer, op_name, type_name};
