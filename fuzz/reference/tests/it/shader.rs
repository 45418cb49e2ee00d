//! Small shaders from their instructions alone.
//!
//! `f32(1.5)` makes a constant, and `PUT f32 %x` stores a value in the next output. Declarations
//! may stand among the instructions.

use spvhunt_case::{Case, Rasteriser, ValidatorOptions, assemble, validate};
use spvhunt_reference::{Allowed, Prediction, Stop, predict};
use std::collections::BTreeSet;

const SCALARS: [(&str, &str); 11] = [
    ("u8", "Int 8 0"),
    ("u16", "Int 16 0"),
    ("u32", "Int 32 0"),
    ("u64", "Int 64 0"),
    ("i8", "Int 8 1"),
    ("i16", "Int 16 1"),
    ("i32", "Int 32 1"),
    ("i64", "Int 64 1"),
    ("f16", "Float 16"),
    ("f32", "Float 32"),
    ("f64", "Float 64"),
];
const CAPABILITIES: &str = "Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess \
    StorageBuffer16BitAccess SignedZeroInfNanPreserve DenormPreserve DenormFlushToZero RoundingModeRTE \
    RoundingModeRTZ ImageQuery ImageGatherExtended DotProduct DotProductInputAll \
    DotProductInput4x8BitPacked";
/// The binding of the outputs.
pub(crate) const OUTPUTS: u32 = 9;

pub(crate) fn checked(text: &str) -> Case {
    let words = assemble(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    validate(&words, &ValidatorOptions::default()).unwrap_or_else(|error| panic!("{error}"));
    Case::from_module(words).unwrap()
}

/// A compute shader of `invocations` in one workgroup; `%index` is the invocation's.
pub(crate) fn shader(invocations: u32, body: &str) -> Case {
    let [mut modes, mut decorations, mut globals, mut code, mut members, mut interface] =
        [const { String::new() }; 6];
    let mut extensions = String::new();
    let (mut constants, mut outputs) = (BTreeSet::new(), 0);
    for line in body.split(['\n', ';']) {
        let mut line = line.trim().to_owned();
        if let ["PUT", ty, value] = line.split_whitespace().collect::<Vec<_>>()[..] {
            members += &format!(" %{ty}");
            decorations += &format!("OpMemberDecorate %block {outputs} Offset {}\n", 32 * outputs);
            globals += &format!("%to{outputs} = OpTypePointer StorageBuffer %{ty}\n");
            line = format!(
                "%at{outputs} = OpAccessChain %to{outputs} %out u32({outputs})\nOpStore %at{outputs} {value}"
            );
            outputs += 1;
        }
        let word = |word: &str| match word.strip_suffix(')').and_then(|w| w.split_once('(')) {
            Some((ty, value)) => {
                let id =
                    format!("%{ty}_{}", value.replace('-', "m").replace('+', "").replace('.', "_"));
                constants.insert(format!("{id} = OpConstant %{ty} {value}\n"));
                id
            }
            None => word.to_owned(),
        };
        let line = line.split_whitespace().map(word).collect::<Vec<_>>().join(" ") + "\n";
        let has = |words: &[&str]| words.iter().any(|word| line.contains(word));
        let is_global_variable = has(&["OpVariable"]) && !has(&["Function"]);
        if is_global_variable {
            interface += &line[..=line.find(' ').unwrap()];
        }
        *match () {
            _ if has(&["OpCapability", "OpExtension"]) => &mut extensions,
            _ if has(&["OpExecutionMode"]) => &mut modes,
            _ if has(&["Decorat"]) => &mut decorations,
            _ if is_global_variable || has(&["OpType", "OpConstant", "OpSpec"]) => &mut globals,
            _ => &mut code,
        } += &line;
    }
    let capabilities: String =
        CAPABILITIES.split_whitespace().map(|c| format!("OpCapability {c}\n")).collect();
    let types = SCALARS.map(|(name, ty)| {
        let vectors =
            [2, 3, 4].map(|lanes| format!("%{name}x{lanes} = OpTypeVector %{name} {lanes}\n"));
        format!("%{name} = OpType{ty}\n{}", vectors.concat())
    });
    let (types, constants) = (types.concat(), constants.into_iter().collect::<String>());
    let has = |capability| extensions.contains(capability);
    let addressing =
        if has("PhysicalStorageBuffer") { "PhysicalStorageBuffer64" } else { "Logical" };
    let model = if has("VulkanMemoryModel") { "Vulkan" } else { "GLSL450" };
    checked(&format!(
        r#"; Version: 1.6
        {capabilities} {extensions}
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel {addressing} {model}
        OpEntryPoint GLCompute %main "main" %out %local_index {interface}
        OpExecutionMode %main LocalSize {invocations} 1 1
        {modes} {decorations}
        OpDecorate %local_index BuiltIn LocalInvocationIndex
        OpDecorate %block Block
        OpDecorate %out DescriptorSet 0
        OpDecorate %out Binding {OUTPUTS}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %signature = OpTypeFunction %void
        {types} {constants} {globals}
        %block = OpTypeStruct {members}
        %to_block = OpTypePointer StorageBuffer %block
        %out = OpVariable %to_block StorageBuffer
        %to_input = OpTypePointer Input %u32
        %local_index = OpVariable %to_input Input
        %main = OpFunction %void None %signature
        %start = OpLabel
        %index = OpLoad %u32 %local_index
        {code}
        OpReturn
        OpFunctionEnd"#
    ))
}

pub(crate) fn run(case: &Case) -> Result<Prediction, Stop> {
    predict(case, &case.module().unwrap(), Rasteriser::Chained)
}

pub(crate) fn allowed(case: &Case) -> Vec<Allowed> {
    run(case).unwrap().outputs().map(|output| output.2).collect()
}

/// The first output of a single invocation.
pub(crate) fn first(body: &str) -> Allowed {
    allowed(&shader(1, body))[0]
}

/// Each output as its number if it has just one, else as it prints.
pub(crate) fn numbers(case: &Case) -> Vec<String> {
    let number = |allowed: Allowed| match allowed.range() {
        Some((low, high)) if low == high => (low + 0.0).to_string(),
        _ => allowed.to_string(),
    };
    allowed(case).into_iter().map(number).collect()
}

/// The result of `OPCODE %TYPE OPERANDS`; a name without "Op" is from GLSL.std.450.
pub(crate) fn single(instruction: &str, before: &str) -> Case {
    let words: Vec<_> = instruction.splitn(3, ' ').collect();
    let (op, ty, operands) = (words[0], &words[1][1..], words[2]);
    let instruction = match op.starts_with("Op") {
        true => instruction.to_owned(),
        false => format!("OpExtInst %{ty} %glsl {op} {operands}"),
    };
    let put = match ty {
        "bool" => "%n = OpSelect %u32 %r u32(1) u32(0); PUT u32 %n".to_owned(),
        _ => format!("PUT {ty} %r"),
    };
    shader(1, &format!("{before}; %r = {instruction}; {put}"))
}

/// Checks rows of `INSTRUCTION => OUTPUTS`, where the outputs may be why the run stops.
pub(crate) fn check_table(before: &str, table: &str) {
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (instruction, wanted) = row.split_once(" => ").unwrap();
        assert_eq!(outcome(&single(instruction, before)), wanted, "{instruction}");
    }
}

pub(crate) fn outcome(case: &Case) -> String {
    match run(case) {
        Ok(_) => numbers(case).join(", "),
        Err(Stop::Undefined(_)) => "UB".to_owned(),
        Err(Stop::Indeterminate(_)) => "indeterminate".to_owned(),
        Err(stop) => stop.to_string(),
    }
}
