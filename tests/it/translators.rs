//! spirv-opt and SPIRV-Cross. Wrappers put in the bugs, so that any release will do.

use crate::support::Sandbox;
use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

const CASE: &str = "frexp-dvec4.spvasm";

/// A subject `KIND-mine` whose program is `script`.
fn wrapping(kind: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("wrapper", format!("#!/bin/sh\n{script}\n"));
    set_permissions(sandbox.path("wrapper"), Permissions::from_mode(0o755)).unwrap();
    sandbox.write(
        "spvhunt.toml",
        format!("[subject.{kind}-mine]\nkind = '{kind}'\nprogram = './wrapper'"),
    );
    sandbox
}

#[test]
fn sound_translations_pass_with_their_outputs_compared() {
    let command = format!("check {CASE} --subject spirv-opt --subject spirv-cross --json");
    for line in Sandbox::new().expect(0, &command).json_lines() {
        assert!(line["verdict"] == "pass" && line["compared"].as_u64() > Some(0), "{line}");
    }
}

#[test]
fn the_report_names_the_guilty_pass_and_the_fewest_flags() {
    let script = r#"case " $* " in *" -O "* | *--ccp*--vector-dce*) kill -SEGV $$ ;; esac
        exec spirv-opt "$@""#;
    let sandbox = wrapping("spirv-opt", script);
    sandbox.expect(0, &format!("triage {CASE} --subject spirv-opt-mine --out hunt"));
    let [(folder, finding)] = &sandbox.findings("hunt")[..] else { panic!("expected one finding") };
    assert!(finding["signature"].as_str().unwrap().contains("vector-dce"), "{finding}");
    let report = sandbox.read(&format!("{folder}/report.md"));
    assert!(report.contains(" --ccp --vector-dce reduced.spv"), "{report}");
    let report_command = report.lines().find(|line| line.contains("--vector-dce reduced.spv"));
    assert_eq!(report_command.unwrap().matches(" --").count(), 3, "{report}");
}

#[test]
fn a_stricter_validator_in_spirv_opt_is_no_finding() {
    let script = r#"case $1 in --help | --version) exec spirv-opt "$1" ;; esac
        echo "error: line 3: a new rule"; exit 1"#;
    let ran =
        wrapping("spirv-opt", script).expect(0, &format!("check {CASE} --subject spirv-opt-mine"));
    assert!(ran.stdout.contains("inconclusive"), "{}", ran.stdout);
}

#[test]
fn spirv_cross_is_judged_by_its_glsl_and_its_words() {
    let edit = |sed| format!("spirv-cross \"$@\" && sed -i '{sed}' output.*");
    let throw = |text| format!("echo 'SPIRV-Cross threw an exception: {text}'; exit 1");
    for (script, status, expected) in [
        (edit("s/frexp(/frexp(2.0lf * /"), 1, "wrong-result"),
        (edit("s/frexp(/frxp(/"), 1, "invalid-output"),
        (throw("Invalid ID."), 1, "rejected"),
        (throw("Doubles are not supported."), 0, "unsupported"),
    ] {
        let script = format!("[ \"$1\" = --revision ] && exec echo 1\n{script}");
        let command = format!("check {CASE} --subject spirv-cross-mine --variant glsl");
        let ran = wrapping("spirv-cross", &script).expect(status, &command);
        assert!(ran.stdout.contains(expected), "{script}\n{}", ran.stdout);
    }
}
