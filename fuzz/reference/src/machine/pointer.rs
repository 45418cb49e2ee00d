//! Pointers and access chains, into memory and into descriptor arrays.

use super::memory_operands::check_alignment;
use super::{Invocation, Machine};
use crate::Stop;
use crate::memory::Access;
use crate::program::{Flags, Kind, TypeIndex};
use crate::value::{Pointer, Route, Space, Value, signed};
use spvhunt_case::Descriptor;
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};

/// What a value points at, if it is a pointer or an address that may be in its buffer.
fn as_pointer(value: Value) -> Option<Pointer> {
    match value {
        Value::Pointer(pointer) => Some(pointer),
        Value::Address(address) if address.is_whole() => {
            let pointer =
                Pointer::new(Space::Bytes(address.region), address.offset.try_into().ok()?);
            Some(Pointer { route: Route::ADDRESS, ..pointer })
        }
        _ => None,
    }
}

/// A pointer as it comes out of a Restrict declaration.
pub(super) fn restricted(value: Value, route: Route) -> Value {
    let applies = |to: &Pointer| to.space == Space::Local || to.is_address();
    as_pointer(value).filter(applies).map_or(value, |to| Value::Pointer(Pointer { route, ..to }))
}

impl Machine<'_> {
    /// An operand as a pointer, and the type that it points at.
    #[inline]
    pub(super) fn pointer(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
        index: usize,
    ) -> Result<(Pointer, TypeIndex), Stop> {
        let (pointer, ty) = self.pointer_or_end(invocation, instruction, index)?;
        Ok((not_at_end(pointer)?, ty))
    }

    /// The same, where it may point just past the last element of its array.
    #[inline]
    pub(super) fn pointer_or_end(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
        index: usize,
    ) -> Result<(Pointer, TypeIndex), Stop> {
        let operand = self.operand(invocation, instruction.operands.get(index));
        let &[value] = operand.values else { return Err(Stop::malformed()) };
        match (as_pointer(value), value) {
            (Some(Pointer { space: Space::Unbound(variable), .. }), _) => {
                Err(self.unbound(variable))
            }
            (Some(pointer), _) => Ok((pointer, self.program.pointee(operand.ty)?)),
            (_, Value::UNKNOWN | Value::DOUBTFUL) => {
                Err(Stop::indeterminate("a pointer is not known"))
            }
            (_, Value::Bits(1..) | Value::Address(_)) => {
                Err(Stop::undefined("use of an address that is in no buffer"))
            }
            _ => Err(Stop::undefined("use of a null or undefined pointer")),
        }
    }

    /// Checks what an access owes to the way that its pointer came by.
    #[inline]
    pub(super) fn reach_by(
        &mut self,
        at: Pointer,
        access: Access,
        writes: bool,
    ) -> Result<(), Stop> {
        if at.is_address() {
            check_alignment(at.offset, access.scalar.size() as u32)?;
        }
        self.memory.note_route(access, at.route, writes)
    }

    pub(crate) fn descriptor(&self, variable: Word, element: u32) -> Descriptor {
        let number = |name| self.program.reflection.decoration_number(variable, None, name);
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding].map(number);
        Descriptor { set: set.unwrap_or(0), binding: binding.unwrap_or(0), element }
    }

    fn unbound(&self, variable: Word) -> Stop {
        Stop::unsupported(format_args!("an input for {}", self.descriptor(variable, 0)))
    }

    pub(super) fn access_chain(
        &mut self,
        invocation: &mut Invocation,
        chain: &Instruction,
    ) -> Result<Pointer, Stop> {
        let has_element = chain.op() == Op::PtrAccessChain;
        let (mut pointer, mut ty) = match has_element {
            true => self.element(invocation, chain)?,
            false => self.pointer(invocation, chain, 0)?,
        };
        let base = self.program.ty(self.operand(invocation, chain.operands.first()).ty);
        let is_pushed =
            matches!(base.kind, Kind::Pointer { class: StorageClass::PushConstant, .. });
        let mut is_in_pushed_array = false;
        for operand in chain.operands.iter().skip(1 + usize::from(has_element)) {
            let index = self.operand(invocation, Some(operand));
            let index = signed(index.lane(0).decided("an index")?, index.width());
            is_in_pushed_array |=
                is_pushed && matches!(self.program.ty(ty).kind, Kind::Array { .. });
            let id = chain.result_id.ok_or_else(Stop::malformed)?;
            if is_in_pushed_array && !self.is_uniform(invocation, id, index) {
                return Err(Stop::indeterminate(
                    "an index into push constants may not be dynamically uniform",
                ));
            }
            if matches!(pointer.space, Space::Descriptors(_))
                && !self.is_uniform(invocation, id, index)
                && !self.program.id(id).flags.has(Flags::NON_UNIFORM)
            {
                return Err(Stop::indeterminate(
                    "a descriptor's index may not be dynamically uniform",
                ));
            }
            (pointer, ty) = self.step_into(not_at_end(pointer)?, ty, index)?;
        }
        Ok(pointer)
    }

    /// Whether each invocation so far had this index at this dynamic instance of the chain.
    pub(super) fn is_uniform(
        &mut self,
        invocation: &mut Invocation,
        chain: Word,
        index: i64,
    ) -> bool {
        let uses = invocation.uniform_uses.entry(chain).or_default();
        *uses += 1;
        *self.uniform_indices.entry((chain, *uses)).or_insert(index) == index
    }

    pub(super) fn runtime_length(&self, array: Pointer, ty: TypeIndex) -> Result<usize, Stop> {
        match (array.space, &self.program.ty(ty).kind) {
            (Space::Bytes(region), &Kind::Array { stride: stride @ 1.., .. }) => {
                let len = self.memory.regions[region as usize].len;
                Ok(len.saturating_sub(array.offset as usize) / stride as usize)
            }
            _ => Err(Stop::malformed()),
        }
    }

    /// A pointer to one part of a composite, and the part's type.
    pub(super) fn step_into(
        &self,
        from: Pointer,
        ty: TypeIndex,
        index: i64,
    ) -> Result<(Pointer, TypeIndex), Stop> {
        let (mut to, whole) = (Pointer { element: [0, 1], ..from }, self.program.ty(ty));
        let scalar_size = whole.scalar.size() as u32;
        let (part, count, stride) = match whole.kind {
            Kind::Vector { lane, count } => {
                (lane, count, if from.row_major { from.matrix_stride } else { scalar_size })
            }
            Kind::Matrix { column, count } => {
                (column, count, if from.row_major { scalar_size } else { from.matrix_stride })
            }
            Kind::Array { element, count: Some(count), stride } => (element, count, stride),
            Kind::Array { element, .. } if matches!(from.space, Space::Descriptors(_)) => {
                (element, u32::MAX, 0)
            }
            Kind::Array { element, stride, .. } => {
                (element, self.runtime_length(from, ty)? as u32, stride)
            }
            Kind::Struct(ref members) => {
                let member = members.get(index as usize).ok_or_else(Stop::malformed)?;
                let is_laid_out = matches!(from.space, Space::Bytes(_));
                to.offset = to.offset.saturating_add(if is_laid_out {
                    member.offset
                } else {
                    member.first
                });
                (to.matrix_stride, to.row_major) = (member.matrix_stride, member.row_major);
                to.coherent |= member.coherent;
                to.relaxed |= member.relaxed;
                return Ok((to, member.ty));
            }
            _ => return Err(Stop::malformed()),
        };
        let Some(index) = u32::try_from(index).ok().filter(|&index| index < count) else {
            return Err(Stop::undefined(format_args!("index {index} in {count} elements")));
        };
        let stride = match from.space {
            Space::Bytes(_) => stride,
            Space::Local | Space::Shared(_) => self.program.ty(part).len,
            Space::Descriptors(variable) | Space::Unbound(variable) => {
                let descriptor = self.descriptor(variable, index);
                let missing = || Stop::unsupported(format_args!("an input for {descriptor}"));
                to.space = Space::Bytes(self.memory.find(descriptor).ok_or_else(missing)?);
                0
            }
        };
        if matches!(whole.kind, Kind::Array { .. }) && to.space == from.space {
            to.element = [index, count];
        }
        to.offset = to.offset.saturating_add(index.saturating_mul(stride));
        Ok((to, part))
    }
}

fn not_at_end(pointer: Pointer) -> Result<Pointer, Stop> {
    match pointer.element {
        [index, count] if index < count => Ok(pointer),
        [index, count] => Err(Stop::undefined(format_args!("index {index} in {count} elements"))),
    }
}
