//! The scripts that spvhunt writes, run by Amber itself.
//!
//! `SPVHUNT_AMBER` names the program, which must find lavapipe. `SPVHUNT_CONFIG` may name the
//! `spvhunt.toml` for the same lavapipe.

use crate::support::{Ran, Sandbox};
use serde_json::Value;
use spvhunt_case::{Bounds, Case, Claim, Expected, FeatureSet, Pipeline, ScalarType};
use spvhunt_reference::DeviceClaims;
use std::collections::BTreeMap;
use std::process::Command;

const SCRIPTS_OF_EACH_KIND: usize = 100;

fn lavapipe() -> String {
    let config = std::env::var("SPVHUNT_CONFIG").map(|path| format!(" --config '{path}'"));
    format!("--subject lavapipe{}", config.unwrap_or_default())
}

/// Generated cases on which lavapipe passes with something to compare, with their indices.
fn passing_cases() -> impl Iterator<Item = (usize, Case)> {
    (0..).step_by(50).flat_map(|first| {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("batch")).unwrap();
        let generate = |index| spvhunt_generator::generate_seeded(1, index as u64, FeatureSet::ALL);
        let cases: Vec<_> =
            (first..first + 50).map(|index| (index, generate(index).case)).collect();
        for (index, case) in &cases {
            case.save(&sandbox.path(&format!("batch/{index:06}.spv"))).unwrap();
        }
        let check = format!("check batch --json {}", lavapipe());
        let verdicts = Ran::of(&mut sandbox.command(&check)).json_lines();
        assert_eq!(verdicts.len(), cases.len());
        let passes = |verdict: &Value| verdict["verdict"] == "pass" && verdict["compared"] != 0;
        cases.into_iter().zip(verdicts).filter(move |pair| passes(&pair.1)).map(|pair| pair.0)
    })
}

fn run_on_amber(script: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("test.amber", script);
    let program = std::env::var_os("SPVHUNT_AMBER").expect("SPVHUNT_AMBER is set");
    Ran::of(Command::new(program).args(["-v", "1.3", "-d"]).arg(sandbox.path("test.amber")))
}

/// An EXPECT does not hold, as against a script that Amber refuses.
fn fails_an_expectation(ran: &Ran) -> bool {
    ran.status == 1 && ran.stderr.contains("Verifier failed")
}

/// A claim that no value allowed by the old one satisfies.
fn falsified(claim: &Claim) -> Claim {
    let (Expected::Value { bits, bounds }, scalar) = (claim.expected.clone(), claim.scalar) else {
        unreachable!("the reference claims only values")
    };
    let value = scalar.decode(bits);
    let (low, high) = match bounds {
        Some(Bounds::Within { low, high }) => (low, high),
        _ => (value, value),
    };
    let bits = match scalar {
        ScalarType::Float(_) if value.is_nan() || low > 1.0 || high < 1.0 => scalar.encode(1.0),
        ScalarType::Float(_) => scalar.encode(high * 2.0),
        _ if low == high => bits ^ 1,
        _ => scalar.encode(high + 1.0),
    };
    Claim::new(claim.place, scalar, Expected::Value { bits, bounds: None })
}

fn is_draw(case: &Case) -> bool {
    case.pipelines.iter().any(|pipeline| matches!(pipeline, Pipeline::Graphics { .. }))
}

#[test]
#[ignore = "needs Amber in SPVHUNT_AMBER"]
fn scripts_of_passing_cases_pass_on_amber_until_a_value_is_changed() {
    let (mut counts, mut wrong) = ([0; 2], Vec::new());
    let mut refused = BTreeMap::<String, usize>::new();
    for (index, case) in passing_cases() {
        if counts == [SCRIPTS_OF_EACH_KIND; 2] {
            break;
        }
        let count = &mut counts[usize::from(is_draw(&case))];
        if *count == SCRIPTS_OF_EACH_KIND {
            continue;
        }
        let mut claims =
            DeviceClaims::new(&case, &case.module().unwrap()).unwrap().claims().to_vec();
        let script = match case.to_amber_with(&claims) {
            Ok(script) if !claims.is_empty() => script,
            other => {
                let why = other.err().unwrap_or("nothing is known".to_owned());
                *refused.entry(why.split(',').next().unwrap().to_owned()).or_default() += 1;
                continue;
            }
        };
        *count += 1;
        let changed = index % claims.len();
        claims[changed] = falsified(&claims[changed]);
        let [right, changed] =
            [&script, &case.to_amber_with(&claims).unwrap()].map(|s| run_on_amber(s));
        if right.status != 0 || !fails_an_expectation(&changed) {
            wrong.push(format!(
                "case {index}: {} {}, then {}",
                right.status, right.stderr, changed.status
            ));
        }
    }
    println!("no script: {refused:#?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs Amber in SPVHUNT_AMBER"]
fn scripts_of_regressions_fail_on_amber_where_the_bug_is() {
    let mut wrong = Vec::new();
    let mut regressions = spvhunt_corpus::regressions();
    regressions.retain(|(name, _)| name.starts_with("lavapipe-"));
    for (name, case) in regressions {
        let sandbox = Sandbox::new();
        case.save(&sandbox.path("case.spv")).unwrap();
        if Ran::of(&mut sandbox.command(&format!("check case.spv {}", lavapipe()))).status != 1 {
            continue;
        }
        // With no time to reduce in, the script is that of the case as it is stored.
        Ran::of(
            &mut sandbox
                .command(&format!("reduce case.spv -o it.amber --time 0.001 {}", lavapipe())),
        );
        let script = std::fs::read_to_string(sandbox.path("it.amber")).ok();
        let ran = script.map(|script| run_on_amber(&script));
        let fails = ran.as_ref().is_some_and(|ran| ran.status == -1 || fails_an_expectation(ran));
        println!("{name}: {}", ran.map_or("no script".to_owned(), |ran| ran.stderr));
        wrong.extend((!fails).then_some(name));
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}
