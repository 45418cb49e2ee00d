//! The module that is described or rewritten, with the look-ups that both need.

use crate::structure::Structure;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_case::ScalarType;
use spvhunt_case::reflect::{ImageType, Reflection, Type};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Capability, Decoration, GlslStd450Op, Op, Word};
use spvhunt_spirv::{Definitions, InstructionExt, Module};
use std::cell::OnceCell;
use std::collections::BTreeMap;

pub(crate) const GLSL: &str = "GLSL.std.450";
/// How deep types and calls are followed.
const MAX_DEPTH: u32 = 16;

pub(crate) struct Original<'m> {
    pub(crate) module: &'m Module,
    pub(crate) reflection: Reflection<'m>,
    pub(crate) definitions: Definitions,
    constants: FxHashSet<Word>,
    structures: OnceCell<Vec<Structure>>,
}

impl<'m> Original<'m> {
    pub(crate) fn new(module: &'m Module, specialisation: &BTreeMap<u32, u64>) -> Self {
        let globals = module.types_global_values.iter();
        let constants = globals.filter(|each| each.op().is_constant() || each.op() == Op::Undef);
        let mut original = Self {
            module,
            reflection: Reflection::new(module, specialisation),
            definitions: Definitions::new(module),
            constants: constants.filter_map(|each| each.result_id).collect(),
            structures: OnceCell::new(),
        };
        original.spread_constants();
        original
    }

    /// As a compiler that inlines sees it: constants pass into and out of functions.
    pub(crate) fn with_constants_through_calls(mut self) -> Self {
        let mut handovers = self.handovers();
        for _ in 0..MAX_DEPTH {
            let passed = Vec::from_iter(handovers.extract_if(.., |it| self.is_constant(it.0)));
            if passed.is_empty() {
                break;
            }
            self.constants.extend(passed.into_iter().map(|(_, receiver)| receiver));
            self.spread_constants();
        }
        self
    }

    /// Each argument with its parameter, and a function's sole returned value with each result.
    fn handovers(&self) -> Vec<(Word, Word)> {
        let mut callees = FxHashMap::default();
        for function in &self.module.functions {
            let returns = function.all_inst_iter().filter(|it| it.op() == Op::ReturnValue);
            let returned = Vec::from_iter(returns.filter_map(|it| it.id_at(0)));
            callees.insert(function.def_id(), (&function.parameters, returned));
        }
        let mut handovers = Vec::new();
        for (_, call) in self.module.body().filter(|(_, it)| it.op() == Op::FunctionCall) {
            let Some((parameters, returned)) = callees.get(&call.id_at(0)) else { continue };
            handovers.extend(call.ids().skip(1).zip(parameters.iter().flat_map(|it| it.result_id)));
            if let [value] = returned[..] {
                handovers.extend(call.result_id.map(|result| (value, result)));
            }
        }
        handovers
    }

    fn spread_constants(&mut self) {
        for (_, each) in self.module.body() {
            if self.computes_a_constant(each) {
                self.constants.extend(each.result_id);
            }
        }
    }

    fn computes_a_constant(&self, instruction: &Instruction) -> bool {
        let is_constant = |id| self.is_constant(id);
        match instruction.op() {
            Op::Variable => false,
            Op::Undef => true,
            Op::ExtInst => instruction.ids().skip(1).all(is_constant),
            // Only the vectors that it takes lanes from count.
            Op::VectorShuffle => (2..instruction.operands.len()).all(|at| {
                let first = instruction.id_at(0).and_then(|first| self.lanes(first));
                let is_of_second = instruction.literal_at(at) >= first.map(|(_, lanes)| lanes);
                instruction.id_at(usize::from(is_of_second)).is_some_and(is_constant)
            }),
            _ => instruction.ids().next().is_some() && instruction.ids().all(is_constant),
        }
    }

    pub(crate) fn structure(&self, function: usize) -> &Structure {
        let all = || self.module.functions.iter().map(Structure::new).collect();
        &self.structures.get_or_init(all)[function]
    }

    pub(crate) fn definition(&self, id: Word) -> Option<&'m Instruction> {
        self.definitions.get(self.module, id)
    }

    /// Whether the value is a constant, or is computed from constants alone.
    pub(crate) fn is_constant(&self, value: Word) -> bool {
        self.constants.contains(&value)
    }

    pub(crate) fn type_of(&self, value: Word) -> Type {
        self.definitions.type_of(value).map_or(Type::Other, |ty| self.reflection.type_of(ty))
    }

    /// The component type and lane count of a scalar or vector value.
    pub(crate) fn lanes(&self, value: Word) -> Option<(ScalarType, u32)> {
        self.type_of(value).lanes()
    }

    pub(crate) fn image(&self, value: Word) -> Option<ImageType> {
        match self.type_of(value) {
            Type::Image(image) | Type::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    pub(crate) fn glsl_set(&self) -> Option<Word> {
        self.module.ext_inst_imports.iter().find(|set| set.string_at(0) == Some(GLSL))?.result_id
    }

    pub(crate) fn glsl(&self, instruction: &Instruction) -> Option<GlslStd450Op> {
        let is_glsl = instruction.op() == Op::ExtInst && instruction.id_at(0) == self.glsl_set();
        GlslStd450Op::from_u32(instruction.literal_at(1).filter(|_| is_glsl)?)
    }

    /// Whether a function's variable may have this type.
    pub(crate) fn fits_a_variable(&self, ty: Word) -> bool {
        let mut level = FxHashSet::from_iter([ty]);
        for _ in 0..MAX_DEPTH {
            let parts = level.iter().map(|&ty| self.parts_in_a_variable(ty));
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else { return false };
            level = parts.into_iter().flatten().collect();
        }
        level.is_empty()
    }

    /// `None` for a handle, an explicit layout, or a width that the module may only store.
    fn parts_in_a_variable(&self, ty: Word) -> Option<Vec<Word>> {
        let lacks =
            |member, decoration| self.reflection.decoration(ty, member, decoration).is_none();
        match self.reflection.type_of(ty) {
            Type::Matrix { column, .. } => Some(vec![column]),
            Type::Array { element, .. } => {
                lacks(None, Decoration::ArrayStride).then(|| vec![element])
            }
            Type::Struct(members) => lacks(Some(0), Decoration::Offset).then_some(members),
            other => {
                let capability = match other.lanes()?.0 {
                    ScalarType::Float(16) => Capability::Float16,
                    scalar if scalar.bits() == 16 => Capability::Int16,
                    scalar if scalar.bits() == 8 => Capability::Int8,
                    _ => return Some(Vec::new()),
                };
                self.module.declares(capability).then(Vec::new)
            }
        }
    }
}
