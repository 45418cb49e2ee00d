//! The table of subjects.
//!
//! A new one implements `Subject`, and lists its `open` function and its keys of `spvhunt.toml` in
//! `KINDS`; `reference.rs` is the shortest. It names each step with `trial.step`, and hands what it
//! made to `trial.check_translation` or `trial.compare`.

mod command;
mod compiler;
mod driver;
#[cfg(feature = "llvm")]
mod llc;
mod naga;
mod program;
mod reference;
mod spirv_cross;
mod spirv_opt;
mod support;

pub use driver::is_stage_alone;
pub(crate) use driver::{Setup, without_llvm_frames};
pub use naga::{WgslSource, compile_wgsl};

use crate::config::{COMMAND, Config};
use crate::subject::Subject;
use crate::{Settings, SetupError, check_scripts};
use spvhunt_case::FeatureSet;
use std::path::{Path, PathBuf};

/// Starts a subject. An error says what is missing and how to install it.
type Open = fn(&Settings, &Config) -> Result<Box<dyn Subject>, SetupError>;

/// A kind of subject, with the keys of `spvhunt.toml` that are its own.
type KindRow = (&'static str, Open, &'static [&'static str]);

const KINDS: &[KindRow] = &[
    ("compiler", compiler::open, &[]),
    ("naga", naga::open, &["program"]),
    ("reference", reference::open, &[]),
    ("spirv-opt", spirv_opt::open, program::KEYS),
    ("spirv-cross", spirv_cross::open, spirv_cross::KEYS),
    ("lavapipe", driver::open, driver::KEYS),
    ("radv", driver::open, driver::SHIM_KEYS),
    ("radv-llvm", driver::open, driver::SHIM_KEYS),
    ("nvk", driver::open, driver::SHIM_KEYS),
    ("turnip", driver::open, driver::SHIM_KEYS),
    ("honeykrisp", driver::open, driver::SHIM_KEYS),
    ("vulkan", driver::open, driver::VULKAN_KEYS),
    #[cfg(feature = "llvm")]
    ("llc", llc::open, program::KEYS),
    #[cfg(not(feature = "llvm"))]
    (
        "llc",
        |_, _| Err(SetupError("llc needs a spvhunt that is built with LLVM".into())),
        program::KEYS,
    ),
    (COMMAND, command::open, command::KEYS),
];

fn built_in_names() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|row| row.0).filter(|&name| name != COMMAND)
}

fn load_config(path: Option<&Path>) -> Result<Config, SetupError> {
    Config::load(path, &Vec::from_iter(KINDS.iter().map(|row| (row.0, row.2))))
}

/// The built-in subjects, then those that the configuration file declares.
pub fn subject_names(config: Option<&Path>) -> Result<Vec<String>, SetupError> {
    let config = load_config(config)?;
    let mut names: Vec<_> = built_in_names().map(str::to_owned).collect();
    let is_new = |name: &&str| built_in_names().all(|built_in| built_in != *name);
    names.extend(config.names().filter(is_new).map(str::to_owned));
    Ok(names)
}

fn kind_of(settings: &Settings, config: &Config) -> Result<&'static KindRow, SetupError> {
    let names = subject_names(settings.config.as_deref())?;
    let kind = config.kind_of(&settings.subject);
    KINDS.iter().find(|row| row.0 == kind && names.contains(&settings.subject)).ok_or_else(|| {
        let (name, names) = (&settings.subject, names.join(", "));
        SetupError(format!("there is no subject {name:?}; try {names}"))
    })
}

/// A subject, and the features to which the configuration file confines its cases.
pub(crate) fn open(settings: &Settings) -> Result<(Box<dyn Subject>, FeatureSet), SetupError> {
    let config = load_config(settings.config.as_deref())?;
    let ((_, open, _), own) = (kind_of(settings, &config)?, config.of(settings));
    check_scripts(own.program.as_slice(), &config.folder)?;
    check_scripts(&own.command, &config.folder)?;
    check_scripts(&own.version_command, &config.folder)?;
    Ok((open(settings, &config)?, own.features()))
}

/// What kind of thing a subject is, as far as the options for it go.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SubjectTraits {
    pub takes_fault: bool,
    pub takes_gpu: bool,
    pub is_driver: bool,
    pub is_command: bool,
}

impl Settings {
    /// Fails if there is no such subject.
    pub fn traits(&self) -> Result<SubjectTraits, SetupError> {
        let &(kind, _, keys) = kind_of(self, &load_config(self.config.as_deref())?)?;
        let takes_fault = ["compiler", "llc"].contains(&kind);
        let takes_gpu = takes_fault || keys.contains(&"chips");
        Ok(SubjectTraits {
            takes_fault,
            takes_gpu,
            is_driver: keys.contains(&"manifest"),
            is_command: kind == COMMAND,
        })
    }
}

/// Puts the subject's own limits in place of the default ones.
pub(crate) fn apply_limits(settings: &mut Settings) -> Result<(), SetupError> {
    let own = load_config(settings.config.as_deref())?.of(settings);
    let defaults = Settings::new(&settings.subject);
    if let Some(timeout) = own.timeout.filter(|_| settings.timeout == defaults.timeout) {
        settings.timeout = timeout.0;
    }
    if let Some(memory) = own.memory.filter(|_| settings.memory_mib == defaults.memory_mib) {
        settings.memory_mib = memory.get();
    }
    Ok(())
}

/// How the subject's workers start.
pub(crate) fn setup(settings: &Settings) -> Result<Setup, SetupError> {
    driver::setup(settings, &load_config(settings.config.as_deref())?)
}

pub(crate) fn is_like_baseline(settings: &Settings) -> Result<bool, SetupError> {
    let config = load_config(settings.config.as_deref())?;
    let kind = config.kind_of(&settings.subject);
    Ok(settings.baseline.as_ref().is_some_and(|baseline| config.kind_of(baseline) == kind))
}

/// Another build of spvhunt that is to be the worker: the only way to run a second linked naga.
pub(crate) fn other_build(settings: &Settings) -> Result<Option<PathBuf>, SetupError> {
    let config = load_config(settings.config.as_deref())?;
    Ok(config.of(settings).program.filter(|_| config.kind_of(&settings.subject) == "naga"))
}

/// The folders of the programs in the configuration file.
pub(crate) fn program_folders(settings: &Settings) -> Result<Vec<PathBuf>, SetupError> {
    Ok(load_config(settings.config.as_deref())?.program_folders())
}
