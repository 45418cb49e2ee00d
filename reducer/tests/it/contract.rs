//! What `Reducer::run` promises, whatever the module.

use crate::{from_text, has_all, load, reduce_keeping, text};
use spvhunt_case::{Case, ValidatorOptions, validate};
use spvhunt_reducer::{Progress, ReduceError, Reducer};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const GOALS: &[(&str, &[&str])] = &[
    ("frexp-dvec4", &["FrexpStruct", "OpTypeFloat 64"]),
    ("frexp-f16vec2", &["FrexpStruct", "OpStore"]),
    ("patch-vertices", &["PatchVertices", "OpLoad"]),
    ("same-module", &["OpEntryPoint TessellationControl", "ClipDistance", "OpEntryPoint Vertex"]),
    ("same-module", &["OpEmitVertex", "OpStore"]),
    ("sampled-image", &["OpImageFetch", "OpFunctionCall"]),
    ("unroll-phi-in-body", &["Unroll", "OpPhi"]),
];

#[test]
fn every_candidate_is_valid_and_free_of_undef() {
    for (name, needles) in GOALS {
        let is_interesting = |_, case: &Case| {
            validate(&case.words, &ValidatorOptions::default()).unwrap();
            assert!(!text(case).contains("OpUndef"));
            has_all(case, needles)
        };
        Reducer::new().run(&load(name), &is_interesting).unwrap();
    }
}

#[test]
fn a_result_is_a_fixed_point() {
    for (name, needles) in GOALS {
        let once = reduce_keeping(&load(name), needles);
        assert_eq!(reduce_keeping(&once, needles), once, "{name}");
    }
}

#[test]
fn the_result_does_not_depend_on_jobs_and_no_job_index_is_shared() {
    for (name, needles) in GOALS {
        let busy: [AtomicBool; 3] = Default::default();
        let is_interesting = |job: usize, case: &Case| {
            assert!(!busy[job].swap(true, SeqCst));
            let answer = has_all(case, needles);
            busy[job].store(false, SeqCst);
            answer
        };
        let parallel = Reducer::new().jobs(3).run(&load(name), &is_interesting).unwrap();
        assert_eq!(parallel.case, reduce_keeping(&load(name), needles), "{name}");
    }
}

#[test]
fn bad_predicates_are_named() {
    let case = load("frexp-dvec4");
    let error =
        |test: &(dyn Fn(usize, &Case) -> bool + Sync)| Reducer::new().run(&case, test).unwrap_err();
    assert_eq!(error(&|_, _| false), ReduceError::NotInteresting);
    assert_eq!(error(&|_, _| true), ReduceError::AcceptsAnything);
    let calls = AtomicUsize::new(0);
    for period in [2, 3, 7] {
        let fails_sometimes = |_, case: &Case| {
            has_all(case, &["Frexp"]) && !calls.fetch_add(1, SeqCst).is_multiple_of(period)
        };
        assert_eq!(error(&fails_sometimes), ReduceError::Flaky, "{period}");
    }
    calls.store(0, SeqCst);
    let wears_out = |_, case: &Case| calls.fetch_add(1, SeqCst) < 10 && has_all(case, &["Frexp"]);
    assert_eq!(error(&wears_out), ReduceError::Flaky);
}

#[test]
fn stopping_keeps_the_best_so_far() {
    let steps = AtomicUsize::new(0);
    let mut last = None;
    let mut on_best = |case: &Case, _: Progress| {
        steps.fetch_add(1, SeqCst);
        last = Some(case.clone());
    };
    let case = load("same-module");
    let reduced = Reducer::new()
        .stop_when(&|| steps.load(SeqCst) == 3)
        .on_best(&mut on_best)
        .run(&case, &|_, case| has_all(case, &["OpEmitVertex"]))
        .unwrap();
    assert!(!reduced.finished);
    assert!(reduced.case.instruction_count() < case.instruction_count());
    assert_eq!(Some(reduced.case), last);
}

#[test]
fn invalid_input_needs_validation_off() {
    let case = from_text(
        &text(&load("frexp-dvec4"))
            .replace("OpFConvert", "OpIAddCarry %int_0")
            .replace("%int_0 %v4float", "%v4float %int_0"),
    );
    let is_interesting = |_, case: &Case| has_all(case, &["OpIAddCarry"]);
    assert!(matches!(Reducer::new().run(&case, &is_interesting), Err(ReduceError::Invalid(_))));
    let reduced = Reducer::new().validator(None).run(&case, &is_interesting).unwrap();
    assert!(reduced.case.instruction_count() <= 12, "{}", text(&reduced.case));
}

#[test]
fn a_predicate_may_depend_on_ids() {
    let case = load("frexp-dvec4");
    let results = |case: &Case| {
        let module = case.module().unwrap();
        let calls = module.all_inst_iter().filter(|each| each.class.opname == "ExtInst");
        calls.filter_map(|each| each.result_id).collect::<Vec<_>>()
    };
    let reduced = Reducer::new().run(&case, &|_, candidate| results(candidate) == results(&case));
    assert!(reduced.unwrap().case.instruction_count() <= 18);
}
