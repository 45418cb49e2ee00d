//! The variables and constants of a tree.

use super::classes::{self, Class};
use super::operations::{Domain, Sign, Slot, Sort};
use super::shape::Node;
use super::term::Term;
use crate::generator::Generator;
use crate::module::{Scalars, Ty, all_ones};
use crate::script::Dice;
use crate::values::Fact;

/// What the place of a variable in its tree asks of its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wish {
    Nothing,
    /// Its numbers should be known, so that an operation above it needs no guard.
    Known,
    /// And a float should fill the range of an integer that has this many bits for its size.
    Fills(u32),
    /// And they should be small and positive.
    Small,
}

impl Wish {
    /// The most that any place of `variable` within `node` asks.
    pub(super) fn of(variable: &Node, node: &Node, above: Self) -> Self {
        let Node::Apply(form, operands) = node else {
            return if node.is(variable) { above } else { Self::Nothing };
        };
        let wishes = form.operation.slots.iter().zip(operands).map(|(slot, operand)| {
            let (from, to) = (form.slot_bits(*slot), form.result_bits);
            let own = match (slot.sort, slot.domain) {
                (Sort::Int, Domain::Any) if form.operation.result == Sort::Float && to == 16 => {
                    Self::Small
                }
                (Sort::Int, Domain::Any) if form.operation.result == Sort::Float => Self::Known,
                (_, Domain::Any | Domain::Field) => Self::Nothing,
                (_, Domain::Fitting) => {
                    let size = to - u32::from(form.operation.sign == Sign::Signed);
                    Self::Fills(if from == 16 { size.min(16) } else { size })
                }
                (_, Domain::UpperBound) => Self::Known,
                (Sort::Int, Domain::NonZero | Domain::SignedDivisor) => Self::Known,
                _ => Self::Small,
            };
            Self::of(variable, operand, own.max(above))
        });
        wishes.max().unwrap_or(Self::Nothing)
    }
}

impl Generator {
    /// A value from the pool, one that differs between invocations, or a uniform one. Where floats
    /// may be `wild` they come from the whole range.
    pub(super) fn tree_variable(&mut self, ty: Ty, wish: Wish, wild: bool) -> Term {
        let is_wild = wild && ty.is_float() && wish == Wish::Nothing && self.dice.chance(70);
        let is_known = wish > Wish::Nothing && self.dice.chance(85) || is_wild;
        if ty.is_bool() || !is_known && self.dice.chance(45) {
            return Term::exact(self.bounded(ty, Fact::addend(ty)));
        } else if !is_known && self.dice.chance(50) {
            let value = self.input(ty, Fact::INPUT);
            return Term::exact(self.share(value));
        }
        let mut lanes = self.random_scalars(ty, if is_wild { Fact::WIDE } else { Fact::INPUT });
        for lane in &mut lanes {
            if wish == Wish::Small {
                let step = if ty.is_float() { 0.5 } else { 1.0 };
                *lane = ty.scalar().encode(f64::from(1 + self.data.below(5)) * step);
            } else if let Wish::Fills(bits) = wish {
                let size = 2f64.powi(bits as i32) * f64::from(self.data.between(0..=740)) / 1024.0;
                let is_small = self.data.chance(50);
                *lane = match ty.is_float() {
                    true if is_small => *lane,
                    true => ty.scalar().encode(size),
                    false if is_small => self.data.below(64).into(),
                    false => {
                        (self.data.bits() & all_ones(bits.min(ty.bits()) - 1)) >> self.data.below(3)
                    }
                };
            } else if is_wild && self.preserves_specials(ty.bits()) && self.data.chance(60) {
                *lane = ty.scalar().encode(classes::special(&mut self.data, ty.scalar()));
            } else if wish == Wish::Known && ty.is_integer() && self.data.chance(50) {
                // Too long for a float, and still far from overflow.
                *lane = (self.data.bits() & all_ones(ty.bits() - 2)) >> self.data.below(4) | 1;
            }
        }
        Term::given(self.buffered(ty, &lanes), &lanes)
    }

    /// Its other lanes mostly repeat the first. One seed gives one constant, of any signedness.
    pub(super) fn tree_constant(&mut self, ty: Ty, slot: Slot, class: Class, seed: u64) -> Term {
        let mut dice = Dice::new(seed, &[class as u8]);
        // A constant that is repeated from another slot may need a guard in this one.
        let domain =
            if class.suits(slot, ty.bits(), self.features()) { slot.domain } else { Domain::Any };
        let first = class.draw(&mut dice, ty.scalar(), domain);
        let is_splat = dice.chance(65);
        let lane = |lane| {
            let suitable =
                Class::ALL.into_iter().filter(|it| it.suits(slot, ty.bits(), self.features()));
            let other = dice.among(suitable).filter(|_| lane > 0 && !is_splat);
            other.map_or(first, |class| class.draw(&mut dice, ty.scalar(), slot.domain))
        };
        let lanes: Scalars = (0..ty.lanes()).map(lane).collect();
        self.given_constant(ty, &lanes)
    }

    pub(super) fn given_constant(&mut self, ty: Ty, lanes: &[u64]) -> Term {
        Term::given(self.constant(ty, lanes), lanes)
    }
}
