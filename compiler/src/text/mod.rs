//! The IR as text, which parses back to the same IR. `docs/compiler.md` gives the syntax.

mod parse;
mod parse_op;
mod print;
mod tokens;

pub use parse::ParseError;
pub(crate) use print::{Printer, op_name, type_name};
