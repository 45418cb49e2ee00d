//! The functions that compiled shaders call. None may panic, since nothing can unwind through them.

use super::image::ImageRequest;
use super::program::{MAX_IMAGE_OPERANDS, Program, UNWRITTEN, VERTICES};
use super::{Descriptor, Memory};
use crate::edit::evaluate::{evaluate, float_value};
use crate::ir::{Binding, Slot};

/// More than any device lets a primitive emit.
const MAX_EMITTED_VERTICES: usize = 32 * 1024;

pub(super) struct Runtime<'a> {
    pub program: &'a Program,
    pub memory: &'a mut Memory,
    pub discarded: bool,
    pub emitted: Vec<Vec<(Slot, u64)>>,
    /// Where an access goes that is out of bounds, or is a helper invocation's write.
    pub nowhere: u64,
}

impl Runtime<'_> {
    fn descriptor(&self, packed: u64) -> Option<Descriptor> {
        let Binding { set, binding } = (*self.program.bindings.get((packed >> 32) as usize)?)?;
        Some(Descriptor { set, binding, element: packed as u32 })
    }

    fn bytes(&mut self, site: u32, element: u32, offset: u32) -> Option<&mut [u8]> {
        let site = self.program.memory_sites.get(site as usize)?;
        let all = match site.binding {
            _ if site.writes && self.discarded => return None,
            Some(Binding { set, binding }) => {
                &mut self.memory.resources.get_mut(&Descriptor { set, binding, element })?.bytes
            }
            None => &mut self.memory.push_constants,
        };
        all.get_mut(offset as usize..)?.get_mut(..site.scalar.bytes() as usize)
    }

    fn access_image(
        &mut self,
        site: u32,
        image: u64,
        sampler: u64,
        operands: &[u32],
    ) -> Option<[u32; 4]> {
        let &(access, ty) = self.program.image_sites.get(site as usize)?;
        let (image, sampler) = (self.descriptor(image)?, self.descriptor(sampler)?);
        let sampler = self.memory.resources.get(&sampler)?.sampler.unwrap_or_default();
        let request = ImageRequest { access, ty, sampler, operands, may_write: !self.discarded };
        request.perform(self.memory.resources.get_mut(&image)?)
    }
}

/// The pointer is good for one access, made before the next call into the runtime.
pub(super) extern "C" fn address(
    runtime: &mut Runtime,
    site: u32,
    element: u32,
    offset: u32,
) -> *mut u8 {
    runtime.nowhere = 0;
    let found = runtime.bytes(site, element, offset).map(<[u8]>::as_mut_ptr);
    found.unwrap_or((&raw mut runtime.nowhere).cast())
}

/// As [`address`], for an access by device address.
pub(super) extern "C" fn follow_address(
    runtime: &mut Runtime,
    site: u32,
    base: u64,
    offset: i32,
) -> *mut u8 {
    runtime.nowhere = 0;
    let site = runtime.program.memory_sites.get(site as usize);
    let found = site.filter(|site| !(site.writes && runtime.discarded)).and_then(|site| {
        let bytes = runtime.memory.bytes_at(base.wrapping_add_signed(offset.into()))?;
        bytes.get_mut(..site.scalar.bytes() as usize).map(<[u8]>::as_mut_ptr)
    });
    found.unwrap_or((&raw mut runtime.nowhere).cast())
}

pub(super) extern "C" fn buffer_address(runtime: &mut Runtime, descriptor: u64) -> u64 {
    runtime.descriptor(descriptor).and_then(|at| runtime.memory.address_of(at)).unwrap_or(0)
}

pub(super) extern "C" fn buffer_size(runtime: &mut Runtime, descriptor: u64) -> u32 {
    let resource = runtime.descriptor(descriptor).and_then(|at| runtime.memory.resources.get(&at));
    resource.map_or(0, |resource| resource.bytes.len() as u32)
}

/// The results replace the first operands.
pub(super) extern "C" fn image(
    runtime: &mut Runtime,
    site: u32,
    image: u64,
    sampler: u64,
    words: &mut [u32; MAX_IMAGE_OPERANDS],
) -> u32 {
    let results = runtime.access_image(site, image, sampler, words).unwrap_or_default();
    words[..4].copy_from_slice(&results);
    0
}

/// Operands that the operation lacks are zero.
pub(super) extern "C" fn audit(
    runtime: &mut Runtime,
    site: u32,
    result: u64,
    a: u64,
    b: u64,
    c: u64,
) -> u32 {
    let Some(&(op, from, to)) = runtime.program.audit_sites.get(site as usize) else { return 0 };
    let is_nan = |bits| to.is_float() && float_value(to, bits).is_nan();
    if evaluate(op, from, to, &[a, b, c]).is_some_and(|right| right != result && !is_nan(right)) {
        runtime.memory.miscomputed.get_or_insert(op.into());
    }
    0
}

pub(super) extern "C" fn discard(runtime: &mut Runtime) -> u32 {
    runtime.discarded = true;
    0
}

pub(super) extern "C" fn is_discarded(runtime: &mut Runtime) -> u32 {
    runtime.discarded.into()
}

/// # Safety
///
/// `table` must be the program's output table.
pub(super) unsafe extern "C" fn emit_vertex(runtime: &mut Runtime, table: *const u64) -> u32 {
    let columns = &runtime.program.outputs;
    // SAFETY: the table has this many cells, and the shader does not touch it during this call.
    let table = unsafe { std::slice::from_raw_parts(table, columns.len() * VERTICES) };
    let cells =
        columns.iter().zip(table.chunks(VERTICES)).map(|(column, cells)| (column.slot, cells[0]));
    if runtime.emitted.len() < MAX_EMITTED_VERTICES {
        runtime.emitted.push(cells.filter(|&(_, bits)| bits != UNWRITTEN).collect());
    }
    0
}
