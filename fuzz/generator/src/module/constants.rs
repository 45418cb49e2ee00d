//! Constants, and the numbers that they and the inputs hold.

use super::{Ty, U32};
use crate::generator::Generator;
use crate::values::{Fact, Value};
use smallvec::SmallVec;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{Op, Word};

/// The bits of each scalar of a value, in order.
pub(crate) type Scalars = SmallVec<[u64; 16]>;

pub(crate) fn all_ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Generator {
    pub(crate) fn uint(&mut self, value: u32) -> Word {
        let ty = self.type_id(U32);
        self.module.declare(Op::Constant, Some(ty), &[value])
    }

    /// An integer, or its low bits, in every lane.
    pub(crate) fn splat(&mut self, ty: Ty, bits: u64) -> Word {
        self.constant(ty, &[bits; 4][..ty.lanes() as usize]).id
    }

    pub(crate) fn splat_float(&mut self, ty: Ty, value: f64) -> Word {
        self.splat(ty, ty.scalar().encode(value))
    }

    /// The caller gives the value its fact.
    pub(crate) fn constant(&mut self, ty: Ty, scalars: &[u64]) -> Value {
        let type_id = Some(self.type_id(ty));
        let id = if scalars.iter().all(|&bits| bits == 0) && self.opts(Feature::NullConstants, 30) {
            self.module.declare(Op::ConstantNull, type_id, &[])
        } else if let Ty::Vector(scalar, 1) = ty {
            match (scalar, scalars[0]) {
                (ScalarType::Bool, 0) => self.module.declare(Op::ConstantFalse, type_id, &[]),
                (ScalarType::Bool, _) => self.module.declare(Op::ConstantTrue, type_id, &[]),
                (_, bits) => self.module.declare(Op::Constant, type_id, &ty.literal(bits)),
            }
        } else {
            let mut rest = scalars;
            let mut parts = SmallVec::<[Word; 4]>::new();
            for part in self.parts(ty) {
                let (own, after) = rest.split_at(self.leaves(part).len());
                parts.push(self.constant(part, own).id);
                rest = after;
            }
            self.module.declare(Op::ConstantComposite, type_id, &parts)
        };
        Value::new(id, ty)
    }

    /// Lanes often repeat, which keeps modules short and invites folding.
    pub(crate) fn random_constant(&mut self, ty: Ty, limit: Fact) -> Value {
        let fact = limit.meet(Fact::INPUT);
        let mut scalars = self.random_scalars(ty, fact);
        let leaves = self.leaves(ty);
        let period = self.dice.pick(&[1, 1, 2, 4]);
        for index in (period..scalars.len()).filter(|&at| leaves[at] == leaves[at - period]) {
            scalars[index] = scalars[index - period];
        }
        if self.dice.chance(6) {
            scalars.fill(0);
        }
        self.constant(ty, &scalars).with(fact)
    }

    /// Scalars of which `fact` holds.
    pub(crate) fn random_scalars(&mut self, ty: Ty, fact: Fact) -> Scalars {
        let leaves = self.leaves(ty);
        let draw = |scalar: ScalarType| match scalar {
            ScalarType::Bool => self.data.bits() & 1,
            ScalarType::Float(_) if fact.is_wide() => self.wide_float(scalar),
            ScalarType::Float(_) => scalar.encode(self.dyadic(fact)),
            _ => self.edge_integer(scalar.bits()),
        };
        leaves.into_iter().map(draw).collect()
    }

    fn dyadic(&mut self, fact: Fact) -> f64 {
        let scale = 1 << fact.fraction;
        let largest = fact.magnitude as i32 * scale;
        let steps = match self.data.below(10) {
            0 | 1 => self.data.pick(&[0, scale, scale, -scale, 2 * scale, scale / 2]),
            2..6 => self.data.pick(&[1, 2, 3, -1, -2, -3]),
            _ => self.data.between(-largest..=largest),
        };
        f64::from(steps.clamp(-largest, largest)) / f64::from(scale)
    }

    /// Any normal number, with edge significands and exponents more often than their share.
    fn wide_float(&mut self, scalar: ScalarType) -> u64 {
        let (significand_bits, bias) = match scalar.bits() {
            16 => (10u32, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        let (near, any) = (self.data.between(-8..=8), self.data.between(1 - bias..=bias));
        let exponent = self.data.pick(&[near, near, near, any, any, 1 - bias, bias]) + bias;
        let random = self.data.bits();
        // Vulkan lets a double be as coarse as a float, so one that is nearer than that to a power
        // of two would have no certain floor.
        let step = 1 << significand_bits.saturating_sub(23);
        let significand = self.data.pick(&[random, random, random, 0, step, !(step - 1)]);
        (self.data.bits() & 1) << (scalar.bits() - 1)
            | (exponent as u64) << significand_bits
            | significand & all_ones(significand_bits)
    }

    /// Small numbers, boundaries, masks and noise.
    pub(crate) fn edge_integer(&mut self, bits: u32) -> u64 {
        let any = self.data.below(bits);
        let power = 1u64 << self.data.pick(&[any, any, bits - 1, bits / 2, bits * 3 / 4]);
        let value = match self.data.below(16) {
            0..5 => self.data.below(9).into(),
            5 | 6 => i64::from(self.data.between(-8..=-1)) as u64,
            7 | 8 => power,
            9 | 10 => power - 1,
            11 => power.wrapping_neg(),
            12 => self.data.below(256).into(),
            _ => self.data.bits(),
        };
        value & all_ones(bits)
    }
}

impl Ty {
    /// The words of a literal; a narrow signed one is sign-extended (SPIR-V §2.2.1).
    pub(crate) fn literal(self, bits: u64) -> SmallVec<[u32; 2]> {
        let unused = 64 - self.bits();
        let high = bits << unused;
        let bits = if self.is_signed() { (high as i64 >> unused) as u64 } else { high >> unused };
        SmallVec::from_slice(
            &[bits as u32, (bits >> 32) as u32][..self.bits().div_ceil(32) as usize],
        )
    }
}
