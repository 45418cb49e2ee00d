//! Variables, loads and stores.

use super::pointer::restricted;
use super::{Invocation, Machine};
use crate::Stop;
use crate::memory::{Access, Stamp};
use crate::program::{Flags, Kind, TypeIndex};
use crate::value::{Pointer, Route, Space, Value};
use spvhunt_case::{Resource, ScalarType};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Op, Word};

/// The alignment up to which an aggregate's padding may reach.
const PADDED_TO: usize = 16;

impl<'a> Machine<'a> {
    pub(super) fn access(
        &mut self,
        invocation: &mut Invocation<'a>,
        instruction: &Instruction,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        match instruction.op() {
            Op::Load => self.load_through(invocation, instruction, 0, out)?,
            Op::Store => {
                out.extend_from_slice(self.operand(invocation, instruction.operands.get(1)).values);
                self.store_through(invocation, instruction, 0, out)?;
            }
            Op::CopyMemory => {
                self.load_through(invocation, instruction, 1, out)?;
                self.store_through(invocation, instruction, 0, out)?;
            }
            Op::Variable => out.push(self.local_variable(invocation, instruction)?),
            Op::ArrayLength => {
                let (block, ty) = self.pointer(invocation, instruction, 0)?;
                let member = instruction.literal_at(1).ok_or_else(Stop::malformed)?;
                let (array, ty) = self.step_into(block, ty, member.into())?;
                out.push(Value::Bits(self.runtime_length(array, ty)? as u64));
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                out.push(self.compare_pointers(invocation, instruction)?);
            }
            _ => out.push(Value::Pointer(self.access_chain(invocation, instruction)?)),
        }
        Ok(())
    }

    fn local_variable(
        &mut self,
        invocation: &mut Invocation,
        variable: &Instruction,
    ) -> Result<Value, Stop> {
        let id = self.program.result(variable);
        let len = self.program.ty(self.program.pointee(id.ty)?).len;
        self.initialise(invocation, id.slot + 1, len, variable.id_at(1))?;
        let relaxed = id.flags.has(Flags::RELAXED);
        let route = self.program.route_of(variable.result_id.ok_or_else(Stop::malformed)?);
        Ok(Value::Pointer(Pointer { relaxed, route, ..Pointer::new(Space::Local, id.slot + 1) }))
    }

    /// Sets the `len` registers of a variable's contents.
    pub(crate) fn initialise(
        &mut self,
        invocation: &mut Invocation,
        first: u32,
        len: u32,
        initialiser: Option<Word>,
    ) -> Result<(), Stop> {
        let contents = invocation.registers.get_mut(first as usize..(first + len) as usize);
        let contents = contents.ok_or_else(Stop::malformed)?;
        match initialiser.map(|id| self.program.constant(id)) {
            None => contents.fill(Value::UNDEFINED),
            Some(values) if values.len() == contents.len() => contents.copy_from_slice(values),
            Some(_) => return Err(Stop::malformed()),
        }
        self.use_fuel(len as usize / 4)
    }

    /// Calls `visit` with each scalar, image or sampler in a value.
    fn each_scalar(
        &mut self,
        pointer: Pointer,
        ty: TypeIndex,
        visit: &mut impl FnMut(&mut Self, Pointer, &Kind, ScalarType) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let whole = self.program.ty(ty);
        let parts = match whole.kind {
            _ if whole.len == 0 => 0,
            Kind::Vector { count, .. } | Kind::Matrix { count, .. } => count,
            Kind::Array { count, .. } => count.unwrap_or(0),
            Kind::Struct(ref members) => members.len() as u32,
            _ => return visit(self, pointer, &whole.kind, whole.scalar),
        };
        for index in 0..parts {
            let (part, ty) = self.step_into(pointer, ty, index.into())?;
            self.each_scalar(part, ty, visit)?;
        }
        Ok(())
    }

    pub(crate) fn access_to(
        &self,
        invocation: &Invocation,
        region: u32,
        offset: u32,
        scalar: ScalarType,
        coherent: bool,
    ) -> Access {
        let class = self.memory.regions[region as usize].class as usize;
        let epoch = self.epochs[class];
        let subgroup = [invocation.seat.subgroup as u16, invocation.subgroup_epochs[class]];
        let (pipeline, group, invocation) = (self.pipeline, self.group, invocation.number);
        Access {
            region,
            offset,
            scalar,
            by: Stamp { pipeline, group, invocation, epoch, subgroup, coherent },
        }
    }

    pub(super) fn read_scalar(
        &mut self,
        invocation: &Invocation,
        at: Pointer,
        scalar: ScalarType,
    ) -> Result<Value, Stop> {
        let value = match at.space {
            Space::Local => {
                *invocation.registers.get(at.offset as usize).ok_or_else(Stop::malformed)?
            }
            Space::Shared(region) | Space::Bytes(region) => {
                let access = self.access_to(invocation, region, at.offset, scalar, at.coherent);
                self.reach_by(at, access, false)?;
                self.memory.load(access)?
            }
            _ => return Err(Stop::malformed()),
        };
        if let Some(trace) = &mut self.trace {
            trace.read(invocation.number, at.space, at.offset, scalar, value);
        }
        Ok(if at.relaxed { value.relaxed(scalar) } else { value })
    }

    pub(super) fn write_scalar(
        &mut self,
        invocation: &mut Invocation,
        at: Pointer,
        scalar: ScalarType,
        value: Value,
    ) -> Result<(), Stop> {
        let value = if at.relaxed { value.relaxed(scalar) } else { value };
        match at.space {
            Space::Local => {
                *invocation.registers.get_mut(at.offset as usize).ok_or_else(Stop::malformed)? =
                    value;
            }
            // A helper invocation's stores have no effect.
            Space::Bytes(_) if invocation.is_discarded => return Ok(()),
            Space::Shared(region) | Space::Bytes(region) => {
                invocation.fenced.0 &= !self.memory.regions[region as usize].class.bit();
                let access = self.access_to(invocation, region, at.offset, scalar, at.coherent);
                self.reach_by(at, access, true)?;
                self.memory.store(access, value)?;
            }
            _ => return Err(Stop::malformed()),
        }
        if let Some(trace) = &mut self.trace {
            trace.write(invocation.number, at.space, at.offset);
        }
        Ok(())
    }

    /// The pointer of a load or a store, with what its memory operands add.
    fn target(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
        index: usize,
    ) -> Result<(Pointer, TypeIndex), Stop> {
        let (mut pointer, ty) = self.pointer(invocation, instruction, index)?;
        self.apply_memory_operands(invocation, instruction, index, &mut pointer)?;
        Ok((pointer, ty))
    }

    /// Loads through operand number `index`.
    pub(super) fn load_through(
        &mut self,
        invocation: &Invocation,
        instruction: &Instruction,
        index: usize,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let (pointer, ty) = self.target(invocation, instruction, index)?;
        self.each_scalar(pointer, ty, &mut |machine, at, kind, scalar| {
            out.push(match (kind, at.space) {
                (Kind::Image(_) | Kind::Opaque, Space::Bytes(region)) => {
                    Value::Handle { image: region, sampler: region }
                }
                (_, Space::Bytes(region)) if !machine.is_buffer(region) => {
                    return Err(Stop::undefined("a buffer's descriptor holds something else"));
                }
                (Kind::Pointer { .. }, Space::Local) if at.route != Route::VARIABLE => {
                    restricted(machine.read_scalar(invocation, at, scalar)?, at.route)
                }
                _ => machine.read_scalar(invocation, at, scalar)?,
            });
            Ok(())
        })
    }

    fn is_buffer(&self, region: u32) -> bool {
        matches!(
            self.memory.regions[region as usize].binding,
            None | Some((_, Resource::Buffer(_)))
        )
    }

    /// Stores through operand number `index`.
    pub(super) fn store_through(
        &mut self,
        invocation: &mut Invocation,
        instruction: &Instruction,
        index: usize,
        values: &[Value],
    ) -> Result<(), Stop> {
        let (pointer, ty) = self.target(invocation, instruction, index)?;
        let (mut values, mut end) = (values.iter(), 0);
        self.each_scalar(pointer, ty, &mut |machine, at, _, scalar| {
            end = end.max(at.offset as usize + scalar.size());
            machine.write_scalar(
                invocation,
                at,
                scalar,
                *values.next().ok_or_else(Stop::malformed)?,
            )
        })?;
        if let Space::Bytes(region) = pointer.space
            && !matches!(self.program.ty(ty).kind, Kind::Scalar | Kind::Vector { .. })
        {
            let span = pointer.offset as usize..end.next_multiple_of(PADDED_TO);
            self.memory.regions[region as usize].spans.push(span);
        }
        Ok(())
    }
}
