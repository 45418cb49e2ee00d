//! Mutations of hints and entry points.

use super::mutant::Mutant;
use spvhunt_case::{Pipeline, Stage};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Decoration, FunctionControl, LoopControl, Op, SelectionControl};

pub(super) fn change_hint(mutant: &mut Mutant) -> Option<()> {
    let merge = mutant.pick(|_, each| matches!(each.op(), Op::SelectionMerge | Op::LoopMerge));
    let Some(at) = merge.filter(|_| mutant.random.u8(..4) > 0) else {
        let control =
            mutant.random.choice([FunctionControl::INLINE, FunctionControl::DONT_INLINE])?;
        let function = mutant.random.choice(&mut mutant.module.functions)?;
        *function.def.as_mut()?.operands.first_mut()? = control.into();
        return Some(());
    };
    let choice = mutant.random.usize(..2);
    let merge = mutant.at(at);
    let (labels, control): (_, Operand) = match merge.op() {
        Op::LoopMerge => (2, [LoopControl::UNROLL, LoopControl::DONT_UNROLL][choice].into()),
        _ => (1, [SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN][choice].into()),
    };
    merge.operands.splice(labels.., [control]);
    Some(())
}

/// A second name for an entry point, under which its pipeline then runs it.
pub(super) fn duplicate_entry_point(mutant: &mut Mutant) -> Option<()> {
    // Older releases of spirv-val count built-in blocks by function, and would see each twice.
    let built_in = Operand::Decoration(Decoration::BuiltIn);
    if mutant.module.annotations.iter().any(|each| each.operands.get(2) == Some(&built_in)) {
        return None;
    }
    let mut copy = mutant.random.choice(&mutant.module.entry_points)?.clone();
    let Operand::ExecutionModel(model) = *copy.operands.first()? else { return None };
    let (stage, old) = (Stage::from_model(model)?, copy.string_at(2)?.to_owned());
    let is_free = |name: &String| {
        mutant.module.entry_points.iter().all(|each| each.string_at(2) != Some(name))
    };
    let new = (2..).map(|number| format!("{old}{number}")).find(is_free)?;
    let runs_it = |pipeline: &&mut Pipeline| pipeline.entries().contains(&(stage, old.as_str()));
    // Running it twice could take its buffers where the shader was never meant to find them.
    let name = match mutant.pipelines.iter_mut().find(runs_it)? {
        Pipeline::Compute { entry, .. } => entry,
        Pipeline::Graphics { stages, .. } => {
            &mut stages.iter_mut().find(|each| each.stage == stage)?.entry
        }
    };
    name.clone_from(&new);
    copy.operands[2] = Operand::LiteralString(new);
    mutant.module.entry_points.push(copy);
    Some(())
}
