//! Who judges a module, and which version a subject is said to be.

use crate::support::Sandbox;
use serde_json::Value;

fn line(sandbox: &Sandbox, status: i32, arguments: &str) -> Value {
    sandbox.expect(status, &format!("check --json {arguments}")).json_lines().remove(0)
}

#[test]
fn a_current_judge_takes_slang_and_an_old_one_says_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox.write("slang.spvasm", include_str!("../modules/slang-source.spvasm"));
    let check = "check slang.spvasm --subject reference";
    if spvhunt_case::SPIRV_TOOLS_VERSION >= "2024" {
        assert!(sandbox.expect(0, check).stdout.contains("pass"));
    } else {
        let ran = sandbox.expect(2, check);
        assert!((ran.stdout + &ran.stderr).contains("scripts/judge.sh"));
    }
}

#[test]
fn invalid_output_must_hold_under_a_newer_validator_beside_the_subject() {
    let sandbox = Sandbox::new();
    // The last instruction is OpFunctionEnd.
    sandbox.script("cut", r#"head -c -4 "$1" >"$2""#);
    sandbox.write("spvhunt.toml", "[subject.cut]\ncommand = ['./cut', '{input}', '{output}']");
    let judged = |release: &str, verdict: &str| {
        let version = format!(r#"[ "$1" = --version ] && echo SPIRV-Tools v{release} && exit"#);
        sandbox.script("spirv-val", &format!("{version}\nfor last; do :; done\n{verdict}"));
        let ran = sandbox.command("check frexp-dvec4.spvasm --subject cut").output().unwrap();
        String::from_utf8(ran.stdout).unwrap()
    };
    let refuses_output = r#"[ "$(tail -c 4 "$last" | od -An -tx4)" = " 00010038" ]"#;
    assert!(!judged("2999.1", "true").contains("invalid-output"));
    assert!(judged("2999.1", "echo no; false").contains("spirv-val 2999.1 refuses the input: no"));
    assert!(judged("2019.1", "true").contains("invalid-output"));
    assert!(judged("2999.1", refuses_output).contains("invalid-output"));
    let message = &line(&sandbox, 1, "frexp-dvec4.spvasm --subject cut")["message"];
    let judges = format!("(judged by spirv-val {} and 2999.1)", spvhunt_case::SPIRV_TOOLS_VERSION);
    assert!(message.as_str().unwrap().ends_with(&judges), "{message}");
}

#[test]
fn a_program_is_not_given_the_version_of_the_systems_package() {
    let sandbox = Sandbox::new();
    let version = |revision: &str, keys: &str| {
        sandbox.script("cross", &format!("echo '{revision}'; : >output.frag"));
        sandbox
            .write("spvhunt.toml", format!("[subject.spirv-cross]\nprogram = './cross'\n{keys}"));
        let doctor = sandbox.expect(0, "doctor").stdout;
        let row = doctor.lines().find(|line| line.starts_with("spirv-cross")).unwrap();
        row.split_once("SPIRV-Cross ").unwrap().1.to_owned()
    };
    let unknown = version("(Debian package)", "");
    assert!(unknown.starts_with("of unknown version (XXH3 "), "{unknown}");
    let own = "Git commit: vulkan-sdk-1.4.357.0 Timestamp: 2026-08-01";
    assert_eq!(version(own, ""), own);
    assert_eq!(version("(Debian package)", "version = '1.4.1'"), "1.4.1");
}

#[test]
fn a_version_command_has_a_time_limit() {
    let sandbox = Sandbox::new();
    let table = "command = ['cp', '{input}', '{output}']\nversion-command = ['sleep', '600']";
    sandbox.write("spvhunt.toml", format!("[subject.slow]\n{table}"));
    let ran = sandbox.expect(2, "check frexp-dvec4.spvasm --subject slow --timeout 1");
    assert!(ran.stderr.contains("sleep: no answer after 5s"), "{}", ran.stderr);
}

#[test]
fn naga_is_asked_for_a_version_that_has_subgroups() {
    let sandbox = Sandbox::new();
    sandbox.glslang("a.comp", include_str!("../modules/subgroup-broadcast.comp"));
    for variant in ["spv", "wgsl", "glslang"] {
        let line = line(&sandbox, 0, &format!("a.comp.spv --subject naga --variant {variant}"));
        // Whether the results are compared is up to the reference.
        let message = line["message"].as_str().unwrap();
        assert!(line["verdict"] == "pass" || message.starts_with("reference: "), "{line}");
    }
}
