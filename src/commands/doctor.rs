//! `spvhunt doctor`.

use crate::options::ConfigArgs;
use anyhow::Result;
use spvhunt_case::SPIRV_TOOLS_VERSION;
use spvhunt_checker::{Checker, Release, Settings, subject_names};
use std::io::Write;
use std::process::ExitCode;

/// The releases of `docs/findings.md`: what a project's version starts with, its current release,
/// and the oldest that is within about a year of that.
const CURRENT: [(&str, &str, &str); 4] = [
    ("Mesa", "26.2", "25.2"),
    ("SPIRV-Tools", "2026.4", "2025.3"),
    ("SPIRV-Cross", "1.4.357", "1.4.321"),
    ("LLVM", "23", "21.0"),
];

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
            old.extend(lag(version).filter(|lag| !old.contains(lag)));
        }
        if !old.is_empty() {
            writeln!(out, "\n{}.", old.join(".\n"))?;
            writeln!(
                out,
                "Bugs in old releases are mostly fixed. For today's, run `make current`"
            )?;
            writeln!(out, "in spvhunt's source, and pass --config target/current.toml.")?;
        }
        if let Some(lag) = lag(&judge) {
            writeln!(out, "\nThe linked {lag}, and refuses valid modules.")?;
            writeln!(out, "Install micromamba, run scripts/judge.sh and build spvhunt again.")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Says so if a version is far behind its project's current release.
fn lag(version: &str) -> Option<String> {
    // What follows the release may name another project, as in `Mesa 22.3.6 (LLVM 15.0.6)`.
    let lead = version.split(|c: char| c.is_ascii_digit()).next()?;
    let (project, current, oldest) = CURRENT.iter().find(|row| lead.contains(row.0))?;
    let release = Release::of(version)?;
    (release < Release::of(oldest)?).then(|| format!("{project} {release} is far behind {current}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_release_that_is_far_behind_is_named() {
        let old = lag("Mesa 22.3.6 (LLVM 15.0.6) on llvmpipe");
        assert_eq!(old.as_deref(), Some("Mesa 22.3.6 is far behind 26.2"));
        assert!(lag("Debian LLVM version 14.0.6").is_some());
        for recent in ["Mesa 26.0.1 (LLVM 15.0.6)", "SPIRV-Tools v2027.1", "naga 1.0.0"] {
            assert_eq!(lag(recent), None);
        }
    }

    #[test]
    fn the_current_releases_are_those_of_the_findings() {
        let findings = include_str!("../../docs/findings.md");
        for (project, current, _) in CURRENT {
            let names_it = |row: &str| {
                row.starts_with(&format!("| {project} ")) && row.contains(&format!(" {current} |"))
            };
            assert!(findings.lines().any(names_it), "{project} {current}");
        }
    }
}
