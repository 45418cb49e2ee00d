//! Subgroup operations in a draw. Nothing is known of their results, which go straight to a buffer.

use super::{arithmetic, moves};
use crate::generator::Generator;
use crate::module::BOOL;
use crate::values::Fact;
use spvhunt_case::{Feature, Stage};
use spvhunt_spirv::spirv::{GroupOperation, Op};

fn feature(g: &Generator) -> Feature {
    match g.entry.stage {
        Stage::Fragment => Feature::FragmentSubgroups,
        _ => Feature::VertexSubgroups,
    }
}

pub(crate) fn can_be_in_draw(g: &Generator) -> bool {
    g.entry.stage != Stage::Compute
        && g.has_subgroups()
        && g.may(feature(g))
        && g.has_output_buffer()
}

pub(crate) fn in_draw(g: &mut Generator) {
    g.uses(feature(g));
    // Storing must not compute on a value that may be undefined.
    let storable = g.storable();
    let ty = g.subgroup_type(|ty| storable(ty.scalar()));
    let x = g.input(ty, Fact::INPUT);
    let result = match g.dice.below(6) {
        0 | 1 if g.takes(Feature::SubgroupArithmetic) => {
            let (op, scan) = (arithmetic::combination(g, ty).0, g.dice.below(3));
            g.across(op, ty, &[GroupOperation::Reduce as u32 + scan, x.id])
        }
        0..4 => {
            let op = moves::choose(g, g.entry.stage == Stage::Fragment);
            let amount = moves::amount(g, op);
            g.across(op, ty, &[x.id, amount.id])
        }
        4 => g.across(Op::GroupNonUniformBroadcastFirst, ty, &[x.id]),
        _ => {
            let (own, condition) = (g.own_lane(), g.exact(BOOL));
            g.store_result(own);
            g.ballot(condition)
        }
    };
    g.store_result(result);
}
