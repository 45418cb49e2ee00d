//! More live values than a GPU has registers, so that a compiler must move and spill them.

use crate::control::{loops, selection};
use crate::generator::Generator;
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::Op;

/// In 32-bit registers. GPUs have about 100 scalar ones, and 128 to 256 for each invocation.
const DEMANDS: [u32; 6] = [40, 110, 140, 210, 280, 340];
/// This bounds the length of the code where the values are narrow.
const LONGEST_CHAIN: u32 = 90;
/// In turn, so that no two steps can be reassociated or cancelled.
const STEPS: [Op; 2] = [Op::IAdd, Op::BitwiseXor];

/// The code is long, so it runs only once, and only once in a case.
pub(crate) fn can_crowd(g: &Generator) -> bool {
    g.function.repeats == 1 && g.function.call_depth == 0 && !g.has_used(Feature::RegisterPressure)
}

/// Holds chains of values across other code. Each value comes from the two before it, and they are
/// used last first, so no scheduler can shorten their lives.
pub(crate) fn crowd(g: &mut Generator) {
    let count = g.dice.pick(&[1, 2, 2, 3]);
    let registers = g.dice.pick(&DEMANDS) / count;
    let chains: Vec<_> = (0..count).map(|_| chain(g, registers)).collect();
    for &value in chains.iter().flatten() {
        if g.dice.chance(4) {
            g.share(value);
        }
    }
    if loops::can_loop(g) && g.opts(Feature::Loops, 35) {
        loops::counted_loop(g);
    } else if g.can_branch() && g.opts(Feature::Selections, 50) {
        selection::selection(g);
    }
    let statements = g.dice.pick(&[1, 2, 4]);
    g.statements(statements);
    for chain in chains {
        // Where this is a result of the code in between, the sum cannot move above that code.
        let mut sum = g.exact(chain[0].ty);
        for (value, op) in chain.iter().rev().zip(STEPS.into_iter().cycle()) {
            sum = g.op(op, sum.ty, &[sum.id, value.id]);
        }
        g.offer(sum);
    }
}

/// Integers of one type that fill about this many registers.
fn chain(g: &mut Generator, registers: u32) -> Vec<Value> {
    let lanes = g.dice.pick(&[1, 2, 3, 4, 4, 4]);
    let ty = g.new_type(|ty| ty.is_integer()).with_lanes(lanes);
    let length = (registers * 32 / (lanes * ty.bits())).min(LONGEST_CHAIN);
    let mut chain = vec![g.input(ty, Fact::WIDE), g.input(ty, Fact::WIDE)];
    for (at, op) in STEPS.into_iter().cycle().take(length as usize).enumerate() {
        chain.push(g.op(op, ty, &[chain[at].id, chain[at + 1].id]));
    }
    chain
}
