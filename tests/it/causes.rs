//! A known bug is known by its cause, and hides no other.

use crate::grouping::storing;
use crate::support::Sandbox;
use serde_json::Value;

/// The name of the known bug that each finding is.
fn known_as(sandbox: &Sandbox, campaign: &str) -> Vec<Value> {
    sandbox.findings(campaign).into_iter().map(|(_, finding)| finding["known"].clone()).collect()
}

#[cfg(feature = "llvm")]
#[test]
fn a_second_fault_with_the_symptom_and_culprit_of_a_known_one_is_new() {
    let sandbox = Sandbox::new();
    let body = "%a = OpShiftRightArithmetic %uint %x %two %b = OpISub %uint %x %two %result = OpBitwiseXor %uint %a %b";
    sandbox.write("both.spvasm", storing(body));
    let triage = |fault: &str, options: &str, out: &str| {
        let command =
            format!("triage both.spvasm --subject compiler --inject {fault} {options} --out {out}");
        sandbox.expect(0, &command).stdout
    };
    triage("fold-ashr-as-lshr", "", "first");
    let (folder, first) = sandbox.findings("first").remove(0);
    sandbox.write("2.toml", sandbox.read(&format!("{folder}/known.toml")));
    sandbox.write("1.toml", format!("format = 1\n[[finding]]\nsignature = {}", first["signature"]));
    for format in ["1", "2"] {
        let known = format!("--known {format}.toml");
        assert!(triage("fold-ashr-as-lshr", &known, format).contains("1 finding, 0 of them"));
        assert!(
            triage("fold-isub-swapped", &known, &format!("{format}b"))
                .contains("1 finding, 1 of them")
        );
    }
    let second = sandbox.findings("2b").remove(0).1;
    assert_eq!(second["failure"]["signature"], first["failure"]["signature"]);
    assert_eq!(second["culprit"], first["culprit"]);
}

#[test]
fn a_bug_in_another_pass_is_not_the_known_one() {
    let sandbox = Sandbox::new();
    let command = r#"command = ["spirv-opt", "--loop-unroll", "{input}", "-o", "{output}"]"#;
    sandbox.write("spvhunt.toml", format!("[subject.spirv-opt-unroll]\n{command}"));
    sandbox.expect(0, "triage unroll-phi-in-body.spvasm --subject spirv-opt-unroll --out hunt");
    assert_eq!(known_as(&sandbox, "hunt"), [Value::Null]);
}

#[test]
fn a_bug_behind_a_known_one_is_found_in_the_same_case() {
    let sandbox = Sandbox::new();
    let body = "%a = OpSDiv %uint %x %two %b = OpSMod %int %big %seven %c = OpBitcast %uint %b %result = OpIAdd %uint %a %c";
    sandbox.write("two.spvasm", storing(body));
    let entry = "name = 'sign'\nsymptoms = ['wrong-result: *']\ncure = 'signedness'";
    sandbox.write("ours.toml", format!("format = 2\n[[bug]]\n{entry}"));
    let options = "two.spvasm --subject naga --no-known --known ours.toml";
    let listing = sandbox.expect(0, &format!("triage {options} --out hunt")).stdout;
    assert!(
        listing.contains("with OpSMod") && known_as(&sandbox, "hunt") == [Value::Null],
        "{listing}"
    );
    assert_eq!(
        sandbox.expect(1, &format!("check {options} --json")).json_lines()[0]["known"],
        false
    );
}

#[test]
fn a_bug_of_another_release_is_only_resembled() {
    let sandbox = Sandbox::new();
    sandbox.write("div.spvasm", storing("%result = OpSDiv %uint %x %two"));
    let check = |versions: &str| {
        let entry = "name = 'sign'\nsymptoms = ['wrong-result: *']\ncure = 'signedness'";
        sandbox
            .write("ours.toml", format!("format = 2\n[[bug]]\n{entry}\nversions = '{versions}'"));
        sandbox.expect(1, "check div.spvasm --subject naga --no-known --known ours.toml").stdout
    };
    let known = check("30.0..99.0");
    assert!(
        known.contains("[known] sign") && known.ends_with("total 1: 1 known finding\n"),
        "{known}"
    );
    let new = check("0.19..0.20");
    assert!(new.contains("[new; like sign, but it is not known in this release]"), "{new}");
    sandbox.expect(0, "triage div.spvasm --subject naga --no-known --known ours.toml --out hunt");
    let report = sandbox.read(&format!("{}/report.md", sandbox.findings("hunt")[0].0));
    assert!(report.contains("New, but like** sign"), "{report}");
    assert!(sandbox.expect(0, "report hunt --new --no-known").stdout.contains("report.md"));
    assert!(!sandbox.expect(0, "report hunt --new").stdout.contains("report.md"));
}

#[test]
fn a_reduction_does_not_slide_into_a_known_bug() {
    let sandbox = Sandbox::new();
    // The reducer would gladly trade the division for the constant that it stores.
    let script =
        r#"spirv-dis "$1" | grep -q 'OpUDiv\|OpStore %[0-9]* %uint_' && kill -SEGV $$; exit 0"#;
    sandbox.script("tool", script);
    sandbox.write("spvhunt.toml", "[subject.tool]\ncommand = ['./tool', '{input}']");
    sandbox.write("div.spvasm", storing("%result = OpUDiv %uint %x %two"));
    let entry =
        "name = 'stored'\nsymptoms = ['crash: SIGSEGV']\ntrigger = ['^OpStore.*OpConstant']";
    sandbox.write("ours.toml", format!("format = 2\n[[bug]]\n{entry}"));
    sandbox.expect(0, "triage div.spvasm --subject tool --known ours.toml --out hunt");
    let (folder, finding) = sandbox.findings("hunt").remove(0);
    assert!(finding["known"].is_null() && finding["fully_reduced"] == true);
    assert!(sandbox.read(&format!("{folder}/reduced.spvasm")).contains("OpUDiv"));
}

#[test]
fn a_missing_feature_is_counted_apart() {
    let sandbox = Sandbox::new();
    sandbox.script("tool", "echo 'error: this is not implemented'; exit 1");
    sandbox.write("spvhunt.toml", "[subject.tool]\ncommand = ['./tool', '{input}']");
    let options = "--subject tool --cases 3 --seed 1 --fail-on-findings --verbose";
    let listing = sandbox.expect(0, &format!("fuzz {options}")).stdout;
    assert!(
        listing.contains("missing feature in 3 cases") && listing.contains("0 findings"),
        "{listing}"
    );
    let checked = sandbox.expect(0, "check frexp-dvec4.spvasm --subject tool --json");
    assert_eq!(checked.json_lines()[0]["verdict"], "unsupported");
}

#[test]
fn a_failure_whose_text_changes_is_one_finding_under_the_words_that_stay() {
    let sandbox = Sandbox::new();
    sandbox.script("tool", r#"echo "error: cannot lower $(mktemp -u) here" >&2; exit 1"#);
    sandbox.write("spvhunt.toml", "[subject.tool]\ncommand = ['./tool', '{input}']");
    sandbox.expect(1, "fuzz --subject tool --cases 6 --seed 1 --fail-on-findings");
    let [(_, finding)] = &sandbox.findings("hunt")[..] else { panic!("expected one finding") };
    assert_eq!(finding["signature"], "rejected: error: cannot lower * here");
    assert_eq!(finding["count"], 6);
    assert!(sandbox.expect(1, "check hunt").stdout.contains("still failing"));
}

#[test]
fn a_bad_entry_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    for (keys, cause) in [
        ("cure = 'nope'", "there is no cure \"nope\"; try "),
        ("versions = 'new'", "line 5: expected a release"),
        ("trigger = ['(']", "line 5"),
    ] {
        sandbox.write(
            "ours.toml",
            format!("format = 2\n[[bug]]\nname = 'x'\nsymptoms = ['y']\n{keys}"),
        );
        let refusal = sandbox.expect(2, "check frexp-dvec4.spvasm --known ours.toml").stderr;
        assert!(refusal.contains("ours.toml") && refusal.contains(cause), "{refusal}");
    }
}
