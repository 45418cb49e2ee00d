//! Running glslang's program on one source.

use super::includes::Sources;
use super::{Language, SourceError, SourceOptions, kind};
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// The one that set-up installed beside the linked SPIRV-Tools is the newest.
const PROGRAMS: [&str; 3] = [env!("GLSLANG_BESIDE_TOOLS"), "glslang", "glslangValidator"];
const TIME_LIMIT: Duration = Duration::from_secs(60);
const LINES_SHOWN: usize = 20;

pub(super) struct Glslang<'o> {
    program: PathBuf,
    language: Language,
    options: &'o SourceOptions,
    sources: Sources,
    folder: TempDir,
}

impl<'o> Glslang<'o> {
    pub(super) fn new(
        text: &str,
        path: &std::path::Path,
        language: Language,
        options: &'o SourceOptions,
    ) -> Result<Self, SourceError> {
        let program = PROGRAMS.iter().find_map(|name| which::which(name).ok());
        let message = "GLSL and HLSL need glslang, which is not installed (Debian: glslang-tools)";
        let program = program.ok_or(SourceError { message: message.into(), missing_tool: true })?;
        let sources = Sources::gather(text, path, options);
        let folder = tempfile::tempdir().and_then(|at| sources.write_to(at.path()).map(|()| at));
        let folder = folder.map_err(|error| format!("cannot write a temporary file: {error}"))?;
        Ok(Self { program, language, options, sources, folder })
    }

    pub(super) fn preprocess(&self) -> Result<String, SourceError> {
        self.run(&["-E", "-S", "frag"])
    }

    /// GLSL that was written for OpenGL gets a second try, under rules that give it bindings,
    /// locations and a block for its loose uniforms.
    pub(super) fn compile(&self, stage: &str, entry: &str) -> Result<Vec<u32>, SourceError> {
        let default = if kind::is_basic(stage) { "vulkan1.1" } else { "vulkan1.2" };
        let target = self.options.target_env.as_deref().unwrap_or(default).replace("spv", " spirv");
        let mut arguments = vec!["-V", "-S", stage, "-o", "output.spv"];
        arguments.extend(target.split_whitespace().flat_map(|part| ["--target-env", part]));
        let with = |more: &[&str]| self.run(&[&arguments, more].concat());
        match self.language {
            Language::Hlsl => with(&["-e", entry, "--auto-map-bindings"])?,
            _ => with(&[])
                .or_else(|_| with(&["-R", "--auto-map-bindings", "--auto-map-locations"]))?,
        };
        let bytes = std::fs::read(self.folder.path().join("output.spv")).unwrap_or_default();
        Ok(spvhunt_spirv::words_from_bytes(&bytes).map_err(|_| "glslang wrote no module")?)
    }

    /// What it printed.
    fn run(&self, arguments: &[&str]) -> Result<String, SourceError> {
        let log_path = self.folder.path().join("log");
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).args((self.language == Language::Hlsl).then_some("-D"));
        command.args(self.options.macros.iter().map(|definition| format!("-D{definition}")));
        command.args(arguments).arg(Sources::name(0)).stdin(Stdio::null());
        let mut wait = || {
            let log = File::create(&log_path)?;
            let mut child = command.stdout(log.try_clone()?).stderr(log).spawn()?;
            let status = child.wait_timeout(TIME_LIMIT)?;
            if status.is_none() {
                child.kill().and_then(|()| child.wait())?;
            }
            Ok::<_, std::io::Error>((status, std::fs::read(&log_path)?))
        };
        let (status, log) = wait().map_err(|error| format!("cannot run glslang: {error}"))?;
        let log = String::from_utf8_lossy(&log);
        match status {
            Some(status) if status.success() => Ok(log.into_owned()),
            Some(status) if status.code().is_some() => Err(self.errors(&log).into()),
            Some(status) => Err(format!("glslang crashes on it ({status})").into()),
            None => Err(format!("glslang takes over {} s on it", TIME_LIMIT.as_secs()).into()),
        }
    }

    fn errors(&self, log: &str) -> String {
        let is_error = |line: &&str| line.starts_with("ERROR") || line.contains(": error");
        let has_errors = log.lines().any(|line| is_error(&line));
        let lines = log.lines().filter(|line| !has_errors || is_error(line)).take(LINES_SHOWN);
        let lines = Vec::from_iter(lines.map(str::trim_end)).join("\n");
        format!("glslang: {}", self.sources.with_real_names(&lines))
    }
}
