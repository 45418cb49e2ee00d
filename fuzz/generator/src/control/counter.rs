//! The counter that ends a loop.

use crate::generator::Generator;
use crate::module::{BOOL, I32, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_spirv::spirv::{Op, Word};

pub(super) const MAX_TRIPS: u32 = 4;

/// Runs from `start` to `end` in steps of one.
pub(super) struct Counter {
    ty: Ty,
    pub(super) start: Value,
    end: Word,
    pub(super) counts_up: bool,
    /// A bound on the greater of `start` and `end`.
    pub(super) most: u32,
}

impl Counter {
    pub(super) fn choose(g: &mut Generator) -> Self {
        let ty =
            if g.dice.chance(80) { g.dice.pick(&[U32, I32]) } else { g.new_type(Ty::is_integer) };
        let ty = ty.with_lanes(1);
        let mut most = MAX_TRIPS;
        let trips = if g.dice.chance(55) {
            most = 1 + g.dice.below(MAX_TRIPS);
            g.constant(ty, &[most.into()])
        } else if g.dice.chance(40) {
            let trips = 1 + g.data.below(MAX_TRIPS);
            g.buffered(ty, &[trips.into()])
        } else if g.may_diverge() && g.dice.chance(50) {
            let own = g.input(ty, Fact::INPUT);
            let below = g.with_constant(Op::BitwiseAnd, own, (MAX_TRIPS - 1).into());
            g.with_constant(Op::IAdd, below, 1)
        } else {
            let below = g.computed_below(ty, MAX_TRIPS);
            g.with_constant(Op::BitwiseOr, below, 1)
        };
        let zero = g.constant(ty, &[0]);
        let counts_up = g.dice.chance(75);
        let (start, end) = if counts_up { (zero, trips.id) } else { (trips, zero.id) };
        Self { ty, start, end, counts_up, most }
    }

    /// Whether the loop goes on, or if `inverted` whether it ends.
    pub(super) fn test(&self, g: &mut Generator, value: Word, inverted: bool) -> Word {
        let ops = match (self.ty.is_signed(), self.counts_up) {
            _ if g.dice.chance(20) => [Op::INotEqual, Op::IEqual],
            (true, true) => [Op::SLessThan, Op::SGreaterThanEqual],
            (true, false) => [Op::SGreaterThan, Op::SLessThanEqual],
            (false, true) => [Op::ULessThan, Op::UGreaterThanEqual],
            (false, false) => [Op::UGreaterThan, Op::ULessThanEqual],
        };
        g.op(ops[usize::from(inverted)], BOOL, &[value, self.end]).id
    }
}
