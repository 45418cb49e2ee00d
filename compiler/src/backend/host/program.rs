//! What the runtime must know about a compiled shader.

use super::subgroups::Wait;
use crate::ir::{Alu, Binding, ImageAccess, ImageType, Scalar, Slot};

/// An input or output table has a column of 64-bit cells for each slot, this many cells long.
pub(super) const VERTICES: usize = 32;
/// The cell of an output that was never written. Narrower values are zero-extended, so differ.
pub(super) const UNWRITTEN: u64 = 0xfff7_5bad_ce11_c0de;

/// An invocation's private memory starts with where it resumes, and the operands of an image access
/// or a subgroup operation.
pub(super) const OPERANDS_OFFSET: u32 = 8;
pub(super) const MAX_IMAGE_OPERANDS: usize = 32;
pub(super) const PRIVATE_HEADER_BYTES: u64 = OPERANDS_OFFSET as u64 + 4 * MAX_IMAGE_OPERANDS as u64;

/// What a compiled shader returns.
pub(super) mod status {
    pub(crate) const FINISHED: u32 = 0;
    pub(crate) const AT_BARRIER: u32 = 1;
    pub(crate) const OUT_OF_FUEL: u32 = 2;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Column {
    pub slot: Slot,
    pub per_vertex: bool,
    pub blend_index: u8,
}

/// One instruction that accesses a buffer.
#[derive(Clone, Copy)]
pub(super) struct MemorySite {
    /// `None` for push constants, and for an access by address.
    pub binding: Option<Binding>,
    pub scalar: Scalar,
    pub writes: bool,
}

#[derive(Default)]
pub(super) struct Program {
    pub instructions: usize,
    pub private_bytes: u64,
    pub workgroup_bytes: u64,
    /// Where an invocation can wait, by the number that it notes, less one.
    pub waits: Vec<Wait>,
    pub subgroup_size: u32,
    /// System values are inputs too.
    pub inputs: Vec<Column>,
    pub outputs: Vec<Column>,
    /// By variable.
    pub bindings: Vec<Option<Binding>>,
    pub memory_sites: Vec<MemorySite>,
    pub image_sites: Vec<(ImageAccess, ImageType)>,
    /// Each audited operation, with the types of its first operand and of its result.
    pub audit_sites: Vec<(Alu, Scalar, Scalar)>,
}
