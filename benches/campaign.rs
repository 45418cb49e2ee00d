//! A new campaign's speed on each subject: cases a second by the clock, what a second job brings,
//! and the shares of its time that go to the subject and to triage.
//!
//! `cargo bench --bench campaign -- --help`

mod support;

use clap::Parser;
use rustix::process::{Pid, Signal, kill_process};
use spvhunt_triage::{Tally, read_json};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Parser)]
struct Arguments {
    #[arg(default_values = ["naga", "compiler", "spirv-opt", "spirv-cross", "llc", "lavapipe", "radv"])]
    subjects: Vec<String>,
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Another build of spvhunt, whose speed with two jobs is measured beside this one's
    #[arg(long, value_name = "PROGRAM")]
    beside: Option<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Run {
    cases_a_second: f64,
    /// Of the CPU time of spvhunt, its workers and their tools.
    in_subject: f64,
    /// Of the jobs' time.
    in_triage: f64,
}

/// A signal ends the campaign, so that no job idles while reports finish.
fn run(arguments: &Arguments, program: &Path, subject: &str, jobs: u8) -> Option<Run> {
    let folder = tempfile::tempdir().ok()?;
    let mut command = support::fuzz(program, folder.path());
    command.args(["--subject", subject, "--jobs", &jobs.to_string()]);
    command.args(arguments.config.iter().flat_map(|file| ["--config".as_ref(), file.as_os_str()]));
    let mut campaign = command.spawn().ok()?;
    std::thread::sleep(Duration::from_secs(arguments.seconds));
    kill_process(Pid::from_child(&campaign), Signal::TERM).ok()?;
    campaign.wait().ok().filter(|status| status.success())?;
    let all: Tally = read_json(&folder.path().join("summary.json")).ok()?;
    let own = all.subjects.get(subject)?;
    Some(Run {
        cases_a_second: own.cases as f64 / arguments.seconds as f64,
        in_subject: own.cpu_seconds / all.cpu_seconds,
        in_triage: own.triage_seconds / (all.seconds * f64::from(jobs)),
    })
}

/// All runs start afresh with one seed, so that they meet much the same cases.
fn measure(arguments: &Arguments, subject: &str) -> Option<String> {
    let own = Path::new(support::SPVHUNT);
    let (one, two) = (run(arguments, own, subject, 1)?, run(arguments, own, subject, 2)?);
    let mut row = format!(
        "{:7.1} {:7.1} {:6.2} {:9.0}% {:8.0}%",
        one.cases_a_second,
        two.cases_a_second,
        two.cases_a_second / one.cases_a_second,
        100.0 * two.in_subject,
        100.0 * two.in_triage,
    );
    if let Some(other) = arguments.beside.as_ref().and_then(|it| run(arguments, it, subject, 2)) {
        let ratio = two.cases_a_second / other.cases_a_second;
        row += &format!("  {ratio:.2} times the other's {:.1}", other.cases_a_second);
    }
    Some(row)
}

fn main() {
    let arguments = Arguments::parse();
    println!("cases/s        1 job  2 jobs  ratio in subject in triage");
    for subject in &arguments.subjects {
        let row = measure(&arguments, subject);
        println!("{subject:12} {}", row.unwrap_or("did not run".to_owned()));
    }
}
