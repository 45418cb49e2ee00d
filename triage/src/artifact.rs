//! libFuzzer's artifacts, which hold the bytes that a target made its case from.

use arbitrary::Unstructured;
use spvhunt_case::{Case, FileError};
use spvhunt_checker::{Checker, FuzzTarget};
use spvhunt_generator::generate;
use spvhunt_spirv::{MAX_MODULE_BYTES, words_from_bytes};
use std::io::Read;
use std::path::Path;

const PREFIXES: [&str; 6] =
    ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"];

pub fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && path.extension().is_none()
}

/// The cases that the checker's subject got from these bytes. cargo-fuzz names an artifact's folder
/// after its target; for one that has been moved, each target is tried.
pub fn cases_of_artifact(path: &Path, checker: &Checker) -> Result<Vec<Case>, FileError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_MODULE_BYTES as u64).read_to_end(&mut bytes))
        .map_err(|error| FileError::new(path, error))?;
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    if words_from_bytes(&bytes).is_ok() || folder == "raw_module" {
        return Case::load(path).map(|case| vec![case]);
    }
    let is_named = FuzzTarget::ALL.iter().any(|target| target.name == folder);
    let targets = FuzzTarget::ALL.iter().filter(|target| !is_named || target.name == folder);
    let mut cases = Vec::new();
    for target in targets.filter(|target| target.subject == checker.settings().subject) {
        let case =
            generate(&mut Unstructured::new(&bytes), target.features(checker.info().features)).case;
        if !cases.contains(&case) {
            cases.push(case);
        }
    }
    Ok(cases)
}
