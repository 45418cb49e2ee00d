//! The mutation benchmark: how many mechanically wrong variants of our compiler the search finds.
//!
//! `cargo bench --bench mutations -- --help`

use clap::Parser;
use spvhunt_case::{Case, FeatureSet};
use spvhunt_checker::{InProcess, Scope, Settings};
use spvhunt_compiler::{Mutation, Options, entry_points, lower};
use spvhunt_generator::{ExpressionCoverage, generate_seeded, generate_steered};
use spvhunt_spirv::Module;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

/// The lowerings are those that the front end comes by in this many generated cases.
const SURVEY_CASES: u64 = 4000;
/// A variant that is said to be equivalent must at least survive this many.
const EQUIVALENT_CASES: u64 = 50;

#[derive(Parser)]
struct Arguments {
    /// The half that the generator may be tuned on, in place of the one that is reported
    #[arg(long)]
    tuning: bool,
    #[arg(long, default_value_t = 20_000)]
    cases: u64,
    #[arg(long, value_delimiter = ',', default_value = "1,2,3")]
    seeds: Vec<u64>,
    /// Sets of inputs tried on each case
    #[arg(long, default_value_t = 12)]
    tries: usize,
    /// Take the cases that another release's `gen --seed N --out DIR` wrote
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Only the variants whose names have one of these texts, of either half
    names: Vec<String>,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Variant {
    name: String,
    mutation: Mutation,
    is_equivalent: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let variants = variants(&arguments);
    let wrong = variants.iter().filter(|variant| !variant.is_equivalent).count();
    println!("{wrong} wrong variants, and {} set aside as equivalent", variants.len() - wrong);
    let mut status = ExitCode::SUCCESS;
    for &seed in &arguments.seeds {
        let (mut found, mut cases) = (0, Vec::new());
        for (variant, outcome) in variants.iter().zip(hunt(&arguments, seed, &variants)) {
            match (outcome.found_in, variant.is_equivalent) {
                (Some(case), true) => {
                    println!("  NOT EQUIVALENT, as case {case} shows: {}", variant.name);
                    status = ExitCode::FAILURE;
                }
                (Some(case), false) => {
                    found += 1;
                    cases.push((case + 1, &variant.name));
                }
                (None, false) => {
                    println!("  missed, though {} cases met it: {}", outcome.met, variant.name)
                }
                (None, true) => {}
            }
        }
        cases.sort_unstable();
        cases
            .iter()
            .rev()
            .take(5)
            .for_each(|(case, name)| println!("  after {case} cases: {name}"));
        let (share, median) = (100.0 * f64::from(found) / wrong as f64, cases.get(cases.len() / 2));
        let median = median.map_or(0, |median| median.0);
        println!(
            "seed {seed}: found {found} of {wrong} ({share:.1}%), half of them within {median} cases"
        );
    }
    status
}

/// A hash of its name puts a variant in one half, so a new rule moves no other.
fn variants(arguments: &Arguments) -> Vec<Variant> {
    let equivalent: BTreeMap<String, Vec<String>> =
        toml::from_str(include_str!("equivalent.toml")).expect("a list of names for each reason");
    let cases = (0..SURVEY_CASES).map(|index| generate_seeded(0, index, FeatureSet::ALL).case);
    let all = Mutation::all(cases.map(|case| case.module().expect("a valid module")));
    let is_wanted = |name: &String| match &arguments.names[..] {
        [] => {
            let mix = |state, byte| fastrand::Rng::with_seed(state ^ u64::from(byte)).u64(..);
            (name.bytes().fold(0, mix) % 2 == 0) == arguments.tuning
        }
        texts => texts.iter().any(|text| name.contains(text)),
    };
    let variant = |(name, mutation)| {
        let is_equivalent = equivalent.values().flatten().any(|listed| *listed == name);
        Variant { name, mutation, is_equivalent }
    };
    all.into_iter().filter(|(name, _)| is_wanted(name)).map(variant).collect()
}

#[derive(Clone, Default)]
struct Outcome {
    found_in: Option<u64>,
    /// The cases whose code the variant changed.
    met: usize,
}

/// Gives each variant the cases of one campaign, until one fails with it and passes without it.
fn hunt(arguments: &Arguments, seed: u64, variants: &[Variant]) -> Vec<Outcome> {
    let mut compiler = InProcess::open(Settings::new("compiler")).expect("our own compiler");
    let (seen, mut outcomes) =
        (ExpressionCoverage::default(), vec![Outcome::default(); variants.len()]);
    for index in 0..arguments.cases {
        let is_open = |&at: &usize| {
            let is_set_aside = variants[at].is_equivalent && index >= EQUIVALENT_CASES;
            outcomes[at].found_in.is_none() && !is_set_aside
        };
        let open: Vec<_> = (0..variants.len()).filter(is_open).collect();
        if open.is_empty() {
            break;
        }
        let case = match &arguments.from {
            Some(folder) => {
                Case::load(&folder.join(format!("{seed}-{index:06}.spv"))).expect("a case")
            }
            None => generate_steered(seed, index, FeatureSet::ALL, &seen).case,
        };
        let module = case.module().expect("a valid module");
        seen.record(&module);
        let mutations: Vec<_> = open.iter().map(|&at| variants[at].mutation).collect();
        let in_play = Mutation::in_play(&mutations, &module, || optimise(&case, &module));
        for (at, _) in open.into_iter().zip(in_play).filter(|(_, is_in_play)| *is_in_play) {
            // A campaign runs both levels, so it finds no less.
            let mutation = variants[at].mutation;
            let scope = Scope::Variant(format!(
                "jit-gfx1030-O{}",
                if mutation.is_of_rule() { 2 } else { 0 }
            ));
            let mut fails = || {
                let verdict = compiler.search(&case, &scope, arguments.tries).expect("a verdict");
                !verdict.failures().is_empty()
            };
            outcomes[at].met += 1;
            outcomes[at].found_in = (mutation.during(&mut fails).0 && !fails()).then_some(index);
        }
    }
    outcomes
}

/// Far cheaper than LLVM, and enough to tell whether a variant comes into play.
fn optimise(case: &Case, module: &Module) {
    for entry in entry_points(module) {
        let mut options = Options::default();
        (options.entry, options.stage) = (Some(entry.name), entry.stage);
        options.specialisation = case.inputs.specialisation.clone();
        // A variant may well make the compiler fail, which the check then shows.
        let _ = lower(module, &options, &mut ());
    }
}
