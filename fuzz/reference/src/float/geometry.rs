//! Functions of whole vectors and matrices, by their defining formulas.

use super::{Arithmetic, FloatFormat, Interval, Real};
use crate::value::{Known, Loss};
use smallvec::SmallVec;

/// A vector, or a square matrix column by column.
pub(crate) type Lanes = SmallVec<[Real; 4]>;

impl Arithmetic {
    pub(crate) fn sum(self, mut terms: impl Iterator<Item = Known<Real>>) -> Known<Real> {
        let first = terms.next().unwrap_or(Err(Loss::Undefined))?;
        terms.try_fold(first, |sum, term| self.add(sum, term?))
    }

    pub(crate) fn dot(self, a: &[Real], b: &[Real]) -> Known<Real> {
        self.sum(a.iter().zip(b).map(|(&a, &b)| self.mul(a, b)))
    }

    pub(crate) fn length(self, x: &[Real]) -> Known<Real> {
        self.sqrt_of_squares(self.dot(x, x)?)
    }

    pub(crate) fn distance(self, a: &[Real], b: &[Real]) -> Known<Real> {
        self.length(&a.iter().zip(b).map(|(&a, &b)| self.sub(a, b)).collect::<Known<Lanes>>()?)
    }

    pub(crate) fn normalize(self, x: &[Real]) -> Known<Lanes> {
        // Dividing by the length is the formula of older editions, and the less precise one.
        let length = self.length(x)?;
        x.iter().map(|&lane| self.div(lane, length)).collect()
    }

    pub(crate) fn face_forward(self, n: &[Real], i: &[Real], reference: &[Real]) -> Known<Lanes> {
        let outcomes = self.compare(self.dot(reference, i)?, self.constant(0.0))?;
        let lane = |&n: &Real| match (outcomes.less, outcomes.equal || outcomes.greater) {
            (true, false) => Ok(n),
            (false, _) => Ok(-n),
            (true, true) => n.range().map(|n| self.leaf(n.hull(-n))),
        };
        n.iter().map(lane).collect()
    }

    pub(crate) fn reflect(self, i: &[Real], n: &[Real]) -> Known<Lanes> {
        let twice = self.mul(self.constant(2.0), self.dot(n, i)?)?;
        i.iter().zip(n).map(|(&i, &n)| self.sub(i, self.mul(twice, n)?)).collect()
    }

    pub(crate) fn refract(self, i: &[Real], n: &[Real], eta: Real) -> Known<Lanes> {
        let (one, zero, cosine) = (self.constant(1.0), self.constant(0.0), self.dot(n, i)?);
        let sine_squared = self.sub(one, self.mul(cosine, cosine)?)?;
        let k = self.sub(one, self.mul(self.mul(eta, eta)?, sine_squared)?)?;
        let outcomes = self.compare(k, zero)?;
        match (outcomes.less, outcomes.equal || outcomes.greater) {
            (true, false) => return Ok(i.iter().map(|_| zero).collect()),
            (true, true) => return Err(Loss::Unknown),
            (false, _) => {}
        }
        let scale = self.add(self.mul(eta, cosine)?, self.sqrt(k)?)?;
        i.iter().zip(n).map(|(&i, &n)| self.sub(self.mul(eta, i)?, self.mul(scale, n)?)).collect()
    }

    /// The minor of the square `matrix` on the columns and rows in two masks.
    fn minor(self, matrix: &[Real], columns: u32, rows: u32) -> Known<Real> {
        let (size, column) = (matrix.len().isqrt(), columns.trailing_zeros() as usize);
        let present = (0..size).filter(|row| rows >> row & 1 == 1);
        self.sum(present.enumerate().map(|(position, row)| {
            let entry = matrix[column * size + row];
            let entry = if position % 2 == 0 { entry } else { -entry };
            match columns & (columns - 1) {
                0 => Ok(entry),
                rest => self.mul(entry, self.minor(matrix, rest, rows ^ 1 << row)?),
            }
        }))
    }

    /// A mask of all rows, for the sizes that matrices have.
    fn all_rows(matrix: &[Real]) -> Known<u32> {
        match matrix.len() {
            4 | 9 | 16 => Ok((1 << matrix.len().isqrt()) - 1),
            _ => Err(Loss::Undefined),
        }
    }

    pub(crate) fn determinant(self, matrix: &[Real]) -> Known<Real> {
        let all = Self::all_rows(matrix)?;
        self.minor(matrix, all, all)
    }

    /// Vulkan lists no bound. Where the determinant is exact, this allows far more than cofactors
    /// or elimination would lose; elsewhere it allows anything.
    pub(crate) fn inverse(self, matrix: &[Real]) -> Known<Lanes> {
        let (all, size) = (Self::all_rows(matrix)?, matrix.len().isqrt());
        let determinant = self.determinant(matrix)?;
        if !determinant.range()?.is_point() {
            return Err(Loss::Doubtful);
        }
        let entry = |index: usize| {
            let (column, row) = (index / size, index % size);
            let minor = self.minor(matrix, all ^ 1 << row, all ^ 1 << column)?;
            self.div(if (column + row) % 2 == 0 { minor } else { -minor }, determinant)?.range()
        };
        let entries = (0..matrix.len()).map(entry).collect::<Known<Vec<Interval>>>()?;
        let share = if self.format == FloatFormat::Half { 16.0 } else { 256.0 };
        let error = entries.iter().map(|entry| entry.largest()).fold(0.0, f64::max) / share;
        entries.into_iter().map(|entry| self.approximate(entry.widened(error))).collect()
    }
}
