//! The compiler's tests.

#[cfg(feature = "llvm")]
mod backend;
mod files;
mod limits;
mod pipeline;
mod support;
mod validator;
