//! Options that several commands share.

use crate::inputs::Loader;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use spvhunt_case::{SourceOptions, ValidatorOptions};
use spvhunt_checker::{KnownFindings, Settings, compile_wgsl};
use spvhunt_compiler::{Fault, Gpu};
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_SUBJECTS: [&str; 2] = ["compiler", "naga"];
const SOURCES: &str = "Shader sources";
const DEFAULT_CONFIG: &str = "spvhunt.toml";

#[derive(Args, Default)]
pub(crate) struct ConfigArgs {
    /// Declares subjects and their programs [default: ./spvhunt.toml if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigArgs {
    /// Absolute, since a finding's script uses it from another folder.
    pub(crate) fn path(&self) -> Result<Option<PathBuf>> {
        let default = Some(Path::new(DEFAULT_CONFIG)).filter(|path| path.exists());
        let path = self.config.as_deref().or(default);
        path.map(|path| std::path::absolute(path).with_context(|| path.display().to_string()))
            .transpose()
    }
}

#[derive(Args, Default)]
pub(crate) struct SubjectArgs {
    /// A compiler to test; `spvhunt doctor` lists them [default: compiler and naga; for `run`, reference]
    #[arg(long = "subject", value_name = "NAME")]
    pub(crate) subjects: Vec<String>,
    /// Put a bug into our own compiler; `spvhunt faults` lists them
    #[arg(long, value_name = "FAULT", value_parser = fault)]
    pub(crate) inject: Option<Fault>,
    /// Compile for this GPU alone, such as gfx1030 [default: each case draws one; a driver takes its default chips]
    #[arg(long)]
    gpu: Option<String>,
    /// A case that keeps a subject busy for longer is a hang [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
    /// The memory limit of a subject [default: 2048]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(64..))]
    memory: Option<u64>,
    /// Run drivers under Khronos's validation layer
    #[arg(long)]
    validation_layer: bool,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    pub(crate) validator: ValidatorArgs,
}

impl SubjectArgs {
    /// One for each subject that was named, or for the default ones.
    pub(crate) fn settings(&self) -> Result<Vec<Settings>> {
        self.settings_or(&DEFAULT_SUBJECTS)
    }

    pub(crate) fn settings_or(&self, defaults: &[&str]) -> Result<Vec<Settings>> {
        let mut names: Vec<&str> = Vec::new();
        for name in &self.subjects {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        let names = if names.is_empty() { defaults } else { &names };
        let all = names.iter().map(|name| self.apply(Settings::new(name)));
        let all = all.collect::<Result<Vec<_>>>()?;
        let traits = all.iter().map(Settings::traits).collect::<Result<Vec<_>, _>>()?;
        let names = names.join(" or ");
        ensure!(
            self.inject.is_none() || traits.iter().any(|each| each.takes_fault),
            "--inject does not apply to {names}; add --subject compiler"
        );
        ensure!(
            self.gpu.is_none() || traits.iter().any(|each| each.takes_gpu),
            "--gpu does not apply to {names}"
        );
        Ok(all)
    }

    /// Its spirv-val keeps to the time limit.
    pub(crate) fn loader(&self) -> Result<Loader> {
        Loader::start(&self.validator, self.timeout)
    }

    /// Overrides `settings` with what was given. The fault is always the one given here.
    pub(crate) fn apply(&self, mut settings: Settings) -> Result<Settings> {
        settings.fault = self.inject.map(|fault| fault.name().to_owned());
        if let Some(gpu) = self.gpu.as_ref().filter(|gpu| gpu.starts_with("gfx")) {
            gpu.parse::<Gpu>()?;
        }
        settings.gpu = self.gpu.clone().or(settings.gpu);
        settings.timeout = self.timeout.unwrap_or(settings.timeout);
        settings.memory_mib = self.memory.unwrap_or(settings.memory_mib);
        settings.validation_layer |= self.validation_layer;
        settings.config = self.config.path()?.or(settings.config.filter(|path| path.exists()));
        let validator = self.validator.options()?;
        if validator != ValidatorOptions::default() {
            settings.validator = validator;
        }
        Ok(settings)
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Options of spirv-val")]
pub(crate) struct ValidatorArgs {
    /// Such as vulkan1.2 [default: the oldest Vulkan from 1.1 that takes the module]
    #[arg(long, value_name = "ENV")]
    target_env: Option<String>,
    /// Check layouts by VK_KHR_relaxed_block_layout
    #[arg(long)]
    relax_block_layout: bool,
    /// Check uniform buffers by std430
    #[arg(long)]
    uniform_buffer_standard_layout: bool,
    /// Check layouts by VK_EXT_scalar_block_layout
    #[arg(long)]
    scalar_block_layout: bool,
    /// The same for workgroup blocks
    #[arg(long)]
    workgroup_scalar_block_layout: bool,
    /// Do not check layouts
    #[arg(long)]
    skip_block_layout: bool,
    /// Allow pointers in variables and return values
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Allow stores between structs of the same layout
    #[arg(long)]
    relax_struct_store: bool,
    /// Allow LocalSizeId before Vulkan 1.3
    #[arg(long)]
    allow_localsizeid: bool,
    /// Allow what DXC writes before legalisation
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// Also look here for the files that a source includes
    #[arg(short = 'I', long = "include", value_name = "DIR", help_heading = SOURCES)]
    include_folders: Vec<PathBuf>,
    /// Define a macro in GLSL and HLSL
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", help_heading = SOURCES)]
    macros: Vec<String>,
}

impl ValidatorArgs {
    /// Sources are compiled for the environment in which they are validated.
    pub(crate) fn sources(&self) -> Result<SourceOptions> {
        for folder in &self.include_folders {
            ensure!(folder.is_dir(), "-I {}: no such folder", folder.display());
        }
        ensure!(self.macros.iter().all(|name| !name.is_empty()), "-D needs a name");
        let mut options = SourceOptions::default();
        options.include_folders.clone_from(&self.include_folders);
        options.macros.clone_from(&self.macros);
        options.target_env = self.options()?.target_env;
        options.wgsl = Some(compile_wgsl);
        Ok(options)
    }

    pub(crate) fn options(&self) -> Result<ValidatorOptions> {
        let options = ValidatorOptions {
            target_env: self.target_env.clone(),
            relax_block_layout: self.relax_block_layout,
            uniform_buffer_standard_layout: self.uniform_buffer_standard_layout,
            scalar_block_layout: self.scalar_block_layout,
            workgroup_scalar_block_layout: self.workgroup_scalar_block_layout,
            skip_block_layout: self.skip_block_layout,
            relax_logical_pointer: self.relax_logical_pointer,
            relax_struct_store: self.relax_struct_store,
            allow_localsizeid: self.allow_localsizeid,
            before_hlsl_legalization: self.before_hlsl_legalization,
        };
        options.check()?;
        Ok(options)
    }
}

#[derive(Args)]
pub(crate) struct KnownArgs {
    /// Your own known bugs, beside the built-in ones (TOML)
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Leave out the built-in known bugs, so that each of them is new
    #[arg(long)]
    no_known: bool,
}

impl KnownArgs {
    pub(crate) fn load(&self) -> Result<KnownFindings> {
        Ok(match (self.no_known, self.known.as_deref()) {
            (true, None) => KnownFindings::default(),
            (true, Some(path)) => KnownFindings::load_alone(path)?,
            (false, path) => KnownFindings::load(path)?,
        })
    }
}

#[derive(Args)]
pub(crate) struct BaselineArgs {
    /// A subject without your change: only what it gets right is a finding
    #[arg(long, value_name = "SUBJECT")]
    pub(crate) baseline: Option<String>,
}

impl BaselineArgs {
    pub(crate) fn apply(&self, mut subjects: Vec<Settings>) -> Result<Vec<Settings>> {
        ensure!(
            self.baseline.is_none() || subjects.len() == 1,
            "--baseline takes exactly one --subject"
        );
        for settings in &mut subjects {
            let is_same =
                self.baseline.as_ref() == Some(&settings.subject) && settings.fault.is_none();
            ensure!(!is_same, "{} cannot be its own baseline", settings.subject);
            settings.baseline.clone_from(&self.baseline);
        }
        Ok(subjects)
    }
}

pub(crate) fn fault(name: &str) -> Result<Fault> {
    name.parse().map_err(|error| anyhow!("{error}; `spvhunt faults` lists them"))
}

pub(crate) fn seconds(text: &str) -> Result<Duration> {
    const TEN_YEARS: f64 = 3.2e8;
    let seconds = text.parse().ok().filter(|seconds| (0.001..TEN_YEARS).contains(seconds));
    seconds.map(Duration::from_secs_f64).context("expected a positive number of seconds")
}

/// The number of cores.
pub(crate) fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
