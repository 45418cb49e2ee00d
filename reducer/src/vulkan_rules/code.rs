//! Rules on constants and control flow.

use super::{Check, Rule, shape};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{MemorySemantics, Op, Word};
use spvhunt_spirv::{InstructionExt, Module, branch_targets};

impl Check<'_, '_> {
    pub(super) fn constants(&mut self, module: &Module) {
        let reflection = self.reflection;
        let composites =
            module.types_global_values.iter().filter(|each| each.op() == Op::ConstantComposite);
        let mut parts =
            composites.flat_map(InstructionExt::ids).filter_map(|id| reflection.definition(id));
        self.require(
            Rule::ConstantsHoldNoSpecialisation,
            parts.all(|part| !part.class.opname.starts_with("Spec")),
        );
        let operands = module
            .functions
            .iter()
            .flat_map(Function::all_inst_iter)
            .flat_map(|each| &each.operands);
        let mut semantics = operands.filter_map(|operand| match *operand {
            Operand::IdMemorySemantics(id) => u32::try_from(reflection.integer_constant(id)?).ok(),
            _ => None,
        });
        let are_defined = semantics.all(|bits| MemorySemantics::from_bits(bits).is_some());
        self.require(Rule::MemorySemanticsAreDefined, are_defined);
        for constant in &module.types_global_values {
            if let Some(&Operand::LiteralSpecConstantOpInteger(op)) = constant.operands.first() {
                let operands = constant.ids().filter_map(|id| reflection.definition(id));
                let types = [constant].into_iter().chain(operands).map(|each| each.result_type);
                let shapes = types.map(|ty| shape(&reflection.type_of(ty?)));
                self.broken.operations.insert((op, shapes.collect()));
            }
        }
    }

    /// From every block that can run there must be a way out, with constant conditions decided.
    /// A sound module may have blocks that lead only to OpUnreachable, so those are counted apart.
    pub(super) fn termination(&mut self, function: &Function) {
        let blocks = function.blocks.iter();
        let mut unvisited: FxHashMap<Word, &Instruction> =
            blocks.filter_map(|block| block.label_id().zip(block.instructions.last())).collect();
        let mut sources: FxHashMap<Word, Vec<Word>> = FxHashMap::default();
        let mut pending =
            Vec::from_iter(function.blocks.first().and_then(|block| block.label_id()));
        sources.extend(pending.iter().map(|&entry| (entry, Vec::new())));
        let (mut returns, mut dead_ends) = (Vec::new(), Vec::new());
        while let Some(label) = pending.pop() {
            let Some(terminator) = unvisited.remove(&label) else { continue };
            let condition = terminator.id_at(0).and_then(|id| self.reflection.definition(id));
            let (skipped, taken) = match (terminator.op(), condition.map(InstructionExt::op)) {
                (Op::BranchConditional, Some(Op::ConstantTrue)) => (0, 1),
                (Op::BranchConditional, Some(Op::ConstantFalse | Op::ConstantNull)) => (1, 1),
                _ => (0, usize::MAX),
            };
            let before = pending.len();
            pending.extend(branch_targets(terminator).skip(skipped).take(taken));
            pending[before..]
                .iter()
                .for_each(|&target| sources.entry(target).or_default().push(label));
            if terminator.op() == Op::Unreachable {
                dead_ends.push(label);
            } else if pending.len() == before {
                returns.push(label);
            }
        }
        for (rule, mut exits) in [(Rule::BlocksCanReturn, returns), (Rule::LoopsCanEnd, dead_ends)]
        {
            while let Some(label) = exits.pop() {
                exits.extend(sources.remove(&label).unwrap_or_default());
            }
            self.count(rule, sources.len());
        }
    }
}
