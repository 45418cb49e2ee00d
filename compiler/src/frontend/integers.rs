//! Bit fields, arithmetic with a second result, and integer dot products.

use super::Result;
use super::packing::reinterpret;
use super::term::{Operand, Term};
use super::translator::Translator;
use crate::Fault;
use crate::ir::{Alu, Op, Scalar};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op as S;

impl<'a> Translator<'a> {
    /// `None` if the instruction is of another group.
    pub(super) fn integer(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        Ok(Some(match source.op() {
            S::BitFieldInsert => {
                let (base, new) = (self.operand(source, 0)?, self.operand(source, 1)?);
                let (offset, count) = self.field(source, 2, base)?;
                let ones = (-1).like(base) >> (base.width().like(base) - count);
                let mask = count.equals(0).select(count, ones << offset);
                base & !mask | (new << offset) & mask
            }
            S::BitFieldSExtract | S::BitFieldUExtract => {
                let base = self.operand(source, 0)?;
                let (offset, count) = self.field(source, 1, base)?;
                let signed =
                    source.op() == S::BitFieldSExtract && !Fault::BitFieldUnsigned.is_active();
                let spare = base.width().like(base) - count;
                let at_top = base << (spare - offset);
                count
                    .equals(0)
                    .select(count, at_top.binary(if signed { Alu::AShr } else { Alu::LShr }, spare))
            }
            S::IAddCarry | S::ISubBorrow | S::UMulExtended | S::SMulExtended => {
                let (x, y) = (self.operand(source, 0)?, self.operand(source, 1)?);
                let flag = |condition: Term<'a>| condition.convert(Alu::ZExt, x.scalar());
                let members = match source.op() {
                    S::IAddCarry => {
                        let sum = x + y;
                        [sum, flag(sum.binary(Alu::ULt, x))]
                    }
                    S::ISubBorrow => [x - y, flag(x.binary(Alu::ULt, y))],
                    S::UMulExtended => [x * y, x.binary(Alu::UMulHigh, y)],
                    _ => [x * y, x.binary(Alu::SMulHigh, y)],
                };
                self.emit(Op::Construct, self.data_type(source)?, &members)
            }
            S::SDot => self.dot_product(source, [Alu::SExt, Alu::SExt])?,
            S::UDot => self.dot_product(source, [Alu::ZExt, Alu::ZExt])?,
            S::SUDot => self.dot_product(source, [Alu::SExt, Alu::ZExt])?,
            S::UDotAccSat => {
                let product = self.dot_product(source, [Alu::ZExt, Alu::ZExt])?;
                let sum = product + self.operand(source, 2)?;
                product.binary(Alu::ULe, sum).select(sum, -1)
            }
            S::SDotAccSat | S::SUDotAccSat => {
                let second = if source.op() == S::SDotAccSat { Alu::SExt } else { Alu::ZExt };
                let product = self.dot_product(source, [Alu::SExt, second])?;
                add_saturating(product, self.operand(source, 2)?)
            }
            _ => return Ok(None),
        }))
    }

    /// The offset and count that start at operand `first`, in the type of `base`.
    fn field(
        &mut self,
        source: &Instruction,
        first: usize,
        base: Term<'a>,
    ) -> Result<(Term<'a>, Term<'a>)> {
        let fit = |number: Term<'a>| number.resize(Alu::ZExt, base.scalar()).like(base);
        Ok((fit(self.operand(source, first)?), fit(self.operand(source, first + 1)?)))
    }

    fn dot_product(&mut self, source: &Instruction, widen: [Alu; 2]) -> Result<Term<'a>> {
        let (result, _) = self.result_shape(source)?;
        let mut factor = |index: usize| {
            let mut vector = self.operand(source, index)?;
            if vector.lane_count() == 1 {
                vector = reinterpret(vector, Scalar::I8);
            }
            Result::Ok(vector.resize(widen[index], result))
        };
        Ok(factor(0)?.dot(factor(1)?))
    }
}

fn add_saturating<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let sum = x + y;
    let overflowed = ((sum ^ x) & (sum ^ y)).less(0);
    let largest = (x.scalar().mask() >> 1) as i64;
    overflowed.select(x.binary(Alu::AShr, x.width() - 1) ^ largest, sum)
}
