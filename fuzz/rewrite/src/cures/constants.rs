//! Constants in the forms that constant folders get wrong.

use crate::site::Site;
use spvhunt_spirv::spirv::{GlslStd450Op, Op};
use spvhunt_spirv::{InstructionExt, id_operands};

/// Builds a vector from the lanes of a shorter constant vector, in place of that vector.
pub(super) fn constant_in_vector(site: &mut Site) -> Option<()> {
    site.only(&[Op::CompositeConstruct])?;
    let scalar = site.original.lanes(site.old.result_id?)?.0.intern(site.module, 1);
    let mut parts = Vec::new();
    for part in site.old.ids() {
        let definition = site.original.definition(part)?;
        match (definition.op(), site.original.lanes(part)?.1) {
            (Op::ConstantComposite, _) => parts.extend(definition.ids()),
            (Op::ConstantNull, lanes @ 2..) => {
                let null = site.module.intern(Op::ConstantNull, Some(scalar), Vec::new());
                parts.extend((0..lanes).map(|_| null));
            }
            _ => parts.push(part),
        }
    }
    site.replace(Op::CompositeConstruct, parts)
}

/// Gives constant vectors zeros in place of null lanes.
pub(super) fn null_lanes(site: &mut Site) -> Option<()> {
    let original = site.original;
    let is_null = |lane| original.definition(lane).is_some_and(|it| it.op() == Op::ConstantNull);
    for index in 0..site.old.operands.len() {
        if let Some(operand) = site.old.id_at(index)
            && let Some(vector) = original.definition(operand)
            && vector.op() == Op::ConstantComposite
            && vector.ids().any(is_null)
            && let Some((scalar, _)) = original.lanes(operand)
        {
            let zero = site.constant((scalar, 1), 0);
            let lanes = vector.ids().map(|lane| if is_null(lane) { zero } else { lane });
            let plain = site.module.intern(vector.op(), vector.result_type, id_operands(lanes));
            site.set_operand(index, plain)?;
        }
    }
    Some(())
}

/// Hides an operand of an operation on constants that has no result for some of them.
pub(super) fn partial_operation(site: &mut Site) -> Option<()> {
    use GlslStd450Op::{Acos, Acosh, Asin, Atanh, InverseSqrt, Log, Log2, Pow, Sqrt};
    let operand = match (site.old.op(), site.original.glsl(site.old)) {
        (Op::ShiftLeftLogical, _) => 0,
        (Op::FRem | Op::FMod, _) => 1,
        (_, Some(Acos | Acosh | Asin | Atanh | InverseSqrt | Log | Log2 | Pow | Sqrt)) => 2,
        _ => return None,
    };
    site.original.is_constant(site.old.result_id?).then(|| site.hide_operand(operand))?
}
