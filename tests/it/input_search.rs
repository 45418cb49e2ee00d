//! A module with no inputs file is run on many sets of inputs.

use crate::support::Sandbox;

/// The fault shows only for a negative dividend, and that only behind a constant of the module's.
const HALVE: &str = "#version 450
layout(binding = 0) buffer B { int key; int x; uint index; int half_x[4]; };
void main() { if (key == 90210) half_x[index] = x / 2; else half_x[0] = 0; }";
const FAULTY: &str = "--subject compiler --inject sdiv-as-shift";

#[test]
fn a_bare_module_is_searched_and_the_set_that_fails_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.glslang("halve.comp", HALVE);
    let passed =
        &sandbox.expect(0, "check halve.comp.spv --subject compiler --json").json_lines()[0];
    assert!(passed["other_sets"].as_u64().unwrap() > 8, "{passed}");

    let failed =
        &sandbox.expect(1, &format!("check halve.comp.spv {FAULTY} --json")).json_lines()[0];
    sandbox.write("halve.comp.inputs.json", failed["inputs"].to_string());
    let again =
        &sandbox.expect(1, &format!("check halve.comp.spv {FAULTY} --json")).json_lines()[0];
    assert_eq!((&again["message"], again.get("inputs")), (&failed["message"], None));
    std::fs::remove_file(sandbox.path("halve.comp.inputs.json")).unwrap();

    sandbox.expect(0, &format!("reduce halve.comp.spv -o small.spvasm {FAULTY}"));
    sandbox.expect(1, &format!("check small.spvasm {FAULTY}"));
}

#[test]
fn an_inputs_file_means_just_those_inputs() {
    let sandbox = Sandbox::new();
    sandbox.glslang("halve.comp", HALVE);
    sandbox.expect(0, "check halve.comp.spv --link --save saved.spv --subject reference");
    let line = &sandbox.expect(0, &format!("check saved.spv {FAULTY} --json")).json_lines()[0];
    assert_eq!(line["other_sets"], 0);
}

#[test]
fn a_runtime_array_has_room_for_the_constant_in_its_index() {
    let sandbox = Sandbox::new();
    let source = "#version 450
        layout(binding = 0) buffer B { uint at; int data[]; };
        void main() { data[at + 700] = data[900]; }";
    sandbox.write("far.comp", source);
    let line = &sandbox.expect(0, "check far.comp --subject compiler --json").json_lines()[0];
    assert!(line["verdict"] == "pass" && line["compared"] == 1, "{line}");
}
