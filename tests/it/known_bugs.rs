//! Each stored regression is taken for its own entry among the known bugs, and for no other.

use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};
use spvhunt_case::Case;
use spvhunt_checker::{Evidence, Explanation, Failure, KnownBug, KnownFindings, Settings};
use spvhunt_rewrite::Cure;
use std::path::Path;

const FILE: &str = include_str!("../../corpus/known-findings.toml");
const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// No trigger tells the bug of a larger case, so its symptom must do.
const TELLING_SIZE: usize = 150;

/// Each regression's entry, with its keys as they are written.
fn entries() -> Vec<(KnownBug, Value, Case)> {
    let known = KnownFindings::load(None).unwrap();
    let entry = |(name, case): (&str, Case)| {
        let bug = known.bugs().find(|bug| bug.name == name);
        let bug = bug.unwrap_or_else(|| panic!("{name} has no entry"));
        (bug.clone(), serde_json::to_value(bug).unwrap(), case)
    };
    spvhunt_corpus::regressions().into_iter().map(entry).collect()
}

#[test]
fn each_known_bug_has_a_reproducer() {
    let known = KnownFindings::load(None).unwrap();
    for bug in known.bugs().filter(|bug| !bug.missing_feature) {
        let name = &bug.name;
        let exists = |kind| Path::new(&format!("{ROOT}/corpus/regressions/{name}.{kind}")).exists();
        assert!(exists("spvasm") || exists("ll"), "{name}");
    }
}

/// Needs no subject: the failure is made up from the entry's first symptom and culprit, and
/// each cure that changes the case is taken to work.
#[test]
fn no_other_entry_could_fit_a_regression() {
    let (known, mut clashes) = (KnownFindings::load(None).unwrap(), Vec::new());
    for (bug, keys, case) in entries() {
        let signature = keys["symptoms"][0].as_str().unwrap();
        let failure: Failure = serde_json::from_value(json!({
            "kind": signature.split(':').next(), "signature": signature, "specific": false,
            "message": "", "variant": "", "step": "",
        }))
        .unwrap();
        let cures = Cure::ALL.iter().filter(|cure| cure.apply(&case).is_some());
        let mut explanation = Explanation::default();
        explanation.culprit = keys["culprits"][0].as_str().map(str::to_owned);
        explanation.rule = keys["rule"].as_str().map(str::to_owned);
        explanation.cures = Some(cures.map(|cure| cure.name.to_owned()).collect());
        let subject = keys["subject"].as_str().or(keys["subject"][0].as_str()).unwrap();
        for release in keys["versions"].as_str().unwrap().trim_start_matches("LLVM ").split("..") {
            let (settings, version) = (Settings::new(subject), format!("LLVM {release}.0"));
            let evidence = Evidence::of_reduced(&settings, &version, &failure, &case, &explanation);
            let fitting: Vec<_> = known.fitting(&evidence).iter().map(|bug| &bug.name).collect();
            if fitting != [&bug.name] {
                clashes.push(format!("{} in {release}: {fitting:?}", bug.name));
            }
        }
    }
    assert!(clashes.is_empty(), "{clashes:#?}");
}

#[test]
fn a_trigger_does_not_tell_the_bug_of_a_large_case() {
    let known = KnownFindings::load(None).unwrap();
    let failure: Failure = serde_json::from_value(json!({
        "kind": "wrong-result", "signature": "wrong-result: mismatch", "specific": false,
        "message": "", "variant": "", "step": "",
    }))
    .unwrap();
    let small = include_str!("../../corpus/regressions/lavapipe-frexp-denormal.spvasm");
    let is_known = |source: &str| {
        let case = Case::from_module(spvhunt_case::assemble(source).unwrap()).unwrap();
        let (settings, explanation) = (Settings::new("lavapipe"), Explanation::default());
        let evidence = Evidence::of_reduced(&settings, "26.2.6", &failure, &case, &explanation);
        known.identify(&evidence).known().is_some()
    };
    assert!(is_known(small));
    assert!(!is_known(&small.replace("OpReturn", &("OpNop\n".repeat(200) + "OpReturn"))));
}

fn json_line(sandbox: &Sandbox, bug: &KnownBug, options: &str) -> Value {
    let mut command = sandbox.command(&format!("check --json {options}"));
    command.arg(format!("{ROOT}/corpus/regressions/{}.spvasm", bug.name));
    // lavapipe emits other code for a processor with AVX-512.
    command.env("GALLIUM_OVERRIDE_CPU_CAPS", "avx");
    command.args(bug.variant.iter().map(|variant| format!("--variant={variant}")));
    let ran = Ran::of(&mut command);
    ran.json_lines().pop().unwrap_or_else(|| panic!("{}: {}", bug.name, ran.stderr))
}

/// The known bug that each failure of a regression is taken for, and the subject's version.
fn check(sandbox: &Sandbox, bug: &KnownBug, options: &str) -> (Vec<Value>, String) {
    let line = json_line(sandbox, bug, options);
    let known = line["bugs"].as_array().unwrap().iter().map(|each| each["known"].clone());
    (known.collect(), line["version"].as_str().unwrap().to_owned())
}

/// Runs each regression of a subject, as the sandbox's configuration has it, and answers how many
/// of those bugs are known in its release.
pub(crate) fn replay(sandbox: &Sandbox, subject: &str) -> usize {
    let mut replayed = 0;
    let is_own = |named: &Value| *named == subject || named[0] == subject;
    for (bug, keys, case) in entries().into_iter().filter(|(_, keys, _)| is_own(&keys["subject"])) {
        let name = &bug.name;
        let seconds = if keys["symptoms"][0] == "hang: no answer" { 1 } else { 10 };
        let options = format!("--subject {subject} --timeout {seconds}");
        if case.instruction_count() > TELLING_SIZE {
            let line = json_line(sandbox, &bug, &format!("{options} --no-known"));
            let has_symptom = keys["symptoms"].as_array().unwrap().contains(&line["signature"]);
            assert!(has_symptom || !bug.is_in(line["version"].as_str().unwrap()), "{line}");
            continue;
        }
        let (taken_for, version) = check(sandbox, &bug, &options);
        if !bug.is_in(&version) {
            assert!(taken_for.iter().all(|known| known != name), "{name} is known in {version}");
            continue;
        }
        assert!(!taken_for.is_empty(), "{name} passes in {version}");
        assert!(taken_for.iter().all(|known| known == name), "{name} is taken for {taken_for:?}");

        let is_other = |entry: &&str| !entry.starts_with(&format!("\nname = \"{name}\"\n"));
        let others: Vec<_> = FILE.split("[[bug]]").filter(is_other).collect();
        sandbox.write("others.toml", others.join("[[bug]]"));
        let options = format!("{options} --no-known --known others.toml");
        let (taken_for, _) = check(sandbox, &bug, &options);
        let is_new = !taken_for.is_empty() && taken_for.iter().all(Value::is_null);
        assert!(is_new, "without its entry, {name} is taken for {taken_for:?}");
        replayed += 1;
    }
    replayed
}

#[test]
fn the_regressions_of_naga_are_their_own_bugs() {
    assert!(replay(&Sandbox::new(), "naga") > 0);
}

#[test]
fn the_regressions_of_spirv_opt_are_their_own_bugs() {
    replay(&Sandbox::new(), "spirv-opt");
}

#[test]
fn the_regressions_of_spirv_cross_are_their_own_bugs() {
    replay(&Sandbox::new(), "spirv-cross");
}

#[test]
fn the_regressions_of_mesa_are_their_own_bugs() {
    for subject in ["lavapipe", "radv", "radv-llvm"] {
        replay(&Sandbox::new(), subject);
    }
}
