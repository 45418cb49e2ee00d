//! Image and sampler descriptors, alone or in arrays.

use crate::generator::Generator;
use crate::module::U32;
use spvhunt_case::{Descriptor, Feature, Resource};
use spvhunt_spirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

/// Every device has 16 sampled images, and one of ours may be an array of two.
const MAX_SAMPLED: u32 = 8;
const MAX_STORAGE: u32 = 4;
const MAX_ATTACHMENTS: u32 = 2;
const ARRAY_LENGTH: u32 = 2;

#[derive(Default)]
pub(crate) struct Descriptors {
    pub(super) sampled: u32,
    pub(super) storage: u32,
    pub(super) attachments: u32,
    /// What was reached through an index that differs between invocations.
    non_uniform: Vec<Word>,
}

pub(crate) fn can_add_sampled(g: &Generator) -> bool {
    g.descriptors.sampled < MAX_SAMPLED
}

pub(crate) fn can_add_storage(g: &Generator) -> bool {
    g.descriptors.storage < MAX_STORAGE
}

pub(crate) fn can_add_attachment(g: &Generator) -> bool {
    g.descriptors.attachments < MAX_ATTACHMENTS && super::fragment::is_fragment(g)
}

/// Declares a descriptor, or an array of them, and returns a pointer to one.
pub(super) fn declare_resource(
    g: &mut Generator,
    ty: Word,
    may_be_array: bool,
    mut make: impl FnMut(&mut Generator) -> Resource,
) -> Word {
    let (variable, class) = (g.module.id(), StorageClass::UniformConstant);
    let is_array = may_be_array && g.opts(Feature::DescriptorArrays, 25);
    let first = g.bind(variable);
    for element in 0..if is_array { ARRAY_LENGTH } else { 1 } {
        let resource = make(g);
        g.inputs.resources.insert(Descriptor { element, ..first }, resource);
    }
    g.touch(variable, class);
    if !is_array {
        g.module.variable(variable, class, ty);
        return variable;
    }
    let array = if g.opts(Feature::RuntimeDescriptorArrays, 25) {
        allow_indexing(g, Capability::RuntimeDescriptorArray);
        g.module.declare(Op::TypeRuntimeArray, None, &[ty])
    } else {
        let length = g.uint(ARRAY_LENGTH);
        g.module.declare(Op::TypeArray, None, &[ty, length])
    };
    g.module.variable(variable, class, array);
    let (pointer, index) = (g.module.pointer(class, ty), index(g));
    derive(g, Op::AccessChain, pointer, &[variable, index])
}

fn allow_indexing(g: &mut Generator, capability: Capability) {
    g.module.extension_before(5, "SPV_EXT_descriptor_indexing");
    g.module.capability(capability);
}

fn index(g: &mut Generator) -> Word {
    let element = g.dice.below(ARRAY_LENGTH);
    if !g.opts(Feature::DynamicDescriptors, 60) {
        return g.uint(element);
    }
    g.module.capability(Capability::SampledImageArrayDynamicIndexing);
    if !g.opts(Feature::NonUniformDescriptors, 60) {
        // Every invocation loads the same index.
        return g.buffered(U32, &[element.into()]).id;
    }
    allow_indexing(g, Capability::ShaderNonUniform);
    allow_indexing(g, Capability::SampledImageArrayNonUniformIndexing);
    let index = g.computed_below(U32, ARRAY_LENGTH).id;
    mark_non_uniform(g, index);
    index
}

fn mark_non_uniform(g: &mut Generator, id: Word) {
    g.module.decorate(id, Decoration::NonUniform, &[]);
    g.descriptors.non_uniform.push(id);
}

/// Makes `id` non-uniform if one of its `sources` is, as Vulkan wants up to the access itself.
pub(super) fn inherit(g: &mut Generator, id: Word, sources: &[Word]) {
    if sources.iter().any(|source| g.descriptors.non_uniform.contains(source)) {
        mark_non_uniform(g, id);
    }
}

/// A step on the way from a descriptor's variable to its use.
pub(super) fn derive(g: &mut Generator, op: Op, ty: Word, operands: &[Word]) -> Word {
    let id = g.emit_typed(op, ty, operands);
    inherit(g, id, operands);
    id
}
