//! Shrinks a case, or LLVM IR, while a predicate holds.
