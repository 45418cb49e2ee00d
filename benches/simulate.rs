//! Runs generated dispatches as machine code: the share that is compared, each mismatch, and the
//! simulator's time as a share of the compiler's.
//!
//! `cargo bench --bench simulate -- COUNT CONFIG SUBJECT:VARIANT...`, such as
//! `5000 target/current.toml radv:navi31 compiler:gfx1100-O2`

use anyhow::{Context, Result};
use spvhunt_case::Feature::{Fragment, Geometry, Tessellation, Vertex};
use spvhunt_checker::{Checker, Kind, Outcome, Scope, Settings, WORKER_ARGUMENT, serve};
use spvhunt_generator::generate_seeded;
use std::collections::BTreeMap;

const SEED: u64 = 1;
/// Each of these is compiled once more, to time the compiler alone.
const TIMED_CASES: u64 = 300;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    match &arguments[..] {
        [first, ..] if first == WORKER_ARGUMENT => Ok(serve()?),
        [count, config, runs @ ..] => runs.iter().try_for_each(|run| {
            let (subject, variant) = run.split_once(':').context("expected SUBJECT:VARIANT")?;
            let mut settings = Settings::new(subject);
            settings.config = Some(config.into());
            settings.gpu = variant.split('-').next().map(str::to_owned);
            measure(&mut Checker::start(settings)?, variant, count.parse()?)
        }),
        _ => {
            println!("usage: cargo bench --bench simulate -- COUNT CONFIG SUBJECT:VARIANT...");
            Ok(())
        }
    }
}

fn measure(checker: &mut Checker, variant: &str, count: u64) -> Result<()> {
    let features = checker.info().features.without([Vertex, Tessellation, Geometry, Fragment]);
    let (mut compared, mut compiling, mut simulating) = (0, 0.0, 0.0);
    let mut others: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    for index in 0..count {
        let case = generate_seeded(SEED, index, features).case;
        let verdict = checker.check_valid(&case, &Scope::Variant(variant.to_owned()))?;
        let wrong = verdict.failures().iter().any(|failure| failure.kind == Kind::WrongResult);
        let passes = matches!(verdict.outcome, Outcome::Pass(_)) && verdict.compared > 0;
        compared += u64::from(passes || wrong);
        if !passes {
            let reason = verdict.failures().first().map(|failure| failure.signature.clone());
            let reason = reason.unwrap_or_else(|| verdict.outcome.reason());
            others.entry(format!("{}: {reason}", verdict.outcome.name())).or_default().push(index);
        } else if index < TIMED_CASES {
            simulating += verdict.simulator_seconds;
            compiling += checker.check_valid(&case, &Scope::compiling(variant))?.cpu_seconds;
        }
    }
    let (subject, share) = (&checker.settings().subject, simulating / compiling);
    println!(
        "{subject} {variant}: {compared} of {count} compared; simulating takes {share:.3} of compiling"
    );
    for (reason, cases) in others {
        println!("  {} {reason} {cases:?}", cases.len());
    }
    Ok(())
}
