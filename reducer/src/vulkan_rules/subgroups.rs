//! Rules on the constant operands of subgroup operations.

use super::{Check, Rule};
use spvhunt_spirv::dr::Function;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, Module};

/// No device with clusters has smaller subgroups.
const SAFE_CLUSTER: u64 = 4;

impl Check<'_, '_> {
    pub(super) fn subgroup_operands(&mut self, module: &Module) {
        let all = module.functions.iter().flat_map(Function::all_inst_iter);
        for operation in all.filter(|each| spvhunt_case::is_subgroup_operation(each.op())) {
            let constant = |index| self.reflection.integer_constant(operation.id_at(index)?);
            match (operation.op(), constant(2), constant(3)) {
                (Op::GroupNonUniformQuadSwap, Some(3..), _)
                | (Op::GroupNonUniformQuadBroadcast, Some(4..), _) => {
                    self.count(Rule::QuadsHaveFourLanes, 1);
                }
                (.., Some(cluster)) => {
                    self.require(Rule::ClustersArePowersOfTwo, cluster.is_power_of_two());
                    self.count(
                        Rule::ClustersFit,
                        cluster.saturating_sub(SAFE_CLUSTER).min(1 << 16) as usize,
                    );
                }
                _ => {}
            }
        }
    }
}
