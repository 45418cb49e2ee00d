//! The AMD GPUs that code can be made for.

use crate::ir::Stage;
use std::fmt;
use std::str::FromStr;

/// A family of GPUs with one instruction set. Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx10_3,
    Gfx11,
    Gfx12,
}

const NAMES: [(Generation, &str); 8] = [
    (Generation::Gfx6, "gfx600 gfx601 gfx602"),
    (Generation::Gfx7, "gfx700 gfx701 gfx702 gfx703 gfx704 gfx705"),
    (Generation::Gfx8, "gfx801 gfx802 gfx803 gfx805 gfx810"),
    (
        Generation::Gfx9,
        "gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx942 gfx950 gfx9-generic \
         gfx9-4-generic",
    ),
    (Generation::Gfx10, "gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic"),
    (
        Generation::Gfx10_3,
        "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic",
    ),
    (
        Generation::Gfx11,
        "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx11-generic",
    ),
    (Generation::Gfx12, "gfx1200 gfx1201 gfx1250 gfx1251 gfx12-generic"),
];

/// A processor by LLVM's name for it. The default is gfx1030.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gpu {
    name: &'static str,
    generation: Generation,
}

impl Gpu {
    /// From the oldest generation to the newest.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.into_iter().flat_map(|(generation, names)| {
            names.split(' ').map(move |name| Self { name, generation })
        })
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn generation(self) -> Generation {
        self.generation
    }

    /// How many invocations a compute shader's subgroups have.
    pub fn subgroup_size(self) -> u32 {
        self.wave_size(Stage::Compute)
    }

    /// A geometry stage that writes to a ring runs only in waves of 64.
    pub(crate) fn wave_size(self, stage: Stage) -> u32 {
        if self.generation < Generation::Gfx10 || stage == Stage::Geometry { 64 } else { 32 }
    }

    /// False for the compute accelerators, which have no exports, interpolation or sampling.
    pub fn has_graphics(self) -> bool {
        !matches!(
            self.name,
            "gfx90a" | "gfx942" | "gfx950" | "gfx9-4-generic" | "gfx1250" | "gfx1251"
        )
    }
}

impl Default for Gpu {
    fn default() -> Self {
        Self { name: "gfx1030", generation: Generation::Gfx10_3 }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown GPU `{0}`; the names are {names}", names = NAMES.map(|row| row.1).join(" "))]
pub struct UnknownGpu(String);

impl FromStr for Gpu {
    type Err = UnknownGpu;

    fn from_str(name: &str) -> Result<Self, UnknownGpu> {
        let found = Self::all().find(|gpu| gpu.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownGpu(name.to_owned()))
    }
}
