//! `spvhunt gen`.

use crate::options::ConfigArgs;
use anyhow::{Context, Result};
use spvhunt_case::FeatureSet;
use spvhunt_checker::{Checker, Settings};
use spvhunt_generator::generate_seeded;
use std::path::PathBuf;
use std::process::ExitCode;

/// Write generated cases: one .spv each, with its inputs beside it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvhunt gen --seed 7 --count 100 --subject naga --out cases")]
pub(crate) struct Gen {
    /// The same seed gives the same cases
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// How many cases to write
    #[arg(long, default_value_t = 1, value_name = "N")]
    count: u64,
    /// Stay within what this subject supports [default: use every feature]
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    config: ConfigArgs,
}

impl Gen {
    pub(super) fn run(self) -> Result<ExitCode> {
        let mut features = FeatureSet::ALL;
        if let Some(subject) = &self.subject {
            let mut settings = Settings::new(subject);
            settings.config = self.config.path()?;
            features = Checker::start(settings)?.info().features;
        }
        std::fs::create_dir_all(&self.out).with_context(|| self.out.display().to_string())?;
        for index in 0..self.count {
            let path = self.out.join(format!("{}-{index:06}.spv", self.seed));
            generate_seeded(self.seed, index, features).case.save(&path)?;
        }
        eprintln!("wrote {} cases to {}", self.count, self.out.display());
        Ok(ExitCode::SUCCESS)
    }
}
