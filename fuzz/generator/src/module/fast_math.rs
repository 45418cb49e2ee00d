//! SPV_KHR_float_controls2, as another way to say what the rest of the generator asks for with
//! SignedZeroInfNanPreserve and NoContraction, which may not stand beside it.

use super::Ty;
use crate::generator::Generator;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{Capability, ExecutionMode, FPFastMathMode as Allows, Op};

impl Generator {
    pub(crate) fn choose_fast_math(&mut self) {
        // Only here do infinities and NaN go through minima and maxima.
        let percent = if self.float_modes.is_empty() { 15 } else { 45 };
        if self.module.version >= 2 && self.opts(Feature::FloatControls2, percent) {
            self.module.capability(Capability::FloatControls2);
            self.module.extension("SPV_KHR_float_controls2");
        }
    }

    /// Gives each entry point a default for each float type, once all are written.
    pub(crate) fn state_fast_math(&mut self) {
        if !self.module.declares(Capability::FloatControls2) {
            return;
        }
        let mut preserves = false;
        let mut modes = Vec::new();
        for mode in self.module.modes.instructions() {
            let is_replaced = mode[2] == ExecutionMode::SignedZeroInfNanPreserve as u32;
            preserves |= is_replaced;
            modes.extend(if is_replaced { &[] } else { mode });
        }
        self.module.modes.0 = modes;
        // The capability alone would keep spirv-opt from folding any float.
        self.module.withdraw(Capability::SignedZeroInfNanPreserve);
        let mut allows = Allows::NONE;
        for flag in [Allows::ALLOW_RECIP, Allows::ALLOW_CONTRACT, Allows::ALLOW_REASSOC] {
            allows.set(flag, self.dice.chance(60));
        }
        for flag in [Allows::NOT_NAN, Allows::NOT_INF, Allows::NSZ] {
            allows.set(flag, !preserves && self.dice.chance(60));
        }
        let may_transform = allows.contains(Allows::ALLOW_CONTRACT | Allows::ALLOW_REASSOC);
        allows.set(Allows::ALLOW_TRANSFORM, may_transform && self.dice.chance(70));
        let mut functions: Vec<_> =
            self.module.entry_points.instructions().map(|entry| entry[2]).collect();
        functions.dedup();
        for ty in [16, 32, 64].map(|bits| Ty::Vector(ScalarType::Float(bits), 1)) {
            let Some(&ty) = self.type_ids.get(&ty) else { continue };
            let operands = [ExecutionMode::FPFastMathDefault as u32, ty, self.uint(allows.bits())];
            for &function in &functions {
                self.module.modes.push_parts(Op::ExecutionModeId, &[&[function], &operands]);
            }
        }
    }
}
