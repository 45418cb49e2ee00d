//! Pointers as values: stepping them through arrays, and comparing them.

use super::{Invocation, Machine};
use crate::Stop;
use crate::program::{Flags, Kind, TypeIndex};
use crate::value::{Pointer, Space, Value, mask, signed};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};

impl Machine<'_> {
    /// Vulkan lets invocations pick different buffers only through a pointer that is NonUniform.
    pub(super) fn check_one_buffer(
        &mut self,
        invocation: &mut Invocation,
        picked: Word,
    ) -> Result<(), Stop> {
        let value = self.operand(invocation, Some(&Operand::IdRef(picked))).lane(0);
        match value {
            Value::Pointer(pointer @ Pointer { space: Space::Bytes(region), .. })
                if !pointer.is_address()
                    && !self.program.id(picked).flags.has(Flags::NON_UNIFORM)
                    && !self.is_uniform(invocation, picked, region.into()) =>
            {
                Err(Stop::indeterminate("the choice of a buffer may not be dynamically uniform"))
            }
            _ => Ok(()),
        }
    }

    /// The distance between the elements that a pointer of type `ty` steps through.
    fn element_stride(&self, pointer: Pointer, ty: TypeIndex) -> Result<i64, Stop> {
        let Kind::Pointer { pointee, stride, .. } = self.program.ty(ty).kind else {
            return Err(Stop::malformed());
        };
        let is_laid_out = matches!(pointer.space, Space::Bytes(_));
        Ok(if is_laid_out { stride } else { self.program.ty(pointee).len }.into())
    }

    /// The base of an OpPtrAccessChain, moved by its Element operand.
    pub(super) fn element(
        &self,
        invocation: &Invocation,
        chain: &Instruction,
    ) -> Result<(Pointer, TypeIndex), Stop> {
        let (mut pointer, pointee) = self.pointer_or_end(invocation, chain, 0)?;
        let [base, steps] = [0, 1].map(|index| self.operand(invocation, chain.operands.get(index)));
        let steps = signed(steps.lane(0).decided("an index")?, steps.width());
        let stride = self.element_stride(pointer, base.ty)?;
        if steps != 0 && stride == 0 {
            return Err(Stop::unsupported("OpPtrAccessChain through descriptors"));
        }
        let offset = steps.saturating_mul(stride).saturating_add(pointer.offset.into());
        if !pointer.is_address() {
            let [index, count] = pointer.element.map(i64::from);
            let index = index.saturating_add(steps);
            if !(0..=count).contains(&index) {
                return Err(Stop::undefined(format_args!("index {index} in {count} elements")));
            }
            pointer.element[0] = index as u32;
        }
        let outside = |_| Stop::indeterminate("a pointer leaves its buffer");
        pointer.offset = u32::try_from(offset).map_err(outside)?;
        Ok((pointer, pointee))
    }

    /// OpPtrEqual, OpPtrNotEqual and OpPtrDiff.
    pub(super) fn compare_pointers(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
    ) -> Result<Value, Stop> {
        let [a, b] = [0, 1].map(|index| self.operand(invocation, instruction.operands.get(index)));
        let is_equal = match (instruction.op(), a.lane(0), b.lane(0)) {
            (Op::PtrDiff, Value::Pointer(left), Value::Pointer(right)) => {
                let stride = self.element_stride(left, a.ty)?;
                let start = |of: Pointer| i64::from(of.offset) - stride * i64::from(of.element[0]);
                if (left.space, start(left)) != (right.space, start(right)) || stride == 0 {
                    return Err(Stop::indeterminate("OpPtrDiff spans two arrays"));
                }
                let distance = (i64::from(left.offset) - i64::from(right.offset)) / stride;
                let width = self.program.result(instruction).scalar.bits();
                return Ok(Value::Bits(distance as u64 & mask(width)));
            }
            (Op::PtrDiff, ..) => return Ok(Value::DOUBTFUL),
            (_, Value::Bits(0), Value::Bits(0)) => true,
            (_, Value::Bits(0), Value::Pointer(_)) | (_, Value::Pointer(_), Value::Bits(0)) => {
                false
            }
            (_, Value::Pointer(a), Value::Pointer(b)) if a.space == b.space => {
                // The end of one array may or may not be the start of something else.
                let is_end = |pointer: Pointer| pointer.element[0] == pointer.element[1];
                if is_end(a) != is_end(b) && a.element[1] != b.element[1] {
                    return Ok(Value::UNKNOWN);
                }
                a.offset == b.offset
            }
            // A driver may compare the offsets into two buffers alone.
            _ => return Ok(Value::DOUBTFUL),
        };
        Ok((is_equal == (instruction.op() == Op::PtrEqual)).into())
    }
}
