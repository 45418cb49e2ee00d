//! Short expressions over two values and a few notable constants. Operands, operations and
//! conditions recur in them, as they do in the patterns that peephole optimisers look for.

pub(crate) mod float;
pub(crate) mod integer;

use super::logic;
use crate::generator::Generator;
use crate::module::{BOOL, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, Word};

struct Expression {
    ty: Ty,
    /// The first value, and each result so far.
    terms: Vec<Value>,
    /// The second value, once one is wanted.
    other: Option<Value>,
    /// The constant that was used last.
    constant: Option<Value>,
    /// A result that the next step with two operands must take.
    twin: Option<Value>,
    conditions: Vec<Word>,
    notable: fn(&mut Generator, Ty) -> Value,
}

impl Expression {
    fn new(g: &mut Generator, ty: Ty, notable: fn(&mut Generator, Ty) -> Value) -> Self {
        let terms = vec![g.bounded(ty, Fact::INPUT)];
        Self { ty, terms, other: None, constant: None, twin: None, conditions: Vec::new(), notable }
    }

    /// Applies a few steps of one theme, each to the result of the one before.
    fn grow<S: Copy>(
        &mut self,
        g: &mut Generator,
        themes: &[&[S]],
        mut apply: impl FnMut(&mut Generator, &mut Self, S, Value) -> Value,
    ) -> Value {
        let (theme, mut value) = (g.dice.pick(themes), self.terms[0]);
        for _ in 0..g.dice.pick(&[1, 2, 2, 2, 3, 3, 4]) {
            let theme = if g.dice.chance(15) { g.dice.pick(themes) } else { theme };
            let step = g.dice.pick(theme);
            let result = apply(g, self, step, value);
            self.terms.push(result);
            // The same step on another operand gives two branches with a factor in common.
            value = if g.dice.chance(15) {
                let start = if g.dice.chance(50) { value } else { self.other(g) };
                let twin = apply(g, self, step, start);
                self.terms.push(twin);
                let join = g.dice.pick(theme);
                self.twin = Some(twin);
                apply(g, self, join, result)
            } else {
                result
            };
        }
        value
    }

    fn other(&mut self, g: &mut Generator) -> Value {
        *self.other.get_or_insert_with(|| g.bounded(self.ty, Fact::INPUT))
    }

    fn operand(&mut self, g: &mut Generator) -> Value {
        if let Some(twin) = self.twin.take() {
            return twin;
        }
        match g.dice.below(10) {
            0..3 => g.dice.pick(&self.terms),
            3..6 => self.other(g),
            _ => {
                let again = self.constant.filter(|_| g.dice.chance(35));
                *self.constant.insert(again.unwrap_or_else(|| (self.notable)(g, self.ty)))
            }
        }
    }

    /// `value` and another operand, in either order.
    fn pair(&mut self, g: &mut Generator, value: Value) -> [Value; 2] {
        let other = self.operand(g);
        if g.dice.chance(35) { [other, value] } else { [value, other] }
    }

    /// A comparison of `sides`, or an earlier one, perhaps negated or joined to a second.
    fn condition(&mut self, g: &mut Generator, sides: [Value; 2]) -> Word {
        let ty = self.ty.of(BOOL);
        let earlier = g.dice.among(self.conditions.iter().copied()).filter(|_| g.dice.chance(50));
        let mut condition = earlier.unwrap_or_else(|| self.compare(g, sides));
        self.conditions.push(condition);
        while g.dice.chance(35) && (ty == BOOL || g.takes(Feature::VectorLogic)) {
            use Op::{LogicalAnd, LogicalEqual, LogicalNotEqual, LogicalOr};
            let second = match g.dice.below(6) {
                0 | 1 => None,
                2 => Some(g.dice.pick(&self.conditions)),
                3 => Some(g.random_constant(ty, Fact::UNIT).id),
                4 => Some(self.compare(g, sides)),
                _ => {
                    let sides = self.pair(g, sides[0]);
                    Some(self.compare(g, sides))
                }
            };
            let op = g.dice.pick(&[
                LogicalAnd,
                LogicalAnd,
                LogicalOr,
                LogicalOr,
                LogicalEqual,
                LogicalNotEqual,
            ]);
            condition = match second {
                Some(second) => g.op(op, ty, &[condition, second]).id,
                None => g.op(Op::LogicalNot, ty, &[condition]).id,
            };
        }
        condition
    }

    fn compare(&self, g: &mut Generator, sides: [Value; 2]) -> Word {
        let op = logic::comparison_of(g, self.ty);
        let sides = sides.map(|side| g.bring_within(side, Fact::addend(self.ty)).id);
        g.op(op, self.ty.of(BOOL), &sides).id
    }

    /// Often a choice between the very values that were compared.
    fn select(&mut self, g: &mut Generator, value: Value) -> Value {
        let mut sides = self.pair(g, value);
        let condition = self.condition(g, sides);
        match g.dice.below(4) {
            0 => sides.reverse(),
            1 => sides = self.pair(g, value),
            2 => sides = [self.operand(g), self.operand(g)],
            _ => {}
        }
        g.op(Op::Select, self.ty, &[condition, sides[0].id, sides[1].id])
            .with(sides[0].fact.join(sides[1].fact))
    }

    /// Offers the result, or now and then a condition on it.
    fn finish(mut self, g: &mut Generator, value: Value) {
        if !g.dice.chance(25) {
            return g.offer(value);
        }
        let sides = self.pair(g, value);
        self.conditions.clear();
        let condition = self.condition(g, sides);
        g.offer(Value::new(condition, self.ty.of(BOOL)));
    }
}
