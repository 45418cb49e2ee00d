//! The rules for stage interfaces (Vulkan, "Shader Input and Output Interfaces").

use super::Context;
use crate::{Result, unfit, unsupported, within};
use spvhunt_case::reflect::{Direction, EntryPoint, InterfaceScalar, Type};
use spvhunt_case::{Slot, Stage};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{BuiltIn, Decoration, Op, Word};
use std::collections::HashMap;

pub(super) fn location(scalar: &InterfaceScalar) -> Option<u32> {
    match scalar.slot {
        Slot::Location { location, .. } => Some(location),
        Slot::BuiltIn { .. } => None,
    }
}

pub(super) fn built_in(scalar: &InterfaceScalar) -> Option<BuiltIn> {
    match scalar.slot {
        Slot::BuiltIn { built_in, .. } => Some(built_in),
        Slot::Location { .. } => None,
    }
}

impl Context<'_> {
    pub(super) fn scalars(&self, entry: &EntryPoint, direction: Direction) -> Vec<InterfaceScalar> {
        let mut scalars = self.reflection.interface(entry);
        scalars.retain(|scalar| scalar.direction == direction);
        scalars
    }

    /// The type of the scalar's variable, without its per-vertex array.
    pub(super) fn unarrayed_type(&self, scalar: &InterfaceScalar) -> Word {
        let ty = self.reflection.variable(scalar.variable).map_or(0, |(_, ty)| ty);
        match self.reflection.type_of(ty) {
            Type::Array { element, .. } if scalar.vertices.is_some() => element,
            _ => ty,
        }
    }

    pub(super) fn check_interface_limits(&self, entry: &EntryPoint) -> Result<()> {
        let limits = self.limits;
        let (input_limit, output_limit) = match entry.stage {
            Stage::Vertex => {
                (limits.max_vertex_input_attributes * 4, limits.max_vertex_output_components)
            }
            Stage::TessellationControl => (
                limits.max_tessellation_control_per_vertex_input_components,
                limits.max_tessellation_control_per_vertex_output_components,
            ),
            Stage::TessellationEvaluation => (
                limits.max_tessellation_evaluation_input_components,
                limits.max_tessellation_evaluation_output_components,
            ),
            Stage::Geometry => {
                (limits.max_geometry_input_components, limits.max_geometry_output_components)
            }
            _ => (limits.max_fragment_input_components, limits.max_fragment_output_attachments * 4),
        };
        for (direction, limit) in
            [(Direction::Input, input_limit), (Direction::Output, output_limit)]
        {
            let scalars = self.scalars(entry, direction);
            let count =
                |wanted| scalars.iter().filter(|s| built_in(s) == Some(wanted)).count() as u64;
            let (clips, culls) = (count(BuiltIn::ClipDistance), count(BuiltIn::CullDistance));
            if self.abilities.has("shader_clip_distance") {
                let limit = limits.max_combined_clip_and_cull_distances;
                within(clips + culls, limit, "maxCombinedClipAndCullDistances")?;
            }
            let built_ins = count(BuiltIn::Position) + count(BuiltIn::PointSize) + clips + culls;
            let locations =
                scalars.iter().filter_map(location).max().map_or(0, |l| u64::from(l) + 1);
            let name = format!("the limit on {} {direction:?} components", entry.stage);
            within(locations * 4 + built_ins, limit, &name.to_lowercase())?;
            let is_second_source = |scalar: &InterfaceScalar| {
                self.reflection.decoration_number(scalar.variable, None, Decoration::Index)
                    > Some(0)
            };
            if scalars.iter().any(is_second_source) {
                return unsupported("dual-source blending");
            }
        }
        Ok(())
    }

    /// Patch inputs are left out where a stand-in between the two stages writes them.
    pub(super) fn check_match(&self, producer: &EntryPoint, consumer: &EntryPoint) -> Result<()> {
        let outputs = self.scalars(producer, Direction::Output);
        let inputs = self.scalars(consumer, Direction::Input);
        let mismatch = |what: &str| {
            unfit(format!(
                "the {} and {} stages disagree on {what}",
                producer.stage, consumer.stage
            ))
        };
        let has_patches = producer.stage == Stage::TessellationControl;
        for input in inputs.iter().filter(|i| location(i).is_some() && (has_patches || !i.patch)) {
            let output = outputs.iter().find(|o| (o.slot, o.patch) == (input.slot, input.patch));
            if !output.is_some_and(|output| self.feeds(output, input)) {
                return mismatch(&input.slot.to_string());
            }
        }
        let block = |scalars: &[InterfaceScalar]| {
            let in_block = |scalar: &&InterfaceScalar| {
                matches!(self.reflection.type_of(self.unarrayed_type(scalar)), Type::Struct(_))
            };
            let mut members: Vec<_> =
                scalars.iter().filter(in_block).filter_map(built_in).collect();
            members.dedup();
            Some(members).filter(|members| !members.is_empty())
        };
        match (block(&outputs), block(&inputs)) {
            (Some(out), Some(into)) if out != into && consumer.stage != Stage::Fragment => {
                mismatch("the members of the built-in block")
            }
            _ => Ok(()),
        }
    }

    fn feeds(&self, output: &InterfaceScalar, input: &InterfaceScalar) -> bool {
        let (from, to) = (self.unarrayed_type(output), self.unarrayed_type(input));
        let is_narrowed = match (self.reflection.type_of(from), self.reflection.type_of(to)) {
            (Type::Vector(..), Type::Vector(..)) => self.abilities.has("maintenance4"),
            _ => false,
        };
        (output.scalar, &output.path) == (input.scalar, &input.path)
            && (is_narrowed || self.is_same_type(from, to))
    }

    /// Arrays and structs can be declared twice, unlike other types.
    fn is_same_type(&self, a: Word, b: Word) -> bool {
        a == b
            || match (self.reflection.type_of(a), self.reflection.type_of(b)) {
                (Type::Array { element: a, length: n }, Type::Array { element: b, length: m }) => {
                    n == m && self.is_same_type(a, b)
                }
                (Type::Struct(a), Type::Struct(b)) => {
                    a.len() == b.len() && a.iter().zip(b).all(|(&a, b)| self.is_same_type(a, b))
                }
                _ => false,
            }
    }

    /// Whether the entry point has a store that covers the built-in.
    pub(super) fn writes(&self, entry: &EntryPoint, wanted: BuiltIn) -> bool {
        let outputs = self.scalars(entry, Direction::Output);
        let Some(output) = outputs.iter().find(|output| built_in(output) == Some(wanted)) else {
            return false;
        };
        // The pointers to it or to what holds it, each with the indices that remain.
        let mut pointers = HashMap::from([(output.variable, &output.path[..])]);
        self.call_tree(entry).into_iter().any(|instruction| {
            let Some(&path) = instruction.id_at(0).and_then(|base| pointers.get(&base)) else {
                return false;
            };
            if let (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, Some(result)) =
                (instruction.op(), instruction.result_id)
            {
                let rest = instruction.ids().skip(1).try_fold(path, |path, index| {
                    let (&first, rest) = path.split_first()?;
                    let index = self.reflection.integer_constant(index);
                    index.is_none_or(|index| index == u64::from(first)).then_some(rest)
                });
                pointers.extend(rest.map(|rest| (result, rest)));
            }
            matches!(instruction.op(), Op::Store | Op::CopyMemory)
        })
    }
}
