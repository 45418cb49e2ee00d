//! Where the scalars of an explicitly laid out block lie.

use super::{MAX_DEPTH, Reflection, Type};
use crate::ScalarType;
use spvhunt_spirv::spirv::{Decoration, Word};

const MAX_BLOCK_BYTES: usize = 1 << 22;
const MAX_VISITS: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
struct Position {
    offset: usize,
    matrix_stride: usize,
    row_major: bool,
    depth: u32,
}

struct Walk<'r, 'm> {
    reflection: &'r Reflection<'m>,
    runtime_length: u32,
    visits: usize,
    scalars: Vec<(usize, ScalarType)>,
}

impl Reflection<'_> {
    /// The offset and type of each scalar of a block whose runtime array has `runtime_length`
    /// elements. `None` if it lacks a layout or is over 4 MiB.
    pub fn block_scalars(
        &self,
        block: Word,
        runtime_length: u32,
    ) -> Option<Vec<(usize, ScalarType)>> {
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
            Type::Scalar(scalar) => self.scalars.push((at.offset, scalar)),
            Type::Vector(scalar, lanes) => self.run(at.offset, scalar.size(), lanes, scalar),
            Type::Matrix { column, columns: columns @ ..=4 } => {
                let Type::Vector(scalar, rows) = reflection.type_of(column) else { return None };
                let (across, down) = match at.row_major {
                    true => (scalar.size(), at.matrix_stride),
                    false => (at.matrix_stride, scalar.size()),
                };
                for column in 0..columns as usize {
                    self.run(at.offset + column * across, down, rows, scalar);
                }
            }
            Type::Array { element, length } => {
                let stride = number(None, Decoration::ArrayStride)?;
                for index in 0..length.unwrap_or(self.runtime_length) as usize {
                    self.visit(element, inside(index * stride))?;
                }
            }
            Type::Struct(members) => {
                for (index, member) in (0..).map(Some).zip(members) {
                    let position = Position {
                        matrix_stride: number(index, Decoration::MatrixStride).unwrap_or(0),
                        row_major: reflection.decoration(ty, index, Decoration::RowMajor).is_some(),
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

    fn run(&mut self, start: usize, stride: usize, count: u32, scalar: ScalarType) {
        self.scalars.extend((0..count as usize).map(|index| (start + index * stride, scalar)));
    }
}
