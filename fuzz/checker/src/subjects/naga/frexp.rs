//! naga's frexp, reached through WGSL, since its SPIR-V reader refuses the instruction.
//!
//! For each float type that a case splits, a WGSL shader and its SPIR-V twin split the same values.

use super::{read, write};
use crate::oracles::Changes;
use crate::stop::Stop;
use crate::trial::{Tally, Trial};
use spvhunt_case::reflect::{Reflection, Type};
use spvhunt_case::{Case, Descriptor, Pipeline, Resource, ScalarType, assemble};
use spvhunt_spirv::spirv::{GlslStd450Op, Op};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::{BTreeMap, BTreeSet};

/// A float's width and its number of lanes.
type Shape = (u8, u32);

/// Each member starts a slot that any vector fits in.
const SLOT_BYTES: usize = 32;

fn shapes(module: &Module) -> BTreeSet<Shape> {
    let numbers = [GlslStd450Op::Frexp, GlslStd450Op::FrexpStruct].map(|op| Some(op as u32));
    let glsl = module.ext_inst_imports.iter().find(|set| set.string_at(0) == Some("GLSL.std.450"));
    let splits = module.all_inst_iter().filter(|instruction| {
        instruction.op() == Op::ExtInst
            && instruction.id_at(0) == glsl.and_then(|set| set.result_id)
            && numbers.contains(&instruction.literal_at(1))
    });
    let mut reflection = None;
    let shapes = splits.filter_map(|split| {
        let reflection =
            reflection.get_or_insert_with(|| Reflection::new(module, &BTreeMap::new()));
        let ty = match reflection.type_of(split.result_type?) {
            Type::Struct(members) => reflection.type_of(*members.first()?),
            ty => ty,
        };
        match ty {
            Type::Scalar(ScalarType::Float(width)) => Some((width, 1)),
            Type::Vector(ScalarType::Float(width), lanes) => Some((width, lanes)),
            _ => None,
        }
    });
    shapes.collect()
}

pub(super) fn applies(module: &Module) -> bool {
    !shapes(module).is_empty()
}

pub(super) fn sources(module: &Module) -> impl Iterator<Item = String> {
    shapes(module).into_iter().map(wgsl)
}

pub(super) fn check(trial: &mut Trial) -> Result<(), Stop> {
    for shape in shapes(trial.module) {
        let words = write::spirv(&read::wgsl(&wgsl(shape), trial)?, trial)?;
        let case = trial.as_oracle(|trial| twin(shape, trial.case.module_hash()));
        let module = case.module().expect("the twin is well formed");
        let mut inner = Trial {
            case: &case,
            module: &module,
            lineage: None,
            activity: trial.activity.clone(),
            tally: Tally::default(),
            predictions: Vec::new(),
            ..*trial
        };
        inner.check_translation(&words, &Changes::default())?;
    }
    Ok(())
}

fn wgsl((width, lanes): Shape) -> String {
    let of =
        |scalar: &str| if lanes == 1 { scalar.to_owned() } else { format!("vec{lanes}<{scalar}>") };
    let (float, int) = (of(&format!("f{width}")), of("i32"));
    let enable = match width {
        16 => "enable f16;\n",
        64 => "enable wgpu_f64;\n",
        _ => "",
    };
    format!(
        "{enable}struct Io {{ @size({SLOT_BYTES}) x: {float}, @size({SLOT_BYTES}) significand: {float}, exponent: {int} }}
@group(0) @binding(0) var<storage, read_write> io: Io;
@compute @workgroup_size(1) fn main() {{
    let parts = frexp(io.x);
    io.significand = parts.fract;
    io.exponent = {int}(parts.exp);
}}
"
    )
}

fn twin((width, lanes): Shape, seed: u64) -> Case {
    let capabilities = match width {
        16 => "OpCapability Float16\nOpCapability StorageBuffer16BitAccess",
        64 => "OpCapability Float64",
        _ => "",
    };
    let types = match lanes {
        1 => format!("%floats = OpTypeFloat {width}\n%ints = OpTypeInt 32 1"),
        _ => format!(
            "%float = OpTypeFloat {width}\n%int = OpTypeInt 32 1
             %floats = OpTypeVector %float {lanes}\n%ints = OpTypeVector %int {lanes}"
        ),
    };
    let text = format!(
        r#"OpCapability Shader
        {capabilities}
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Io Block
        OpMemberDecorate %Io 0 Offset 0
        OpMemberDecorate %Io 1 Offset {SLOT_BYTES}
        OpMemberDecorate %Io 2 Offset {last}
        OpDecorate %io DescriptorSet 0
        OpDecorate %io Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        {types}
        %Parts = OpTypeStruct %floats %ints
        %Io = OpTypeStruct %floats %floats %ints
        %pointer = OpTypePointer StorageBuffer %Io
        %io = OpVariable %pointer StorageBuffer
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %before = OpLoad %Io %io
        %x = OpCompositeExtract %floats %before 0
        %parts = OpExtInst %Parts %glsl FrexpStruct %x
        %significand = OpCompositeExtract %floats %parts 0
        %exponent = OpCompositeExtract %ints %parts 1
        %after = OpCompositeConstruct %Io %x %significand %exponent
        OpStore %io %after
        OpReturn
        OpFunctionEnd"#,
        last = 2 * SLOT_BYTES
    );
    let mut random = fastrand::Rng::with_seed(seed);
    let bytes = std::iter::repeat_with(|| random.u8(..)).take(3 * SLOT_BYTES).collect();
    let mut case = Case {
        words: assemble(&text).expect("the twin assembles"),
        pipelines: vec![Pipeline::Compute { entry: "main".to_owned(), groups: [1; 3] }],
        ..Case::default()
    };
    let descriptor = Descriptor { set: 0, binding: 0, element: 0 };
    case.inputs.resources.insert(descriptor, Resource::Buffer(bytes));
    case
}
