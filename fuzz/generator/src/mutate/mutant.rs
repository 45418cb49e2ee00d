//! A module under mutation, and the questions that mutators ask of it.

use rustc_hash::FxHashMap;
use spvhunt_case::reflect::{Reflection, Type};
use spvhunt_case::{Pipeline, ScalarType};
use spvhunt_spirv::dr::{Block, Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Op, Word};
use spvhunt_spirv::{Flow, InstructionExt, Module, id_operands, instruction};
use std::collections::BTreeMap;

/// The position of an instruction in a block.
#[derive(Clone, Copy)]
pub(super) struct At {
    pub function: usize,
    pub block: usize,
    pub index: usize,
}

/// A scalar or vector type on which the module may do arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    pub ty: Word,
    pub scalar: ScalarType,
    pub lanes: u32,
}

pub(super) struct Mutant {
    pub module: Module,
    pub pipelines: Vec<Pipeline>,
    pub random: fastrand::Rng,
    types: FxHashMap<Word, Word>,
    plain_types: FxHashMap<Word, Plain>,
    flows: Vec<Flow>,
}

impl Mutant {
    pub(super) fn new(module: Module, pipelines: Vec<Pipeline>, seed: u64) -> Self {
        let (types, plain_types, flows) = Default::default();
        let random = fastrand::Rng::with_seed(seed);
        let mut mutant = Self { module, pipelines, random, types, plain_types, flows };
        mutant.reindex();
        mutant
    }

    pub(super) fn reindex(&mut self) {
        let module = &self.module;
        let values = module.all_inst_iter().filter(|each| each.op() != Op::Function);
        self.types = values.filter_map(|each| each.result_id.zip(each.result_type)).collect();
        self.flows = module.functions.iter().map(Flow::new).collect();
        let reflection = Reflection::new(module, &BTreeMap::new());
        let declares = |capability: Capability| {
            module.capabilities.iter().any(|each| each.operands == [capability.into()])
        };
        let plain = |ty: Word| {
            let (scalar, lanes) = match reflection.type_of(ty) {
                Type::Scalar(scalar) => (scalar, 1),
                Type::Vector(scalar, lanes) => (scalar, lanes),
                _ => return None,
            };
            // A storage capability alone allows only loads, stores and conversions.
            let computes = match (scalar, scalar.bits()) {
                (ScalarType::Float(_), 8) => false,
                (ScalarType::Float(_), 16) => declares(Capability::Float16),
                (_, 8) => declares(Capability::Int8),
                (_, 16) => declares(Capability::Int16),
                _ => true,
            };
            computes.then_some((ty, Plain { ty, scalar, lanes }))
        };
        self.plain_types =
            module.types_global_values.iter().filter_map(|each| plain(each.result_id?)).collect();
    }

    pub(super) fn type_of(&self, value: Word) -> Option<Word> {
        self.types.get(&value).copied()
    }

    pub(super) fn plain(&self, value: Word) -> Option<Plain> {
        self.plain_types.get(&self.type_of(value)?).copied()
    }

    pub(super) fn block(&mut self, at: At) -> &mut Block {
        &mut self.module.functions[at.function].blocks[at.block]
    }

    pub(super) fn at(&mut self, at: At) -> &mut Instruction {
        &mut self.block(at).instructions[at.index]
    }

    /// A random instruction in a reachable block, among those that suit.
    pub(super) fn pick(&mut self, suits: impl Fn(&Self, &Instruction) -> bool) -> Option<At> {
        let mut places = Vec::new();
        for (function, code) in self.module.functions.iter().enumerate() {
            let reachable = code
                .blocks
                .iter()
                .enumerate()
                .filter(|(block, _)| self.flows[function].is_reachable(*block));
            for (block, code) in reachable {
                let suitable =
                    code.instructions.iter().enumerate().filter(|(_, each)| suits(self, each));
                places.extend(suitable.map(|(index, _)| At { function, block, index }));
            }
        }
        self.random.choice(places)
    }

    /// A random value that the instruction at `at` may use, among those whose type suits.
    pub(super) fn pick_value(&mut self, at: At, suits: impl Fn(Plain) -> bool) -> Option<Word> {
        let function = &self.module.functions[at.function];
        let blocks = function.blocks.iter().enumerate();
        let earlier = blocks.flat_map(|(block, code)| match block == at.block {
            true => &code.instructions[..at.index],
            false if self.flows[at.function].dominates(block, at.block) => &code.instructions[..],
            false => &[],
        });
        let defined = earlier.chain(&function.parameters).filter(|each| each.op() != Op::Undef);
        let ids = defined.filter_map(|each| each.result_id);
        let values: Vec<Word> = ids.filter(|&id| self.plain(id).is_some_and(&suits)).collect();
        self.random.choice(values)
    }

    /// The id of this type or constant, which is declared if the module lacks it.
    pub(super) fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut globals = self.module.types_global_values.iter();
        let same = globals
            .find(|each| (each.op(), each.result_type, &each.operands) == (op, ty, &operands));
        same.and_then(|global| global.result_id).unwrap_or_else(|| {
            let id = self.module.fresh_id();
            self.module.types_global_values.push(instruction(op, ty, Some(id), operands));
            id
        })
    }

    pub(super) fn scalar_type(&mut self, scalar: ScalarType) -> Plain {
        let bits = scalar.bits().into();
        let (op, operands) = match scalar {
            ScalarType::Bool => (Op::TypeBool, vec![]),
            ScalarType::Float(_) => (Op::TypeFloat, vec![bits]),
            ScalarType::Sint(_) => (Op::TypeInt, vec![bits, 1_u32.into()]),
            ScalarType::Uint(_) => (Op::TypeInt, vec![bits, 0_u32.into()]),
        };
        Plain { ty: self.intern(op, None, operands), scalar, lanes: 1 }
    }

    /// A constant with `bits` in every lane.
    pub(super) fn constant(&mut self, plain: Plain, bits: u64) -> Word {
        let (op, operands) = match plain.scalar {
            scalar if plain.lanes > 1 => {
                let lane_type = self.scalar_type(scalar);
                let lane = Operand::IdRef(self.constant(lane_type, bits));
                (Op::ConstantComposite, vec![lane; plain.lanes as usize])
            }
            scalar => scalar.constant(bits),
        };
        self.intern(op, Some(plain.ty), operands)
    }

    /// Appends an instruction whose operands are all ids to `code`, and answers its result.
    pub(super) fn emit(
        &mut self,
        code: &mut Vec<Instruction>,
        op: Op,
        ty: Word,
        ids: &[Word],
    ) -> Word {
        let id = self.module.fresh_id();
        code.push(instruction(op, Some(ty), Some(id), id_operands(ids.iter().copied())));
        id
    }

    /// Puts `code` before the instruction at `at`, which then takes `value` as an operand.
    pub(super) fn feed(&mut self, at: At, operand: usize, value: Word, code: Vec<Instruction>) {
        self.at(at).operands[operand] = Operand::IdRef(value);
        self.block(at).instructions.splice(at.index..at.index, code);
    }
}

pub(super) fn new_block(label: Word, instructions: Vec<Instruction>) -> Block {
    Block { label: Some(instruction(Op::Label, None, Some(label), Vec::new())), instructions }
}

pub(super) fn substitute<'i>(
    users: impl Iterator<Item = &'i mut Instruction>,
    old: Word,
    new: Word,
) {
    let ids = users.flat_map(|user| &mut user.operands).filter_map(Operand::id_ref_any_mut);
    ids.filter(|id| **id == old).for_each(|id| *id = new);
}
