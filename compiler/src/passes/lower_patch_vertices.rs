//! Turns the PatchVertices input into a uniform, since only the driver knows it.

use super::{Context, Progress};
use crate::Fault;
use crate::ir::{BuiltIn, IoData, Mode, Shader, Type};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let built_in = Some(BuiltIn::PatchVertices);
    let mut progress = false;
    for variable in &mut shader.variables {
        if variable.mode == Mode::Input && variable.io.built_in == built_in {
            let is_struct = matches!(shader.types[variable.ty], Type::Struct(_));
            let is_block = is_struct || Fault::InterfaceTypeOnNonStruct.is_active();
            variable.mode = Mode::Uniform;
            variable.io = IoData { built_in, ..IoData::default() };
            variable.interface_type = is_block.then_some(variable.ty);
            progress = true;
        }
    }
    Ok(progress)
}
