//! Running another program as a subject, or on a subject's output.
//!
//! It inherits the worker's limits on memory and file size, and the worker's parent ends a hang.

use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use crate::{SetupError, crash, processes};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::process::{Pid, Resource, WaitOptions, getpid, getrlimit, wait};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// In a worker's scratch folder: all that the worker has printed since its last request.
pub(crate) const LOG_FILE: &str = "worker.log";
/// A question such as `--version` gets this long even where cases get less.
const LEAST_ANSWER_LIMIT: Duration = Duration::from_secs(5);
/// This much of the start of a log is kept, and as much of its end.
const LOG_BYTES: u64 = 32 << 10;
/// The bytes that a tool may need for its output: this many, and this many for each word.
const ROOM: (u64, u64) = (1 << 20, 128);
const MAX_ROOM: u64 = 32 << 20;

pub(crate) struct ToolOutput {
    pub(crate) status: ExitStatus,
    /// Standard output and standard error together.
    pub(crate) log: String,
}

impl Trial<'_> {
    /// Runs a program to its end. Death by a signal is a crash; the exit code is for the caller.
    pub(crate) fn run_tool(&mut self, command: &mut Command) -> Result<ToolOutput, Stop> {
        let path = self.scratch.join("tool.log");
        let log = File::create(&path)?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let status = in_subject(|| command.status()).map_err(|error| {
            let program = command.get_program().display();
            Stop::Broken(SetupError(format!("cannot run {program}: {error}")))
        })?;
        if processes::is_worker() {
            end_orphans();
        }
        self.ensure_room()?;
        let log = read_log(&path)?;
        match status.code() {
            Some(_) => Ok(ToolOutput { status, log }),
            None if self.activity.in_oracle => {
                let program = command.get_program().display();
                Err(Stop::Inconclusive(format!("{program} died on the subject's output")))
            }
            None => Err(crash::diagnose(status, &log, &self.activity.step).into()),
        }
    }

    /// Runs a library's code in this worker, and gives what it printed.
    pub(crate) fn printed_during<T>(&self, work: impl FnOnce() -> T) -> io::Result<(T, String)> {
        let path = self.scratch.join(LOG_FILE);
        let start = path.metadata()?.len();
        let result = work();
        Ok((result, read_from(File::open(path)?, start)?))
    }

    /// A tool that runs out of space fails in many ways, or cuts its output short and succeeds. It
    /// may have removed what it wrote, so this asks for room enough, and not just for some.
    fn ensure_room(&self) -> Result<(), Stop> {
        let wanted = (ROOM.0 + ROOM.1 * self.case.words.len() as u64).min(MAX_ROOM);
        let may_write = getrlimit(Resource::Fsize).current.is_none_or(|limit| limit >= wanted);
        let probe = || {
            Ok(fallocate(tempfile::tempfile_in(self.scratch)?, FallocateFlags::empty(), 0, wanted)?)
        };
        let is_full = |error: io::Error| {
            matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
        };
        if may_write && !probe().is_err_and(is_full) {
            return Ok(());
        }
        let (folder, size) = (std::env::temp_dir(), wanted.div_ceil(1 << 20));
        let folder = folder.display();
        Err(Stop::Broken(SetupError(format!(
            "no space left in {folder} for a file of {size} MiB; free some, or set TMPDIR"
        ))))
    }

    /// Writes a file in the scratch folder.
    pub(crate) fn write_scratch(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Stop> {
        let path = self.scratch.join(name);
        let failed = |error| SetupError(format!("cannot write {}: {error}", path.display()));
        std::fs::write(&path, bytes).map_err(|error| Stop::Broken(failed(error)))?;
        Ok(path)
    }

    /// A path in the scratch folder where no file is, so that a stale output is never read.
    pub(crate) fn fresh_scratch(&self, name: &str) -> PathBuf {
        let path = self.scratch.join(name);
        // Mostly there is nothing to remove.
        let _ = std::fs::remove_file(&path);
        path
    }
}

/// The worker adopts what a tool leaves running, so any child that it still has is an orphan.
fn end_orphans() {
    while let Ok(ended) = wait(WaitOptions::NOHANG) {
        if ended.is_none() {
            processes::kill_descendants(getpid());
        }
    }
}

/// The start and the end of a log that may be huge.
pub(crate) fn read_log(path: &Path) -> io::Result<String> {
    read_from(File::open(path)?, 0)
}

fn read_from(mut file: File, start: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.by_ref().take(LOG_BYTES).read_to_end(&mut bytes)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(LOG_BYTES).max(start + LOG_BYTES),
    ))?;
    file.take(LOG_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// What a command prints on both streams, if it succeeds within the time of one case.
pub(crate) fn answer(command: &mut Command, timeout: Duration) -> Result<String, SetupError> {
    let limit = timeout.max(LEAST_ANSWER_LIMIT);
    let program = command.get_program().display().to_string();
    let mut ask = || {
        // Not a pipe, which a process that it leaves behind would keep open.
        let log = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let (mut child, start) = (command.spawn()?, Instant::now());
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if start.elapsed() < limit => std::thread::sleep(Duration::from_millis(2)),
                None => {
                    processes::kill_descendants(Pid::from_child(&child));
                    child.kill().and_then(|()| child.wait())?;
                    return Err(io::Error::other(format!("no answer after {limit:?}")));
                }
            }
        };
        let text = read_from(log, 0)?;
        match status.success() {
            true => Ok(text),
            false => Err(io::Error::other(format!("{status}: {}", first_line(&text)))),
        }
    };
    ask().map_err(|cause| SetupError(format!("cannot run {program}: {cause}")))
}

pub(crate) fn first_line(text: &str) -> &str {
    text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
}

/// The first of `names` that is on the PATH.
pub(crate) fn find_program(names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok())
}
