//! Shaders that run frexp, with the C library's answers as their expectations.

use super::c_library::split;
use spvhunt_case::{
    Case, Descriptor, Expectation, Expected, Pipeline, Resource, ScalarType, assemble,
};
use spvhunt_reference::FloatFormat;

/// The floats in one run of a sweep.
pub(super) const BLOCK: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Pointer,
    Struct,
}

impl Form {
    /// Splits `%x` into `%significand` and `%exponent`.
    fn code(self) -> &'static str {
        match self {
            Self::Pointer => {
                "%significand = OpExtInst %floats %glsl Frexp %x %local
                %exponent = OpLoad %ints %local"
            }
            Self::Struct => {
                "%both = OpExtInst %pair %glsl FrexpStruct %x
                %significand = OpCompositeExtract %floats %both 0
                %exponent = OpCompositeExtract %ints %both 1"
            }
        }
    }
}

fn descriptor(binding: u32) -> Descriptor {
    Descriptor { set: 0, binding, element: 0 }
}

fn claim(binding: u32, index: usize, scalar: ScalarType, bits: u64) -> Expectation {
    let (offset, expected) = (index * scalar.size(), Expected::Value { bits, bounds: None });
    Expectation { line: 0, descriptor: descriptor(binding), offset, scalar, expected }
}

/// Binding 0 is an array of `%floats`, and binding 1 an array of `%ints`.
fn case(width: usize, lanes: usize, body: &str, buffers: [Vec<u8>; 2], groups: usize) -> Case {
    let slots = lanes.next_power_of_two();
    let capabilities = match width {
        16 => "OpCapability Float16 OpCapability StorageBuffer16BitAccess",
        64 => "OpCapability Float64",
        _ => "",
    };
    let types = match lanes {
        1 => format!("%floats = OpTypeFloat {width} %ints = OpTypeInt 32 1"),
        _ => format!(
            "%float = OpTypeFloat {width} %floats = OpTypeVector %float {lanes}
            %int = OpTypeInt 32 1 %ints = OpTypeVector %int {lanes}"
        ),
    };
    let [mut decorations, mut variables] = [const { String::new() }; 2];
    for (binding, (of, stride)) in
        [("floats", slots * width / 8), ("ints", slots * 4)].iter().enumerate()
    {
        decorations += &format!(
            "OpDecorate %{of}_array ArrayStride {stride} OpDecorate %{of}_block Block
            OpMemberDecorate %{of}_block 0 Offset 0
            OpDecorate %all_{of} DescriptorSet 0 OpDecorate %all_{of} Binding {binding}\n"
        );
        variables += &format!(
            "%{of}_array = OpTypeRuntimeArray %{of} %{of}_block = OpTypeStruct %{of}_array
            %to_{of}_block = OpTypePointer StorageBuffer %{of}_block
            %to_{of} = OpTypePointer StorageBuffer %{of}
            %all_{of} = OpVariable %to_{of}_block StorageBuffer\n"
        );
    }
    let words = assemble(&format!(
        r#"OpCapability Shader {capabilities} %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" %id
        OpExecutionMode %main LocalSize 1 1 1 OpDecorate %id BuiltIn WorkgroupId {decorations}
        %void = OpTypeVoid %bool = OpTypeBool %signature = OpTypeFunction %void {types} {variables}
        %uint = OpTypeInt 32 0 %uints = OpTypeVector %uint 3 %pair = OpTypeStruct %floats %ints
        %to_id = OpTypePointer Input %uints %to_local = OpTypePointer Function %ints
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1
        %trips = OpConstant %uint {trips} %id = OpVariable %to_id Input
        %main = OpFunction %void None %signature %start = OpLabel
        %local = OpVariable %to_local Function
        {body}
        OpReturn OpFunctionEnd"#,
        trips = BLOCK / 4
    ));
    let mut case = Case { words: words.unwrap(), ..Case::default() };
    case.pipelines =
        vec![Pipeline::Compute { entry: "main".into(), groups: [groups as u32, 1, 1] }];
    case.inputs.resources = (0..).map(descriptor).zip(buffers.map(Resource::Buffer)).collect();
    case
}

/// Replaces each input with its significand, and stores its exponent. Both are expected for each
/// finite input.
pub(super) fn one_by_one(format: FloatFormat, lanes: usize, form: Form, inputs: &[u64]) -> Case {
    let scalar = ScalarType::Float(16 << format as u8);
    let (slots, groups) = (lanes.next_power_of_two(), inputs.len().div_ceil(lanes));
    let (mut floats, mut claims) = (vec![0; groups * slots * scalar.size()], Vec::new());
    for (index, &bits) in inputs.iter().enumerate() {
        let slot = index / lanes * slots + index % lanes;
        floats[slot * scalar.size()..][..scalar.size()]
            .copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
        if let Some((significand, exponent)) = split(format, bits) {
            claims.push(claim(0, slot, scalar, significand));
            claims.push(claim(1, slot, ScalarType::Sint(32), (exponent as u32).into()));
        }
    }
    let body = format!(
        "%ids = OpLoad %uints %id %index = OpCompositeExtract %uint %ids 0
        %first = OpAccessChain %to_floats %all_floats %zero %index %x = OpLoad %floats %first
        {}
        %second = OpAccessChain %to_ints %all_ints %zero %index
        OpStore %first %significand OpStore %second %exponent",
        form.code()
    );
    let buffers = [floats, vec![0x55; groups * slots * 4]];
    Case { expectations: claims, ..case(scalar.bits() as usize, lanes, &body, buffers, groups) }
}

/// Does the same to `BLOCK` floats in one invocation, four at a time. The buffers are the caller's.
pub(super) fn whole_block(form: Form) -> Case {
    let body = format!(
        "OpBranch %loop %loop = OpLabel
        %trip = OpPhi %uint %zero %start %next_trip %loop
        %first = OpAccessChain %to_floats %all_floats %zero %trip %x = OpLoad %floats %first
        {}
        %second = OpAccessChain %to_ints %all_ints %zero %trip
        OpStore %first %significand OpStore %second %exponent
        %next_trip = OpIAdd %uint %trip %one %again = OpULessThan %bool %next_trip %trips
        OpLoopMerge %end %loop None OpBranchConditional %again %loop %end
        %end = OpLabel",
        form.code()
    );
    case(32, 4, &body, [Vec::new(), Vec::new()], 1)
}
