//! SPV_KHR_float_controls2, in the terms of the older controls that it replaces.
//!
//! An instruction takes the flags of all its types, so what one default allows is taken to hold
//! for every width.

use super::{Flags, Program};
use spvhunt_case::ScalarType;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{ExecutionMode, FPFastMathMode as Allows, Word};

const LOSES_SPECIALS: Allows =
    Allows::NOT_NAN.union(Allows::NOT_INF).union(Allows::NSZ).union(Allows::FAST);
const REORDERS: Allows = Allows::NOT_NAN.union(Allows::NOT_INF).union(Allows::NSZ).complement();

pub(super) fn loses_specials(allows: Allows) -> bool {
    allows.intersects(LOSES_SPECIALS)
}

/// Whether these flags hold an instruction as NoContraction does.
pub(super) fn is_precise(allows: Allows) -> bool {
    !allows.intersects(REORDERS)
}

impl Program<'_> {
    /// The types that an entry point has an FPFastMathDefault for, and all that those allow.
    fn fast_math_defaults(&self, function: Word) -> (Vec<ScalarType>, Allows) {
        let (mut types, mut allows) = (Vec::new(), Allows::NONE);
        for mode in &self.module.execution_modes {
            if let [
                Operand::IdRef(own),
                Operand::ExecutionMode(ExecutionMode::FPFastMathDefault),
                ty,
                flags,
            ] = &mode.operands[..]
                && let (Some(ty), Some(flags)) = (ty.id_ref_any(), flags.id_ref_any())
                && *own == function
            {
                let bits = self.constant(flags).first().and_then(|bits| bits.bits().ok());
                allows |=
                    bits.map_or(Allows::all(), |bits| Allows::from_bits_truncate(bits as u32));
                types.push(self.ty(self.id(ty).ty).scalar);
            }
        }
        (types, allows)
    }

    /// The types whose zeros, infinities and NaNs an entry point's defaults preserve.
    pub(crate) fn preserved_by_default(&self, function: Word) -> Vec<ScalarType> {
        let (types, allows) = self.fast_math_defaults(function);
        if self.has_fast_math || loses_specials(allows) { Vec::new() } else { types }
    }

    /// Marks the results that the defaults of every entry point keep from being reordered.
    pub(super) fn apply_fast_math_defaults(&mut self) {
        let functions = self.module.entry_points.iter().filter_map(|entry| entry.id_at(1));
        let defaults: Vec<_> = functions.map(|id| self.fast_math_defaults(id)).collect();
        if defaults.is_empty()
            || defaults.iter().any(|(types, allows)| types.is_empty() || !is_precise(*allows))
        {
            return;
        }
        for id in self.ids.iter_mut().filter(|id| !id.flags.has(Flags::OWN_FAST_MATH)) {
            if defaults.iter().all(|(types, _)| types.contains(&id.scalar)) {
                id.flags = id.flags.with(Flags::PRECISE);
            }
        }
    }
}
