//! The chips that can be simulated.

use crate::Result;
use crate::stop::lacks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Generation {
    Gfx9,
    Gfx10_3,
    Gfx11,
    Gfx12,
}

const NAMES: [(Generation, &str); 4] = [
    (Generation::Gfx9, "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    (Generation::Gfx10_3, "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    (Generation::Gfx11, "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"),
    (Generation::Gfx12, "gfx1200 gfx1201"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chip {
    pub(crate) name: &'static str,
    pub(crate) generation: Generation,
}

impl Chip {
    /// By LLVM's name for it.
    pub fn named(name: &str) -> Result<Self> {
        if !cfg!(feature = "llvm") {
            return lacks("LLVM's disassembler");
        }
        let mut all = NAMES.into_iter().flat_map(|(generation, names)| {
            names.split(' ').map(move |name| Self { name, generation })
        });
        all.find(|chip| chip.name == name).map_or_else(|| lacks(name), Ok)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether a wave is told its place in scratch memory by an SGPR after the other ones.
    pub(crate) fn passes_scratch_offset(self) -> bool {
        self.generation < Generation::Gfx11
    }

    /// The bytes of scratch memory for a wave, from a TMPRING_SIZE register.
    pub(crate) fn scratch_bytes(self, register: u32) -> u32 {
        match self.generation {
            Generation::Gfx9 | Generation::Gfx10_3 => crate::field(register, 12, 13) * 1024,
            Generation::Gfx11 | Generation::Gfx12 => crate::field(register, 12, 18) * 256,
        }
    }
}
