//! The execution modes that tessellation and geometry stages must declare and agree on.

use super::Context;
use crate::{Result, unfit, within};
use spvhunt_case::reflect::{Direction, EntryPoint};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::ExecutionMode::{self, *};

impl Context<'_> {
    /// How many vertices each primitive has. `stages` holds one tessellation stage or both.
    pub(super) fn tessellation(&self, stages: &[&EntryPoint], vertices: u32) -> Result<u32> {
        // A stand-in declares the first of the choices.
        let one_of = |choices: &[ExecutionMode], is_needed: bool| {
            let declared: Vec<_> = choices.iter().filter(|&&m| self.declares(stages, m)).collect();
            match declared[..] {
                [&mode] => Ok(mode),
                [] if stages.len() == 1 || !is_needed => Ok(choices[0]),
                _ => unfit(format!("the tessellation stages need exactly one of {choices:?}")),
            }
        };
        let domain = one_of(&[Triangles, Quads, Isolines], true)?;
        one_of(&[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd], true)?;
        let primitive_vertices = match domain {
            _ if self.declares(stages, PointMode) => 1,
            Isolines => 2,
            _ => 3,
        };
        one_of(&[VertexOrderCcw, VertexOrderCw], primitive_vertices == 3)?;

        let mut sizes: Vec<_> =
            stages.iter().filter_map(|s| self.count(s, OutputVertices)).collect();
        sizes.dedup();
        let patch_size = match sizes[..] {
            [size] if size > 0 => size,
            [] if stages.len() == 1 => vertices,
            _ => return unfit("the tessellation stages need one positive OutputVertices"),
        };
        let limit = self.limits.max_tessellation_patch_size;
        within(patch_size.max(vertices), limit, "maxTessellationPatchSize")?;
        let outputs = self.scalars(stages[0], Direction::Output);
        let copies = outputs.iter().map(|output| if output.patch { 1 } else { patch_size });
        let limit = self.limits.max_tessellation_control_total_output_components;
        within(copies.sum::<u32>(), limit, "maxTessellationControlTotalOutputComponents")?;
        Ok(primitive_vertices)
    }

    /// How many vertices the geometry stage takes in.
    pub(super) fn geometry(&self, entry: &EntryPoint) -> Result<u32> {
        let positive = |mode| self.count(entry, mode).filter(|&count| count > 0);
        let (Some(emitted), Some(invocations), Some(taken)) = (
            positive(OutputVertices),
            positive(Invocations),
            self.reflection.geometry_input_vertices(entry),
        ) else {
            return unfit("a geometry stage needs positive OutputVertices and Invocations");
        };
        let limits = self.limits;
        within(emitted, limits.max_geometry_output_vertices, "maxGeometryOutputVertices")?;
        within(
            invocations,
            limits.max_geometry_shader_invocations,
            "maxGeometryShaderInvocations",
        )?;
        let outputs = self.scalars(entry, Direction::Output);
        let components: u32 = outputs.iter().map(|output| output.scalar.bits().div_ceil(32)).sum();
        let total = u64::from(components) * u64::from(emitted);
        let limit = limits.max_geometry_total_output_components;
        within(total, limit, "maxGeometryTotalOutputComponents")?;
        Ok(taken)
    }

    pub(super) fn declares(&self, stages: &[&EntryPoint], mode: ExecutionMode) -> bool {
        stages.iter().any(|stage| self.reflection.execution_mode(stage, mode).is_some())
    }

    fn count(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<u32> {
        match self.reflection.execution_mode(entry, mode)? {
            [Operand::LiteralBit32(count)] => Some(*count),
            _ => None,
        }
    }
}
