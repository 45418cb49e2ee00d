//! The CPU time and the descendants of processes, from `/proc`.

use rustix::process::{Pid, Signal, kill_process};
use rustix::time::{ClockId, Timespec, clock_gettime};
use std::fs;
use std::path::Path;

/// The fields of `/proc/PID/stat` that matter here.
struct Status {
    pid: i32,
    parent: i32,
    /// Running, or waiting for a core or the disk.
    busy: bool,
    /// Its own, and that of the children that it has waited for.
    ticks: u64,
}

fn status(folder: &Path) -> Option<Status> {
    let stat = fs::read_to_string(folder.join("stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    Some(Status {
        pid: stat.split(' ').next()?.parse().ok()?,
        parent: fields.get(1)?.parse().ok()?,
        busy: matches!(fields[0], "R" | "D"),
        ticks: fields.get(11..15)?.iter().filter_map(|ticks| ticks.parse::<u64>().ok()).sum(),
    })
}

fn statuses(folder: &str) -> impl Iterator<Item = Status> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let numbered = entries.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
    numbered.filter_map(|entry| status(&entry.path()))
}

/// `root` first, then all that descend from it.
fn family(root: Pid) -> Vec<Status> {
    let (mut family, mut others): (Vec<_>, Vec<_>) =
        statuses("/proc").partition(|process| process.pid == root.as_raw_nonzero().get());
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|process| process.pid) {
        family.extend(others.extract_if(.., |process| process.parent == parent));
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
    let ticks: u64 = family.iter().map(|process| process.ticks).sum();
    let mut threads = family.iter().flat_map(|p| statuses(&format!("/proc/{}/task", p.pid)));
    Usage {
        cpu_seconds: ticks as f64 / rustix::param::clock_ticks_per_second() as f64,
        asleep: !threads.any(|thread| thread.busy),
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
    seconds(clock_gettime(ClockId::ProcessCPUTime)) + crate::worker::children_cpu_seconds()
}

pub(crate) fn seconds(time: Timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
