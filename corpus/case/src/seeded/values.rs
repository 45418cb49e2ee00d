//! Choosing one scalar, by the seed's style and by how the module uses it.

use super::Seeder;
use super::flow::Part;
use super::uses::Use;
use crate::ScalarType;
use std::hash::{BuildHasher, Hash};

/// No one choice suits all shaders, so seeds take these in turn.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// The width of an image that is only sampled. An odd one has no edge between texels at 0.5,
    /// and with one texel every coordinate is clear of the edges.
    pub(super) texels: u32,
    /// Floats lie between 0 and 1, as colours and factors do.
    pub(super) has_fractions: bool,
    /// Counts and strides are large enough for all invocations of a workgroup.
    pub(super) is_wide: bool,
    /// A draw's triangle is to cover the pixel.
    pub(super) covers: bool,
}

pub(super) const STYLES: [Style; 4] = [
    Style { texels: 5, has_fractions: true, is_wide: true, covers: true },
    Style { texels: 8, has_fractions: false, is_wide: false, covers: false },
    Style { texels: 1, has_fractions: true, is_wide: true, covers: false },
    Style { texels: 3, has_fractions: true, is_wide: false, covers: true },
];

/// The style of seed 0, which looks at no use. Stored modules with no inputs file rely on it.
pub(super) const PLAIN: Style =
    Style { texels: 8, has_fractions: false, is_wide: false, covers: false };

/// Wider rows would lead most invocations out of their buffer.
const MAX_STRIDE: u32 = 32;

impl Seeder<'_> {
    /// Makes the next values depend on their place alone, so that a stage gets the same ones
    /// whatever it is linked with.
    pub(super) fn start(&mut self, place: impl Hash) {
        if self.seed > 0 {
            self.random.seed(rustc_hash::FxBuildHasher.hash_one((self.seed, place)));
            (self.small_next, self.next_index) = (false, 0);
        }
    }

    /// Integers are small, since they may be indices or divisors. Floats are exact at every width.
    pub(super) fn scalar(&mut self, scalar: ScalarType) -> u64 {
        let ScalarType::Float(_) = scalar else { return self.random.u64(1..4) };
        if self.style.has_fractions {
            return scalar.encode(self.fraction());
        }
        self.small_next = !self.small_next;
        let scale = if self.small_next { 1.0 / 16.0 } else { 1.0 };
        scalar.encode(f64::from(self.random.u8(1..8)) * scale)
    }

    /// Never a round number, which a shader would have as a threshold.
    fn fraction(&mut self) -> f64 {
        f64::from(2 * self.random.u8(2..32) + 1) / 64.0
    }

    /// The largest elements lie on the diagonal, so a matrix has an inverse. One that leads to a
    /// covering position is nearly the identity.
    pub(super) fn matrix_element(&mut self, scalar: ScalarType, is_diagonal: bool) -> u64 {
        let step = f64::from(self.random.u8(0..4));
        scalar.encode(match (is_diagonal, self.covers) {
            _ if self.seed == 0 => return self.scalar(scalar),
            (true, true) => 1.0,
            (true, false) => 0.75 + step / 8.0,
            (false, true) => step / 256.0,
            (false, false) => step / 16.0,
        })
    }

    /// A value for `part`, which may be one of many elements of an array.
    pub(super) fn used_scalar(&mut self, scalar: ScalarType, part: Part, is_element: bool) -> u64 {
        let uses = self.uses.of(part);
        let below = uses.iter().find_map(|it| if let Use::Index(n) = *it { Some(n) } else { None });
        let most = uses.iter().find_map(|it| if let Use::Count(n) = *it { Some(n) } else { None });
        let limit =
            below.map(|n| n.saturating_sub(1)).into_iter().chain(most.map(|n| n.max(1))).min();
        let has = |wanted| uses.contains(&wanted);
        let [x, y, z] = self.workgroup;
        let number = match (scalar, limit) {
            (ScalarType::Float(_), Some(limit)) => {
                f64::from(self.random.u32(0..=limit.min(3))) + self.fraction() / 4.0 + 0.125
            }
            (ScalarType::Float(_), _) if self.covers && has(Use::Scale) => 1.0,
            (ScalarType::Float(_), _) if self.covers && has(Use::Shift) => self.fraction() / 16.0,
            // A quarter into a texel is clear of the edges for sampling, and for gathering too.
            (ScalarType::Float(_), _) if has(Use::Coordinate) => {
                let texels = self.style.texels.max(2);
                (f64::from(self.random.u32(0..texels)) + 0.25) / f64::from(texels)
            }
            (ScalarType::Float(_) | ScalarType::Bool, _) => return self.scalar(scalar),
            _ if has(Use::Stride) && self.style.is_wide && !is_element => {
                x.max(y).min(MAX_STRIDE).min(limit.unwrap_or(u32::MAX)).into()
            }
            (_, None) => return self.scalar(scalar),
            // Invocations that store through neighbouring elements must not collide.
            (_, Some(limit)) if is_element && most.is_none() => {
                self.next_index += 1;
                (self.next_index % limit.saturating_add(1).min(1 << (scalar.bits().min(16) - 1)))
                    .into()
            }
            (_, Some(limit))
                if below.is_none() && self.style.is_wide && !is_element && limit < u32::MAX =>
            {
                let all = x.saturating_mul(y).saturating_mul(z).max(4);
                limit
                    .min(if self.style.covers { 7 } else { all })
                    .min(1 << (scalar.bits().min(16) - 2))
                    .into()
            }
            (_, Some(limit)) => {
                self.random.u32(u32::from(most.is_some()).min(limit)..=limit.min(3)).into()
            }
        };
        scalar.encode(number)
    }
}
