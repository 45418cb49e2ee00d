//! Device addresses and variable pointers, from the command line.

use crate::support::Sandbox;
use serde_json::{Value, json};
use spvhunt_case::{Case, FeatureSet};

const HEAD: &str = "#version 460
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference, std430) buffer Node { Node next; int n; };
    layout(buffer_reference, std430, buffer_reference_align = 4) buffer Cell { int n; };
    layout(binding = 0) buffer Results { int results[2]; };";

fn compiled(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.glslang("a.comp", &format!("{HEAD}\n{source}"));
    sandbox
}

#[test]
fn a_bare_module_gets_addresses_that_its_code_can_follow() {
    let sandbox = compiled(
        "layout(push_constant) uniform P { Node head; uint64_t cells; };
        void main() {
            results[0] = 0;
            for (Node at = head; uint64_t(at) != 0; at = at.next) results[0] += 1;
            Cell fifth = Cell(cells) + 5;
            fifth.n = 9;
            results[1] = Cell(cells + 20).n;
        }",
    );
    let printed = sandbox.expect(0, "run a.comp.spv").stdout;
    let values: Vec<_> = printed.lines().map(|line| line.rsplit(' ').nth(1).unwrap()).collect();
    assert_eq!(values, ["4", "9", "9"], "{printed}");
    let line =
        sandbox.expect(0, "check a.comp.spv --subject compiler --json").json_lines().remove(0);
    assert!(line["verdict"] == "pass" && line["compared"].as_u64() >= Some(3), "{line}");
}

fn with_address(address: Value) -> Sandbox {
    let sandbox = compiled(
        "layout(push_constant) uniform P { Cell cell; };
        void main() { results[0] = cell.n; }",
    );
    let buffer = |set, bytes| json!([{"set": set, "binding": 0, "element": 0}, {"buffer": bytes}]);
    let file = json!({
        "format": 1,
        "pipelines": [{"compute": {"entry": "main", "groups": [1, 1, 1]}}],
        "inputs": {
            "specialisation": {},
            "push_constants": "0000000000000000",
            "resources": [buffer(0, "0000000000000000"), buffer(15, "010000002a000000")],
        },
        "addresses": [address],
    });
    sandbox.write("a.comp.inputs.json", file.to_string());
    sandbox
}

#[test]
fn an_inputs_file_states_an_address() {
    let to = json!({"set": 15, "binding": 0, "element": 0});
    let printed = with_address(json!({"at": 0, "to": to, "offset": 4})).expect(0, "run a.comp.spv");
    assert!(printed.stdout.contains(" 42 "), "{}", printed.stdout);
    for (address, fault) in [
        (json!({"at": 0, "to": to, "offset": 12}), "points to byte 12 of set 15 binding 0"),
        (json!({"at": 4, "to": to}), "byte 4 of the push constants has no room there"),
        (json!({"at": 2, "to": to}), "is not at a multiple of 4"),
    ] {
        let refused = with_address(address).expect(2, "run a.comp.spv");
        assert!(refused.stderr.contains(fault), "{}", refused.stderr);
    }
}

#[test]
fn shaders_with_recent_features_are_compared() {
    let sandbox = Sandbox::new();
    for name in ["returned-reference.comp", "float-atomic.comp", "debug-info.comp"] {
        let path = format!("{}/tests/modules/{name}", env!("CARGO_MANIFEST_DIR"));
        let arguments =
            format!("check {} --subject compiler --json", shlex::try_quote(&path).unwrap());
        let line = sandbox.expect(0, &arguments).json_lines().remove(0);
        assert!(line["verdict"] == "pass" && line["compared"].as_u64() > Some(0), "{line}");
    }
}

#[test]
fn a_member_that_moves_behind_a_pointer_changes_the_interface() {
    let sandbox = compiled(
        "layout(push_constant) uniform P { Node head; };
        void main() { if (results[0] == 0) results[1] = head.n; }",
    );
    let edit = "s/%Node 1 Offset 8/%Node 1 Offset 12/";
    let script =
        format!("spirv-dis \"$1\" | sed '{edit}' | spirv-as --target-env spv1.3 - -o \"$2\"");
    sandbox.script("move", &script);
    sandbox.write(
        "spvhunt.toml",
        "[subject.mover]\ncommand = [\"./move\", \"{input}\", \"{output}\"]",
    );
    let printed = sandbox.expect(1, "check a.comp.spv --subject mover").stdout;
    assert!(printed.contains("in what a pointer in the push constants leads to"), "{printed}");
}

#[test]
fn an_inputs_file_keeps_its_addresses_apart_from_the_bytes() {
    let generate = |index| spvhunt_generator::generate_seeded(1, index, FeatureSet::ALL).case;
    let case = (0..200).map(generate).find(|case| !case.inputs.addresses().is_empty()).unwrap();
    let mut file: Value = serde_json::from_str(&case.inputs_json()).unwrap();
    let read =
        |file: &Value| Case::with_inputs_json(case.words.clone(), &file.to_string()).unwrap();
    assert_eq!(read(&file), case);
    assert!(case.to_amber().unwrap_err().contains("device address"));
    file["addresses"] = json!([]);
    assert_eq!(read(&file).inputs.addresses(), []);
}

#[test]
fn a_stage_with_addresses_links_to_one_without() {
    let sandbox = Sandbox::new();
    let cover = "vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1)";
    sandbox.glslang("a.vert", &format!("#version 460\nvoid main() {{ gl_Position = {cover}; }}"));
    let fragment = "layout(push_constant) uniform P { Cell cell; };
        void main() { results[0] = cell.n; }";
    sandbox.glslang("a.frag", &format!("{HEAD}\n{fragment}"));
    sandbox.expect(0, "check --link a.vert.spv a.frag.spv --subject compiler");
}

#[test]
fn an_integer_gets_an_address_however_it_reaches_its_pointer() {
    let sandbox = Sandbox::new();
    for value in ["read(address)", "F(uint64_t(index) * 4ul + address).x", "F(own().at).x"] {
        let source = format!(
            "#version 460
            #extension GL_EXT_buffer_reference : require
            #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
            layout(buffer_reference, buffer_reference_align = 4) buffer F {{ int x; }};
            struct Mesh {{ int count; uint64_t at; }};
            layout(binding = 0) buffer B {{ uint64_t address; uint index; int sum; Mesh meshes[2]; }};
            int read(uint64_t at) {{ return F(at).x; }}
            Mesh own() {{ Mesh copy = meshes[1]; return copy; }}
            void main() {{ sum = {value}; }}"
        );
        sandbox.write("a.comp", source);
        for target in ["vulkan1.1", "vulkan1.2"] {
            let check = format!("check a.comp --subject compiler --target-env {target} --json");
            let line = &sandbox.expect(0, &check).json_lines()[0];
            assert!(line["verdict"] == "pass" && line["compared"] == 1, "{value}: {line}");
        }
    }
}

#[test]
fn invocations_must_pick_the_same_buffer() {
    let sandbox = Sandbox::new();
    for (limit, verdict) in [("%two", "pass"), ("%one", "inconclusive")] {
        let assembly = format!(
            r#"OpCapability Shader
            OpCapability VariablePointers
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" %index %a %b %out
            OpExecutionMode %main LocalSize 2 1 1
            OpDecorate %index BuiltIn LocalInvocationIndex
            OpDecorate %pair ArrayStride 4
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %a DescriptorSet 0
            OpDecorate %a Binding 0
            OpDecorate %b DescriptorSet 0
            OpDecorate %b Binding 1
            OpDecorate %out DescriptorSet 0
            OpDecorate %out Binding 2
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %bool = OpTypeBool
            %uint = OpTypeInt 32 0
            %zero = OpConstant %uint 0
            %one = OpConstant %uint 1
            %two = OpConstant %uint 2
            %pair = OpTypeArray %uint %two
            %block = OpTypeStruct %pair
            %to_block = OpTypePointer StorageBuffer %block
            %to_uint = OpTypePointer StorageBuffer %uint
            %input = OpTypePointer Input %uint
            %index = OpVariable %input Input
            %a = OpVariable %to_block StorageBuffer
            %b = OpVariable %to_block StorageBuffer
            %out = OpVariable %to_block StorageBuffer
            %main = OpFunction %void None %signature
            %entry = OpLabel
            %i = OpLoad %uint %index
            %is_low = OpULessThan %bool %i {limit}
            %in_a = OpAccessChain %to_uint %a %zero %zero
            %in_b = OpAccessChain %to_uint %b %zero %zero
            %picked = OpSelect %to_uint %is_low %in_a %in_b
            %value = OpLoad %uint %picked
            %own = OpAccessChain %to_uint %out %zero %i
            OpStore %own %value
            OpReturn
            OpFunctionEnd"#
        );
        sandbox.write("a.spvasm", format!("; Version: 1.4\n{assembly}"));
        let line = &sandbox.expect(0, "check a.spvasm --subject compiler --json").json_lines()[0];
        assert_eq!(line["verdict"], verdict, "{line}");
    }
}
