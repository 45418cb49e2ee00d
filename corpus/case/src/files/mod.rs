//! Reading and writing cases: `.amber`, and a module or a source with an optional inputs file.

mod inputs_file;
mod text;

use crate::source::{self, Language};
use crate::{Case, SourceOptions, amber, assemble, disassemble};
use spvhunt_spirv::{DecodeError, MAX_MODULE_BYTES, words_from_bytes, words_to_bytes};
use std::cmp::Ordering;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A file that could not be read or written, in one line unless it is a compiler's message.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct FileError {
    pub path: PathBuf,
    pub cause: String,
    /// The file is sound, but uses a command that spvhunt lacks.
    pub unsupported: bool,
}

impl FileError {
    /// The cause is folded onto one line.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        let cause = cause.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        Self { path: path.to_owned(), cause, unsupported: false }
    }
}

#[derive(Clone, Copy)]
enum Format {
    Binary,
    Assembly,
    Amber,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "spv" => Some(Self::Binary),
            "spvasm" => Some(Self::Assembly),
            "amber" | "vkscript" => Some(Self::Amber),
            _ => None,
        }
    }
}

/// Whether the extension is one that a folder of cases is searched for.
pub fn is_case_file(path: &Path) -> bool {
    Format::of(path).is_some()
}

/// Whether the extension is one of Amber's.
pub fn is_amber_file(path: &Path) -> bool {
    matches!(Format::of(path), Some(Format::Amber))
}

/// Where the inputs of the module at `path` are: `a.spv` has `a.inputs.json`.
pub fn inputs_path(path: &Path) -> PathBuf {
    path.with_extension("inputs.json")
}

/// The inputs file beside a module. Besides [`inputs_path`] it may be `a.spv.inputs.json`, and its
/// name may be in other capitals.
pub fn find_inputs(path: &Path) -> Option<PathBuf> {
    const ENDINGS: [&str; 5] =
        [".inputs.json", ".INPUTS.JSON", ".inputs.JSON", ".Inputs.json", ".Inputs.Json"];
    let spellings: [fn(&OsStr) -> OsString; 3] =
        [OsStr::to_owned, OsStr::to_ascii_uppercase, OsStr::to_ascii_lowercase];
    let (stem, name) = (path.file_stem()?, path.file_name()?);
    // A broken link counts, so that it is reported.
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok();
    // With both `A.spv` and `a.spv`, each has only its own.
    let is_own = |spell: &fn(&OsStr) -> OsString| {
        spell(stem) == stem
            || !exists(
                &path
                    .with_file_name(spell(stem))
                    .with_added_extension(path.extension().unwrap_or_default()),
            )
    };
    // Beside `a.spv`, the inputs that have only its stem are not those of `a.frag`.
    let has_twin = || ["spv", "spvasm"].iter().any(|other| exists(&path.with_extension(other)));
    let first = if Language::is_named_by(path) && has_twin() { name } else { stem };
    let starts = spellings.into_iter().filter(is_own).flat_map(|spell| [first, name].map(spell));
    let names =
        starts.flat_map(|start| ENDINGS.map(|end| OsString::from_iter([&*start, end.as_ref()])));
    names.map(|name| path.with_file_name(name)).find(exists)
}

/// Refuses a stored file whose format number is not the one that this release reads.
pub fn check_format(found: u32, readable: u32) -> Result<(), String> {
    match found.cmp(&readable) {
        Ordering::Equal => Ok(()),
        Ordering::Less => Err(format!("there is no format {found}; spvhunt reads {readable}")),
        Ordering::Greater => {
            Err(format!("format {found} needs a newer spvhunt; this one reads {readable}"))
        }
    }
}

/// Replaces a file so that a reader, or a kill, never meets it half written.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), FileError> {
    let write = || -> io::Result<()> {
        // Renaming over a link, or a device such as /dev/stdout, would replace it.
        if path.is_symlink() || path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return std::fs::write(path, contents.as_ref());
        }
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder.unwrap_or(Path::new(".")))?;
        file.write_all(contents.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| FileError::new(path, format!("cannot write: {error}")))
}

impl Case {
    /// Reads a case. A file with an unknown extension is read as a binary module, and a module
    /// with no inputs beside it gets seeded ones.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        Self::load_with(path, &SourceOptions::default())
    }

    /// As [`Case::load`], with the options for a shader's source.
    pub fn load_with(path: &Path, options: &SourceOptions) -> Result<Self, FileError> {
        let bytes = read(path)?;
        let plain = || text::plain(&bytes).map_err(|cause| FileError::new(path, cause));
        let misread = |error: &dyn Display, other: Option<&str>| match other {
            Some(other) => FileError::new(path, format!("not SPIR-V: {other}")),
            None => FileError::new(path, error),
        };
        let mut scripted = None;
        let words = match Format::of(path).unwrap_or(Format::Binary) {
            Format::Amber => {
                let folder = path.parent().unwrap_or(Path::new("."));
                let case = amber::read(&plain()?, folder).map_err(|error| FileError {
                    unsupported: error.unsupported,
                    ..FileError::new(path, error)
                })?;
                scripted.insert(case).words.clone()
            }
            // Some builds give a module the name of its source.
            Format::Binary if Language::is_named_by(path) && words_from_bytes(&bytes).is_err() => {
                source::compile_file(&bytes, path, options).map_err(|error| FileError {
                    cause: error.message,
                    ..FileError::new(path, "")
                })?
            }
            Format::Binary => words_from_bytes(&bytes).map_err(|error| {
                let is_other = error == DecodeError::NotSpirv;
                misread(&error, is_other.then(|| text::other_than_binary(&bytes)).flatten())
            })?,
            Format::Assembly => {
                assemble(&plain()?).map_err(|error| misread(&error, text::other_format(&bytes)))?
            }
        };
        let module = spvhunt_spirv::decode(&words).map_err(|error| FileError::new(path, error))?;
        if module.memory_model.is_none() {
            return Err(FileError::new(path, "empty or truncated: it has no OpMemoryModel"));
        }
        if let Some(case) = scripted {
            return Ok(case);
        }
        let Some(inputs) = find_inputs(path) else {
            return Self::from_module(words).map_err(|error| FileError::new(path, error));
        };
        let json = text::plain(&read(&inputs)?).map_err(|cause| FileError::new(&inputs, cause))?;
        Self::with_inputs_json(words, &json).map_err(|cause| FileError::new(&inputs, cause))
    }

    /// Writes the module, as assembly if `path` ends in `.spvasm`, and its inputs beside it. A
    /// path that ends in `.amber` gets one script with both.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        let module = match Format::of(path) {
            Some(Format::Amber) => {
                return write_atomically(
                    path,
                    self.to_amber().map_err(|e| FileError::new(path, e))?,
                );
            }
            Some(Format::Assembly) => {
                disassemble(&self.words).map_err(|error| FileError::new(path, error))?.into_bytes()
            }
            _ => words_to_bytes(&self.words),
        };
        write_atomically(&inputs_path(path), self.inputs_json())?;
        write_atomically(path, module)
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_MODULE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| FileError::new(path, error))?;
    match bytes.len() {
        0 => Err(FileError::new(path, DecodeError::Empty)),
        1..=MAX_MODULE_BYTES => Ok(bytes),
        _ => Err(FileError::new(path, DecodeError::TooLarge)),
    }
}
