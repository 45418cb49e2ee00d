//! What a case decides before any code: its features and its pipelines.

use crate::script::{Dice, Script};
use spvhunt_case::{Feature, FeatureSet, Stage};

/// The pipelines and the version decide these, not the swarm.
const PLANNED: [Feature; 9] = [
    Feature::GraphicsStores,
    Feature::Vertex,
    Feature::Tessellation,
    Feature::Geometry,
    Feature::Fragment,
    Feature::Compute,
    Feature::SeveralEntryPoints,
    Feature::PartialPipelines,
    Feature::NewSpirv,
];

/// The stages of each kind of pipeline, and its weight.
const SHAPES: &[(&[Stage], u32)] = {
    use Stage::{Compute, Fragment, Geometry, Vertex};
    use Stage::{TessellationControl as Control, TessellationEvaluation as Evaluation};
    &[
        (&[Compute], 50),
        (&[Vertex], 3),
        (&[Vertex, Fragment], 15),
        (&[Vertex, Geometry], 1),
        (&[Vertex, Geometry, Fragment], 5),
        (&[Vertex, Control, Evaluation], 3),
        (&[Vertex, Control, Evaluation, Fragment], 9),
        (&[Vertex, Control, Evaluation, Geometry, Fragment], 3),
        (&[Control], 1),
        (&[Evaluation], 1),
        (&[Control, Evaluation], 1),
        (&[Geometry], 1),
        (&[Geometry, Fragment], 1),
        (&[Fragment], 14),
    ]
};

pub(crate) fn stage_feature(stage: Stage) -> Feature {
    match stage {
        Stage::Vertex => Feature::Vertex,
        Stage::TessellationControl | Stage::TessellationEvaluation => Feature::Tessellation,
        Stage::Geometry => Feature::Geometry,
        Stage::Fragment => Feature::Fragment,
        Stage::Compute => Feature::Compute,
    }
}

/// The case's own subset of `allowed`.
pub(crate) fn swarm(script: &Script, allowed: FeatureSet) -> FeatureSet {
    let is_drawn = |&(number, feature): &(usize, Feature)| {
        allowed.contains(feature) && (PLANNED.contains(&feature) || script.draws_feature(number))
    };
    FeatureSet::ALL.iter().enumerate().filter(is_drawn).map(|(_, feature)| feature).collect()
}

pub(crate) fn is_partial(stages: &[Stage]) -> bool {
    !matches!(stages[0], Stage::Vertex | Stage::Compute)
}

/// The stages of each pipeline.
pub(crate) fn pipelines(mut dice: Dice, allowed: FeatureSet) -> Vec<&'static [Stage]> {
    let several = allowed.contains(Feature::SeveralEntryPoints);
    // A subject with no vertex stage can only mean its other stages to stand alone.
    let partial = allowed.contains(Feature::PartialPipelines) || !allowed.contains(Feature::Vertex);
    let possible = |stages: &[Stage]| {
        stages.iter().all(|&stage| allowed.contains(stage_feature(stage)))
            && (several || stages.len() == 1)
            && (partial || !is_partial(stages))
    };
    let shapes = SHAPES.iter().filter(|(stages, _)| possible(stages));
    let tickets: Vec<_> =
        shapes.flat_map(|&(stages, weight)| std::iter::repeat_n(stages, weight as usize)).collect();
    if tickets.is_empty() {
        return vec![&[Stage::Compute]];
    }
    let mut pipelines = vec![dice.pick(&tickets)];
    while several && pipelines.concat().len() < 5 && dice.chance(10) {
        pipelines.push(dice.pick(&tickets));
    }
    pipelines
}
