//! Four invocations, of which the tests show each one's `%r`.

use crate::shader::{checked, outcome};
use spvhunt_case::{Case, Rasteriser, SubgroupSizes};
use spvhunt_reference::{Conditions, DeviceClaims, Spread, predict};

const MAXIMAL: &str = "MaximallyReconvergesKHR";
const UNIFORM: &str = "SubgroupUniformControlFlowKHR";
const COUNT: &str = "OpGroupNonUniformIAdd %u %3 Reduce %1";

/// `%0` to `%4` are those numbers, `%i` is the invocation's, and `%odd` says whether that is odd.
fn case(mode: &str, body: &str) -> Case {
    let capabilities = ["", "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative"];
    let capabilities = capabilities.iter().chain(&["Clustered", "Quad", "RotateKHR"]);
    let capabilities: String =
        capabilities.map(|name| format!("OpCapability GroupNonUniform{name}\n")).collect();
    let numbers: String = (0..5).map(|n| format!("%n{n} = OpConstant %u {n}\n")).collect();
    let mode =
        if mode.is_empty() { String::new() } else { format!("OpExecutionMode %main {mode}") };
    let body =
        (0..5).fold(body.to_owned(), |body, n| body.replace(&format!("%{n}"), &format!("%n{n}")));
    checked(&format!(
        r#"; Version: 1.3
        OpCapability Shader {capabilities} OpExtension "SPV_KHR_subgroup_rotate"
        OpExtension "SPV_KHR_maximal_reconvergence"
        OpExtension "SPV_KHR_subgroup_uniform_control_flow" OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index OpExecutionMode %main LocalSize 4 1 1 {mode}
        OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %array ArrayStride 4
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpDecorate %out DescriptorSet 0 OpDecorate %out Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
        %u = OpTypeInt 32 0 %mask = OpTypeVector %u 4 %f = OpTypeFloat 32 {numbers}
        %eight = OpConstant %u 8 %semantics = OpConstant %u 264
        %array = OpTypeArray %u %n4 %block = OpTypeStruct %array %cells = OpTypeArray %u %eight
        %to_block = OpTypePointer StorageBuffer %block %to_u = OpTypePointer StorageBuffer %u
        %to_cells = OpTypePointer Workgroup %cells %to_cell = OpTypePointer Workgroup %u
        %to_index = OpTypePointer Input %u %shared = OpVariable %to_cells Workgroup
        %out = OpVariable %to_block StorageBuffer %index = OpVariable %to_index Input
        %main = OpFunction %void None %signature %start = OpLabel %i = OpLoad %u %index
        %bit = OpBitwiseAnd %u %i %n1 %odd = OpIEqual %bool %bit %n1
        {body}
        %own = OpAccessChain %to_u %out %n0 %i OpStore %own %r OpReturn OpFunctionEnd"#
    ))
}

fn under(case: &Case, size: u32, spread: Spread) -> String {
    let conditions = Conditions::from(Rasteriser::Chained);
    let conditions = conditions.with_subgroups(SubgroupSizes::only(size), spread);
    let prediction = predict(case, &case.module().unwrap(), conditions).unwrap();
    let shown = prediction.outputs().map(|output| match output.2.exact_bits() {
        Some(bits) => bits.to_string(),
        None => "?".to_owned(),
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn results(mode: &str, body: &str) -> String {
    under(&case(mode, body), 32, Spread::Packed)
}

#[test]
fn each_operation_gives_what_the_specification_says() {
    for (instruction, wanted) in [
        ("IAdd %u %3 Reduce %i", "6 6 6 6"),
        ("IAdd %u %3 InclusiveScan %i", "0 1 3 6"),
        ("UMin %u %3 ExclusiveScan %i", "4294967295 0 0 0"),
        ("SMax %u %3 ExclusiveScan %i", "2147483648 0 1 2"),
        ("BitwiseXor %u %3 ClusteredReduce %i %2", "1 1 1 1"),
        ("Broadcast %u %3 %i %2", "2 2 2 2"),
        ("Broadcast %u %3 %i %4", "? ? ? ?"),
        ("BroadcastFirst %u %3 %bit", "0 0 0 0"),
        ("Shuffle %u %3 %i %bit", "0 1 0 1"),
        ("ShuffleXor %u %3 %i %3", "3 2 1 0"),
        ("ShuffleUp %u %3 %i %1", "? 0 1 2"),
        ("ShuffleDown %u %3 %i %2", "2 3 ? ?"),
        ("RotateKHR %u %3 %i %1 %4", "1 2 3 0"),
        ("RotateKHR %u %3 %i %1", "1 2 3 ?"),
        ("RotateKHR %u %3 %i %bit %4", "? ? ? ?"),
        ("QuadBroadcast %u %3 %i %3", "3 3 3 3"),
        ("QuadSwap %u %3 %i %1", "2 3 0 1"),
        ("BallotBitCount %u %3 ExclusiveScan %odds", "0 0 1 1"),
        ("BallotFindLSB %u %3 %odds", "1 1 1 1"),
        ("BallotFindMSB %u %3 %odds", "3 3 3 3"),
        ("Elect %bool %3", "1 0 0 0"),
        ("All %bool %3 %odd", "0 0 0 0"),
        ("Any %bool %3 %odd", "1 1 1 1"),
        ("AllEqual %bool %3 %bit", "0 0 0 0"),
        ("InverseBallot %bool %3 %odds", "0 1 0 1"),
        ("FAdd %f %3 InclusiveScan %x", "0 1 3 6"),
    ] {
        let finish = match instruction.split(' ').nth(1) {
            Some("%bool") => "OpSelect %u %v %1 %0",
            Some("%f") => "OpConvertFToU %u %v",
            _ => "OpCopyObject %u %v",
        };
        let body = format!(
            "%odds = OpGroupNonUniformBallot %mask %3 %odd %x = OpConvertUToF %f %i
            %v = OpGroupNonUniform{instruction} %r = {finish}"
        );
        assert_eq!(results("", &body), wanted, "{instruction}");
    }
    let too_wide = "%r = OpGroupNonUniformIAdd %u %3 ClusteredReduce %i %eight";
    let (case, sizes) = (case("", too_wide), SubgroupSizes::only(4));
    let conditions = Conditions::from(Rasteriser::Chained).with_subgroups(sizes, Spread::Packed);
    assert!(predict(&case, &case.module().unwrap(), conditions).is_err());
}

#[test]
fn a_result_is_known_only_where_its_tangle_is_promised() {
    let branch = |condition: &str| {
        format!(
            "%c = {condition} OpSelectionMerge %end None OpBranchConditional %c %arm %end
            %arm = OpLabel %n = {COUNT} OpBranch %end
            %end = OpLabel %v = OpPhi %u %0 %start %n %arm %after = {COUNT}
            %r = OpIAdd %u %v %after"
        )
    };
    let divergent = branch("OpCopyObject %bool %odd");
    assert_eq!(results(MAXIMAL, &divergent), "4 6 4 6");
    assert_eq!(results(UNIFORM, &divergent), "4 ? 4 ?");
    assert_eq!(results("", &divergent), "4 ? 4 ?");
    let by_subgroup = branch("OpULessThan %bool %i %2");
    assert_eq!(under(&case(UNIFORM, &by_subgroup), 2, Spread::Packed), "4 4 2 2");
    assert_eq!(under(&case("", &by_subgroup), 2, Spread::Packed), "? ? 2 2");
}

#[test]
fn a_break_runs_within_its_trip() {
    let body = format!(
        "OpBranch %head %head = OpLabel %trip = OpPhi %u %0 %start %next %latch
        %c = OpIEqual %bool %trip %bit OpLoopMerge %end %latch None
        OpBranchConditional %c %break %latch %break = OpLabel %r = {COUNT} OpBranch %end
        %latch = OpLabel %next = OpIAdd %u %trip %1 OpBranch %head %end = OpLabel"
    );
    assert_eq!(results(MAXIMAL, &body), "2 2 2 2");
}

#[test]
fn selectors_that_share_a_case_may_run_apart() {
    let switch = |second: &str, after_first: &str, phis: &str| {
        format!(
            "OpSelectionMerge %end None OpSwitch %i %end 0 %a {second} %a = OpLabel %x = {COUNT}
            OpBranch {after_first} %b = OpLabel %y = {COUNT} OpBranch %end
            %end = OpLabel %r = OpPhi %u %0 %start %y %b {phis}"
        )
    };
    assert_eq!(results(MAXIMAL, &switch("1 %b", "%end", "%x %a")), "1 1 0 0");
    assert_eq!(results(MAXIMAL, &switch("1 %b 2 %b", "%end", "%x %a")), "1 ? ? 0");
    assert_eq!(results(MAXIMAL, &switch("1 %b", "%b", "")), "? ? 0 0");
}

#[test]
fn a_subgroup_barrier_orders_memory_within_its_subgroup() {
    let case = case(
        "",
        "%mine = OpAccessChain %to_cell %shared %i OpStore %mine %i
        OpControlBarrier %3 %3 %semantics %other = OpGroupNonUniformShuffleXor %u %3 %i %1
        %yours = OpAccessChain %to_cell %shared %other %r = OpLoad %u %yours",
    );
    assert_eq!(outcome(&case), "1, 0, 3, 2");
    let text = spvhunt_case::disassemble(&case.words).unwrap();
    let unordered: Vec<_> = text.lines().filter(|line| !line.contains("Barrier")).collect();
    assert_eq!(outcome(&checked(&unordered.join("\n"))), "UB");
}

#[test]
fn a_script_claims_only_what_holds_for_any_subgroups() {
    let sum = case("", "%r = OpGroupNonUniformIAdd %u %3 Reduce %i");
    let spreads = Spread::ALL.iter().map(|&spread| under(&sum, 2, spread));
    assert_eq!(Vec::from_iter(spreads), ["1 1 5 5", "2 4 2 4", "0 1 2 3", "0 1 2 3"]);
    let own = case(
        "",
        "%a = OpGroupNonUniformIAdd %u %3 InclusiveScan %i
        %b = OpGroupNonUniformIAdd %u %3 ExclusiveScan %i %r = OpISub %u %a %b",
    );
    let claims =
        |case: &Case| DeviceClaims::new(case, &case.module().unwrap()).unwrap().claims().len();
    assert_eq!([claims(&sum), claims(&own)], [0, 4]);
}
