//! Integer arithmetic and bit operations.

use crate::generator::Generator;
use crate::module::{I32, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op};

fn is_32_bit_integer(ty: Ty) -> bool {
    ty.is_integer() && ty.bits() == 32
}

impl Generator {
    /// Whether the case may shift this type by an amount of the same type.
    pub(crate) fn takes_shift_of(&mut self, ty: Ty) -> bool {
        ty.bits() == 32 || self.takes(Feature::OddWidthShifts)
    }
}

/// Two operands as wide as `ty`; now and then they are one value.
pub(super) fn operands(g: &mut Generator, ty: Ty) -> [Value; 2] {
    let types = [g.loosely_signed(ty), g.loosely_signed(ty)];
    let first = g.exact(types[0]);
    let second = if g.dice.chance(5) { first } else { g.second(types[1], Fact::WIDE) };
    if g.dice.chance(25) { [second, first] } else { [first, second] }
}

pub(crate) fn binary(g: &mut Generator, ops: &[Op]) {
    let (op, ty) = (g.dice.pick(ops), g.choose_type(Ty::is_integer));
    let [a, b] = operands(g, ty);
    let value = g.op(op, ty, &[a.id, b.id]);
    g.offer(value);
}

pub(crate) fn unary(g: &mut Generator) {
    let (op, ty) = (g.dice.pick(&[Op::Not, Op::SNegate]), g.choose_type(Ty::is_integer));
    let ty = if op == Op::SNegate { g.signed_for(ty, true) } else { ty };
    let (operand, result) = (g.exact(ty), g.loosely_signed(ty));
    let value = g.op(op, result, &[operand.id]);
    g.offer(value);
}

pub(crate) fn shift(g: &mut Generator) {
    let op = g.dice.pick(&[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic]);
    let any_width = g.may(Feature::OddWidthShifts);
    let accepts = |ty: Ty| ty.is_integer() && (any_width || ty.bits() == 32);
    let ty = g.choose_type(accepts);
    let ty = if op == Op::ShiftLeftLogical {
        ty
    } else {
        g.signed_for(ty, op == Op::ShiftRightArithmetic)
    };
    let base = g.exact(ty);
    // The amount may be of any width.
    let amount_type = if g.dice.chance(30) { ty.of(g.new_type(accepts)) } else { ty };
    if ty.bits() != 32 || amount_type.bits() != 32 {
        g.uses(Feature::OddWidthShifts);
    }
    let amount_type = g.signed_for(amount_type, ty.is_signed());
    let (amount, result) = (g.below(amount_type, ty.bits()), g.loosely_signed(ty));
    let value = g.op(op, result, &[base.id, amount.id]);
    g.offer(value);
}

/// Arithmetic on operands small enough that its promise not to wrap is kept.
pub(crate) fn without_wrapping(g: &mut Generator) {
    let ty = g.choose_type(Ty::is_integer);
    let room = ty.bits() - u32::from(ty.is_signed());
    let op = g.dice.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::ShiftLeftLogical, Op::SNegate]);
    let (op, operands) = match op {
        Op::IMul => (op, vec![g.narrow(ty, room / 2).id, g.narrow(ty, room / 2).id]),
        Op::SNegate if ty.is_signed() => (op, vec![g.narrow(ty, room).id]),
        Op::ShiftLeftLogical if g.takes_shift_of(ty) => {
            (op, vec![g.narrow(ty, room - 3).id, g.below(ty, 4).id])
        }
        Op::ISub if ty.is_signed() => (op, vec![g.narrow(ty, room).id, g.narrow(ty, room).id]),
        Op::ISub => {
            let any = g.exact(ty);
            let large = g.with_constant(Op::BitwiseOr, any, 1 << (room - 1));
            (op, vec![large.id, g.narrow(ty, room - 1).id])
        }
        _ => (Op::IAdd, vec![g.narrow(ty, room - 1).id, g.narrow(ty, room - 1).id]),
    };
    let value = g.op(op, ty, &operands);
    let promise =
        if ty.is_signed() { Decoration::NoSignedWrap } else { Decoration::NoUnsignedWrap };
    g.module.decorate(value.id, promise, &[]);
    g.offer(value);
}

pub(crate) fn extended(g: &mut Generator) {
    let op = g.dice.pick(&[Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended]);
    let ty = g.choose_type(Ty::is_integer);
    let ty = if op == Op::SMulExtended { g.signed_for(ty, true) } else { ty.integer(false) };
    let operands = [g.exact(ty).id, g.second(ty, Fact::WIDE).id];
    let pair = g.structure(&[ty, ty], false);
    let result = g.op(op, pair, &operands);
    for member in g.dice.pick(&[&[1][..], &[0, 1]]) {
        let value = g.extract(result, *member);
        g.offer(value);
    }
}

pub(crate) fn extremum(g: &mut Generator) {
    use Glsl::{SAbs, SClamp, SMax, SMin, SSign, UClamp, UMax, UMin};
    let op = g.dice.pick(&[SAbs, SSign, SMin, SMax, SClamp, UMin, UMax, UClamp]);
    let ty = g.choose_type(Ty::is_integer);
    let ty = g.signed_for(ty, !matches!(op, UMin | UMax | UClamp));
    let operands = match op {
        SAbs | SSign => vec![g.exact(ty).id],
        SClamp | UClamp => {
            let (value, low, other) =
                (g.exact(ty), g.second(ty, Fact::WIDE), g.second(ty, Fact::WIDE));
            let high = g.glsl(if op == SClamp { SMax } else { UMax }, ty, &[low.id, other.id]);
            vec![value.id, low.id, high.id]
        }
        _ => operands(g, ty).map(|operand| operand.id).to_vec(),
    };
    let value = g.glsl(op, ty, &operands);
    g.offer(value);
}

/// Vulkan has these at 32 bits only.
pub(crate) fn bit_field(g: &mut Generator) {
    let op = g.dice.pick(&[Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract]);
    let ty = g.choose_type(is_32_bit_integer);
    let ty =
        if op == Op::BitFieldInsert { ty } else { g.signed_for(ty, op == Op::BitFieldSExtract) };
    let mut operands = vec![g.exact(ty).id];
    if op == Op::BitFieldInsert {
        operands.push(g.second(ty, Fact::WIDE).id);
    }
    let (amount_type, split) =
        (g.dice.pick(&[U32, I32]), g.dice.pick(&[0, 1, 7, 15, 16, 24, 31, 32]));
    for most in [split, 32 - split] {
        let is_full = most == 0 || g.dice.chance(30);
        operands.push(if is_full {
            g.splat(amount_type, most.into())
        } else {
            g.below(amount_type, most + 1).id
        });
    }
    let value = g.op(op, ty, &operands);
    g.offer(value);
}

pub(crate) fn count_bits(g: &mut Generator) {
    let (choice, ty) = (g.dice.below(5), g.choose_type(is_32_bit_integer));
    let ty = if choice >= 3 { g.signed_for(ty, choice == 3) } else { ty };
    let operand = [g.exact(ty).id];
    let result = if choice == 0 { ty } else { g.loosely_signed(ty) };
    let value = match choice {
        0 => g.op(Op::BitReverse, result, &operand),
        1 => g.op(Op::BitCount, result, &operand),
        2 => g.glsl(Glsl::FindILsb, result, &operand),
        3 => g.glsl(Glsl::FindSMsb, result, &operand),
        _ => g.glsl(Glsl::FindUMsb, result, &operand),
    };
    g.offer(value);
}

pub(crate) fn dot(g: &mut Generator) {
    let (ops, signs) = g.dice.pick(&[
        ([Op::SDot, Op::SDotAccSat], [true, true]),
        ([Op::UDot, Op::UDotAccSat], [false, false]),
        ([Op::SUDot, Op::SUDotAccSat], [true, false]),
    ]);
    g.module.extension_before(6, "SPV_KHR_integer_dot_product");
    g.module.capability(Capability::DotProduct);
    let (saturates, form) = (g.dice.chance(50), g.dice.below(3));
    // Only sums of bytes cannot overflow before the saturating addition.
    let (input, capability) = if form == 0 && g.may(Feature::Int8) {
        (Ty::Vector(ScalarType::Uint(8), 4), Capability::DotProductInput4x8Bit)
    } else if form == 1 && !saturates {
        (g.choose_type(|ty| ty.is_integer() && ty.lanes() > 1), Capability::DotProductInputAll)
    } else {
        (U32, Capability::DotProductInput4x8BitPacked)
    };
    g.module.capability(capability);
    let result = U32.with_bits(input.bits().max(32) as u8).integer(signs[0]);
    let types = signs.map(|signed| if input == U32 { U32 } else { input.integer(signed) });
    let mut operands = vec![g.exact(types[0]).id, g.second(types[1], Fact::WIDE).id];
    if saturates {
        operands.push(g.second(result, Fact::WIDE).id);
    }
    // The one packed format is number 0.
    operands.extend((input == U32).then_some(0));
    let value = g.op(ops[usize::from(saturates)], result, &operands);
    g.offer(value);
}
