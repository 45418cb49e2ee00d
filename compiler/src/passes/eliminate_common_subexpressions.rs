//! Replaces a pure instruction with an identical one that dominates it.

use super::{Context, Progress};
use crate::Fault;
use crate::edit::{Dominators, Edit, rewrite};
use crate::ir::{Effect, Op, Shader, TypeId};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(super) fn run(shader: &mut Shader, context: &mut Context) -> Progress {
    let dominators = Dominators::new(shader.entry());
    let count = shader.entry().blocks.iter().map(|block| block.instructions.len()).sum();
    let mut seen = FxHashMap::with_capacity_and_hasher(count, FxBuildHasher);
    rewrite(&mut shader.types, &mut shader.functions[0], |b, block, value| {
        let op = b[value].op;
        let is_load = matches!(op, Op::LoadMemory(_)) && Fault::CseMergesLoads.is_active();
        let is_convergent =
            op.effect() == Effect::Convergent && Fault::CseMergesBallots.is_active();
        if op.effect() != Effect::Pure && !is_load && !is_convergent {
            return Ok(Edit::Keep);
        }
        let mut key = b[value].clone();
        if matches!(op, Op::Alu(alu) if alu.commutes() || Fault::CseCommutesAll.is_active()) {
            key.operands.sort_unstable();
        }
        if Fault::CseIgnoresType.is_active() {
            key.ty = TypeId::VOID;
        }
        let earlier = seen.entry(key).or_insert((block, value));
        let dominates =
            dominators.dominates(earlier.0, block) || Fault::CseIgnoresDominance.is_active();
        let rule = match op {
            Op::Alu(_) if b[earlier.1].operands == b[value].operands => "same-arithmetic",
            Op::Alu(_) => "commuted-arithmetic",
            _ => "same-read",
        };
        if earlier.1 != value && dominates && context.observer.allows_rule(rule) {
            return Ok(Edit::Replace(earlier.1));
        }
        *earlier = (block, value);
        Ok(Edit::Keep)
    })
}
