//! The program behind a subject, with the environment that the user gave it.

use crate::config::Config;
use crate::tool::{answer, find_program};
use crate::{Settings, SetupError, ToolCommand};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub(super) use crate::tool::first_line;

pub(super) const KEYS: &[&str] = &["program", "env"];

pub(super) struct Program {
    pub(super) path: PathBuf,
    pub(super) environment: Vec<(String, String)>,
    /// For a question.
    pub(super) timeout: Duration,
}

impl Program {
    /// The subject's `program`, else the first of `names` on the PATH.
    pub(super) fn find(
        settings: &Settings,
        config: &Config,
        names: &[&str],
        how_to_install: &str,
    ) -> Result<Self, SetupError> {
        let own = config.of(settings);
        let path = own.program.clone().or_else(|| find_program(names)).ok_or_else(|| {
            SetupError(format!(
                "{} is not on the PATH; install it ({how_to_install}) or set its `program` in \
                 spvhunt.toml",
                names[0]
            ))
        })?;
        Ok(Self { path, environment: own.environment(), timeout: settings.timeout })
    }

    #[cfg(feature = "llvm")]
    pub(super) fn at(path: PathBuf, settings: &Settings) -> Self {
        Self { path, environment: Vec::new(), timeout: settings.timeout }
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.envs(self.environment.iter().cloned());
        command
    }

    /// What it prints for a question such as `--version`.
    pub(super) fn output(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String, SetupError> {
        answer(self.command().args(arguments), self.timeout)
    }

    /// The version of the Debian package that holds this very program.
    pub(super) fn package_version(&self) -> Option<String> {
        let query = |arguments: &[&OsStr]| {
            answer(Command::new("dpkg-query").args(arguments), self.timeout).ok()
        };
        let owner = query(&["--search".as_ref(), self.file()?.as_os_str()])?;
        let package = owner.split_once(": ")?.0;
        query(&["--show", "--showformat=${Version}", package].map(OsStr::new))
    }

    /// Tells one build from the next, as `xxhsum -H3` does.
    pub(super) fn hash(&self) -> Option<String> {
        let bytes = std::fs::read(self.file()?).ok()?;
        Some(format!("XXH3 {:016x}", twox_hash::XxHash3_64::oneshot(&bytes)))
    }

    fn file(&self) -> Option<PathBuf> {
        let on_path = || find_program(&[self.path.to_str()?]);
        if self.path.is_absolute() { Some(self.path.clone()) } else { on_path() }?
            .canonicalize()
            .ok()
    }

    /// A command for a report.
    pub(super) fn tool_command(
        &self,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> ToolCommand {
        // The reader's own PATH serves for a program that was found on ours.
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_default = find_program(&[&name]).as_ref() == Some(&self.path);
        let program = if is_default { name } else { self.path.to_string_lossy() };
        let words = [program.into_owned()].into_iter().chain(arguments.into_iter().map(Into::into));
        ToolCommand { environment: self.environment.clone(), words: words.collect() }
    }
}
