//! The fault benchmark: how long a campaign takes to find each fault, and how well it is triaged.
//!
//! `cargo bench --bench faults [-- FAULT...]`

mod support;

use rustix::process::{Pid, Signal, kill_process};
use spvhunt_compiler::Fault;
use spvhunt_triage::{Finding, finding_folders};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const SEARCH_LIMIT: Duration = Duration::from_secs(60);
/// The campaign goes on for this long after its first finding, so that duplicates can show.
const AFTERMATH: Duration = Duration::from_secs(4);

/// A campaign also meets real bugs of LLVM, whose cases fail without the fault too.
fn needs_the_fault(finding: &Path) -> bool {
    let variant = Finding::load(finding).expect("a whole finding").failure.variant;
    let mut check = Command::new(support::SPVHUNT);
    check.args(["check", "--subject", "compiler", "--no-known"]).arg(finding.join("reduced.spv"));
    check.args((!variant.is_empty()).then(|| format!("--variant={variant}")));
    check.output().expect("spvhunt runs").status.success()
}

/// `judged` remembers which findings need the fault.
fn findings(folder: &Path, judged: &mut BTreeMap<PathBuf, bool>) -> Vec<Finding> {
    let mut folders = finding_folders(folder).expect("a readable folder").unwrap_or_default();
    folders.retain(|path| *judged.entry(path.clone()).or_insert_with(|| needs_the_fault(path)));
    folders.iter().map(|path| Finding::load(path).expect("a whole finding")).collect()
}

fn hunt(fault: Fault) -> Vec<Finding> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let limit = SEARCH_LIMIT.as_secs().to_string();
    let options = ["--subject", "compiler", "--inject", fault.name(), "--time", &limit];
    let mut campaign = support::fuzz(support::SPVHUNT.as_ref(), folder.path())
        .args(options)
        .spawn()
        .expect("spvhunt runs");
    let mut first_seen: Option<Instant> = None;
    let mut judged = BTreeMap::new();
    while campaign.try_wait().expect("a child").is_none() {
        std::thread::sleep(Duration::from_millis(100));
        first_seen = first_seen
            .or_else(|| (!findings(folder.path(), &mut judged).is_empty()).then(Instant::now));
        if first_seen.is_some_and(|seen| seen.elapsed() > AFTERMATH) {
            kill_process(Pid::from_child(&campaign), Signal::TERM).expect("a child");
        }
    }
    campaign.wait().expect("a child");
    let mut found = findings(folder.path(), &mut judged);
    found.sort_by(|a, b| a.found_after_seconds.total_cmp(&b.found_after_seconds));
    found
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|each| each != "--bench").collect();
    let faults =
        Fault::ALL.iter().filter(|f| chosen.is_empty() || chosen.iter().any(|c| c == f.name()));
    let results: Vec<_> = faults.map(|&fault| (fault, report(fault, hunt(fault)))).collect();

    let found: Vec<_> = results.iter().filter(|(_, findings)| !findings.is_empty()).collect();
    let mut faults_by_signature: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (fault, findings) in &found {
        for finding in findings {
            faults_by_signature.entry(&finding.signature).or_default().push(fault.name());
        }
    }
    let in_passes: Vec<_> = found
        .iter()
        .filter(|(f, _)| !matches!(f.site(), "frontend" | "backend" | Fault::MACHINE_CODE))
        .collect();
    let blamed_rightly = in_passes.iter().filter(|(fault, findings)| {
        findings[0].culprit.as_deref().and_then(|culprit| culprit.split(' ').next())
            == Some(fault.site())
    });
    let count: usize = found.iter().map(|(_, findings)| findings.len()).sum();
    println!("found {} of {} faults within {SEARCH_LIMIT:?}", found.len(), results.len());
    println!("{:.2} findings for each fault found", count as f64 / found.len() as f64);
    println!(
        "the culprit is right for {} of {} faults in passes",
        blamed_rightly.count(),
        in_passes.len()
    );
    faults_by_signature.retain(|_, faults| faults.len() > 1);
    println!("findings that faults share: {faults_by_signature:#?}");
}

fn report(fault: Fault, findings: Vec<Finding>) -> Vec<Finding> {
    match findings.first() {
        Some(first) => {
            println!("{fault:36} {:5.1} s  (in {})", first.found_after_seconds, fault.site())
        }
        None => println!("{fault:36} not found"),
    }
    for finding in &findings {
        println!("    {:3} instructions  {}", finding.reduced_instructions, finding.signature);
    }
    findings
}
