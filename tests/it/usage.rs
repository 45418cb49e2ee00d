//! Help, bad usage and the small commands.

use crate::support::Sandbox;
use std::fs;

#[test]
fn every_command_shows_an_example() {
    let sandbox = Sandbox::new();
    for command in "fuzz gen check run compile reduce cmin triage report faults doctor".split(' ') {
        let help = sandbox.expect(0, &format!("{command} --help")).stdout;
        assert!(
            help.split_once("Example").is_some_and(|(_, rest)| rest.contains("spvhunt")),
            "{command}"
        );
    }
}

#[test]
fn bad_usage_names_its_cause_and_makes_no_folder() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        ("--subject nagga", "nagga"),
        ("--inject nothing", "nothing"),
        ("--gpu gfx1", "gfx1"),
        ("--shard 5/4", "5/4"),
        ("--timeout 0", "seconds"),
        ("--target-env metal", "metal"),
        ("--known absent.toml", "absent.toml"),
    ] {
        let ran = sandbox.expect(2, &format!("fuzz --cases 1 {options}"));
        assert!(ran.stderr.contains(cause), "{options}: {}", ran.stderr);
    }
    assert!(!sandbox.path("hunt").exists());
}

#[test]
fn one_seed_gives_the_same_files() {
    let sandbox = Sandbox::new();
    let generate = |seed, folder: &str| {
        sandbox.expect(0, &format!("gen --seed {seed} --count 3 --out {folder}"));
        ["spv", "inputs.json"]
            .map(|kind| fs::read(sandbox.path(&format!("{folder}/{seed}-000002.{kind}"))).unwrap())
    };
    assert_eq!(generate(4, "a"), generate(4, "b"));
    assert_ne!(generate(4, "a"), generate(5, "c"));
}

#[test]
fn run_prints_each_output() {
    let ran = Sandbox::new().expect(0, "run unroll-phi-in-body.spvasm");
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(
        lines[1].starts_with("set 0 binding 0 at byte 4: u32")
            && lines[1].contains("1 (0x00000001)")
    );
}

#[test]
fn doctor_gives_versions() {
    let listing = Sandbox::new().expect(0, "doctor").stdout;
    assert!(
        listing.lines().any(|line| line.starts_with("naga") && line.contains("naga 31")),
        "{listing}"
    );
}
