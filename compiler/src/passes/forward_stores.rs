//! Within a block, replaces a load with the value that was last stored to or loaded from its place.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::{Edit, rewrite};
use crate::ir::{Effect, Function, Mode, Op, Scalar, Shader, Value, VariableId};
use rustc_hash::FxHashMap;

/// One buffer or allocation: a variable, and a descriptor index or an address.
type Base = (VariableId, Value);

/// Memory that no other may alias.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    /// Any two storage buffers may be the same memory.
    Buffers,
    /// All of it, where addresses point into it.
    Workgroup,
    Own(VariableId),
    At(Value),
}

/// What is known of some memory that nothing else aliases.
#[derive(Default)]
struct Contents {
    /// What was last stored to.
    base: Option<Base>,
    /// Values at constant offsets from that base. They survive stores to other such offsets.
    fixed: FxHashMap<u64, Value>,
    /// Values anywhere else, which any store might overwrite.
    loose: FxHashMap<(Base, Value), Value>,
}

impl Contents {
    fn cell(&mut self, function: &Function, base: Base, offset: Value, value: Value) -> &mut Value {
        match function.constant(offset) {
            Some(offset) if self.base == Some(base) => self.fixed.entry(offset).or_insert(value),
            _ => self.loose.entry((base, offset)).or_insert(value),
        }
    }

    fn store(&mut self, function: &Function, base: Base, offset: Value, value: Value) {
        let size = |value: Value| u64::from(function[value].ty.scalar().map_or(8, Scalar::bytes));
        if !Fault::ForwardIgnoresAliasing.is_active() {
            self.loose = FxHashMap::default();
        }
        match function.constant(offset) {
            Some(start) if self.base == Some(base) => {
                // Accesses are aligned, so whatever overlaps starts in the same eight bytes.
                for other in start & !7..start + size(value) {
                    if self.fixed.get(&other).is_some_and(|&held| other + size(held) > start) {
                        self.fixed.remove(&other);
                    }
                }
            }
            _ => (self.base, self.fixed) = (Some(base), FxHashMap::default()),
        }
        *self.cell(function, base, offset, value) = value;
    }
}

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let has_workgroup_addresses = shader.variables.iter().any(|v| v.mode == Mode::AnyWorkgroup);
    let memory_of = |(id, index): Base| match shader.variables[id.index()].mode {
        Mode::AnyBuffer if Fault::ForwardTrustsAddresses.is_active() => Memory::At(index),
        Mode::Storage | Mode::AnyBuffer => Memory::Buffers,
        Mode::Workgroup | Mode::AnyWorkgroup if has_workgroup_addresses => Memory::Workgroup,
        _ => Memory::Own(id),
    };
    let mut memories: FxHashMap<Memory, Contents> = FxHashMap::default();
    let mut current_block = None;
    rewrite(&mut shader.types, &mut shader.functions[0], |b, block, value| {
        if current_block.replace(block) != Some(block) {
            memories = FxHashMap::default();
        }
        let instruction = &b[value];
        let (op, operands) = (instruction.op, &instruction.operands);
        let plain = op.variable().filter(|id| !shader.variables[id.index()].coherent);
        match (op, plain) {
            (Op::LoadMemory(_), Some(variable)) => {
                let contents = memories.entry(memory_of((variable, operands[0]))).or_default();
                let held = *contents.cell(&b.function, (variable, operands[0]), operands[1], value);
                if held != value && b[held].ty == instruction.ty {
                    return Ok(Edit::Replace(held));
                }
            }
            (Op::StoreMemory(_), Some(variable)) => {
                let contents = memories.entry(memory_of((variable, operands[0]))).or_default();
                contents.store(&b.function, (variable, operands[0]), operands[1], operands[2]);
            }
            (Op::StoreOutput(_), _) => {}
            _ if op.effect() == Effect::Writes => memories = FxHashMap::default(),
            _ => {}
        }
        Ok(Edit::Keep)
    })
}
