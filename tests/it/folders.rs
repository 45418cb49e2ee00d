//! A findings folder beside its user's own files.

use crate::support::Sandbox;
use std::fs;

const BROKEN: &str = "[subject.broken]\ncommand = ['./tool', '{input}']\n";

#[test]
fn a_folder_that_is_no_campaign_keeps_its_files() {
    let sandbox = Sandbox::new();
    for name in ["index.html", "summary.json"] {
        fs::create_dir_all(sandbox.path(&format!("{name}.d/findings"))).unwrap();
        sandbox.write(&format!("{name}.d/{name}"), "{}");
        for command in ["fuzz --subject reference --cases 1", "triage frexp-dvec4.spvasm"] {
            let refusal = sandbox.expect(2, &format!("{command} --out {name}.d")).stderr;
            assert!(refusal.contains(&format!("its {name} would be overwritten")), "{refusal}");
        }
        assert_eq!(sandbox.read(&format!("{name}.d/{name}")), "{}");
    }
}

#[test]
fn a_campaign_outlives_a_deleted_finding_and_a_users_own_folder() {
    let sandbox = Sandbox::new();
    // The first run after a finding is stored deletes it.
    let script = "if ls hunt/findings/*/finding.json >/dev/null 2>&1 && mkdir hunt/findings/mine 2>/dev/null
        then rm -r hunt/findings/broken-*; touch hunt/pending/notes.txt; fi; echo 'error: no'; exit 1";
    sandbox.script("tool", script);
    sandbox.write("spvhunt.toml", BROKEN);
    for _ in 0..2 {
        sandbox.expect(0, "fuzz --subject broken --cases 12 --seed 1 -j 1");
    }
    assert!(sandbox.path("hunt/findings/mine").is_dir());
    assert!(sandbox.expect(0, "report hunt").stdout.contains("1 finding, 1 of them"));
}

#[test]
fn cases_that_run_again_after_a_kill_count_once() {
    let sandbox = Sandbox::new();
    sandbox.script("tool", "echo 'error: no'; exit 1");
    sandbox.write("spvhunt.toml", BROKEN);
    let fuzz =
        |cases| sandbox.expect(0, &format!("fuzz --subject broken --cases {cases} --seed 1 -j 1"));
    fuzz(0);
    // A kill leaves the last saved position, beside the findings that were stored since.
    let saved = sandbox.read("hunt/state.json");
    fuzz(1);
    sandbox.write("hunt/state.json", saved);
    fuzz(8);
    assert_eq!(sandbox.findings("hunt")[0].1["count"], 8);
}

#[test]
fn a_dangling_link_does_not_stop_the_other_files() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("nowhere", sandbox.path("a-link.spv")).unwrap();
    let ran = sandbox.expect(2, "check . --subject reference");
    assert!(ran.stderr.contains("a-link.spv"), "{}", ran.stderr);
    assert!(ran.stdout.contains("frexp-dvec4.spvasm: reference: pass"), "{}", ran.stdout);
}
