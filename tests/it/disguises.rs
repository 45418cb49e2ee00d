//! The user's shaders in disguise, held to their parents.

use crate::support::{Ran, Sandbox};
use std::process::Command;

const ON_JIT: &str = "--subject compiler --variant jit-gfx1030-O2";

/// A fragment shader whose `body` turns `t`, a texel from an edge, and `w`, a derivative, into
/// `colour`. The reference knows neither.
fn shader(body: &str) -> String {
    format!(
        "#version 450
         layout(location = 0) in vec2 uv;
         layout(location = 0) out float colour;
         layout(binding = 0) uniform sampler2D image;
         void main() {{
             vec4 t = texture(image, floor(uv * 8.0) * 0.125);
             float w = fwidth(uv.x);
             {body}
         }}"
    )
}

#[test]
fn a_fault_is_found_from_a_shader_that_the_reference_cannot_predict() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("mine")).unwrap();
    let body = "colour = t.y; if (t.x + w > 0.01) colour = t.z * (2.0 + w) + 9.0;";
    sandbox.write("mine/edge.frag", shader(body));
    sandbox.write("mine/broken.frag", "#version 450\nvoid main() { absent(); }");
    let faulty = format!("{ON_JIT} --inject flatten-hoists-stores");
    let alone = sandbox.expect(0, &format!("check mine/edge.frag {faulty} --json")).json_lines();
    assert_eq!(alone[0]["verdict"], "inconclusive");

    // The even cases are the corpus's.
    let hunt = "fuzz --corpus mine --shard 0/2 --seed 2 --jobs 1 --fail-on-findings";
    let sound = sandbox.expect(0, &format!("{hunt} {ON_JIT} --cases 60 --out sound"));
    assert!(sound.stdout.contains("mine/edge.frag: 30 variants, "), "{}", sound.stdout);
    assert!(sound.stdout.contains("skipped mine/broken.frag: "), "{}", sound.stdout);
    let summary = sandbox.json("sound/summary.json");
    let counts = &summary["subjects"]["compiler"]["shaders"]["mine/edge.frag"];
    assert!(counts["compared"].as_u64() >= Some(25), "{counts}");
    assert_eq!(counts["compared"], counts["held_to_parent"]);
    assert!(summary["skipped_shaders"]["mine/broken.frag"].as_str().unwrap().contains("absent"));
    assert!(sandbox.read("sound/index.html").contains("edge.frag"));

    sandbox.expect(1, &format!("{hunt} {faulty} --cases 60 --out hunt"));
    let findings = sandbox.findings("hunt");
    let (folder, finding) = &findings[0];
    assert_eq!(finding["shader"], "mine/edge.frag");
    assert_eq!(finding["culprit"], "flatten_branches");
    assert!((1..=2).contains(&finding["transformations"].as_array().unwrap().len()), "{finding}");
    let [report, diff, parent] = ["report.md", "disguise.diff", "parent.spvasm"]
        .map(|name| sandbox.read(&format!("{folder}/{name}")));
    assert!(report.contains("mine/edge.frag") && report.contains(diff.trim_end()), "{report}");
    assert!(report.contains(parent.trim_end()) && parent.lines().count() < 50, "{report}");

    let script = Ran::of(&mut Command::new(sandbox.path(&format!("{folder}/reproduce.sh"))));
    assert_eq!(script.status, 1, "{}", script.stderr);
    assert!(
        sandbox
            .expect(1, &format!("check {folder} --inject flatten-hoists-stores"))
            .stdout
            .contains("still failing")
    );
}

#[test]
fn only_what_no_rounding_explains_is_a_difference() {
    let sandbox = Sandbox::new();
    let chain = "float x = t.x; for (int i = 0; i < 200; i++) x = x * 0.99 + t.y * 0.013;";
    let chaos = "float x = 0.3 + t.x * 0.01; for (int i = 0; i < 90; i++) x =";
    for (parent, variant, verdict) in [
        ("colour = t.x + w;", "colour = w + t.x;", "pass"),
        ("colour = t.x + w;", "colour = t.x + w + 0.001;", "finding"),
        (
            &format!("{chain} colour = x;")[..],
            &format!("{chain} colour = x * 1.000001;")[..],
            "pass",
        ),
        (&format!("{chain} colour = x;"), &format!("{chain} colour = x * 1.02;"), "finding"),
        // The order of a sum decides every bit, and one rounding decides a branch.
        ("colour = (t.x * 3e9 - t.x * 3e9) + t.y;", "colour = t.y * 0.0 + w;", "inconclusive"),
        (
            "colour = t.x * 0.1 * 10.0 > t.x ? 5.0 : w;",
            "colour = t.x * 0.1 * 10.0 > t.x ? w : 5.0;",
            "inconclusive",
        ),
        (
            &format!("{chaos} 3.9 * x * (1.0 - x); colour = x;"),
            &format!("{chaos} 3.9 * (x - x * x); colour = x;"),
            "inconclusive",
        ),
        // These are undefined: a root of a negative number, and a derivative in part of a quad.
        ("colour = sqrt(-1.0 - t.x);", "colour = t.x + w;", "inconclusive"),
        (
            "colour = w; if (gl_FragCoord.x < 1.0) colour = dFdx(t.x);",
            "colour = t.x + w + 7.0;",
            "inconclusive",
        ),
    ] {
        sandbox.write("parent.frag", shader(parent));
        sandbox.write("variant.frag", shader(variant));
        let check = format!("check variant.frag --parent parent.frag {ON_JIT} --json");
        let lines = sandbox.expect(i32::from(verdict == "finding"), &check).json_lines();
        assert_eq!(lines[0]["verdict"], verdict, "{parent} and {variant}");
    }
}

#[test]
fn a_parent_that_is_itself_miscompiled_is_found_through_its_disguises() {
    let sandbox = Sandbox::new();
    sandbox.write("never.frag", shader("colour = t.y; if (t.x + w > 70.0) colour = t.z + 9.0;"));
    let faulty = format!("{ON_JIT} --inject flatten-hoists-stores");
    let alone = sandbox.expect(0, &format!("check never.frag {faulty} --json")).json_lines();
    assert_eq!(alone[0]["verdict"], "inconclusive");
    sandbox
        .expect(0, &format!("fuzz --corpus never.frag --shard 0/2 --seed 1 --cases 24 {faulty}"));
    let (_, finding) = &sandbox.findings("hunt")[0];
    assert_eq!(
        (&finding["shader"], &finding["culprit"]),
        (&"never.frag".into(), &"flatten_branches".into())
    );
}

#[test]
fn a_wrong_derivative_is_a_finding_that_keeps_its_parent() {
    let sandbox = Sandbox::new();
    sandbox.write("slope.frag", shader("colour = w;"));
    let script = r#"spirv-dis --raw-id "$0" | sed s/OpFwidth/OpDPdy/ | spirv-as --target-env spv1.3 -o "$1" -"#;
    let subject = format!("command = ['sh', '-c', '{script}', '{{input}}', '{{output}}']");
    sandbox.write("spvhunt.toml", format!("[subject.turned]\n{subject}"));
    sandbox.expect(0, "fuzz --corpus slope.frag --subject turned --shard 0/2 --seed 1 --cases 4");
    let (folder, finding) = &sandbox.findings("hunt")[0];
    assert_eq!(finding["needs_parent"], true, "{finding}");
    let check = format!("check {folder}/reduced.spv --parent {folder}/parent.spv");
    sandbox.expect(1, &format!("{check} --subject turned"));
    sandbox.expect(0, &format!("{check} {ON_JIT}"));
}
