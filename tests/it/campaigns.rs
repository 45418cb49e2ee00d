//! Campaigns that are resumed, shared out, stopped and killed.

use crate::support::Sandbox;
use rustix::process::{Pid, Signal, kill_process};
use std::collections::BTreeMap;
use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

const FAULTY: &str = "--subject compiler --inject sampled-image-as-image --seed 2";

fn wait_until(what: &str, mut is_true: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_true() {
            return;
        }
        sleep(Duration::from_millis(20));
    }
    panic!("it never happened that {what}");
}

/// Its workers keep their scratch folders in `tmp`.
fn start(sandbox: &Sandbox, options: &str) -> Child {
    fs::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command(&format!("fuzz {options}"));
    command
        .env("TMPDIR", sandbox.path("tmp"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn counts(sandbox: &Sandbox, campaign: &str) -> BTreeMap<String, u64> {
    let findings = sandbox.findings(campaign).into_iter();
    findings.map(|(_, f)| (f["signature"].to_string(), f["count"].as_u64().unwrap())).collect()
}

#[test]
fn two_runs_on_one_folder_equal_one_long_run() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "fuzz --subject reference --cases 30 --seed 3 --no-adapt --out halves");
    sandbox.expect(0, "fuzz --subject reference --cases 20 --no-adapt --out halves");
    sandbox.expect(0, "fuzz --subject reference --cases 50 --seed 3 --no-adapt --out whole");
    let [halves, whole] =
        ["halves", "whole"].map(|name| sandbox.json(&format!("{name}/summary.json")));
    assert_eq!(halves["cases"], 50);
    assert_eq!(
        (&halves["instructions"], &halves["features"]),
        (&whole["instructions"], &whole["features"])
    );
}

#[test]
fn merged_shards_equal_one_run_and_merging_again_changes_nothing() {
    let sandbox = Sandbox::new();
    let options = format!("{FAULTY} --cases 62 --no-adapt");
    sandbox.expect(0, &format!("fuzz {options} --out whole"));
    for shard in 1..=4 {
        sandbox.expect(0, &format!("fuzz {options} --shard {shard}/4 --out s{shard}"));
    }
    let merge = || {
        sandbox.expect(0, "triage s1 s2 s3 s4 --out merged");
        (
            counts(&sandbox, "merged"),
            sandbox.read("merged/summary.json"),
            sandbox.read("merged/index.html"),
        )
    };
    let once = merge();
    assert!(!once.0.is_empty());
    assert_eq!(once.0, counts(&sandbox, "whole"));
    assert_eq!(
        sandbox.json("merged/summary.json")["instructions"],
        sandbox.json("whole/summary.json")["instructions"]
    );
    assert_eq!(merge(), once);
}

#[test]
fn a_second_process_is_refused_and_sigterm_saves() {
    let sandbox = Sandbox::new();
    let mut first = start(&sandbox, "--subject reference --jobs 1");
    let has_cases = || {
        sandbox.path("hunt/summary.json").exists()
            && sandbox.json("hunt/summary.json")["cases"] != 0
    };
    wait_until("a case was checked", has_cases);
    let refusal = sandbox.expect(2, "fuzz --subject reference --cases 1").stderr;
    assert!(refusal.contains("another spvhunt"), "{refusal}");
    kill_process(Pid::from_child(&first), Signal::TERM).unwrap();
    assert_eq!(first.wait().unwrap().code(), Some(0));
    let cases = sandbox.json("hunt/summary.json")["cases"].clone();
    let positions = sandbox.json("hunt/state.json")["positions"].clone();
    assert_eq!(positions.as_object().unwrap().values().next(), Some(&cases));
    assert!(sandbox.path("hunt/index.html").exists());
}

#[test]
fn kills_lose_no_finding_and_leave_no_worker() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(1);
    sandbox.expect(0, &format!("fuzz {FAULTY} --cases 62"));
    let mut known = counts(&sandbox, "hunt");
    assert!(!known.is_empty());
    let marker = format!("TMPDIR={}", sandbox.path("tmp").display());
    let is_ours = |process: fs::DirEntry| {
        fs::read(process.path().join("environ"))
            .is_ok_and(|e| String::from_utf8_lossy(&e).contains(&marker))
    };
    for _ in 0..20 {
        let mut campaign = start(&sandbox, &format!("{FAULTY} --subject naga"));
        sleep(Duration::from_millis(random.u64(20..700)));
        campaign.kill().unwrap();
        campaign.wait().unwrap();
        wait_until("the workers left", || !fs::read_dir("/proc").unwrap().flatten().any(is_ours));
        sandbox.expect(0, "report hunt");
        let now = counts(&sandbox, "hunt");
        assert!(known.iter().all(|(signature, count)| now.get(signature) >= Some(count)));
        known = now;
    }
    for (folder, _) in sandbox.findings("hunt") {
        for file in ["report.md", "original.spv", "reduced.spv", "reduced.spvasm", "reproduce.sh"] {
            assert!(sandbox.path(&folder).join(file).metadata().unwrap().len() > 0);
        }
    }
}

#[test]
fn waiting_for_a_core_is_not_a_hang() {
    let sandbox = Sandbox::new();
    // Each case needs a twentieth of its limit in CPU time, and gets a thirtieth of a core.
    let busy = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done";
    sandbox.write(
        "spvhunt.toml",
        format!("[subject.busy]\ncommand = ['sh', '-c', '{busy}', '{{input}}']\n"),
    );
    sandbox.expect(0, "fuzz --subject busy --cases 64 --jobs 64 --timeout 1 --seed 1");
    assert_eq!(sandbox.json("hunt/summary.json")["subjects"]["busy"]["pass"], 64);
}

#[test]
fn what_a_campaign_has_learnt_to_avoid_outlasts_it() {
    let sandbox = Sandbox::new();
    let script = r#"if spirv-dis "$0" | grep -q Float64; then echo no doubles; exit 1; fi"#;
    let subject = format!("command = ['sh', '-c', '{script}', '{{input}}']");
    sandbox.write("spvhunt.toml", format!("[subject.picky]\n{subject}"));
    let refusals_after = |cases| {
        sandbox.expect(0, &format!("fuzz --subject picky --cases {cases} --seed 1 --jobs 1"));
        let tally = &sandbox.json("hunt/summary.json")["subjects"]["picky"];
        assert!(tally["avoided"].get("float64").is_some(), "{tally}");
        tally["finding"].as_u64().unwrap()
    };
    let first = refusals_after(100);
    assert!(first >= 6 && refusals_after(49) <= first + 1);
}

#[test]
fn a_finding_that_was_cut_short_is_reduced_further_by_the_next_run() {
    let sandbox = Sandbox::new();
    // While the file is there, a reduction cannot end within the campaign's grace.
    let script = format!(
        r#"if [ -e "{}" ]; then sleep 1.5; fi; if spirv-dis "$0" | grep -q OpStore; then echo bad store; exit 1; fi"#,
        sandbox.path("slow").display()
    );
    let subject = format!("command = ['sh', '-c', '{script}', '{{input}}']");
    sandbox.write("spvhunt.toml", format!("[subject.picky]\n{subject}"));
    sandbox.write("slow", "");
    // The first case of this seed is one that an old spirv-dis can read.
    sandbox.expect(0, "fuzz --subject picky --time 0.1 --seed 2 --jobs 1");
    let [(folder, before)] = &sandbox.findings("hunt")[..] else { panic!("expected one finding") };
    assert_eq!(before["fully_reduced"], false);
    sandbox.write(&format!("{folder}/notes.txt"), "mine");

    fs::remove_file(sandbox.path("slow")).unwrap();
    sandbox.expect(0, "fuzz --subject picky --cases 0");
    let [(_, after)] = &sandbox.findings("hunt")[..] else { panic!("expected one finding") };
    assert_eq!((&after["fully_reduced"], &after["count"]), (&true.into(), &before["count"]));
    assert!(after["reduced_instructions"].as_u64() < before["reduced_instructions"].as_u64());
    assert_eq!(sandbox.read(&format!("{folder}/notes.txt")), "mine");
    assert_eq!(fs::read_dir(sandbox.path("hunt/pending")).unwrap().count(), 0);
}

#[test]
fn a_failure_on_every_module_is_reported_and_does_not_wait_for_ever() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", "[subject.broken]\ncommand = ['false', '{input}']\n");
    sandbox.expect(0, "fuzz --subject broken --cases 1 --seed 1");
    assert_eq!(sandbox.findings("hunt").len(), 1);
    assert_eq!(fs::read_dir(sandbox.path("hunt/pending")).unwrap().count(), 0);
}

#[test]
fn a_case_that_is_only_slow_is_not_the_reduction_of_a_hang() {
    let sandbox = Sandbox::new();
    // Without FrexpStruct it overruns the short limit that a reduction tries first, but ends.
    let script =
        r#"text=$(spirv-dis "$0"); case $text in *Frexp*) sleep 99;; *Float64*) sleep 0.05;; esac"#;
    let subject = format!("command = ['sh', '-c', '{script}', '{{input}}']");
    sandbox.write("spvhunt.toml", format!("[subject.slow]\n{subject}"));
    sandbox.expect(0, "reduce frexp-dvec4.spvasm -o small.spvasm --subject slow --timeout 0.4");
    assert!(sandbox.read("small.spvasm").contains("Frexp"));
}
