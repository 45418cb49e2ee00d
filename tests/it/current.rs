//! Today's releases, as `make current` installs them. `.ci/run` runs these with `--ignored`.

use crate::support::{Ran, Sandbox};
use serde_json::Value;
use std::process::Command;

const CURRENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/current");
const LIBRARIES: &str = "current/root/usr/lib/x86_64-linux-gnu";

/// Its folder has a space in its name, and `current.toml` is its configuration.
fn sandbox(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(CURRENT, sandbox.path("current")).unwrap();
    let config = std::fs::read_to_string(format!("{CURRENT}.toml")).expect("run `make current`");
    sandbox.write("spvhunt.toml", config + more);
    sandbox
}

fn line(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.expect(0, &format!("check --json {arguments}")).json_lines().remove(0)
}

/// A table for NVK as a driver that spvhunt knows nothing of.
fn own_driver(more: &str) -> String {
    format!(
        "[subject.mine]\nkind = 'vulkan'\nroot = 'current/root'
        manifest = 'current/root/usr/share/vulkan/icd.d/nouveau_icd.json'
        shim = '{LIBRARIES}/libnouveau_noop_drm_shim.so'\n{more}"
    )
}

#[test]
#[ignore = "needs `make current`"]
fn every_subject_starts_and_none_is_behind() {
    let doctor = sandbox("").expect(0, "doctor").stdout;
    let row = |name| doctor.lines().find(|row| row.starts_with(&format!("{name} "))).unwrap();
    for name in ["radv", "nvk", "turnip", "honeykrisp", "lavapipe", "spirv-opt", "spirv-cross"] {
        assert!(row(name).contains("  ok  "), "{doctor}");
    }
    assert!(row("radv").contains("navi21, navi31, gfx1201, vega10"), "{doctor}");
    assert!(row("radv-llvm").contains("(LLVM") || row("radv-llvm").contains("will not use LLVM"));
    assert!(!doctor.contains("make current"), "{doctor}");
}

#[test]
#[ignore = "needs `make current`"]
fn each_chip_gets_a_device_of_its_own() {
    let sandbox = sandbox(&own_driver("chip-variable = 'NOUVEAU_CHIPSET'\nchips = ['192', 'f0']"));
    for (subject, note) in [
        ("radv", "pitcairn lacks capability Float16"),
        ("nvk", "f0 lacks capability Float16"),
        ("mine", "f0 lacks capability Float16"),
        ("turnip", ""),
        ("honeykrisp", ""),
    ] {
        let line = line(&sandbox, &format!("frexp-f16vec2.spvasm --subject {subject}"));
        assert!(line["verdict"] == "pass" && line["message"].to_string().contains(note), "{line}");
    }
    let on = |gpu| line(&sandbox, &format!("frexp-f16vec2.spvasm --subject radv --gpu {gpu}"));
    assert_eq!([&on("gfx600")["verdict"], &on("gfx1100")["verdict"]], ["unsupported", "pass"]);
    let unknown = sandbox.expect(2, "check frexp-dvec4.spvasm --subject radv --gpu navi99");
    assert!(unknown.stderr.contains("navi99"), "{}", unknown.stderr);
    let unknown = sandbox.expect(2, "check frexp-dvec4.spvasm --subject honeykrisp --variant m9");
    assert!(unknown.stderr.contains("m9"), "{}", unknown.stderr);
}

#[test]
#[ignore = "needs `make current`"]
fn a_device_that_runs_nothing_is_never_compared() {
    let sandbox = sandbox(&own_driver("env = { NOUVEAU_CHIPSET = '192' }"));
    let line = line(&sandbox, "frexp-dvec4.spvasm --subject mine");
    assert_eq!(
        [&line["verdict"], &line["message"]],
        ["pass", "run lacks a device that runs shaders"]
    );
    assert_eq!(line["compared"], 0);
    sandbox.expect(2, "run frexp-dvec4.spvasm --subject mine");
}

#[test]
#[ignore = "needs `make current`"]
fn what_current_tools_write_checks_cleanly() {
    let sandbox = sandbox("");
    for (source, options) in [
        (include_str!("../modules/reconverge.comp"), "-V"),
        (include_str!("../modules/debug-info.comp"), "-gVS"),
    ] {
        sandbox.write("a.comp", source);
        let mut glslang = Command::new(sandbox.path("current/bin/glslang"));
        let ran = Ran::of(glslang.current_dir(sandbox.path("")).args(["-V", options, "a.comp"]));
        assert_eq!(ran.status, 0, "{}", ran.stdout);
        // Debug info holds the folder's name, so the passes that a module draws would vary.
        assert_eq!(line(&sandbox, "comp.spv --subject spirv-opt --variant=-O")["verdict"], "pass");
    }
}

#[test]
#[ignore = "needs `make current`"]
fn buffers_and_colours_of_a_fragment_stage_share_a_limit() {
    let sandbox = sandbox("");
    let message = |buffers| {
        let source = format!(
            "#version 460\nlayout(binding = 0) buffer B {{ float x; }} b[{buffers}];
            layout(location = 0) out vec4 c; void main() {{ c = vec4(b[0].x); }}"
        );
        sandbox.glslang("a.frag", &source);
        line(&sandbox, "a.frag.spv --subject lavapipe")["message"].clone()
    };
    // The limit is 104.
    assert_eq!(message(104), "more than maxFragmentCombinedOutputResources");
    assert_ne!(message(103), message(104));
}

#[test]
#[ignore = "needs `make current`"]
fn a_format_must_allow_access_without_its_name() {
    let sandbox = sandbox("");
    let on_swiftshader = |statement| {
        let source = format!(
            "#version 460\n#extension GL_EXT_shader_image_load_formatted : require
            layout(binding = 0) buffer B {{ vec4 r; }}; layout(binding = 1) uniform image2D a;
            void main() {{ {statement}; }}"
        );
        sandbox.glslang("a.comp", &source);
        line(&sandbox, "a.comp.spv --subject swiftshader")
    };
    let read = on_swiftshader("r = imageLoad(a, ivec2(0))");
    assert_eq!(read["message"], "R32G32B32A32_SFLOAT as STORAGE_READ_WITHOUT_FORMAT");
    assert_eq!(on_swiftshader("imageStore(a, ivec2(0), vec4(1))")["compared"], 4);
}

#[cfg(feature = "llvm")]
#[test]
#[ignore = "needs `make current`"]
fn radv_runs_its_dispatches_in_the_simulator() {
    let sandbox = sandbox("");
    let stored =
        |name| format!("'{}/corpus/regressions/{name}.spvasm'", env!("CARGO_MANIFEST_DIR"));
    for gpu in ["vega10", "navi21", "navi31", "gfx1201"] {
        let line = line(
            &sandbox,
            &format!("{} --subject radv --gpu {gpu}", stored("llvm-select-equal-nan")),
        );
        assert!(line["verdict"] == "pass" && line["compared"] == 2, "{line}");
    }
    let wrong = format!("check {} --subject radv --gpu navi31", stored("radv-narrow-signed-shift"));
    assert!(sandbox.expect(1, &wrong).stdout.contains("simulated gfx1100"));
    let draw = line(
        &sandbox,
        &format!("{} --subject radv --gpu navi31", stored("lavapipe-cull-distance")),
    );
    assert!(draw["message"].to_string().contains("draws are not simulated"), "{draw}");
}

#[cfg(feature = "llvm")]
#[test]
#[ignore = "needs `make current`"]
fn the_count_of_subgroups_is_found_beside_a_workgroups_id() {
    let sandbox = sandbox("");
    let source = "#version 450
        #extension GL_KHR_shader_subgroup_basic : require
        layout(binding = 0) buffer B { uvec4 o; };
        void main() { o = uvec4(gl_WorkGroupID, gl_NumSubgroups); }";
    sandbox.write("count.comp", source);
    for gpu in ["navi31", "gfx1201"] {
        let line = line(&sandbox, &format!("count.comp --subject radv --gpu {gpu}"));
        assert!(line["verdict"] == "pass" && line["compared"] == 4, "{line}");
    }
}

#[test]
#[ignore = "needs `make current`"]
fn a_kill_stays_one_on_its_way_back_from_glsl() {
    let sandbox = sandbox("");
    let source = "#version 450
        layout(location = 0) out uint o;
        layout(binding = 0) buffer B { uint x; };
        void main() { if (x == x) discard; o = 1u / (x - x); }";
    sandbox.write("kill.frag", source);
    let mut glslang = Command::new(sandbox.path("current/bin/glslang"));
    glslang.args(["-V", "--target-env", "vulkan1.3", "--discard-is-terminate", "kill.frag"]);
    assert_eq!(Ran::of(glslang.current_dir(sandbox.path(""))).status, 0);
    assert_eq!(line(&sandbox, "frag.spv --subject spirv-cross --variant=glsl")["verdict"], "pass");
}

#[test]
#[ignore = "needs `make current`"]
fn the_regressions_of_current_releases_are_their_own_bugs() {
    let simulated = ["radv", "llc"].into_iter().filter(|_| cfg!(feature = "llvm"));
    for subject in ["spirv-opt", "spirv-cross", "lavapipe", "nvk", "turnip", "honeykrisp"]
        .into_iter()
        .chain(simulated)
    {
        assert!(crate::known_bugs::replay(&sandbox(""), subject) > 0, "{subject}");
    }
}

#[cfg(feature = "llvm")]
#[test]
#[ignore = "needs `make current`"]
fn a_bug_of_the_linked_llvm_is_known_and_is_tried_on_the_current_one() {
    let sandbox = sandbox("");
    sandbox
        .write("old.spvasm", include_str!("../../corpus/regressions/llvm-or-of-all-ones.spvasm"));
    sandbox.write(
        "old.inputs.json",
        include_str!("../../corpus/regressions/llvm-or-of-all-ones.inputs.json"),
    );
    let check = "check old.spvasm --subject compiler --variant=gfx1201-O2";
    assert!(sandbox.expect(1, check).stdout.contains("[known] llvm-or-of-all-ones"));
    sandbox.expect(0, "triage old.spvasm --subject compiler --gpu gfx1201 --no-known --out hunt");
    let report = sandbox.read(&format!("{}/report.md", sandbox.findings("hunt")[0].0));
    assert!(report.contains("is behind 23.1"), "{report}");
    let passes = |row: &str| row.contains("LLVM version 23") && row.ends_with("| passes |");
    assert!(report.lines().any(passes), "{report}");
}

#[test]
#[ignore = "needs `make current`"]
fn the_lit_tests_on_the_findings_page_fail() {
    let links =
        include_str!("../../docs/findings.md").split("(../").filter_map(|it| it.split_once(')'));
    let tests = Vec::from_iter(links.map(|(path, _)| path).filter(|path| path.ends_with(".ll")));
    assert!(!tests.is_empty());
    for test in tests {
        let path = format!("{}/{test}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(&path).unwrap();
        let (options, _) = text.split_once("; RUN: llc ").unwrap().1.split_once(" < %s").unwrap();
        let mut llc = Command::new(format!("{CURRENT}/bin/llc"));
        let ran = llc.args(options.split(' ')).args([&path, "-o", "-"]).output().unwrap();
        let said = String::from_utf8_lossy(&ran.stderr);
        assert!(said.contains("LLVM ERROR") || said.contains("Stack dump"), "{test}: {said}");
    }
}

/// On gfx10 such a shuffle goes through registers that the halves of the wave share.
#[cfg(feature = "llvm")]
#[test]
#[ignore = "needs `make current`"]
fn a_shuffle_crosses_a_wave_of_64() {
    let sandbox = sandbox("");
    let source = "#version 450\n#extension GL_KHR_shader_subgroup_shuffle : require
        layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint r[64]; };
        void main() { uint i = gl_LocalInvocationIndex; r[i] = subgroupShuffle(i, 63 - i); }";
    sandbox.glslang("a.comp", source);
    for chip in ["vega10", "navi21", "navi31", "gfx1201"] {
        let line = line(&sandbox, &format!("a.comp.spv --subject radv --gpu {chip}"));
        assert!(line["verdict"] == "pass" && line["compared"] == 64, "{line}");
    }
}

/// lavapipe lacks the mode, and is asked for maximal reconvergence.
#[test]
#[ignore = "needs `make current`"]
fn subgroup_uniform_control_flow_runs_on_lavapipe() {
    let sandbox = sandbox("");
    let source = "#version 450\n#extension GL_KHR_shader_subgroup_basic : require
        #extension GL_EXT_subgroup_uniform_control_flow : require
        layout(binding = 0) buffer B { bool r; };
        void main() [[subgroup_uniform_control_flow]] { r = subgroupElect(); }";
    sandbox.glslang("a.comp", source);
    assert_eq!(line(&sandbox, "a.comp.spv --subject lavapipe")["compared"], 1);
}
