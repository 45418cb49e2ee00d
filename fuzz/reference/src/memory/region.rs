//! One buffer, image or shared block: its first bytes, and a cell for each scalar accessed since.

use super::order::{Class, Stamp};
use crate::Stop;
use crate::address::Address;
use crate::float::FloatFormat;
use crate::value::{Value, part};
use spvhunt_case::{Descriptor, Resource, ScalarType};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub(crate) offset: u32,
    pub(super) size: u8,
    pub(crate) value: Value,
    /// The type that it was last written as.
    pub(crate) written: Option<ScalarType>,
    /// Its writer had SignedZeroInfNanPreserve.
    pub(crate) preserves_specials: bool,
    /// Its writer wrote more than one value to it.
    pub(super) is_rewritten: bool,
    pub(super) writer: Stamp,
    pub(super) reader: Stamp,
    pub(super) atomic: Stamp,
    /// The kinds of atomic operation since the last barrier, and in the whole pipeline.
    pub(super) recent_atomics: u16,
    pub(super) all_atomics: u16,
}

impl Cell {
    /// Its value as another type sees it.
    pub(super) fn exposed(&self) -> Value {
        match self.written.and_then(FloatFormat::of) {
            Some(width) => self.value.exposed(width, self.preserves_specials),
            None => self.value,
        }
    }
}

pub(crate) struct Region<'c> {
    pub(crate) binding: Option<(Descriptor, &'c Resource)>,
    pub(crate) class: Class,
    /// Whether it has one offset to a scalar, as shared memory without a layout does.
    pub(super) counts_scalars: bool,
    /// Whether an address among the inputs points into it.
    pub(super) is_addressed: bool,
    /// Shared memory starts undefined, but for this many zero bytes.
    pub(crate) zeroed: usize,
    initial: &'c [u8],
    pub(crate) len: usize,
    /// For each offset, one more than the index of the cell that covers it. Filled on first use.
    index: Vec<u32>,
    pub(crate) cells: Vec<Cell>,
    /// The spans of stored aggregates, whose padding may be overwritten.
    pub(crate) spans: Vec<Range<usize>>,
}

impl<'c> Region<'c> {
    pub(super) fn bytes(initial: &'c [u8], binding: Option<(Descriptor, &'c Resource)>) -> Self {
        let class = match binding {
            None | Some((_, Resource::Buffer(_))) => Class::Buffer,
            Some(_) => Class::Image,
        };
        Self { binding, initial, counts_scalars: false, ..Self::shared(class, initial.len()) }
    }

    pub(super) fn workgroup_blocks(len: usize) -> Self {
        Self { counts_scalars: false, ..Self::shared(Class::Workgroup, len) }
    }

    pub(super) fn shared(class: Class, len: usize) -> Self {
        let (index, cells, spans) = (Vec::new(), Vec::new(), Vec::new());
        let (binding, is_addressed, zeroed, initial) = Default::default();
        Self {
            binding,
            class,
            counts_scalars: true,
            is_addressed,
            zeroed,
            initial,
            len,
            index,
            cells,
            spans,
        }
    }

    /// Its bytes differ from device to device, so like padding they are not compared.
    pub(super) fn hold_address(&mut self, at: usize, address: Address) {
        if let Ok(Some(index)) = self.cell(at, 8) {
            self.cells[index].value = Value::Address(address);
        }
        self.spans.push(at..at + 8);
    }

    pub(super) fn clear(&mut self) {
        for cell in self.cells.drain(..) {
            self.index[cell.offset as usize..][..cell.size.into()].fill(0);
        }
        self.spans.clear();
    }

    pub(super) fn peek(&self, offset: usize) -> Option<&Cell> {
        self.cells.get(self.index.get(offset)?.checked_sub(1)? as usize)
    }

    /// The cell for a scalar, or `None` if it overlaps others. Then its bytes have cells.
    #[inline]
    pub(super) fn cell(&mut self, offset: usize, size: usize) -> Result<Option<usize>, Stop> {
        if self.index.is_empty() {
            self.index = vec![0; self.len];
        }
        let Some(covering) = self.index.get(offset..offset + size) else {
            let len = self.len;
            return Err(Stop::undefined(format_args!("access to byte {offset} of {len}")));
        };
        if let Some(index) = covering[0].checked_sub(1)
            && let cell = &self.cells[index as usize]
            && (cell.offset as usize, usize::from(cell.size)) == (offset, size)
        {
            return Ok(Some(index as usize));
        }
        if covering.iter().any(|&index| index != 0) {
            (offset..offset + size).for_each(|byte| self.split(byte));
            return Ok((size == 1).then(|| self.index[offset] as usize - 1));
        }
        let bits = ScalarType::Uint(8 * size as u8).read(self.initial, offset);
        let bits = bits.or((offset + size <= self.zeroed).then_some(0));
        self.push(Cell {
            offset: offset as u32,
            size: size as u8,
            value: bits.map_or(Value::UNDEFINED, Value::Bits),
            written: None,
            preserves_specials: false,
            is_rewritten: false,
            writer: Stamp::default(),
            reader: Stamp::default(),
            atomic: Stamp::default(),
            recent_atomics: 0,
            all_atomics: 0,
        });
        Ok(Some(self.cells.len() - 1))
    }

    fn push(&mut self, cell: Cell) {
        self.cells.push(cell);
        let start = cell.offset as usize;
        self.index[start..start + usize::from(cell.size)].fill(self.cells.len() as u32);
    }

    /// Breaks the cell that covers `byte` into one for each of its bytes.
    #[cold]
    fn split(&mut self, byte: usize) {
        let Some(index) = self.index[byte].checked_sub(1) else { return };
        let whole = self.cells[index as usize];
        let piece = |number: u32| Cell {
            offset: whole.offset + number,
            size: 1,
            value: part(whole.exposed(), number, 8),
            written: whole.written.map(|_| ScalarType::Uint(8)),
            ..whole
        };
        if whole.size > 1 {
            self.cells[index as usize] = piece(0);
            (1..whole.size.into()).for_each(|number| self.push(piece(number)));
        }
    }
}
