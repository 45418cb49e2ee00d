//! Pointers that are data: device addresses, and variable pointers.
//!
//! Each is a 64-bit address. An access through one starts from a `Cast` to a variable that stands
//! for whatever a pointer of that type may point at.
//!
//! An access chain may add at most 2 GiB to an address.

use super::globals::{DeclaredType, Global};
use super::term::{Operand as _, Term};
use super::translator::Translator;
use super::{Result, id_at, malformed, unsupported};
use crate::Fault;
use crate::ir::{
    Alu, Instruction as IrInstruction, Mode, Op, Scalar, Type, TypeId, Variable, VariableId,
};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Capability, Decoration, Op as S, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, Module};

const ADDRESS: TypeId = Scalar::I64.id();

#[derive(Default)]
pub(super) struct Addresses {
    /// The pointer types that are addresses, each with the memory that it reaches.
    modes: FxHashMap<Word, Mode>,
    /// The type of each value of one of those.
    types: FxHashMap<Word, Word>,
    /// The variable that stands for each type's pointees.
    pointees: FxHashMap<Word, VariableId>,
}

impl Addresses {
    pub(super) fn new(module: &Module) -> Self {
        let is_full = module.declares(Capability::VariablePointers);
        let has_buffers = is_full || module.declares(Capability::VariablePointersStorageBuffer);
        let mode = |ty: &Instruction| match (ty.op(), ty.operands.first()?) {
            (S::TypePointer, Operand::StorageClass(class)) => match class {
                StorageClass::PhysicalStorageBuffer => Some(Mode::AnyBuffer),
                StorageClass::StorageBuffer if has_buffers => Some(Mode::AnyBuffer),
                StorageClass::Workgroup if is_full => Some(Mode::AnyWorkgroup),
                _ => None,
            },
            _ => None,
        };
        let globals = module.types_global_values.iter();
        let modes: FxHashMap<_, _> = globals.filter_map(|ty| ty.result_id.zip(mode(ty))).collect();
        if modes.is_empty() {
            return Self::default();
        }
        let values = module.all_inst_iter().filter_map(|each| each.result_id.zip(each.result_type));
        let types = values.filter(|(_, ty)| modes.contains_key(ty)).collect();
        Self { modes, types, pointees: FxHashMap::default() }
    }

    pub(super) fn is_type(&self, id: Word) -> bool {
        self.modes.contains_key(&id)
    }

    pub(super) fn is_value(&self, id: Word) -> bool {
        self.types.contains_key(&id)
    }
}

impl<'a> Translator<'a> {
    /// These come first, since a struct may hold a pointer to itself.
    pub(super) fn declare_address_types(&mut self) {
        for source in &self.globals.module.types_global_values {
            if let Some(id) = source.result_id.filter(|&id| self.addresses.is_type(id)) {
                let declared = DeclaredType { id: ADDRESS, source, depth: 0, nodes: 1 };
                self.globals.declared.insert(id, Ok(Global::Type(declared)));
            }
        }
    }

    /// A global variable as data. It is made before all code, since a phi may want it.
    pub(super) fn address_of_global(&mut self, id: Word, pointer: Term) -> Term<'a> {
        let operands = [pointer.value][..].into();
        let address = IrInstruction { op: Op::AddressOf, ty: ADDRESS, operands, exact: false };
        let address = self.build(|b| b.function.add(address));
        self.local.prologue.push(address.value);
        self.local.values.insert(id, address.value);
        address
    }

    /// The result of an access chain. Accesses keep to the chain itself, which knows its layout.
    pub(super) fn chain_result(&mut self, source: &Instruction, pointer: Term<'a>) -> Term<'a> {
        let Some(id) = source.result_id.filter(|&id| self.addresses.is_value(id)) else {
            return pointer;
        };
        self.local.chains.insert(id, pointer);
        self.emit(Op::AddressOf, ADDRESS, &[pointer])
    }

    /// An operand that is about to be accessed.
    pub(super) fn pointer(&mut self, source: &Instruction, index: usize) -> Result<Term<'a>> {
        let id = id_at(source, index)?;
        if let Some(&chain) = self.local.chains.get(&id) {
            return Ok(chain);
        }
        match (self.addresses.types.get(&id).copied(), self.global_variable(id)) {
            (_, Some(variable)) => Ok(variable),
            (Some(ty), None) => {
                let address = self.term(id)?;
                self.cast(ty, address)
            }
            (None, None) => self.term(id),
        }
    }

    fn cast(&mut self, ty: Word, address: Term) -> Result<Term<'a>> {
        let variable = match self.addresses.pointees.get(&ty) {
            Some(&known) => known,
            None => {
                let (mode, pointee) = (self.addresses.modes[&ty], self.pointee_id(ty)?);
                let mut variable = Variable::new(mode, self.globals.type_id(pointee)?);
                variable.layout = match self.globals.layout(pointee, Default::default()) {
                    // Workgroup memory that has no layout is given one later.
                    Err(_) if mode == Mode::AnyWorkgroup => None,
                    layout => Some(layout?),
                };
                let id = self.add_variable(variable);
                *self.addresses.pointees.entry(ty).or_insert(id)
            }
        };
        Ok(self.cast_to(variable, address))
    }

    fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.globals.variables.push(variable);
        VariableId::new(self.globals.variables.len() - 1)
    }

    fn cast_to(&self, variable: VariableId, address: Term) -> Term<'a> {
        let pointee = self.globals.variables[variable.index()].ty;
        let ty = self.builder.borrow_mut().types.intern(Type::Pointer(pointee));
        self.emit(Op::Cast(variable), ty, &[address])
    }

    fn pointee_id(&self, ty: Word) -> Result<Word> {
        id_at(self.globals.declared_type(ty)?.source, 1)
    }

    /// The type of the first operand, and the distance between the elements that it points among.
    fn element_stride(&mut self, source: &Instruction) -> Result<(Word, Term<'a>)> {
        let Some(&ty) = self.addresses.types.get(&id_at(source, 0)?) else {
            return Err(malformed(source));
        };
        let is_laid_out = self.addresses.modes[&ty] == Mode::AnyBuffer
            || self.globals.module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR);
        let stated = self.globals.decorations.of(ty).get(Decoration::ArrayStride);
        let stated = stated.filter(|_| is_laid_out && !Fault::PointerStrideIgnored.is_active());
        if let Some(stride) = stated {
            return Ok((ty, self.build(|b| b.constant(ADDRESS, stride.into()))));
        }
        let pointee = self.pointee_id(ty)?;
        if self.globals.decorations.of(pointee).has(Decoration::Block) {
            return unsupported("OpPtrAccessChain through descriptors");
        }
        // The natural size is the address of the second element of an array at zero.
        let element = self.globals.type_id(pointee)?;
        let array = self.builder.borrow_mut().types.intern(Type::Array(element, 2));
        let mode = self.addresses.modes[&ty];
        let array = self.add_variable(Variable::new(mode, array));
        let array = self.cast_to(array, self.build(|b| b.constant(ADDRESS, 0)));
        let second = self.build(|b| {
            let one = b.index(1);
            b.step(Op::Element, &[array.value, one])
        });
        Ok((ty, self.emit(Op::AddressOf, ADDRESS, &[second])))
    }

    /// The base of an OpPtrAccessChain, moved by its Element operand.
    pub(super) fn element(&mut self, source: &Instruction) -> Result<Term<'a>> {
        let (ty, stride) = self.element_stride(source)?;
        let widen = if Fault::ElementUnsigned.is_active() { Alu::ZExt } else { Alu::SExt };
        let steps = self.operand(source, 1)?.resize(widen, Scalar::I64);
        let address = self.operand(source, 0)? + steps * stride;
        self.cast(ty, address)
    }

    /// `None` if the instruction is of another group.
    pub(super) fn on_addresses(&mut self, source: &Instruction) -> Result<Option<Term<'a>>> {
        Ok(Some(match source.op() {
            S::ConvertPtrToU | S::ConvertUToPtr => {
                self.operand(source, 0)?.resize(Alu::ZExt, self.result_shape(source)?.0)
            }
            S::PtrEqual => self.operand(source, 0)?.equals(self.operand(source, 1)?),
            S::PtrNotEqual => self.operand(source, 0)?.binary(Alu::INe, self.operand(source, 1)?),
            S::PtrDiff => {
                let (_, stride) = self.element_stride(source)?;
                let bytes = self.operand(source, 0)? - self.operand(source, 1)?;
                let steps = bytes.binary(Alu::SDiv, stride.like(bytes));
                steps.resize(Alu::SExt, self.result_shape(source)?.0)
            }
            _ => return Ok(None),
        }))
    }
}
