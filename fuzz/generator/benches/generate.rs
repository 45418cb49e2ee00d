//! Instructions generated in a second of CPU time, beside the rate at which spirv-val reads them.

use rustix::time::{ClockId, clock_gettime};
use spvhunt_case::{FeatureSet, ValidatorOptions, validate};
use spvhunt_generator::generate_seeded;

const CASES: u64 = 5000;

fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let start = now();
    (work(), now() - start)
}

fn main() {
    let generate = |index| generate_seeded(1, index, FeatureSet::ALL).case;
    let (cases, generating) = cpu_seconds(|| (0..CASES).map(generate).collect::<Vec<_>>());
    let options = ValidatorOptions::default();
    let (all_valid, validating) =
        cpu_seconds(|| cases.iter().all(|case| validate(&case.words, &options).is_ok()));
    assert!(all_valid);
    let instructions: usize = cases.iter().map(|case| case.instruction_count()).sum();
    println!("{:.0} instructions a second", instructions as f64 / generating);
    println!("{:.0} cases a second", CASES as f64 / generating);
    println!("{:.1} times as fast as spirv-val", validating / generating);
}
