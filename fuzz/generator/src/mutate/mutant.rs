//! A module under mutation, and the questions that mutators ask of it.

use rustc_hash::FxHashMap;
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Pipeline, ScalarType};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Op, Word};
use spvhunt_spirv::{At, Definitions, InstructionExt, Module};
use std::collections::BTreeMap;

/// A scalar or vector type on which the module may do arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    pub ty: Word,
    pub scalar: ScalarType,
}

pub(super) struct Mutant {
    pub module: Module,
    pub pipelines: Vec<Pipeline>,
    pub random: fastrand::Rng,
    definitions: Definitions,
    plain_types: FxHashMap<Word, Plain>,
}

impl Mutant {
    pub(super) fn new(module: Module, pipelines: Vec<Pipeline>, seed: u64) -> Self {
        let (definitions, plain_types) = (Definitions::new(&module), plain_types(&module));
        Self { module, pipelines, random: fastrand::Rng::with_seed(seed), definitions, plain_types }
    }

    pub(super) fn reindex(&mut self) {
        self.definitions = Definitions::new(&self.module);
        self.plain_types = plain_types(&self.module);
    }

    pub(super) fn type_of(&self, value: Word) -> Option<Word> {
        self.definitions.type_of(value)
    }

    pub(super) fn plain(&self, value: Word) -> Option<Plain> {
        self.plain_types.get(&self.type_of(value)?).copied()
    }

    pub(super) fn at(&mut self, at: At) -> &mut Instruction {
        self.module.at_mut(at)
    }

    /// A random instruction in a reachable block, among those that suit.
    pub(super) fn pick(&mut self, suits: impl Fn(&Self, &Instruction) -> bool) -> Option<At> {
        let is_reachable = |at: &At| self.definitions.flow(at.function).is_reachable(at.block);
        let places = self.module.body().filter(|(at, each)| is_reachable(at) && suits(self, each));
        let places: Vec<At> = places.map(|(at, _)| at).collect();
        self.random.choice(places)
    }

    /// A random value that the instruction at `at` may use, among those whose type suits.
    pub(super) fn pick_value(&mut self, at: At, suits: impl Fn(Plain) -> bool) -> Option<Word> {
        let function = &self.module.functions[at.function];
        let (blocks, flow) =
            (function.blocks.iter().enumerate(), self.definitions.flow(at.function));
        let earlier = blocks.flat_map(|(block, code)| match block == at.block {
            true => &code.instructions[..at.index],
            false if flow.dominates(block, at.block) => &code.instructions[..],
            false => &[],
        });
        let defined = earlier.chain(&function.parameters).filter(|each| each.op() != Op::Undef);
        let ids = defined.filter_map(|each| each.result_id);
        let values: Vec<Word> = ids.filter(|&id| self.plain(id).is_some_and(&suits)).collect();
        self.random.choice(values)
    }

    /// A constant with `bits` in every lane.
    pub(super) fn constant(&mut self, plain: Plain, bits: u64) -> Word {
        self.module.splat(plain.ty, plain.scalar.constant(bits))
    }

    /// Puts `code` before the instruction at `at`, which then takes `value` as an operand.
    pub(super) fn feed(&mut self, at: At, operand: usize, value: Word, code: Vec<Instruction>) {
        self.at(at).operands[operand] = Operand::IdRef(value);
        self.module.insert(at, code);
    }
}

fn plain_types(module: &Module) -> FxHashMap<Word, Plain> {
    let reflection = Reflection::new(module, &BTreeMap::new());
    let plain = |ty: Word| {
        let (scalar, _) = reflection.type_of(ty).lanes()?;
        // A storage capability alone allows only loads, stores and conversions.
        let computes = match (scalar, scalar.bits()) {
            (ScalarType::Float(_), 8) => false,
            (ScalarType::Float(_), 16) => module.declares(Capability::Float16),
            (_, 8) => module.declares(Capability::Int8),
            (_, 16) => module.declares(Capability::Int16),
            _ => true,
        };
        computes.then_some((ty, Plain { ty, scalar }))
    };
    module.types_global_values.iter().filter_map(|each| plain(each.result_id?)).collect()
}
