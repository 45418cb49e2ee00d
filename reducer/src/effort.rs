//! How much it takes to run a case by hand. No step of a reduction may raise it.

use spvhunt_case::{Case, Pipeline, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    Dispatch,
    Draw,
    /// A device needs stand-ins for the stages that it lacks.
    PartialDraw,
    NothingRuns,
}

impl Effort {
    /// Only a device tells a partial draw from a whole one.
    pub(crate) fn of(case: &Case, on_device: bool) -> Self {
        let of_pipeline = |pipeline: &Pipeline| {
            let has = |stage| pipeline.entries().iter().any(|entry| entry.0 == stage);
            let is_whole = has(Stage::Vertex)
                && has(Stage::Fragment)
                && has(Stage::TessellationControl) == has(Stage::TessellationEvaluation);
            match pipeline {
                Pipeline::Compute { .. } => Self::Dispatch,
                _ if is_whole || !on_device => Self::Draw,
                _ => Self::PartialDraw,
            }
        };
        case.pipelines.iter().map(of_pipeline).max().unwrap_or(Self::NothingRuns)
    }
}
