//! Holding a change to a baseline, and hunting in one variant.

use crate::support::Sandbox;
use serde_json::json;

/// Both refuse half floats. The change mends tessellation, and breaks doubles.
fn with_change() -> Sandbox {
    let sandbox = Sandbox::new();
    let script = r#"text=$(spirv-dis "$1"); shift
        for word; do case $text in *"OpCapability $word"*) echo "error: no $word"; exit 1;; esac; done"#;
    sandbox.script("tool", script);
    let subject = |name, word| {
        format!("[subject.{name}]\ncommand = ['./tool', '{{input}}', 'Float16', '{word}']\n")
    };
    sandbox.write("spvhunt.toml", subject("base", "Tessellation") + &subject("change", "Float64"));
    sandbox
}

#[test]
fn check_tells_what_a_change_breaks_shares_and_fixes() {
    let sandbox = with_change();
    let check = |status, name| {
        let command = format!("check {name}.spvasm --subject change --baseline base --json");
        sandbox.expect(status, &command).json_lines().remove(0)
    };
    assert_eq!(check(1, "frexp-dvec4")["signature"], "rejected: error: no Float64");
    let shared = check(0, "frexp-f16vec2");
    assert_eq!(
        (&shared["verdict"], &shared["shared"]),
        (&json!("inconclusive"), &json!(["rejected: error: no Float16"]))
    );
    assert_eq!(check(0, "patch-vertices")["fixed"], json!(["rejected: error: no Tessellation"]));
    sandbox.expect(2, "check frexp-dvec4.spvasm --subject base --baseline base");
    sandbox.expect(2, "check frexp-dvec4.spvasm --subject base --baseline absent");
}

#[test]
fn a_campaign_with_a_baseline_reports_only_regressions() {
    let sandbox = with_change();
    let options = "--subject change --baseline base --cases 40 --seed 1 --fail-on-findings";
    let listing = sandbox.expect(1, &format!("fuzz {options}")).stdout;
    let [(_, finding)] = &sandbox.findings("hunt")[..] else { panic!("{listing}") };
    assert_eq!(finding["signature"], "rejected: error: no Float64");
    assert!(listing.contains("cases: rejected: error: no Tessellation"), "{listing}");
    assert!(listing.contains("failures are the baseline's too"), "{listing}");
}

#[test]
fn a_hunt_in_one_pass_is_steered_toward_cases_that_it_changes() {
    let sandbox = Sandbox::new();
    let script = r#"cp "$1" "$2"
        if spirv-dis "$1" | grep -q OpSwitch; then spirv-opt --compact-ids --skip-validation "$1" -o "$2"; fi"#;
    sandbox.script("tool", script);
    sandbox.write("spvhunt.toml", "[subject.tool]\ncommand = ['./tool', '{input}', '{output}']");
    let changed = |options: &str, out: &str| {
        let command = format!(
            "fuzz --subject tool --variant command --cases 80 --seed 1 -j 1 {options} --out {out}"
        );
        let listing = sandbox.expect(0, &command).stdout;
        let count = &sandbox.json(&format!("{out}/summary.json"))["subjects"]["tool"]["changed"];
        assert!(
            listing.contains(&format!("tool command changed {count} of 80 cases")),
            "{listing}"
        );
        count.as_u64().unwrap()
    };
    let (steered, plain) = (changed("", "steered"), changed("--no-adapt", "plain"));
    assert!(plain > 0 && steered > 2 * plain, "{steered} against {plain}");
}

#[test]
fn another_build_of_spvhunt_is_a_baseline_for_naga() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "other",
        &format!(r#"touch started; exec '{}' "$@""#, env!("CARGO_BIN_EXE_spvhunt")),
    );
    sandbox.write("spvhunt.toml", "[subject.naga-trunk]\nkind = 'naga'\nprogram = './other'");
    let ran =
        sandbox.expect(0, "check frexp-dvec4.spvasm --subject naga --baseline naga-trunk --json");
    assert_ne!(ran.json_lines()[0]["shared"], json!([]));
    assert!(sandbox.path("started").exists());
}

#[test]
fn a_failure_in_a_variant_that_the_baseline_lacks_is_no_regression() {
    let sandbox = Sandbox::new();
    sandbox.script("old", r#"[ "$1" = --help ] && echo --ccp && exit; exec spirv-opt "$@""#);
    sandbox.script("new", r#"[ "$2" = --vector-dce ] && kill -SEGV $$; exec spirv-opt "$@""#);
    let subject = |name| format!("[subject.{name}]\nkind = 'spirv-opt'\nprogram = './{name}'\n");
    sandbox.write("spvhunt.toml", subject("old") + &subject("new"));
    let check = "check frexp-dvec4.spvasm --subject new --variant=--vector-dce --baseline";
    sandbox.expect(0, &format!("{check} old"));
    sandbox.expect(1, &format!("{check} spirv-opt"));
}
