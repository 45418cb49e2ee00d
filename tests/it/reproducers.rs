//! What a report or a reduction gives a maintainer to run and to read.

use crate::support::Sandbox;
use spvhunt_case::{Case, Pipeline, Stage};
use spvhunt_reducer::Reducer;

const CASE: &str = "frexp-dvec4.spvasm";
const ATOMIC: &str = include_str!("../modules/atomic.amber");

fn stages(case: &Case) -> Vec<Stage> {
    case.pipelines.iter().flat_map(Pipeline::entries).map(|entry| entry.0).collect()
}

fn report(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.expect(0, &format!("triage {arguments} --no-known --out hunt"));
    sandbox.read(&format!("{}/report.md", sandbox.findings("hunt")[0].0))
}

/// The lines that a report quotes, each checked against the file in the finding's folder.
fn quoted_lines(sandbox: &Sandbox, report: &str, file: &str) -> String {
    let (_, quotes) = report.split_once(&format!("these lines of {file}:\n")).expect(report);
    let text = sandbox.read(&format!("{}/{file}", sandbox.findings("hunt")[0].0));
    let quotes = quotes.lines().map_while(|line| line.split_once(" | "));
    let checked = quotes.map(|(number, quote)| {
        let line = text.lines().nth(number.trim().parse::<usize>().unwrap() - 1);
        assert_eq!(line.unwrap().trim(), quote);
        quote
    });
    checked.collect::<Vec<_>>().join("\n")
}

#[cfg(feature = "llvm")]
#[test]
fn a_reduced_script_is_a_dispatch_that_fails_only_with_the_bug() {
    let sandbox = Sandbox::new();
    sandbox.write("atomic.amber", ATOMIC);
    let faulty = "--subject compiler --inject dead-code-drops-atomics";
    sandbox.expect(0, &format!("reduce atomic.amber -o small.amber {faulty}"));
    let small = Case::load(&sandbox.path("small.amber")).unwrap();
    assert_eq!((stages(&small), small.expectations.len()), (vec![Stage::Compute], 1));
    assert!(small.instruction_count() < 30);
    let ran = sandbox.expect(1, &format!("check small.amber {faulty}"));
    assert!(ran.stdout.contains("by line"), "{}", ran.stdout);
    sandbox.expect(0, "check small.amber --subject compiler --subject reference");
}

#[test]
fn a_device_gets_a_dispatch_where_one_will_do_and_else_a_whole_draw() {
    let sandbox = Sandbox::new();
    let reduce = |file, word: &str| {
        let case = Case::load(&sandbox.path(file)).unwrap();
        let has_word =
            |_, case: &Case| spvhunt_case::disassemble(&case.words).unwrap().contains(word);
        stages(&Reducer::new().on_device().run(&case, &has_word).unwrap().case)
    };
    assert_eq!(reduce(CASE, "FrexpStruct"), [Stage::Compute]);
    assert_eq!(reduce("same-module.spvasm", "OriginUpperLeft"), [Stage::Vertex, Stage::Fragment]);
}

#[test]
fn a_report_quotes_the_wrong_lines_of_a_commands_module() {
    let sandbox = Sandbox::new();
    sandbox.write("atomic.amber", ATOMIC);
    sandbox.script(
        "tool",
        "spirv-dis \"$1\" | sed s/OpIMul/OpISub/ | spirv-as --target-env spv1.3 -o \"$2\" -",
    );
    sandbox.write("spvhunt.toml", "[subject.mine]\ncommand = ['./tool', '{input}', '{output}']");
    let report = report(&sandbox, "atomic.amber --subject mine");
    assert!(quoted_lines(&sandbox, &report, "output.spvasm").contains("OpISub"), "{report}");

    let assembly = sandbox.read(&format!("{}/reduced.spvasm", sandbox.findings("hunt")[0].0));
    let operands = report.lines().filter_map(|line| line.trim().strip_prefix("Operand "));
    let operands: Vec<_> = operands.filter_map(|rest| rest.split(' ').next()).collect();
    assert_eq!(operands.len(), 2, "{report}");
    let product = assembly.lines().find(|line| line.contains("OpIMul")).unwrap();
    assert!(product.ends_with(&operands.join(" ")), "{product} has no {operands:?}");
}

#[test]
fn a_report_quotes_the_wrong_glsl_and_says_what_was_not_checked() {
    let sandbox = Sandbox::new();
    let edit = "sed -i 's/frexp(/frexp(2.0lf * /' output.*";
    sandbox.script(
        "tool",
        &format!("[ \"$1\" = --revision ] && exec echo 1\nspirv-cross \"$@\" && {edit}"),
    );
    sandbox.write("spvhunt.toml", "[subject.mine]\nkind = 'spirv-cross'\nprogram = './tool'");
    let report = report(&sandbox, &format!("{CASE} --subject mine"));
    let file = ["output.vert", "output.frag"].into_iter().find(|file| report.contains(file));
    assert!(quoted_lines(&sandbox, &report, file.unwrap()).contains("frexp(2.0lf"), "{report}");
    assert!(!report.contains("| passes |"), "{report}");
}

#[test]
fn nagas_report_has_its_options_and_claims_nothing_for_hlsl() {
    let sandbox = Sandbox::new();
    let regressions = spvhunt_corpus::regressions();
    let (_, case) = regressions.iter().find(|row| row.0 == "naga-smod-through-floats").unwrap();
    case.save(&sandbox.path("smod.spv")).unwrap();
    let report = report(&sandbox, "smod.spv --subject naga");
    assert!(quoted_lines(&sandbox, &report, "output.wgsl").contains("floor("), "{report}");
    for wanted in ["--spirv-version 1.0", "| hlsl | only checked for crashes |"] {
        assert!(report.contains(wanted), "{report}");
    }
}

#[test]
fn a_message_names_an_id_as_the_users_text_does() {
    let sandbox = Sandbox::new();
    sandbox.write("zero.amber", ATOMIC.replace("OpIMul %u %v0 %c3", "OpUDiv %u %v0 %c0"));
    let ran = sandbox.expect(0, "check zero.amber --subject reference");
    assert!(ran.stdout.contains("at %v1 = OpUDiv"), "{}", ran.stdout);
    let ran = sandbox.expect(2, "run zero.amber");
    assert!(ran.stderr.contains("at %v1 = OpUDiv"), "{}", ran.stderr);
}

#[test]
fn clusterfuzzlite_names_its_system_and_a_new_enough_toolchain() {
    let dockerfile = include_str!("../../.clusterfuzzlite/Dockerfile");
    let system = dockerfile.lines().next().unwrap().rsplit(':').next().unwrap();
    let project = include_str!("../../.clusterfuzzlite/project.yaml");
    assert!(project.contains(&format!("base_os_version: {system}\n")));
    let date =
        dockerfile.lines().find_map(|line| line.strip_prefix("ENV RUSTUP_TOOLCHAIN=nightly-"));
    // Rust 1.95, which the project is built with, came out then.
    assert!(date >= Some("2026-04-16"), "{date:?}");
}
