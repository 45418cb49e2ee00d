//! Replaces loads of images and samplers with their descriptors, so that each image operation
//! shows which bindings it uses.

use super::{Context, Progress};
use crate::Error;
use crate::edit::{Builder, Edit, Path, Step, rewrite};
use crate::ir::{Alu, Mode, Op, Shader, Type, TypeId, Value};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let untraceable = || Err(Error::Unsupported("images and samplers as data".to_owned()));
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let (op, ty) = (b[value].op, b[value].ty);
        let is_constant_handle =
            |&operand: &Value| b.types.is_opaque(b[operand].ty) && b[operand].op.is_floating();
        if b[value].operands.iter().any(is_constant_handle) {
            return untraceable();
        }
        let path = Path::of_access(&b.function, value);
        match op {
            Op::Store if b.types.is_opaque(b[b[value].operands[1]].ty) => untraceable(),
            _ if !b.types.is_opaque(ty) => Ok(Edit::Keep),
            Op::Combine | Op::ImageDescriptor(_) | Op::SamplerDescriptor(_) => Ok(Edit::Keep),
            Op::ImageOf => Ok(Edit::Replace(b[b[value].operands[0]].operands[0])),
            _ => match path.map(|path| (&shader.variables[path.variable.index()], path)) {
                Some((variable, path)) if variable.mode == Mode::Opaque => {
                    let (index, _) = descriptor_index(b, variable.ty, &path.steps);
                    Ok(Edit::Replace(descriptor(b, &path, ty, index)))
                }
                _ => untraceable(),
            },
        }
    })
}

fn descriptor(b: &mut Builder, path: &Path, ty: TypeId, index: Value) -> Value {
    match b.types[ty] {
        Type::SampledImage(image) => {
            let sampler = b.types.intern(Type::Sampler);
            let halves = [image, sampler].map(|half| descriptor(b, path, half, index));
            b.emit(Op::Combine, ty, &halves)
        }
        Type::Sampler => b.emit(Op::SamplerDescriptor(path.variable), ty, &[index]),
        _ => b.emit(Op::ImageDescriptor(path.variable), ty, &[index]),
    }
}

/// Flattens the steps through the arrays around a descriptor. Gives the index and the other steps.
pub(super) fn descriptor_index<'a>(
    b: &mut Builder,
    mut ty: TypeId,
    mut steps: &'a [Step],
) -> (Value, &'a [Step]) {
    let mut flat = None;
    while let (&Type::Array(element, length), [Step::Element(index), rest @ ..]) =
        (&b.types[ty], steps)
    {
        flat = Some(flat.map_or(*index, |outer| {
            let scaled = b.alu_with(Alu::IMul, outer, length.into());
            b.alu(Alu::IAdd, &[scaled, *index])
        }));
        (ty, steps) = (element, rest);
    }
    (flat.unwrap_or_else(|| b.index(0)), steps)
}
