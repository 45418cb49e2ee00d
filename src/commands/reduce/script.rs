//! The user's own test of whether a candidate is interesting.

use crate::settle::lock;
use anyhow::{Context, Error, Result};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};
use spvhunt_case::Case;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// Unless a limit is given, a run may take this many times as long as the first, and this long.
const DEFAULT_LIMIT: (u32, Duration) = (10, Duration::from_secs(10));
const STOP_CHECK_PERIOD: Duration = Duration::from_millis(50);
const SHOWN_BYTES: u64 = 200;

pub(super) struct Script<'a> {
    words: &'a [OsString],
    limit: OnceLock<Duration>,
    should_stop: &'a (dyn Fn() -> bool + Sync),
    folder: TempDir,
    /// How the first run ended.
    first_outcome: OnceLock<String>,
    /// Why the script could not be run; no candidate is interesting after that.
    broken: Mutex<Option<Error>>,
}

impl<'a> Script<'a> {
    pub(super) fn new(
        words: &'a [OsString],
        limit: Option<Duration>,
        should_stop: &'a (dyn Fn() -> bool + Sync),
    ) -> Result<Self> {
        spvhunt_checker::check_scripts(words, Path::new(""))?;
        let folder = tempfile::Builder::new().prefix("spvhunt-").tempdir();
        let folder = folder.context("cannot make a temporary folder")?;
        let limit = limit.map(OnceLock::from).unwrap_or_default();
        Ok(Self {
            words,
            limit,
            should_stop,
            folder,
            first_outcome: OnceLock::new(),
            broken: Mutex::new(None),
        })
    }

    pub(super) fn accepts(&self, job: usize, candidate: &Case) -> bool {
        if lock(&self.broken).is_some() {
            return false;
        }
        self.run(job, candidate).unwrap_or_else(|error| {
            *lock(&self.broken) = Some(error);
            false
        })
    }

    /// How the first run ended, in words.
    pub(super) fn finish(self) -> Result<String> {
        let broken = lock(&self.broken).take();
        broken.map_or(Ok(self.first_outcome.into_inner().unwrap_or_default()), Err)
    }

    fn run(&self, job: usize, candidate: &Case) -> Result<bool> {
        let path = self.folder.path().join(format!("candidate-{job}.spv"));
        let log = path.with_extension("log");
        candidate.save(&path)?;
        let started = Instant::now();
        let program = self.words[0].display();
        let child = self.spawn(&path, &log).with_context(|| format!("cannot run {program}"))?;
        let status = self.wait(child)?;
        self.limit.get_or_init(|| (started.elapsed() * DEFAULT_LIMIT.0).max(DEFAULT_LIMIT.1));
        self.first_outcome.get_or_init(|| match status {
            Some(status) => format!("{program} ended with {status}{}", first_line(&log)),
            None => format!("{program} ran past --timeout"),
        });
        Ok(status.is_some_and(|status| status.success()))
    }

    /// In a process group of its own, so that all of it can be ended.
    fn spawn(&self, candidate: &Path, log: &Path) -> io::Result<Child> {
        let spawn = |command: &mut Command| {
            command.args(&self.words[1..]).arg(candidate).process_group(0);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(log)?).spawn()
        };
        let program = Path::new(&self.words[0]);
        let is_bare_name = program.components().count() == 1;
        let local = Path::new(".").join(program);
        let spawned = match spawn(&mut Command::new(program)) {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound && is_bare_name && local.is_file() =>
            {
                spawn(&mut Command::new(&local))
            }
            spawned => spawned,
        };
        match spawned {
            // A shell runs a script that has no `#!` line, and spirv-reduce goes through one.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
                spawn(Command::new("/bin/sh").arg(local))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound && local.is_file() => {
                Err(io::Error::other("its interpreter is missing"))
            }
            spawned => spawned,
        }
    }

    /// `None` if the script had to be ended.
    fn wait(&self, mut child: Child) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        while !(self.should_stop)()
            && self.limit.get().is_none_or(|&limit| started.elapsed() <= limit)
        {
            if let Some(status) = child.wait_timeout(STOP_CHECK_PERIOD)? {
                return Ok(Some(status));
            }
        }
        // It may have ended by itself this moment.
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait().map(|_| None)
    }
}

fn first_line(log: &Path) -> String {
    let mut bytes = Vec::new();
    // With no log there is just less to say.
    let _ = File::open(log).and_then(|file| file.take(SHOWN_BYTES).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    text.lines().next().map(|line| format!(" and said {line:?}")).unwrap_or_default()
}
