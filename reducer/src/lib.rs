//! Shrinks a case, or LLVM IR, while a predicate holds.

mod llvm_ir;
mod reducer;

pub use llvm_ir::{Llc, LlvmReduceError, reduce_llvm_ir};
pub use reducer::{Progress, ReduceError, Reduced, Reducer};
