//! `spvhunt doctor`.

use crate::options::ConfigArgs;
use anyhow::Result;
use spvhunt_case::SPIRV_TOOLS_VERSION;
use spvhunt_checker::{Checker, Lag, Settings, subject_names};
use std::io::Write;
use std::process::ExitCode;

/// List the subjects, their versions, and how to install those that are missing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvhunt doctor --config target/current.toml")]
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
        let judge = format!("SPIRV-Tools {SPIRV_TOOLS_VERSION}");
        writeln!(out, "spvhunt {}, with {judge}", env!("CARGO_PKG_VERSION"))?;
        let mut old = Vec::new();
        for name in names {
            let mut settings = Settings::new(&name);
            settings.config.clone_from(&config);
            let checker = match Checker::start(settings) {
                Ok(checker) => checker,
                Err(error) => {
                    writeln!(out, "{name:width$}  missing  {error}")?;
                    continue;
                }
            };
            let version = &checker.info().version;
            match checker.chips() {
                [] => writeln!(out, "{name:width$}  ok       {version}")?,
                chips => {
                    writeln!(out, "{name:width$}  ok       {version} for {}", chips.join(", "))?
                }
            }
            for (chip, error) in checker.missing_chips() {
                writeln!(out, "{:width$}           without {chip}: {error}", "")?;
            }
            old.extend(far_lag(version).filter(|lag| !old.contains(lag)));
        }
        if !old.is_empty() {
            writeln!(out, "\n{}.", old.join(".\n"))?;
            writeln!(
                out,
                "Bugs in old releases are mostly fixed. For today's, run `make current`"
            )?;
            writeln!(out, "in spvhunt's source, and pass --config target/current.toml.")?;
        }
        if let Some(lag) = far_lag(&judge) {
            writeln!(out, "\nThe linked {lag}, and refuses valid modules.")?;
            writeln!(out, "Install micromamba, run scripts/judge.sh and build spvhunt again.")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Says so if a version is far behind its project's current release.
fn far_lag(version: &str) -> Option<String> {
    // What follows the release may name another project, as in `Mesa 22.3.6 (LLVM 15.0.6)`.
    let lead = version.split(|c: char| c.is_ascii_digit()).next()?;
    Lag::of(lead, version).filter(Lag::is_far).map(|lag| lag.to_string())
}

#[cfg(test)]
mod tests {
    use super::far_lag;

    #[test]
    fn only_a_release_that_is_far_behind_is_named() {
        let old = far_lag("Mesa 22.3.6 (LLVM 15.0.6) on llvmpipe");
        assert_eq!(old.as_deref(), Some("Mesa 22.3.6 is far behind 26.2"));
        assert!(far_lag("Debian LLVM version 14.0.6").is_some());
        for recent in ["Mesa 26.0.1 (LLVM 15.0.6)", "SPIRV-Tools v2027.1", "naga 1.0.0"] {
            assert_eq!(far_lag(recent), None);
        }
        assert_eq!(far_lag("driver 0x1400000 on SwiftShader Device (LLVM 10.0.0)"), None);
    }
}
