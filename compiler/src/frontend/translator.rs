//! The state of a translation, and reading an instruction's operands as terms.

use super::addresses::Addresses;
use super::globals::{Global, Globals};
use super::subgroups::Wave;
use super::term::{Term, Terms};
use super::{POINTERS_AS_DATA, Result, empty_function, id_at, invalid, malformed, unsupported};
use crate::edit::Builder;
use crate::ir::{Op, Scalar, Type, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{self, Word};
use std::cell::RefCell;

pub(super) struct Translator<'a> {
    pub builder: &'a RefCell<Builder>,
    pub globals: Globals<'a>,
    pub local: Local<'a>,
    pub addresses: Addresses,
    /// The global variables that some translated function uses.
    pub used_globals: FxHashSet<Word>,
    /// Whether the builder holds the module's constants, and not a function.
    pub at_module_scope: bool,
    pub wave: Wave,
}

/// What lasts for one function.
#[derive(Default)]
pub(super) struct Local<'a> {
    pub values: FxHashMap<Word, Value>,
    /// The image pointer, coordinate and sample of each OpImageTexelPointer.
    pub texel_pointers: FxHashMap<Word, [Term<'a>; 3]>,
    /// The pointer of each access chain whose value is an address.
    pub chains: FxHashMap<Word, Term<'a>>,
    /// The function's own copy of each composite constant that it uses.
    pub constants: FxHashMap<Value, Value>,
    /// The instructions that make those copies, for the entry block.
    pub prologue: Vec<Value>,
}

impl<'a> Translator<'a> {
    pub(super) fn new(builder: &'a RefCell<Builder>, globals: Globals<'a>) -> Self {
        let (local, used_globals) = Default::default();
        let (addresses, wave) = (Addresses::new(globals.module), Wave::default());
        Self { builder, globals, local, addresses, used_globals, at_module_scope: true, wave }
    }

    pub(super) fn declare_globals(&mut self) -> Result<()> {
        self.declare_address_types();
        for instruction in &self.globals.module.types_global_values {
            let Some(id) = instruction.result_id.filter(|&id| !self.addresses.is_type(id)) else {
                continue;
            };
            let declared = match instruction.op() {
                spirv::Op::Variable => self.declare_variable(instruction).map(Global::Variable),
                _ if instruction.result_type.is_none() => {
                    self.declare_type(instruction).map(Global::Type)
                }
                _ => self.declare_constant(instruction).map(Global::Constant),
            };
            if self.globals.declared.insert(id, declared).is_some() {
                return invalid(format!("%{id} is defined twice"));
            }
        }
        self.at_module_scope = false;
        let function = &mut self.builder.borrow_mut().function;
        self.globals.constants = std::mem::replace(function, empty_function());
        Ok(())
    }

    pub(super) fn build(&self, make: impl FnOnce(&mut Builder) -> Value) -> Term<'a> {
        Term { builder: self.builder, value: make(&mut self.builder.borrow_mut()) }
    }

    pub(super) fn emit(&self, op: Op, ty: TypeId, operands: &[Term]) -> Term<'a> {
        let operands: smallvec::SmallVec<[Value; 4]> = operands.iter().map(|t| t.value).collect();
        self.build(|b| b.emit(op, ty, &operands))
    }

    pub(super) fn type_of(&self, ty: TypeId) -> Type {
        self.builder.borrow().types[ty].clone()
    }

    pub(super) fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        self.builder.borrow().types.pointee(ty)
    }

    pub(super) fn result_type(&self, instruction: &Instruction) -> Result<TypeId> {
        self.globals.type_id(instruction.result_type.ok_or_else(|| malformed(instruction))?)
    }

    /// The result type of an instruction that may give an address, but no other pointer.
    pub(super) fn data_type(&self, instruction: &Instruction) -> Result<TypeId> {
        let ty = self.result_type(instruction)?;
        if self.pointee(ty).is_some() { unsupported(POINTERS_AS_DATA) } else { Ok(ty) }
    }

    /// The scalar type and lane count of the result.
    pub(super) fn result_shape(&self, instruction: &Instruction) -> Result<(Scalar, u32)> {
        let ty = self.result_type(instruction)?;
        self.builder.borrow().types.shape(ty).ok_or_else(|| malformed(instruction))
    }

    pub(super) fn term(&mut self, id: Word) -> Result<Term<'a>> {
        let value = match self.local.values.get(&id) {
            Some(&value) => value,
            None => match self.globals.get(id)? {
                Global::Constant(value) if self.at_module_scope => value,
                Global::Constant(value) => self.copy_constant(value),
                Global::Variable(_) => {
                    let pointer = self.global_variable(id).expect("it is one");
                    let is_data = self.addresses.is_value(id);
                    if is_data { self.address_of_global(id, pointer) } else { pointer }.value
                }
                Global::Type(_) => return invalid(format!("the type %{id} is used as a value")),
            },
        };
        Ok(Term { builder: self.builder, value })
    }

    /// A pointer to `id`, if that is a global variable.
    pub(super) fn global_variable(&mut self, id: Word) -> Option<Term<'a>> {
        let &Ok(Global::Variable(variable)) = self.globals.declared.get(&id)? else { return None };
        self.used_globals.insert(id);
        Some(self.build(|b| b.address(variable, self.globals.variables[variable.index()].ty)))
    }

    pub(super) fn operand(&mut self, instruction: &Instruction, index: usize) -> Result<Term<'a>> {
        self.term(id_at(instruction, index)?)
    }

    /// Every operand from `first` on.
    pub(super) fn operands(
        &mut self,
        instruction: &Instruction,
        first: usize,
    ) -> Result<Terms<'a>> {
        (first..instruction.operands.len()).map(|index| self.operand(instruction, index)).collect()
    }

    /// The columns of a matrix.
    pub(super) fn columns(&mut self, instruction: &Instruction, index: usize) -> Result<Terms<'a>> {
        let matrix = self.operand(instruction, index)?;
        match self.type_of(matrix.ty()) {
            Type::Array(_, count @ 2..=4) => Ok((0..count).map(|n| matrix.part(n)).collect()),
            _ => Err(malformed(instruction)),
        }
    }
}
