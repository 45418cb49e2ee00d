//! A dispatch cut down to one invocation, which can neither race nor depend on an order.

use crate::bindings::Sharing;
use crate::{Case, Pipeline, uses_subgroups};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op};
use spvhunt_spirv::{InstructionExt, instruction};

impl Case {
    /// Each variable also gets a binding of its own, so that none is another's undeclared alias.
    /// `None` if the invocations must work together.
    pub(crate) fn one_invocation(&self, entry: &str) -> Option<Self> {
        let mut module = self.module().ok()?;
        let quads = [
            Capability::ComputeDerivativeGroupQuadsKHR,
            Capability::ComputeDerivativeGroupLinearKHR,
        ];
        if uses_subgroups(&module) || quads.iter().any(|&each| module.declares(each)) {
            return None;
        }
        let has =
            |instruction: &Instruction, operand: Operand| instruction.operands.contains(&operand);
        module.annotations.retain(|each| !has(each, BuiltIn::WorkgroupSize.into()));
        let sizes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId];
        module.execution_modes.retain(|each| !sizes.iter().any(|&size| has(each, size.into())));
        let computes =
            module.entry_points.iter().filter(|it| has(it, ExecutionModel::GLCompute.into()));
        let functions =
            std::collections::BTreeSet::from_iter(computes.filter_map(|it| it.id_at(1)));
        for function in functions {
            let mut operands = vec![Operand::IdRef(function), ExecutionMode::LocalSize.into()];
            operands.extend([1; 3].map(Operand::LiteralBit32));
            module.execution_modes.push(instruction(Op::ExecutionMode, None, None, operands));
        }
        let pipelines = vec![Pipeline::Compute { entry: entry.to_owned(), groups: [1; 3] }];
        let alone =
            Self { words: module.encode(), pipelines, expectations: Vec::new(), ..self.clone() };
        let alone = if self.has_seeded_inputs() { alone.reseeded(0)? } else { alone };
        Some(alone.rebound(Sharing::Never).unwrap_or(alone))
    }
}
