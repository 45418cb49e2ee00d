//! Writing a tree. An operand gets a guard only if it is not known to be within its domain.

use super::classes::Class;
use super::leaves::Wish;
use super::operations::{Code, Domain, Form, Operation, Sign, Slot, Sort};
use super::shape::Node;
use super::term::{Certainty, Term, signed};
use crate::generator::Generator;
use crate::module::{Ty, all_ones};
use crate::values::Fact;
use spvhunt_case::{Feature, ScalarType, Stage};
use spvhunt_spirv::spirv::{Decoration, GlslStd450Op as Glsl, Op};

struct Emitter<'a> {
    g: &'a mut Generator,
    root: &'a Node,
    lanes: u32,
    /// Every float operation has NoContraction, so each result is known on the whole range.
    is_precise: bool,
    /// For the integers whose operations take either kind.
    is_signed: bool,
    /// Makes its constants differ with the statement's numbers.
    seed: u64,
    written: Vec<(&'a Node, Term)>,
}

pub(super) fn tree(g: &mut Generator, root: &Node, lanes: u32) {
    let percent = if g.float_modes.is_empty() { 35 } else { 75 };
    let is_precise = g.dice.chance(percent) && g.may(Feature::NoContraction);
    let (is_signed, seed) = (g.dice.chance(50), g.data.bits());
    let mut emitter = Emitter { g, root, lanes, is_precise, is_signed, seed, written: Vec::new() };
    let Node::Apply(form, operands) = root else { unreachable!("a tree has an operation") };
    let result = emitter.apply(*form, operands, is_signed);
    // A second use of an inner result is what many rules must check for.
    let inner = emitter.written.iter().find(|(node, _)| matches!(node, Node::Apply(..)));
    let inner = inner.map(|&(_, term)| term).filter(|_| g.dice.chance(8));
    inner.into_iter().chain([result]).for_each(|term| deliver(g, term));
}

/// Only what every implementation agrees on, or a float within a bound, may join the pool.
fn deliver(g: &mut Generator, Term { value, certainty, .. }: Term) {
    let is_short = !value.ty.is_float() || value.fact.within(Fact::addend(value.ty));
    // Many results lose bits on their way through the pool, so half go straight to a buffer.
    if certainty == Certainty::Exact && is_short && !(g.has_output_buffer() && g.dice.chance(50)) {
        g.offer(value);
    } else if g.has_output_buffer() {
        g.store_result(value);
    } else if certainty > Certainty::Loose {
        g.offer(value.with(Fact::rounded(value.fact.magnitude)));
    } else if g.can_sink() && g.entry.stage == Stage::Fragment {
        g.sink(value);
    }
}

impl<'a> Emitter<'a> {
    fn ty(&self, sort: Sort, bits: u32, is_signed: bool) -> Ty {
        let scalar = match sort {
            Sort::Bool => ScalarType::Bool,
            Sort::Float => ScalarType::Float(bits as u8),
            Sort::Int if is_signed => ScalarType::Sint(bits as u8),
            Sort::Int => ScalarType::Uint(bits as u8),
        };
        Ty::Vector(scalar, self.lanes)
    }

    fn operand(&mut self, node: &'a Node, slot: Slot, ty: Ty) -> Term {
        let written = self.written.iter().rfind(|(other, _)| other.is(node)).map(|&(_, term)| term);
        let term = match (node, written) {
            (&Node::Constant(class, seed), _) => {
                return self.g.tree_constant(ty, slot, class, self.seed ^ u64::from(seed));
            }
            (&Node::Literal(bits), _) => {
                let ty = if slot.domain == Domain::Field { ty.with_lanes(1) } else { ty };
                let lanes = &[bits & all_ones(ty.bits()); 4][..ty.lanes() as usize];
                return match slot.domain == Domain::Field && self.g.dice.chance(20) {
                    true => Term::given(self.g.buffered(ty, lanes), lanes),
                    false => self.g.given_constant(ty, lanes),
                };
            }
            (_, Some(term)) => term,
            (Node::Apply(form, operands), None) => self.apply(*form, operands, ty.is_signed()),
            (Node::Variable(..), None) => {
                let wild = self.is_precise || self.g.preserves_specials(ty.bits());
                self.g.tree_variable(ty, Wish::of(node, self.root, Wish::Nothing), wild)
            }
        };
        let value = if term.value.ty == ty {
            term.value
        } else {
            self.g.op(Op::Bitcast, ty, &[term.value.id])
        };
        self.written.push((node, Term { value, ..term }));
        Term { value, ..term }
    }

    /// `prefers_signed` is the kind of integer that the result is wanted as.
    fn apply(&mut self, form: Form, nodes: &'a [Node], prefers_signed: bool) -> Term {
        let operation = form.operation;
        form.needs(self.lanes > 1).for_each(|feature| self.g.uses(feature));
        let preferred = if operation.result == Sort::Int { prefers_signed } else { self.is_signed };
        let is_signed = match operation.sign {
            Sign::Either => preferred,
            Sign::OnlyUnsigned => false,
            sign if (sign == Sign::Signed) == preferred => preferred,
            _ => preferred == self.g.opts(Feature::MixedSignedness, 40),
        };
        let ty = self.ty(operation.result, form.result_bits, is_signed);
        let mut operands: Vec<Term> = Vec::new();
        for (node, &slot) in nodes.iter().zip(operation.slots) {
            let term =
                self.operand(node, slot, self.ty(slot.sort, form.slot_bits(slot), is_signed));
            let term = match slot.domain {
                Domain::UpperBound => self.at_least(term, operands[1], form),
                Domain::Fitting => self.fitting(term, form),
                _ if slot.sort == Sort::Int => self.within(term, slot),
                _ => term,
            };
            operands.push(term);
        }
        let ids: Vec<_> = operands.iter().map(|term| term.value.id).collect();
        let value = match operation.code {
            Code::Core(op) => self.g.op(op, ty, &ids),
            Code::Glsl(op) => self.g.glsl(op, ty, &ids),
            Code::Upper(op) => {
                let both = self.g.structure(&[ty, ty], false);
                let both = self.g.op(op, both, &ids);
                self.g.extract(both, 1)
            }
        };
        let only_moves = matches!(operation.code, Code::Core(Op::Select | Op::Bitcast));
        let computes_floats =
            ty.is_float() || ty.is_integer() && operation.operand_sort() == Sort::Float;
        if self.is_precise && computes_floats && !only_moves {
            self.g.uses(Feature::NoContraction);
            self.g.module.decorate(value.id, Decoration::NoContraction, &[]);
        }
        Term::result(value, operation, &operands)
    }

    /// What is not sure to be safe is stored, and a constant takes its place.
    fn sure(&mut self, term: Term, slot: Slot) -> Term {
        if term.certainty > Certainty::Loose {
            return term;
        }
        deliver(self.g, term);
        self.g.tree_constant(
            term.value.ty,
            Slot { domain: Domain::Positive, ..slot },
            Class::One,
            0,
        )
    }

    fn within(&mut self, term: Term, slot: Slot) -> Term {
        let term = if slot.must_be_sure() { self.sure(term, slot) } else { term };
        let (ty, width) = (term.value.ty, term.value.ty.bits());
        let holds = |&bits: &u64| match slot.domain {
            Domain::NonZero => bits != 0,
            Domain::SignedDivisor => bits != 0 && bits != all_ones(width),
            Domain::Natural => signed(bits, width) >= 0,
            Domain::Positive => signed(bits, width) > 0,
            Domain::Amount => bits < width.into(),
            _ => signed(bits, width).abs() <= 8,
        };
        let greatest = all_ones(width) >> 1;
        let (kept, set) = match slot.domain {
            Domain::Any | Domain::Field => return term,
            _ if term.known().is_some_and(|lanes| lanes.iter().all(holds)) => return term,
            Domain::NonZero => (None, Some(1 << self.g.data.below(width))),
            Domain::SignedDivisor => (Some(!1), Some(2)),
            Domain::Natural => (Some(greatest), None),
            Domain::Positive => (Some(greatest), Some(1)),
            _ => (
                Some(u64::from(width.min(if slot.domain == Domain::Amount { 64 } else { 8 }) - 1)),
                None,
            ),
        };
        let steps = [(Op::BitwiseAnd, kept), (Op::BitwiseOr, set)].into_iter();
        let value = steps.fold(term.value, |value, (op, bits)| {
            bits.map_or(value, |bits| self.g.with_constant(op, value, bits & all_ones(ty.bits())))
        });
        Term { value, lanes: None, ..term }
    }

    fn at_least(&mut self, high: Term, low: Term, form: Form) -> Term {
        let (ty, is_signed) = (high.value.ty, form.operation.sign == Sign::Signed);
        // A bound that may have rounded cannot be shown to lie below the other.
        let is_sure = !ty.is_float() || low.certainty == Certainty::Exact;
        let high = if is_sure { high } else { Term { certainty: Certainty::Loose, ..high } };
        let is_ordered = |(&low, &high): (&u64, &u64)| match ty.is_float() {
            true => ty.scalar().decode(low) <= ty.scalar().decode(high),
            false if is_signed => signed(low, ty.bits()) <= signed(high, ty.bits()),
            false => low <= high,
        };
        if low
            .known()
            .zip(high.known())
            .is_some_and(|(low, high)| low.iter().zip(high).all(is_ordered))
        {
            return high;
        }
        let max = if ty.is_float() {
            Glsl::FMax
        } else if is_signed {
            Glsl::SMax
        } else {
            Glsl::UMax
        };
        let value = self.g.glsl(max, ty, &[low.value.id, high.value.id]);
        Term::result(value, Operation::with_code(Code::Glsl(max)), &[low, high])
    }

    /// A float that the integer result of `form` can hold.
    fn fitting(&mut self, term: Term, form: Form) -> Term {
        let mut term = self.sure(term, form.operation.slots[0]);
        let (ty, is_signed) = (term.value.ty, form.operation.sign == Sign::Signed);
        let room = 2f64.powi(form.result_bits as i32 - i32::from(is_signed)) * 0.75;
        let room = if ty.bits() == 16 { room.min(49152.0) } else { room };
        if term.value.fact.magnitude > room || !(is_signed || term.is_natural) {
            let [low, high] =
                [if is_signed { -room } else { 0.0 }, room].map(|end| self.g.splat_float(ty, end));
            let clamped = self.g.glsl(Glsl::FClamp, ty, &[term.value.id, low, high]);
            term.value = clamped.with(term.value.fact);
        }
        term
    }
}
