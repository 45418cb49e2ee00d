//! Why words are not a module.

/// The largest module that is read.
pub const MAX_MODULE_BYTES: usize = 64 << 20;
/// SPIR-V's universal limit on the id bound (§2.17).
pub const MAX_ID_BOUND: u32 = 4_194_303;

/// Why bytes or words could not be read as a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("not SPIR-V: it does not start with the magic number 0x07230203")]
    NotSpirv,
    #[error("truncated: {0}")]
    Truncated(String),
    #[error("the module is over the limit of {} MiB", MAX_MODULE_BYTES >> 20)]
    TooLarge,
    #[error("the id bound {0} is over the limit of {MAX_ID_BOUND}")]
    BoundTooLarge(u32),
    #[error("malformed at word {word}: {reason}")]
    Malformed { word: usize, reason: String },
}
