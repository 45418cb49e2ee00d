//! The questions that transformations ask of the module as it was before them.

use super::draft::{Draft, Plain, rank};
use super::opcodes::{is_access, is_branching, is_other_solitary, is_pure, is_return};
use crate::original::Original;
use crate::structure::Loop;
use rustc_hash::FxHashSet;
use spvhunt_case::reflect::Type;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::dr::{Block, Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Decoration, ExecutionModel, Op, Word};
use spvhunt_spirv::{At, InstructionExt, Module, merge_instruction};
use std::collections::BTreeMap;
use std::ops::Deref;

pub(super) struct Survey<'m> {
    original: Original<'m>,
    pub(super) before: &'m Draft,
    pub(super) donor: Option<&'m [u32]>,
    /// For each function, the stages that reach it.
    pub(super) stages: Vec<Vec<ExecutionModel>>,
    /// The functions that have only solitary instructions.
    solitary: FxHashSet<Word>,
}

impl<'m> Deref for Survey<'m> {
    type Target = Original<'m>;

    fn deref(&self) -> &Original<'m> {
        &self.original
    }
}

/// `None` for any other type, and for a width that the module may only load and store.
pub(super) fn plain_type(module: &Module, ty: Word) -> Option<Plain> {
    let find = |id| module.types_global_values.iter().find(|each| each.result_id == Some(id));
    let (mut scalar, mut lanes) = (find(ty)?, 1);
    if scalar.op() == Op::TypeVector {
        (scalar, lanes) = (find(scalar.id_at(0)?)?, scalar.literal_at(1)?);
    }
    let has_own_encoding = scalar.op() == Op::TypeFloat && scalar.operands.len() > 1;
    let scalar = ScalarType::declared_by(scalar).filter(|_| !has_own_encoding)?;
    (lanes <= 4 && computes_on(module, scalar)).then_some((scalar, lanes))
}

pub(super) fn computes_on(module: &Module, scalar: ScalarType) -> bool {
    module.declares(match (scalar, scalar.bits()) {
        (_, 32) => return true,
        (ScalarType::Float(_), 16) => Capability::Float16,
        (ScalarType::Float(_), _) => Capability::Float64,
        (_, 8) => Capability::Int8,
        (_, 16) => Capability::Int16,
        _ => Capability::Int64,
    })
}

impl<'m> Survey<'m> {
    pub(super) fn new(before: &'m Draft, donor: Option<&'m [u32]>) -> Self {
        let module = &before.module;
        let (original, stages) = (Original::new(module, &BTreeMap::new()), Vec::new());
        let mut survey = Self { original, before, donor, stages, solitary: FxHashSet::default() };
        survey.stages.resize(module.functions.len(), Vec::new());
        for entry in &module.entry_points {
            if let [Operand::ExecutionModel(model), Operand::IdRef(id), ..] = entry.operands[..] {
                survey.visit(id, model);
            }
        }
        survey
    }

    /// Callees come first.
    fn visit(&mut self, id: Word, model: ExecutionModel) {
        let Some(index) = self.function(id).filter(|&at| !self.stages[at].contains(&model)) else {
            return;
        };
        self.stages[index].push(model);
        let code =
            || self.before.module.functions[index].blocks.iter().flat_map(|b| &b.instructions);
        let mut code = code();
        for call in code.clone().filter(|each| each.op() == Op::FunctionCall) {
            self.visit(call.id_at(0).unwrap_or_default(), model);
        }
        if code.all(|each| self.is_solitary(each) || self.is_debug(each)) {
            self.solitary.insert(id);
        }
    }

    pub(super) fn function(&self, id: Word) -> Option<usize> {
        self.module.functions.iter().position(|function| function.def_id() == Some(id))
    }

    pub(super) fn block(&self, at: At) -> &'m Block {
        &self.module.functions[at.function].blocks[at.block]
    }

    pub(super) fn at(&self, at: At) -> &'m Instruction {
        &self.block(at).instructions[at.index]
    }

    pub(super) fn label(&self, function: usize, block: usize) -> Word {
        self.module.functions[function].blocks[block].label_id().unwrap_or_default()
    }

    pub(super) fn plain(&self, value: Word) -> Option<Plain> {
        plain_type(self.module, self.definitions.type_of(value)?)
    }

    pub(super) fn has(&self, id: Word, decoration: Decoration) -> bool {
        self.reflection.decoration(id, None, decoration).is_some()
    }

    /// Each instruction that an entry point reaches, by the nearest id before it and the seed.
    pub(super) fn ranked_sites(&self, seed: u64) -> Vec<At> {
        let (mut sites, mut key) = (Vec::new(), 0);
        for (at, each) in self.module.body() {
            let start = (at.index == 0).then(|| self.label(at.function, at.block));
            key = each.result_id.or(start).map_or(key + 1, |id| u64::from(id) << 24);
            let flow = self.definitions.flow(at.function);
            if !self.stages[at.function].is_empty() && flow.is_reachable(at.block) {
                sites.push((rank(seed, key), at));
            }
        }
        sites.sort_unstable();
        sites.into_iter().map(|(_, at)| at).collect()
    }

    pub(super) fn is_pure(&self, each: &Instruction) -> bool {
        is_pure(each.op(), self.glsl(each))
    }

    pub(super) fn is_debug(&self, each: &Instruction) -> bool {
        let mut sets = self.module.ext_inst_imports.iter().filter(|s| s.result_id == each.id_at(0));
        matches!(each.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && sets.any(|set| set.string_at(0).is_some_and(|name| name.starts_with("NonSemantic.")))
    }

    /// Whether it is understood, and does not depend on which invocations run it together.
    pub(super) fn is_solitary(&self, each: &Instruction) -> bool {
        match each.op() {
            Op::FunctionCall => each.id_at(0).is_some_and(|id| self.solitary.contains(&id)),
            Op::Variable => true,
            op if is_access(op) || is_branching(op) || is_return(op) => true,
            op => self.is_pure(each) || is_other_solitary(op),
        }
    }

    pub(super) fn is_solitary_function(&self, function: usize) -> bool {
        self.module.functions[function].def_id().is_some_and(|id| self.solitary.contains(&id))
    }

    /// Whether it may go under other control flow. A phi would lose a result's NonUniform.
    pub(super) fn is_movable(&self, at: At) -> bool {
        let each = self.at(at);
        self.is_solitary(each)
            && each.result_id.is_none_or(|id| !self.has(id, Decoration::NonUniform))
    }

    /// Where the code for an instruction's operands goes: a merge and its branch stay together.
    pub(super) fn gap_before(&self, at: At) -> At {
        let block = self.block(at);
        let follows_merge =
            at.index + 1 == block.instructions.len() && merge_instruction(block).is_some();
        at.with_index(at.index - usize::from(follows_merge))
    }

    /// Whether straight code may stand before `at`.
    pub(super) fn is_gap(&self, at: At) -> bool {
        let mut rest = self.block(at).instructions[at.index..].iter();
        self.gap_before(at) == at && !rest.any(|each| matches!(each.op(), Op::Phi | Op::Variable))
    }

    /// Whether code with branches may.
    pub(super) fn can_split(&self, at: At) -> bool {
        let block = self.block(at);
        let (head, rest) = block.instructions.split_at(at.index);
        // An image or a sampler must be used in the block that makes it.
        let is_handle = |&id: &Word| {
            matches!(self.type_of(id), Type::Image(_) | Type::Sampler | Type::SampledImage(_))
        };
        let handles: Vec<_> = head.iter().filter_map(|it| it.result_id).filter(is_handle).collect();
        // A DebugFunctionDefinition must stay in the first block.
        let is_pinned = |each: &Instruction| {
            const FUNCTION_DEFINITION: u32 = 101;
            self.is_debug(each) && each.literal_at(1) == Some(FUNCTION_DEFINITION)
        };
        self.is_gap(at)
            && merge_instruction(block).is_none_or(|merge| merge.op() != Op::LoopMerge)
            && !rest.iter().any(|it| is_pinned(it) || it.ids().any(|id| handles.contains(&id)))
            && (self.before.allows(Feature::ContinueConstructs) || !self.is_in_continue(at))
    }

    /// Outer ones first.
    pub(super) fn loops_around(&self, at: At) -> impl Iterator<Item = Loop> {
        let structure = self.structure(at.function);
        structure.loops.iter().copied().filter(move |&each| structure.is_in_loop(each, at.block))
    }

    pub(super) fn is_in_continue(&self, at: At) -> bool {
        let structure = self.structure(at.function);
        // The whole of a loop is its continue construct if its header is the target.
        let is_whole = |each: Loop| each.header == each.continue_target;
        self.loops_around(at).any(|each| is_whole(each) || structure.is_in_continue(each, at.block))
    }

    /// The plain values that the instruction at `at` may use.
    pub(super) fn values_at(&self, at: At) -> Vec<(Word, Plain)> {
        let ids = self.module.functions[at.function].all_inst_iter().filter_map(|it| it.result_id);
        let available = ids.filter(|&id| self.definitions.is_available(id, at));
        available.filter_map(|id| Some((id, self.plain(id)?))).collect()
    }
}
