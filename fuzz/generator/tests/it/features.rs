//! A case keeps to the features that it is allowed, and owns up to those that it uses.

use spvhunt_case::{Feature, FeatureSet};
use spvhunt_generator::generate_seeded;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, StorageClass};

/// The feature that an instruction shows, for those that one instruction can show.
fn shown_by(instruction: &Instruction, glsl: Option<u32>) -> Option<Feature> {
    use Feature as F;
    let has = |operand: Operand| instruction.operands.contains(&operand);
    let is_glsl =
        |op: Glsl| instruction.id_at(0) == glsl && instruction.literal_at(1) == Some(op as u32);
    Some(match instruction.op() {
        Op::LoopMerge => F::Loops,
        Op::Switch => F::Switch,
        Op::Unreachable => F::UnreachableBlocks,
        Op::FunctionCall => F::Calls,
        Op::Kill => F::Kill,
        Op::TerminateInvocation => F::Terminate,
        Op::Undef => F::Undef,
        Op::ConstantNull => F::NullConstants,
        Op::Line => F::LineInfo,
        Op::DecorationGroup => F::DecorationGroups,
        Op::SpecConstant => F::SpecConstants,
        Op::SpecConstantOp => F::SpecConstantOps,
        Op::TypeMatrix => F::Matrices,
        Op::ArrayLength => F::RuntimeArrays,
        Op::TypeImage => F::Images,
        Op::CopyMemory => F::CopyMemory,
        Op::CopyLogical => F::CopyLogical,
        Op::IAddCarry | Op::SMulExtended => F::ExtendedArithmetic,
        Op::FUnordLessThan | Op::FUnordEqual => F::UnorderedCompares,
        Op::FRem | Op::FMod => F::FloatRemainder,
        Op::AtomicIAdd => F::Atomics,
        Op::AtomicLoad | Op::AtomicStore => F::AtomicLoadStore,
        Op::ControlBarrier | Op::MemoryBarrier => F::Barriers,
        Op::ImageWrite => F::StorageImages,
        Op::ExtInst if is_glsl(Glsl::FrexpStruct) => F::FrexpStruct,
        Op::ExtInst if is_glsl(Glsl::Frexp) => F::FrexpPointer,
        Op::ExtInst if is_glsl(Glsl::Modf) => F::ModfPointer,
        Op::ExtInst if is_glsl(Glsl::Ldexp) => F::Ldexp,
        Op::Variable if has(StorageClass::Private.into()) => F::PrivateVariables,
        Op::Variable if has(StorageClass::Workgroup.into()) => F::WorkgroupMemory,
        Op::Variable if has(StorageClass::PushConstant.into()) => F::PushConstants,
        _ if has(Decoration::Invariant.into()) => F::Invariant,
        _ if has(Decoration::Coherent.into()) => F::MemoryDecorations,
        _ if has(Decoration::RowMajor.into()) => F::RowMajor,
        _ if has(Decoration::Component.into()) => F::Components,
        _ if has(Decoration::NoContraction.into()) => F::NoContraction,
        _ => return None,
    })
}

fn check(index: u64, allowed: FeatureSet) {
    let generated = generate_seeded(2, index, allowed);
    assert_eq!(crate::flaw(&generated.case), None, "case {index}");
    // A dispatch is the last resort.
    let forbidden = generated.features.without(allowed.with(Feature::Compute).iter());
    assert_eq!(forbidden.iter().collect::<Vec<_>>(), [], "case {index}");
    let module = generated.case.module().unwrap();
    let mut imports = module.ext_inst_imports.iter();
    let glsl =
        imports.find(|set| set.string_at(0) == Some("GLSL.std.450")).and_then(|set| set.result_id);
    let shown = module
        .all_inst_iter()
        .filter_map(|instruction| shown_by(instruction, glsl))
        .fold(FeatureSet::declared_by(&module), FeatureSet::with);
    let unreported = shown.without(generated.features.iter());
    assert_eq!(unreported.iter().collect::<Vec<_>>(), [], "case {index}");
}

#[test]
fn any_set_of_features_is_honoured() {
    let mut random = fastrand::Rng::with_seed(11);
    for index in 0..2500 {
        let density = [0.0, 0.3, 0.6, 0.9, 0.9][index as usize % 5];
        check(index, FeatureSet::ALL.iter().filter(|_| random.f64() < density).collect());
    }
}

#[test]
fn a_lone_stage_is_not_replaced_by_a_dispatch() {
    for stage in [Feature::Vertex, Feature::Tessellation, Feature::Geometry, Feature::Fragment] {
        for index in 0..20 {
            let features = generate_seeded(2, index, FeatureSet::NONE.with(stage)).features;
            assert_eq!(features, FeatureSet::NONE.with(stage));
        }
    }
}
