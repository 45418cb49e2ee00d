//! Values that come from outside the shader, so that no compiler can fold them.

use super::{Fact, Value};
use crate::generator::Generator;
use crate::module::{Scalars, Ty};

impl Generator {
    /// A number, or a matrix, that no compiler can foresee.
    pub(crate) fn input(&mut self, ty: Ty, limit: Fact) -> Value {
        let is_wide = limit == Fact::WIDE && self.storable()(ty.scalar()) && self.dice.chance(30);
        let fact = if is_wide { Fact::WIDE } else { limit.meet(Fact::INPUT) };
        if self.dice.chance(60) && self.can_add_attribute(ty) {
            return self.read_new_attribute(ty, fact);
        }
        if self.dice.chance(50)
            && self.may_diverge()
            && ty.is_vector()
            && self.storable()(ty.scalar())
        {
            return self.divergent_input(ty, fact);
        }
        let scalars = self.random_scalars(ty, fact);
        self.buffered(ty, &scalars).with(fact)
    }

    /// A value of its own for each invocation, so that they take different paths.
    fn divergent_input(&mut self, ty: Ty, fact: Fact) -> Value {
        let array = self.array(ty, self.entry.invocations);
        let scalars = self.random_scalars(array, fact);
        let own = self.divergent_input_variable(array, &scalars).at(self.invocation_index().id, ty);
        self.load(&own).with(fact)
    }

    /// Loads these scalars, by way of 32 bits if no buffer can hold their type.
    pub(crate) fn buffered(&mut self, ty: Ty, scalars: &[u64]) -> Value {
        if self.storable()(ty.scalar()) {
            let variable = self.input_variable(ty, scalars);
            return self.load(&variable);
        }
        if !ty.is_vector() {
            return self.constant(ty, scalars);
        }
        let wide = ty.with_bits(32);
        let widen = |&bits: &u64| wide.scalar().encode(ty.scalar().decode(bits));
        let loaded = self.buffered(wide, &scalars.iter().map(widen).collect::<Scalars>());
        if ty.is_float() {
            self.convert_float(loaded, ty)
        } else {
            self.convert_integer(loaded, ty)
        }
    }
}
