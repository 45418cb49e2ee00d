//! Pointer parameters that overlap. A compiler may take it that variables and parameters do not,
//! unless both are Aliased (SPIR-V, "Aliasing").

use super::pointer::restricted;
use super::{Invocation, Machine};
use crate::Stop;
use crate::program::{Flags, Kind, Program};
use crate::value::{Route, Space, Value};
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

/// To memory of the storage class that `parameter` points into.
fn may_write(program: &Program, function: &Function, parameter: Word) -> bool {
    let class = |pointer| match program.ty(program.id(pointer).ty).kind {
        Kind::Pointer { class, .. } => Some(class),
        _ => None,
    };
    let mut instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    instructions.any(|instruction| {
        let op = instruction.op();
        matches!(op, Op::Store | Op::CopyMemory)
            && instruction.id_at(0).and_then(class) == class(parameter)
            || op == Op::FunctionCall
            || op == Op::ExtInst && !program.is_non_semantic(instruction)
            || instruction.class.opname.starts_with("Atomic")
    })
}

impl Machine<'_> {
    /// `None` for an image, a sampler or an address.
    fn named_by(&self, invocation: &Invocation, id: Word) -> Option<Named> {
        let id = self.program.id(id);
        let [Value::Pointer(to)] = invocation.registers[id.registers()] else { return None };
        let pointee = self.program.ty(self.program.pointee(id.ty).ok()?);
        let len = match (to.space, &pointee.kind) {
            (Space::Local | Space::Shared(_), _) => pointee.len,
            _ if to.is_address() => return None,
            (Space::Bytes(_), Kind::Scalar | Kind::Vector { .. }) if !to.row_major => {
                pointee.len * pointee.scalar.size() as u32
            }
            (Space::Bytes(_), Kind::Image(_) | Kind::Opaque) => return None,
            // Its padding is not known here, so it is taken to reach the end of its buffer.
            (Space::Bytes(_), _) => u32::MAX,
            _ => return None,
        };
        Some(Named {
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

    /// Stops a call, whose arguments are in place, that may write to memory with two names. Gives
    /// each Restrict parameter its route.
    pub(super) fn check_parameters(
        &mut self,
        invocation: &mut Invocation,
        function: &Function,
    ) -> Result<(), Stop> {
        let program = self.program;
        let parameters = function.parameters.iter().filter_map(|parameter| parameter.result_id);
        for (index, parameter) in parameters.clone().enumerate() {
            if let route @ Route(1..) = program.route_of(parameter) {
                let held = &mut invocation.registers[program.id(parameter).slot as usize];
                *held = restricted(*held, route);
            }
            let Some(own) = self.named_by(invocation, parameter) else { continue };
            let clashes = |machine: &Self, id| {
                machine.named_by(invocation, id).is_some_and(|other| own.clashes_with(other))
            };
            let has_two_names = parameters.clone().take(index).any(|id| clashes(self, id))
                || (program.globals.iter().map(|global| global.id))
                    .any(|id| clashes(self, id) && self.names_global(function, id));
            if has_two_names && may_write(program, function, parameter) {
                return Err(Stop::indeterminate("a parameter has an alias that is not declared"));
            }
        }
        Ok(())
    }
}
