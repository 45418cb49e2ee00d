//! What the ids at module scope stand for.

use super::decorations::Decorations;
use super::{Result, empty_function, invalid};
use crate::ir::{Function, FunctionId, Layout, Mode, Stage, TypeId, Value, Variable, VariableId};
use crate::{Error, Options};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{self, Instruction};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) struct DeclaredType<'a> {
    pub id: TypeId,
    pub source: &'a Instruction,
    pub depth: u32,
    /// Its size when written out as a tree.
    pub nodes: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Global<'a> {
    Type(DeclaredType<'a>),
    /// A `Const`, or a `Construct` of other constants, in [`Globals::constants`].
    Constant(Value),
    Variable(VariableId),
}

/// What a struct's member says of the matrices in it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
}

pub(super) struct Globals<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub stage: Stage,
    pub decorations: Decorations,
    pub layouts: FxHashMap<(Word, MatrixLayout), Arc<Layout>>,
    pub names: FxHashMap<Word, &'a str>,
    pub instruction_sets: FxHashMap<Word, &'a str>,
    /// An error counts only if its id is used, for it may be another entry point's.
    pub declared: FxHashMap<Word, Result<Global<'a>>>,
    /// Holds the constants, from where each function copies those that it uses.
    pub constants: Function,
    pub variables: Vec<Variable>,
    /// Whether some access asks for coherence itself, as under the Vulkan memory model.
    pub has_coherent_access: bool,
    /// The functions to translate, by [`FunctionId`].
    pub queue: Vec<&'a dr::Function>,
    functions: FxHashMap<Word, (&'a dr::Function, Option<FunctionId>)>,
}

impl<'a> Globals<'a> {
    pub(super) fn new(module: &'a Module, options: &'a Options, stage: Stage) -> Self {
        let names = module.debug_names.iter().filter(|name| name.op() == Op::Name);
        let (sets, functions) = (module.ext_inst_imports.iter(), module.functions.iter());
        Self {
            module,
            options,
            stage,
            decorations: Decorations::new(module),
            layouts: FxHashMap::default(),
            names: names.filter_map(|name| name.id_at(0).zip(name.string_at(1))).collect(),
            instruction_sets: sets.filter_map(|set| set.result_id.zip(set.string_at(0))).collect(),
            declared: FxHashMap::default(),
            constants: empty_function(),
            variables: Vec::new(),
            has_coherent_access: false,
            queue: Vec::new(),
            functions: functions.filter_map(|f| Some((f.def_id()?, (f, None)))).collect(),
        }
    }

    pub(super) fn get(&self, id: Word) -> Result<Global<'a>> {
        match self.declared.get(&id) {
            Some(declared) => declared.clone(),
            None => invalid(format!("%{id} is used where it is not defined")),
        }
    }

    pub(super) fn declared_type(&self, id: Word) -> Result<DeclaredType<'a>> {
        match self.get(id)? {
            Global::Type(declared) => Ok(declared),
            _ => invalid(format!("%{id} is not a type")),
        }
    }

    pub(super) fn type_id(&self, id: Word) -> Result<TypeId> {
        Ok(self.declared_type(id)?.id)
    }

    pub(super) fn constant(&self, id: Word) -> Result<Value> {
        match self.get(id)? {
            Global::Constant(value) => Ok(value),
            _ => invalid(format!("%{id} is not a constant")),
        }
    }

    /// A scalar constant; one that is too large becomes the largest 32-bit number.
    pub(super) fn constant_u32(&self, id: Word) -> Result<u32> {
        self.number(self.constant(id)?, id)
    }

    pub(super) fn constant_lane(&self, id: Word, lane: usize) -> Result<u32> {
        let vector = self.constant(id)?;
        self.number(self.constants[vector].operands.get(lane).copied().unwrap_or(vector), id)
    }

    fn number(&self, constant: Value, id: Word) -> Result<u32> {
        let bits = self.constants.constant(constant);
        let bits = bits.ok_or_else(|| Error::Invalid(format!("%{id} is not a scalar")))?;
        Ok(bits.try_into().unwrap_or(u32::MAX))
    }

    /// Queues the function for translation if this is its first mention.
    pub(super) fn function_id(&mut self, id: Word) -> Result<FunctionId> {
        let Some((source, assigned)) = self.functions.get_mut(&id) else {
            return invalid(format!("%{id} is not a function"));
        };
        Ok(*assigned.get_or_insert_with(|| {
            self.queue.push(source);
            FunctionId::new(self.queue.len() - 1)
        }))
    }

    pub(super) fn into_variables(mut self) -> Vec<Variable> {
        // An address may lead to any buffer, and does not say whether that is coherent.
        let is_any_coherent = self.has_coherent_access || self.decorations.has_coherent;
        for variable in &mut self.variables {
            variable.coherent |= is_any_coherent && variable.mode == Mode::AnyBuffer;
            variable.coherent |= self.has_coherent_access && variable.mode == Mode::Storage;
        }
        self.variables
    }
}
