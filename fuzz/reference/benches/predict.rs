//! The reference's speed beside spirv-val's, and how much of the generator's output it pins down.
//!
//! `cargo bench -p spvhunt-reference -- [CASES]`

use spvhunt_case::{FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_reference::predict;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

fn main() {
    let count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1000);
    let generate = |index| spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL).case;
    let cases: Vec<_> = (0..count).map(generate).collect();
    let instructions: usize = cases.iter().map(|case| case.instruction_count()).sum();
    let start = Instant::now();
    let valid = cases.iter().filter(|c| validate(&c.words, &ValidatorOptions::default()).is_ok());
    println!("{} valid cases, {instructions} instructions", valid.count());
    let validation = start.elapsed();

    for rasteriser in [Rasteriser::Chained, Rasteriser::Device] {
        let (mut time, mut known, mut all) = (Duration::ZERO, 0, 0);
        let mut stops: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, case) in cases.iter().enumerate() {
            let module = case.module().expect("the generator's modules decode");
            let start = Instant::now();
            let outcome = predict(case, &module, rasteriser);
            time += start.elapsed();
            match outcome {
                Ok(prediction) => {
                    known += prediction.compare_translation(&prediction).compared;
                    all += prediction.outputs().count();
                }
                Err(stop) => {
                    let reason = stop.to_string().replace(|c: char| c.is_ascii_digit(), "");
                    stops.entry(reason).or_default().push(index);
                }
            }
        }
        println!(
            "{rasteriser:?}: {:.0?} a case, {:.1} times as fast as spirv-val; {:.1}% of {all} scalars known",
            time / count.max(1) as u32,
            validation.as_secs_f64() / time.as_secs_f64(),
            100.0 * known as f64 / all as f64,
        );
        for (reason, indices) in stops {
            println!("  {} from case {}: {reason}", indices.len(), indices[0]);
        }
    }
}
