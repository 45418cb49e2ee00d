//! Rules on stage interfaces, their links and the modes that stages need.

use super::{BuiltInUse, Check, Rule, shape};
use rustc_hash::FxHashSet;
use spvhunt_case::reflect::{Direction, EntryPoint, InterfaceScalar, Type};
use spvhunt_case::{ScalarType, Slot, Stage};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Capability, ExecutionMode};
use spvhunt_spirv::{InstructionExt, Module};

impl Check<'_, '_> {
    pub(super) fn interface(&mut self, entry: &EntryPoint, interface: &[InterfaceScalar]) {
        use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
        use Direction::{Input, Output};
        use Stage::{Fragment, Geometry, TessellationControl, TessellationEvaluation, Vertex};
        let mut built_ins = FxHashSet::default();
        for scalar in interface {
            let bits = scalar.scalar.bits();
            let is_enabled =
                bits > 16 || bits == 16 && self.module.declares(Capability::StorageInputOutput16);
            self.require(Rule::NarrowVaryingsAreEnabled, is_enabled);
            let side = (entry.stage, scalar.direction);
            let is_patch_side =
                matches!(side, (TessellationControl, Output) | (TessellationEvaluation, Input));
            self.require(Rule::PatchIsForTessellation, !scalar.patch || is_patch_side);
            let is_vertex_data = match scalar.slot {
                Slot::BuiltIn { built_in, .. } => {
                    // Every stage before the rasteriser may write the vertex's built-ins.
                    let is_per_vertex =
                        matches!(built_in, Position | PointSize | ClipDistance | CullDistance);
                    let stage =
                        Some(entry.stage).filter(|_| !is_per_vertex || scalar.direction == Input);
                    self.broken.built_ins.insert(BuiltInUse::In(built_in, stage, scalar.direction));
                    if matches!(built_in, ClipDistance | CullDistance) {
                        self.require(Rule::DistancesAreArrays, !scalar.path.is_empty());
                    }
                    let is_new = built_ins.insert((scalar.direction, scalar.slot));
                    self.require(Rule::BuiltInsAreUnique, is_new);
                    is_per_vertex
                }
                Slot::Location { .. } => !scalar.patch,
            };
            if is_patch_side || matches!(side, (TessellationControl | Geometry, Input)) {
                let holds = !is_vertex_data || scalar.vertices.is_some();
                self.require(Rule::PerVertexDataIsArrayed, holds);
            }
            if let Slot::BuiltIn { .. } = scalar.slot {
                continue;
            }
            if side == (Fragment, Input) && !matches!(scalar.scalar, ScalarType::Float(..=32)) {
                self.require(Rule::UninterpolableInputsAreFlat, scalar.interpolation.flat);
            }
            if matches!(side, (Vertex, Input) | (Fragment, Output)) {
                let is_wide_colour = entry.stage == Fragment && scalar.scalar.bits() == 64;
                let holds = !is_wide_colour && !self.is_struct(scalar.variable);
                self.require(Rule::AttachmentsAndAttributesArePlain, holds);
            }
        }
    }

    pub(super) fn draw(
        &mut self,
        stages: &[&(EntryPoint, Vec<InterfaceScalar>)],
        mut vertices: u32,
    ) {
        let reflection = self.reflection;
        for (entry, interface) in stages.iter().copied() {
            let input_vertices = reflection.geometry_input_vertices(entry).unwrap_or(vertices);
            let declared = reflection.execution_mode(entry, ExecutionMode::OutputVertices);
            if let Some(&[Operand::LiteralBit32(count)]) = declared {
                vertices = count;
            }
            for scalar in interface {
                let needed =
                    if scalar.direction == Direction::Input { input_vertices } else { vertices };
                let holds = scalar.vertices.is_none_or(|length| length >= needed);
                self.require(Rule::PerVertexArraysAreLongEnough, holds);
            }
            let peers = stages.iter().map(|(peer, _)| peer);
            let peers: Vec<_> =
                peers.filter(|peer| shares_modes(entry.stage, peer.stage)).collect();
            for &(stage, rule, modes) in REQUIRED_MODES {
                let declares =
                    |peer| modes.iter().any(|&m| reflection.execution_mode(peer, m).is_some());
                self.require(rule, stage != entry.stage || peers.iter().copied().any(declares));
            }
        }
        for pair in stages.windows(2) {
            self.link(&pair[0].1, &pair[1].1);
        }
    }

    fn link(&mut self, earlier: &[InterfaceScalar], later: &[InterfaceScalar]) {
        let outputs = earlier.iter().filter(|scalar| scalar.direction == Direction::Output);
        let inputs = later.iter().filter(|scalar| scalar.direction == Direction::Input);
        let is_built_in = |scalar: &&InterfaceScalar| matches!(scalar.slot, Slot::BuiltIn { .. });
        // The path's length tells a scalar from a lane or an element.
        let key = |scalar: &InterfaceScalar| {
            (scalar.slot, scalar.scalar, scalar.patch, scalar.path.len())
        };
        let written: FxHashSet<_> = outputs.clone().map(key).collect();
        let mut read = inputs.clone().filter(|scalar| !is_built_in(scalar));
        self.require(Rule::InputsHaveOutputs, read.all(|input| written.contains(&key(input))));

        let in_block =
            |scalar: &&InterfaceScalar| is_built_in(scalar) && self.is_struct(scalar.variable);
        let given: Vec<_> = outputs.filter(in_block).map(|scalar| scalar.slot).collect();
        let taken: Vec<_> = inputs.filter(in_block).map(|scalar| scalar.slot).collect();
        self.require(
            Rule::BuiltInBlocksMatch,
            given.is_empty() || taken.is_empty() || given == taken,
        );
    }

    /// spirv-val checks a built-in's type only where a function uses it.
    pub(super) fn built_in_types(&mut self, module: &Module) {
        let reflection = self.reflection;
        for annotation in &module.annotations {
            let (Some(id), Some(&Operand::BuiltIn(built_in))) =
                (annotation.id_at(0), annotation.operands.last())
            else {
                continue;
            };
            let ty = match (reflection.type_of(id), annotation.literal_at(1)) {
                (Type::Struct(members), Some(member)) => members.get(member as usize).copied(),
                _ => reflection.variable(id).map(|(_, ty)| ty),
            };
            let Some(ty) = ty else { continue };
            let length = match reflection.type_of(ty) {
                Type::Array { .. }
                    if matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance) =>
                {
                    Some(0)
                }
                Type::Array { length, .. } => length,
                _ => None,
            };
            let shape = shape(&self.innermost_element(ty));
            self.broken
                .built_ins
                .extend(shape.map(|shape| BuiltInUse::As(built_in, shape, length)));
        }
    }
}

/// A stage needs one mode of each of its rows.
const REQUIRED_MODES: &[(Stage, Rule, &[ExecutionMode])] = {
    use ExecutionMode::*;
    use Stage::{Geometry, TessellationControl, TessellationEvaluation};
    &[
        (Geometry, Rule::HasOutputVertices, &[OutputVertices]),
        (TessellationControl, Rule::HasOutputVertices, &[OutputVertices]),
        (TessellationEvaluation, Rule::HasDomain, &[Triangles, Quads, Isolines]),
        (
            TessellationEvaluation,
            Rule::HasSpacing,
            &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        ),
        (
            TessellationEvaluation,
            Rule::HasWinding,
            &[VertexOrderCw, VertexOrderCcw, Isolines, PointMode],
        ),
    ]
};

/// Either tessellation stage may declare a mode for both.
fn shares_modes(a: Stage, b: Stage) -> bool {
    let tessellates = |s| matches!(s, Stage::TessellationControl | Stage::TessellationEvaluation);
    a == b || tessellates(a) && tessellates(b)
}
