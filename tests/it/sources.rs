//! GLSL, HLSL and WGSL in place of modules.

use crate::support::Sandbox;

const HLSL: &str = r#"#include "vertex.hlsl"
    cbuffer Scene : register(b0) { float4x4 view; }
    StructuredBuffer<uint> source : register(t0);
    RWStructuredBuffer<uint> target : register(u0);
    Vertex VSMain(float3 p : POSITION) { Vertex v = { mul(view, float4(p, 1)), p.xy }; return v; }
    float4 PSMain(Vertex v) : SV_Target { return v.uv.xyxy; }
    [numthreads(2, 1, 1)] void Copy(uint3 id : SV_DispatchThreadID) { target[id.x] = source[1 - id.x]; }"#;

const WGSL: &str = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
    override scale: f32;
    @vertex fn vs(@location(0) p: vec4f) -> @builtin(position) vec4f { return p * scale; }
    @compute @workgroup_size(1) fn cs() { data[0] = frexp(data[1]).fract; }";

fn engine() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path("my shaders/post")).unwrap();
    let write = |name: &str, text: &str| sandbox.write(&format!("my shaders/{name}"), text);
    write("common.glsl", "\u{feff}#pragma once\r\nfloat twice(float x) { return 2 * x; }\r\n");
    write(
        "post/tone.frag.GLSL",
        "\u{feff}#version 450\r\n#include \"common.glsl\"\r\n#include <common.glsl>\r\n\
         layout(location = 0) out float o;\r\nvoid main() { o = twice(LEVEL); }\r\n",
    );
    write("old.fs", "#version 330\nuniform float x; out float o; void main() { o = x; }");
    write("script.fs", "let main (argv: string[]) = 0");
    write("vertex.hlsl", "struct Vertex { float4 p : SV_Position; float2 uv : TEXCOORD0; };");
    write("all.hlsl", HLSL);
    write("all.wgsl", WGSL);
    write("library.wgsl", "fn one() -> f32 { return 1; }");
    sandbox
}

#[test]
fn a_folder_gives_its_shaders_and_not_its_headers() {
    let sandbox = engine();
    let lines =
        sandbox.expect(0, "check 'my shaders' --subject naga --json -D LEVEL=3").json_lines();
    let files: Vec<_> = lines.iter().map(|line| &line["file"].as_str().unwrap()[11..]).collect();
    assert_eq!(files, ["all.hlsl", "all.wgsl", "old.fs", "post/tone.frag.GLSL"]);
    // naga's SPIR-V reader refuses frexp, so the WGSL passes only through its own.
    assert!(
        lines.iter().all(|line| line["verdict"] == "pass" && line["compared"] != 0),
        "{lines:?}"
    );
    let ran = sandbox.expect(0, "run 'my shaders/post/tone.frag.GLSL' -D LEVEL=3");
    assert!(ran.stdout.contains("f32 6.0"), "{}", ran.stdout);
}

#[test]
fn every_entry_point_of_hlsl_runs_with_a_binding_for_each_register() {
    let printed = engine().expect(0, "run 'my shaders/all.hlsl'").stdout;
    for place in ["vertex output Position[3]", "fragment output location 0", "at byte 4: u32"] {
        assert!(printed.contains(place), "{printed}");
    }
}

#[test]
fn a_mistake_is_shown_in_the_compilers_words_at_its_own_line() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.glsl", "#pragma once\nfloat f() { return missing; }");
    sandbox.write("a.comp", "#version 450\n#include \"bad.glsl\"\nvoid main() {}");
    sandbox.write("b.comp", "#version 450\n#include \"absent.glsl\"\nvoid main() {}");
    sandbox.write("c.hlsl", "\nfloat4 main() : SV_Target { return missing; }");
    sandbox.write("d.wgsl", "\n@fragment fn main() { missing(); }");
    for (file, place, word) in [
        ("a.comp", "bad.glsl:2:", "'missing' : undeclared"),
        ("b.comp", "b.comp:2:", "absent.glsl"),
        ("c.hlsl", "c.hlsl:2:", "'missing'"),
        ("d.wgsl", "d.wgsl:2:", "`missing`"),
    ] {
        let said = sandbox.expect(2, &format!("check {file} --subject naga")).stderr;
        assert!(said.contains(place) && said.contains(word), "{said}");
    }
}

#[test]
fn cmin_keeps_what_a_source_includes() {
    let sandbox = engine();
    sandbox.expect(0, "cmin 'my shaders/post' --out kept -D LEVEL=3");
    std::fs::remove_dir_all(sandbox.path("my shaders")).unwrap();
    assert!(sandbox.expect(0, "run kept/tone.frag.spv").stdout.contains("f32 6.0"));
}
