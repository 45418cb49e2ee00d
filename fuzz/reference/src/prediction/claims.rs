//! Predictions as claims, which a script can check with no reference at hand.

use super::allowed::Set;
use super::expectations::may_satisfy;
use super::{Allowed, Prediction};
use crate::float::FloatFormat;
use crate::{Conditions, Spread, Stop, predict};
use spvhunt_case::{
    Bounds, Case, Claim, Expectation, Expected, Observed, Pipeline, Place, Rasteriser, ScalarType,
    Stage, SubgroupSizes, uses_subgroups,
};
use spvhunt_spirv::Module;

/// Bounds are doubles, which hold every integer up to this.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// What every Vulkan device must give for a case, for [`Case::to_amber_with`].
#[derive(Clone, Debug)]
pub struct DeviceClaims {
    /// One for each vertex at which a geometry stage's triangle may start, and for each of some
    /// sizes and spreads of subgroups.
    predictions: Vec<Prediction>,
    claims: Vec<Claim>,
    /// How many of the predictions, at their end, are for other subgroups.
    other_subgroups: usize,
}

/// The narrowest claim that admits all of each set.
fn claim(place: Place, sets: &[Allowed]) -> Option<Claim> {
    let first = *sets.first()?;
    let exactly = |scalar, bits| Claim::new(place, scalar, Expected::Value { bits, bounds: None });
    match (first.set, FloatFormat::of(first.scalar)) {
        _ if sets.iter().any(|other| *other != first) => {}
        // As numbers, the two zeros are equal.
        (Set::Bits(a, b), Some(width)) if a == b && width.decode(a) == 0.0 => {
            return Some(exactly(ScalarType::Uint(first.scalar.bits() as u8), a));
        }
        (Set::Bits(a, b), _) if a == b => return Some(exactly(first.scalar, a)),
        (Set::NotANumber(width), _) => {
            return Some(exactly(width.scalar(), width.encode(f64::NAN)));
        }
        _ => {}
    }
    let scalar = if let Set::Range(width, _) = first.set { width.scalar() } else { first.scalar };
    let ranges = sets.iter().map(|&set| Allowed { scalar, ..set }.range());
    let (low, high) = ranges.reduce(|a, b| Some((a?.0.min(b?.0), a?.1.max(b?.1))))??;
    let is_held = FloatFormat::of(scalar).is_some() || low.abs().max(high.abs()) < EXACT_INTEGERS;
    let bounds = (low < high).then_some(Bounds::Within { low, high });
    is_held.then(|| Claim::new(place, scalar, Expected::Value { bits: scalar.encode(low), bounds }))
}

fn is_broken_by(claim: &Claim, seen: &Observed) -> bool {
    let (Expected::Value { bits, bounds }, scalar) = (&claim.expected, claim.scalar) else {
        return false;
    };
    let holds = |own| may_satisfy(Allowed::exactly(scalar, own), scalar, *bits, *bounds);
    seen.bits(claim.place, scalar).is_some_and(|own| !holds(own))
}

impl DeviceClaims {
    /// A claim for each known scalar of memory and of the colour attachments.
    pub fn new(case: &Case, module: &Module) -> Result<Self, Stop> {
        let mut entries = case.pipelines.iter().flat_map(Pipeline::entries);
        let rotations = if entries.any(|(stage, _)| stage == Stage::Geometry) { 3 } else { 1 };
        let rotated = |first| Conditions::from(Rasteriser::Device).rotated(first);
        let mut all: Vec<_> = (0..rotations).map(rotated).collect();
        if uses_subgroups(module) {
            let others = Spread::ALL.iter().zip([8, 64, 16, 4]);
            let other = |(&spread, size)| all[0].with_subgroups(SubgroupSizes::only(size), spread);
            all = [all.clone(), others.map(other).collect()].concat();
        }
        let predictions = all.into_iter().map(|conditions| predict(case, module, conditions));
        let predictions = predictions.collect::<Result<Vec<_>, _>>()?;
        let other_subgroups = predictions.len() - rotations as usize;
        let mut own = Self { predictions, claims: Vec::new(), other_subgroups };
        let steady = own.predictions[0].outputs().filter(|output| own.is_steady(output.0));
        let claims = steady.filter_map(|(place, ..)| {
            let sets = own.predictions.iter().map(|each| Some(each.output(place)?.allowed()));
            claim(place, &sets.collect::<Option<Vec<_>>>()?)
        });
        own.claims = claims.collect();
        Ok(own)
    }

    /// The subgroups that are tried are only some of many, so no claim is safe where they differ.
    fn is_steady(&self, place: Place) -> bool {
        let at = |prediction: &Prediction| prediction.output(place).map(|output| output.allowed());
        let mut others = self.predictions.iter().rev().take(self.other_subgroups);
        others.all(|other| at(other) == at(&self.predictions[0]))
    }

    /// Adds claims against the wrong values in `seen` that the others let through: one between
    /// two allowed values, or a change to a byte that no shader writes. False if `seen` then
    /// breaks no claim.
    pub fn exclude(&mut self, seen: &Observed) -> bool {
        let wrong: Vec<_> = self.predictions.iter().map(|p| p.compare(seen).mismatches).collect();
        for &super::Mismatch { place, scalar, .. } in &wrong[0] {
            let is_shown = |claim: &Claim| claim.place == place && is_broken_by(claim, seen);
            if self.claims.iter().any(is_shown)
                || !self.is_steady(place)
                || !wrong.iter().all(|others| others.iter().any(|other| other.place == place))
            {
                continue;
            }
            let expected = match (self.predictions[0].output(place), place) {
                (Some(output), _) => seen.bits(place, scalar).and_then(|bits| {
                    // The claim is on the number, which an allowed value may share.
                    let (number, allowed) = (scalar.decode(bits), output.allowed());
                    let is_shared = may_satisfy(
                        allowed,
                        scalar,
                        bits,
                        Some(Bounds::Within { low: number, high: number }),
                    );
                    (!is_shared)
                        .then_some(Expected::Value { bits, bounds: Some(Bounds::Except(number)) })
                }),
                (None, Place::Memory { descriptor, offset }) => {
                    let before = self.predictions[0].memory.get(&descriptor);
                    let bits = before.and_then(|before| scalar.read(&before.bytes, offset));
                    bits.map(|bits| Expected::Value { bits, bounds: None })
                }
                (None, _) => None,
            };
            self.claims.extend(expected.map(|expected| Claim::new(place, scalar, expected)));
        }
        self.claims.sort_by_key(|claim| claim.place);
        self.claims.iter().any(|claim| is_broken_by(claim, seen))
    }

    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }
}

impl Prediction {
    /// A claim for each written scalar of memory that is known, for [`Case::to_amber`].
    pub fn expectations(&self) -> Vec<Expectation> {
        let claims = self.outputs().filter_map(|(place, _, allowed)| {
            let Place::Memory { descriptor, offset } = place else { return None };
            let Claim { scalar, expected, .. } = claim(place, &[allowed])?;
            Some(Expectation { line: 0, descriptor, offset, scalar, expected })
        });
        claims.collect()
    }
}
