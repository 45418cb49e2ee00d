//! Giving resources that were numbered apart, and so share a binding, each its own.

use crate::reflect::{DescriptorKind, ImageType, Reflection, ResourceVariable};
use crate::{Case, Inputs, Resource, ScalarType};
use spvhunt_spirv::spirv::{Decoration, Dim, Op, Word};
use spvhunt_spirv::{DecodeError, InstructionExt};
use std::collections::BTreeMap;

/// Which variables may stay on one binding.
#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    ByKind,
    ByName,
    Never,
}

fn one_descriptor_serves(a: DescriptorKind, b: DescriptorKind) -> bool {
    use DescriptorKind::{CombinedSampler, Image, Sampler};
    let shape = |ty: ImageType| {
        let is_float = matches!(ty.sampled_type, ScalarType::Float(_));
        (ty.dim, ty.arrayed, ty.multisampled, ty.storage, is_float)
    };
    match (a, b) {
        (Image(a) | CombinedSampler(a), Image(b) | CombinedSampler(b)) => shape(a) == shape(b),
        (Image(ty) | CombinedSampler(ty), Sampler) | (Sampler, Image(ty) | CombinedSampler(ty)) => {
            !ty.storage && ty.dim != Dim::DimBuffer
        }
        _ => a == b,
    }
}

fn suits(resource: &Resource, kind: DescriptorKind) -> bool {
    use DescriptorKind::*;
    match (kind, resource) {
        (UniformBuffer | StorageBuffer, Resource::Buffer(_)) => true,
        (Sampler, Resource::Sampler(_) | Resource::CombinedSampler(..)) => true,
        (Image(ty), Resource::Image(image))
        | (Image(ty) | CombinedSampler(ty), Resource::CombinedSampler(image, _)) => {
            ty.accepts(image)
        }
        _ => false,
    }
}

impl Case {
    /// The case as an application would bind it, if variables share a binding that no one descriptor
    /// can serve, as in much SPIR-V from HLSL. What has moved gets seeded inputs.
    pub fn with_separate_bindings(&self) -> Option<Self> {
        self.rebound(Sharing::ByKind)
    }

    /// `None` if no variable has to move.
    pub(crate) fn rebound(&self, sharing: Sharing) -> Option<Self> {
        let words = separate(&self.words, sharing).ok().filter(|words| *words != self.words)?;
        let mut case = Self { words, ..self.clone() }.reseeded(0)?;
        if self.has_seeded_inputs() {
            return Some(case);
        }
        let module = case.module().ok()?;
        let variables = Reflection::new(&module, &self.inputs.specialisation).resources();
        for (at, own) in &self.inputs.resources {
            let mut users =
                variables.iter().filter(|it| (it.set, it.binding) == (at.set, at.binding));
            if users.all(|variable| suits(own, variable.kind)) {
                case.inputs.resources.insert(*at, own.clone());
            }
        }
        let inputs = Inputs { resources: case.inputs.resources, ..self.inputs.clone() };
        Some(Self { words: case.words, inputs, ..self.clone() })
    }
}

/// Moves each variable that cannot share its binding with an earlier one to a free binding of the
/// set. Variables cannot share one if their kinds differ, or with `by_name` if their names do.
pub fn separate_bindings(words: &[u32], by_name: bool) -> Result<Vec<u32>, DecodeError> {
    separate(words, if by_name { Sharing::ByName } else { Sharing::ByKind })
}

fn separate(words: &[u32], sharing: Sharing) -> Result<Vec<u32>, DecodeError> {
    let mut module = spvhunt_spirv::decode(words)?;
    let resources = Reflection::new(&module, &BTreeMap::new()).resources();
    let name = |id: Word| {
        let mut names = module.debug_names.iter().filter(|each| each.op() == Op::Name);
        names.find(|each| each.id_at(0) == Some(id)).and_then(|each| each.string_at(1))
    };
    // A cbuffer's variable has no name, but its block has.
    let names = |of: &ResourceVariable| (name(of.variable), name(of.element_type));
    let may_share = |a: &ResourceVariable, b: &ResourceVariable| match sharing {
        Sharing::ByKind => one_descriptor_serves(a.kind, b.kind),
        Sharing::ByName => names(a) == names(b),
        Sharing::Never => false,
    };
    let mut bindings: BTreeMap<Word, u32> = BTreeMap::new();
    for (index, resource) in resources.iter().enumerate() {
        let place = |of: &ResourceVariable| (of.set, of.binding);
        let rivals = resources[..index].iter().filter(|other| place(other) == place(resource));
        let is_first = rivals.clone().next().is_none();
        let binding = match rivals.clone().map(|other| bindings[&other.variable]).find(|&binding| {
            let mut holders = rivals.clone().filter(|other| bindings[&other.variable] == binding);
            holders.all(|other| may_share(other, resource))
        }) {
            Some(shared) => shared,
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
