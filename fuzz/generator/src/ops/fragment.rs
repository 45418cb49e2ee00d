//! What only a fragment stage can do.

use crate::generator::Generator;
use crate::module::{BOOL, F32};
use crate::values::Fact;
use spvhunt_case::Stage;
use spvhunt_spirv::spirv::{Capability, Op};

pub(crate) fn is_fragment(g: &Generator) -> bool {
    g.entry.stage == Stage::Fragment && !g.function.is_shared
}

/// Whether the whole quad is here.
pub(crate) fn has_derivatives(g: &Generator) -> bool {
    is_fragment(g) && g.is_uniform()
}

/// The result is not predicted, so it goes straight to an output.
pub(crate) fn derivative(g: &mut Generator) {
    let ops = g.dice.pick(&[
        [Op::DPdx, Op::DPdxFine, Op::DPdxCoarse],
        [Op::DPdy, Op::DPdyFine, Op::DPdyCoarse],
        [Op::Fwidth, Op::FwidthFine, Op::FwidthCoarse],
    ]);
    let op = g.dice.pick(&ops);
    if op != ops[0] {
        g.module.capability(Capability::DerivativeControl);
    }
    let ty = g.new_type(|ty| ty.of(F32) == ty && ty.lanes() <= 2);
    let x = g.input(ty, Fact::INPUT);
    let value = g.op(op, ty, &[x.id]);
    g.sink(value.with(Fact::ANY));
}

pub(crate) fn is_helper(g: &mut Generator) {
    g.module.extension("SPV_EXT_demote_to_helper_invocation");
    g.module.capability(Capability::DemoteToHelperInvocation);
    let value = g.op(Op::IsHelperInvocationEXT, BOOL, &[]);
    g.offer(value);
}
