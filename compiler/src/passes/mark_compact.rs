//! Marks the built-in arrays whose elements are packed four to a location.

use super::{Context, Progress};
use crate::ir::BuiltIn::{ClipDistance, CullDistance, SampleMask, TessLevelInner, TessLevelOuter};
use crate::ir::Shader;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let mut progress = false;
    for io in shader.variables.iter_mut().map(|variable| &mut variable.io) {
        if let Some(ClipDistance | CullDistance | TessLevelInner | TessLevelOuter | SampleMask) =
            io.built_in
        {
            progress |= !std::mem::replace(&mut io.compact, true);
        }
    }
    Ok(progress)
}
