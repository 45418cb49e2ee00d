//! `spvhunt reduce`.

use crate::support::Sandbox;
use spvhunt_case::{Case, ValidatorOptions, validate};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

const HAS_FREXP: &str = r#"spirv-dis "$1" | grep -q FrexpStruct"#;

fn with_script(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("my test.sh", body);
    fs::set_permissions(sandbox.path("my test.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
}

fn reduced(sandbox: &Sandbox, name: &str) -> Case {
    let case = Case::load(&sandbox.path(name)).unwrap();
    validate(&case.words, &ValidatorOptions::default()).unwrap();
    case
}

#[test]
fn a_script_gives_the_same_small_result_for_any_jobs() {
    let sandbox = with_script(&format!("#!/bin/sh\n[ \"$1\" = 'a b' ] && shift && {HAS_FREXP}"));
    let input = sandbox.read("frexp-dvec4.spvasm");
    for jobs in [1, 3] {
        let arguments = format!(
            "reduce frexp-dvec4.spvasm -o {jobs}.spv --jobs {jobs} -- './my test.sh' 'a b'"
        );
        assert!(sandbox.expect(0, &arguments).stderr.contains("instructions after"));
    }
    assert!(reduced(&sandbox, "1.spv").instruction_count() <= 16);
    assert_eq!(reduced(&sandbox, "1.spv"), reduced(&sandbox, "3.spv"));
    assert_eq!(sandbox.read("frexp-dvec4.spvasm"), input);
    assert!(!sandbox.path("frexp-dvec4.inputs.json").exists());
}

#[test]
fn a_bad_test_is_named() {
    let flaky = format!("{HAS_FREXP} && if [ -e turn ]; then rm turn; false; else touch turn; fi");
    for (body, message) in [
        (
            "echo no such tool >&2; exit 3",
            "not interesting: ./my test.sh ended with exit status: 3 and said \"no such tool\"",
        ),
        ("true", "accepts anything"),
        (&flaky, "flaky"),
        ("#!/bin/sh\r\ntrue\r\n", "CRLF"),
        ("sleep 600", "ran past --timeout"),
    ] {
        let sandbox = with_script(body);
        let limit = if body.starts_with("sleep") { 0.1 } else { 600.0 };
        let ran = sandbox.expect(
            2,
            &format!("reduce frexp-dvec4.spvasm -o out.spv --timeout {limit} -- './my test.sh'"),
        );
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
        assert!(!sandbox.path("out.spv").exists());
    }
    let sandbox = Sandbox::new();
    let ran = sandbox.expect(2, "reduce frexp-dvec4.spvasm -o out.spv -- ./absent");
    assert!(ran.stderr.contains("cannot run ./absent"), "{}", ran.stderr);
    let ran = sandbox.expect(2, "reduce unroll-phi-in-body.spvasm -o out.spv --subject reference");
    assert!(ran.stderr.contains("not interesting"), "{}", ran.stderr);
}

#[test]
fn the_input_is_never_the_output() {
    let sandbox = with_script(HAS_FREXP);
    std::os::unix::fs::symlink("frexp-dvec4.spvasm", sandbox.path("link.spvasm")).unwrap();
    for output in ["./frexp-dvec4.spvasm", "link.spvasm", "frexp-dvec4.spv", "absent/out.spv", "."]
    {
        sandbox.expect(2, &format!("reduce frexp-dvec4.spvasm -o {output} -- './my test.sh'"));
    }
    assert!(!sandbox.path("frexp-dvec4.inputs.json").exists());
}

#[test]
fn an_interrupt_leaves_the_best_so_far() {
    // Once a smaller case is on disk, the script interrupts spvhunt and hangs.
    let body = format!(
        "[ -e out.spvasm ] && ! grep -q OpName out.spvasm && kill -INT $PPID && sleep 600\n{HAS_FREXP}"
    );
    let sandbox = with_script(&body);
    let mut command = sandbox.command("reduce frexp-dvec4.spvasm -o out.spvasm -- './my test.sh'");
    let output = command.stdout(Stdio::null()).output().unwrap();
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("stopped early")
    );
    assert!((20..50).contains(&reduced(&sandbox, "out.spvasm").instruction_count()));
    assert!(sandbox.read("out.spvasm").contains("FrexpStruct"));
}

#[test]
fn invalid_input_needs_the_flag() {
    let sandbox = with_script(HAS_FREXP);
    sandbox.write(
        "bad.spvasm",
        sandbox.read("frexp-dvec4.spvasm").replace("OpFConvert", "OpSConvert"),
    );
    for test in ["-- './my test.sh'", "--subject naga"] {
        let ran = sandbox.expect(2, &format!("reduce bad.spvasm -o out.spv {test}"));
        assert!(ran.stderr.contains("--no-validate"), "{}", ran.stderr);
        sandbox.expect(0, &format!("reduce bad.spvasm -o out.spv --no-validate {test}"));
        assert!(Case::load(&sandbox.path("out.spv")).unwrap().instruction_count() <= 25);
    }
}
