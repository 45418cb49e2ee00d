//! `spvhunt cmin`, and the corpora that ship with spvhunt.

use crate::support::{Sandbox, copy_files};
use spvhunt_case::{Case, coverage, coverage_hashes};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

fn contents(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

fn cases(folder: &Path) -> Vec<Case> {
    let paths = contents(folder).into_keys().map(|name| folder.join(name));
    paths
        .filter(|path| spvhunt_case::is_case_file(path))
        .map(|path| Case::load(&path).unwrap())
        .collect()
}

fn features(cases: &[Case]) -> BTreeSet<String> {
    cases.iter().flat_map(coverage).collect()
}

#[test]
fn cmin_keeps_every_feature_and_is_a_fixed_point() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "gen --seed 1 --count 60 --out a");
    sandbox.expect(0, "gen --seed 2 --count 60 --out other");
    // The same names in both folders, and one folder twice over.
    fs::create_dir(sandbox.path("b")).unwrap();
    for (name, bytes) in
        contents(&sandbox.path("a")).keys().zip(contents(&sandbox.path("other")).values())
    {
        fs::write(sandbox.path("b").join(name), bytes).unwrap();
    }
    copy_files(&sandbox.path("a"), &sandbox.path("copy"));
    let counts = sandbox.expect(0, "cmin a b copy --out small --json").json_lines().remove(0);
    assert_eq!(counts["cases_before"], 180);
    assert_eq!(counts["features_after"], counts["features_before"]);
    assert_eq!(contents(&sandbox.path("a")), contents(&sandbox.path("copy")));

    let all = [cases(&sandbox.path("a")), cases(&sandbox.path("b"))].concat();
    let kept = cases(&sandbox.path("small"));
    assert!(kept.len() <= 120 && counts["cases_after"] == kept.len());
    assert!(kept.iter().all(|case| all.contains(case)));
    assert_eq!(features(&kept), features(&all));
    assert!(counts["features_after"].as_u64() > Some(features(&all).len() as u64), "passes count");

    sandbox.expect(0, "cmin small --out again");
    assert_eq!(contents(&sandbox.path("again")), contents(&sandbox.path("small")));
}

#[test]
fn cmin_writes_only_where_nothing_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "gen --count 2 --out a");
    sandbox.expect(0, "gen --count 2 --out b");
    let before = contents(&sandbox.path("a"));
    for out in ["a", "a/new/folder", "b/../a", "absent/../a", "b"] {
        sandbox.expect(2, &format!("cmin a --out {out}"));
    }
    assert_eq!(contents(&sandbox.path("a")), before);
    sandbox.write("a/broken.spv", "text");
    assert!(sandbox.expect(2, "cmin a --out c").stderr.contains("broken.spv"));
    assert_eq!(cases(&sandbox.path("c")).len(), 2);
}

#[test]
fn features_name_operations_shapes_and_interfaces() {
    let sandbox = Sandbox::new();
    for (file, expected) in [
        (
            "frexp-dvec4",
            &[
                "FrexpStruct struct of f64x4",
                "FConvert f32x4 fragment",
                "uniform-buffer member f64x4",
            ][..],
        ),
        (
            "unroll-phi-in-body",
            &["loop in function", "phi inputs 1", "BranchConditional from loop loop-exit"],
        ),
        (
            "patch-vertices",
            &[
                "tessellation-control input PatchVertices i32",
                "tessellation-control output patch i32",
            ],
        ),
        ("same-module", &["entry points geometry fragment"]),
    ] {
        let case = Case::load(&sandbox.path(&format!("{file}.spvasm"))).unwrap();
        let names = coverage(&case);
        assert!(expected.iter().all(|name| names.contains(*name)), "{names:#?}");
        assert_eq!(coverage_hashes(&case).len(), names.len());
    }
}

#[test]
fn the_seeds_replay() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("stored")).unwrap();
    let seeds = spvhunt_corpus::seeds();
    assert!(features(&seeds).len() >= 1000);
    for (index, case) in seeds.iter().enumerate() {
        case.save(&sandbox.path(&format!("stored/{index:03}.spv"))).unwrap();
    }
    let lines = sandbox.expect(0, "check stored --subject compiler --json").json_lines();
    assert!(
        lines.len() == seeds.len() && lines.iter().all(|line| line["verdict"] == "pass"),
        "{lines:?}"
    );
}
