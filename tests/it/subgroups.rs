//! Subgroups, from a file to a verdict.

use crate::support::Sandbox;
use spvhunt_case::{Case, RequiredSize, SubgroupControl};

const SCRIPT: &str = include_str!("../modules/two-pipelines.amber");

#[test]
fn a_script_runs_several_shaders_with_their_own_bindings_and_constants() {
    let sandbox = Sandbox::new();
    sandbox.write("a.amber", SCRIPT);
    let compared = |subject| {
        sandbox.expect(0, &format!("check a.amber --json --subject {subject}")).json_lines()[0]
            ["compared"]
            .clone()
    };
    assert_eq!(compared("reference"), 5);
    if cfg!(feature = "llvm") {
        assert_eq!([compared("compiler --gpu gfx900"), compared("compiler --gpu gfx1100")], [5, 5]);
    }
    sandbox.write("wrong.amber", SCRIPT.replace("109 107", "109 112"));
    sandbox.expect(1, "check wrong.amber --subject reference");

    // What the pipeline asks for survives being written and read again.
    Case::load(&sandbox.path("a.amber")).unwrap().save(&sandbox.path("b.amber")).unwrap();
    assert!(sandbox.read("b.amber").contains("    FULLY_POPULATED on\n    REQUIRED_SIZE MAX\n"));
    let module = Case::load(&sandbox.path("b.amber")).unwrap().module().unwrap();
    let mut names =
        module.entry_points.iter().map(|entry| entry.operands[2].unwrap_literal_string());
    assert!(
        names.any(|name| SubgroupControl::of(&module, name).required == Some(RequiredSize::Most))
    );
    sandbox.expect(0, "check b.amber --subject reference");
}

#[test]
fn a_faulty_subgroup_block_is_refused_by_its_line() {
    let sandbox = Sandbox::new();
    for (old, new, message) in [
        ("SUBGROUP scan", "SUBGROUP fill", "line 37: SUBGROUP names a shader that is not attached"),
        ("SIZE MAX", "SIZE 24", "line 39: REQUIRED_SIZE is MIN, MAX or a power of two"),
        ("POPULATED on", "POPULATED yes", "line 38: expected on or off"),
    ] {
        sandbox.write("a.amber", SCRIPT.replace(old, new));
        let error = Case::load(&sandbox.path("a.amber")).unwrap_err();
        assert!(error.cause.starts_with(message), "{error}");
    }
}

#[test]
fn a_translation_is_compared_at_several_sizes() {
    let sandbox = Sandbox::new();
    let source = |value| {
        format!(
            "#version 450\n#extension GL_KHR_shader_subgroup_basic : require
            layout(binding = 0) buffer B {{ uint r; }}; void main() {{ r = {value}; }}"
        )
    };
    sandbox.glslang("a.comp", &source("gl_SubgroupSize"));
    sandbox.glslang("b.comp", &source("32"));
    sandbox.script("fold", &format!("cp '{}' \"$2\"", sandbox.path("b.comp.spv").display()));
    sandbox.write("spvhunt.toml", "[subject.folds]\ncommand = ['./fold', '{input}', '{output}']");
    let ran = sandbox.expect(1, "check a.comp.spv --subject folds");
    assert!(ran.stdout.contains("with subgroups of 4"), "{}", ran.stdout);
}

#[cfg(feature = "llvm")]
#[test]
fn generated_cases_show_each_fault_in_subgroup_code() {
    use spvhunt_case::{Feature, FeatureSet};
    use spvhunt_checker::{InProcess, Scope, Settings};
    let generated =
        (0..1500).map(|index| spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL));
    let cases = generated.filter(|each| each.features.contains(Feature::MaximalReconvergence));
    let cases: Vec<_> = cases.map(|each| each.case).collect();
    let first_failure = |fault: Option<&str>, count| {
        let mut settings = Settings::new("compiler");
        settings.fault = fault.map(str::to_owned);
        let mut compiler = InProcess::open(settings).unwrap();
        let scope = Scope::Variant("jit-gfx1030-O2".to_owned());
        let fails = |case| !compiler.check(case, &scope).unwrap().failures().is_empty();
        cases.iter().take(count).position(fails)
    };
    let faults = [
        "cse-merges-ballots",
        "flatten-hoists-ballots",
        "breaks-leave-loops",
        "scan-counts-absent-lanes",
    ];
    let found = faults.map(|fault| first_failure(Some(fault), usize::MAX).expect(fault));
    assert_eq!(first_failure(None, 1 + found.into_iter().fold(20, usize::max)), None);
}
