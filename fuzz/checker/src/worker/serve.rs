//! The worker's side: set limits, then answer requests until the parent goes.

use super::ACTIVITY_FILE;
use super::protocol::{Answer, Open, Reply, Request, receive, send};
use crate::{InProcess, SetupError, processes, subject_clock};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self, Resource, Rlimit, Signal};
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::path::PathBuf;

/// Output past this is a flood, and the kernel ends the writer.
const MAX_FILE_BYTES: u64 = 64 << 20;
const CASES_PER_LIFE: u32 = 5000;

/// Runs this process as a worker.
pub fn serve() -> io::Result<()> {
    processes::become_worker();
    // A subject may read or print, so the protocol moves off the standard streams.
    let requests = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    let lifeline = requests.try_clone()?;
    let mut requests = BufReader::new(requests);

    let Open { settings, scratch } = receive(&mut requests)?;
    let memory_mib = settings.memory_mib;
    let folder = scratch.clone();
    // Before the limit on memory, which may leave no room for a thread.
    let watcher = std::thread::spawn(move || end_with_parent(&lifeline, folder));
    confine(memory_mib)?;
    let activity = File::create(scratch.join(ACTIVITY_FILE))?;
    let mut reply = |answer, served| {
        let needs_restart =
            served >= CASES_PER_LIFE || processes::peak_memory_mib() > memory_mib / 2;
        let (cpu_seconds, subject_seconds) =
            (processes::own_cpu_seconds(), subject_clock::seconds());
        send(&mut replies, &Reply { answer, cpu_seconds, subject_seconds, needs_restart })
    };
    let mut converse = || -> io::Result<()> {
        let opened =
            InProcess::open_in(settings.clone(), scratch.clone(), activity.try_clone().ok());
        let mut checker = match opened {
            Ok(checker) => checker,
            Err(error) => return reply(Err(error), 0),
        };
        // After opening, since LLVM installs handlers of its own.
        processes::print_stack_on_crash();
        processes::abort_when_out_of_memory();
        reply(Ok(Answer::Opened), 0)?;
        (1..).try_for_each(|served| reply(answer(&mut checker, receive(&mut requests)?), served))
    };
    // A broken pipe means that the parent has gone, and then the watcher cleans up.
    let _ = converse();
    watcher.join().map_err(|_| io::Error::other("the watcher panicked"))
}

fn answer(checker: &mut InProcess, request: Request) -> Result<Answer, SetupError> {
    Ok(match request {
        Request::Inspect => Answer::Inspected(checker.inspect()?),
        Request::Check(case, scope, validity, tries) => {
            Answer::Checked(checker.check_with(&case, &scope, validity, tries)?, None)
        }
        Request::Observe(case) => {
            let (verdict, observed) = checker.observe(&case)?;
            Answer::Checked(verdict, observed)
        }
        Request::Culprit(case, failure) => Answer::Culprit(checker.culprit(&case, &failure)),
        Request::WithParent(parent, request) => {
            checker.lineage.parent = Some(parent.into_owned());
            let answer = answer(checker, *request);
            checker.lineage.parent = None;
            answer?
        }
        Request::Trace(case) => Answer::Traced(checker.trace(&case)?),
        Request::Explain(case, failure) => Answer::Explained(checker.explain(&case, &failure)?),
    })
}

fn confine(memory_mib: u64) -> io::Result<()> {
    let limits = [
        (Resource::Core, 0),
        (Resource::Fsize, MAX_FILE_BYTES),
        // Not the address space, of which drivers and sanitisers reserve far more than they use.
        (Resource::Data, memory_mib.saturating_mul(1 << 20)),
    ];
    for (resource, limit) in limits {
        let maximum = process::getrlimit(resource).maximum;
        let current = Some(maximum.map_or(limit, |maximum| maximum.min(limit)));
        process::setrlimit(resource, Rlimit { current, maximum })?;
    }
    // The core limit does not stop a dump into a handler such as systemd-coredump.
    process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

/// Waits for the parent's end of the pipe to close, even by `kill -9`, and leaves nothing behind.
fn end_with_parent(lifeline: &File, scratch: PathBuf) {
    while poll(&mut [PollFd::new(lifeline, PollFlags::empty())], None).is_err() {}
    processes::kill_descendants(process::getpid());
    // Nobody is left to tell of a failure.
    let _ = std::fs::remove_dir_all(scratch);
    let _ = process::kill_current_process_group(Signal::KILL);
}
