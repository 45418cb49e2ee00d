//! The environment in which a driver's worker starts.
//!
//! The subject's table in `spvhunt.toml` comes first, then the user's own environment, then ours.

use super::family::Family;
use crate::SetupError;
use crate::config::SubjectConfig;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

/// The loader's variable for manifests, and its name before release 1.3.207.
const MANIFEST_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
const MANIFEST_FOLDERS: [&str; 3] = ["/etc", "/usr/local/share", "/usr/share"];

/// A cache would hide the compiler, and each job already has a core of its own.
const DEFAULTS: [(&str, &str); 4] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("LP_NUM_THREADS", "1"),
    ("NODEVICE_SELECT", "1"),
    ("__GL_SHADER_DISK_CACHE", "0"),
];

pub(super) fn variables(
    family: &Family,
    own: &SubjectConfig,
) -> Result<BTreeMap<String, String>, SetupError> {
    let mut variables = BTreeMap::new();
    for (name, default) in DEFAULTS {
        variables.insert(name.to_owned(), inherited(name).unwrap_or(default.to_owned()));
    }
    let given = BTreeMap::from_iter(own.environment());
    let declared = MANIFEST_VARIABLES.iter().find_map(|name| given.get(*name).cloned());
    let manifests = match &own.manifest {
        Some(path) if path.is_file() => Some(path.display().to_string()),
        Some(path) => return Err(SetupError(format!("there is no manifest {}", path.display()))),
        None => declared.or_else(|| MANIFEST_VARIABLES.into_iter().find_map(inherited)),
    };
    let manifests = match (manifests, family.manifest_prefix) {
        (None, Some(prefix)) => Some(installed_manifest(prefix)?.display().to_string()),
        (manifests, _) => manifests,
    };
    variables.extend(given);
    if let Some(manifests) = manifests {
        variables.extend(MANIFEST_VARIABLES.map(|name| (name.to_owned(), manifests.clone())));
    }
    if let Some(needed) = family.radv_debug {
        let chosen = variables.remove("RADV_DEBUG").or(inherited("RADV_DEBUG")).unwrap_or_default();
        let others = chosen.split(',').filter(|flag| !flag.is_empty() && *flag != needed);
        variables.insert("RADV_DEBUG".to_owned(), Vec::from_iter(others.chain([needed])).join(","));
    }
    Ok(variables)
}

pub(super) fn inherited(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn installed_manifest(prefix: &str) -> Result<PathBuf, SetupError> {
    let names = [format!("{prefix}.{}.json", env::consts::ARCH), format!("{prefix}.json")];
    let folders = MANIFEST_FOLDERS.iter().map(|folder| Path::new(folder).join("vulkan/icd.d"));
    let mut paths = folders.flat_map(|folder| names.clone().map(|name| folder.join(name)));
    paths.find(|path| path.is_file()).ok_or_else(|| {
        SetupError(format!(
            "no manifest {} is installed; install Mesa (Debian: mesa-vulkan-drivers) or set the \
             subject's `manifest` in spvhunt.toml",
            names[0]
        ))
    })
}
