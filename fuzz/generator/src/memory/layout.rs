//! Explicit layout, by Vulkan's base and extended alignments.

use crate::generator::Generator;
use crate::module::{Aggregate, Extent, MatrixLayout, Part, Ty};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Decoration, Word};

fn vector_extent(ty: Ty) -> Extent {
    let size = ty.bits() / 8;
    Extent { size: size * ty.lanes(), alignment: size * ty.lanes().next_power_of_two() }
}

impl Generator {
    /// A part, at offset 0, that holds a plain type. `least` is the least alignment of a matrix or
    /// an aggregate: 16 in a uniform buffer, else 1.
    pub(crate) fn lay_out(&mut self, ty: Ty, least: u32) -> Part {
        match ty {
            Ty::Vector(..) => Part::plain(ty),
            Ty::Matrix { columns, rows, .. } => {
                let natural = vector_extent(ty.with_lanes(rows)).alignment;
                let may_be_loose = self.may(Feature::LooseMatrixStrides);
                let is_even = columns.next_power_of_two() == rows.next_power_of_two();
                let row_major = (may_be_loose || is_even) && self.opts(Feature::RowMajor, 45);
                let line = vector_extent(ty.with_lanes(if row_major { columns } else { rows }));
                let stride = if may_be_loose { self.stride(line, least) } else { natural };
                if stride != natural {
                    self.uses(Feature::LooseMatrixStrides);
                }
                Part { ty, offset: 0, matrix: Some(MatrixLayout { stride, row_major }) }
            }
            Ty::Aggregate(_) if self.is_struct(ty) => {
                let mut members = self.parts(ty);
                let is_reversed = members.len() > 1 && self.opts(Feature::UnorderedOffsets, 15);
                if is_reversed {
                    members.reverse();
                }
                let mut extent = Extent { size: 0, alignment: least };
                let place = |member| {
                    let member = self.lay_out(member, least);
                    self.append(&mut extent, member, least)
                };
                let mut parts: Vec<_> = members.into_iter().map(place).collect();
                if is_reversed {
                    parts.reverse();
                }
                extent.size = extent.size.next_multiple_of(extent.alignment);
                let extent = Some(extent);
                Part::plain(self.intern(Aggregate {
                    is_array: false,
                    parts,
                    extent,
                    is_block: false,
                }))
            }
            Ty::Aggregate(_) => {
                let element = self.lay_out(self.part(ty, 0), least);
                self.repeat(element, self.part_count(ty), least)
            }
        }
    }

    /// Whether a uniform buffer, which rounds strides up to 16, can hold a type in this case.
    pub(crate) fn suits_uniform_buffer(&self, ty: Ty) -> bool {
        match ty {
            Ty::Vector(..) => true,
            Ty::Matrix { .. } if self.may(Feature::LooseMatrixStrides) => {
                self.may(Feature::PaddedLayout)
            }
            Ty::Matrix { rows, .. } => vector_extent(ty.with_lanes(rows)).alignment >= 16,
            Ty::Aggregate(_) => {
                self.may(Feature::PaddedLayout)
                    && self.parts(ty).into_iter().all(|part| self.suits_uniform_buffer(part))
            }
        }
    }

    /// An array of a part that has its layout already.
    pub(crate) fn repeat(&mut self, element: Part, length: u32, least: u32) -> Part {
        let own = self.extent(element, least);
        let stride = self.stride(own, least);
        let parts = (0..length).map(|index| Part { offset: index * stride, ..element }).collect();
        let extent = Some(Extent { size: stride * length, alignment: own.alignment.max(least) });
        let ty = self.intern(Aggregate { is_array: true, parts, extent, is_block: false });
        Part { ty, offset: 0, matrix: element.matrix }
    }

    /// Places a member after those that `extent` covers.
    pub(crate) fn append(&mut self, extent: &mut Extent, member: Part, least: u32) -> Part {
        let own = self.extent(member, least);
        let gap = if self.opts(Feature::PaddedLayout, 8) { own.alignment } else { 0 };
        let mut offset = extent.size.next_multiple_of(own.alignment) + gap;
        if member.ty.lanes() > 1 && self.module.version >= 1 {
            // A vector may start at any scalar, unless it would straddle 16 bytes.
            let tight = extent.size.next_multiple_of(member.ty.bits() / 8);
            if tight < offset
                && tight % 16 + own.size <= 16
                && self.opts(Feature::RelaxedLayout, 30)
            {
                offset = tight;
                // That holds of its place in the buffer only if its struct starts at a multiple of 16.
                extent.alignment = extent.alignment.max(16);
            }
        }
        *extent =
            Extent { size: offset + own.size, alignment: extent.alignment.max(own.alignment) };
        Part { offset, ..member }
    }

    fn stride(&mut self, element: Extent, least: u32) -> u32 {
        let tight = element.size.next_multiple_of(element.alignment);
        let stride = tight.next_multiple_of(least);
        if stride > tight {
            self.uses(Feature::PaddedLayout);
        }
        if self.opts(Feature::PaddedLayout, 20) {
            stride + element.alignment.max(least)
        } else {
            stride
        }
    }

    pub(crate) fn extent(&self, part: Part, least: u32) -> Extent {
        match (part.ty, part.matrix) {
            (Ty::Matrix { columns, rows, .. }, Some(MatrixLayout { stride, row_major })) => {
                let (lines, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
                let alignment = vector_extent(part.ty.with_lanes(lanes)).alignment.max(least);
                Extent { size: stride * lines, alignment }
            }
            (ty, _) => {
                self.aggregate(ty).and_then(|own| own.extent).unwrap_or_else(|| vector_extent(ty))
            }
        }
    }

    /// Writes scalars where `part` has them, counting from `base`.
    pub(crate) fn write_scalars(
        &self,
        bytes: &mut [u8],
        base: u32,
        part: Part,
        scalars: &mut std::slice::Iter<u64>,
    ) {
        let base = base + part.offset;
        if let Some(aggregate) = self.aggregate(part.ty) {
            return aggregate
                .parts
                .iter()
                .for_each(|&part| self.write_scalars(bytes, base, part, scalars));
        }
        let size = part.ty.bits() / 8;
        let (columns, rows) = match part.ty {
            Ty::Matrix { columns, rows, .. } => (columns, rows),
            ty => (1, ty.lanes()),
        };
        let (column_step, row_step) = match part.matrix {
            Some(MatrixLayout { stride, row_major: true }) => (size, stride),
            Some(MatrixLayout { stride, .. }) => (stride, size),
            None => (0, size),
        };
        for (index, bits) in (0..columns * rows).zip(scalars) {
            let at = (base + index / rows * column_step + index % rows * row_step) as usize;
            bytes[at..][..size as usize].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        }
    }

    pub(crate) fn decorate_layout(&mut self, id: Word, aggregate: &Aggregate) {
        let Some(extent) = aggregate.extent else { return };
        if aggregate.is_array {
            let stride = extent.size / aggregate.parts.len() as u32;
            return self.module.decorate(id, Decoration::ArrayStride, &[stride]);
        }
        self.decorate_members(id, &aggregate.parts);
    }

    pub(crate) fn decorate_members(&mut self, id: Word, members: &[Part]) {
        for (index, member) in (0..).zip(members) {
            self.module.decorate_member(id, index, Decoration::Offset, &[member.offset]);
            if let Some(MatrixLayout { stride, row_major }) = member.matrix {
                let order = if row_major { Decoration::RowMajor } else { Decoration::ColMajor };
                self.module.decorate_member(id, index, order, &[]);
                self.module.decorate_member(id, index, Decoration::MatrixStride, &[stride]);
            }
        }
    }
}
