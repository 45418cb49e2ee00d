//! Amber's draws of rectangles, at a sample of their pixels.

use crate::support::Sandbox;

/// The left half is red, the right half has its row in green, and the last row is discarded.
const SCRIPT: &str = "#!amber
SHADER vertex vert PASSTHROUGH
SHADER fragment frag GLSL
#version 450
layout(binding = 0) uniform Size { vec2 size; };
layout(location = 0) out vec4 colour;
void main() {
    vec2 at = gl_FragCoord.xy;
    if (gl_FragCoord.y > size.y - 1) discard;
    colour = at.x < size.x / 2 ? vec4(2, 0, 0, 1) : vec4(0, floor(at.y) / 255, 0, 1);
}
END
BUFFER size DATA_TYPE vec2<float> STD140 DATA 64.0 32.0 END
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics p
  ATTACH vert
  ATTACH frag
  FRAMEBUFFER_SIZE 80 32
  BIND BUFFER frame AS color LOCATION 0
  BIND BUFFER size AS uniform DESCRIPTOR_SET 0 BINDING 0
END
CLEAR_COLOR p 0 0 90 255
CLEAR p
RUN p DRAW_RECT POS 0 0 SIZE 64 32
EXPECT frame IDX 0 0 SIZE 32 31 EQ_RGBA 255 0 0 255
EXPECT frame IDX 32 17 SIZE 32 1 EQ_RGB 0 17 0
EXPECT frame IDX 32 10 SIZE 1 5 EQ_RGB 0 12 0 TOLERANCE 0.008
EXPECT frame IDX 0 31 SIZE 80 1 EQ_RGBA 0 0 90 255
EXPECT frame IDX 64 0 SIZE 16 32 EQ_RGBA 0 0 90 255
";

#[test]
fn a_draw_is_held_to_its_expectations() {
    let sandbox = Sandbox::new();
    let check = |status, script: &str| {
        sandbox.write("a.amber", script);
        sandbox
            .expect(status, "check a.amber --json --subject reference --subject lavapipe")
            .json_lines()
    };
    for line in check(0, SCRIPT) {
        assert_eq!((&line["verdict"], &line["compared"]), (&"pass".into(), &70.into()), "{line}");
    }
    for (right, wrong, line) in [
        ("SIZE 32 31", "SIZE 33 31", 25),
        ("EQ_RGBA 255", "EQ_RGBA 254", 25),
        ("0 17 0", "0 18 0", 26),
        ("0.008", "0.007", 27),
        ("IDX 64 0", "IDX 63 0", 29),
    ] {
        for verdict in check(1, &SCRIPT.replace(right, wrong)) {
            assert!(
                verdict["message"].as_str().unwrap().contains(&format!("by line {line},")),
                "{verdict}"
            );
        }
    }
}

#[test]
fn what_a_sample_of_pixels_cannot_show_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (old, new, named) in [
        ("floor(at.y)", "dFdx(at.y)", "OpDPdx"),
        ("floor(at.y)", "float(gl_FrontFacing)", "FrontFacing"),
        (
            "uniform Size { vec2 size; };",
            "buffer Size { vec2 size; }; void f() { size.x = 1; }\n#define floor(x) (f(), x)",
            "a store to a buffer",
        ),
        (
            "IDX 64 0 SIZE 16 32 EQ_RGBA 0 0 90 255",
            "EQ_BUFFER frame",
            "EQ_BUFFER on a colour buffer",
        ),
        ("PASSTHROUGH", "GLSL\nEND", "SHADER vertex"),
    ] {
        sandbox.write("a.amber", SCRIPT.replace(old, new));
        let ran = sandbox.expect(2, "check a.amber --json --subject reference");
        assert!(ran.stderr.contains(named), "{}", ran.stderr);
        assert_eq!(ran.json_lines()[0]["verdict"], "unsupported");
    }
}
