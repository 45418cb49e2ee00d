//! A subject's results for a case that the reference cannot run, and so cannot say what is written.

use spvhunt_case::reflect::{Direction, Reflection};
use spvhunt_case::{Case, Descriptor, Observed, Place, ScalarType};
use spvhunt_spirv::Module;
use std::collections::BTreeMap;

const WORD: ScalarType = ScalarType::Uint(32);

/// Each scalar of memory that is not as it was, then each output, with its type and its bits.
pub(crate) fn changes(
    case: &Case,
    module: &Module,
    seen: &Observed,
) -> Vec<(Place, ScalarType, u64)> {
    let reflection = Reflection::new(module, &case.inputs.specialisation);
    let mut changes = Vec::new();
    for (&descriptor, after) in &seen.memory {
        let before = case.inputs.resources.get(&descriptor).and_then(|resource| resource.bytes());
        for (offset, scalar) in scalars(&reflection, descriptor, after.len()) {
            let is_new =
                |&bits: &u64| before.and_then(|old| scalar.read(old, offset)) != Some(bits);
            let bits = scalar.read(after, offset).filter(is_new);
            changes.extend(bits.map(|bits| (Place::Memory { descriptor, offset }, scalar, bits)));
        }
    }
    for (&place, &bits) in &seen.outputs {
        changes.push((place, output_type(&reflection, case, place).unwrap_or(WORD), bits));
    }
    changes
}

/// By the block's layout. An image, which has none, is taken as words.
fn scalars(
    reflection: &Reflection,
    descriptor: Descriptor,
    length: usize,
) -> BTreeMap<usize, ScalarType> {
    let mut variables = reflection.resources().into_iter();
    let variable = variables.find(|v| (v.set, v.binding) == (descriptor.set, descriptor.binding));
    let laid_out = variable.and_then(|v| reflection.block_scalars(v.element_type, length as u32));
    let words = || (0..length).step_by(WORD.size()).map(|offset| (offset, WORD)).collect();
    laid_out.filter(|scalars| !scalars.is_empty()).map_or_else(words, BTreeMap::from_iter)
}

fn output_type(reflection: &Reflection, case: &Case, place: Place) -> Option<ScalarType> {
    let Place::Output { pipeline, stage, varying } = place else { return None };
    let (_, name) =
        case.pipelines[pipeline].entries().into_iter().find(|entry| entry.0 == stage)?;
    let mut scalars = reflection.interface(&reflection.entry_point(stage, name)?).into_iter();
    Some(
        scalars
            .find(|each| each.direction == Direction::Output && each.slot == varying.slot)?
            .scalar,
    )
}
