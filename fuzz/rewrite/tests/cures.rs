//! Each cure on the stored regressions and on generated cases.

use spvhunt_case::{Case, FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_reference::{Prediction, predict};
use spvhunt_rewrite::Cure;

/// A cure is tried until it has changed this many cases, or they run out.
const WANTED: usize = 8;
const CASES: u64 = 400;

fn prediction(case: &Case) -> Option<Prediction> {
    predict(case, &case.module().unwrap(), Rasteriser::Chained).ok()
}

fn assert_same_meaning(before: &Case, after: &Case, what: &str) {
    if let Err(error) = validate(&after.words, &ValidatorOptions::default()) {
        panic!("{what}: {error}");
    }
    let outputs = |case| prediction(case).map(|all| all.outputs().collect::<Vec<_>>());
    assert_eq!(outputs(before), outputs(after), "{what}");
}

#[test]
fn a_cure_keeps_the_meaning_and_leaves_nothing_to_cure() {
    let mut wanted: Vec<_> = Cure::ALL.iter().map(|cure| (cure, WANTED)).collect();
    let stored =
        spvhunt_corpus::regressions().into_iter().map(|(name, case)| (name.to_owned(), case));
    let generate = |index| spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL).case;
    let generated = (0..CASES).map(|index| (format!("case {index}"), generate(index)));
    for (name, case) in generated.chain(stored) {
        wanted.retain(|&(_, left)| left > 0);
        for (cure, left) in &mut wanted {
            let Some(cured) = cure.apply(&case) else { continue };
            *left -= 1;
            let what = format!("{} on {name}", cure.name);
            assert_same_meaning(&case, &cured, &what);
            assert!(cure.apply(&cured).is_none(), "{what} leaves its trigger");
            if let Some(placebo) = cure.placebo(&case) {
                assert_same_meaning(&case, &placebo, &format!("the placebo of {what}"));
                assert!(cure.apply(&placebo).is_some(), "the placebo of {what} cures");
            }
        }
    }
    let idle: Vec<_> = wanted.iter().filter(|row| row.1 == WANTED).map(|row| row.0.name).collect();
    assert!(idle.is_empty(), "never applied: {idle:?}");
}

#[test]
fn all_cures_in_turn_keep_the_meaning() {
    for index in 0..60 {
        let case = spvhunt_generator::generate_seeded(2, index, FeatureSet::ALL).case;
        let cured =
            Cure::ALL.iter().fold(case.clone(), |now, cure| cure.apply(&now).unwrap_or(now));
        assert_same_meaning(&case, &cured, &format!("case {index}"));
    }
}

#[test]
fn a_switch_in_a_continue_construct_is_cured_though_a_phi_follows_it() {
    let words = spvhunt_case::assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %pointer = OpTypePointer Output %uint
        %colour = OpVariable %pointer Output
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpBranch %header
        %header = OpLabel
        %turn = OpPhi %uint %zero %entry %next %joined
        %goes_on = OpIEqual %bool %turn %zero
        OpLoopMerge %end %continue None
        OpBranchConditional %goes_on %continue %end
        %continue = OpLabel
        OpSelectionMerge %joined None
        OpSwitch %turn %default 2 %case
        %default = OpLabel
        OpBranch %case
        %case = OpLabel
        %flipped = OpNot %uint %turn
        OpBranch %joined
        %joined = OpLabel
        %next = OpPhi %uint %flipped %case
        OpBranch %header
        %end = OpLabel
        OpStore %colour %turn
        OpReturn
        OpFunctionEnd"#,
    );
    let case = Case::from_module(words.unwrap()).unwrap();
    let cure = Cure::ALL.iter().find(|cure| cure.name == "default-fall-through").unwrap();
    assert_same_meaning(&case, &cure.apply(&case).unwrap(), cure.name);
}
