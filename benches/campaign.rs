//! A campaign's speed on each subject: cases a second, what a second job brings, the share of its
//! CPU time that is spent in the subject and its validator, and the share of its jobs' time in triage.
//!
//! `cargo bench --bench campaign [-- SUBJECT...]`

mod support;

use rustix::process::{Pid, Signal, kill_process};
use spvhunt_triage::{Tally, read_json};
use std::path::Path;
use std::time::Duration;

const SUBJECTS: [&str; 8] =
    ["naga", "compiler", "spirv-opt", "spirv-cross", "llc", "lavapipe", "radv", "radv-llvm"];
const RUN_LENGTH: Duration = Duration::from_secs(30);

/// What one run adds to a campaign.
struct Run {
    /// Triage comes in lumps, so it is left out of this and shown on its own.
    cases_a_second: f64,
    job_seconds: f64,
    triage_seconds: f64,
    cpu_seconds: f64,
    subject_seconds: f64,
}

/// Resumes the campaign in `folder`. A signal ends it, so that no job idles while reports finish.
fn run(folder: &Path, subject: &str, jobs: u8) -> Option<Run> {
    let summary = || read_json::<Tally>(&folder.join("summary.json")).unwrap_or_default();
    let mut before = summary();
    let options = ["--subject", subject, "--jobs", &jobs.to_string()];
    let mut campaign = support::fuzz(folder).args(options).spawn().ok()?;
    std::thread::sleep(RUN_LENGTH);
    kill_process(Pid::from_child(&campaign), Signal::TERM).ok()?;
    campaign.wait().ok().filter(|status| status.success())?;
    let mut after = summary();
    let job_seconds = (after.seconds - before.seconds) * f64::from(jobs);
    let cpu_seconds = after.cpu_seconds - before.cpu_seconds;
    let (before, after) = (before.subject(subject), after.subject(subject));
    let triage_seconds = after.triage_seconds - before.triage_seconds;
    let cases = (after.cases - before.cases) as f64;
    Some(Run {
        cases_a_second: cases * f64::from(jobs) / (job_seconds - triage_seconds),
        job_seconds,
        triage_seconds,
        cpu_seconds,
        subject_seconds: after.cpu_seconds - before.cpu_seconds,
    })
}

/// Both runs start afresh with one seed, so that they meet much the same cases.
fn measure(subject: &str) -> Option<String> {
    let fresh = |jobs| run(tempfile::tempdir().ok()?.path(), subject, jobs);
    let (one, two) = (fresh(1)?, fresh(2)?);
    Some(format!(
        "{:7.0} {:7.0} {:6.2} {:9.0}% {:8.0}%",
        one.cases_a_second,
        two.cases_a_second,
        two.cases_a_second / one.cases_a_second,
        100.0 * two.subject_seconds / two.cpu_seconds,
        100.0 * two.triage_seconds / two.job_seconds,
    ))
}

fn main() {
    let mut subjects = support::arguments();
    if subjects.is_empty() {
        subjects = SUBJECTS.map(str::to_owned).into();
    }
    println!("cases/s        1 job  2 jobs  ratio in subject in triage");
    for subject in subjects {
        println!("{subject:12} {}", measure(&subject).unwrap_or("did not run".to_owned()));
    }
}
