//! What a finding's folder holds, and what can be done with it.

use crate::support::{Ran, Sandbox, copy_files};
use std::process::Command;

const FAULT: &str = "--subject compiler --inject interface-type-on-non-struct";

fn with_one_finding() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.expect(0, &format!("triage patch-vertices.spvasm {FAULT} --out hunt"));
    let [(folder, _)] = &sandbox.findings("hunt")[..] else { panic!("expected one finding") };
    (sandbox, folder.clone())
}

#[test]
fn a_real_naga_bug_is_reduced_and_reported() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "triage frexp-dvec4.spvasm --subject naga --out hunt");
    let findings = sandbox.findings("hunt");
    let (folder, finding) =
        findings.iter().find(|(_, finding)| finding["kind"] == "rejected").unwrap();
    assert!(finding["signature"].as_str().unwrap().contains("MissingSpecialType"), "{finding}");
    assert!(finding["reduced_instructions"].as_u64() <= Some(30), "{finding}");
    let report = sandbox.read(&format!("{folder}/report.md"));
    assert!(
        report.contains("FrexpStruct") && report.contains("\nnaga ") && report.contains("naga 31"),
        "{report}"
    );
}

#[test]
fn the_script_fails_from_a_copy_elsewhere() {
    let (sandbox, folder) = with_one_finding();
    let copy = sandbox.path("other $(place)");
    copy_files(&sandbox.path(&folder), &copy);
    let signature = sandbox.json(&format!("{folder}/finding.json"))["signature"].clone();
    std::fs::remove_dir_all(sandbox.path("hunt")).unwrap();
    let ran = Ran::of(Command::new("sh").arg(copy.join("reproduce.sh")).current_dir("/"));
    assert_eq!(ran.status, 1, "{}", ran.stderr);
    assert!(ran.stdout.contains(signature.as_str().unwrap()), "{}", ran.stdout);
}

#[test]
fn checking_again_tells_fixed_from_failing_changed_and_untested() {
    let (sandbox, folder) = with_one_finding();
    sandbox.write("spvhunt.toml", "[subject.broken]\ncommand = ['false', '{input}']\n");
    for (options, status, check_exit, bisect_exit) in [
        (FAULT, "still failing", 1, 1),
        ("", "fixed", 0, 0),
        ("--subject broken", "changed", 1, 125),
        ("--subject naga", "untested", 0, 125),
        ("--subject reference", "untested", 0, 125),
    ] {
        let lines =
            sandbox.expect(check_exit, &format!("check hunt --json {options}")).json_lines();
        assert_eq!(lines[0]["status"], status);
        sandbox.expect(bisect_exit, &format!("check --bisect {folder} {options}"));
    }
    sandbox.expect(125, "check --bisect absent");
    let both = "--subject broken --subject naga";
    let lines = sandbox.expect(1, &format!("check hunt --json {both}")).json_lines();
    assert_eq!([&lines[0]["status"], &lines[1]["status"]], ["changed", "untested"]);
    sandbox.expect(2, &format!("check --bisect {folder} {both}"));
    sandbox.expect(2, "check hunt --variant spv");
    sandbox.expect(2, "check hunt --specialise 0=1");
}

#[test]
fn undefined_behaviour_is_no_pass_but_does_not_hide_a_fixed_crash() {
    let (sandbox, folder) = with_one_finding();
    let module = sandbox
        .read("unroll-phi-in-body.spvasm")
        .replace("OpIAdd %u32 %i %k1", "OpUDiv %u32 %i %k0");
    sandbox.write("divides.spvasm", module);
    let case = spvhunt_case::Case::load(&sandbox.path("divides.spvasm")).unwrap();
    case.save(&sandbox.path(&folder).join("reduced.spv")).unwrap();
    let line = &sandbox.expect(0, "check hunt --json").json_lines()[0];
    assert!(
        line["status"] == "fixed" && (line["verdict"] == "inconclusive" || !cfg!(feature = "llvm")),
        "{line}"
    );
}

#[test]
fn only_new_findings_fail_a_run() {
    let (sandbox, folder) = with_one_finding();
    let signature = &sandbox.json(&format!("{folder}/finding.json"))["signature"];
    sandbox.write(
        "known.toml",
        format!("format = 1\n[[finding]]\nsignature = {signature}\nnote = 'ours'\n"),
    );
    sandbox.expect(1, "fuzz --subject compiler --cases 1 --seed 1 --fail-on-findings");
    assert!(sandbox.read("hunt/junit.xml").contains("<failure"));
    sandbox.expect(0, "fuzz --subject compiler --cases 1 --fail-on-findings --known known.toml");
    assert!(sandbox.read("hunt/junit.xml").contains(r#"<skipped message="known: ours"/>"#));
}

#[test]
fn hostile_names_stay_text() {
    let sandbox = Sandbox::new();
    let name = "x'`touch hit`$(touch hit)<script>alert(1)<\\/script>```";
    let module =
        sandbox.read("unroll-phi-in-body.spvasm").replace("\"main\"", &format!("\"{name}\""));
    sandbox.write("named.spvasm", module);
    // It fails, printing the name, only while the name is there, so the reducer must keep it.
    sandbox.write("tool.sh", "! grep -ao \"x'.*\\`\\`\\`\" \"$1\"\n");
    let tool = sandbox.path("tool.sh");
    let config = format!("[subject.tool]\ncommand = ['sh', {tool:?}, '{{input}}']\n");
    sandbox.write("a`touch hit`.toml", config);
    sandbox.expect(0, "triage named.spvasm --subject tool --config 'a`touch hit`.toml' --out hunt");
    let folder = &sandbox.findings("hunt")[0].0;

    for page in ["hunt/index.html", "hunt/junit.xml"].map(|page| sandbox.read(page)) {
        assert!(page.contains("&lt;script&gt;alert") && !page.contains("<script>alert"), "{page}");
    }
    let report = sandbox.read(&format!("{folder}/report.md"));
    assert!(
        !report.lines().next().unwrap().contains('<') && report.contains("````text"),
        "{report}"
    );
    assert_eq!(
        Ran::of(Command::new("sh").arg(sandbox.path(folder).join("reproduce.sh"))).status,
        1
    );
    assert!(!sandbox.path(folder).join("hit").exists() && !sandbox.path("hit").exists());
}

#[cfg(feature = "llvm")]
#[test]
fn a_globalisel_failure_gets_a_lit_test() {
    let sandbox = Sandbox::new();
    sandbox.write("clamp.spvasm", include_str!("../modules/unselected-clamp.spvasm"));
    sandbox.expect(0, "triage clamp.spvasm --subject llc --gpu gfx1153 --out hunt");
    let test = sandbox.read(&format!("{}/lit-test.ll", sandbox.findings("hunt")[0].0));
    let run = test.lines().find(|line| line.starts_with("; RUN: ")).unwrap();
    assert!(run.contains("-global-isel") && run.contains("-mcpu=gfx1153"), "{test}");
}

#[test]
fn a_worker_that_dies_while_it_explains_is_in_the_report() {
    let sandbox = Sandbox::new();
    // Only the search for the culprit spells out all the passes of -O.
    let script = r#"#!/bin/sh
        [ $# -gt 30 ] && kill -ABRT $PPID
        [ "$2" = -O ] && grep -q GLSL.std "$3" && echo "error: no" && exit 1
        exec spirv-opt "$@""#;
    sandbox.write("opt", script);
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(sandbox.path("opt"), executable).unwrap();
    sandbox.write("spvhunt.toml", "[subject.spirv-opt]\nprogram = './opt'");
    sandbox.expect(0, "triage frexp-dvec4.spvasm --subject spirv-opt --out hunt");
    let report = sandbox.read(&format!("{}/report.md", sandbox.findings("hunt")[0].0));
    assert!(report.contains("the worker died while this report was made: SIGABRT"), "{report}");
}

#[test]
fn the_old_worker_reduces_only_if_it_agrees_with_a_fresh_one() {
    // The tool's parent is the worker. In the second run, the first worker fails only once.
    for (forgets, is_kept) in [("false", true), ("[ $(head -n 1 workers) = $PPID ]", false)] {
        let sandbox = Sandbox::new();
        let script = format!(
            "[ -e workers ] && {forgets} && exit 0
             echo $PPID >>workers
             ! grep -q GLSL.std \"$1\""
        );
        sandbox.script("tool", &script);
        sandbox.write("spvhunt.toml", "[subject.tool]\ncommand = ['./tool', '{input}']");
        sandbox.expect(0, "triage frexp-dvec4.spvasm --subject tool --out hunt");
        let finding = sandbox.findings("hunt").remove(0).1;
        assert!(finding["fully_reduced"] == true && finding["flaky"] == false, "{finding}");
        let log = sandbox.read("workers");
        let mut workers: Vec<_> = log.lines().collect();
        workers.dedup();
        assert_eq!(workers[0] == workers[2], is_kept, "{workers:?}");
    }
}
