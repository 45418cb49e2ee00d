//! Images and samplers, however they are come by, to a load from a variable of their own.

use super::{Edit, edit};
use crate::base::{Base, descriptor_of};
use crate::draft::Draft;
use spvhunt_case::Resource;
use spvhunt_spirv::At;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Dim, Op, StorageClass, Word};

pub(super) fn load_directly(base: &Base) -> Vec<Edit> {
    let handles =
        base.body().filter(|(_, each)| each.result_type.is_some_and(|ty| base.is_handle(ty)));
    handles.map(|(at, _)| edit(move |draft| reload(draft, at))).collect()
}

fn reload(draft: &mut Draft, at: At) -> Option<()> {
    let old = draft.base.at(at).result_id?;
    let mut code = Vec::new();
    let new = load_from_new_variable(draft, &mut code, old)?;
    draft.insert_before(at, code.pop()?);
    draft.replace(old, new);
    Some(())
}

/// Emits a load that gives the same image or sampler as `handle`.
pub(super) fn load_from_new_variable(
    draft: &mut Draft,
    code: &mut Vec<Instruction>,
    handle: Word,
) -> Option<Word> {
    let base = draft.base;
    let ty = base.type_of(handle)?;
    let reflection = base.reflection();
    let (mut image, mut sampler) = (None, None);
    for (variable, path) in
        [handle].into_iter().chain(base.ancestors(handle)).filter_map(|id| base.origin(id))
    {
        let descriptor = descriptor_of(&reflection, variable, path.first().copied().unwrap_or(0));
        match descriptor.and_then(|descriptor| base.case.inputs.resources.get(&descriptor)) {
            Some(Resource::Image(found)) => image = image.or(Some(found)),
            Some(Resource::Sampler(found)) => sampler = sampler.or(Some(found)),
            Some(Resource::CombinedSampler(a, b)) => {
                (image, sampler) = (image.or(Some(a)), sampler.or(Some(b)))
            }
            Some(Resource::Buffer(_)) | None => {}
        }
    }
    let (image, sampler) = (image.cloned(), sampler.cloned());
    let resource = match base.op_of(ty)? {
        Op::TypeImage => image.map(Resource::Image),
        Op::TypeSampler => sampler.map(Resource::Sampler),
        _ => image.zip(sampler).map(|(image, sampler)| Resource::CombinedSampler(image, sampler)),
    };
    // A subpass input needs the attachment index of its old variable.
    let is_subpass = base.definition(ty)?.operands.contains(&Dim::DimSubpassData.into());
    if is_subpass {
        return None;
    }
    let variable = draft.variable(StorageClass::UniformConstant, ty);
    draft.bind(variable, resource);
    Some(draft.module.emit(code, Op::Load, ty, &[variable]))
}
