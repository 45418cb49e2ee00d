//! Mesa's drivers, on shaders that glslang compiles.

use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

const LAVAPIPE: &str = "--subject lavapipe --validation-layer";
const RESULTS: &str = "layout(binding = 0) buffer Results { int results[4]; };";
const COVER: &str =
    "gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);";

/// Compiles each source, named by its stage, and links them to `linked.spv`.
fn linked(sources: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut files = Vec::new();
    for (stage, source) in sources {
        sandbox.glslang(&format!("a.{stage}"), &format!("#version 460\n{RESULTS}\n{source}"));
        files.push(format!("a.{stage}.spv"));
    }
    sandbox.expect(
        0,
        &format!("check --link {} --save linked.spv --subject reference", files.join(" ")),
    );
    sandbox
}

fn checked(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.expect(0, &format!("check linked.spv --json {options}")).json_lines().remove(0)
}

#[track_caller]
fn assert_compared(sources: &[(&str, &str)], scalars: u64) {
    let line = checked(&linked(sources), LAVAPIPE);
    assert!(line["verdict"] == "pass" && line["compared"].as_u64() >= Some(scalars), "{line}");
}

/// The decimal values that lavapipe gives, in order.
fn values(sandbox: &Sandbox) -> Vec<String> {
    let printed = sandbox.expect(0, &format!("run linked.spv {LAVAPIPE}")).stdout;
    printed.lines().map(|line| line.rsplit(' ').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn a_value_passes_through_all_five_stages() {
    let io = "layout(location = 0) in int a[]; layout(location = 0) out int b";
    let sandbox = linked(&[
        ("vert", "layout(location = 0) out int b; void main() { b = 1; results[0] = 10; }"),
        ("tesc", &format!("layout(vertices = 3) out; {io}[]; void main() {{
            b[gl_InvocationID] = a[0] + 1; results[1] = 20; gl_TessLevelInner = float[](1, 1);
            gl_TessLevelOuter = float[](1, 1, 1, 1); }}")),
        ("tese", &format!("layout(triangles) in; {io}; void main() {{ b = a[1] * 3; results[2] = 30; }}")),
        ("geom", &format!("layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; {io};
            void main() {{ results[3] = 40; for (int i = 0; i < 3; i++) {{
            {} b = a[i] + 1; EmitVertex(); }} }}", COVER.replace("gl_VertexIndex", "i"))),
        ("frag", "layout(location = 0) flat in int a; layout(location = 2) out int b;
            layout(location = 5) out float c; void main() { b = -a; c = a * 0.5; gl_FragDepth = 0.25; }"),
    ]);
    assert_eq!(values(&sandbox), ["10", "20", "30", "40", "-7", "3.5", "0.25"]);
    for subject in ["radv", "radv-llvm"] {
        let line = checked(&sandbox, &format!("--subject {subject}"));
        let mut notes = line["message"].as_str().unwrap().split("; ");
        assert!(
            line["verdict"] == "pass" && notes.all(|note| note.contains("was only compiled")),
            "{line}"
        );
    }
}

#[test]
fn any_stage_runs_alone() {
    let vert = "layout(location = 3) in ivec2 v; layout(location = 3, component = 3) in int w;
        void main() { if (gl_VertexIndex == 1) results[0] = v.y * 8 + w; }";
    assert_compared(&[("vert", vert)], 1);
    let block = "layout(location = 1) in Block { flat ivec2 v; flat mat2 m; flat double d; }";
    let patch = "layout(quads) in; layout(location = 0) patch in int p;";
    let strip = "layout(triangles) in; layout(line_strip, max_vertices = 1) out;";
    for (stage, layout, once, extra) in [
        ("tesc", "layout(vertices = 2) out;", "gl_InvocationID == 0", "0"),
        ("tese", patch, "gl_TessCoord.xy == vec2(0)", "p"),
        ("geom", strip, "true", "0"),
        ("frag", "", "true", "0"),
    ] {
        let (name, a) = if stage == "frag" { ("a", "a") } else { ("a[]", "a[2]") };
        let sum = format!("{a}.v.y + int({a}.m[1].x * 16) + int({a}.d * 16) + {extra}");
        let main = format!("void main() {{ if ({once}) results[0] = {sum}; }}");
        assert_compared(&[(stage, &format!("{layout} {block} {name}; {main}"))], 1);
    }
}

#[test]
fn every_kind_of_resource_is_bound() {
    let comp = "layout(push_constant) uniform Push { int push; };
        layout(set = 2, binding = 1) uniform Uniforms { int u; } uniforms[2];
        layout(binding = 1) uniform isampler2DArray combined;
        layout(binding = 2) uniform itextureCube cube; layout(binding = 3) uniform sampler nearest;
        layout(binding = 4) uniform isamplerBuffer texels;
        layout(binding = 5, r32i) uniform iimageBuffer line;
        layout(binding = 6, rgba16i) uniform iimage3D volume;
        layout(binding = 7) uniform isampler2DMSArray samples;
        layout(binding = 8, r32i) uniform iimage2DMS stored;
        void main() {
            results[0] = push * 4 + uniforms[1].u;
            results[1] = texelFetch(combined, ivec3(5, 2, 3), 0).z * 4 + texelFetch(texels, 9).y;
            results[2] = textureLod(isamplerCube(cube, nearest), vec3(0.25, -1, 0.25), 0).x;
            for (int i = 0; i < 4; i++) results[3] = results[3] * 4 + texelFetch(samples, ivec3(3, 1, 2), i).w;
            imageStore(line, 3, ivec4(77));
            imageStore(volume, ivec3(7, 1, 2), ivec4(-1, -2, -3, -4));
            imageStore(stored, ivec2(6, 3), 2, ivec4(99));
        }";
    assert_compared(&[("comp", comp)], 9);
    let frag = "layout(binding = 1, input_attachment_index = 1) uniform isubpassInput earlier;
        void main() { results[0] = subpassLoad(earlier).y; }";
    assert_compared(&[("frag", frag)], 1);
}

#[test]
fn a_discarded_fragment_has_no_outputs() {
    let frag =
        "layout(location = 0) out vec4 c; void main() { c = vec4(1); results[0] = 5; discard; }";
    assert_eq!(values(&linked(&[("frag", frag)])), ["5"]);
}

#[test]
fn specialisation_values_take_their_constants_types() {
    let sandbox = linked(&[(
        "comp",
        "layout(constant_id = 1) const int n = 1;
        layout(constant_id = 2) const float x = 1; layout(constant_id = 3) const bool b = false;
        void main() { results[0] = n; results[1] = int(x * 8); results[2] = int(b); }",
    )]);
    let link = "check --link a.comp.spv --subject reference --save linked.spv --specialise";
    sandbox.expect(0, &format!("{link} 1=-3 --specialise 2=0.5 --specialise 3=true"));
    assert_eq!(values(&sandbox), ["-3", "4", "1"]);
    for (bad, cause) in [("1=0.5", "i32"), ("1=2147483648", "i32"), ("9=1", "SpecId 9")] {
        assert!(sandbox.expect(2, &format!("{link} {bad}")).stderr.contains(cause), "{bad}");
    }
    assert!(sandbox.expect(2, "check --link a.comp.spv a.comp.spv").stderr.contains("two files"));
}

#[test]
fn an_invalid_pipeline_never_reaches_a_driver() {
    let vert = ("vert", "layout(location = 0) out vec2 b; void main() { b = vec2(1); }");
    let reads = |input| {
        format!("{input} a; layout(location = 0) out vec4 c; void main() {{ c = vec4(a.x); }}")
    };
    let points =
        "layout(triangles) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }";
    let tesc = ("tesc", "layout(vertices = 3) out; void main() {}");
    let lines = "layout(lines) in; layout(line_strip, max_vertices = 1) out; void main() {}";
    let cases: [(&[(&str, &str)], _, _); 6] = [
        (&[vert, ("frag", &reads("layout(location = 1) in vec2"))], "inconclusive", "location 1"),
        (
            &[vert, ("frag", &reads("layout(location = 0) flat in ivec2"))],
            "inconclusive",
            "disagree",
        ),
        (&[vert, ("geom", points)], "inconclusive", "PointSize"),
        (
            &[tesc, ("tese", "layout(triangles) in; void main() {}"), ("geom", lines)],
            "inconclusive",
            "primitive",
        ),
        (
            &[("comp", "shared int s[1 << 20]; void main() { s[1] = 1; }")],
            "unsupported",
            "SharedMemory",
        ),
        (
            &[(
                "comp",
                "layout(set = 60, binding = 0) buffer B { int x; }; void main() { x = 1; }",
            )],
            "unsupported",
            "maxBound",
        ),
    ];
    for (sources, verdict, cause) in cases {
        let line = checked(&linked(sources), LAVAPIPE);
        assert!(
            line["verdict"] == verdict && line["message"].to_string().contains(cause),
            "{line}"
        );
    }
}

#[test]
fn narrow_varyings_are_checked_whatever_the_capabilities() {
    let sandbox = Sandbox::new();
    let module = |bits| {
        format!(
            "OpCapability Shader OpCapability Int{bits} OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main \"main\" %out OpDecorate %out Location 0
            %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt {bits} 0
            %pointer = OpTypePointer Output %int %out = OpVariable %pointer Output
            %main = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"
        )
    };
    for (bits, cause) in [(8, "output is u8"), (16, "storageInputOutput16")] {
        sandbox.write("narrow.spvasm", module(bits));
        let ran = sandbox.expect(0, "check narrow.spvasm --subject lavapipe");
        assert!(ran.stdout.contains(cause), "{}", ran.stdout);
    }
}

#[test]
fn generated_cases_are_valid_vulkan() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "gen --subject lavapipe --seed 1 --count 25 --out cases");
    let mut lines =
        Ran::of(&mut sandbox.command(&format!("check cases --json {LAVAPIPE}"))).json_lines();
    // An older layer's validator refuses glslang's debug info, which a campaign under it leaves out.
    lines.retain(|line| !line["message"].as_str().unwrap().contains("DebugGlobalVariable"));
    let count = |verdict| lines.iter().filter(|line| line["verdict"] == json!(verdict)).count();
    assert!(count("invalid-input") == 0 && count("pass") + count("finding") >= 22, "{lines:#?}");
}

#[test]
fn a_chip_is_held_to_its_own_features() {
    let ran = Sandbox::new().expect(0, "check frexp-f16vec2.spvasm --subject radv --gpu gfx600");
    assert!(ran.stdout.contains("unsupported (capability Float16)"), "{}", ran.stdout);
}

#[test]
fn a_device_that_does_not_start_is_no_finding() {
    let sandbox = Sandbox::new();
    let check = "check frexp-dvec4.spvasm --subject";
    sandbox.expect(2, &format!("{check} radv --gpu no-such-chip"));
    sandbox.write(
        "broken.json",
        r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "./no.so"}}"#,
    );
    let mut with_variable = sandbox.command(&format!("{check} lavapipe"));
    assert_eq!(
        Ran::of(with_variable.env("VK_ICD_FILENAMES", sandbox.path("broken.json"))).status,
        2
    );
    for manifest in ["broken.json", "absent.json"] {
        sandbox.write("spvhunt.toml", format!("[subject.lavapipe]\nmanifest = '{manifest}'"));
        sandbox.expect(2, &format!("{check} lavapipe"));
    }
}
