//! Integer quotients and remainders.

use crate::generator::Generator;
use crate::module::{Scalars, Ty, all_ones};
use crate::values::{Fact, Value};
use spvhunt_spirv::spirv::Op;

pub(crate) fn divide(g: &mut Generator) {
    let op = g.dice.pick(&[
        Op::UDiv,
        Op::UDiv,
        Op::UMod,
        Op::UMod,
        Op::SDiv,
        Op::SDiv,
        Op::SRem,
        Op::SMod,
    ]);
    let signed = !matches!(op, Op::UDiv | Op::UMod);
    let ty = g.choose_type(Ty::is_integer);
    let ty = if signed { g.signed_for(ty, true) } else { ty.integer(false) };
    // Vulkan leaves the remainder of a negative number undefined.
    let dividend = if matches!(op, Op::SRem | Op::SMod) {
        g.narrow(ty, ty.bits() - 1)
    } else if g.dice.chance(25) {
        let (value, bits) = (g.exact(ty), g.edge_integer(ty.bits()));
        let known = g.dice.pick(&[Op::BitwiseOr, Op::BitwiseAnd]);
        g.with_constant(known, value, bits)
    } else {
        g.exact(ty)
    };
    let divisor = g.divisor(ty, signed, op == Op::SDiv);
    let value = g.op(op, ty, &[dividend.id, divisor.id]);
    g.offer(value);
}

/// A signed division or remainder whose divisor is negative, and often -1. The dividend is never
/// the least integer, whose quotient would overflow.
fn by_negative(g: &mut Generator, op: Op) -> Value {
    let ty = g.choose_type(Ty::is_integer);
    let ty = g.signed_for(ty, true);
    let (ones, sign) = (all_ones(ty.bits()), 1 << (ty.bits() - 1));
    let numbers = |g: &mut Generator, fix: &dyn Fn(u64) -> u64| -> Scalars {
        g.random_scalars(ty, Fact::UNIT).into_iter().map(fix).collect()
    };
    let dividend = if g.dice.chance(60) {
        let (value, bit) = (g.exact(ty), g.data.below(ty.bits() - 1));
        g.with_constant(Op::BitwiseOr, value, 1 << bit)
    } else {
        let lanes = numbers(g, &|bits| if bits == sign { sign + 1 } else { bits });
        if g.dice.chance(30) { g.constant(ty, &lanes) } else { g.buffered(ty, &lanes) }
    };
    let lanes = numbers(g, &|bits| if bits % 2 == 0 { ones } else { bits | sign });
    let divisor = match g.dice.below(4) {
        0 => g.constant(ty, &[ones; 4][..ty.lanes() as usize]),
        1 => g.constant(ty, &lanes),
        2 => g.buffered(ty, &lanes),
        _ => {
            let (value, set) = (g.exact(ty), g.data.pick(&[sign, ones - 1, ones - 7]));
            g.with_constant(Op::BitwiseOr, value, set)
        }
    };
    g.op(op, ty, &[dividend.id, divisor.id])
}

pub(crate) fn divide_by_negative(g: &mut Generator) {
    let value = by_negative(g, Op::SDiv);
    g.offer(value);
}

/// Vulkan leaves the result undefined, so it goes straight to a buffer. It must compile and run all
/// the same.
pub(crate) fn negative_remainder(g: &mut Generator) {
    let op = g.dice.pick(&[Op::SRem, Op::SMod]);
    let value = by_negative(g, op);
    g.store_result(value);
}
