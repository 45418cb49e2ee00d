//! The wrong-result oracle.

use super::{Allowed, Output, Prediction, Untouched};
use crate::value::{Loss, Value};
use spvhunt_case::{Descriptor, Observed, Place, Rasteriser, ScalarType};
use std::fmt;

/// The outcome of holding outputs to what they should be.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// Scalars that could have disagreed.
    pub compared: usize,
    /// Scalars that may be anything.
    pub uncompared: usize,
    pub mismatches: Vec<Mismatch>,
}

/// One wrong scalar. It prints what was allowed and what was seen, in decimal and in bits.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub place: Place,
    pub scalar: ScalarType,
    wanted: String,
    seen: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, scalar, wanted, seen } = self;
        write!(f, "{place}: the {scalar} should be {wanted}, but is {seen}")
    }
}

impl Comparison {
    pub(super) fn fail(
        &mut self,
        place: Place,
        scalar: ScalarType,
        wanted: impl ToString,
        seen: impl ToString,
    ) {
        let (wanted, seen) = (wanted.to_string(), seen.to_string());
        self.mismatches.push(Mismatch { place, scalar, wanted, seen });
    }
}

const UNWRITTEN: &str = "undefined or not written";

impl Prediction {
    /// Holds a subject's results to the prediction. Bytes that no shader wrote must be unchanged,
    /// but are not counted.
    pub fn compare(&self, seen: &Observed) -> Comparison {
        let mut comparison = Comparison::default();
        for output @ &Output { place, scalar, .. } in &self.outputs {
            let allowed = output.allowed();
            let bits = seen.bits(place, scalar);
            let is_shown = bits.is_some()
                || (matches!(place, Place::Output { .. })
                    && self.rasteriser == Rasteriser::Chained);
            if allowed.loss().is_some() || !is_shown {
                comparison.uncompared += 1;
                continue;
            }
            comparison.compared += 1;
            match bits {
                Some(bits) if allowed.contains(bits) => {}
                Some(bits) => comparison.fail(place, scalar, allowed, scalar.show(bits)),
                None => comparison.fail(place, scalar, allowed, UNWRITTEN),
            }
        }
        for (&descriptor, bytes) in &seen.memory {
            self.check_untouched(descriptor, bytes, &mut comparison);
        }
        if let Some((&place, &bits)) = seen.outputs.iter().find(|o| self.is_past_last_vertex(*o.0))
        {
            let scalar = ScalarType::Uint(if bits > u32::MAX.into() { 64 } else { 32 });
            comparison.fail(place, scalar, no_output(), scalar.show(bits));
        }
        comparison
    }

    fn is_untouched(&self, descriptor: Descriptor, byte: usize) -> bool {
        let is_padding = |memory: &Untouched| memory.spans.iter().any(|s| s.contains(&byte));
        self.covering(descriptor, byte).is_none()
            && !self.memory.get(&descriptor).is_none_or(is_padding)
    }

    /// Reports the first byte that changed though no shader wrote it.
    fn check_untouched(&self, descriptor: Descriptor, seen: &[u8], comparison: &mut Comparison) {
        let Some(untouched) = self.memory.get(&descriptor).filter(|m| m.bytes != seen) else {
            return;
        };
        let mut bytes = untouched.bytes.iter().zip(seen).enumerate();
        let changed = bytes
            .find(|&(at, (before, after))| before != after && self.is_untouched(descriptor, at));
        if let Some((offset, (&before, &after))) = changed {
            let (place, byte) = (Place::Memory { descriptor, offset }, ScalarType::Uint(8));
            let wanted = format!("still {}", byte.show(before.into()));
            comparison.fail(place, byte, wanted, byte.show(after.into()));
        }
    }

    /// Holds a translation of the module to this prediction of the original. Two sets of allowed
    /// values disagree only when they cannot overlap.
    pub fn compare_translation(&self, translated: &Prediction) -> Comparison {
        let mut comparison = Comparison::default();
        for output @ &Output { place, scalar, .. } in &self.outputs {
            let allowed = output.allowed();
            let other = match (translated.output(place), place) {
                (Some(other), _) if other.scalar.size() == scalar.size() => Some(other.allowed()),
                (_, Place::Memory { descriptor, offset }) => {
                    let value = translated.assembled(descriptor, offset, scalar, Output::exposed);
                    value.map(|value| Allowed::new(scalar, value, true))
                }
                // A changed type is for the interface oracle to judge.
                (Some(_), _) => Some(Allowed::new(scalar, Value::UNKNOWN, false)),
                (None, _) => None,
            };
            let is_open = |other: Allowed| other.loss().is_some_and(|loss| loss < Loss::Undefined);
            if allowed.loss().is_some() || other.is_some_and(is_open) {
                comparison.uncompared += 1;
                continue;
            }
            comparison.compared += 1;
            match other {
                Some(other) if other.loss().is_none() && allowed.overlaps(&other) => {}
                Some(other) => comparison.fail(place, scalar, allowed, other),
                None => comparison.fail(place, scalar, allowed, UNWRITTEN),
            }
        }
        if let Some((extra, wanted)) =
            translated.outputs.iter().find_map(|o| Some((o, self.forbids(o)?)))
        {
            comparison.fail(extra.place, extra.scalar, wanted, extra.allowed());
        }
        comparison
    }

    /// What should be in place of a translation's output, if the original has none there.
    fn forbids(&self, extra: &Output) -> Option<String> {
        let Place::Memory { descriptor, offset } = extra.place else {
            return self.is_past_last_vertex(extra.place).then(no_output);
        };
        let mut bytes = offset..offset + extra.scalar.size();
        bytes.all(|byte| self.is_untouched(descriptor, byte)).then_some(())?;
        let before = extra.scalar.read(&self.memory.get(&descriptor)?.bytes, offset)?;
        let is_changed = !extra.allowed().contains(before);
        is_changed.then(|| format!("still {}", Allowed::exactly(extra.scalar, before)))
    }
}

fn no_output() -> String {
    "absent, as its vertex is never emitted or its fragment is discarded".to_owned()
}
