//! Finding a driver's manifest, library and shim: in a root, in a Mesa build or on the system.

use super::inherited;
use crate::SetupError;
use serde::Deserialize;
use std::env;
use std::path::{Path, PathBuf};

/// Where Debian keeps libraries and their loader, below a root.
pub(super) const DEBIAN_LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";
const LIBRARY_FOLDERS: [&str; 6] = [
    "usr/local/lib/x86_64-linux-gnu",
    "usr/local/lib64",
    "usr/local/lib",
    DEBIAN_LIBRARIES,
    "usr/lib64",
    "usr/lib",
];
const MANIFEST_FOLDERS: [&str; 3] = ["etc", "usr/local/share", "usr/share"];

pub(super) fn installed_manifest(root: &Path, prefix: &str) -> Result<PathBuf, SetupError> {
    let names = [format!("{prefix}_icd.{}.json", env::consts::ARCH), format!("{prefix}_icd.json")];
    let folders = MANIFEST_FOLDERS.iter().map(|folder| root.join(folder).join("vulkan/icd.d"));
    let mut paths = folders.flat_map(|folder| names.clone().map(|name| folder.join(name)));
    paths.find(|path| path.is_file()).ok_or_else(|| {
        SetupError(format!(
            "no manifest {} is installed; install a Mesa that has it (Debian: mesa-vulkan-drivers), \
             run `make current`, or set the subject's `manifest` in spvhunt.toml",
            names[0]
        ))
    })
}

/// The folders in which a library is looked for by its bare name.
pub(super) fn library_folders(root: &Path, library_path: Option<&String>) -> Vec<PathBuf> {
    let chosen = library_path.cloned().or_else(|| inherited("LD_LIBRARY_PATH"));
    let chosen = chosen.iter().flat_map(env::split_paths);
    chosen.chain(LIBRARY_FOLDERS.map(|folder| root.join(folder))).collect()
}

/// The library that a manifest names. If there is none, the Vulkan loader will say why.
pub(super) fn library(manifest: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(rename = "ICD")]
        driver: Driver,
    }
    #[derive(Deserialize)]
    struct Driver {
        library_path: String,
    }
    let text = std::fs::read(manifest).ok()?;
    let name = serde_json::from_slice::<Manifest>(&text).ok()?.driver.library_path;
    match name.contains('/') {
        true => Some(manifest.with_file_name(name)),
        false => first_with(&name, folders),
    }
}

/// The shim that belongs to a driver lies beside it once installed, and in `../drm-shim` before.
pub(super) fn shim(name: &str, library: Option<&Path>, folders: &[PathBuf]) -> Option<PathBuf> {
    let beside = library.and_then(Path::parent);
    let own = beside.iter().flat_map(|&folder| [folder.into(), folder.with_file_name("drm-shim")]);
    first_with(name, &Vec::from_iter(own.chain(folders.iter().cloned())))
}

fn first_with(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}
