//! What expression coverage counts: one operation feeding another, and what stands beside them.

use super::classes::Class;
use super::operations::{Domain, Form, Rule, Slot, WIDTHS};
use super::table::OPERATIONS;
use crate::script::Dice;
use spvhunt_case::FeatureSet;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    /// Indices into the table of operations.
    pub(super) outer: usize,
    pub(super) inner: usize,
    pub(super) class: Class,
    /// Of the value that passes between them.
    pub(super) bits: u32,
    pub(super) is_vector: bool,
}

/// One way of writing a pair.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) outer: Form,
    pub(super) inner: Form,
    /// The outer operand that the inner operation gives.
    pub(super) link: usize,
    pub(super) beside: Beside,
}

/// The operand that is the constant, or that repeats another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Beside {
    Nothing,
    Outer(usize),
    Inner(usize),
}

impl Pair {
    pub(super) fn count() -> usize {
        OPERATIONS.len().pow(2) * Class::ALL.len() * WIDTHS.len() * 2
    }

    pub(super) fn number(self) -> usize {
        let operations = self.outer * OPERATIONS.len() + self.inner;
        let width = self.bits.ilog2() as usize - 3;
        ((operations * Class::ALL.len() + self.class as usize) * WIDTHS.len() + width) * 2
            + usize::from(self.is_vector)
    }

    /// These operations with nothing beside them, at each width and shape, possible or not.
    pub(super) fn plain(outer: usize, inner: usize) -> impl Iterator<Item = Self> {
        WIDTHS.into_iter().flat_map(move |bits| {
            [false, true].map(|is_vector| Self {
                outer,
                inner,
                class: Class::Plain,
                bits,
                is_vector,
            })
        })
    }

    /// Scalars, 32 bits and repeated operands are what most rules are written for.
    pub(super) fn draw(dice: &mut Dice, outer: usize, inner: usize) -> Self {
        let class = if dice.chance(15) { Class::Repeated } else { dice.pick(&Class::ALL) };
        let bits = dice.pick(&[8, 16, 32, 32, 64]);
        Self { outer, inner, class, bits, is_vector: dice.chance(40) }
    }

    pub(super) fn is_possible(self, features: FeatureSet) -> bool {
        self.layouts(features).next().is_some()
    }

    pub(super) fn layouts(self, features: FeatureSet) -> impl Iterator<Item = Layout> {
        let (outer, inner) = (&OPERATIONS[self.outer], &OPERATIONS[self.inner]);
        let links = outer.slots.iter().enumerate().filter(move |(_, slot)| {
            slot.sort == inner.result
                && slot.domain != Domain::Field
                && !(slot.must_be_sure() && matches!(inner.rule, Rule::Loose))
        });
        links.flat_map(move |(link, &slot)| {
            let outers = outer.forms(self.is_vector, features);
            outers.filter(move |outer| outer.slot_bits(slot) == self.bits).flat_map(move |outer| {
                let inners = inner.forms(self.is_vector, features);
                let inners = inners.filter(move |inner| inner.result_bits == self.bits);
                inners.flat_map(move |inner| {
                    let layout = Layout { outer, inner, link, beside: Beside::Nothing };
                    let outside = (0..outer.operation.slots.len()).map(Beside::Outer);
                    let inside = (0..inner.operation.slots.len()).map(Beside::Inner);
                    let places = outside.chain(inside).chain([Beside::Nothing]);
                    let layouts = places.map(move |beside| Layout { beside, ..layout });
                    layouts.filter(move |layout| layout.holds(self.class, features))
                })
            })
        })
    }
}

impl Layout {
    fn holds(&self, class: Class, features: FeatureSet) -> bool {
        let (form, at) = match self.beside {
            Beside::Nothing => return class == Class::Plain,
            Beside::Outer(at) if at != self.link => (self.outer, at),
            // An operation on constants alone would be folded before any rule saw it.
            Beside::Inner(at) if self.inner.free_slots().count() > 1 => (self.inner, at),
            _ => return false,
        };
        let slot = form.operation.slots[at];
        match class {
            Class::Repeated => self.twins().next().is_some(),
            _ => class.suits(slot, form.slot_bits(slot), features),
        }
    }

    /// The operands that the one `beside` the pair can repeat.
    pub(super) fn twins(&self) -> impl Iterator<Item = Beside> {
        let outside =
            self.outer.free_slots().map(|(at, slot)| (Beside::Outer(at), slot, self.outer));
        let inside =
            self.inner.free_slots().map(|(at, slot)| (Beside::Inner(at), slot, self.inner));
        let typed =
            outside.chain(inside).map(|(at, slot, form)| (at, (slot.sort, form.slot_bits(slot))));
        let own = typed.clone().find(|(at, _)| *at == self.beside).map(|(_, ty)| ty);
        let is_inside = matches!(self.beside, Beside::Inner(_));
        typed
            .filter(move |&(at, ty)| {
                at != self.beside
                    && Some(ty) == own
                    && !(is_inside && matches!(at, Beside::Outer(_)))
            })
            .map(|(at, _)| at)
    }
}

impl Form {
    fn free_slots(self) -> impl Iterator<Item = (usize, Slot)> + Clone {
        self.operation
            .slots
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, slot)| slot.domain != Domain::Field)
    }
}
