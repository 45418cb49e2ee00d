//! The compiler is right on the founding bugs' cases, and the hunt finds each bug when it is put back.

use crate::support::Sandbox;
use spvhunt_case::Case;

#[test]
fn the_cases_pass_with_no_fault() {
    let lines = Sandbox::new().expect(0, "check . --subject compiler --json").json_lines();
    assert!(lines.len() >= 6);
    for line in lines {
        assert!(line["verdict"] == "pass" && line["compared"].as_u64() > Some(0), "{line}");
    }
}

#[test]
fn generated_cases_pass_with_no_fault() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "fuzz --subject compiler --cases 300 --seed 1 --no-adapt --fail-on-findings");
    let tally = &sandbox.json("hunt/summary.json")["subjects"]["compiler"];
    assert!(tally["pass"].as_u64() >= Some(297), "{tally}");
    assert!(
        tally["compared"].as_u64().unwrap() >= 9 * tally["uncompared"].as_u64().unwrap(),
        "{tally}"
    );
}

/// Gives the finding's report.
fn hunt(fault: &str, file: &str, kind: &str, entry_points: usize) -> String {
    let sandbox = Sandbox::new();
    let checked =
        sandbox.expect(1, &format!("check {file} --subject compiler --inject {fault} --json"));
    assert_eq!(checked.json_lines()[0]["kind"], kind);

    sandbox.expect(0, "gen --seed 1 --count 150 --out cases");
    let lines = sandbox
        .expect(1, &format!("check cases --subject compiler --inject {fault} --json"))
        .json_lines();
    let first = lines.iter().find(|line| line["verdict"] == "finding").unwrap();
    sandbox.expect(
        0,
        &format!("triage {} --subject compiler --inject {fault} --out hunt", first["file"]),
    );
    let (folder, finding) = &sandbox.findings("hunt")[0];
    assert_eq!(finding["kind"], kind);
    let reduced = Case::load(&sandbox.path(folder).join("reduced.spv")).unwrap();
    assert!(
        reduced.instruction_count() <= 30,
        "{}",
        sandbox.read(&format!("{folder}/reduced.spvasm"))
    );
    assert!(reduced.module().unwrap().entry_points.len() <= entry_points);
    sandbox.expect(0, &format!("check {folder}/reduced.spv --subject compiler"));
    sandbox.read(&format!("{folder}/report.md"))
}

#[test]
fn keep_dead_io() {
    hunt("keep-dead-io", "same-module.spvasm", "validator", 2);
}

#[test]
fn interface_type_on_non_struct() {
    let report = hunt("interface-type-on-non-struct", "patch-vertices.spvasm", "validator", 1);
    assert!(report.contains(r"**First goes wrong in:** lower\_patch\_vertices"), "{report}");
}

#[test]
fn sampled_image_as_image() {
    hunt("sampled-image-as-image", "sampled-image.spvasm", "validator", 1);
}

#[test]
fn frexp_exp_i64() {
    let report = hunt("frexp-exp-i64", "frexp-dvec4.spvasm", "selection", 1);
    assert!(report.contains("Cannot select: intrinsic %llvm.amdgcn.frexp.exp"), "{report}");
    assert!(report.contains("; RUN: "), "{report}");
}

#[test]
fn frexp_f16_zext() {
    hunt("frexp-f16-zext", "frexp-f16vec2.spvasm", "wrong-result", 1);
}
