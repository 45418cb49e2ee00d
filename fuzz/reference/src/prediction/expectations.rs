//! A test file's expectations, held against the reference or against a subject.

use super::allowed::Set;
use super::{Allowed, Comparison, Prediction};
use crate::value::{Loss, Value};
use spvhunt_case::{Bounds, Descriptor, Expectation, Expected, Observed, Place, ScalarType};

/// What a claim allows, as words.
fn describe_claim(claim: &Expectation, other: impl Fn(Descriptor) -> String) -> String {
    let wanted = match claim.expected {
        Expected::Value { bits, bounds: None } => claim.scalar.show(bits),
        Expected::Value { bounds: Some(bounds), .. } => bounds.to_string(),
        Expected::SameAs(descriptor) => format!("{}, as in {descriptor}", other(descriptor)),
    };
    format!("{wanted} by line {}", claim.line)
}

/// Whether some value in `allowed` is the claimed one. Zeros are equal, and so are NaNs.
pub(super) fn may_satisfy(
    allowed: Allowed,
    scalar: ScalarType,
    bits: u64,
    bounds: Option<Bounds>,
) -> bool {
    let claimed = scalar.decode(bits);
    let holds = |candidate| match (bounds, scalar.decode(candidate)) {
        (Some(bounds), seen) => bounds.admit(seen, seen),
        (None, seen) if matches!(scalar, ScalarType::Float(_)) => {
            seen == claimed || (seen.is_nan() && claimed.is_nan())
        }
        (None, _) => candidate == bits,
    };
    match (allowed.set, bounds) {
        (Set::Bits(a, b), _) => holds(a) || holds(b),
        (Set::OrFlushed(_, exact), _) => holds(exact) || holds(0),
        (Set::Range(width, range), Some(bounds)) if width.scalar() == scalar => {
            bounds.admit(range.lo, range.hi)
        }
        (Set::Range(..), Some(_)) => true,
        _ => allowed.contains(bits),
    }
}

/// Holds a subject to a test file that the reference cannot run, and so to every claim of it.
pub fn check_expectations_alone(seen: &Observed, expectations: &[Expectation]) -> Comparison {
    hold(expectations, |descriptor| seen.memory.get(&descriptor), |_| Some(true))
}

/// `is_defined` gives `None` for a claim beyond its buffer.
fn hold<'m>(
    expectations: &[Expectation],
    memory: impl Fn(Descriptor) -> Option<&'m Vec<u8>>,
    is_defined: impl Fn(&Expectation) -> Option<bool>,
) -> Comparison {
    let mut comparison = Comparison::default();
    for claim @ &Expectation { descriptor, offset, scalar, .. } in expectations {
        let place = Place::Memory { descriptor, offset };
        let read = |descriptor| scalar.read(memory(descriptor)?, offset);
        let claimed = match claim.expected {
            Expected::Value { bits, bounds } => Some((bits, bounds)),
            Expected::SameAs(other) => read(other).map(|bits| (bits, None)),
        };
        let (Some(is_defined), Some(bits), Some((claimed, bounds))) =
            (is_defined(claim), read(descriptor), claimed)
        else {
            comparison.fail(
                place,
                scalar,
                describe_claim(claim, |_| "there".into()),
                "out of range",
            );
            continue;
        };
        if !is_defined {
            comparison.uncompared += 1;
            continue;
        }
        comparison.compared += 1;
        let holds = match claim.expected {
            // Two NaNs differ here, since buffers are compared by their bytes.
            Expected::SameAs(_) if scalar.decode(bits) != 0.0 => bits == claimed,
            _ => may_satisfy(Allowed::exactly(scalar, bits), scalar, claimed, bounds),
        };
        if !holds {
            let wanted = describe_claim(claim, |_| scalar.show(claimed));
            comparison.fail(place, scalar, wanted, scalar.show(bits));
        }
    }
    comparison
}

impl Prediction {
    /// Leaves open whatever no claim speaks of, written or not.
    pub(crate) fn keep_only(&mut self, expectations: &[Expectation]) {
        let mut claimed = std::collections::BTreeSet::new();
        for claim @ &Expectation { descriptor, offset, .. } in expectations {
            claimed.insert(Place::Memory { descriptor, offset });
            if let Expected::SameAs(descriptor) = claim.expected {
                claimed.insert(Place::Memory { descriptor, offset });
            }
        }
        for output in self.outputs.iter_mut().filter(|output| !claimed.contains(&output.place)) {
            output.value = Value::UNKNOWN;
        }
        self.memory.values_mut().for_each(|memory| memory.spans.push(0..memory.bytes.len()));
    }

    /// What memory holds in the end. Moved infinities, NaNs and zeros are taken as they are, since
    /// a test file that speaks of them counts on that.
    fn literal(
        &self,
        descriptor: Descriptor,
        offset: usize,
        scalar: ScalarType,
    ) -> Option<Allowed> {
        let whole = self.output(Place::Memory { descriptor, offset });
        let value = match whole.filter(|output| output.scalar.size() == scalar.size()) {
            Some(output) => output.value,
            None => self.assembled(descriptor, offset, scalar, |output| output.value)?,
        };
        Some(match value {
            Value::Bits(bits) => Allowed::exactly(scalar, bits),
            _ => Allowed::new(scalar, value, false),
        })
    }

    /// The sets on both sides of a claim, if its buffers reach that far.
    fn sides(&self, claim: &Expectation) -> Option<[Allowed; 2]> {
        let own = self.literal(claim.descriptor, claim.offset, claim.scalar)?;
        Some(match claim.expected {
            Expected::SameAs(other) => [own, self.literal(other, claim.offset, claim.scalar)?],
            Expected::Value { bits, .. } => [own, Allowed::exactly(claim.scalar, bits)],
        })
    }

    /// Holds the reference itself to a test file: each claim must be among the allowed values.
    pub fn check_expectations(&self, expectations: &[Expectation]) -> Comparison {
        let mut comparison = Comparison::default();
        for claim @ &Expectation { descriptor, offset, scalar, .. } in expectations {
            let place = Place::Memory { descriptor, offset };
            let Some([own, other]) = self.sides(claim) else {
                comparison.fail(
                    place,
                    scalar,
                    describe_claim(claim, |_| "there".into()),
                    "out of range",
                );
                continue;
            };
            if own.loss().or(other.loss()).is_some() {
                comparison.uncompared += 1;
                continue;
            }
            comparison.compared += 1;
            let holds = match claim.expected {
                Expected::Value { bits, bounds } => may_satisfy(own, scalar, bits, bounds),
                Expected::SameAs(_) => own.overlaps(&other),
            };
            if !holds {
                comparison.fail(place, scalar, describe_claim(claim, |_| other.to_string()), own);
            }
        }
        comparison
    }

    /// Holds a subject to a test file. Only scalars that Vulkan may leave undefined go uncompared.
    pub fn check_observed_expectations(
        &self,
        seen: &Observed,
        expectations: &[Expectation],
    ) -> Comparison {
        let initial = |descriptor| self.memory.get(&descriptor).map(|memory| &memory.bytes);
        let memory = |descriptor| seen.memory.get(&descriptor).or_else(|| initial(descriptor));
        hold(expectations, memory, |claim| {
            Some(self.sides(claim)?.iter().all(|side| side.loss() <= Some(Loss::Unknown)))
        })
    }
}
