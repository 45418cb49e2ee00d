//! What is known of each value in a tree, on the case's own inputs.

use super::operations::{Code, Lane, Operation, Rule, Sign};
use crate::module::{Ty, all_ones};
use crate::values::{Fact, Value};
use spvhunt_case::ScalarType;
use spvhunt_spirv::spirv::Op;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// It may be anything, so it may only be stored.
    Loose,
    /// A float that may have rounded, within its fact.
    Bounded,
    Exact,
}

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) value: Value,
    pub(super) certainty: Certainty,
    /// Its bits, if they are the same in every invocation and follow from constants and inputs.
    pub(super) lanes: Option<[u64; 4]>,
    /// A float that is not negative.
    pub(super) is_natural: bool,
}

pub(super) fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// Whether every order of evaluation gives the same. Vulkan lets f64 be as coarse as f32.
fn is_exact_in(fact: Fact, ty: Ty) -> bool {
    let precision = if ty.bits() == 16 { 11 } else { 24 };
    fact.exact && fact.magnitude * 2f64.powi(fact.fraction as i32) <= 2f64.powi(precision)
}

impl Term {
    pub(super) fn exact(value: Value) -> Self {
        Self { value, certainty: Certainty::Exact, lanes: None, is_natural: false }
    }

    /// A constant or an input with these lanes. Only a short float is exact in what follows.
    pub(super) fn given(value: Value, bits: &[u64]) -> Self {
        let lanes = Some(std::array::from_fn(|lane| bits[lane % bits.len()]));
        let term = Self { lanes, ..Self::exact(value) };
        if !value.ty.is_float() {
            return term;
        }
        let numbers = || bits.iter().map(|&bits| value.ty.scalar().decode(bits));
        let largest = if value.ty.bits() == 16 { 6e4 } else { 1e30 };
        let is_ordinary = |x: f64| x.to_bits() == 0 || (1.0 / 1024.0..largest).contains(&x.abs());
        if !numbers().all(is_ordinary) {
            return Self { value: value.with(Fact::ANY), certainty: Certainty::Loose, ..term };
        }
        let fraction = |x: f64| (0..64).find(|&bits| (x * 2f64.powi(bits)).fract() == 0.0);
        let own = |x: f64| Fact::dyadic(x.abs().ceil(), fraction(x).unwrap_or(64) as u32);
        let fact = numbers().map(own).fold(Fact::UNIT, Fact::join);
        let (fact, certainty) = match is_exact_in(fact, value.ty) {
            true => (fact, Certainty::Exact),
            false => (Fact { exact: false, ..fact }, Certainty::Bounded),
        };
        Self { value: value.with(fact), certainty, is_natural: numbers().all(|x| x >= 0.0), ..term }
    }

    pub(super) fn known(&self) -> Option<&[u64]> {
        Some(&self.lanes.as_ref()?[..self.value.ty.lanes() as usize])
    }

    /// `value` is the result of `operation` on `operands`, which are within their domains.
    pub(super) fn result(value: Value, operation: &Operation, operands: &[Self]) -> Self {
        let certainty = operands.iter().map(|term| term.certainty).min().expect("an operand");
        let floats = || operands.iter().filter(|term| term.value.ty.is_float());
        let fact = |at: usize| operands[at].value.fact;
        let joined = floats().map(|term| term.value.fact).fold(Fact::UNIT, Fact::join);
        let is_natural = floats().all(|term| term.is_natural);
        let term = Self { certainty, ..Self::exact(value) };
        let exact_if = |is_exact: bool| match is_exact && certainty == Certainty::Exact {
            true => term,
            false => Self { certainty: Certainty::Loose, ..term },
        };
        let moved = |fact, is_natural| Self { value: value.with(fact), is_natural, ..term };
        let computed = |fact: Fact, is_natural| match is_exact_in(fact, value.ty) {
            true => moved(fact, is_natural),
            false => {
                let fact = Fact::rounded(fact.magnitude);
                let fits = fact.magnitude < if value.ty.bits() == 16 { 6e4 } else { 1e30 };
                let most = if fits { Certainty::Bounded } else { Certainty::Loose };
                // A sum that rounds may come out on the wrong side of zero.
                let is_natural = is_natural && matches!(operation.rule, Rule::Converts);
                Self { certainty: certainty.min(most), ..moved(fact, is_natural) }
            }
        };
        match operation.rule {
            Rule::Computes(compute) => {
                Self { lanes: lanes(compute, value.ty, operands), ..exact_if(true) }
            }
            Rule::Exact => exact_if(true),
            Rule::Picks => moved(joined, is_natural),
            Rule::Negates => moved(joined, false),
            Rule::Absolute => moved(joined, true),
            Rule::Rounds if joined.exact => moved(Fact { fraction: 0, ..joined }, is_natural),
            Rule::Rounds => moved(joined, is_natural),
            Rule::Adds => computed(fact(0).sum(fact(1)), is_natural),
            Rule::Subtracts => computed(fact(0).sum(fact(1)), false),
            Rule::Multiplies => computed(fact(0).products(fact(1), 1), is_natural),
            Rule::MultipliesAndAdds => {
                computed(fact(0).products(fact(1), 1).sum(fact(2)), is_natural)
            }
            // Terms may move across a comparison.
            Rule::Compares => exact_if(is_exact_in(fact(0).sum(fact(1)), operands[0].value.ty)),
            Rule::Converts if operation.code == Code::Core(Op::FConvert) => {
                computed(joined, is_natural)
            }
            Rule::Converts => {
                let (least, greatest) = operands[0].integer_range(operation.sign == Sign::Signed);
                computed(Fact::dyadic(greatest.max(-least).max(1.0), 0), least >= 0.0)
            }
            Rule::Loose => exact_if(false),
        }
    }

    fn integer_range(&self, is_signed: bool) -> (f64, f64) {
        let width = self.value.ty.bits() as u8;
        let scalar = if is_signed { ScalarType::Sint(width) } else { ScalarType::Uint(width) };
        let ends = [0, all_ones(width.into()), 1 << (width - 1), all_ones(width.into()) >> 1];
        let numbers = self.known().unwrap_or(&ends).iter().map(|&bits| scalar.decode(bits));
        numbers.fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)))
    }
}

fn lanes(compute: fn(Lane) -> u64, ty: Ty, operands: &[Term]) -> Option<[u64; 4]> {
    let width = operands.last()?.value.ty.bits();
    let known: Vec<[u64; 4]> = operands.iter().map(|term| term.lanes).collect::<Option<_>>()?;
    Some(std::array::from_fn(|lane| {
        let bits = std::array::from_fn(|at| known.get(at).map_or(0, |lanes| lanes[lane]));
        let signed = [signed(bits[0], width), signed(bits[1], width)];
        compute(Lane { bits, signed }) & all_ones(ty.bits())
    }))
}
