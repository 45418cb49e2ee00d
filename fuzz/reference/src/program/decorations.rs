//! The decorations that are looked at on every instruction, as bits on each id.

use super::{Program, fast_math};
use crate::value::Route;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, FPRoundingMode, Op, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flags(u16);

impl Flags {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const PRECISE: Self = Self(1);
    pub(crate) const RELAXED: Self = Self(1 << 1);
    pub(crate) const NO_SIGNED_WRAP: Self = Self(1 << 2);
    pub(crate) const NO_UNSIGNED_WRAP: Self = Self(1 << 3);
    pub(crate) const NON_UNIFORM: Self = Self(1 << 4);
    pub(crate) const COHERENT: Self = Self(1 << 5);
    pub(crate) const ROUND_TO_EVEN: Self = Self(1 << 6);
    pub(crate) const ROUND_TO_ZERO: Self = Self(1 << 7);
    /// The import of GLSL.std.450.
    pub(crate) const GLSL: Self = Self(1 << 8);
    /// The import of a set whose instructions do nothing.
    pub(crate) const NON_SEMANTIC: Self = Self(1 << 9);
    pub(crate) const ALIASED: Self = Self(1 << 10);
    /// Restrict or RestrictPointer.
    const RESTRICT: Self = Self(1 << 11);
    /// It has an FPFastMathMode, which overrides the default.
    pub(super) const OWN_FAST_MATH: Self = Self(1 << 12);

    pub(super) fn with(self, flag: Self) -> Self {
        Self(self.0 | flag.0)
    }

    #[inline]
    pub(crate) fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    fn of(decoration: Decoration, parameters: &[Operand]) -> Self {
        match (decoration, parameters) {
            (Decoration::NoContraction, _) => Self::PRECISE,
            (Decoration::RelaxedPrecision, _) => Self::RELAXED,
            (Decoration::NoSignedWrap, _) => Self::NO_SIGNED_WRAP,
            (Decoration::NoUnsignedWrap, _) => Self::NO_UNSIGNED_WRAP,
            (Decoration::Aliased, _) => Self::ALIASED,
            (Decoration::Restrict | Decoration::RestrictPointer, _) => Self::RESTRICT,
            (_, &[Operand::FPFastMathMode(allows)]) if fast_math::is_precise(allows) => {
                Self::OWN_FAST_MATH.with(Self::PRECISE)
            }
            (Decoration::FPFastMathMode, _) => Self::OWN_FAST_MATH,
            (Decoration::NonUniform, _) => Self::NON_UNIFORM,
            (Decoration::Coherent | Decoration::Volatile, _) => Self::COHERENT,
            (_, [Operand::FPRoundingMode(FPRoundingMode::RTE)]) => Self::ROUND_TO_EVEN,
            (_, [Operand::FPRoundingMode(FPRoundingMode::RTZ)]) => Self::ROUND_TO_ZERO,
            _ => Self::NONE,
        }
    }
}

impl Program<'_> {
    fn flag(&mut self, id: Word, flags: Flags) {
        if let Some(id) = self.ids.get_mut(id as usize) {
            id.flags.0 |= flags.0;
        }
    }

    /// The route of the addresses that a variable or a parameter holds, if it is Restrict.
    pub(crate) fn route_of(&self, id: Word) -> Route {
        if self.id(id).flags.has(Flags::RESTRICT) { Route(id) } else { Route::VARIABLE }
    }

    pub(crate) fn is_non_semantic(&self, instruction: &Instruction) -> bool {
        matches!(instruction.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && instruction.id_at(0).is_some_and(|set| self.id(set).flags.has(Flags::NON_SEMANTIC))
    }

    /// RelaxedPrecision on a function applies to what each call of it returns.
    pub(super) fn inherit_precision(&mut self, call: &Instruction) {
        let (callee, result) = call.id_at(0).zip(call.result_id).expect("the grammar demands both");
        if self.id(callee).flags.has(Flags::RELAXED) {
            self.flag(result, Flags::RELAXED);
        }
    }

    pub(super) fn read_flags(&mut self) {
        let module = self.module;
        for import in &module.ext_inst_imports {
            let flags = match import.string_at(0).expect("the grammar demands a name") {
                "GLSL.std.450" => Flags::GLSL,
                "OpenCL.DebugInfo.100" | "DebugInfo" => Flags::NON_SEMANTIC,
                name if name.starts_with("NonSemantic.") => Flags::NON_SEMANTIC,
                _ => Flags::NONE,
            };
            self.flag(import.result_id.expect("the grammar demands a result"), flags);
        }
        for annotation in &module.annotations {
            if let [Operand::IdRef(id), Operand::Decoration(decoration), parameters @ ..] =
                &annotation.operands[..]
            {
                self.flag(*id, Flags::of(*decoration, parameters));
                self.has_fast_math |= matches!(parameters,
                    &[Operand::FPFastMathMode(allows)] if fast_math::loses_specials(allows));
            }
        }
        for group in module.annotations.iter().filter(|a| a.op() == Op::GroupDecorate) {
            let flags = self.id(group.id_at(0).expect("the grammar demands a group")).flags;
            group.ids().skip(1).for_each(|id| self.flag(id, flags));
        }
    }
}
