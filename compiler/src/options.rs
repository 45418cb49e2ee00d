//! What a caller chooses, and what it may watch.

use crate::ir::{Shader, Stage};
use crate::{Fault, Gpu};
use std::collections::BTreeMap;

/// Start from `Options::default()`, which optimises the module's only entry point for gfx1030.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The name and the stage together must leave exactly one entry point.
    pub entry: Option<String>,
    pub stage: Option<Stage>,
    pub gpu: Gpu,
    /// Whether the optional passes run.
    pub optimise: bool,
    /// The bits of specialisation constants, by SpecId.
    pub specialisation: BTreeMap<u32, u64>,
    /// A bug to put into the compiler.
    pub fault: Option<Fault>,
    /// Only this many runs of optional passes happen, so that a culprit can be bisected.
    pub pass_limit: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: None,
            stage: None,
            gpu: Gpu::default(),
            optimise: true,
            specialisation: BTreeMap::new(),
            fault: None,
            pass_limit: None,
        }
    }
}

/// One run of a pass, or of the front end, whose name is `frontend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassRun {
    pub name: &'static str,
    /// Whether it counts toward [`Options::pass_limit`].
    pub optional: bool,
}

/// Watches a compilation. `()` watches nothing.
pub trait Observer {
    fn before_pass(&mut self, _pass: PassRun) {}

    /// Called before the validator sees the shader, which prints with `Display`.
    fn after_pass(&mut self, _pass: PassRun, _progress: bool, _shader: &Shader) {}

    /// An optional pass is about to rewrite something by this rule. Answering false holds it back.
    fn allows_rule(&mut self, _rule: &'static str) -> bool {
        true
    }
}

impl Observer for () {}

/// An OpEntryPoint, as [`Options::entry`] and [`Options::stage`] select it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    pub name: String,
    /// `None` for a stage that the compiler lacks.
    pub stage: Option<Stage>,
}
