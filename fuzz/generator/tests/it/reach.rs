//! What a run of cases reaches, and that the reference can judge them.

use crate::census::Census;
use spvhunt_case::{FeatureSet, Stage};
use spvhunt_generator::generate_seeded;
use spvhunt_reference::Stop;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, GlslStd450Op as Glsl, Op};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::BTreeMap;
use std::sync::LazyLock;

static CENSUS: LazyLock<Census> = LazyLock::new(|| Census::take(1, 0..3000, FeatureSet::ALL));

#[test]
fn every_case_is_valid() {
    assert_eq!(CENSUS.invalid, []);
}

#[test]
fn cases_are_small_and_varied() {
    assert!(CENSUS.opcodes.len() >= 200, "{}", CENSUS.opcodes.len());
    assert!(CENSUS.glsl_instructions.len() >= 70, "{}", CENSUS.glsl_instructions.len());
    assert_eq!(CENSUS.versions.len(), 7);
    assert_eq!(FeatureSet::ALL.without(CENSUS.features.iter()).iter().collect::<Vec<_>>(), []);
    assert!(CENSUS.percent(CENSUS.multi_stage) >= 30.0);
    assert!(CENSUS.size_at(50) < 300, "{}", CENSUS.size_at(50));
}

#[test]
fn each_family_of_recent_features_is_common() {
    assert_eq!(CENSUS.families().filter(|family| family.1 < 5.0).collect::<Vec<_>>(), []);
}

#[test]
fn every_case_is_well_defined() {
    for predictions in [&CENSUS.chained, &CENSUS.device] {
        let faults =
            predictions.stops.iter().filter(|stop| !matches!(stop.1, Stop::Indeterminate(_)));
        assert_eq!(faults.collect::<Vec<_>>(), [] as [&(u64, Stop); 0]);
        assert!(CENSUS.percent(predictions.stops.len()) < 1.0, "{:?}", predictions.stops);
        assert!(CENSUS.percent(predictions.blind.len()) < 2.0, "{:?}", predictions.blind);
        assert!(predictions.percent_compared() > 90.0, "{}", predictions.percent_compared());
    }
}

/// The width of each float that a module takes the exponent of.
fn frexp_widths(module: &Module) -> Vec<u32> {
    let is_frexp = |number| [Glsl::Frexp as u32, Glsl::FrexpStruct as u32].contains(&number);
    let calls = module
        .all_inst_iter()
        .filter(|i| i.op() == Op::ExtInst && i.literal_at(1).is_some_and(is_frexp));
    let width = |operand| {
        let definition = module.all_inst_iter().find(|i| i.result_id == Some(operand))?;
        let mut ty =
            module.types_global_values.iter().find(|i| i.result_id == definition.result_type)?;
        if ty.op() == Op::TypeVector {
            ty = module.types_global_values.iter().find(|i| i.result_id == ty.id_at(0))?;
        }
        ty.literal_at(0)
    };
    calls.filter_map(|call| width(call.id_at(2)?)).collect()
}

#[test]
fn the_shapes_of_the_founding_bugs_are_common() {
    const CASES: u64 = 1500;
    let mut counts = BTreeMap::<&str, u64>::new();
    for index in 0..CASES {
        let case = generate_seeded(3, index, FeatureSet::ALL).case;
        let module = case.module().unwrap();
        let stages: Vec<_> =
            case.pipelines.iter().flat_map(|p| p.entries()).map(|entry| entry.0).collect();
        let declares = |op, built_in| {
            let operand = Operand::BuiltIn(built_in);
            module.annotations.iter().any(|i| i.op() == op && i.operands.contains(&operand))
        };
        let has_both =
            stages.contains(&Stage::Vertex) && stages.contains(&Stage::TessellationControl);
        let widths = frexp_widths(&module);
        for (shape, is_present) in [
            (
                "clip distances beside a control stage",
                has_both && declares(Op::MemberDecorate, BuiltIn::ClipDistance),
            ),
            ("PatchVertices", declares(Op::Decorate, BuiltIn::PatchVertices)),
            ("a sample", module.all_inst_iter().any(|i| i.op() == Op::ImageSampleExplicitLod)),
            ("frexp of a half", widths.contains(&16)),
            ("frexp of a double", widths.contains(&64)),
        ] {
            *counts.entry(shape).or_default() += u64::from(is_present);
        }
    }
    assert!(counts.values().all(|&count| count * 100 >= CASES * 5), "{counts:?}");
}
