//! Branches, phis, calls and the ways in which an invocation ends.

use super::{Invocation, Machine, Pause, Position};
use crate::memory::Classes;
use crate::stop::{BRANCH_CONDITION, Stop};
use crate::value::{Value, mask};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};

fn entry_of(function: &Function) -> Result<Position<'_>, Stop> {
    let block = function.blocks.first().ok_or_else(Stop::malformed)?;
    Ok(Position { label: block.label_id().ok_or_else(Stop::malformed)?, rest: &block.instructions })
}

impl<'a> Machine<'a> {
    /// Puts an invocation at the start of an entry point.
    pub(crate) fn enter(
        &mut self,
        invocation: &mut Invocation<'a>,
        function: Word,
        number: u32,
    ) -> Result<(), Stop> {
        invocation.at = entry_of(self.program.function(function)?)?;
        invocation.number = number;
        invocation.calls.clear();
        invocation.uniform_uses.clear();
        (invocation.is_discarded, invocation.fenced) = (false, Classes::default());
        Ok(())
    }

    pub(super) fn control(
        &mut self,
        invocation: &mut Invocation<'a>,
        instruction: &'a Instruction,
        out: &mut Vec<Value>,
    ) -> Result<Option<Pause>, Stop> {
        let first = self.operand(invocation, instruction.operands.first());
        let target = match instruction.op() {
            Op::Branch => 0,
            Op::BranchConditional => 2 - usize::from(first.lane(0).decided(BRANCH_CONDITION)? != 0),
            Op::Switch => {
                let selector = first.lane(0).decided("a switch's selector")?;
                let label =
                    |index| instruction.wide_literal_at(index).map(|l| l & mask(first.width()));
                let mut cases = (2..instruction.operands.len()).step_by(2);
                cases.find(|&index| label(index) == Some(selector)).map_or(1, |index| index + 1)
            }
            Op::FunctionCall => return self.call(invocation, instruction, out).map(|()| None),
            Op::Return | Op::ReturnValue => {
                out.extend_from_slice(first.values);
                let Some((caller, result)) = invocation.calls.pop() else {
                    return Ok(Some(Pause::Finished));
                };
                invocation.at = caller;
                if let Some(returned) = instruction.id_at(0) {
                    self.follow(invocation, &[(result, returned)]);
                    self.assign(invocation, result, out)?;
                }
                return Ok(None);
            }
            Op::EmitVertex => return Ok(Some(Pause::EmitVertex)),
            Op::EndPrimitive => return Ok(Some(Pause::EndPrimitive)),
            Op::Unreachable => return Err(Stop::undefined("it is reached")),
            op => {
                invocation.is_discarded = true;
                return Ok((op != Op::DemoteToHelperInvocation).then_some(Pause::Finished));
            }
        };
        let label = instruction.id_at(target).ok_or_else(Stop::malformed)?;
        self.jump(invocation, label, out).map(|()| None)
    }

    fn follow(&mut self, invocation: &Invocation, copies: &[(Word, Word)]) {
        if let Some(trace) = &mut self.trace {
            trace.copy(invocation.number, copies);
        }
    }

    /// Sets each id of a pair to the second one's value, all at once.
    fn copy_all(
        &mut self,
        invocation: &mut Invocation,
        copies: &[(Word, Word)],
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        self.follow(invocation, copies);
        for &(to, from) in copies {
            let (to, from) = (self.program.id(to), self.program.id(from));
            if to.len != from.len {
                return Err(Stop::malformed());
            }
            out.extend_from_slice(&invocation.registers[from.registers()]);
        }
        let mut start = 0;
        for &(to, _) in copies {
            let end = start + self.program.id(to).len as usize;
            self.assign(invocation, to, &mut out[start..end])?;
            start = end;
        }
        Ok(())
    }

    fn jump(
        &mut self,
        invocation: &mut Invocation<'a>,
        label: Word,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let (mut rest, from) = (self.program.block(label)?, Operand::IdRef(invocation.at.label));
        let mut copies = smallvec::SmallVec::<[(Word, Word); 16]>::new();
        while let Some((phi, after)) = rest.split_first() {
            match phi.op() {
                Op::Phi => {
                    let pair = phi.operands.chunks_exact(2).find(|pair| pair[1] == from);
                    let copy = phi.result_id.zip(pair.and_then(|pair| pair[0].id_ref_any()));
                    copies.push(copy.ok_or_else(Stop::malformed)?);
                }
                Op::Line | Op::NoLine => {}
                _ if self.program.is_non_semantic(phi) => {}
                _ => break,
            }
            rest = after;
        }
        invocation.at = Position { label, rest };
        if !copies.is_empty() {
            self.copy_all(invocation, &copies, out)?;
        }
        let picks_buffers = self.program.picks_buffers;
        let mut phis = copies.iter().filter(|_| picks_buffers);
        phis.try_for_each(|&(phi, _)| self.check_one_buffer(invocation, phi))
    }

    fn call(
        &mut self,
        invocation: &mut Invocation<'a>,
        call: &Instruction,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let function = self.program.function(call.id_at(0).ok_or_else(Stop::malformed)?)?;
        if invocation.calls.len() >= self.program.module.functions.len() {
            return Err(Stop::unsupported("recursion"));
        }
        let parameters = function.parameters.iter().filter_map(|parameter| parameter.result_id);
        let copies: smallvec::SmallVec<[_; 8]> = parameters.zip(call.ids().skip(1)).collect();
        self.copy_all(invocation, &copies, out)?;
        self.check_parameters(invocation, function)?;
        invocation.calls.push((invocation.at, call.result_id.ok_or_else(Stop::malformed)?));
        invocation.at = entry_of(function)?;
        Ok(())
    }
}
