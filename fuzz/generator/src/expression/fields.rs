//! Integers with partly known bits: fields cut from others, and words put together from fields.
//!
//! Back ends have instructions of their own for bytes, halves, 24-bit factors and funnel shifts,
//! and choose them by what they can prove of an operand's bits.

use super::operations::{Code, Operation, Sort};
use super::shape::{Node, Shaper};
use crate::module::all_ones;
use crate::script::Dice;
use spvhunt_spirv::spirv::Op;

impl Shaper {
    /// `size` bits of a variable in the low bits of a `bits` wide integer, with or without a sign.
    pub(super) fn field(&self, dice: &mut Dice, bits: u32, number: u8, size: u32) -> Node {
        let whole = Node::Variable(Sort::Int, bits, number);
        let (room, any) = (bits - size, dice.below(bits - size + 1));
        let (offset, is_signed) = (dice.pick(&[0, room, any & !7, any & !7, any]), dice.chance(35));
        let with = |op, node, literal: u32| {
            self.apply(op, bits, bits, vec![node, Node::Literal(literal.into())])
        };
        let masked = |node| {
            self.apply(Op::BitwiseAnd, bits, bits, vec![node, Node::Literal(all_ones(size))])
        };
        let widen = if is_signed { Op::SConvert } else { Op::UConvert };
        let cut = match dice.below(6) {
            0 => self.apply(widen, bits, size, vec![Node::Variable(Sort::Int, size, number)]),
            1 => with(Op::ShiftRightLogical, whole.clone(), offset)
                .and_then(|low| self.apply(Op::UConvert, size, bits, vec![low]))
                .and_then(|narrow| self.apply(widen, bits, size, vec![narrow])),
            2 => {
                let op = if is_signed { Op::BitFieldSExtract } else { Op::BitFieldUExtract };
                let [offset, size] = [offset, size].map(|bound| Node::Literal(bound.into()));
                self.apply(op, bits, bits, vec![whole.clone(), offset, size])
            }
            3 => self.apply(
                Op::BitwiseOr,
                bits,
                bits,
                vec![whole.clone(), Node::Literal(!all_ones(size))],
            ),
            _ => None,
        };
        let shifted = || match (is_signed, offset) {
            (false, 0) => None,
            (false, _) if offset == room => with(Op::ShiftRightLogical, whole.clone(), room),
            (false, _) => masked(with(Op::ShiftRightLogical, whole.clone(), offset)?),
            (true, _) if offset == room => with(Op::ShiftRightArithmetic, whole.clone(), room),
            (true, _) => {
                let at_top = with(Op::ShiftLeftLogical, whole.clone(), room - offset)?;
                with(Op::ShiftRightArithmetic, at_top, room)
            }
        };
        cut.or_else(shifted).or_else(|| masked(whole.clone())).expect("every case has a mask")
    }

    /// Fields side by side, from a few variables. A signed one spills into those above it.
    pub(super) fn packed(&mut self, bits: u32) -> Node {
        let (any, join) = (1 + self.dice.below(bits - 1), self.dice.pick(&[0, 0, 0, 1, 2]));
        let join = [Op::BitwiseOr, Op::IAdd, Op::BitwiseXor][join];
        let size = self.dice.pick(&[
            bits / 2,
            bits / 2,
            (bits / 4).max(8),
            (bits / 4).max(8),
            any.max(bits / 2),
        ]);
        let mut dice = self.dice.fork();
        let parts = (0..bits).step_by(size as usize).map(|offset| {
            let number = dice.pick(&[0, 0, 1, 1, 2]);
            let field = self.field(&mut dice, bits, number, size.min(bits - offset));
            let (by, factor) = (Node::Literal(offset.into()), Node::Literal(1 << offset));
            let shifted = self.apply(Op::ShiftLeftLogical, bits, bits, vec![field.clone(), by]);
            match offset {
                0 => Some(field),
                _ => shifted.or_else(|| self.apply(Op::IMul, bits, bits, vec![field, factor])),
            }
        });
        let joined = parts.reduce(|low, high| self.apply(join, bits, bits, vec![high?, low?]));
        joined.flatten().expect("every case has these operations")
    }

    /// `None` if the case lacks the operation at these widths.
    fn apply(
        &self,
        op: Op,
        result_bits: u32,
        operand_bits: u32,
        operands: Vec<Node>,
    ) -> Option<Node> {
        let mut forms = Operation::with_code(Code::Core(op)).forms(self.is_vector, self.features);
        let form =
            forms.find(|form| (form.result_bits, form.operand_bits) == (result_bits, operand_bits));
        Some(Node::Apply(form?, operands))
    }
}
