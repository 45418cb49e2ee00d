//! A terse builder over inkwell. Values are untyped here; LLVM's verifier checks the result.

use crate::ir::Scalar;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::{LLVMAtomicOrdering, core as sys};
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, BasicValue, BasicValueEnum, FunctionValue,
    InstructionOpcode as Opcode, InstructionValue, PhiValue,
};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};
use smallvec::SmallVec;

pub(super) type Val<'c> = BasicValueEnum<'c>;
pub(super) type Ty<'c> = BasicTypeEnum<'c>;

/// Builds one function.
pub(super) struct Emitter<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub function: FunctionValue<'c>,
    /// The first block. It has no terminator until the rest is built, so it can still grow.
    pub prologue: BasicBlock<'c>,
    builder: Builder<'c>,
}

fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("the builder is in a block, and the validated IR gives it the right types")
}

fn arguments<'c>(values: &[Val<'c>]) -> SmallVec<[BasicMetadataValueEnum<'c>; 8]> {
    values.iter().map(|&value| value.into()).collect()
}

pub(super) fn scalar_type(context: &Context, scalar: Scalar) -> Ty<'_> {
    match scalar {
        Scalar::Bool => context.bool_type().into(),
        Scalar::I8 => context.i8_type().into(),
        Scalar::I16 => context.i16_type().into(),
        Scalar::I32 => context.i32_type().into(),
        Scalar::I64 => context.i64_type().into(),
        Scalar::F16 => context.f16_type().into(),
        Scalar::F32 => context.f32_type().into(),
        Scalar::F64 => context.f64_type().into(),
    }
}

pub(super) fn vector_type(context: &Context, scalar: Scalar, lanes: u32) -> Ty<'_> {
    match scalar_type(context, scalar) {
        Ty::FloatType(float) => float.vec_type(lanes).into(),
        int => int.into_int_type().vec_type(lanes).into(),
    }
}

pub(super) fn pointer_type(context: &Context, address_space: u16) -> Ty<'_> {
    context.ptr_type(AddressSpace::from(address_space)).into()
}

pub(super) fn function_type<'c>(
    context: &'c Context,
    result: Option<Ty<'c>>,
    parameters: impl IntoIterator<Item = Ty<'c>>,
) -> FunctionType<'c> {
    let parameters: SmallVec<[BasicMetadataTypeEnum; 8]> =
        parameters.into_iter().map(Into::into).collect();
    match result {
        Some(result) => result.fn_type(&parameters, false),
        None => context.void_type().fn_type(&parameters, false),
    }
}

/// The bits of an integer constant.
pub(super) fn constant_bits(value: Val) -> Option<u64> {
    value.into_int_value().get_zero_extended_constant()
}

/// Types and constants.
impl<'c, 'm> Emitter<'c, 'm> {
    pub(super) fn new(
        context: &'c Context,
        module: &'m Module<'c>,
        function: FunctionValue<'c>,
    ) -> Self {
        let prologue = context.append_basic_block(function, "");
        let builder = context.create_builder();
        builder.position_at_end(prologue);
        Self { context, module, function, prologue, builder }
    }

    pub(super) fn ty(&self, scalar: Scalar) -> Ty<'c> {
        scalar_type(self.context, scalar)
    }

    pub(super) fn vector(&self, scalar: Scalar, lanes: u32) -> Ty<'c> {
        vector_type(self.context, scalar, lanes)
    }

    pub(super) fn pointer(&self, address_space: u16) -> Ty<'c> {
        pointer_type(self.context, address_space)
    }

    pub(super) fn parameter(&self, index: usize) -> Val<'c> {
        self.function.get_nth_param(index as u32).expect("the ABI declared this parameter")
    }

    pub(super) fn constant(&self, scalar: Scalar, bits: u64) -> Val<'c> {
        let int = self.ty(scalar.as_int()).into_int_type().const_int(bits & scalar.mask(), false);
        self.bitcast(int.into(), scalar)
    }

    pub(super) fn i32(&self, value: u32) -> Val<'c> {
        self.constant(Scalar::I32, value.into())
    }

    pub(super) fn bool(&self, value: bool) -> Val<'c> {
        self.constant(Scalar::Bool, value.into())
    }

    pub(super) fn float(&self, scalar: Scalar, value: f64) -> Val<'c> {
        self.ty(scalar).into_float_type().const_float(value).into()
    }
}

/// Arithmetic.
impl<'c> Emitter<'c, '_> {
    pub(super) fn binary(&self, opcode: Opcode, left: Val<'c>, right: Val<'c>) -> Val<'c> {
        built(self.builder.build_binop(opcode, left, right, ""))
    }

    /// An operation on a 32-bit integer and a constant.
    pub(super) fn immediate(&self, opcode: Opcode, left: Val<'c>, right: u32) -> Val<'c> {
        self.binary(opcode, left, self.i32(right))
    }

    /// `base + index * stride` in 32 bits, without the steps that would do nothing.
    pub(super) fn multiply_add(&self, index: Val<'c>, stride: Val<'c>, base: Val<'c>) -> Val<'c> {
        match (constant_bits(index), constant_bits(base)) {
            (Some(0), _) => base,
            (_, Some(0)) => self.binary(Opcode::Mul, index, stride),
            _ => self.binary(Opcode::Add, self.binary(Opcode::Mul, index, stride), base),
        }
    }

    pub(super) fn bit_field(&self, word: Val<'c>, start: u32, bits: u32) -> Val<'c> {
        self.immediate(Opcode::And, self.immediate(Opcode::LShr, word, start), (1 << bits) - 1)
    }

    pub(super) fn negate(&self, float: Val<'c>) -> Val<'c> {
        built(self.builder.build_float_neg(float.into_float_value(), "")).into()
    }

    pub(super) fn cast(&self, opcode: Opcode, value: Val<'c>, to: Ty<'c>) -> Val<'c> {
        if value.get_type() == to {
            return value;
        }
        built(self.builder.build_cast(opcode, value, to, ""))
    }

    pub(super) fn convert(&self, opcode: Opcode, value: Val<'c>, to: Scalar) -> Val<'c> {
        self.cast(opcode, value, self.ty(to))
    }

    pub(super) fn bitcast(&self, value: Val<'c>, to: Scalar) -> Val<'c> {
        self.convert(Opcode::BitCast, value, to)
    }

    pub(super) fn compare(&self, how: IntPredicate, left: Val<'c>, right: Val<'c>) -> Val<'c> {
        let (left, right) = (left.into_int_value(), right.into_int_value());
        built(self.builder.build_int_compare(how, left, right, "")).into()
    }

    pub(super) fn compare_floats(
        &self,
        how: FloatPredicate,
        left: Val<'c>,
        right: Val<'c>,
    ) -> Val<'c> {
        let (left, right) = (left.into_float_value(), right.into_float_value());
        built(self.builder.build_float_compare(how, left, right, "")).into()
    }

    pub(super) fn select(&self, condition: Val<'c>, then: Val<'c>, otherwise: Val<'c>) -> Val<'c> {
        built(self.builder.build_select(condition.into_int_value(), then, otherwise, ""))
    }

    /// Turns poison into some fixed value.
    pub(super) fn freeze(&self, value: Val<'c>) -> Val<'c> {
        let builder = self.builder.as_mut_ptr();
        // SAFETY: the builder is in a block and the value is live; the result has the same type.
        unsafe { Val::new(sys::LLVMBuildFreeze(builder, value.as_value_ref(), c"".as_ptr())) }
    }

    pub(super) fn lane(&self, vector: Val<'c>, lane: u32) -> Val<'c> {
        let lane = self.i32(lane).into_int_value();
        built(self.builder.build_extract_element(vector.into_vector_value(), lane, ""))
    }

    /// A vector of these lanes, each reinterpreted as `scalar`.
    pub(super) fn gather(&self, scalar: Scalar, lanes: &[Val<'c>]) -> Val<'c> {
        let empty = self.vector(scalar, lanes.len() as u32).into_vector_type().get_poison();
        let insert = |vector, (index, &lane)| {
            let (lane, index) = (self.bitcast(lane, scalar), self.i32(index).into_int_value());
            built(self.builder.build_insert_element(vector, lane, index, ""))
        };
        (0..).zip(lanes).fold(empty, insert).into()
    }
}

/// Calls.
impl<'c> Emitter<'c, '_> {
    fn call(&self, name: &str, overloads: &[Ty<'c>], values: &[Val<'c>]) -> Option<Val<'c>> {
        let declared =
            Intrinsic::find(name).and_then(|i| i.get_declaration(self.module, overloads));
        let callee = declared.unwrap_or_else(|| panic!("LLVM has no intrinsic {name}"));
        built(self.builder.build_call(callee, &arguments(values), "")).try_as_basic_value().basic()
    }

    /// Calls an intrinsic that has a result.
    pub(super) fn intrinsic(
        &self,
        name: &str,
        overloads: &[Ty<'c>],
        values: &[Val<'c>],
    ) -> Val<'c> {
        self.call(name, overloads, values).expect("the intrinsic has a result")
    }

    /// Calls an intrinsic that is overloaded on the type of its first operand.
    pub(super) fn math(&self, name: &str, values: &[Val<'c>]) -> Val<'c> {
        self.intrinsic(name, &[values[0].get_type()], values)
    }

    /// Calls an intrinsic for its effect.
    pub(super) fn effect(&self, name: &str, overloads: &[Ty<'c>], values: &[Val<'c>]) {
        self.call(name, overloads, values);
    }

    /// The same value, but one that LLVM cannot fold. Only for AMDGPU.
    pub(super) fn hide(&self, value: Val<'c>, scalar: Scalar) -> Val<'c> {
        let ty = self.context.i32_type().fn_type(&[], false);
        let (code, result) = ("s_mov_b32 $0, 0".to_owned(), "=s".to_owned());
        let asm = self.context.create_inline_asm(ty, code, result, true, false, None, false);
        let zero = built(self.builder.build_indirect_call(ty, asm, &[], ""));
        let resize = if scalar.bits() > 32 { Opcode::ZExt } else { Opcode::Trunc };
        let zero = self.convert(resize, zero.try_as_basic_value().unwrap_basic(), scalar.as_int());
        self.bitcast(self.binary(Opcode::Xor, self.bitcast(value, scalar.as_int()), zero), scalar)
    }

    fn host_pointer(&self, address: *const ()) -> Val<'c> {
        let address = self.constant(Scalar::I64, address.expose_provenance() as u64);
        self.cast(Opcode::IntToPtr, address, self.pointer(0))
    }

    /// Calls a function of this process.
    pub(super) fn call_host(
        &self,
        address: *const (),
        result: Ty<'c>,
        values: &[Val<'c>],
    ) -> Val<'c> {
        let ty = function_type(self.context, Some(result), values.iter().map(Val::get_type));
        let callee = self.host_pointer(address).into_pointer_value();
        let call = built(self.builder.build_indirect_call(ty, callee, &arguments(values), ""));
        call.try_as_basic_value().unwrap_basic()
    }
}

/// Memory.
impl<'c> Emitter<'c, '_> {
    /// Stack space, made in the prologue.
    pub(super) fn allocate(&self, ty: Ty<'c>, alignment: u32) -> Val<'c> {
        let pointer = self.in_prologue(|| built(self.builder.build_alloca(ty, "")));
        if let Some(instruction) = pointer.as_instruction() {
            instruction.set_alignment(alignment).expect("an alloca has an alignment");
        }
        pointer.into()
    }

    pub(super) fn offset(&self, pointer: Val<'c>, bytes: Val<'c>) -> Val<'c> {
        if constant_bits(bytes) == Some(0) {
            return pointer;
        }
        let (pointer, index) = (pointer.into_pointer_value(), [bytes.into_int_value()]);
        // SAFETY: one index is valid for any element type.
        built(unsafe { self.builder.build_gep(self.context.i8_type(), pointer, &index, "") }).into()
    }

    pub(super) fn load(&self, ty: Ty<'c>, pointer: Val<'c>) -> Val<'c> {
        built(self.builder.build_load(ty, pointer.into_pointer_value(), ""))
    }

    /// Loads from memory that does not change while the shader runs.
    pub(super) fn load_invariant(&self, ty: Ty<'c>, pointer: Val<'c>) -> Val<'c> {
        let value = self.load(ty, pointer);
        self.annotate(value, "invariant.load", &[]);
        value
    }

    pub(super) fn store(&self, pointer: Val<'c>, value: Val<'c>) {
        built(self.builder.build_store(pointer.into_pointer_value(), value));
    }

    /// Says whether the load or store just made must get past every cache.
    pub(super) fn set_volatile(&self, is_volatile: bool) {
        let access = self.current_block().get_last_instruction().expect("an access was just made");
        access.set_volatile(is_volatile).expect("it is a load or a store");
    }

    /// Attaches metadata, unless `value` was folded to a constant.
    pub(super) fn annotate(&self, value: Val<'c>, kind: &str, operands: &[Val<'c>]) {
        if let Some(instruction) = value.as_instruction_value() {
            let node = self.context.metadata_node(&arguments(operands));
            let kind = self.context.get_kind_id(kind);
            instruction.set_metadata(node, kind).expect("the metadata is a node");
        }
    }

    pub(super) fn atomic(&self, op: AtomicRMWBinOp, pointer: Val<'c>, value: Val<'c>) -> Val<'c> {
        let (pointer, value) = (pointer.into_pointer_value(), value.into_int_value());
        built(self.builder.build_atomicrmw(op, pointer, value, AtomicOrdering::Monotonic)).into()
    }

    /// Gives the value from before.
    pub(super) fn compare_exchange(&self, pointer: Val<'c>, old: Val<'c>, new: Val<'c>) -> Val<'c> {
        let (pointer, order) = (pointer.into_pointer_value(), AtomicOrdering::Monotonic);
        let pair = built(self.builder.build_cmpxchg(pointer, old, new, order, order));
        built(self.builder.build_extract_value(pair, 0, ""))
    }

    pub(super) fn fence(&self, ordering: LLVMAtomicOrdering, scope: &str) {
        // SAFETY: the builder is in a block, and LLVM copies the name, whose length it is given.
        unsafe {
            let id =
                sys::LLVMGetSyncScopeID(self.context.raw(), scope.as_ptr().cast(), scope.len());
            sys::LLVMBuildFenceSyncScope(self.builder.as_mut_ptr(), ordering, id, c"".as_ptr());
        }
    }
}

/// Control flow.
impl<'c> Emitter<'c, '_> {
    pub(super) fn current_block(&self) -> BasicBlock<'c> {
        self.builder.get_insert_block().expect("the builder is in a block")
    }

    /// A new block, placed after the current one.
    pub(super) fn new_block(&self) -> BasicBlock<'c> {
        self.context.insert_basic_block_after(self.current_block(), "")
    }

    pub(super) fn enter(&self, block: BasicBlock<'c>) {
        self.builder.position_at_end(block);
    }

    pub(super) fn enter_before(&self, instruction: InstructionValue<'c>) {
        self.builder.position_before(&instruction);
    }

    pub(super) fn in_prologue<T>(&self, build: impl FnOnce() -> T) -> T {
        let current = self.current_block();
        self.enter(self.prologue);
        let result = build();
        self.enter(current);
        result
    }

    pub(super) fn phi(&self, ty: Ty<'c>) -> PhiValue<'c> {
        built(self.builder.build_phi(ty, ""))
    }

    pub(super) fn jump(&self, target: BasicBlock<'c>) {
        built(self.builder.build_unconditional_branch(target));
    }

    pub(super) fn branch(&self, condition: Val<'c>, then: BasicBlock<'c>, or: BasicBlock<'c>) {
        built(self.builder.build_conditional_branch(condition.into_int_value(), then, or));
    }

    pub(super) fn switch(
        &self,
        selector: Val<'c>,
        default: BasicBlock<'c>,
        cases: impl Iterator<Item = (u64, BasicBlock<'c>)>,
    ) {
        let selector = selector.into_int_value();
        let label = |(bits, target)| (selector.get_type().const_int(bits, false), target);
        built(self.builder.build_switch(selector, default, &cases.map(label).collect::<Vec<_>>()));
    }

    pub(super) fn leave(&self, result: Option<Val<'c>>) {
        built(self.builder.build_return(result.as_ref().map(|value| value as &dyn BasicValue)));
    }
}
