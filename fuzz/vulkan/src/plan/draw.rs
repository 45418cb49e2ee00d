//! One draw: its stages, its vertex input and its attachments.

use super::interface::{built_in, location};
use super::{Context, Shader};
use crate::{Result, formats, requirements, unfit, unsupported, within};
use ash::vk::{self, PrimitiveTopology as Topology};
use spvhunt_case::reflect::{Direction, EntryPoint};
use spvhunt_case::{DeviceDraw, ScalarType, Slot, Stage, Varying, VertexAttribute};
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
        attributes: &BTreeMap<Varying, u64>,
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
        let given = tessellation.unwrap_or(vertices);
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
        let parts = DeviceDraw::new(&self.reflection, entries, vertices, attributes);
        let DeviceDraw { stand_ins, attributes, colours, .. } = parts.or_else(unfit)?;
        for (stage, words) in stand_ins {
            let module = spvhunt_spirv::decode(&words).or_else(|error| unfit(error.to_string()))?;
            requirements::check(self.abilities, &module)?;
            shaders.push(Shader { stage, entry: c"main".into(), stand_in: Some(words) });
        }
        self.add_vertex_input(&mut draw, &attributes)?;
        draw.colours = colours;
        shaders.sort_by_key(|shader| shader.stage);
        if let Some(fragment) = find(Stage::Fragment) {
            self.add_attachments(&mut draw, fragment)?;
        }
        Ok(draw)
    }

    fn add_vertex_input(
        &self,
        draw: &mut Draw,
        attributes: &BTreeMap<u32, VertexAttribute>,
    ) -> Result<()> {
        for (&location, attribute) in attributes {
            let format = formats::plain_format(attribute.scalar, attribute.channels)?;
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
        let limit = self.limits.max_vertex_input_binding_stride;
        within(draw.stride, limit, "maxVertexInputBindingStride")?;
        for vertex in 0..draw.vertices as usize {
            for attribute in attributes.values() {
                let mut bytes = attribute.bytes(vertex);
                bytes.resize(ATTRIBUTE_BYTES, 0);
                draw.vertex_data.extend(bytes);
            }
        }
        Ok(())
    }

    fn add_attachments(&self, draw: &mut Draw, fragment: &EntryPoint) -> Result<()> {
        draw.has_fragment_stage = true;
        for output in self.scalars(fragment, Direction::Output) {
            if let Some(location) = location(&output) {
                within(location + 1, self.limits.max_color_attachments, "maxColorAttachments")?;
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
