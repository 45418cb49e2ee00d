//! Runs AMDGPU machine code for gfx9, gfx10.3, gfx11 and gfx12, and sees what hardware hides.
//!
//! It knows nothing of SPIR-V. Code comes from an ELF [`Object`], or from a driver's submissions
//! ([`drm`]). What it lacks is a [`Stop::Lacks`], never a guess. See `docs/simulator.md`.
//!
//! ```
//! use spvhunt_simulator::{Allocations, Chip, Dispatch, Machine, Object, Stop, Variation};
//!
//! fn run_once(elf: &[u8]) -> Result<(), Stop> {
//!     let mut machine = Machine::new(Chip::named("gfx1100")?, Variation::default(), 1 << 20);
//!     let mut memory = Allocations::default();
//!     let shaders = Object::parse(elf)?.load(machine.chip(), &mut memory, |_| 32);
//!     machine.dispatch(&mut memory, &Dispatch::new(shaders[0].clone(), &[], [1; 3], [64, 1, 1]))
//! }
//! ```

mod alu;
mod chip;
mod commands;
mod control;
mod decode;
#[allow(unsafe_code)]
mod disassembler;
mod dispatch;
#[allow(unsafe_code)]
pub mod drm;
mod float;
mod graphics;
mod lanes;
mod machine;
mod memory;
mod object;
mod operations;
mod register;
mod stop;
mod syntax;
mod trace;
mod variation;
mod waits;
mod wave;

pub use chip::Chip;
pub use dispatch::Dispatch;
pub use graphics::{Export, Launch};
pub use machine::{Machine, Shader};
pub use memory::descriptor::{Buffer, Image, ImageKind, Sampler, Wrap};
pub use memory::format::{Format, Numeric};
pub use memory::{Allocations, Memory, Texel};
pub use object::Object;
pub use operations::mnemonics;
pub use register::Register;
pub use stop::{Hazard, Stop};
pub use trace::Trace;
pub use variation::{Estimates, Garbage, Variation};

type Result<T> = std::result::Result<T, Stop>;

/// `count` bits of a word, from bit `first`.
fn field(word: u32, first: u32, count: u32) -> u32 {
    word >> first & low_bits(count) as u32
}

fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The lanes of a mask, from the lowest.
fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
