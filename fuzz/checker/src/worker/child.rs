//! One worker process, as its parent sees it.

use super::protocol::{Answer, Open, Reply, Request, receive, send};
use super::{ACTIVITY_FILE, WORKER_ARGUMENT};
use crate::subjects::{self, Setup};
use crate::tool::LOG_FILE;
use crate::trial::Activity;
use crate::{Settings, SetupError, SubjectInfo, ToolCommand, processes, tool};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use spvhunt_case::Case;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const START_LIMIT: Duration = Duration::from_secs(60);
/// How often a silent worker is looked at within its time limit.
const LOOKS: u32 = 10;
/// How long a request may take once the user has asked to stop.
const GRACE: Duration = Duration::from_secs(1);
const INTERRUPTED: &str = "interrupted";

/// A flag for a signal handler to set. From then on, a worker that is slow to answer is ended, and
/// its checker fails with an error for which [`SetupError::is_interruption`] is true.
pub fn interruption() -> &'static Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
    &FLAG
}

impl SetupError {
    pub fn is_interruption(&self) -> bool {
        self.0 == INTERRUPTED
    }
}

pub(super) struct Child {
    process: std::process::Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    log: File,
    scratch: TempDir,
    pub(super) cpu_seconds: f64,
    pub(super) subject_seconds: f64,
    pub(super) needs_restart: bool,
}

/// How a worker came not to answer.
pub(super) struct Death {
    /// `None` if it hung.
    pub(super) status: Option<ExitStatus>,
    pub(super) log: String,
    pub(super) activity: Activity<'static>,
    /// The case that was running, if the worker had given it other inputs.
    pub(super) other_inputs: Option<Case>,
}

pub(super) enum NoAnswer {
    Death(Box<Death>),
    Setup(SetupError),
}

impl From<io::Error> for NoAnswer {
    fn from(error: io::Error) -> Self {
        Self::Setup(error.into())
    }
}

impl Child {
    pub(super) fn start(
        settings: &Settings,
        setup: &Setup,
        chip: Option<&str>,
    ) -> Result<Self, SetupError> {
        let mut child = Self::spawn(setup.launcher(chip), subjects::other_build(settings)?)
            .map_err(|error| SetupError(format!("cannot start a worker process: {error}")))?;
        let mut open =
            Open { settings: settings.clone(), scratch: child.scratch.path().to_owned() };
        open.settings.gpu = chip.map(str::to_owned).or(open.settings.gpu);
        child.set_up(&open, settings)?;
        Ok(child)
    }

    pub(super) fn inspect(&mut self, settings: &Settings) -> Result<SubjectInfo, SetupError> {
        match self.set_up(&Request::Inspect, settings)? {
            Answer::Inspected(info) => Ok(info),
            _ => Err(SetupError("the worker answered out of turn".to_owned())),
        }
    }

    /// Asks what no sound subject dies of.
    fn set_up(
        &mut self,
        request: &impl Serialize,
        settings: &Settings,
    ) -> Result<Answer, SetupError> {
        self.ask(request, START_LIMIT).map_err(|error| match error {
            NoAnswer::Setup(error) => error,
            NoAnswer::Death(death) => {
                let ending = death.status.map_or("no answer".to_owned(), |s| s.to_string());
                let cause = format!("{ending} {}", death.log.lines().next().unwrap_or_default());
                SetupError(format!("{} did not start: {}", settings.subject, cause.trim()))
            }
        })
    }

    fn spawn(launcher: ToolCommand, other_build: Option<PathBuf>) -> io::Result<Self> {
        let scratch = tempfile::Builder::new().prefix("spvhunt-").tempdir()?;
        let log = File::options().create(true).append(true).open(scratch.path().join(LOG_FILE))?;
        File::create(scratch.path().join(ACTIVITY_FILE))?;
        // These paths still lead to the running program after a rebuild has replaced its file.
        let program = format!("/proc/{}/exe", std::process::id());
        let first = other_build.or(launcher.words.first().map(PathBuf::from));
        let mut command = Command::new(first.unwrap_or("/proc/self/exe".into()));
        match launcher.words.split_first() {
            Some((_, options)) => command.args(options).args(["--argv0", "spvhunt", &program]),
            None => command.arg0("spvhunt"),
        };
        let mut process = command
            .arg(WORKER_ARGUMENT)
            .envs(launcher.environment)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.try_clone()?)
            // Its own group keeps Ctrl-C from looking like a crash.
            .process_group(0)
            .spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (requests, replies) = pipes.ok_or_else(|| io::Error::other("no pipes"))?;
        let replies = BufReader::new(replies);
        Ok(Self {
            process,
            requests,
            replies,
            log,
            scratch,
            cpu_seconds: 0.0,
            subject_seconds: 0.0,
            needs_restart: false,
        })
    }

    pub(super) fn ask(
        &mut self,
        request: &impl Serialize,
        limit: Duration,
    ) -> Result<Answer, NoAnswer> {
        if self.log.metadata()?.len() > 0 {
            self.log.set_len(0)?;
        }
        let hung = send(&mut self.requests, request).is_ok() && !self.await_reply(limit)?;
        if !hung && let Ok(reply) = receive::<Reply>(&mut self.replies) {
            (self.cpu_seconds, self.needs_restart) = (reply.cpu_seconds, reply.needs_restart);
            self.subject_seconds = reply.subject_seconds;
            return reply.answer.map_err(NoAnswer::Setup);
        }
        if hung {
            self.cpu_seconds += limit.as_secs_f64();
            self.kill();
        }
        let status = self.process.wait()?;
        let record = fs::read(self.scratch.path().join(ACTIVITY_FILE))?;
        let (activity, other_inputs) = Activity::read(&record);
        Err(NoAnswer::Death(Box::new(Death {
            status: (!hung).then_some(status),
            log: tool::read_log(&self.scratch.path().join(LOG_FILE))?,
            activity,
            other_inputs,
        })))
    }

    /// False for a hang. Time spent waiting for a core does not count.
    fn await_reply(&self, limit: Duration) -> io::Result<bool> {
        let interval = (limit / LOOKS).min(Duration::from_secs(1));
        let timeout = Timespec::try_from(interval).map_err(io::Error::other)?;
        let (mut asleep, asked) = (Duration::ZERO, Instant::now());
        loop {
            match poll(&mut [PollFd::new(self.replies.get_ref(), PollFlags::IN)], Some(&timeout)) {
                Ok(0) => {}
                Ok(_) => return Ok(true),
                Err(rustix::io::Errno::INTR) => continue,
                Err(error) => return Err(error.into()),
            }
            if interruption().load(Ordering::Relaxed) && asked.elapsed() >= GRACE {
                return Err(io::Error::other(INTERRUPTED));
            }
            let usage = processes::usage(Pid::from_child(&self.process));
            asleep += if usage.asleep { interval } else { Duration::ZERO };
            if usage.cpu_seconds - self.cpu_seconds + asleep.as_secs_f64() > limit.as_secs_f64() {
                return Ok(false);
            }
        }
    }

    fn kill(&mut self) {
        let pid = Pid::from_child(&self.process);
        if let Ok(None) = self.process.try_wait() {
            processes::kill_descendants(pid);
        }
        // The group is gone already if the worker died with no children.
        let _ = kill_process_group(pid, Signal::KILL);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        // It only fails if the worker has been reaped.
        let _ = self.process.wait();
    }
}
