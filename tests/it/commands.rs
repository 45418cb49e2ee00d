//! `spvhunt.toml` and the commands that it declares.

use crate::support::Sandbox;
use serde_json::Value;
use std::path::Path;

const CASE: &str = "frexp-dvec4.spvasm";

/// A subject `tool` that runs `script` with the input as `$1` and the output as `$2`.
fn declaring(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tool.sh", script);
    let command = "command = ['sh', 'tool.sh', '{input}', '{output}']";
    sandbox.write("spvhunt.toml", format!("[subject.tool]\n{command}\n{keys}\n"));
    sandbox
}

fn verdict(script: &str, keys: &str, status: i32) -> Value {
    let ran =
        declaring(script, keys).expect(status, &format!("check {CASE} --subject tool --json"));
    ran.json_lines().remove(0)
}

#[test]
fn each_way_to_end_has_its_verdict() {
    let keys = "unsupported-exit-codes = [77]\nunsupported-pattern = 'no f64'";
    for (script, expected) in [
        ("true", "pass"),
        ("exit 77", "unsupported"),
        ("echo sorry, no f64; exit 1", "unsupported"),
        ("echo sorry, no f64; kill -ABRT $$", "unsupported"),
        ("echo error: bad id; exit 1", "rejected"),
        ("kill -SEGV $$", "crash"),
        ("sh -c 'kill -SEGV $$'; exit $?", "crash"),
        ("printf \"thread 'main' panicked at a.rs:1:1:\\nboom\\n\"; exit 101", "crash"),
    ] {
        let is_finding = !["pass", "unsupported"].contains(&expected);
        let line = verdict(script, keys, is_finding.into());
        assert_eq!(line[if is_finding { "kind" } else { "verdict" }], expected, "{script}: {line}");
    }
}

#[test]
fn written_spirv_gets_every_oracle() {
    let edit =
        |sed| format!("spirv-dis \"$1\" | sed '{sed}' | spirv-as --target-env spv1.3 - -o \"$2\"");
    let copied = verdict(&edit(""), "", 0);
    assert!(copied["compared"].as_u64() > Some(0), "{copied}");
    assert_eq!(verdict(&edit("/OpMemoryModel/d"), "", 1)["kind"], "invalid-output");
    assert_eq!(verdict(&edit("s/Location 0/Location 7/"), "", 1)["kind"], "interface");
    assert_eq!(verdict(&edit("/OpStore/d"), "", 1)["kind"], "wrong-result");
    assert_eq!(verdict("true", "writes-spirv = true", 1)["kind"], "invalid-output");
    assert_eq!(verdict("echo text > \"$2\"", "", 0)["verdict"], "pass");
}

#[test]
fn a_command_that_misbehaves_costs_one_case_and_leaves_nothing() {
    for (misdeed, kind) in [
        ("sleep 600", "hang"),
        ("while :; do :; done", "hang"),
        ("exec tail /dev/zero", "rejected"),
        ("exec yes", "crash"),
        ("kill -KILL $$", "crash"),
    ] {
        let script = format!(
            "[ -e done ] && exit 0; touch done\nsetsid sleep 600 & echo $! $$ > pids\n{misdeed}"
        );
        let sandbox = declaring(&script, "timeout = 1.5\nmemory = 256");
        let lines =
            sandbox.expect(1, &format!("check {CASE} {CASE} --subject tool --json")).json_lines();
        assert_eq!(lines[0]["kind"], kind, "{misdeed}: {}", lines[0]);
        assert_eq!(lines[1]["verdict"], "pass", "{misdeed}");
        for pid in sandbox.read("pids").split_whitespace() {
            let stat = std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
            assert!(stat.map_or(true, |stat| stat.contains(") Z ")), "{misdeed} left {pid}");
        }
    }
}

#[test]
fn arguments_stay_text_and_the_environment_and_version_are_the_users() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.spvasm", sandbox.read(CASE).replace("\"main\"", "\"$(x) {input}\""));
    let table = r#"[subject.tool]
        command = ['sh', '-c', 'echo "$1|$2|$WORD" > seen', '{input}', '{entry}', '{stage}']
        version-command = ['echo', 'tool 1.2']
        env = { WORD = 'a b' }"#;
    sandbox.write("spvhunt.toml", table);
    let lines = sandbox.expect(0, "check odd.spvasm --subject tool --json").json_lines();
    assert_eq!(lines[0]["version"], "tool 1.2");
    assert_eq!(sandbox.read("seen"), "$(x) {input}|frag|a b\n");
}

#[test]
fn features_confine_generated_cases_and_refuse_others() {
    let sandbox =
        declaring("! spirv-dis \"$1\" | grep -q Float64", "without-features = ['float64']");
    assert!(sandbox.expect(0, &format!("check {CASE} --subject tool")).stdout.contains("float64"));
    sandbox.expect(0, "fuzz --subject tool --cases 30 --jobs 1 --seed 1 --out hunt");
    assert_eq!(sandbox.json("hunt/summary.json")["subjects"]["tool"]["pass"], 30);
}

#[test]
fn a_missing_program_is_no_finding() {
    let sandbox = declaring("no-such-program", "");
    sandbox.expect(2, &format!("check {CASE} --subject tool"));
    sandbox.write("spvhunt.toml", "[subject.tool]\ncommand = ['./absent', '{input}']");
    assert!(sandbox.expect(2, &format!("check {CASE} --subject tool")).stderr.contains("absent"));
}

#[test]
fn a_mistake_in_the_file_names_its_line() {
    let sandbox = Sandbox::new();
    for (table, line, word) in [
        ("[subject.a]\ncommand = ['x', '{input}']\ntime-out = 3", 4, "time-out"),
        ("[subject.a]\ncommand = ['x', '{input}']\nmanifest = 'm'", 4, "manifest"),
        ("[subject.a]\ncommand = ['x', '{input}']\ntimeout = -1", 4, "positive"),
        ("[subject.a]\nfeatures = ['float65']", 3, "float65"),
        ("[subject.a]\nunsupported-pattern = '('", 3, "group"),
        ("[subject.a]\ncommand = ['x']", 2, "{input}"),
        ("[subject.a]\nkind = 'lavapip'", 2, "lavapipe"),
        ("[subject.naga]\ncommand = ['x', '{input}']", 2, "built-in"),
        ("[subject.'../a']\nkind = 'naga'", 2, "letters"),
        ("[subjects.a]", 2, "subjects"),
    ] {
        sandbox.write("spvhunt.toml", format!("\u{feff}# Mine\n{table}").replace('\n', "\r\n"));
        let error = sandbox.expect(2, &format!("check {CASE} --subject naga")).stderr;
        assert!(error.contains(&format!("line {line}:")) && error.contains(word), "{error}");
    }
}

#[test]
fn the_example_file_works() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", include_str!("../../spvhunt.example.toml"));
    let command =
        "check sampled-image.spvasm --subject my-optimiser --subject my-translator --json";
    let lines = sandbox.expect(0, command).json_lines();
    assert_eq!([&lines[0]["verdict"], &lines[1]["verdict"]], ["pass", "pass"]);
}
