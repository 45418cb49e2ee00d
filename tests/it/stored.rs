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
        listing.contains("compiler: 40 cases") && listing.contains("1 failures wait"),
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
fn a_newer_format_is_refused_by_name() {
    let sandbox = with_folder("format-1");
    let file = format!("{}/finding.json", sandbox.findings("hunt")[0].0);
    sandbox.write(&file, sandbox.read(&file).replace("\"format\": 1", "\"format\": 99"));
    let refusal = sandbox.expect(2, "report hunt").stderr;
    assert!(refusal.contains("finding.json") && refusal.contains("newer spvhunt"), "{refusal}");
}
