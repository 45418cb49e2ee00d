//! Matrix arithmetic, on arrays of column vectors.

use super::term::{Term, Terms};
use super::translator::Translator;
use super::{Result, malformed};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op as S;

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn matrix(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        Ok(Some(match source.op() {
            S::Transpose => {
                let columns = self.columns(source, 0)?;
                let any = columns[0];
                let row = |row| any.vector(columns.iter().map(|column| column.part(row)));
                any.matrix((0..any.lane_count()).map(row))
            }
            S::MatrixTimesScalar => {
                let (columns, scalar) = (self.columns(source, 0)?, self.operand(source, 1)?);
                scalar.matrix(columns.iter().map(|&column| column * scalar))
            }
            S::MatrixTimesVector => transform(&self.columns(source, 0)?, self.operand(source, 1)?),
            S::VectorTimesMatrix => {
                let (vector, columns) = (self.operand(source, 0)?, self.columns(source, 1)?);
                vector.vector(columns.iter().map(|&column| vector.dot(column)))
            }
            S::MatrixTimesMatrix => {
                let (left, right) = (self.columns(source, 0)?, self.columns(source, 1)?);
                left[0].matrix(right.iter().map(|&column| transform(&left, column)))
            }
            S::OuterProduct => {
                let (column, row) = (self.operand(source, 0)?, self.operand(source, 1)?);
                column.matrix(row.lanes().into_iter().map(|scale| column * scale))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn square_matrix(&mut self, source: &Instruction, at: usize) -> Result<Square<'a>> {
        let columns: Vec<Terms> = self.columns(source, at)?.into_iter().map(Term::lanes).collect();
        if columns[0].len() == columns.len() { Ok(Square(columns)) } else { Err(malformed(source)) }
    }
}

fn transform<'a>(columns: &[Term<'a>], vector: Term<'a>) -> Term<'a> {
    let products = columns.iter().zip(0..).map(|(&column, lane)| column * vector.part(lane));
    products.reduce(|sum, product| sum + product).unwrap_or(vector)
}

/// The scalars of a square matrix, column by column.
pub(super) struct Square<'a>(Vec<Terms<'a>>);

impl<'a> Square<'a> {
    /// The determinant of what is left without one column and one row.
    fn minor(&self, column: usize, row: usize) -> Term<'a> {
        let mut rest = self.0.clone();
        rest.remove(column);
        for column in &mut rest {
            column.remove(row);
        }
        Self(rest).determinant()
    }

    fn cofactor(&self, column: usize, row: usize) -> Term<'a> {
        let minor = self.minor(column, row);
        if (column + row).is_multiple_of(2) { minor } else { -minor }
    }

    pub(super) fn determinant(&self) -> Term<'a> {
        let first = &self.0[0];
        if first.len() == 1 {
            return first[0];
        }
        let terms = (0..first.len()).map(|row| first[row] * self.cofactor(0, row));
        terms.reduce(|sum, term| sum + term).expect("a matrix has rows")
    }

    pub(super) fn inverse(&self) -> Term<'a> {
        let (determinant, size) = (self.determinant(), self.0.len());
        let adjugate = |column| determinant.vector((0..size).map(|row| self.cofactor(row, column)));
        determinant.matrix((0..size).map(|column| adjugate(column) / determinant))
    }
}
