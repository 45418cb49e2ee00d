//! How much code LLVM is given. Its time and memory grow faster than the code does.

use crate::backend::{Result, within_limit};
use crate::ir::{Block, Op, Shader};

const MAX_INSTRUCTIONS: u64 = 50_000;
const MAX_BLOCKS: u64 = 2048;
/// Past any of these, LLVM's optimiser can take minutes where its plain code generation takes a
/// second. Its register allocator is slow on a long shader, and its scheduler's time is cubic in
/// the memory accesses of a block.
const MAX_OPTIMISED_LENGTH: u64 = 2000;
const MAX_OPTIMISED_BLOCKS: u64 = 512;
const MAX_OPTIMISED_ACCESSES: usize = 320;

/// Of all shaders in a module.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    instructions: u64,
    blocks: u64,
    /// The instructions of the longest shader.
    length: u64,
    /// In the block that has the most.
    accesses: usize,
}

impl Size {
    /// Fails if the module is then too large to compile.
    pub(super) fn add(&mut self, shader: &Shader) -> Result<()> {
        let function = shader.entry();
        let accesses = |block: &Block| {
            let ops = block.instructions.iter().map(|&value| function[value].op);
            let is_access = |op: &Op| {
                matches!(
                    op,
                    Op::LoadMemory(_) | Op::StoreMemory(_) | Op::AtomicMemory(..) | Op::Image(_)
                )
            };
            ops.filter(is_access).count()
        };
        let length = function.values().count() as u64;
        self.instructions += length;
        self.length = self.length.max(length);
        self.blocks += function.blocks.len() as u64;
        self.accesses = function.blocks.iter().map(accesses).fold(self.accesses, usize::max);
        within_limit(self.instructions, MAX_INSTRUCTIONS, "instructions for LLVM")?;
        within_limit(self.blocks, MAX_BLOCKS, "blocks for LLVM")
    }

    pub(super) fn is_too_large_to_optimise(self) -> bool {
        self.length > MAX_OPTIMISED_LENGTH
            || self.blocks > MAX_OPTIMISED_BLOCKS
            || self.accesses > MAX_OPTIMISED_ACCESSES
    }
}
