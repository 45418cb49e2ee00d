//! This process and its descendants: their CPU time, their memory and their ends.

#[allow(unsafe_code)]
mod ffi;

pub(crate) use ffi::{
    STACK_OVERFLOW, abort_when_out_of_memory, peak_memory_mib, print_stack_on_crash,
};

use procfs::process::{Process, Stat, all_processes};
use rustix::process::{Pid, Signal, kill_process};
use rustix::time::{ClockId, Timespec, clock_gettime};
use std::sync::atomic::{AtomicBool, Ordering};

static IS_WORKER: AtomicBool = AtomicBool::new(false);

pub(crate) fn become_worker() {
    IS_WORKER.store(true, Ordering::Relaxed);
}

pub(crate) fn is_worker() -> bool {
    IS_WORKER.load(Ordering::Relaxed)
}

/// `root` first, then all that descend from it. Any of them may end during the scan.
fn family(root: Pid) -> Vec<Stat> {
    let all = all_processes().into_iter().flatten().flat_map(|process| process?.stat());
    let (mut family, mut others): (Vec<_>, Vec<_>) =
        all.partition(|process| process.pid == root.as_raw_nonzero().get());
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|process| process.pid) {
        family.extend(others.extract_if(.., |process| process.ppid == parent));
        next += 1;
    }
    family
}

pub(crate) struct Usage {
    pub(crate) cpu_seconds: f64,
    /// No thread of any of the processes wants a core.
    pub(crate) asleep: bool,
}

/// The usage of a process and its descendants.
pub(crate) fn usage(root: Pid) -> Usage {
    let family = family(root);
    let ticks = family.iter().map(|p| (p.utime + p.stime) as i64 + p.cutime + p.cstime);
    let threads = family.iter().flat_map(|process| Process::new(process.pid)?.tasks()).flatten();
    Usage {
        cpu_seconds: ticks.sum::<i64>() as f64 / procfs::ticks_per_second() as f64,
        asleep: !threads.flat_map(|thread| thread?.stat()).any(|t| matches!(t.state, 'R' | 'D')),
    }
}

/// Kills all that descend from `root`, even those that left its process group.
pub(crate) fn kill_descendants(root: Pid) {
    for pid in family(root).iter().skip(1).filter_map(|process| Pid::from_raw(process.pid)) {
        // It may have ended by itself since the scan.
        let _ = kill_process(pid, Signal::KILL);
    }
}

/// The CPU time of this process and of the children that it has waited for.
pub(crate) fn own_cpu_seconds() -> f64 {
    seconds(clock_gettime(ClockId::ProcessCPUTime)) + ffi::children_cpu_seconds()
}

pub(crate) fn seconds(time: Timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
