//! Finding and reading the files that a command is given.

use anyhow::{Result, bail, ensure};
use spvhunt_case::{Case, FileError, ValidatorOptions, is_case_file, validate};
use std::path::{Path, PathBuf};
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

/// The case files at `path`. A folder with none is an error, since checking nothing would pass.
pub(crate) fn case_files(path: &Path) -> Result<Vec<PathBuf>> {
    let found = files(path, is_case_file)?;
    ensure!(
        !found.is_empty(),
        "{}: no .spv, .spvasm or .amber file in this folder",
        path.display()
    );
    Ok(found)
}

/// Reads a case that spirv-val must accept.
pub(crate) fn load_valid(path: &Path, options: &ValidatorOptions) -> Result<Case, FileError> {
    let case = Case::load(path)?;
    validate(&case.words, options)
        .map_err(|error| FileError::new(path, format!("not valid: {error}")))?;
    Ok(case)
}
