//! One file to download for a finding, since a module without its inputs can look fixed.

use crate::finding::FINDING_FILE;
use flate2::Compression;
use flate2::write::GzEncoder;
use spvhunt_case::{FileError, write_atomically};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const ARCHIVES: &str = "archives";

/// Packs the plain files among `files` as `NAME/FILE`, and gives the archive's path within `root`.
pub(super) fn pack(root: &Path, name: &str, files: &[PathBuf]) -> Result<String, FileError> {
    let link = format!("{ARCHIVES}/{name}.tar.gz");
    let path = root.join(&link);
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    // A campaign counts in `finding.json` all the time, which is no reason to pack again.
    let changes = files.iter().filter(|file| !file.ends_with(FINDING_FILE));
    if changes.map(|file| modified(file)).max().flatten() >= modified(&path) {
        let archive = fs::create_dir_all(root.join(ARCHIVES)).and_then(|()| tar(name, files));
        let failed = |error| FileError::new(&path, format!("cannot write: {error}"));
        write_atomically(&path, archive.map_err(failed)?)?;
    }
    Ok(link)
}

fn tar(name: &str, files: &[PathBuf]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.mode(tar::HeaderMode::Deterministic);
    // A link could lead to something that is not meant to be handed on.
    for path in files.iter().filter(|path| path.is_file() && !path.is_symlink()) {
        let inside = Path::new(name).join(path.file_name().expect("it is a file"));
        match fs::File::open(path) {
            // Users may delete a finding while a campaign runs.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            file => archive.append_file(inside, &mut file?)?,
        }
    }
    archive.into_inner()?.finish()
}
