//! The program behind a subject, with the environment that the user gave it.

use crate::config::Config;
use crate::tool::find_program;
use crate::{Settings, SetupError, ToolCommand};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub(super) const KEYS: &[&str] = &["program", "env"];

pub(super) struct Program {
    pub(super) path: PathBuf,
    pub(super) environment: Vec<(String, String)>,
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
        Ok(Self { path, environment: own.environment() })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.envs(self.environment.iter().cloned());
        command
    }

    /// What it prints for a question such as `--version`.
    pub(super) fn output(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String, SetupError> {
        answer(self.command().args(arguments))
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

/// What a command prints on both streams, if it succeeds.
pub(super) fn answer(command: &mut Command) -> Result<String, SetupError> {
    let program = command.get_program().display().to_string();
    let failed = |cause: String| SetupError(format!("cannot run {program}: {cause}"));
    let output = command.stdin(Stdio::null()).output().map_err(|e| failed(e.to_string()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    match output.status.success() {
        true => Ok(text),
        false => Err(failed(format!("{}: {}", output.status, first_line(&text)))),
    }
}

pub(super) fn first_line(text: &str) -> &str {
    text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
}
