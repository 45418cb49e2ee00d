//! How a driver's workers start: one for each chip, since a process reads its chip only once.
//!
//! The subject's table in `spvhunt.toml` comes first, then the user's own environment, then ours.

use super::family::{AmdNames, FORCE_FAMILY, Family, NULL_DEVICE};
use super::{files, inherited};
use crate::config::SubjectConfig;
use crate::{SetupError, ToolCommand};
use memchr::memmem;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The loader's variable for manifests, and its name before release 1.3.207.
const MANIFEST_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

/// A cache would hide the compiler, and each job already has a core of its own.
const DEFAULTS: [(&str, &str); 4] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("LP_NUM_THREADS", "1"),
    ("NODEVICE_SELECT", "1"),
    ("__GL_SHADER_DISK_CACHE", "0"),
];

/// That of a subject which is no driver is empty.
#[derive(Clone, Default)]
pub(crate) struct Setup {
    /// Each is a variant with a worker of its own.
    pub(crate) chips: Vec<String>,
    /// The user named no chips, so one that this release lacks is left out.
    pub(crate) has_default_chips: bool,
    /// Those that were, each with the reason.
    pub(crate) missing_chips: Vec<(String, SetupError)>,
    chip_variable: Option<String>,
    amd_names: Option<AmdNames>,
    pub(super) variables: BTreeMap<String, String>,
    /// Libraries to load before all others, in order.
    pub(super) preloads: Vec<PathBuf>,
    root: Option<PathBuf>,
}

impl Setup {
    pub(super) fn find(
        family: &Family,
        own: &SubjectConfig,
        gpu: Option<&str>,
    ) -> Result<Self, SetupError> {
        let mut setup = Self { root: own.root.clone(), ..Self::default() };
        if let Some(loader) = setup.loader().filter(|loader| !loader.is_file()) {
            return Err(SetupError(format!(
                "there is no {}; run `make current`",
                loader.display()
            )));
        }
        setup.set_variables(family, own)?;
        let folders = files::library_folders(setup.root(), setup.variables.get("LD_LIBRARY_PATH"));
        let library = family.shim.and_then(|_| setup.library(family, &folders));

        let (mut chips, mut shim) = (family.chips, family.shim);
        if family.is_radv() {
            let code = library.as_ref().and_then(|path| std::fs::read(path).ok());
            let mentions = |word| code.as_ref().is_some_and(|c| memmem::find(c, word).is_some());
            setup.amd_names = Some(AmdNames::Shim);
            if own.shim.is_none() && mentions(FORCE_FAMILY.as_bytes()) {
                (chips, shim) = (NULL_DEVICE, None);
                let is_early = !mentions(b"NAVI31");
                setup.amd_names =
                    Some(if is_early { AmdNames::EarlyNullDevice } else { AmdNames::NullDevice });
            }
        }
        let is_preloaded = |name| setup.variable("LD_PRELOAD").is_some_and(|v| v.contains(name));
        let shim = match (&own.shim, shim.filter(|name| !is_preloaded(*name))) {
            (Some(path), _) if path.is_file() => Some(path.clone()),
            (Some(path), _) => return Err(missing_shim(path)),
            (None, None) => None,
            (None, Some(name)) => {
                let found = files::shim(name, library.as_deref(), &folders);
                Some(found.ok_or_else(|| missing_shim(Path::new(name)))?)
            }
        };
        setup.preloads.extend(shim);
        setup.chip_variable = own.chip_variable.clone().or(chips.variable.map(str::to_owned));
        setup.choose_chips(family, own, gpu, chips.defaults)?;
        Ok(setup)
    }

    fn set_variables(&mut self, family: &Family, own: &SubjectConfig) -> Result<(), SetupError> {
        for (name, default) in DEFAULTS.into_iter().chain(family.validators) {
            self.variables.insert(name.to_owned(), inherited(name).unwrap_or(default.to_owned()));
        }
        if let Some(root) = &self.root {
            self.variables.insert("VK_LAYER_PATH".to_owned(), folder_in(root, "explicit_layer.d"));
        }
        self.variables.extend(own.environment());
        let declared =
            MANIFEST_VARIABLES.iter().find_map(|name| self.variables.get(*name).cloned());
        let ambient = MANIFEST_VARIABLES.into_iter().find_map(inherited);
        let manifests = match &own.manifest {
            Some(path) if path.is_file() => Some(path.display().to_string()),
            Some(path) => {
                return Err(SetupError(format!("there is no manifest {}", path.display())));
            }
            None => declared.or(ambient.filter(|_| self.root.is_none())),
        };
        let manifests = match (manifests, family.manifest_prefix) {
            (None, Some(prefix)) => {
                Some(files::installed_manifest(self.root(), prefix)?.display().to_string())
            }
            // The loader takes a folder for all the manifests in it.
            (None, None) => self.root.as_ref().map(|root| folder_in(root, "icd.d")),
            (manifests, _) => manifests,
        };
        if let Some(manifests) = manifests {
            let pair = |name: &str| (name.to_owned(), manifests.clone());
            self.variables.extend(MANIFEST_VARIABLES.map(pair));
        }
        if let Some(needed) = family.radv_debug {
            let chosen = self.variable("RADV_DEBUG").unwrap_or_default();
            let others = chosen.split(',').filter(|flag| !flag.is_empty() && *flag != needed);
            let flags = Vec::from_iter(others.chain([needed])).join(",");
            self.variables.insert("RADV_DEBUG".to_owned(), flags);
        }
        Ok(())
    }

    /// `meson devenv` lists the manifest of every driver that was built.
    fn library(&self, family: &Family, folders: &[PathBuf]) -> Option<PathBuf> {
        let manifests = Vec::from_iter(std::env::split_paths(&self.variable("VK_DRIVER_FILES")?));
        let is_own = |path: &&PathBuf| {
            let name = path.file_name().and_then(|name| name.to_str());
            name.zip(family.manifest_prefix).is_some_and(|(name, prefix)| name.starts_with(prefix))
        };
        files::library(manifests.iter().find(is_own).or(manifests.first())?, folders)
    }

    fn choose_chips(
        &mut self,
        family: &Family,
        own: &SubjectConfig,
        gpu: Option<&str>,
        defaults: &[&str],
    ) -> Result<(), SetupError> {
        if !has_chips(family, own) {
            return match own.chips.is_empty() {
                true => Ok(()),
                false => Err(SetupError("`chips` needs a `chip-variable`".to_owned())),
            };
        }
        let by_variable = self.chip_variable.as_ref().and_then(|name| self.variable(name));
        let chips = match (gpu, &own.chips[..], &by_variable) {
            (Some(gpu), ..) => vec![gpu],
            (None, [], Some(chip)) => vec![chip.as_str()],
            (None, [], None) => defaults.to_vec(),
            (None, chips, _) => chips.iter().map(String::as_str).collect(),
        };
        self.has_default_chips = gpu.is_none() && own.chips.is_empty() && by_variable.is_none();
        if chips.is_empty() {
            return Err(SetupError("`chip-variable` needs `chips`".to_owned()));
        } else if self.chip_variable.is_none() && chips != defaults {
            return Err(SetupError(format!("the only chip of {} is {}", family.kind, defaults[0])));
        }
        self.chips = chips.into_iter().map(|chip| self.own_name(chip).to_owned()).collect();
        Ok(())
    }

    /// The chip that a variant means, if any. A stored finding may name one that is not listed.
    pub(crate) fn chip_of<'v>(&self, variant: &'v str) -> Option<&'v str> {
        (self.chip_variable.is_some() && variant != super::RUN).then(|| self.own_name(variant))
    }

    pub(super) fn is_radv_on_shim(&self) -> bool {
        matches!(self.amd_names, Some(AmdNames::Shim))
    }

    /// `None` unless ACO is the compiler.
    pub(crate) fn with_aco_switch(&self, switch: &str) -> Option<Self> {
        let flags = self.variables.get("ACO_DEBUG").filter(|_| self.is_radv_on_shim())?;
        let mut setup = self.clone();
        setup.variables.insert("ACO_DEBUG".to_owned(), format!("{flags},{switch}"));
        Some(setup)
    }

    fn own_name<'c>(&self, chip: &'c str) -> &'c str {
        self.amd_names.map_or(chip, |names| names.translate(chip))
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned().or_else(|| inherited(name))
    }

    fn root(&self) -> &Path {
        self.root.as_deref().unwrap_or(Path::new("/"))
    }

    fn loader(&self) -> Option<PathBuf> {
        Some(self.root.as_ref()?.join(files::DEBIAN_LIBRARIES).join("ld-linux-x86-64.so.2"))
    }

    /// The variables and the words that come before a program which is to see this chip.
    pub(crate) fn launcher(&self, chip: Option<&str>) -> ToolCommand {
        let mut variables = self.variables.clone();
        variables.extend(self.chip_variable.clone().zip(chip.map(str::to_owned)));
        // A space would split a preload's path, so it goes by its name, and its folder is searched.
        let (mut folders, mut names) = (Vec::new(), Vec::new());
        for path in &self.preloads {
            let whole = path.display().to_string();
            match whole.rsplit_once('/').filter(|_| whole.contains(' ')) {
                Some((folder, name)) => {
                    folders.push(folder.to_owned());
                    names.push(name.to_owned());
                }
                None => names.push(whole),
            }
        }
        let mut words = Vec::new();
        if let Some(loader) = self.loader() {
            // Not the variables, which would break each program of the host's that this one starts.
            folders.extend(self.variables.get("LD_LIBRARY_PATH").cloned());
            folders.push(self.root().join(files::DEBIAN_LIBRARIES).display().to_string());
            words = vec![loader.display().to_string(), "--library-path".into(), folders.join(":")];
            if !names.is_empty() {
                words.extend(["--preload".to_owned(), names.join(":")]);
            }
        } else {
            for (name, mut list) in [("LD_PRELOAD", names), ("LD_LIBRARY_PATH", folders)] {
                if !list.is_empty() {
                    list.extend(self.variable(name));
                    variables.insert(name.to_owned(), list.join(":"));
                }
            }
        }
        ToolCommand { environment: variables.into_iter().collect(), words }
    }
}

/// Whether the subject compiles for chips that it names, and does not run on the device it finds.
pub(super) fn has_chips(family: &Family, own: &SubjectConfig) -> bool {
    family.shim.is_some() || own.chip_variable.is_some()
}

fn folder_in(root: &Path, name: &str) -> String {
    root.join("usr/share/vulkan").join(name).display().to_string()
}

fn missing_shim(shim: &Path) -> SetupError {
    SetupError(format!(
        "there is no {}, which the driver needs in place of a GPU; install it (Debian: \
         mesa-drm-shim), build Mesa with -Dtools=drm-shim, or run `make current`",
        shim.display()
    ))
}
