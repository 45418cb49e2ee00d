//! Prints what a run of generated cases holds: `survey [CASES [SEED]]`.

#[path = "../tests/it/census.rs"]
mod census;

use census::Census;
use spvhunt_case::FeatureSet;
use std::process::ExitCode;

/// How many of the cases that went wrong in one way are named.
const SHOWN: usize = 10;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let (cases, seed) = match numbers.as_deref() {
        Ok([]) => (1000, 1),
        Ok(&[cases @ 1..=u64::MAX]) => (cases, 1),
        Ok(&[cases @ 1..=u64::MAX, seed]) => (cases, seed),
        _ => {
            eprintln!("usage: survey [CASES [SEED]]");
            return ExitCode::from(2);
        }
    };
    let census = Census::take(seed, 0..cases, FeatureSet::ALL);
    println!("valid: {} of {cases}", cases as usize - census.invalid.len());
    for (index, reason) in census.invalid.iter().take(SHOWN) {
        println!("  case {index}: {reason}");
    }
    let [median, ninth, largest] = [50, 90, 100].map(|percentile| census.size_at(percentile));
    println!("instructions: median {median}, 90% within {ninth}, largest {largest}");
    println!("core opcodes: {}", census.opcodes.len());
    println!("GLSL.std.450 instructions: {}", census.glsl_instructions.len());
    println!("SPIR-V versions: {}", census.versions.len());
    println!("features: {} of {}", census.features.iter().count(), FeatureSet::ALL.iter().count());
    println!("several stages: {:.1}%", census.percent(census.multi_stage));
    for (family, percent) in census.families() {
        println!("{family}: {percent:.1}%");
    }
    for (name, predictions) in [("chained", &census.chained), ("on a device", &census.device)] {
        let (stopped, compared) =
            (census.percent(predictions.stops.len()), predictions.percent_compared());
        println!("{name}: {stopped:.2}% inconclusive, {compared:.1}% of output scalars compared");
        let blind = &predictions.blind;
        let shown = &blind[..blind.len().min(SHOWN)];
        println!(
            "  {:.2}% of cases compare nothing, such as {shown:?}",
            census.percent(blind.len())
        );
        for (index, stop) in predictions.stops.iter().take(SHOWN) {
            println!("  case {index}: {stop}");
        }
    }
    if census.invalid.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
