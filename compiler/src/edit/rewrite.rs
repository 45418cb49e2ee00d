//! The walk that most passes are made of: each instruction is kept, replaced or removed.

use super::Builder;
use crate::ir::{BlockId, Function, Op, TypeId, Types, Value};
use crate::{Error, limits};
use std::mem::{replace, take};

pub(crate) enum Edit {
    Keep,
    /// Its uses get this value, which must be available where the instruction was.
    Replace(Value),
    /// Its uses must go too.
    Remove,
}

/// Which values stand for which.
pub(crate) struct Replacements(Vec<Value>);

impl Replacements {
    pub(crate) fn new(function: &Function) -> Self {
        Self((0..function.value_count()).map(Value::new).collect())
    }

    pub(crate) fn set(&mut self, old: Value, new: Value) {
        self.0[old.index()] = self.resolve(new);
    }

    pub(crate) fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.index()).filter(|&&next| next != value) {
            // Halving the path keeps long chains of copies linear.
            self.0[value.index()] = self.0.get(next.index()).copied().unwrap_or(next);
            value = next;
        }
        value
    }

    pub(crate) fn apply_to(&mut self, function: &mut Function, user: Value) {
        for operand in &mut function[user].operands {
            *operand = self.resolve(*operand);
        }
    }

    pub(crate) fn apply(&mut self, function: &mut Function) {
        for block in function.block_ids() {
            for position in 0..function[block].instructions.len() {
                let user = function[block].instructions[position];
                self.apply_to(function, user);
            }
            if let Some(operand) = function[block].terminator.operand_mut() {
                *operand = self.resolve(*operand);
            }
        }
    }
}

/// Visits every instruction in order, with its operands already replaced. What `visit` emits goes
/// in front of the instruction. Tells whether anything was replaced or removed.
pub(crate) fn rewrite(
    types: &mut Types,
    function: &mut Function,
    mut visit: impl FnMut(&mut Builder, BlockId, Value) -> Result<Edit, Error>,
) -> Result<bool, Error> {
    let mut replacements = Replacements::new(function);
    let mut b = Builder::new(take(types), replace(function, Function::new(vec![], TypeId::VOID)));
    let mut progress = false;
    let mut phis = Vec::new();
    for block in b.function.block_ids() {
        let mut instructions = take(&mut b.function[block].instructions);
        for value in instructions.drain(..) {
            if progress {
                replacements.apply_to(&mut b.function, value);
            }
            b.exact = b[value].exact;
            let edit = visit(&mut b, block, value)?;
            progress |= !matches!(edit, Edit::Keep);
            match edit {
                Edit::Keep => b.emitted.push(value),
                Edit::Replace(new) => replacements.set(value, new),
                Edit::Remove => {}
            }
            limits::INSTRUCTIONS.check(b.function.value_count())?;
        }
        phis.extend(b.emitted.iter().copied().take_while(|&value| b[value].op == Op::Phi));
        instructions.append(&mut b.emitted);
        b.function[block].instructions = instructions;
        if let Some(operand) = b.function[block].terminator.operand_mut() {
            *operand = replacements.resolve(*operand);
        }
    }
    // Only a phi can use a value that is defined later.
    for phi in phis {
        replacements.apply_to(&mut b.function, phi);
    }
    (*types, *function) = (b.types, b.function);
    Ok(progress)
}
