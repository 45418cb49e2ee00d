//! What holds for every reduced finding, over generated cases.

use crate::support::Sandbox;
use serde_json::Value;
use spvhunt_case::Case;

const STARTING_CASES: usize = 3;

fn check(sandbox: &Sandbox, status: i32, file: &str, subject: &str) -> Value {
    sandbox
        .expect(status, &format!("check {file} {subject} --json --no-known"))
        .json_lines()
        .remove(0)
}

/// Reduces the first findings of a subject, and gives each result's file and case.
fn reduce_findings(sandbox: &Sandbox, subject: &str) -> Vec<(String, Case)> {
    let mut results = Vec::new();
    for seed in 1..=20 {
        sandbox.expect(0, &format!("gen --seed {seed} --count 20 --out cases{seed}"));
        let ran = crate::support::Ran::of(
            &mut sandbox.command(&format!("check cases{seed} {subject} --json --no-known")),
        );
        for line in ran.json_lines().iter().filter(|line| line["verdict"] == "finding") {
            let file = format!("reduced{}.spv", results.len());
            sandbox.expect(0, &format!("reduce {} -o {file} --jobs 1 {subject}", line["file"]));
            // `check` validates, so an invalid result would not be a finding.
            let again = check(sandbox, 1, &file, subject);
            let mut signatures =
                again["also"].as_array().unwrap().iter().chain([&again["signature"]]);
            assert!(signatures.any(|each| *each == line["signature"]), "{line}\n{again}");
            sandbox.expect(0, &format!("reduce {file} -o again.spv --jobs 2 {subject}"));
            let case = Case::load(&sandbox.path(&file)).unwrap();
            assert_eq!(Case::load(&sandbox.path("again.spv")).unwrap(), case, "{line}");
            results.push((file, case));
            if results.len() == STARTING_CASES {
                return results;
            }
        }
    }
    panic!("too few findings for {subject}")
}

#[test]
fn founding_faults_reduce_to_thirty_instructions_that_pass_with_the_fault_off() {
    for (fault, entry_points) in [
        ("keep-dead-io", 2),
        ("interface-type-on-non-struct", 1),
        ("sampled-image-as-image", 1),
        ("frexp-exp-i64", 1),
        ("frexp-f16-zext", 1),
    ] {
        let sandbox = Sandbox::new();
        for (file, case) in
            reduce_findings(&sandbox, &format!("--subject compiler --inject {fault}"))
        {
            let text = spvhunt_case::disassemble(&case.words).unwrap();
            assert!(case.instruction_count() <= 30, "{fault}:\n{text}");
            assert!(case.module().unwrap().entry_points.len() <= entry_points, "{fault}:\n{text}");
            let verdict = check(&sandbox, 0, &file, "--subject compiler");
            assert!(fault != "frexp-f16-zext" || verdict["verdict"] == "pass", "{verdict}");
        }
    }
}

#[test]
fn real_findings_of_naga_reduce_to_fixed_points() {
    let sandbox = Sandbox::new();
    for (_, case) in reduce_findings(&sandbox, "--subject naga") {
        assert!(
            case.instruction_count() <= 50,
            "{}",
            spvhunt_case::disassemble(&case.words).unwrap()
        );
    }
}

#[test]
fn a_variant_names_the_passes_whose_failure_is_kept() {
    let sandbox = Sandbox::new();
    let crash = include_str!("../../corpus/regressions/spirv-opt-fusion-crash.spvasm");
    sandbox.write("a.spvasm", crash);
    let subject = "--subject spirv-opt --variant=--loop-fusion=32";
    sandbox.expect(0, &format!("reduce a.spvasm -o b.spv {subject}"));
    assert_eq!(check(&sandbox, 1, "b.spv", subject)["kind"], "crash");
    let other = sandbox.expect(2, "reduce a.spvasm -o c.spv --subject spirv-opt --variant=--ccp");
    assert!(other.stderr.contains("spirv-opt gives "), "{}", other.stderr);
}
