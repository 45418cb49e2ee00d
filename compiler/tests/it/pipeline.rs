//! Whole compilations: the founding faults, the options, the text form and damaged modules.

use crate::support::{cases, each_entry_point, module};
use spvhunt_compiler::{Error, Fault, Observer, Options, PassRun, Shader, lower, testing};

fn case_naming(fault: Fault) -> spvhunt_spirv::Module {
    module(&cases().into_iter().find(|text| text.contains(&format!("Fault: {fault}"))).unwrap())
}

#[test]
fn each_founding_fault_breaks_its_own_rule() {
    for (fault, pass, rule, detail) in [
        (Fault::KeepDeadIo, "mark_compact", "a compact variable", "is f32 without its per-vertex"),
        (
            Fault::InterfaceTypeOnNonStruct,
            "lower_patch_vertices",
            "a uniform block must",
            "uniform i32",
        ),
        (Fault::SampledImageAsImage, "frontend", "sampling needs a sampled image", "image<d2 f32>"),
    ] {
        let module = case_naming(fault);
        let mut listings = String::new();
        for mut options in each_entry_point(&module) {
            lower(&module, &options, &mut ()).unwrap();
            options.fault = Some(fault);
            match lower(&module, &options, &mut ()) {
                Ok(_) => {}
                Err(Error::Validation(failure)) => {
                    assert_eq!(failure.pass, pass);
                    assert!(failure.errors[0].rule.starts_with(rule), "{failure}");
                    listings += &failure.listing;
                }
                Err(other) => panic!("{fault}: {other}"),
            }
        }
        let beside_a_line = |line: &str| line.contains("^ error") && line.contains(detail);
        assert!(listings.lines().any(beside_a_line), "{fault}:\n{listings}");
    }
}

#[test]
fn the_text_after_every_pass_parses_back() {
    struct RoundTrip;
    impl Observer for RoundTrip {
        fn after_pass(&mut self, _: PassRun, _: bool, shader: &Shader) {
            let text = shader.to_string();
            let parsed = testing::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
            testing::validate(&parsed).unwrap();
            assert_eq!(parsed.to_string(), text);
        }
    }
    for module in cases().iter().map(|text| module(text)) {
        for options in each_entry_point(&module) {
            lower(&module, &options, &mut RoundTrip).unwrap();
        }
    }
}

#[test]
fn bad_text_is_refused_with_its_line() {
    let error = |text: &str| testing::parse(text).unwrap_err();
    assert_eq!(error("fn #0() -> void\nb0:\n  %0: i32 = iadder"), "line 3: unexpected `iadder`");
    assert_eq!(error("return"), "line 1: this is outside any function");
    assert!(error(&format!("var @0: private {}", "[".repeat(100_000))).contains("nested types"));
}

#[test]
fn the_pass_limit_counts_optional_runs() {
    struct Count(usize);
    impl Observer for Count {
        fn before_pass(&mut self, pass: PassRun) {
            self.0 += usize::from(pass.optional);
        }
    }
    let module = case_naming(Fault::FrexpExpI64);
    let run = |optimise, pass_limit| {
        let (mut options, mut count) = (Options::default(), Count(0));
        (options.optimise, options.pass_limit) = (optimise, pass_limit);
        (lower(&module, &options, &mut count).unwrap().to_string(), count.0)
    };
    assert_eq!(run(true, Some(0)), run(false, None));
    assert_ne!(run(true, None).0, run(false, None).0);
    for limit in 0..=run(true, None).1 {
        assert_eq!(run(true, Some(limit)).1, limit);
    }
}

#[test]
fn an_ambiguous_entry_point_lists_the_choices() {
    let error = lower(&case_naming(Fault::KeepDeadIo), &Options::default(), &mut ()).unwrap_err();
    assert!(
        matches!(&error, Error::EntryPoint(text) if text.contains("geom_main (geometry)")),
        "{error}"
    );
}

#[test]
fn specialisation_reaches_array_lengths() {
    let mut options = Options::default();
    options.specialisation.insert(0, 5);
    let module = module(include_str!("../frontend/layout-and-bits.spvasm"));
    assert!(lower(&module, &options, &mut ()).unwrap().to_string().contains("[i32; 25]"));
}

#[test]
fn a_damaged_module_gives_an_error_and_no_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut accepted, mut refused) = (0, 0);
    for words in cases().iter().map(|text| module(text).encode()) {
        for _ in 0..1500 {
            let mut words = words.clone();
            let (at, bound) = (random.usize(5..words.len()), words[3]);
            words[at] = [random.u32(..bound), words[at] ^ 1 << random.u32(..32)][random.usize(..2)];
            let Ok(module) = spvhunt_spirv::decode(&words) else { continue };
            for options in each_entry_point(&module) {
                *if lower(&module, &options, &mut ()).is_ok() {
                    &mut accepted
                } else {
                    &mut refused
                } += 1;
            }
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted} accepted, {refused} refused");
}
