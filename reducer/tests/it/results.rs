//! How small results get, and what they must keep.

use crate::{has_all, load, reduce_keeping, text};
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Case, Pipeline};
use spvhunt_reducer::Reducer;

#[test]
fn results_are_as_small_as_their_goal_allows() {
    let goals: &[(&str, &[&str], usize)] = &[
        ("frexp-dvec4", &["FrexpStruct", "OpTypeFloat 64"], 16),
        ("patch-vertices", &["PatchVertices", "OpLoad"], 15),
        ("same-module", &["OpEmitVertex"], 14),
        ("same-module", &["OpIEqual"], 13),
        ("sampled-image", &["OpImageSample"], 21),
        ("sampled-image", &["OpImageFetch"], 21),
        ("unroll-phi-in-body", &["Unroll"], 18),
    ];
    for &(name, needles, most) in goals {
        let reduced = reduce_keeping(&load(name), needles);
        assert!(reduced.instruction_count() <= most, "{name}:\n{}", text(&reduced));
        assert_eq!(text(&reduced).matches("OpEntryPoint").count(), 1);
    }
}

#[test]
fn pipelines_and_inputs_follow_the_module() {
    let reduced = reduce_keeping(&load("sampled-image"), &["OpImageSample"]);
    let module = reduced.module().unwrap();
    let reflection = Reflection::new(&module, &reduced.inputs.specialisation);
    let declared: Vec<_> = reflection.resources().iter().map(|each| each.binding).collect();
    let bound: Vec<_> = reduced.inputs.resources.keys().map(|each| each.binding).collect();
    assert_eq!((declared.len(), &declared), (1, &bound));
    let [Pipeline::Graphics { stages, attributes, .. }] = &reduced.pipelines[..] else {
        panic!("{:?}", reduced.pipelines)
    };
    assert!(reflection.entry_point(stages[0].stage, &stages[0].entry).is_some());
    assert!(attributes.is_empty());
}

#[test]
fn what_vulkan_requires_stays() {
    let control = reduce_keeping(
        &load("patch-vertices"),
        &["OpEntryPoint TessellationControl", "OpStore", "Location"],
    );
    assert!(has_all(&control, &["OutputVertices", " Patch"]), "{}", text(&control));
    let evaluation = reduce_keeping(&load("same-module"), &["OpEntryPoint TessellationEvaluation"]);
    assert!(has_all(&evaluation, &["Triangles"]), "{}", text(&evaluation));
}

#[test]
fn an_input_keeps_the_output_that_feeds_it() {
    let reads_in_fragment = |_, case: &Case| {
        let module = case.module().unwrap();
        let reflection = Reflection::new(&module, &case.inputs.specialisation);
        let entries = reflection.entry_points();
        let last = entries.iter().find(|entry| entry.stage == spvhunt_case::Stage::Fragment);
        let inputs = last.map(|entry| reflection.interface(entry)).unwrap_or_default();
        has_all(case, &["OpEntryPoint Vertex"])
            && inputs.iter().any(|each| each.direction == spvhunt_case::reflect::Direction::Input)
    };
    let reduced = Reducer::new().run(&load("same-module"), &reads_in_fragment).unwrap().case;
    assert!(has_all(&reduced, &["OpTypePointer Output"]), "{}", text(&reduced));
}

#[test]
fn a_built_in_keeps_its_type_and_stage() {
    let reduced = reduce_keeping(&load("same-module"), &["BuiltIn ClipDistance"]);
    assert!(
        has_all(&reduced, &["OpTypeArray %float", "OpCapability Shader"]),
        "{}",
        text(&reduced)
    );
    let reduced = reduce_keeping(&load("patch-vertices"), &["%gl_PatchVerticesIn\n", "OpTypeInt"]);
    assert!(!has_all(&reduced, &["OpEntryPoint Vertex"]), "{}", text(&reduced));
}

#[test]
fn a_loop_keeps_a_way_out() {
    let reduced = reduce_keeping(&load("unroll-phi-in-body"), &["OpLoopMerge"]);
    assert!(has_all(&reduced, &["OpReturn"]), "{}", text(&reduced));
}
