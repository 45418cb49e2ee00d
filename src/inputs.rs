//! Finding and reading the files that a command is given.

use crate::options::ValidatorArgs;
use anyhow::{Result, bail, ensure};
use spvhunt_case::{Case, FileError, SourceOptions, is_case_file, is_shader_source, with_id_names};
use spvhunt_checker::Validator;
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;

/// `path` if it is no folder, else the files in and below it that `wanted` accepts, sorted.
pub(crate) fn files(path: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let is_hidden =
        |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
        let entry = match entry {
            Ok(entry) => entry,
            // Build folders often hold broken links. One that names a case fails when it is read.
            Err(ref error) if let Some(link) = error.path().filter(|at| is_broken_link(at)) => {
                found.extend(wanted(link).then(|| link.to_owned()));
                continue;
            }
            Err(error) => bail!("{error}"),
        };
        if entry.file_type().is_file() && wanted(entry.path()) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

fn is_broken_link(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

/// Fails if both paths name one file that exists.
pub(crate) fn ensure_distinct(input: &Path, output: &Path) -> Result<()> {
    let is_same = output.canonicalize().is_ok_and(|out| input.canonicalize().ok() == Some(out));
    ensure!(!is_same, "{}: the output would replace the input", output.display());
    Ok(())
}

/// Whether a folder's file is a module, a script or a shader's source.
pub(crate) fn is_case(path: &Path) -> bool {
    is_case_file(path) || is_shader_source(path)
}

/// The case files at `path`. A folder with none is an error, since checking nothing would pass.
pub(crate) fn case_files(path: &Path) -> Result<Vec<PathBuf>> {
    let found = files(path, is_case)?;
    ensure!(
        !found.is_empty(),
        "{}: no .spv, .spvasm or .amber file in this folder, and no shader source",
        path.display()
    );
    Ok(found)
}

/// Reads cases that spirv-val must accept.
pub(crate) struct Loader {
    sources: SourceOptions,
    validator: Validator,
}

impl Loader {
    pub(crate) fn start(options: &ValidatorArgs, timeout: Option<Duration>) -> Result<Self> {
        let validator = Validator::start(options.options()?, timeout)?;
        Ok(Self { sources: options.sources()?, validator })
    }

    /// The inner error is the file's own.
    pub(crate) fn load(&mut self, path: &Path) -> Result<Result<Case, FileError>> {
        Ok(match Case::load_with(path, &self.sources) {
            Ok(case) => self
                .validator
                .validate(&case.words)?
                .map_err(|why| FileError::new(path, in_source_terms(&why.to_string(), path, &case)))
                .map(|()| case),
            unread => unread,
        })
    }
}

/// A message about the case in `path`, with the names that its text gives to ids.
pub(crate) fn in_source_terms(message: &str, path: &Path, case: &Case) -> String {
    let text = Some(path)
        .filter(|path| path.is_file() && is_case_file(path))
        .and_then(|path| std::fs::read_to_string(path).ok());
    text.map_or(message.to_owned(), |text| with_id_names(message, &case.words, &text))
}
