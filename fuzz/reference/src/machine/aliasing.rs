//! Pointer parameters that overlap. A compiler may take it that variables and parameters do not,
//! unless both are Aliased (SPIR-V, "Aliasing").

use super::{Invocation, Machine};
use crate::Stop;
use crate::program::Flags;
use crate::value::{Space, Value};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Function;
use spvhunt_spirv::spirv::{Op, Word};

/// The scalars that a variable or a parameter names.
#[derive(Clone, Copy)]
struct Named {
    space: Space,
    start: u32,
    end: u32,
    is_aliased: bool,
}

impl Named {
    fn clashes_with(self, other: Self) -> bool {
        let overlaps =
            self.space == other.space && self.start < other.end && other.start < self.end;
        overlaps && !(self.is_aliased && other.is_aliased)
    }
}

fn may_write(function: &Function) -> bool {
    let mut instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    instructions.any(|instruction| {
        matches!(instruction.op(), Op::Store | Op::CopyMemory | Op::FunctionCall | Op::ExtInst)
    })
}

impl Machine<'_> {
    /// `None` unless `id` points into registers or shared memory.
    fn named_by(&self, invocation: &Invocation, id: Word) -> Option<Named> {
        let id = self.program.id(id);
        let [Value::Pointer(to)] = invocation.registers[id.registers()] else { return None };
        let len = self.program.ty(self.program.pointee(id.ty).ok()?).len;
        matches!(to.space, Space::Local | Space::Shared(_)).then(|| Named {
            space: to.space,
            start: to.offset,
            end: to.offset.saturating_add(len),
            is_aliased: id.flags.has(Flags::ALIASED),
        })
    }

    /// Whether a function, or one that it calls, names a global variable.
    fn names_global(&mut self, function: &Function, global: Word) -> bool {
        let function = function.def_id().expect("it was called by its id");
        let named = self.named_globals.entry(function);
        named.or_insert_with(|| self.program.reflection.used_variables(function)).contains(&global)
    }

    /// Stops a call, whose arguments are in place, that may write to memory with two names.
    pub(super) fn check_parameters(
        &mut self,
        invocation: &Invocation,
        function: &Function,
    ) -> Result<(), Stop> {
        let program = self.program;
        let parameters = function.parameters.iter().filter_map(|parameter| parameter.result_id);
        for (index, parameter) in parameters.clone().enumerate() {
            let Some(own) = self.named_by(invocation, parameter) else { continue };
            let clashes = |machine: &Self, id| {
                machine.named_by(invocation, id).is_some_and(|other| own.clashes_with(other))
            };
            let has_two_names = parameters.clone().take(index).any(|id| clashes(self, id))
                || (program.globals.iter().map(|global| global.id))
                    .any(|id| clashes(self, id) && self.names_global(function, id));
            if has_two_names && may_write(function) {
                return Err(Stop::indeterminate("a parameter has an alias that is not declared"));
            }
        }
        Ok(())
    }
}
