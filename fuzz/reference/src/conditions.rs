//! What a prediction is made for.

use crate::Spread;
use crate::machine::Subgroups;
use spvhunt_case::{Rasteriser, SubgroupSizes};

/// One instruction costs 1, and 1 more for every four scalars that it moves.
const FUEL: usize = 1 << 21;

/// What stands between the stages, and how long a run may take. A [`Rasteriser`] converts to it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Conditions {
    pub(crate) rasteriser: Rasteriser,
    pub(crate) rotation: u32,
    pub(crate) fuel: usize,
    pub(crate) subgroups: Subgroups,
    pub(crate) guess: Option<crate::guess::Guess>,
}

impl From<Rasteriser> for Conditions {
    fn from(rasteriser: Rasteriser) -> Self {
        Self { rasteriser, rotation: 0, fuel: FUEL, guess: None, subgroups: Subgroups::TYPICAL }
    }
}

impl Conditions {
    /// A geometry stage gets each triangle from its vertex `first` on, as Vulkan allows a device.
    pub fn rotated(self, first: u32) -> Self {
        Self { rotation: first, ..self }
    }

    /// Subgroups have these sizes, and not 32, and are made up in this way.
    pub fn with_subgroups(self, sizes: SubgroupSizes, spread: Spread) -> Self {
        Self { subgroups: Subgroups { sizes, spread, ..self.subgroups }, ..self }
    }

    /// The run is out of fuel after `steps`, if that is sooner than usual.
    pub fn within(self, steps: usize) -> Self {
        Self { fuel: self.fuel.min(steps), ..self }
    }
}
