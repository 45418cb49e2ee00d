//! Judging SPIR-V that a subject wrote: valid, with the same interface and the same results.

use super::interface::{self, Difference, Side};
use super::other_stages::restaged;
use crate::stop::Stop;
use crate::trial::Trial;
use crate::{Failure, Kind};
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Case, Pipeline, Place, Rasteriser, Slot, Stage, StageEntry};
use spvhunt_reference::{Conditions, Prediction, Spread, predict};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Decoration, Op};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::{BTreeMap, BTreeSet};

const HEADER_WORDS: usize = 5;
/// No translation honestly takes this many times the steps of its input.
const MAX_SLOWDOWN: usize = 200;
/// A translation may start by clearing memory that its input never touched.
const SET_UP_STEPS: usize = 30_000;
/// What it may take to clear one scalar, in a loop.
const STEPS_TO_CLEAR: usize = 16;
/// The reference has the fuel for that much, if the input's run is shorter than this.
const MAX_STEPS_OF_SHORT_RUN: usize = 10_000;

/// What a subject documents that it changes.
#[derive(Default)]
pub(crate) struct Changes {
    /// Entry points keep their order within a stage, but not their names.
    pub(crate) renames_entry_points: bool,
    /// Each new binding, all in set 0, with the set and binding that it stands for.
    pub(crate) flattened_bindings: Option<BTreeMap<u32, (u32, u32)>>,
}

impl Trial<'_> {
    /// Runs every oracle on a translation of the whole module.
    pub(crate) fn check_translation(
        &mut self,
        words: &[u32],
        changes: &Changes,
    ) -> Result<(), Stop> {
        let changed = words.get(HEADER_WORDS..) != self.case.words.get(HEADER_WORDS..);
        self.tally.changed = self.tally.changed.max(Some(changed));
        if self.seeks(&[Kind::InvalidOutput, Kind::Interface, Kind::WrongResult]) {
            self.validate_output(words)?;
        }
        if !self.seeks(&[Kind::Interface, Kind::WrongResult]) {
            return Ok(());
        }
        self.as_oracle(|trial| {
            let mut translated = decode(words, changes)?;
            trial.note_translation(&translated);
            if changes.renames_entry_points {
                restore_names(&mut translated, trial.module, None);
            }
            let prediction = trial.predict(Rasteriser::Chained);
            trial.compare_interfaces(trial.case, &translated, prediction.as_deref().ok(), None)?;
            if trial.other_stages().is_some() {
                trial.compare_other_stages(&translated)?;
            }
            let judged = trial.on_each_input_set(Rasteriser::Chained, |trial| {
                let prediction = trial.predict(Rasteriser::Chained)?;
                trial.compare_results(trial.case, &translated, &prediction)
            });
            trial.hold_translation_to_parent(judged, &translated)
        })
    }

    /// Runs the interface and result oracles on a translation of one entry point, under any name.
    /// It came from glslang, so it is not validated.
    pub(crate) fn check_entry_translation(
        &mut self,
        words: &[u32],
        entry: (Stage, &str),
        changes: &Changes,
    ) -> Result<(), Stop> {
        if !self.seeks(&[Kind::Interface, Kind::WrongResult]) {
            return Ok(());
        }
        self.as_oracle(|trial| {
            let mut translated = decode(words, changes)?;
            trial.note_translation(&translated);
            restore_names(&mut translated, trial.module, Some(entry));
            trial.on_each_input_set(Rasteriser::Chained, |trial| {
                let alone = trial.isolate(entry)?;
                let prediction =
                    predict(&alone, trial.module, trial.conditions(Rasteriser::Chained))
                        .map_err(Stop::beyond_reference);
                if !trial.activity.on_other_inputs {
                    trial.compare_interfaces(
                        &alone,
                        &translated,
                        prediction.as_ref().ok(),
                        Some(entry),
                    )?;
                }
                trial.compare_results(&alone, &translated, &prediction?)
            })
        })
    }

    /// The case with one stage of one pipeline, fed what the stage before would give it.
    fn isolate(&mut self, entry: (Stage, &str)) -> Result<Case, Stop> {
        let mut pipelines = self.case.pipelines.iter().enumerate();
        let found = pipelines.find(|(_, pipeline)| pipeline.entries().contains(&entry));
        let mut alone =
            Case { pipelines: Vec::new(), expectations: Vec::new(), ..self.case.clone() };
        let Some((index, mut pipeline)) = found.map(|(index, p)| (index, p.clone())) else {
            return Ok(alone);
        };
        if let Pipeline::Graphics { stages, vertices, attributes } = &mut pipeline {
            if let Some(previous) = stages.iter().map(|s| s.stage).rfind(|&stage| stage < entry.0) {
                attributes.clear();
                for (place, scalar, allowed) in self.predict(Rasteriser::Chained)?.outputs() {
                    let bits = allowed.exact_bits().or(allowed.range().map(|r| scalar.encode(r.0)));
                    if let Place::Output { pipeline, stage, varying } = place
                        && (pipeline, stage) == (index, previous)
                    {
                        attributes.extend(bits.map(|bits| (varying, bits)));
                    }
                }
                let last_vertex = attributes.keys().filter_map(|varying| varying.vertex).max();
                *vertices = last_vertex.map_or(*vertices, |last| last + 1);
            }
            *stages = vec![StageEntry { stage: entry.0, entry: entry.1.to_owned() }];
        }
        alone.pipelines.push(pipeline);
        Ok(alone)
    }

    fn compare_interfaces(
        &mut self,
        case: &Case,
        translated: &Module,
        prediction: Option<&Prediction>,
        only: Option<(Stage, &str)>,
    ) -> Result<(), Stop> {
        self.tally.sought.insert(Kind::Interface);
        let before = Reflection::new(self.module, &case.inputs.specialisation);
        let after = Reflection::new(translated, &case.inputs.specialisation);
        for entry in before.entry_points() {
            let (stage, name) = (entry.stage, entry.name);
            if only.is_some_and(|only| only != (stage, name)) {
                continue;
            }
            let written =
                prediction.map(|p| written_slots(case, p, (stage, name))).unwrap_or_default();
            interface::compare(Side { reflection: &before, entry }, &after, &written)
                .and_then(|()| {
                    interface::compare_reconvergence(&before, &after, translated, (stage, name))
                })
                .map_err(|change| self.changed(&format!("{stage} entry point {name:?}"), change))?;
        }
        Ok(())
    }

    fn compare_other_stages(&self, translated: &Module) -> Result<(), Stop> {
        let modules = [self.module, translated].map(restaged);
        let [before, after] = modules
            .each_ref()
            .map(|module| Reflection::new(module, &self.case.inputs.specialisation));
        before.entry_points().into_iter().try_for_each(|entry| {
            let name = entry.name;
            interface::compare(Side { reflection: &before, entry }, &after, &BTreeSet::new())
                .map_err(|change| self.changed(name, change))
        })
    }

    fn changed(&self, entry: &str, Difference { gist, detail }: Difference) -> Stop {
        self.fail_as(Kind::Interface, &gist, format!("{entry}: {detail}"))
    }

    fn compare_results(
        &mut self,
        case: &Case,
        translated: &Module,
        original: &Prediction,
    ) -> Result<(), Stop> {
        let result = self.judge_results(case, translated, original);
        let result =
            result.and_then(|()| self.at_other_sizes(case, translated, Self::judge_results));
        if matches!(result, Err(Stop::Failed(_))) {
            self.tally.wrong_translation = Some((case.clone(), translated.clone()));
        }
        result
    }

    fn judge_results(
        &mut self,
        case: &Case,
        translated: &Module,
        original: &Prediction,
    ) -> Result<(), Stop> {
        self.tally.steps = self.tally.steps.max(original.steps());
        if !self.seeks(&[Kind::WrongResult]) {
            return Ok(());
        }
        let steps = original.steps() * MAX_SLOWDOWN + SET_UP_STEPS;
        let conditions = Conditions::from(Rasteriser::Chained).within(steps);
        match predict(case, translated, conditions.with_subgroups(self.subgroups, Spread::Packed)) {
            Ok(prediction) => {
                self.judge(original.compare_translation(&prediction))?;
                self.fail_on_mismatch(prediction.check_expectations(&case.expectations))
            }
            Err(stop) if original.excuses(&stop) => Err(Stop::beyond_reference(
                "a condition is undefined, and the output branches on it",
            )),
            Err(spvhunt_reference::Stop::Undefined(reason)) => {
                let message = format!("the input is well defined, but the output is not: {reason}");
                let step = &self.activity.step;
                Err(Failure::new(Kind::WrongResult, step, "undefined behaviour", message)
                    .vague()
                    .into())
            }
            Err(spvhunt_reference::Stop::OutOfFuel) if must_end_soon(case, original) => {
                let steps = original.steps();
                let message = format!(
                    "the input ends after {steps} steps, but the output does not end in {MAX_SLOWDOWN} times as many"
                );
                Err(Failure::new(Kind::WrongResult, &self.activity.step, "no end", message)
                    .vague()
                    .into())
            }
            Err(stop) => Err(Stop::beyond_reference(format!("on the output, {stop}"))),
        }
    }
}

/// Whether an honest translation ends within its steps, even one that clears workgroup memory.
fn must_end_soon(case: &Case, original: &Prediction) -> bool {
    let groups = case.pipelines.iter().map(|pipeline| match pipeline {
        Pipeline::Compute { groups, .. } => groups.iter().map(|&count| count as usize).product(),
        Pipeline::Graphics { .. } => 0,
    });
    let cleared =
        groups.fold(0, usize::saturating_add).saturating_mul(original.workgroup_scalars());
    original.steps() < MAX_STEPS_OF_SHORT_RUN && cleared <= SET_UP_STEPS / STEPS_TO_CLEAR
}

/// Decodes a translation and gives one for OpenGL its original bindings and built-ins.
fn decode(words: &[u32], changes: &Changes) -> Result<Module, Stop> {
    let mut module = spvhunt_spirv::decode(words)
        .map_err(|error| Stop::Inconclusive(format!("cannot decode the output: {error}")))?;
    let Some(bindings) = &changes.flattened_bindings else { return Ok(module) };
    let is = |operands: &[Operand], name| operands.get(1) == Some(&Operand::Decoration(name));
    module.annotations.retain(|annotation| !is(&annotation.operands, Decoration::DescriptorSet));
    for operand in module.annotations.iter_mut().flat_map(|annotation| &mut annotation.operands) {
        *operand = match operand {
            Operand::BuiltIn(BuiltIn::VertexId) => BuiltIn::VertexIndex.into(),
            Operand::BuiltIn(BuiltIn::InstanceId) => BuiltIn::InstanceIndex.into(),
            _ => continue,
        };
    }
    let mut sets = Vec::new();
    for annotation in module.annotations.iter_mut().filter(|a| is(&a.operands, Decoration::Binding))
    {
        let Some(flat) = annotation.literal_at(2) else { continue };
        let (set, binding) = bindings.get(&flat).copied().unwrap_or((0, flat));
        annotation.operands[2] = Operand::LiteralBit32(binding);
        let target = annotation.operands[0].clone();
        let operands = vec![target, Decoration::DescriptorSet.into(), Operand::LiteralBit32(set)];
        sets.push(spvhunt_spirv::instruction(Op::Decorate, None, None, operands));
    }
    module.annotations.extend(sets);
    Ok(module)
}

/// Gives the nth entry point of each stage the name of the original's nth, or of `only`.
fn restore_names(translated: &mut Module, original: &Module, only: Option<(Stage, &str)>) {
    let mut unmatched: Vec<_> = original.entry_points.iter().collect();
    unmatched.retain(|entry| only.is_none_or(|(_, name)| entry.string_at(2) == Some(name)));
    for entry in &mut translated.entry_points {
        if let Some(at) = unmatched.iter().position(|old| old.operands[0] == entry.operands[0]) {
            entry.operands[2] = unmatched.remove(at).operands[2].clone();
        }
    }
}

/// The output slots to which an entry point gives a known value.
fn written_slots(case: &Case, prediction: &Prediction, entry: (Stage, &str)) -> BTreeSet<Slot> {
    let runs_entry = |pipeline: usize| case.pipelines[pipeline].entries().contains(&entry);
    let known =
        prediction.outputs().filter(|(.., a)| a.exact_bits().is_some() || a.range().is_some());
    let slots = known.filter_map(|(place, ..)| match place {
        Place::Output { pipeline, stage, varying } if stage == entry.0 && runs_entry(pipeline) => {
            Some(varying.slot)
        }
        _ => None,
    });
    slots.collect()
}
