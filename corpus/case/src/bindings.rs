//! Giving resources that were numbered apart, and so share a binding, each its own.

use crate::reflect::{DescriptorKind, Reflection, ResourceVariable};
use spvhunt_spirv::spirv::{Decoration, Op, Word};
use spvhunt_spirv::{DecodeError, InstructionExt};
use std::collections::BTreeMap;

/// Moves each variable that cannot share its binding with an earlier one to a free binding of the
/// set. Variables cannot share one if their kinds differ, or with `by_name` if their names do.
pub fn separate_bindings(words: &[u32], by_name: bool) -> Result<Vec<u32>, DecodeError> {
    let mut module = spvhunt_spirv::decode(words)?;
    let resources = Reflection::new(&module, &BTreeMap::new()).resources();
    let name = |id: Word| {
        let mut names = module.debug_names.iter().filter(|each| each.op() == Op::Name);
        names.find(|each| each.id_at(0) == Some(id)).and_then(|each| each.string_at(1))
    };
    // A cbuffer's variable has no name, but its block has.
    let names = |of: &ResourceVariable| (name(of.variable), name(of.element_type));
    let may_share = |a: &ResourceVariable, b: &ResourceVariable| match (a.kind, b.kind) {
        _ if by_name => names(a) == names(b),
        (DescriptorKind::Image(image), DescriptorKind::Sampler)
        | (DescriptorKind::Sampler, DescriptorKind::Image(image)) => !image.storage,
        (first, second) => first == second,
    };
    let mut bindings: BTreeMap<Word, u32> = BTreeMap::new();
    for (index, resource) in resources.iter().enumerate() {
        let place = |of: &ResourceVariable| (of.set, of.binding);
        let mut rivals = resources[..index].iter().filter(|other| place(other) == place(resource));
        let is_first = rivals.clone().next().is_none();
        let binding = match rivals.find(|other| may_share(other, resource)) {
            Some(same) => bindings[&same.variable],
            None if is_first => resource.binding,
            None => {
                let in_set = resources.iter().filter(|other| other.set == resource.set);
                let taken = in_set.map(|it| *bindings.get(&it.variable).unwrap_or(&it.binding));
                taken.max().unwrap_or(0).saturating_add(1)
            }
        };
        bindings.insert(resource.variable, binding);
    }
    for annotation in &mut module.annotations {
        if let Some(&binding) = annotation.id_at(0).and_then(|id| bindings.get(&id))
            && let [_, decoration, number] = &mut annotation.operands[..]
            && *decoration == Decoration::Binding.into()
        {
            *number = binding.into();
        }
    }
    Ok(module.encode())
}
