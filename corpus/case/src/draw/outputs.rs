//! Which of a stage's outputs have to be captured.

use super::{built_in, scalars};
use crate::Stage;
use crate::reflect::{Direction, EntryPoint, InterfaceScalar, Reflection};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{BuiltIn, Capability, Op};

/// The outputs that the stage may write and that no colour attachment is sure to show.
pub(super) fn hidden_outputs(reflection: &Reflection, entry: &EntryPoint) -> Vec<InterfaceScalar> {
    let (module, used) = (reflection.module, reflection.used_variables(entry.function));
    // Front ends declare the whole of gl_PerVertex, of which a shader writes a member or two.
    let is_touched = |output: &InterfaceScalar| {
        let position = 1 + usize::from(output.vertices.is_some());
        let reaches = |user: &Instruction| {
            let index = user.id_at(position).and_then(|id| reflection.integer_constant(id));
            let pair = index.zip(output.path.first()).filter(|_| user.op() == Op::AccessChain);
            user.ids().any(|id| id == output.variable)
                && pair.is_none_or(|(a, &b)| a == u64::from(b))
        };
        reflection.definition(output.variable).is_some_and(|variable| variable.id_at(1).is_some())
            || used.contains(&output.variable) && module.body().any(|(_, user)| reaches(user))
    };
    let may_access = |output: &InterfaceScalar| match (built_in(output), entry.stage) {
        (Some(BuiltIn::ClipDistance), _) => module.declares(Capability::ClipDistance),
        (Some(BuiltIn::CullDistance), _) => module.declares(Capability::CullDistance),
        (Some(BuiltIn::PointSize), Stage::Vertex) => true,
        (Some(BuiltIn::PointSize), Stage::Geometry) => {
            module.declares(Capability::GeometryPointSize)
        }
        (Some(BuiltIn::PointSize), _) => module.declares(Capability::TessellationPointSize),
        _ => true,
    };
    let mut outputs = scalars(reflection, entry, Direction::Output);
    outputs.retain(|output| may_access(output) && is_touched(output));
    let masks = outputs.iter().any(|output| built_in(output) == Some(BuiltIn::SampleMask));
    outputs.retain(|output| entry.stage != Stage::Fragment || masks || built_in(output).is_some());
    outputs
}
