//! Shaders as applications write them have outputs compared on a driver, stage by stage.

use crate::support::Sandbox;
use serde_json::Value;

const VERTEX: &str = "layout(location = 0) in vec3 position;
    layout(location = 1) in uint joint;
    layout(binding = 0) uniform Skin { mat4 joints[2]; };
    layout(location = 0) out vec2 uv;
    void main() { uv = position.xy; gl_Position = inverse(joints[joint + 1]) * vec4(position + 9, 1); }";

const FRAGMENT: &str = "layout(location = 0) in vec2 uv;
    layout(binding = 0) uniform sampler2DShadow shadow;
    layout(binding = 1) uniform Lights { int count; vec4 lights[2]; };
    layout(location = 0) out vec4 colour;
    void main() {
        colour = vec4(texture(shadow, vec3(uv, 0.5)));
        for (int i = 0; i < count; i++) colour += lights[i];
    }";

fn check(sandbox: &Sandbox, files: &[(&str, &str)], options: &str) -> Vec<Value> {
    files.iter().for_each(|(name, text)| sandbox.write(name, format!("#version 450\n{text}")));
    let names = Vec::from_iter(files.iter().map(|file| file.0)).join(" ");
    sandbox.expect(0, &format!("check {names} --json {options}")).json_lines()
}

fn compared(lines: &[Value]) -> Vec<u64> {
    lines.iter().map(|line| line["compared"].as_u64().unwrap()).collect()
}

#[test]
fn every_stage_shows_its_outputs() {
    let control = "layout(vertices = 3) out; layout(location = 0) patch out int p;
        void main() { if (gl_InvocationID == 1) p = 7; }";
    let evaluation = "layout(quads) in; void main() { gl_Position = gl_TessCoord.xyxy; }";
    let geometry = "layout(points, invocations = 2) in; layout(line_strip, max_vertices = 3) out;
        layout(location = 0) out int n;
        void main() { for (int i = 0; i < 2; i++) { n = 2 * gl_InvocationID + i; EmitVertex(); } }";
    let depth = "void main() { gl_FragDepth = 0.25; }";
    let files = [
        ("a.vert", VERTEX),
        ("a.tesc", control),
        ("a.tese", evaluation),
        ("a.geom", geometry),
        ("a.frag", depth),
    ];
    let sandbox = Sandbox::new();
    assert_eq!(compared(&check(&sandbox, &files, "--subject lavapipe")), [18, 3, 16, 4, 1]);
    for file in ["a.tese", "a.geom"] {
        let run = |subject| sandbox.expect(0, &format!("run {file} --subject {subject}")).stdout;
        let places = |text: String| {
            Vec::from_iter(text.lines().map(|line| line.split(':').next().unwrap().to_owned()))
        };
        assert_eq!(places(run("lavapipe")), places(run("reference")));
    }
    let printed = sandbox.expect(0, "run a.geom --subject lavapipe").stdout;
    assert!(printed.contains("of vertex 3 in pipeline 0: i32 3 "), "{printed}");
}

#[test]
fn linking_checks_no_less_than_each_stage_alone() {
    let (sandbox, files) = (Sandbox::new(), [("a.vert", VERTEX), ("a.frag", FRAGMENT)]);
    assert_eq!(compared(&check(&sandbox, &files, "--subject lavapipe")), [18, 4]);
    assert_eq!(compared(&check(&sandbox, &files, "--subject lavapipe --link")), [22]);
    // naga has no combined samplers, so it takes only the vertex stage.
    let files = [("b.vert", "void main() { gl_Position = vec4(1); }"), files[1]];
    let lines = check(&sandbox, &files, "--subject naga --link");
    assert_eq!((compared(&lines), &lines[1]["file"]), (vec![0, 12], &"b.vert".into()));
}

#[test]
fn a_triangle_behind_matrices_is_made_to_cover_the_pixel() {
    let vertex = "layout(location = 0) in vec3 position; layout(location = 1) in vec4 tint;
        layout(binding = 0) uniform Camera { mat4 projection, view; vec3 offset; float scale; };
        layout(location = 0) out vec4 colour;
        void main() { colour = tint; gl_Position = projection * view * vec4(position * scale + offset, 1); }";
    let fragment = "layout(location = 0) in vec4 colour; layout(location = 0) out vec4 o;
        void main() { o = colour; }";
    let files = [("a.vert", vertex), ("a.frag", fragment)];
    let lines = check(&Sandbox::new(), &files, "--subject lavapipe --link --variant run");
    assert_eq!(compared(&lines), [4]);
}

#[test]
fn a_workgroup_gets_room_in_its_buffers_and_images() {
    let product = "layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) buffer A { float a[]; }; layout(binding = 1) buffer B { float b[]; };
        layout(push_constant) uniform Size { uint width; };
        void main() { uvec2 p = gl_LocalInvocationID.xy; b[p.y * width + p.x] = a[p.x * width + p.y]; }";
    let halve = "layout(local_size_x = 16, local_size_y = 16) in;
        layout(binding = 0, r32f) uniform image2D from; layout(binding = 1, r32f) uniform image2D to;
        void main() { ivec2 p = ivec2(gl_LocalInvocationID); imageStore(to, p, imageLoad(from, 2 * p + 1)); }";
    let scatter = "layout(local_size_x = 512) in;
        layout(binding = 0) buffer A { uint order[]; }; layout(binding = 1) buffer B { uint b[]; };
        void main() { b[order[gl_LocalInvocationIndex]] = gl_LocalInvocationIndex; }";
    let files = [("a.comp", product), ("b.comp", halve), ("c.comp", scatter)];
    assert_eq!(compared(&check(&Sandbox::new(), &files, "--subject lavapipe")), [64, 256, 512]);
}

#[test]
fn variables_that_cannot_share_a_binding_are_moved_apart() {
    let clash =
        "layout(binding = 0) uniform Tint { vec4 tint; }; layout(binding = 0) uniform sampler2D t;
        layout(location = 0) out vec4 o; void main() { o = tint + texelFetch(t, ivec2(40), 0); }";
    let lines = check(&Sandbox::new(), &[("a.frag", clash)], "--subject lavapipe");
    assert_eq!(compared(&lines), [4]);
    assert!(lines[0]["message"].as_str().unwrap().contains("cannot share their binding"));
}
