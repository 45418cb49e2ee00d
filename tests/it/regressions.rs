//! The stored regressions, and what the naga subject makes of them and of naga's limits.

use spvhunt_case::{Case, Rasteriser, assemble};
use spvhunt_checker::{InProcess, Kind, KnownFindings, Outcome, Scope, Settings};
use std::collections::BTreeSet;

const FINDINGS_PAGE: &str = include_str!("../../docs/findings.md");

fn open(subject: &str) -> InProcess {
    InProcess::open(Settings::new(subject)).unwrap()
}

#[test]
fn our_compiler_has_none_of_the_bugs() {
    let mut compiler = open("compiler");
    // Those of LLVM are in the LLVM that it links.
    let is_foreign = |(name, _): &(&str, Case)| !name.starts_with("llvm-");
    for (name, case) in spvhunt_corpus::regressions().into_iter().filter(is_foreign) {
        let verdict = compiler.check(&case, &Scope::Every).unwrap();
        // Only the compiled code of a case with no defined result goes unjudged.
        let module = case.module().unwrap();
        let is_defined = spvhunt_reference::predict(&case, &module, Rasteriser::Chained).is_ok();
        let kind = if is_defined { Kind::WrongResult } else { Kind::Crash };
        assert!(verdict.rules_out(kind), "{name}: {:?}", verdict.outcome);
    }
}

#[test]
fn the_findings_page_has_the_bugs_of_current_releases_and_counts_them() {
    let known = KnownFindings::load(None).unwrap();
    let releases = ["31.0.1", "2026.4.1", "1.4.357", "LLVM 23.1.4", "26.2.6"];
    let mut rows = BTreeSet::new();
    for bug in known.bugs().filter(|bug| !bug.missing_feature) {
        let row = FINDINGS_PAGE.lines().find(|row| row.contains(&format!("[{}](", bug.name)));
        // Mesa's range of releases may span LLVM's numbers.
        let is_llvm = bug.name.starts_with("llvm-");
        let mut own = releases.iter().filter(|release| release.starts_with("LLVM") == is_llvm);
        assert_eq!(row.is_some(), own.any(|release| bug.is_in(release)), "{}", bug.name);
        // Two entries share a row where one cause shows in two ways.
        rows.extend(row);
    }
    let wrong = rows.iter().filter(|row| row.starts_with("| wrong result |")).count();
    let total = format!("| **All** | **{}** | **{wrong}** |", rows.len());
    assert!(FINDINGS_PAGE.contains(&total), "{total}");
}

#[test]
fn naga_still_fails_on_its_regressions_as_their_rows_say() {
    let mut naga = open("naga");
    let mut regressions = spvhunt_corpus::regressions();
    regressions.retain(|(name, _)| name.starts_with("naga-"));
    assert!(!regressions.is_empty());
    for (name, case) in regressions {
        let verdict = naga.check(&case, &Scope::Every).unwrap();
        let row = FINDINGS_PAGE.lines().find(|row| row.contains(&format!("/{name}.spvasm)")));
        let kind = row.unwrap().split('|').nth(1).unwrap().trim().replace(' ', "-");
        let mut kinds = verdict.failures().iter().map(|failure| failure.kind.to_string());
        assert!(kinds.any(|found| found == kind), "{name} is no {kind}: {:?}", verdict.outcome);
    }
}

fn on_naga(assembly: &str) -> Outcome {
    let case = Case::from_module(assemble(assembly).unwrap()).unwrap();
    open("naga").check(&case, &Scope::Every).unwrap().outcome
}

/// naga orders entry points by their functions.
#[test]
fn entry_points_out_of_the_order_of_their_functions_pass() {
    let outcome = on_naga(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %writer "writer" %colour
        OpEntryPoint Fragment %idle "idle"
        OpExecutionMode %writer OriginUpperLeft
        OpExecutionMode %idle OriginUpperLeft
        OpDecorate %colour Location 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %one = OpConstant %float 1
        %pointer = OpTypePointer Output %float
        %colour = OpVariable %pointer Output
        %idle = OpFunction %void None %signature
        %idle_entry = OpLabel
        OpReturn
        OpFunctionEnd
        %writer = OpFunction %void None %signature
        %writer_entry = OpLabel
        OpStore %colour %one
        OpReturn
        OpFunctionEnd"#,
    );
    assert!(matches!(outcome, Outcome::Pass(_)), "{outcome:?}");
}

/// naga writes the shortest literal that gives the float, and glslang folds it as a double.
#[test]
fn a_sum_of_float_constants_passes_through_glslang() {
    let outcome = on_naga(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %three = OpConstant %float 3
        %less = OpConstant %float -3.49549556
        %pointer = OpTypePointer Output %float
        %colour = OpVariable %pointer Output
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %sum = OpFAdd %float %three %less
        OpStore %colour %sum
        OpReturn
        OpFunctionEnd"#,
    );
    assert!(matches!(outcome, Outcome::Pass(_)), "{outcome:?}");
}

/// WGSL's `&&` branches, where OpLogicalAnd does not.
#[test]
fn a_condition_that_is_undefined_in_the_input_too_is_no_finding() {
    let outcome = on_naga(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour %input
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        OpDecorate %input Location 0
        OpDecorate %input Flat
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %false = OpConstantFalse %bool
        %one = OpConstant %uint 1
        %width = OpConstant %uint 32
        %out = OpTypePointer Output %uint
        %in = OpTypePointer Input %uint
        %colour = OpVariable %out Output
        %input = OpVariable %in Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %x = OpLoad %uint %input
        %amount = OpBitwiseOr %uint %x %width
        %shifted = OpShiftRightLogical %uint %one %amount
        %undefined = OpIEqual %bool %shifted %one
        %never = OpLogicalAnd %bool %undefined %false
        %chosen = OpSelect %uint %never %one %width
        OpStore %colour %chosen
        OpReturn
        OpFunctionEnd"#,
    );
    assert!(matches!(outcome, Outcome::Inconclusive(_)), "{outcome:?}");
}

#[test]
fn a_limit_that_naga_states_is_no_finding() {
    let outcome = on_naga(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %input
        OpDecorate %input Location 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %column = OpTypeVector %float 2
        %matrix = OpTypeMatrix %column 2
        %pointer = OpTypePointer Input %matrix
        %input = OpVariable %pointer Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    assert!(matches!(outcome, Outcome::Unsupported(_)), "{outcome:?}");
}

#[test]
fn an_expression_too_deep_for_the_wgsl_parser_is_no_finding() {
    let sums =
        String::from_iter((0..300).map(|n| format!("%x{} = OpIAdd %uint %x{n} %one\n", n + 1)));
    let outcome = on_naga(&format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %x0 = OpConstant %uint 2
        %pointer = OpTypePointer Output %uint
        %colour = OpVariable %pointer Output
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {sums}
        OpStore %colour %x300
        OpReturn
        OpFunctionEnd"#
    ));
    assert!(matches!(&outcome, Outcome::Pass(note) if note.contains("recursion")), "{outcome:?}");
}

#[cfg(feature = "llvm")]
#[test]
fn our_back_end_avoids_llvms_crash_on_a_narrowed_load() {
    let words = spvhunt_case::assemble(include_str!("../modules/narrowed-load.spvasm")).unwrap();
    let case = spvhunt_case::Case::from_module(words).unwrap();
    let verdict = open("compiler").check(&case, &Scope::Variant("gfx1100-O2".to_owned())).unwrap();
    assert_eq!(verdict.outcome, Outcome::Pass(String::new()));
}
