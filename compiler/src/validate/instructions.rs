//! The types that each instruction takes and gives, and the stages that may have it.

use super::{Rule, require};
use crate::ir::{
    AtomicOp, Function, Instruction, InterpolateAt, Mode, Op, Scalar, Shader, Stage, Type, TypeId,
    VariableId, system_value,
};

pub(super) const VOID: TypeId = TypeId::VOID;
pub(super) const BOOL: TypeId = TypeId::BOOL;
pub(super) const I32: TypeId = TypeId::I32;
const I64: TypeId = Scalar::I64.id();
pub(super) const F32: TypeId = TypeId::F32;

pub(super) struct Context<'a> {
    pub shader: &'a Shader,
    pub function: &'a Function,
    pub instruction: &'a Instruction,
    /// The types of the operands.
    pub operands: &'a [TypeId],
}

impl Context<'_> {
    pub(super) fn check(&self) -> Result<(), Rule> {
        let (shader, types, operands) = (self.shader, &self.shader.types, self.operands);
        let Instruction { op, ty, .. } = *self.instruction;
        let pointee = || operands.first().and_then(|&pointer| types.pointee(pointer));
        let rest = operands.get(1..).unwrap_or_default();
        let is_float = |ty| types.shape(ty).is_some_and(|shape| shape.0.is_float());
        let is_number = |ty: TypeId| ty.scalar().is_some_and(|scalar| scalar != Scalar::Bool);
        let (holds, rule) = match op {
            Op::Const(bits) => {
                let largest = types.shape(ty).map_or(0, |shape| shape.0.mask());
                (self.is_data(ty) && bits <= largest, Rule::Constant)
            }
            Op::Parameter(index) => {
                let declared = self.function.parameters.get(index as usize);
                (declared == Some(&ty) && ty != VOID, Rule::Parameter)
            }
            Op::Alu(alu) => (self.fits_signature(alu) == Some(true), Rule::Alu),
            Op::Phi => (self.is_data(ty) && operands.iter().all(|&t| t == ty), Rule::PhiOperands),
            Op::Call(callee) => {
                let callee = &shader.functions[callee.index()];
                let matches = callee.parameters == operands && callee.result == ty;
                (matches && types.pointee(ty).is_none(), Rule::Call)
            }

            Op::Construct => {
                let mut parts = operands.iter().zip(0..);
                let fits = parts.all(|(&part, index)| types.part(ty, index) == Some(part));
                (fits && types.part_count(ty) == Some(operands.len() as u32), Rule::Composite)
            }
            Op::Extract(index) => (
                matches!(*operands, [whole] if types.part(whole, index) == Some(ty)),
                Rule::Composite,
            ),
            Op::Insert(index) => {
                (types.part(ty, index).is_some_and(|part| operands == [ty, part]), Rule::Composite)
            }
            Op::Frexp => {
                let exponent = types.part(ty, 1).and_then(|exponent| types.shape(exponent));
                let fits = |&x: &TypeId| {
                    is_float(x)
                        && types.part(ty, 0) == Some(x)
                        && exponent == types.shape(x).map(|shape| (Scalar::I32, shape.1))
                };
                (
                    matches!(operands, [x] if fits(x)) && types.part_count(ty) == Some(2),
                    Rule::Operands,
                )
            }

            Op::Address(variable) => {
                let fits = types.pointee(ty) == Some(shader[variable].ty);
                (fits && !shader[variable].mode.is_addressed(), Rule::Pointer)
            }
            Op::Cast(variable) => {
                let fits = types.pointee(ty) == Some(shader[variable].ty) && operands == [I64];
                (fits && shader[variable].mode.is_addressed(), Rule::Pointer)
            }
            Op::AddressOf => (pointee().is_some() && rest.is_empty() && ty == I64, Rule::Pointer),
            Op::VariableAddress(variable) => {
                let has_address = matches!(shader[variable].mode, Mode::Storage | Mode::Workgroup);
                (has_address && operands == [I32] && ty == I64, Rule::Memory)
            }
            Op::Element => {
                let element = pointee().and_then(|whole| types.element(whole));
                (element.is_some() && element == types.pointee(ty) && rest == [I32], Rule::Pointer)
            }
            Op::Member(index) => {
                let whole = pointee().filter(|&whole| matches!(types[whole], Type::Struct(_)));
                let member = whole.and_then(|whole| types.part(whole, index));
                (member.is_some() && member == types.pointee(ty) && rest.is_empty(), Rule::Pointer)
            }
            Op::Load => {
                (pointee() == Some(ty) && self.is_data(ty) && rest.is_empty(), Rule::Pointer)
            }
            Op::Store => {
                let fits = |stored| rest == [stored] && self.is_data(stored);
                (pointee().is_some_and(fits) && ty == VOID, Rule::Pointer)
            }
            Op::ArrayLength => {
                let is_runtime =
                    pointee().is_some_and(|array| matches!(types[array], Type::Array(_, 0)));
                (is_runtime && rest.is_empty() && ty == I32, Rule::Pointer)
            }
            Op::Interpolate(at) => {
                (pointee() == Some(ty) && is_float(ty) && rest == position(at), Rule::Pointer)
            }
            Op::Atomic(atomic) => {
                (pointee().is_some_and(|cell| fits_atomic(atomic, cell, rest, ty)), Rule::Atomic)
            }

            Op::Combine => {
                let fits = matches!(*operands, [image, sampler]
                    if types[ty] == Type::SampledImage(image)
                        && matches!(types[image], Type::Image(_))
                        && types[sampler] == Type::Sampler);
                (fits, Rule::SampledImage)
            }
            Op::ImageOf => (
                matches!(*operands, [both] if types[both] == Type::SampledImage(ty)),
                Rule::SampledImage,
            ),
            Op::Image(access) => {
                let is_sampled = |&handle: &TypeId| matches!(types[handle], Type::SampledImage(_));
                let has_sampler = operands.first().is_some_and(is_sampled);
                require(has_sampler == access.action.uses_sampler(), Rule::SampledImage)?;
                (self.fits_image(access) == Some(true), Rule::Image)
            }
            Op::ImageDescriptor(variable) => {
                let held = types.without_arrays(shader[variable].ty);
                let holds_it = held == ty || types[held] == Type::SampledImage(ty);
                (
                    holds_it && matches!(types[ty], Type::Image(_)) && operands == [I32],
                    Rule::Operands,
                )
            }
            Op::SamplerDescriptor(variable) => {
                let held = &types[types.without_arrays(shader[variable].ty)];
                let holds_it = matches!(held, Type::Sampler | Type::SampledImage(_));
                (holds_it && types[ty] == Type::Sampler && operands == [I32], Rule::Operands)
            }

            Op::LoadMemory(variable) => {
                (self.fits_memory(variable, ty, false) && operands.len() == 2, Rule::Memory)
            }
            Op::StoreMemory(variable) => {
                let fits =
                    matches!(*operands, [_, _, value] if self.fits_memory(variable, value, true));
                (fits && ty == VOID, Rule::Memory)
            }
            Op::AtomicMemory(variable, atomic) => {
                let data = operands.get(2..).unwrap_or_default();
                let cell = data.first().copied().unwrap_or(ty);
                require(self.fits_memory(variable, cell, atomic != AtomicOp::Load), Rule::Memory)?;
                (fits_atomic(atomic, cell, data, ty), Rule::Atomic)
            }
            Op::BufferSize(variable) => {
                let is_buffer = matches!(shader[variable].mode, Mode::Storage | Mode::Uniform);
                (is_buffer && operands == [I32] && ty == I32, Rule::Memory)
            }

            Op::LoadInput(_) | Op::LoadOutput(_) => {
                (is_number(ty) && operands == [I32], Rule::Operands)
            }
            Op::InterpolateInput(_, at) => {
                (is_number(ty) && is_float(ty) && operands == position(at), Rule::Operands)
            }
            Op::StoreOutput(_) => (
                matches!(*operands, [I32, value, BOOL] if is_number(value)) && ty == VOID,
                Rule::Operands,
            ),
            Op::SystemValue(built_in, index) => {
                let fits = |(scalar, count): (Scalar, u32)| scalar.id() == ty && index < count;
                (system_value(built_in).is_some_and(fits) && operands.is_empty(), Rule::Operands)
            }
            Op::DriverUniform(_) => (ty == I32 && operands.is_empty(), Rule::Operands),
            Op::Derivative { .. } => (
                matches!(types.shape(ty), Some((Scalar::F32, _))) && operands == [ty],
                Rule::Operands,
            ),
            Op::Ballot => (ty == Scalar::I64.id() && operands == [BOOL], Rule::Operands),
            Op::Shuffle(_) => (ty == I32 && operands == [I32, I32], Rule::Operands),
            Op::ControlBarrier
            | Op::SubgroupBarrier
            | Op::MemoryBarrier(_)
            | Op::Demote
            | Op::EmitVertex(_)
            | Op::EndPrimitive(_) => (ty == VOID && operands.is_empty(), Rule::Operands),
        };
        require(holds, rule)?;
        require(is_legal_in(op, shader.stage), Rule::Stage)
    }

    pub(super) fn is_data(&self, ty: TypeId) -> bool {
        !matches!(self.shader.types[ty], Type::Void | Type::Pointer(_))
    }

    fn fits_memory(&self, variable: VariableId, cell: TypeId, writes: bool) -> bool {
        let allowed = match self.shader[variable].mode {
            Mode::Private | Mode::Workgroup | Mode::Storage => true,
            Mode::AnyBuffer | Mode::AnyWorkgroup => true,
            Mode::Uniform | Mode::PushConstant => !writes,
            Mode::Input | Mode::Output | Mode::Opaque => false,
        };
        let is_aligned = |scalar: Scalar| {
            let offset = self.function.constant(self.instruction.operands[1]).unwrap_or(0);
            scalar != Scalar::Bool && offset.is_multiple_of(scalar.bytes().into())
        };
        let base = if self.shader[variable].mode.is_addressed() { I64 } else { I32 };
        allowed && self.operands.starts_with(&[base, I32]) && cell.scalar().is_some_and(is_aligned)
    }
}

fn position(at: InterpolateAt) -> &'static [TypeId] {
    match at {
        InterpolateAt::Centroid => &[],
        InterpolateAt::Sample => &[I32],
        InterpolateAt::Offset => &[F32, F32],
    }
}

pub(super) fn fits_atomic(atomic: AtomicOp, cell: TypeId, data: &[TypeId], result: TypeId) -> bool {
    let suits = cell.scalar().is_some_and(|scalar| match atomic {
        AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange => scalar != Scalar::Bool,
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => scalar.is_float(),
        _ => scalar.is_int(),
    });
    suits
        && data.len() == atomic.arity()
        && data.iter().all(|&operand| operand == cell)
        && result == if atomic == AtomicOp::Store { VOID } else { cell }
}

fn is_legal_in(op: Op, stage: Stage) -> bool {
    match op {
        Op::Derivative { .. } | Op::Demote | Op::Interpolate(_) | Op::InterpolateInput(..) => {
            stage == Stage::Fragment
        }
        Op::EmitVertex(_) | Op::EndPrimitive(_) => stage == Stage::Geometry,
        Op::ControlBarrier => matches!(stage, Stage::Compute | Stage::TessellationControl),
        Op::LoadInput(_) | Op::LoadOutput(_) | Op::StoreOutput(_) => stage != Stage::Compute,
        _ => true,
    }
}
