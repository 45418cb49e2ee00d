//! A GPU and an optimisation level, as drawn for a case and as named in a variant.

use crate::trial::Trial;
use crate::{Settings, SetupError};
use spvhunt_compiler::{Generation, Gpu};
use std::fmt;

/// One GPU of each generation, for the table of what a finding affects.
const REPRESENTATIVES: [&str; 8] =
    ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1200"];

/// Prints as `gfx900-O2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) gpu: Gpu,
    pub(crate) optimise: bool,
}

impl Target {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let (gpu, optimise) = match name.rsplit_once('-')? {
            (gpu, "O0") => (gpu, false),
            (gpu, "O2") => (gpu, true),
            _ => return None,
        };
        Some(Self { gpu: gpu.parse().ok()?, optimise })
    }

    /// The same for every run on one module. Each generation is as likely as any other.
    pub(crate) fn draw(trial: &Trial, chosen: Option<Gpu>) -> Self {
        let mut random = fastrand::Rng::with_seed(trial.case.module_hash());
        let optimise = random.bool();
        let generation = random.choice(Vec::from_iter(representatives())).expect("there are some");
        let siblings = graphics_gpus(generation.generation());
        Self { gpu: chosen.or(random.choice(siblings)).unwrap_or(generation), optimise }
    }

    /// This target, and if the user has chosen its GPU, the other level too.
    pub(crate) fn with_other_level(self, chosen: Option<Gpu>) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(chosen.map(|gpu| Self { gpu, optimise: !self.optimise }))
    }

    /// Every generation at both levels.
    pub(crate) fn survey() -> impl Iterator<Item = Self> {
        representatives().flat_map(|gpu| [false, true].map(|optimise| Self { gpu, optimise }))
    }

    pub(crate) fn level(self) -> &'static str {
        if self.optimise { "-O2" } else { "-O0" }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.gpu, self.level())
    }
}

fn representatives() -> impl Iterator<Item = Gpu> {
    REPRESENTATIVES.into_iter().filter_map(|name| name.parse().ok())
}

/// The first and the last real chip of a generation, which between them have most of its variety.
/// More would only slow a campaign, which tracks what each GPU has seen.
fn graphics_gpus(generation: Generation) -> Vec<Gpu> {
    let is_wanted = |gpu: &Gpu| {
        gpu.generation() == generation && gpu.has_graphics() && !gpu.name().ends_with("generic")
    };
    let mut all = Gpu::all().filter(is_wanted);
    all.next().into_iter().chain(all.last()).collect()
}

/// The GPU that the user named, if any.
pub(crate) fn chosen_gpu(settings: &Settings) -> Result<Option<Gpu>, SetupError> {
    let parsed = settings.gpu.as_deref().map(str::parse::<Gpu>).transpose();
    parsed.map_err(|error| SetupError(error.to_string()))
}
