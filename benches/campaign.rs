//! A campaign's speed on each subject: cases a second, the share of its CPU time that is spent in
//! the subject and its validator, and what a second job brings.
//!
//! `cargo bench --bench campaign [-- SUBJECT...]`

mod support;

use spvhunt_triage::{Tally, read_json};
use std::path::Path;

const SUBJECTS: [&str; 6] = ["naga", "compiler", "spirv-opt", "spirv-cross", "lavapipe", "radv"];
/// The first findings are reduced in a run that is not measured, as in a campaign's first minutes.
const WARM_UP_SECONDS: &str = "15";
const MEASURED_SECONDS: &str = "15";

/// Resumes the campaign in `folder`, and gives its totals so far.
fn run(folder: &Path, subject: &str, jobs: &str, seconds: &str) -> Option<Tally> {
    let options = ["--subject", subject, "--jobs", jobs, "--time", seconds];
    support::fuzz(folder).args(options).status().ok().filter(|status| status.success())?;
    read_json(&folder.join("summary.json")).ok()
}

fn measure(subject: &str) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    let warm = run(folder.path(), subject, "2", WARM_UP_SECONDS)?;
    let one = run(folder.path(), subject, "1", MEASURED_SECONDS)?;
    let two = run(folder.path(), subject, "2", MEASURED_SECONDS)?;
    let rate =
        |from: &Tally, to: &Tally| (to.cases - from.cases) as f64 / (to.seconds - from.seconds);
    let inside = two.subjects[subject].cpu_seconds - warm.subjects[subject].cpu_seconds;
    let all = two.cpu_seconds - warm.cpu_seconds;
    let (single, double) = (rate(&warm, &one), rate(&one, &two));
    Some(format!("{single:9.0} {double:9.0} {:7.2} {:9.0}%", double / single, 100.0 * inside / all))
}

fn main() {
    let mut subjects = support::arguments();
    if subjects.is_empty() {
        subjects = SUBJECTS.map(str::to_owned).into();
    }
    println!("{:12} {:>9} {:>9} {:>7} {:>10}", "cases/s", "1 job", "2 jobs", "ratio", "in subject");
    for subject in subjects {
        println!("{subject:12} {}", measure(&subject).unwrap_or("did not run".to_owned()));
    }
}
