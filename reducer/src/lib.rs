//! Shrinks a case, or LLVM IR, while a predicate holds.
//!
//! Each file of `passes/` proposes edits to the best case so far (`base/`). A group of edits is
//! applied to a copy (`draft/`), which then mends itself and sheds what the edits left unused. The
//! search keeps the first copy that is smaller, valid and interesting.
//!
//! ```
//! use spvhunt_case::{Case, assemble, disassemble};
//! let case = Case::from_module(assemble(include_str!("../../tests/cases/frexp-dvec4.spvasm"))?)?;
//! let has_frexp = |_job, case: &Case| disassemble(&case.words).is_ok_and(|s| s.contains("Frexp"));
//! let reduced = spvhunt_reducer::Reducer::new().run(&case, &has_frexp)?;
//! assert!(reduced.case.instruction_count() < 20);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod base;
mod draft;
mod effort;
mod liveness;
mod llvm_ir;
mod passes;
mod reducer;
mod search;
mod size;
mod tester;
mod vulkan_rules;

pub use llvm_ir::{Llc, LlvmReduceError, reduce_llvm_ir};
pub use reducer::{Progress, ReduceError, Reduced, Reducer};
