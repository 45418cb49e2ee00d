//! What was not checked is not a pass, and what is not the subject's fault is no finding.

use crate::support::{Ran, Sandbox};
use std::process::Command;

const CASE: &str = "frexp-dvec4.spvasm";

#[track_caller]
fn assert_refused(sandbox: &Sandbox, arguments: &str, cause: &str) {
    let ran = sandbox.expect(2, arguments);
    assert!(ran.stderr.contains(cause), "{arguments}: {}", ran.stderr);
}

#[test]
fn a_mesh_stage_has_its_interface_compared_and_never_passes() {
    let sandbox = Sandbox::new();
    sandbox.write("triangle.mesh", include_str!("../modules/triangle.mesh"));
    let mut glslang = Command::new("glslangValidator");
    glslang.args("-V --target-env vulkan1.2 triangle.mesh -o mesh.spv".split(' '));
    assert_eq!(Ran::of(glslang.current_dir(sandbox.path(""))).status, 0);
    let edit = "sed 's/Location 0/Location 1/'";
    sandbox.script(
        "move",
        &format!("spirv-dis \"$1\" | {edit} | spirv-as --target-env spv1.5 -o \"$2\" -"),
    );
    sandbox.write(
        "spvhunt.toml",
        "[subject.move]\ncommand = ['./move', '{input}', '{output}']\n\
         [subject.copy]\ncommand = ['cp', '{input}', '{output}']",
    );
    let line = |status, subject| {
        sandbox
            .expect(status, &format!("check mesh.spv --subject {subject} --json"))
            .json_lines()
            .remove(0)
    };
    assert_eq!(line(1, "move")["kind"], "interface");
    for (subject, verdict) in [
        ("copy", "inconclusive"),
        ("reference", "inconclusive"),
        ("spirv-cross", "unsupported"),
        ("compiler", "unsupported"),
    ] {
        let line = line(0, subject);
        let names_stage = line["message"].as_str().unwrap().contains("Mesh");
        assert!(line["verdict"] == verdict && names_stage, "{line}");
    }
}

#[test]
fn a_misspelt_placeholder_is_refused_and_a_scripts_braces_are_not() {
    let sandbox = Sandbox::new();
    let check = format!("check {CASE} --subject mine");
    for (command, cause) in [
        ("['cp', '{input}', '{ouput}']", "{ouput}"),
        ("['tool', '{input}', '--to={result}']", "{result}"),
        ("['sh', '-c', 'cp {input} {Output}']", "{Output}"),
        ("['true', '{input}']\nwrites-spirv = true", "no {output}"),
    ] {
        sandbox.write("spvhunt.toml", format!("[subject.mine]\ncommand = {command}"));
        assert_refused(&sandbox, &check, cause);
    }
    let script = "echo ${HOME} | awk {print} && cp {input} {output}";
    sandbox.write("spvhunt.toml", format!("[subject.mine]\ncommand = ['sh', '-c', '{script}']"));
    assert!(sandbox.expect(0, &check).stdout.contains("pass"));
}

#[test]
fn an_error_in_the_configuration_shows_a_character_that_cannot_be_seen() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", "[subject.mine]\ncommand =\u{a0}['true', '{input}']");
    assert_refused(&sandbox, &format!("check {CASE} --subject mine"), r"command =\u{a0}[");
}

#[test]
fn an_option_that_no_subject_takes_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", "[subject.mine]\ncommand = ['true', '{input}']");
    for subject in ["naga", "compiler", "spirv-opt", "mine"] {
        assert_refused(
            &sandbox,
            &format!("check {CASE} --subject {subject} --variant nope"),
            "\"nope\"",
        );
    }
    for command in [format!("check {CASE}"), format!("run {CASE}"), "fuzz --cases 1".to_owned()] {
        for option in ["--inject zero-minus-x", "--gpu gfx900"] {
            assert_refused(
                &sandbox,
                &format!("{command} --subject naga {option}"),
                "does not apply to naga",
            );
        }
    }
    sandbox.expect(0, "check sampled-image.spvasm --variant hlsl --gpu gfx900");
}

#[test]
fn inputs_are_found_under_the_names_that_people_give_them() {
    let sandbox = Sandbox::new();
    sandbox.write("atomic.amber", include_str!("../modules/atomic.amber"));
    let case = spvhunt_case::Case::load(&sandbox.path("atomic.amber")).unwrap();
    for (module, inputs) in [
        ("UP.SPV", "UP.INPUTS.JSON"),
        ("z.spv", "z.spv.inputs.json"),
        ("low.spv", "LOW.INPUTS.JSON"),
    ] {
        sandbox.write(module, spvhunt_spirv::words_to_bytes(&case.words));
        sandbox.write(inputs, case.inputs_json());
        let outputs = sandbox.expect(0, &format!("run {module}")).stdout;
        assert_eq!(outputs, "set 0 binding 0 at byte 4: u32 35 (0x00000023)\n", "{inputs}");
    }
}

#[test]
fn run_says_so_where_there_is_nothing_to_show() {
    let sandbox = Sandbox::new();
    let idle = include_str!("../modules/atomic.amber").replace("%at = OpAtomicIAdd", ";");
    sandbox.write("idle.amber", idle);
    assert_refused(&sandbox, "run idle.amber", "nothing to show");
}

#[test]
fn clearing_much_workgroup_memory_is_not_an_endless_loop() {
    let sandbox = Sandbox::new();
    sandbox.write("large.spvasm", include_str!("../modules/large-workgroup-array.spvasm"));
    let clear = r"/OpVariable.*Workgroup/a %null = OpConstantNull %A
        /OpLabel/a OpStore %arr %null";
    sandbox.write("clear.sed", clear);
    sandbox.script(
        "clear",
        "sed -f clear.sed large.spvasm | spirv-as --target-env spv1.3 -o \"$2\" -",
    );
    sandbox.write("spvhunt.toml", "[subject.mine]\ncommand = ['./clear', '{input}', '{output}']");
    let line = sandbox.expect(0, "check large.spvasm --subject mine --json").json_lines().remove(0);
    assert_eq!(line["verdict"], "inconclusive");
    assert_eq!(line["message"], "reference: on the output, out of fuel");
}

/// A limit on the size of files stands in for a full disk, which takes root to make.
#[test]
fn our_own_lack_of_space_is_no_finding() {
    let sandbox = Sandbox::new();
    for subject in ["spirv-opt", "spirv-cross"] {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -f 200 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_spvhunt")]);
        let ran = Ran::of(
            shell.args(["check", CASE, "--subject", subject]).current_dir(sandbox.path("")),
        );
        assert!(
            ran.status == 2 && ran.stderr.contains("no space left"),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
    }
}

#[test]
fn a_script_with_crlf_line_ends_is_named() {
    let sandbox = Sandbox::new();
    sandbox.script("tool.sh", "true");
    sandbox.write("tool.sh", "#!/usr/bin/env sh\r\ncp \"$1\" \"$2\"\r\n");
    for subject in [
        "command = ['./tool.sh', '{input}', '{output}']",
        "command = ['sh', '-e', 'tool.sh', '{input}', '{output}']",
        "kind = 'spirv-opt'\nprogram = './tool.sh'",
    ] {
        sandbox.write("spvhunt.toml", format!("[subject.mine]\n{subject}"));
        assert_refused(
            &sandbox,
            &format!("check {CASE} --subject mine"),
            "tool.sh: it has CRLF line ends",
        );
    }
}
