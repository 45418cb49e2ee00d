//! `spvhunt doctor`.

use crate::options::ConfigArgs;
use anyhow::Result;
use spvhunt_case::SPIRV_TOOLS_VERSION;
use spvhunt_checker::{Checker, Settings, subject_names};
use std::io::Write;
use std::process::ExitCode;

/// List the subjects, their versions, and how to install those that are missing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvhunt doctor --config spvhunt.toml")]
pub(crate) struct Doctor {
    #[command(flatten)]
    config: ConfigArgs,
}

impl Doctor {
    pub(super) fn run(self) -> Result<ExitCode> {
        let config = self.config.path()?;
        let names = subject_names(config.as_deref())?;
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let mut out = std::io::stdout().lock();
        writeln!(
            out,
            "spvhunt {}, with SPIRV-Tools {SPIRV_TOOLS_VERSION}",
            env!("CARGO_PKG_VERSION")
        )?;
        for name in names {
            let mut settings = Settings::new(&name);
            settings.config.clone_from(&config);
            match Checker::start(settings) {
                Ok(checker) => writeln!(out, "{name:width$}  ok       {}", checker.info().version)?,
                Err(error) => writeln!(out, "{name:width$}  missing  {error}")?,
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
