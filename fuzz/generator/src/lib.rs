//! Bytes to valid, well-defined SPIR-V cases.
