//! A module made ready to run: every id has a fixed run of registers, since nothing recurses.

mod decorations;
mod fast_math;
mod globals;
mod types;

pub(crate) use decorations::Flags;
pub(crate) use globals::Global;
pub(crate) use types::{Kind, Type, TypeIndex};

use crate::Stop;
use crate::float::Controls;
use crate::operations::Operation;
use crate::value::{Value, mask};
use spvhunt_case::ScalarType;
use spvhunt_case::reflect::Reflection;
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, MemorySemantics, Op, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most scalars in the values and variables of one invocation, or in one workgroup's memory.
pub(crate) const MAX_SCALARS: u32 = 1 << 20;

/// What is known about an id before the program runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Id {
    /// Its first register; a local variable's contents follow its pointer. For a label or a
    /// function, an index into `blocks` or the module's functions.
    pub(crate) slot: u32,
    pub(crate) len: u32,
    /// A value's type, or the type that the id declares.
    pub(crate) ty: TypeIndex,
    pub(crate) scalar: ScalarType,
    pub(crate) flags: Flags,
}

impl Id {
    pub(crate) const NONE: Self =
        Self { slot: 0, len: 0, ty: 0, scalar: ScalarType::Bool, flags: Flags::NONE };

    #[inline]
    pub(crate) fn registers(self) -> Range<usize> {
        if self.len == 0 { 0..0 } else { self.slot as usize..(self.slot + self.len) as usize }
    }
}

pub(crate) struct Program<'m> {
    pub(crate) module: &'m Module,
    pub(crate) reflection: Reflection<'m>,
    ids: Vec<Id>,
    types: Vec<Type>,
    blocks: Vec<&'m [Instruction]>,
    pub(crate) globals: Vec<Global>,
    /// The registers that an invocation starts with: the constants are in place.
    pub(crate) registers: Vec<Value>,
    pub(crate) workgroup_scalars: u32,
    /// The size of the largest block in workgroup memory.
    pub(crate) workgroup_bytes: u32,
    pub(crate) has_addresses: bool,
    /// A pointer may be into either of two buffers.
    pub(crate) picks_buffers: bool,
    /// Every barrier makes writes available and visible, so accesses need only be non-private.
    pub(crate) barriers_publish: bool,
    /// The constant that is decorated as the workgroup size.
    pub(crate) workgroup_size: Option<Word>,
    /// An FPFastMathMode decoration overrides the float controls somewhere.
    pub(crate) has_fast_math: bool,
}

impl<'m> Program<'m> {
    pub(crate) fn new(
        module: &'m Module,
        specialisation: &BTreeMap<u32, u64>,
    ) -> Result<Self, Stop> {
        let bound = module.bound().clamp(1, spvhunt_spirv::MAX_ID_BOUND) as usize;
        let mut program = Self {
            module,
            reflection: Reflection::new(module, specialisation),
            ids: vec![Id::NONE; bound],
            types: vec![Type::OPAQUE],
            blocks: Vec::new(),
            globals: Vec::new(),
            registers: Vec::with_capacity(bound.min(1 << 14) * 3),
            workgroup_scalars: 0,
            workgroup_bytes: 0,
            picks_buffers: module.declares(Capability::VariablePointers),
            has_addresses: module.declares(Capability::PhysicalStorageBufferAddresses),
            barriers_publish: false,
            workgroup_size: None,
            has_fast_math: false,
        };
        program.registers.push(Value::UNDEFINED);
        program.read_flags();
        let mut scratch = Vec::new();
        for global in &module.types_global_values {
            program.declare(global, specialisation, &mut scratch)?;
        }
        for (index, function) in module.functions.iter().enumerate() {
            program.lay_out(index, function)?;
        }
        program.apply_fast_math_defaults();
        program.barriers_publish = module.declares(Capability::VulkanMemoryModel)
            && module
                .body()
                .all(|(_, each)| each.op() != Op::ControlBarrier || program.publishes(each));
        Ok(program)
    }

    fn publishes(&self, barrier: &Instruction) -> bool {
        let both =
            u64::from((MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE).bits());
        let semantics = barrier.id_at(2).map(|id| self.constant(id));
        matches!(semantics, Some(&[Value::Bits(bits)]) if bits & both == both)
    }

    #[inline]
    pub(crate) fn id(&self, id: Word) -> Id {
        self.ids.get(id as usize).copied().unwrap_or(Id::NONE)
    }

    /// [`Id::NONE`] for an instruction that has no result.
    #[inline]
    pub(crate) fn result(&self, instruction: &Instruction) -> Id {
        instruction.result_id.map_or(Id::NONE, |id| self.id(id))
    }

    fn id_mut(&mut self, id: Option<Word>) -> Result<&mut Id, Stop> {
        id.and_then(|id| self.ids.get_mut(id as usize)).ok_or_else(Stop::malformed)
    }

    pub(crate) fn block(&self, label: Word) -> Result<&'m [Instruction], Stop> {
        self.blocks.get(self.id(label).slot as usize).copied().ok_or_else(Stop::malformed)
    }

    pub(crate) fn function(&self, id: Word) -> Result<&'m Function, Stop> {
        self.module.functions.get(self.id(id).slot as usize).ok_or_else(Stop::malformed)
    }

    pub(crate) fn constant(&self, id: Word) -> &[Value] {
        &self.registers[self.id(id).registers()]
    }

    /// Takes `count` registers, which start undefined.
    fn reserve(&mut self, count: u32) -> Result<u32, Stop> {
        let first = self.registers.len() as u32;
        within_limit(first + count)?;
        self.registers.resize((first + count) as usize, Value::UNDEFINED);
        Ok(first)
    }

    /// Gives an instruction's result its registers.
    fn allocate(&mut self, instruction: &Instruction) -> Result<Id, Stop> {
        let ty = instruction.result_type.map_or(Id::NONE, |ty| self.id(ty)).ty;
        let Type { len, scalar, .. } = *self.ty(ty);
        let slot = self.reserve(len)?;
        let id = self.id_mut(instruction.result_id)?;
        *id = Id { slot, len, ty, scalar, flags: id.flags };
        Ok(*id)
    }

    fn declare(
        &mut self,
        global: &Instruction,
        specialisation: &BTreeMap<u32, u64>,
        values: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let (op, Some(id)) = (global.op(), global.result_id) else {
            return match global.op() {
                Op::Line | Op::NoLine => Ok(()),
                Op::TypeForwardPointer => self.define_type(global.id_at(0), Type::ADDRESS),
                op => Err(Stop::unsupported(format_args!("Op{op:?}"))),
            };
        };
        if global.result_type.is_none() {
            return self.define_type(Some(id), self.read_type(global)?);
        }
        let result = self.allocate(global)?;
        let specialised = || {
            let spec_id = self.reflection.decoration_number(id, None, Decoration::SpecId)?;
            specialisation.get(&spec_id).copied()
        };
        let number = |bits: u64| Value::Bits(bits & mask(result.scalar.bits()));
        let literal = || global.wide_literal_at(0).ok_or_else(Stop::malformed);
        values.clear();
        match (op, &global.operands[..]) {
            (Op::Variable, _) => return self.declare_variable(global, id, result),
            (Op::Undef | Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => return Ok(()),
            (Op::Constant, _) => values.push(number(literal()?)),
            (Op::SpecConstant, _) => values.push(number(specialised().map_or_else(literal, Ok)?)),
            (Op::ConstantTrue | Op::ConstantFalse, _) => {
                values.push((op == Op::ConstantTrue).into())
            }
            (Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                let default = op == Op::SpecConstantTrue;
                values.push(specialised().map_or(default, |bits| bits != 0).into());
            }
            (Op::ConstantNull, _) => values.resize(result.len as usize, Value::Bits(0)),
            (Op::ConstantComposite | Op::SpecConstantComposite, operands) => {
                self.fold(Op::CompositeConstruct, operands, result, values)?;
                let built_in = self.reflection.decoration(id, None, Decoration::BuiltIn);
                if built_in == Some(&[Operand::BuiltIn(BuiltIn::WorkgroupSize)]) {
                    self.workgroup_size = Some(id);
                }
            }
            (Op::SpecConstantOp, [Operand::LiteralSpecConstantOpInteger(op), operands @ ..]) => {
                self.fold(*op, operands, result, values)
                    .map_err(|stop| stop.at(&format!("%{id} = OpSpecConstantOp {op:?}")))?;
            }
            _ => return Err(Stop::unsupported(format_args!("Op{op:?}"))),
        }
        if values.len() != result.len as usize {
            return Err(Stop::malformed());
        }
        self.relax(result, values);
        self.registers[result.registers()].copy_from_slice(values);
        Ok(())
    }

    /// A pointer takes the place of its forward declaration.
    fn define_type(&mut self, id: Option<Word>, ty: Type) -> Result<(), Stop> {
        match (self.id_mut(id)?.ty, &ty.kind) {
            (forward @ 1.., Kind::Pointer { .. }) if self.ty(forward).len == 1 => {
                self.types[forward as usize] = ty;
            }
            _ => {
                self.id_mut(id)?.ty = self.types.len() as TypeIndex;
                self.types.push(ty);
            }
        }
        Ok(())
    }

    fn fold(
        &self,
        op: Op,
        operands: &[Operand],
        result: Id,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let (registers, controls) = (&self.registers[..], &[Controls::default(); 3]);
        Operation { program: self, registers, op, operands, result, controls }.evaluate(out)
    }

    /// Applies a result's RelaxedPrecision decoration, if it has one.
    #[inline]
    pub(crate) fn relax(&self, result: Id, values: &mut [Value]) {
        if result.flags.has(Flags::RELAXED) {
            for (index, value) in (0..).zip(values) {
                *value = value.relaxed(self.scalar_at(result.ty, index));
            }
        }
    }

    fn lay_out(&mut self, index: usize, function: &'m Function) -> Result<(), Stop> {
        let id = self.id_mut(function.def_id())?;
        (id.slot, id.len) = (index as u32, 0);
        for parameter in &function.parameters {
            self.allocate(parameter)?;
        }
        for block in &function.blocks {
            let index = self.blocks.len() as u32;
            let label = self.id_mut(block.label_id())?;
            (label.slot, label.len) = (index, 0);
            self.blocks.push(&block.instructions);
            for instruction in block.instructions.iter().filter(|i| i.result_id.is_some()) {
                let result = self.allocate(instruction)?;
                match instruction.op() {
                    Op::Variable => drop(self.reserve(self.ty(self.pointee(result.ty)?).len)?),
                    Op::FunctionCall => self.inherit_precision(instruction),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn within_limit(scalars: u32) -> Result<u32, Stop> {
    match scalars {
        ..=MAX_SCALARS => Ok(scalars),
        _ => Err(Stop::unsupported(format_args!("room for over {MAX_SCALARS} scalars"))),
    }
}
