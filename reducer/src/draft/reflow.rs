//! Mending a function whose branches changed: its blocks, loops, phis and dominance.

use super::{Draft, erase};
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{Flow, InstructionExt, id_operands, merge_instruction, statement};

impl Draft<'_> {
    pub(super) fn reflow(&mut self) {
        if self.rewired.is_empty() {
            return;
        }
        let mut functions = std::mem::take(&mut self.module.functions);
        for function in &mut functions {
            if function.def_id().is_some_and(|id| self.rewired.contains(&id)) {
                prune_unreachable_blocks(function);
                self.mend_uses(function);
            }
        }
        self.module.functions = functions;
        self.settle();
    }

    fn mend_uses(&mut self, function: &mut Function) {
        let flow = Flow::new(function);
        let labels: Vec<_> = function.blocks.iter().filter_map(|block| block.label_id()).collect();
        let mut homes = FxHashMap::default();
        for (index, block) in function.blocks.iter().enumerate() {
            let results = block.instructions.iter().filter_map(|each| each.result_id);
            homes.extend(results.map(|id| (id, index)));
        }
        let reaches = |id, block| {
            let dominates = |&home| flow.dominates(home, block) || !flow.is_reachable(block);
            homes.get(&id).is_none_or(dominates)
        };
        for (index, block) in function.blocks.iter_mut().enumerate() {
            for user in &mut block.instructions {
                let mended = if user.op() == Op::Phi {
                    let parents = flow.predecessors(index).iter().map(|&p| (p, labels[p]));
                    self.mend_phi(user, parents, reaches)
                } else {
                    let mut ids = user.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
                    ids.try_for_each(|id| {
                        if !reaches(*id, index) {
                            *id = self.zero(self.base.type_of(*id)?)?;
                        }
                        Some(())
                    })
                };
                if mended.is_none() && !spvhunt_spirv::is_terminator(user.op()) {
                    erase(user);
                }
            }
        }
    }

    /// Leaves one input for each parent. A new parent gets the first old input that reaches it.
    fn mend_phi(
        &mut self,
        phi: &mut Instruction,
        parents: impl Iterator<Item = (usize, Word)>,
        reaches: impl Fn(Word, usize) -> bool,
    ) -> Option<()> {
        let old: Vec<Word> = phi.ids().collect();
        let mut new = Vec::new();
        for (parent, label) in parents {
            let own = old.chunks_exact(2).filter(|pair| pair[1] == label);
            let mut values = own.chain(old.chunks_exact(2)).map(|pair| pair[0]);
            let value = values.find(|&value| reaches(value, parent));
            new.extend([value.or_else(|| self.zero(phi.result_type?))?, label]);
        }
        phi.operands = id_operands(new);
        (!phi.operands.is_empty()).then_some(())
    }
}

/// An unreachable block stays, emptied, only while a construct names it (SPIR-V §2.11).
fn prune_unreachable_blocks(function: &mut Function) {
    let flow = Flow::new(function);
    let mut stubs = FxHashMap::default();
    let mut former_loops = FxHashSet::default();
    for (index, block) in function.blocks.iter().enumerate() {
        let Some(merge) = merge_instruction(block).filter(|_| flow.is_reachable(index)) else {
            continue;
        };
        if let Some(continuing) = merge.id_at(1) {
            let repeats = flow.predecessors(index).iter().any(|&from| flow.dominates(index, from));
            if !repeats && flow.block(continuing).is_some_and(|block| flow.is_reachable(block)) {
                former_loops.insert(index);
                continue;
            }
            stubs.insert(continuing, statement(Op::Branch, block.label_id()));
        }
        stubs.extend(merge.id_at(0).map(|label| (label, statement(Op::Unreachable, []))));
    }
    let mut indices = 0..;
    function.blocks.retain_mut(|block| {
        let index = indices.next().expect("the range has no end");
        if former_loops.contains(&index) {
            block.instructions.remove(block.instructions.len() - 2);
        }
        flow.is_reachable(index) || {
            let stub = block.label_id().and_then(|label| stubs.remove(&label));
            block.instructions = Vec::from_iter(stub);
            !block.instructions.is_empty()
        }
    });
}
