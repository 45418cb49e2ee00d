#[cfg(feature = "llvm")]
mod frexp;
