//! Removes the variables that no instruction names. As the last pass, it also checks that what is
//! left is within the limits on memory, and declares the shader lowered.

use super::{Context, Progress};
use crate::edit::remove_unused;
use crate::ir::{Mode, Shader};
use crate::limits;

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    remove_unused(shader, |_| false);
    let bytes = |mode| -> u64 {
        let variables = shader.variables.iter().filter(|variable| variable.mode == mode);
        variables.map(|variable| u64::from(variable.size).next_multiple_of(8)).sum()
    };
    limits::PRIVATE_BYTES.check(bytes(Mode::Private))?;
    limits::WORKGROUP_BYTES.check(bytes(Mode::Workgroup))?;
    shader.lowered = true;
    Ok(true)
}
