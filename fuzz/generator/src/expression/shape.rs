//! Growing a tree around a pair of operations.

use super::classes::Class;
use super::operations::{Domain, Family, Form, Slot, Sort};
use super::pair::{Beside, Pair};
use super::table::OPERATIONS;
use crate::generator::Generator;
use crate::script::Dice;
use spvhunt_case::FeatureSet;

/// Two equal nodes are written once, and so are one value.
#[derive(Clone)]
pub(super) enum Node {
    /// One of the few values of this sort and width.
    Variable(Sort, u32, u8),
    /// The seed of its lanes, and the class of the first. One seed gives one constant.
    Constant(Class, u16),
    /// These bits in every lane.
    Literal(u64),
    Apply(Form, Vec<Node>),
}

pub(super) struct Shaper {
    pub(super) dice: Dice,
    pub(super) features: FeatureSet,
    pub(super) is_vector: bool,
    family: Family,
    /// How many operations may still be added.
    spare: u32,
    /// If every integer variable is cut to a field, its size.
    field_bits: Option<u32>,
    field_seed: u64,
    /// The operands so far, with their sort and width, for others to repeat.
    earlier: Vec<(Slot, u32, Node)>,
}

impl Shaper {
    pub(super) fn new(g: &mut Generator, lanes: u32, family: Family) -> Self {
        let mut dice = g.dice.fork();
        let spare = dice.pick(&[0, 0, 0, 1, 1, 1, 1, 2, 2, 4]);
        let field_bits =
            dice.chance(15).then(|| dice.pick(&[1, 7, 8, 8, 16, 16, 23, 24, 24, 25, 32]));
        let (features, is_vector) = (g.features(), lanes > 1);
        let field_seed = dice.bits();
        Self {
            dice,
            features,
            is_vector,
            family,
            spare,
            field_bits,
            field_seed,
            earlier: Vec::new(),
        }
    }

    pub(super) fn around(mut self, pair: Pair) -> Node {
        let layout = self.dice.among(pair.layouts(self.features)).expect("the pair is possible");
        let is_plain = pair.class == Class::Plain;
        let mut inside = self.operands(layout.inner, None, is_plain);
        if let Beside::Inner(at) = layout.beside {
            inside[at] = match self.dice.among(layout.twins()) {
                Some(Beside::Inner(twin)) if pair.class == Class::Repeated => {
                    inside[twin] = self.variable(layout.inner, twin);
                    inside[twin].clone()
                }
                _ => self.constant_among(&mut inside, layout.inner, at, pair.class),
            };
        }
        self.earlier.clear();
        self.remember(layout.inner, &inside);
        let inner = Node::Apply(layout.inner, inside.clone());
        let mut outside = self.operands(layout.outer, Some((layout.link, inner)), is_plain);
        if let Beside::Outer(at) = layout.beside {
            outside[at] =
                match self.dice.among(layout.twins()).filter(|_| pair.class == Class::Repeated) {
                    Some(Beside::Inner(twin)) => inside[twin].clone(),
                    Some(Beside::Outer(twin)) => outside[twin].clone(),
                    _ => self.constant_among(&mut outside, layout.outer, at, pair.class),
                };
        }
        self.remember(layout.outer, &outside);
        self.wrap(Node::Apply(layout.outer, outside))
    }

    /// Spends what is left on operations that take the tree as an operand.
    pub(super) fn wrap(&mut self, mut node: Node) -> Node {
        while self.spare > 0
            && let Node::Apply(root, _) = node
        {
            self.spare -= 1;
            let links = |form: Form| {
                let slots = form.operation.slots.iter().enumerate();
                slots.filter(move |&(_, &slot)| {
                    (slot.sort, form.slot_bits(slot)) == (root.operation.result, root.result_bits)
                        && matches!(slot.domain, Domain::Any | Domain::Natural | Domain::Fitting)
                })
            };
            let Some(form) = self.form(|form| links(form).next().is_some()) else { break };
            let (link, _) = self.dice.among(links(form)).expect("the form has such a slot");
            node = Node::Apply(form, self.operands(form, Some((link, node)), false));
        }
        node
    }

    /// Mostly one of the tree's family.
    fn form(&mut self, accepts: impl Fn(Form) -> bool) -> Option<Form> {
        let family = if self.dice.chance(85) { self.family } else { Family::ALL };
        (0..200).find_map(|_| {
            let operation = &OPERATIONS[self.dice.index(OPERATIONS.len())];
            operation.family.meets(family).then_some(())?;
            self.dice
                .among(operation.forms(self.is_vector, self.features).filter(|&form| accepts(form)))
        })
    }

    /// At least one is not a constant. `plain` ones are all different, and none is.
    fn operands(&mut self, form: Form, link: Option<(usize, Node)>, plain: bool) -> Vec<Node> {
        let slots = form.operation.slots;
        let unknown = link.as_ref().map_or(0, |link| link.0);
        let mut operands = Vec::new();
        for (at, &slot) in slots.iter().enumerate() {
            let bits = form.slot_bits(slot);
            let number = at as u8 + if link.is_some() { 3 } else { 0 };
            let node = match &link {
                Some((link, node)) if *link == at => node.clone(),
                _ if slot.domain == Domain::Field => {
                    self.field_bound(operands.last(), slots[at - 1])
                }
                _ if plain => self.leaf(slot, bits, number),
                Some((_, Node::Apply(inner, inside)))
                    if (slot.sort, bits) == (inner.operation.result, inner.result_bits)
                        && self.spare > 0
                        && self.dice.chance(50) =>
                {
                    self.sibling(*inner, inside)
                }
                _ => self.operand(slot, bits, at != unknown),
            };
            self.earlier.push((slot, bits, node.clone()));
            operands.push(node);
        }
        operands
    }

    fn operand(&mut self, slot: Slot, bits: u32, may_be_constant: bool) -> Node {
        let constant_percent = if slot.domain == Domain::Any { 40 } else { 60 };
        if may_be_constant && self.dice.chance(constant_percent) {
            let earlier = self.earlier.iter().filter(|(other, width, node)| {
                (other.sort, *width) == (slot.sort, bits)
                    && matches!(node, Node::Constant(class, _) if class.suits(slot, bits, self.features))
            });
            let again = self.dice.among(earlier).map(|(.., node)| node.clone());
            let suitable =
                Class::ALL.into_iter().filter(|class| class.suits(slot, bits, self.features));
            let new = self
                .dice
                .among(suitable)
                .map(|class| Node::Constant(class, self.dice.bits() as u16));
            if let Some(node) = again.filter(|_| self.dice.chance(50)).or(new) {
                return node;
            }
        }
        let gives = |form: Form| (form.operation.result, form.result_bits) == (slot.sort, bits);
        // A Boolean variable would be a comparison of other values than the tree's.
        let is_free = slot.sort == Sort::Bool && self.earlier.len() < 12 && self.dice.chance(60);
        if (is_free || self.spare > 0 && self.dice.chance(25))
            && let Some(form) = self.form(gives)
        {
            self.spare = self.spare.saturating_sub(u32::from(!is_free));
            return Node::Apply(form, self.operands(form, None, false));
        }
        let number = self.dice.pick(&[0, 0, 0, 1, 1, 2]);
        self.leaf(slot, bits, number)
    }

    /// The same operation as `inside`'s, or the same operands, but seldom both.
    fn sibling(&mut self, form: Form, inside: &[Node]) -> Node {
        self.spare -= 1;
        let is_alike = |other: Form| {
            let kinds =
                |form: Form| form.operation.slots.iter().map(|slot| (slot.sort, slot.domain));
            (other.operation.result, other.result_bits, other.operand_bits)
                == (form.operation.result, form.result_bits, form.operand_bits)
                && kinds(other).eq(kinds(form))
        };
        let other = if self.dice.chance(50) { None } else { self.form(is_alike) };
        let (mut operands, slots) = (inside.to_vec(), form.operation.slots);
        let at = self.dice.index(slots.len());
        if (other.is_none() || self.dice.chance(40)) && slots[at].domain != Domain::Field {
            operands[at] = match operands[at] {
                Node::Constant(..) => self.operand(slots[at], form.slot_bits(slots[at]), true),
                _ => self.leaf(slots[at], form.slot_bits(slots[at]), 3),
            };
        }
        Node::Apply(other.unwrap_or(form), operands)
    }

    fn leaf(&mut self, slot: Slot, bits: u32, number: u8) -> Node {
        let is_data = slot.sort == Sort::Int
            && slot.domain != Domain::Amount
            && slot.domain != Domain::Exponent;
        match self.field_bits.filter(|&size| is_data && size < bits) {
            // Dice of its own make a variable the same field wherever it recurs.
            Some(size) => {
                self.field(&mut Dice::new(self.field_seed, &[number]), bits, number, size)
            }
            None => Node::Variable(slot.sort, bits, number),
        }
    }

    fn variable(&mut self, form: Form, at: usize) -> Node {
        let slot = form.operation.slots[at];
        self.leaf(slot, form.slot_bits(slot), 0)
    }

    /// The constant for operand `at`, of which some other operand must stay unknown.
    fn constant_among(
        &mut self,
        operands: &mut [Node],
        form: Form,
        at: usize,
        class: Class,
    ) -> Node {
        let is_known = |node: &Node| matches!(node, Node::Constant(..) | Node::Literal(_));
        if operands.iter().enumerate().all(|(other, node)| other == at || is_known(node)) {
            let other = usize::from(at == 0);
            operands[other] = self.variable(form, other);
        }
        // The same constant twice is what lets two operations cancel.
        let slot = form.operation.slots[at];
        let same = self.earlier.iter().find(|(other, bits, node)| {
            (other.sort, *bits) == (slot.sort, form.slot_bits(slot))
                && matches!(node, Node::Constant(own, _) if *own == class)
        });
        same.map_or_else(
            || Node::Constant(class, self.dice.bits() as u16),
            |(.., node)| node.clone(),
        )
    }

    /// An offset, or a count that fits after it.
    fn field_bound(&mut self, before: Option<&Node>, slot_before: Slot) -> Node {
        let any = u64::from(self.dice.below(33));
        match before.filter(|_| slot_before.domain == Domain::Field) {
            Some(&Node::Literal(offset)) => {
                Node::Literal(self.dice.pick(&[0, 1, 8, 16, 24, 32, any]).min(32 - offset))
            }
            _ => Node::Literal(self.dice.pick(&[0, 0, 8, 16, 24, 31, any])),
        }
    }

    fn remember(&mut self, form: Form, operands: &[Node]) {
        let slots = form.operation.slots.iter().zip(operands);
        self.earlier.extend(slots.map(|(&slot, node)| (slot, form.slot_bits(slot), node.clone())));
    }
}

impl Node {
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Variable(a, b, c), Self::Variable(d, e, f)) => (a, b, c) == (d, e, f),
            (Self::Constant(a, b), Self::Constant(c, d)) => (a, b) == (c, d),
            (Self::Literal(a), Self::Literal(b)) => a == b,
            (Self::Apply(a, left), Self::Apply(b, right)) => {
                std::ptr::eq(a.operation, b.operation)
                    && (a.result_bits, a.operand_bits) == (b.result_bits, b.operand_bits)
                    && left.iter().zip(right).all(|(left, right)| left.is(right))
            }
            _ => false,
        }
    }
}
