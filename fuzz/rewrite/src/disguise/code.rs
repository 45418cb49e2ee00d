//! Writing new code: [`Draft::open`] starts it, and [`Draft::close`] puts it in its place.

use super::draft::{BOOL, Draft, Plain, WORD};
use spvhunt_spirv::dr::{Block, Function, Instruction, Operand};
use spvhunt_spirv::spirv::{FunctionControl, LoopControl, Op, SelectionControl, Word};
use spvhunt_spirv::{
    At, Definitions, InstructionExt, id_operands, instruction, new_block, statement, substitute,
};

impl Draft {
    /// Starts code that is to stand before the instruction at `at`.
    pub(super) fn open(&mut self, at: At) {
        let label = self.module.block_mut(at).label.clone();
        self.code = vec![Block { label, instructions: Vec::new() }];
    }

    /// The rest of the block at `at` goes on from the code's last block.
    pub(super) fn close(&mut self, at: At) {
        let (old, new) = (self.code[0].label_id().unwrap_or_default(), self.label());
        let function = &mut self.module.functions[at.function];
        substitute(function.all_inst_iter_mut().filter(|each| each.op() == Op::Phi), old, new);
        let rest = function.blocks[at.block].instructions.split_off(at.index);
        self.current().extend(rest);
        let mut code = std::mem::take(&mut self.code);
        let blocks = &mut self.module.functions[at.function].blocks;
        blocks[at.block].instructions.append(&mut code.remove(0).instructions);
        blocks.splice(at.block + 1..at.block + 1, code);
    }

    pub(super) fn current(&mut self) -> &mut Vec<Instruction> {
        &mut self.code.last_mut().expect("the code is open").instructions
    }

    /// That of the block that is being written.
    pub(super) fn label(&self) -> Word {
        self.code.last().and_then(Block::label_id).expect("the code is open")
    }

    pub(super) fn labels<const N: usize>(&mut self) -> [Word; N] {
        std::array::from_fn(|_| self.module.fresh_id())
    }

    pub(super) fn begin(&mut self, label: Word) {
        self.code.push(new_block(label, Vec::new()));
    }

    pub(super) fn statement(&mut self, op: Op, ids: &[Word]) {
        self.current().push(statement(op, ids.iter().copied()));
    }

    pub(super) fn emit_as(&mut self, op: Op, ty: Word, ids: &[Word]) -> Word {
        let id = self.module.fresh_id();
        self.current().push(instruction(op, Some(ty), Some(id), id_operands(ids.iter().copied())));
        id
    }

    pub(super) fn emit(&mut self, op: Op, plain: Plain, ids: &[Word]) -> Word {
        let ty = self.ty(plain);
        self.emit_as(op, ty, ids)
    }

    /// An operation whose ids are followed by literals.
    pub(super) fn emit_with(&mut self, op: Op, ty: Word, ids: &[Word], literals: &[u32]) -> Word {
        let id = self.emit_as(op, ty, ids);
        let made = self.current().last_mut().expect("it was just added");
        made.operands.extend(literals.iter().copied().map(Operand::LiteralBit32));
        id
    }

    pub(super) fn extract(&mut self, plain: Plain, of: Word, part: u32) -> Word {
        let ty = self.ty(plain);
        self.emit_with(Op::CompositeExtract, ty, &[of], &[part])
    }

    pub(super) fn splat(&mut self, (scalar, lanes): Plain, lane: Word) -> Word {
        match lanes {
            1 => lane,
            _ => self.emit(Op::CompositeConstruct, (scalar, lanes), &vec![lane; lanes as usize]),
        }
    }

    /// Before SPIR-V 1.4 a condition needs as many lanes as the result.
    pub(super) fn select(&mut self, plain: Plain, condition: Word, [yes, no]: [Word; 2]) -> Word {
        let condition = self.splat((BOOL.0, plain.1), condition);
        self.emit(Op::Select, plain, &[condition, yes, no])
    }

    pub(super) fn selection_merge(&mut self, merge: Word) {
        let operands = vec![Operand::IdRef(merge), SelectionControl::NONE.into()];
        self.current().push(instruction(Op::SelectionMerge, None, None, operands));
    }

    pub(super) fn loop_merge(&mut self, merge: Word, latch: Word) {
        let operands = vec![Operand::IdRef(merge), Operand::IdRef(latch), LoopControl::NONE.into()];
        self.current().push(instruction(Op::LoopMerge, None, None, operands));
    }

    /// Ends the block with a branch that the inputs always send to `taken`.
    pub(super) fn opaque_branch(&mut self, taken: Word, other: Word, merge: Option<Word>) {
        let truth = self.random.bool();
        let condition = self.opaque_bool(truth);
        merge.into_iter().for_each(|merge| self.selection_merge(merge));
        let [yes, no] = if truth { [taken, other] } else { [other, taken] };
        self.statement(Op::BranchConditional, &[condition, yes, no]);
    }

    /// A loop that takes `start` through `body` a number of times, and answers what comes out.
    pub(super) fn repeat(
        &mut self,
        trips: Word,
        start: Word,
        body: impl FnOnce(&mut Self, Word) -> Word,
    ) -> Word {
        let ([header, first, latch, merge], before) = (self.labels(), self.label());
        let [zero, one] = [0, 1].map(|value| self.word(value));
        self.statement(Op::Branch, &[header]);
        let at = self.code.len();
        self.begin(header);
        let [count, value] = [zero, start].map(|first| self.emit(Op::Phi, WORD, &[first, before]));
        let goes_on = self.emit(Op::ULessThan, BOOL, &[count, trips]);
        self.loop_merge(merge, latch);
        self.statement(Op::BranchConditional, &[goes_on, first, merge]);
        self.begin(first);
        let result = body(self, value);
        self.statement(Op::Branch, &[latch]);
        self.begin(latch);
        let next =
            [self.emit(Op::IAdd, WORD, &[count, one]), self.emit(Op::CopyObject, WORD, &[result])];
        self.statement(Op::Branch, &[header]);
        for (phi, next) in self.code[at].instructions.iter_mut().zip(next) {
            phi.operands.extend(id_operands([next, latch]));
        }
        self.begin(merge);
        // The header's own phi has other values inside the loop.
        self.emit(Op::Phi, WORD, &[value, header])
    }

    /// Adds a function, and answers its id.
    pub(super) fn add_function(
        &mut self,
        result: Word,
        parameters: Vec<Instruction>,
        blocks: Vec<Block>,
    ) -> Word {
        let types = parameters.iter().filter_map(|parameter| parameter.result_type);
        let signature =
            self.intern(Op::TypeFunction, None, id_operands([result].into_iter().chain(types)));
        let (id, end) = (self.module.fresh_id(), Some(statement(Op::FunctionEnd, [])));
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(signature)];
        let def = Some(instruction(Op::Function, Some(result), Some(id), operands));
        self.module.functions.push(Function { def, parameters, blocks, end });
        id
    }

    /// Gives the phis of `target` a value for a new edge, on which they are never used.
    pub(super) fn add_edge(&mut self, function: usize, from: Word, target: Word) -> Option<()> {
        let blocks = &self.module.functions[function].blocks;
        let block = blocks.iter().position(|block| block.label_id() == Some(target))?;
        for index in 0..blocks[block].instructions.len() {
            let at = At::new(function, block, index);
            if self.module.at_mut(at).op() == Op::Phi {
                let ty = self.module.at_mut(at).result_type?;
                let zero = self.zero(ty)?;
                self.module.at_mut(at).operands.extend(id_operands([zero, from]));
            }
        }
        Some(())
    }

    /// Whether each value is still defined on every path to its uses, and each block still follows
    /// its dominators. A new edge may undo either.
    pub(super) fn keeps_dominance(&self, function: usize) -> bool {
        let definitions = Definitions::new(&self.module);
        let flow = definitions.flow(function);
        let reaches = |id: Word, at: At| {
            !flow.is_reachable(at.block)
                || definitions.position(id).is_none_or(|home| definitions.precedes(home, at))
        };
        let count = self.module.functions[function].blocks.len();
        let is_ordered = (0..count).all(|late| (0..late).all(|early| !flow.dominates(late, early)));
        is_ordered
            && self.module.body().filter(|(at, _)| at.function == function).all(|(at, user)| {
                let ids: Vec<_> = user.ids().collect();
                let end = |label| flow.block(label).map(|block| at.in_block(block, usize::MAX));
                match user.op() {
                    Op::Phi => {
                        ids.chunks_exact(2).all(|p| end(p[1]).is_some_and(|at| reaches(p[0], at)))
                    }
                    _ => ids.into_iter().all(|id| reaches(id, at)),
                }
            })
    }
}
