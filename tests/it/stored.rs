//! What earlier releases stored still opens. The folders in `tests/stored` never change.

use crate::support::{Sandbox, copy_files};
use std::path::Path;

const FAULT: &str = "--subject compiler --inject interface-type-on-non-struct";

fn with_folder(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name);
    copy_files(&stored, &sandbox.path("hunt"));
    sandbox
}

#[test]
fn a_folder_of_format_1_is_checked_and_resumed() {
    let sandbox = with_folder("format-1");
    let listing = sandbox.expect(0, "report hunt").stdout;
    assert!(
        listing.contains("compiler: 40 cases")
            && listing.contains("waiting for triage: 1 failure;"),
        "{listing}"
    );
    let (folder, before) = &sandbox.findings("hunt")[0];
    sandbox.expect(1, &format!("check {folder}/original.spv {FAULT}"));
    sandbox.expect(0, &format!("fuzz {FAULT} --cases 2"));
    assert_eq!(sandbox.json("hunt/summary.json")["cases"], 42);
    assert!(sandbox.findings("hunt")[0].1["count"].as_u64() > before["count"].as_u64());
    assert!(!sandbox.expect(0, "report hunt").stdout.contains("wait"));
}

#[test]
fn a_waiting_failure_counts_once_whoever_takes_it_up() {
    let sandbox = with_folder("format-1");
    let count = |folder| sandbox.findings(folder)[0].1["count"].as_u64().unwrap();
    let total = count("hunt") + 1;
    for step in ["triage hunt --out merged", &format!("fuzz {FAULT} --cases 0"), "report hunt"] {
        sandbox.expect(0, step);
        assert!(!sandbox.expect(0, "triage hunt --out merged").stdout.contains("wait"));
        assert_eq!(count("merged"), total, "after {step}");
    }
    assert_eq!(count("hunt"), total);
}

/// The stored folder, as if its finding's reduction had been cut short.
fn with_unfinished_finding() -> Sandbox {
    let sandbox = with_folder("format-1");
    let (folder, mut finding) = sandbox.findings("hunt").remove(0);
    (finding["fully_reduced"], finding["reduced_instructions"]) = (false.into(), 99.into());
    sandbox.write(&format!("{folder}/finding.json"), finding.to_string());
    let file = "hunt/pending/0000000000000000.json";
    let mut rest = sandbox.json(file);
    (rest["progress"], rest["is_reported"]) = (rest["case"].clone(), true.into());
    sandbox.write(file, rest.to_string());
    sandbox
}

#[cfg(feature = "llvm")]
#[test]
fn a_merge_finishes_a_reported_reduction_once_and_does_not_count_it() {
    let sandbox = with_unfinished_finding();
    let before = sandbox.findings("hunt").remove(0).1;
    sandbox.expect(0, "triage hunt --out merged");
    let (folder, after) = sandbox.findings("merged").remove(0);
    assert_eq!(after["fully_reduced"], true);
    for field in ["count", "found_after_seconds"] {
        assert_eq!(after[field], before[field]);
    }
    sandbox.write(&format!("{folder}/report.md"), "edited");
    assert!(!sandbox.expect(0, "triage hunt --out merged").stdout.contains("wait"));
    assert_eq!(sandbox.read(&format!("{folder}/report.md")), "edited");
    assert_eq!(sandbox.findings("merged"), [(folder, after)]);
}

#[test]
fn a_merge_keeps_the_finished_reduction_in_either_order() {
    let sandbox = with_unfinished_finding();
    copy_files(&with_folder("format-1").path("hunt/findings"), &sandbox.path("finished"));
    for (paths, out) in [("hunt finished", "a"), ("finished hunt", "b")] {
        sandbox.expect(0, &format!("triage {paths} --out {out}"));
        let finding = sandbox.findings(out).remove(0).1;
        assert_eq!(finding["fully_reduced"], true);
        assert_eq!(finding["original_instructions"], 481);
        assert_eq!(finding["count"], 8);
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let sandbox = with_folder("format-1");
    let file = format!("{}/finding.json", sandbox.findings("hunt")[0].0);
    sandbox.write(&file, sandbox.read(&file).replace("\"format\": 1", "\"format\": 99"));
    let refusal = sandbox.expect(2, "report hunt").stderr;
    assert!(refusal.contains("finding.json") && refusal.contains("newer spvhunt"), "{refusal}");
}

#[test]
fn known_bugs_of_format_2_still_tell_their_failures() {
    let sandbox = with_folder("format-2");
    let case = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/regressions/naga-signedness-from-type");
    let check = format!("check '{case}.spvasm' --subject naga --no-known --known hunt/known.toml");
    let said = sandbox.expect(1, &check).stdout;
    assert!(said.contains("[known] ours-signedness"), "{said}");
}
