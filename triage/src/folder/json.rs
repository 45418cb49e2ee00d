//! The JSON files of a findings folder, each of which carries a format number.

use crate::FORMAT;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spvhunt_case::{FileError, check_format, write_atomically};
use std::path::Path;

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Reads a file, and refuses one from a newer release.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let text = std::fs::read_to_string(path).map_err(|error| FileError::new(path, error))?;
    let text = text.trim_start_matches('\u{feff}');
    let Versioned { format } = serde_json::from_str(text).map_err(|e| FileError::new(path, e))?;
    check_format(format, FORMAT).map_err(|cause| FileError::new(path, cause))?;
    serde_json::from_str(text).map_err(|error| FileError::new(path, error))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), FileError> {
    let text = serde_json::to_string_pretty(value).map_err(|error| FileError::new(path, error))?;
    write_atomically(path, text + "\n")
}
