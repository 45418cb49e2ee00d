//! Claims as EXPECT lines that Amber holds a device to.
//!
//! A NaN passes Amber's `GE` and `LE`, so a range of floats also gets `NE NaN`.

use super::Writer;
use super::values::{decimal, literal};
use crate::amber::data_type::scalar_name;
use crate::{Bounds, Claim, Expected, ScalarType};
use std::collections::{BTreeMap, BTreeSet};

/// What `NE` names for a float that may be anything.
const UNLIKELY: f64 = 1.234_567e-33;

/// A claim on one scalar of a buffer or an image.
#[derive(Clone, Copy)]
pub(super) struct Check {
    offset: usize,
    pub(super) scalar: ScalarType,
    bits: u64,
    bounds: Option<Bounds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(clippy::upper_case_acronyms, reason = "they print as Amber's words")]
enum Relation {
    EQ,
    GE,
    LE,
    NE,
}

impl Check {
    /// `None` for a claim on a whole buffer.
    pub(super) fn new(claim: &Claim, offset: usize) -> Option<Self> {
        let Expected::Value { bits, bounds } = claim.expected else { return None };
        let scalar =
            if claim.scalar == ScalarType::Bool { ScalarType::Uint(32) } else { claim.scalar };
        Some(Self { offset, scalar, bits, bounds })
    }

    /// For an output that an attachment holds as `channel`.
    pub(super) fn widened(claim: &Claim, offset: usize, channel: ScalarType) -> Option<Self> {
        let check = Self::new(claim, offset)?;
        let is_float = |scalar| matches!(scalar, ScalarType::Float(_));
        if is_float(check.scalar) != is_float(channel) {
            return (check.scalar.size() == channel.size()).then_some(check);
        }
        Some(Self {
            scalar: channel,
            bits: channel.encode(check.scalar.decode(check.bits)),
            ..check
        })
    }

    /// Amber reads a half that is a denormal as zero, and one that is not finite as over 65504.
    fn bound(&self, x: f64, inwards: fn(f64) -> f64) -> String {
        let near = match self.scalar {
            ScalarType::Float(16) if x.abs() < half::f16::MIN_POSITIVE.to_f64() => 0.0,
            ScalarType::Float(16) => x.clamp(-65536.0, 65536.0),
            ScalarType::Float(_) => x,
            _ => inwards(x),
        };
        let bits = self.scalar.encode(near);
        let is_exact = self.scalar.bits() > 16 || self.scalar.decode(bits) == near;
        literal(self.scalar, bits).filter(|_| is_exact).unwrap_or_else(|| decimal(near))
    }

    fn relations(&self) -> Vec<(Relation, String)> {
        let (value, is_float) =
            (self.scalar.decode(self.bits), matches!(self.scalar, ScalarType::Float(_)));
        let bounds = match (self.bounds, literal(self.scalar, self.bits)) {
            (Some(bounds), _) => bounds,
            (None, _) if value.is_nan() && self.scalar.bits() == 16 => return Vec::new(),
            (None, _) if value.is_nan() => return vec![(Relation::EQ, decimal(value))],
            // Amber's EQ lets a float be off by one part in 10^8, and an infinity be anything.
            (None, Some(exact)) if self.scalar != ScalarType::Float(64) || value == 0.0 => {
                return vec![(Relation::EQ, exact)];
            }
            (None, _) => Bounds::Within { low: value, high: value },
        };
        let at_least = |low| (Relation::GE, self.bound(low, f64::ceil));
        let at_most = |high| (Relation::LE, self.bound(high, f64::floor));
        let mut relations = match bounds {
            Bounds::Within { low, high } => vec![at_least(low), at_most(high)],
            Bounds::AtLeast(low) => vec![at_least(low)],
            Bounds::AtMost(high) => vec![at_most(high)],
            Bounds::Except(value) => return vec![(Relation::NE, self.bound(value, f64::round))],
        };
        relations.extend(is_float.then(|| (Relation::NE, decimal(f64::NAN))));
        relations
    }

    /// For a channel of another type than the claim's, which can take only exact bits.
    fn as_channel(self, channel: ScalarType) -> Option<Self> {
        let is_same = self.scalar == channel
            || (self.scalar.size() == channel.size() && self.bounds.is_none());
        is_same.then_some(Self { scalar: channel, ..self })
    }
}

/// What every value of a channel passes.
fn anything(channel: ScalarType, relation: Relation) -> Option<String> {
    let top = u64::MAX >> (64 - channel.bits());
    match (channel, relation) {
        (_, Relation::EQ) => None,
        (ScalarType::Float(_), Relation::GE) => Some(decimal(f64::NEG_INFINITY)),
        (ScalarType::Float(_), Relation::LE) => Some(decimal(f64::INFINITY)),
        (ScalarType::Float(_), Relation::NE) => Some(decimal(UNLIKELY)),
        (ScalarType::Sint(_), Relation::GE) => literal(channel, top / 2 + 1),
        (ScalarType::Sint(_), Relation::LE) => literal(channel, top / 2),
        (_, Relation::GE) => literal(channel, 0),
        (_, Relation::LE) => literal(channel, top),
        (_, Relation::NE) => None,
    }
}

impl Writer<'_> {
    /// Checks a buffer of `unit`s. Scalars of another type are checked in a copy of that type.
    pub(super) fn expect_scalars(
        &mut self,
        name: &str,
        unit: ScalarType,
        size: usize,
        checks: &[Check],
    ) {
        let mut copies = BTreeSet::new();
        for check in checks {
            let ty = scalar_name(check.scalar);
            let view = if check.scalar == unit { name } else { &format!("{name}_as_{ty}") };
            if check.scalar != unit && copies.insert(ty) {
                let count = size.div_ceil(check.scalar.size());
                self.checks.push(format!("BUFFER {view} DATA_TYPE {ty} SIZE {count} FILL 0"));
                self.checks.push(format!("COPY {name} TO {view}"));
            }
            for (relation, value) in check.relations() {
                self.checks
                    .push(format!("EXPECT {view} IDX {} {relation:?} {value}", check.offset));
            }
        }
    }

    /// Amber checks a texel from its first channel on, so those before a checked one get values
    /// that anything passes.
    pub(super) fn expect_texels(
        &mut self,
        name: &str,
        channel: ScalarType,
        channels: usize,
        checks: &[Check],
    ) {
        let mut texels: BTreeMap<usize, Vec<Check>> = BTreeMap::new();
        let texel_size = channels * channel.size();
        for check in checks.iter().filter_map(|check| check.as_channel(channel)) {
            texels.entry(check.offset / texel_size * texel_size).or_default().push(check);
        }
        for (start, checks) in texels {
            let index = |check: &Check| (check.offset - start) / channel.size();
            let exact = |(at, check): (usize, &Check)| match &check.relations()[..] {
                [(Relation::EQ, value)] if index(check) == at => Some(value.clone()),
                _ => None,
            };
            let lines = match checks.iter().enumerate().map(exact).collect::<Option<Vec<_>>>() {
                Some(values) => vec![(Relation::EQ, values)],
                None => padded(channel, checks.iter().map(|check| (index(check), *check))),
            };
            for (relation, values) in lines {
                let values = values.join(" ");
                self.checks.push(format!("EXPECT {name} IDX {start} {relation:?} {values}"));
            }
        }
    }
}

/// As few lines as hold the checks on the channels of one texel.
fn padded(
    channel: ScalarType,
    checks: impl Iterator<Item = (usize, Check)>,
) -> Vec<(Relation, Vec<String>)> {
    let mut lines: Vec<(Relation, Vec<String>)> = Vec::new();
    for (index, check) in checks {
        let value = channel.decode(check.bits);
        let bounds = check.bounds.or(Some(Bounds::Within { low: value, high: value }));
        let relations =
            if value.is_nan() { Vec::new() } else { Check { bounds, ..check }.relations() };
        for (relation, value) in relations {
            let open = lines.iter().position(|(own, line)| *own == relation && line.len() <= index);
            let mut line = open.map_or(Vec::new(), |at| lines[at].1.clone());
            let padding: Option<Vec<_>> =
                (line.len()..index).map(|_| anything(channel, relation)).collect();
            let Some(padding) = padding else { continue };
            line.extend(padding.into_iter().chain([value]));
            match open {
                Some(at) => lines[at].1 = line,
                None => lines.push((relation, line)),
            }
        }
    }
    lines
}
