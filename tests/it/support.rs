//! Running the command and reading what it leaves.

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A folder of its own to run commands in.
pub(crate) struct Sandbox(TempDir);

pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    /// It starts with a copy of `tests/cases`.
    pub(crate) fn new() -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("spvhunt test ").tempdir().unwrap());
        copy_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"), sandbox.0.path());
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The arguments are split as a shell would.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spvhunt"));
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs the command, which must end with `status`.
    #[track_caller]
    pub(crate) fn expect(&self, status: i32, arguments: &str) -> Ran {
        let ran = Ran::of(&mut self.command(arguments));
        assert_eq!(ran.status, status, "spvhunt {arguments}\n{}\n{}", ran.stdout, ran.stderr);
        ran
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run.
    pub(crate) fn script(&self, name: &str, body: &str) {
        // A file that this process has had open for writing may be busy in another test's child.
        self.write("script.new", format!("#!/bin/sh\n{body}\n"));
        let mut install = Command::new("install");
        assert_eq!(Ran::of(install.args([self.path("script.new"), self.path(name)])).status, 0);
    }

    /// Compiles GLSL, whose stage is the extension of `name`, to `NAME.spv`.
    pub(crate) fn glslang(&self, name: &str, source: &str) {
        self.write(name, source);
        let mut glslang = Command::new("glslangValidator");
        let arguments = format!("-V --target-env vulkan1.1 {name} -o {name}.spv");
        let ran = Ran::of(glslang.current_dir(self.path("")).args(arguments.split(' ')));
        assert_eq!(ran.status, 0, "{}", ran.stdout);
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Each finding's folder, relative to the sandbox, with its `finding.json`.
    pub(crate) fn findings(&self, campaign: &str) -> Vec<(String, Value)> {
        let entries = fs::read_dir(self.path(campaign).join("findings")).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        let folders = names.into_iter().map(|name| format!("{campaign}/findings/{name}"));
        folders
            .map(|folder| (folder.clone(), self.json(&format!("{folder}/finding.json"))))
            .collect()
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub(crate) fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub(crate) fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_files(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}
