//! What a driver is given beyond the reference, what it is spared, and how it is found.

use crate::support::Sandbox;

#[test]
fn a_driver_is_held_to_a_file_that_the_reference_cannot_run() {
    let sandbox = Sandbox::new();
    // The array is past the reference's limit, and a driver drops it.
    let source = "#version 450
        layout(binding = 0) buffer B { float total; float step; float seen; };
        float unused[2000][2000];
        void main() { seen = total; total += step; }";
    sandbox.glslang("a.comp", source);
    let words = spvhunt_case::Case::load(&sandbox.path("a.comp.spv")).unwrap().words;
    let assembly = spvhunt_case::disassemble(&words).unwrap();
    let script = |total| {
        format!(
            "#!amber\nSHADER compute s SPIRV-ASM TARGET_ENV spv1.3\n{assembly}END
            BUFFER b DATA_TYPE float DATA 1.5 2 0 END
            PIPELINE compute p\nATTACH s\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND
            RUN p 1 1 1\nEXPECT b IDX 0 EQ {total} 2 1.5\n"
        )
    };
    sandbox.write("right.amber", script(3.5));
    sandbox.write("wrong.amber", script(4.5));
    assert!(sandbox.expect(2, "run right.amber").stderr.contains("the reference lacks"));
    let line =
        sandbox.expect(0, "check right.amber --subject lavapipe --json").json_lines().remove(0);
    assert!(line["verdict"] == "pass" && line["compared"] == 3, "{line}");
    assert!(
        sandbox.expect(1, "check wrong.amber --subject lavapipe").stdout.contains("wrong-result")
    );
    let printed = sandbox.expect(0, "run right.amber --subject lavapipe").stdout;
    let values: Vec<_> = printed.lines().map(|line| line.rsplit(' ').nth(1).unwrap()).collect();
    assert_eq!(values, ["3.5", "1.5"], "{printed}");
}

#[test]
fn a_missing_shim_is_named_with_its_package() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", "[subject.radv]\nshim = 'absent.so'");
    let ran = sandbox.expect(2, "check frexp-dvec4.spvasm --subject radv");
    assert!(ran.stderr.contains("absent.so") && ran.stderr.contains("mesa-drm-shim"));
}

#[test]
fn a_name_that_became_built_in_may_still_be_the_users() {
    let sandbox = Sandbox::new();
    sandbox.write("spvhunt.toml", "[subject.nvk]\nkind = 'reference'");
    sandbox.expect(0, "check frexp-dvec4.spvasm --subject nvk");
}

#[test]
fn a_dispatch_that_races_is_compared_as_one_invocation() {
    let sandbox = Sandbox::new();
    let source = "#version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer B { int total; int step; };
        void main() { total += step + int(gl_LocalInvocationIndex); }";
    sandbox.write("a.comp", source);
    let line = &sandbox.expect(0, "check a.comp --subject lavapipe --json").json_lines()[0];
    assert!(line["verdict"] == "pass" && line["compared"] == 1, "{line}");
    assert!(line["message"].as_str().unwrap().contains("run was not compared"), "{line}");
}

#[test]
fn the_vertex_stage_of_a_patch_runs_alone_too() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vert", "#version 450\nlayout(location = 0) in int a; layout(location = 0) out int b; void main() { b = a + 1; }");
    sandbox.write("a.geom", "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; layout(location = 0) in int b[]; void main() {}");
    let check = "check --link a.vert a.geom --subject lavapipe --variant vertex-alone --json";
    let line = &sandbox.expect(0, check).json_lines()[0];
    assert!(line["verdict"] == "pass" && line["compared"] == 3, "{line}");
}

/// Robust access is off, so a driver that ran this would be blamed for the crash.
#[test]
fn a_fragment_that_only_may_run_must_be_well_defined_too() {
    let sandbox = Sandbox::new();
    // The edge of this triangle goes through the pixel's centre.
    let vertex = "#version 450
        void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 4 : 0, gl_VertexIndex * 4 - 4, 0, 1); }";
    let fragment = "#version 450
        layout(location = 0) out float colour;
        layout(binding = 0) uniform B { uint at; float all[2]; };
        void main() { colour = all[at | 0x1000000]; }";
    sandbox.write("a.vert", vertex);
    sandbox.write("a.frag", fragment);
    let check = "check --link a.vert a.frag --subject lavapipe --variant run --json";
    let line = &sandbox.expect(0, check).json_lines()[0];
    assert!(line["message"].as_str().unwrap().contains("undefined behaviour"), "{line}");
}
