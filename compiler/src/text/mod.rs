//! The IR as text, which tests parse back to the same IR.
//!
//! ```text
//! shader compute "main" local_size(64, 1, 1)
//! type $0 = {f32x4, [i32; 0]}       // [T; 0] is a runtime array
//! var @0: storage $0 binding(0, 1) interface($0) layout({0: [4: _], 16: [4: _]})
//! fn #0() -> void
//! b0:
//!   %0: *[i32; 0] = member<1> @0
//!   jump b1
//! b1(b0, b1):                       // predecessors, in the order of phi operands
//!   %1: i32 = phi i32(0), %3
//!   %2: *i32 = element %0, %1
//!   store %2, %1
//!   %3: i32 = iadd %1, i32(1)
//!   %4: bool = ult %3, i32(8)
//!   branch %4, b1, b2
//! b2(b1):
//!   return
//! ```
//!
//! In a layout, `{16: L}` is a member's offset, `[4: L]` a stride and `_` a scalar.
//! `exact` marks NoContraction.

mod parse;
mod parse_op;
mod print;
mod tokens;

pub(crate) use parse::parse;
pub(crate) use print::{Place, Printer, op_name, type_name};
