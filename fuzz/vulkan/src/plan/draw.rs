//! One draw: its stages, its vertex input and its attachments.

use super::interface::{built_in, location};
use super::stand_in::{Attributes, StandIn};
use super::{Context, Shader};
use crate::{Result, formats, unfit, unsupported, within};
use ash::vk::{self, PrimitiveTopology as Topology};
use spvhunt_case::reflect::{Direction, EntryPoint, InterfaceScalar, Type};
use spvhunt_case::{ScalarType, Slot, Stage, Varying};
use spvhunt_spirv::spirv::{BuiltIn, ExecutionMode};
use std::collections::BTreeMap;

/// Room for an attribute of four 64-bit values.
const ATTRIBUTE_BYTES: usize = 32;

#[derive(Default)]
pub(crate) struct Draw {
    pub vertices: u32,
    pub topology: Topology,
    pub attributes: Vec<vk::VertexInputAttributeDescription>,
    pub stride: u32,
    pub vertex_data: Vec<u8>,
    pub has_fragment_stage: bool,
    /// The fragment outputs that an attachment shows.
    pub outputs: Vec<(Slot, ScalarType)>,
    /// The type of each colour attachment's four channels, by location.
    pub colours: BTreeMap<u32, ScalarType>,
    pub has_depth: bool,
}

impl Context<'_> {
    /// Adds stand-ins to `shaders` for the stages that Vulkan needs and the draw lacks.
    pub(super) fn draw(
        &self,
        entries: &[EntryPoint],
        vertices: u32,
        attributes: &Attributes,
        shaders: &mut Vec<Shader>,
    ) -> Result<Draw> {
        self.abilities.require("graphics_queue")?;
        let is_ordered = entries.is_sorted_by(|a, b| a.stage < b.stage);
        if !is_ordered || entries.last().is_none_or(|last| last.stage == Stage::Compute) {
            return unfit("a draw needs graphics stages in pipeline order");
        }
        entries.iter().try_for_each(|entry| self.check_interface_limits(entry))?;
        let find = |stage| entries.iter().find(|entry| entry.stage == stage);
        let (control, evaluation) =
            (find(Stage::TessellationControl), find(Stage::TessellationEvaluation));
        if control.is_some() && evaluation.is_none() && entries.last() != control {
            return unsupported(
                "stages after tessellation control without tessellation evaluation",
            );
        }
        entries.windows(2).try_for_each(|pair| self.check_match(&pair[0], &pair[1]))?;

        let tessellating: Vec<_> = control.into_iter().chain(evaluation).collect();
        let tessellation = match tessellating.is_empty() {
            true => None,
            false => Some(self.tessellation(&tessellating, vertices)?),
        };
        let taken = find(Stage::Geometry).map(|entry| self.geometry(entry)).transpose()?;
        let given = tessellation.as_ref().map_or(vertices, |t| t.primitive_vertices);
        if vertices == 0 || given != taken.unwrap_or(if tessellation.is_some() { given } else { 3 })
        {
            return unfit("the vertices do not make the one primitive that the next stage takes");
        }
        let point_source = match find(Stage::Geometry) {
            Some(entry) => self.declares(&[entry], ExecutionMode::OutputPoints).then_some(entry),
            None => tessellating.last().copied().filter(|_| given == 1),
        };
        if self.abilities.has("shader_tessellation_and_geometry_point_size")
            && point_source.is_some_and(|entry| {
                entry.stage == Stage::TessellationControl || !self.writes(entry, BuiltIn::PointSize)
            })
        {
            return unfit("a stage that makes points does not write PointSize");
        }

        let topology = match vertices {
            _ if tessellation.is_some() => Topology::PATCH_LIST,
            1 => Topology::POINT_LIST,
            2 => Topology::LINE_LIST,
            4 => Topology::LINE_LIST_WITH_ADJACENCY,
            6 => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
            _ => Topology::TRIANGLE_LIST,
        };
        let mut draw = Draw { vertices, topology, ..Draw::default() };
        let first = &entries[0];
        let stand_in = |stage| StandIn::new(self, stage, vertices, attributes);
        match first.stage {
            Stage::Vertex => self.add_vertex_input(&mut draw, first, attributes)?,
            Stage::TessellationEvaluation => shaders.push(stand_in(Stage::Vertex).finish(&[])?),
            _ => shaders.push(stand_in(Stage::Vertex).feeding(first)?.finish(&[])?),
        }
        let modes = tessellation.map(|t| t.undeclared).unwrap_or_default();
        match (control, evaluation) {
            (Some(_), None) => {
                shaders.push(stand_in(Stage::TessellationEvaluation).finish(&modes)?)
            }
            (None, Some(evaluation)) => {
                let control = stand_in(Stage::TessellationControl);
                let control = match first.stage {
                    Stage::Vertex => control.forwarding_to(evaluation),
                    _ => control.feeding(evaluation)?,
                };
                shaders.push(control.finish(&modes)?);
            }
            _ => {}
        }
        shaders.sort_by_key(|shader| shader.stage);
        if let Some(fragment) = find(Stage::Fragment) {
            self.add_attachments(&mut draw, fragment)?;
        }
        Ok(draw)
    }

    fn add_vertex_input(
        &self,
        draw: &mut Draw,
        entry: &EntryPoint,
        values: &Attributes,
    ) -> Result<()> {
        let mut inputs = self.scalars(entry, Direction::Input);
        inputs.retain(|input| location(input).is_some());
        // The type and width of each attribute, and the channel of each input in its attribute.
        let mut attributes: BTreeMap<u32, (ScalarType, u8)> = BTreeMap::new();
        let mut channels = Vec::new();
        for input in &inputs {
            let (location, channel) = self.attribute_channel(input);
            let (scalar, width) = attributes.entry(location).or_insert((input.scalar, 0));
            if *scalar != input.scalar {
                return unfit("vertex inputs of different types share a location");
            }
            *width = (*width).max(channel + 1);
            channels.push((location, usize::from(channel)));
        }
        for (&location, &(scalar, width)) in &attributes {
            let format = formats::plain_format(scalar, if scalar.bits() < 32 { 4 } else { width })?;
            let supported = self.device.format_properties(format).buffer_features;
            if !supported.contains(vk::FormatFeatureFlags::VERTEX_BUFFER) {
                return unsupported(format!("{format:?} as a vertex attribute"));
            }
            let offset = draw.stride;
            draw.attributes.push(vk::VertexInputAttributeDescription {
                location,
                binding: 0,
                format,
                offset,
            });
            draw.stride += ATTRIBUTE_BYTES as u32;
        }
        within(
            draw.stride,
            self.limits.max_vertex_input_binding_stride,
            "maxVertexInputBindingStride",
        )?;
        draw.vertex_data = vec![0; (draw.stride * draw.vertices) as usize];
        for vertex in 0..draw.vertices {
            for (input, &(location, channel)) in inputs.iter().zip(&channels) {
                let varying = Varying { vertex: Some(vertex), slot: input.slot };
                let bytes = values.get(&varying).unwrap_or(&0).to_le_bytes();
                let size = input.scalar.size();
                let attribute = attributes.range(..location).count() * ATTRIBUTE_BYTES;
                let start = (vertex * draw.stride) as usize + attribute + channel * size;
                draw.vertex_data[start..start + size].copy_from_slice(&bytes[..size]);
            }
        }
        Ok(())
    }

    /// A long 64-bit vector spans two locations but is one attribute.
    fn attribute_channel(&self, input: &InterfaceScalar) -> (u32, u8) {
        let Slot::Location { location, component } = input.slot else { return (0, 0) };
        let mut ty = self.unarrayed_type(input);
        let mut lane = 0;
        for &index in &input.path {
            match self.reflection.type_of(ty) {
                Type::Array { element: part, .. } | Type::Matrix { column: part, .. } => ty = part,
                Type::Struct(members) => ty = members[index as usize],
                _ => lane = index,
            }
        }
        match input.scalar.bits() {
            64 if lane >= 2 => (location - 1, lane as u8),
            64 => (location, component as u8 / 2),
            _ => (location, component as u8),
        }
    }

    fn add_attachments(&self, draw: &mut Draw, fragment: &EntryPoint) -> Result<()> {
        draw.has_fragment_stage = true;
        for output in self.scalars(fragment, Direction::Output) {
            if let Some(location) = location(&output) {
                // 32 bits hold a narrower output exactly.
                let channel = match output.scalar {
                    ScalarType::Float(..=32) => ScalarType::Float(32),
                    ScalarType::Sint(..=32) => ScalarType::Sint(32),
                    ScalarType::Uint(..=32) => ScalarType::Uint(32),
                    other => return unfit(format!("a fragment output is {other}")),
                };
                within(location + 1, self.limits.max_color_attachments, "maxColorAttachments")?;
                if draw.colours.insert(location, channel).is_some_and(|other| other != channel) {
                    return unfit("fragment outputs of different types share a location");
                }
            } else if built_in(&output) == Some(BuiltIn::FragDepth) {
                let supported = self.device.format_properties(vk::Format::D32_SFLOAT);
                let needed = vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT;
                if !supported.optimal_tiling_features.contains(needed) {
                    return unsupported("D32_SFLOAT as a depth attachment");
                }
                draw.has_depth = true;
            } else {
                continue;
            }
            draw.outputs.push((output.slot, output.scalar));
        }
        Ok(())
    }
}
