//! The binary form: bytes, the header and the framing of instructions.

use crate::{DecodeError, MAX_MODULE_BYTES};
use rspirv::spirv::MAGIC_NUMBER;

pub(crate) const HEADER_WORDS: usize = 5;

/// Reads a `.spv` file's bytes in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, DecodeError> {
    if bytes.len() > MAX_MODULE_BYTES {
        return Err(DecodeError::TooLarge);
    }
    let (chunks, rest) = bytes.as_chunks::<4>();
    let read = match chunks.first() {
        None if bytes.is_empty() => return Err(DecodeError::Empty),
        Some(&magic) if magic == MAGIC_NUMBER.to_le_bytes() => u32::from_le_bytes,
        Some(&magic) if magic == MAGIC_NUMBER.to_be_bytes() => u32::from_be_bytes,
        _ => return Err(DecodeError::NotSpirv),
    };
    if !rest.is_empty() {
        let reason = format!("{} bytes is not a whole number of words", bytes.len());
        return Err(DecodeError::Truncated(reason));
    }
    Ok(chunks.iter().map(|&chunk| read(chunk)).collect())
}

/// The little-endian bytes of a `.spv` file.
pub fn words_to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The words of each instruction, up to the first one that is not whole.
pub fn raw_instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = (*rest.first()? >> 16) as usize;
        let (instruction, after) = rest.split_at_checked(length).filter(|_| length > 0)?;
        rest = after;
        Some(instruction)
    })
}

/// How many instructions a module has, in all its sections.
pub fn instruction_count(words: &[u32]) -> usize {
    raw_instructions(words).count()
}
