//! Choosing the types of new values.

use crate::generator::Generator;
use crate::module::Ty;
use spvhunt_case::Feature;
use spvhunt_case::ScalarType::{self, Bool, Float, Sint, Uint};
use spvhunt_spirv::spirv::{Capability, ExecutionMode};

/// The most scalars in an aggregate's part.
const MAX_PART_SCALARS: usize = 8;

impl Generator {
    pub(crate) fn choose_palette(&mut self) {
        self.palette = vec![Bool, Uint(32), Uint(32), Sint(32), Sint(32), Float(32), Float(32)];
        let optional =
            [Float(16), Float(64), Uint(8), Sint(8), Uint(16), Sint(16), Uint(64), Sint(64)];
        for scalar in optional {
            let weights: &[usize] = if let Float(_) = scalar { &[1, 2, 6] } else { &[0, 0, 1, 3] };
            let weight = self.dice.pick(weights);
            if self.has_scalar(scalar) {
                self.palette.extend(std::iter::repeat_n(scalar, weight));
            }
        }
    }

    /// A mode holds for 32 bits or for every width, which suits a device that cannot set them apart.
    pub(crate) fn choose_float_modes(&mut self) {
        use {Capability as Needs, ExecutionMode as Mode};
        self.module.extension_before(4, "SPV_KHR_float_controls");
        let specials = [(Mode::SignedZeroInfNanPreserve, Needs::SignedZeroInfNanPreserve); 2];
        let denormals = [
            (Mode::DenormPreserve, Needs::DenormPreserve),
            (Mode::DenormFlushToZero, Needs::DenormFlushToZero),
        ];
        let rounding = [
            (Mode::RoundingModeRTE, Needs::RoundingModeRTE),
            (Mode::RoundingModeRTZ, Needs::RoundingModeRTZ),
        ];
        for (choices, feature, percent, at_all_widths) in [
            (specials, Feature::FloatControls, 100, Feature::SpecialsAtAllWidths),
            (denormals, Feature::DenormModes, 55, Feature::DenormModesAtAllWidths),
            (rounding, Feature::RoundingModes, 45, Feature::RoundingModesAtAllWidths),
        ] {
            if self.opts(feature, percent) {
                let (mode, capability) = self.dice.pick(&choices);
                let widths: &[u32] =
                    if self.opts(at_all_widths, 85) { &[16, 32, 64] } else { &[32] };
                self.module.capability(capability);
                self.float_modes.extend(widths.iter().map(|&bits| (mode, bits)));
            }
        }
    }

    pub(crate) fn preserves_specials(&self, bits: u32) -> bool {
        self.float_modes.contains(&(ExecutionMode::SignedZeroInfNanPreserve, bits))
    }

    /// A scalar or vector type that `accepts` takes, which must include a 32-bit one. It is often
    /// the type of a value that waits for a use, so that results feed one another.
    pub(crate) fn choose_type(&mut self, accepts: impl Fn(Ty) -> bool) -> Ty {
        if self.dice.chance(70) {
            let mut values = self.function.values.iter().rev();
            let found = values.find(|v| self.is_waiting(v) && v.ty.is_vector() && accepts(v.ty));
            if let Some(value) = found {
                return value.ty;
            }
        }
        self.new_type(accepts)
    }

    /// As [`Self::choose_type`], with no regard for the values at hand.
    pub(crate) fn new_type(&mut self, accepts: impl Fn(Ty) -> bool) -> Ty {
        loop {
            let lanes = self.dice.pick(&[1, 1, 1, 1, 2, 2, 3, 4]);
            let ty = Ty::Vector(self.dice.pick(&self.palette), lanes);
            if accepts(ty) {
                return ty;
            }
        }
    }

    pub(crate) fn has_matrices_of(&self, scalar: ScalarType) -> bool {
        self.may(Feature::Matrices)
            && matches!(scalar, Float(bits) if bits != 16 || self.may(Feature::Float16Matrices))
    }

    pub(crate) fn new_matrix_type(&mut self, accepts: impl Fn(ScalarType) -> bool) -> Ty {
        let scalars = self.palette.iter().filter(|&&s| self.has_matrices_of(s) && accepts(s));
        let scalars: Vec<_> = scalars.copied().collect();
        let bits = self.dice.pick(&scalars).bits() as u8;
        Ty::Matrix { bits, columns: self.matrix_side(), rows: self.matrix_side() }
    }

    pub(crate) fn matrix_side(&mut self) -> u32 {
        self.dice.pick(&[2, 2, 2, 3, 3, 4])
    }

    /// Any type without an explicit layout, nested at most `depth` deep.
    pub(crate) fn any_type(&mut self, depth: u32, accepts: &dyn Fn(ScalarType) -> bool) -> Ty {
        if depth > 0 && self.opts(Feature::Aggregates, 45) {
            self.aggregate_type(depth, accepts)
        } else if self.dice.chance(20) && self.may(Feature::Matrices) {
            self.new_matrix_type(accepts)
        } else {
            self.choose_type(|ty| accepts(ty.scalar()))
        }
    }

    pub(crate) fn aggregate_type(
        &mut self,
        depth: u32,
        accepts: &dyn Fn(ScalarType) -> bool,
    ) -> Ty {
        let part = |g: &mut Self| {
            let ty = g.any_type(depth - 1, accepts);
            let is_small = g.leaves(ty).len() <= MAX_PART_SCALARS;
            if is_small { ty } else { g.new_type(|ty| accepts(ty.scalar())) }
        };
        let count = self.dice.pick(&[1, 2, 2, 2, 3, 4]);
        if self.dice.chance(55) {
            let element = part(self);
            self.array(element, count)
        } else {
            let members: Vec<_> = (0..count.min(3)).map(|_| part(self)).collect();
            self.structure(&members, false)
        }
    }
}
