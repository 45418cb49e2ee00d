//! Where the scalars of an explicitly laid out block lie.

use super::{MAX_DEPTH, Reflection, Type};
use crate::ScalarType;
use spvhunt_spirv::spirv::{Decoration, StorageClass, Word};

const MAX_BLOCK_BYTES: usize = 1 << 22;
const MAX_VISITS: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
struct Position {
    offset: usize,
    matrix_stride: usize,
    row_major: bool,
    depth: u32,
    member: (Word, u32),
    column: Option<u32>,
    is_element: bool,
    pointer: Option<Word>,
}

/// One scalar of a block.
pub(crate) struct BlockScalar {
    pub(crate) offset: usize,
    pub(crate) scalar: ScalarType,
    /// The innermost struct around it, and its member.
    pub(crate) member: (Word, u32),
    /// Of a matrix, whose row is the lane.
    pub(crate) column: Option<u32>,
    pub(crate) lane: u32,
    /// It lies in an array.
    pub(crate) is_element: bool,
    /// Its type, if it is a pointer.
    pub(crate) pointer: Option<Word>,
}

struct Walk<'r, 'm> {
    reflection: &'r Reflection<'m>,
    runtime_length: u32,
    visits: usize,
    scalars: Vec<BlockScalar>,
}

impl Reflection<'_> {
    /// The offset and type of each scalar of a block whose runtime array has `runtime_length`
    /// elements. `None` if it lacks a layout or is over 4 MiB. A pointer counts as a 64-bit integer.
    pub fn block_scalars(
        &self,
        block: Word,
        runtime_length: u32,
    ) -> Option<Vec<(usize, ScalarType)>> {
        let scalars = self.block_members(block, runtime_length)?.into_iter();
        Some(scalars.map(|each| (each.offset, each.scalar)).collect())
    }

    /// Likewise, the offset and type of each pointer.
    pub fn block_pointers(&self, block: Word, runtime_length: u32) -> Option<Vec<(usize, Word)>> {
        let scalars = self.block_members(block, runtime_length)?.into_iter();
        Some(scalars.filter_map(|each| Some((each.offset, each.pointer?))).collect())
    }

    /// Each scalar, with what each scalar is part of.
    pub(crate) fn block_members(
        &self,
        block: Word,
        runtime_length: u32,
    ) -> Option<Vec<BlockScalar>> {
        let mut walk = Walk { reflection: self, runtime_length, visits: 0, scalars: Vec::new() };
        walk.visit(block, Position::default())?;
        Some(walk.scalars)
    }
}

impl Walk<'_, '_> {
    fn visit(&mut self, ty: Word, at: Position) -> Option<()> {
        self.visits += 1;
        if at.depth > MAX_DEPTH || at.offset > MAX_BLOCK_BYTES || self.visits > MAX_VISITS {
            return None;
        }
        let reflection = self.reflection;
        let number = |member, name| Some(reflection.decoration_number(ty, member, name)? as usize);
        let inside = |offset| Position { offset: at.offset + offset, depth: at.depth + 1, ..at };
        match reflection.type_of(ty) {
            Type::Scalar(scalar) => self.run(at, 0, 1, scalar),
            Type::Pointer(StorageClass::PhysicalStorageBuffer, _) => {
                self.run(Position { pointer: Some(ty), ..at }, 0, 1, ScalarType::Uint(64));
            }
            Type::Vector(scalar, lanes) => self.run(at, scalar.size(), lanes, scalar),
            Type::Matrix { column, columns: columns @ ..=4 } => {
                let Type::Vector(scalar, rows) = reflection.type_of(column) else { return None };
                let (across, down) = match at.row_major {
                    true => (scalar.size(), at.matrix_stride),
                    false => (at.matrix_stride, scalar.size()),
                };
                for column in 0..columns {
                    let start =
                        Position { column: Some(column), ..inside(column as usize * across) };
                    self.run(start, down, rows, scalar);
                }
            }
            Type::Array { element, length } => {
                let stride = number(None, Decoration::ArrayStride)?;
                for index in 0..length.unwrap_or(self.runtime_length) as usize {
                    self.visit(element, Position { is_element: true, ..inside(index * stride) })?;
                }
            }
            Type::Struct(members) => {
                for (index, member) in (0..).map(Some).zip(members) {
                    let position = Position {
                        matrix_stride: number(index, Decoration::MatrixStride).unwrap_or(0),
                        row_major: reflection.decoration(ty, index, Decoration::RowMajor).is_some(),
                        member: (ty, index?),
                        ..inside(number(index, Decoration::Offset)?)
                    };
                    (position.matrix_stride <= MAX_BLOCK_BYTES).then_some(())?;
                    self.visit(member, position)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn run(&mut self, at: Position, stride: usize, count: u32, scalar: ScalarType) {
        let Position { member, column, is_element, pointer, .. } = at;
        self.scalars.extend((0..count).map(|lane| {
            let offset = at.offset + lane as usize * stride;
            BlockScalar { offset, scalar, member, column, lane, is_element, pointer }
        }));
    }
}
