//! Our own work (front end, passes, validation, building LLVM IR) as a share of LLVM's time.
//!
//! `cargo bench -p spvhunt-compiler --bench llvm_share [-- DIR]` takes the modules in DIR, or else
//! generated ones.

use spvhunt_case::{Case, FeatureSet, is_case_file};
use spvhunt_compiler::backend::{AmdgpuModule, BackendError, Llvm};
use spvhunt_compiler::{Options, entry_points, lower};
use spvhunt_spirv::Module;
use std::time::{Duration, Instant};

const GENERATED: u64 = 100;
/// The quickest of these runs counts, which leaves out what other processes took.
const RUNS: usize = 3;
const TARGET_PERCENT: f64 = 20.0;

fn modules() -> Vec<Module> {
    let cases: Vec<Case> = match std::env::args().skip(1).find(|word| !word.starts_with('-')) {
        Some(folder) => {
            let files =
                walkdir::WalkDir::new(folder).into_iter().map(|file| file.unwrap().into_path());
            files
                .filter(|path| is_case_file(path))
                .filter_map(|path| Case::load(&path).ok())
                .collect()
        }
        None => {
            let generate = |index| spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL);
            (0..GENERATED).map(|index| generate(index).case).collect()
        }
    };
    cases.iter().filter_map(|case| case.module().ok()).collect()
}

/// The time in the front end and the passes, in building LLVM IR, and in LLVM.
fn compile(module: &Module, options: &Options) -> Result<[Duration; 3], BackendError> {
    let start = Instant::now();
    let shader = lower(module, options, &mut ())?;
    let lowered = Instant::now();
    let llvm = Llvm::default();
    let mut amdgpu = AmdgpuModule::new(&llvm, options);
    amdgpu.add(&shader, None)?;
    let built = Instant::now();
    amdgpu.prepare()?;
    amdgpu.object()?;
    Ok([lowered - start, built - lowered, built.elapsed()])
}

fn main() {
    let modules = modules();
    for optimise in [false, true] {
        let (mut totals, mut count) = ([0.0; 3], 0);
        for module in &modules {
            for entry in entry_points(module) {
                let mut options = Options::default();
                (options.entry, options.stage, options.optimise) =
                    (Some(entry.name), entry.stage, optimise);
                let runs: Result<Vec<_>, _> =
                    (0..RUNS).map(|_| compile(module, &options)).collect();
                let Ok(runs) = runs else { continue };
                for (part, total) in totals.iter_mut().enumerate() {
                    *total += runs.iter().map(|run| run[part]).min().unwrap().as_secs_f64();
                }
                count += 1;
            }
        }
        assert!(count > 0, "nothing was compiled");
        let [middle, building, llvm] = totals.map(|total| 1e3 * total / f64::from(count));
        println!(
            "-O{}, {count} entry points, each: front end, passes and validation {middle:.2} ms, \
             building LLVM IR {building:.2} ms, LLVM {llvm:.2} ms; ours is {:.1}% of LLVM's \
             (target: at most {TARGET_PERCENT}%)",
            if optimise { 2 } else { 0 },
            100.0 * (middle + building) / llvm,
        );
    }
}
