//! A draw in AmberScript: its stand-in stages, vertex data and colour attachments.

use super::expect::Check;
use super::values::{data, literal, plain_format};
use super::{Result, Writer, shaders};
use crate::amber::data_type::scalar_name;
use crate::reflect::EntryPoint;
use crate::{DeviceDraw, Place, ScalarType, Slot, Stage, Varying, VertexAttribute};
use spvhunt_spirv::spirv::BuiltIn;
use std::collections::BTreeMap;

/// What a colour holds before the draw, so that a lost fragment does not pass for one that wrote 0.
const UNTOUCHED: f64 = 1_234_567.0;
const U32: ScalarType = ScalarType::Uint(32);

impl Writer<'_> {
    /// Adds to the pipeline's body, and gives the arguments of RUN.
    pub(super) fn draw(
        &mut self,
        index: usize,
        entries: &[EntryPoint],
        vertices: u32,
        attributes: &BTreeMap<Varying, u64>,
        body: &mut Vec<String>,
    ) -> Result<String> {
        let mut draw = DeviceDraw::new(self.reflection, entries, vertices, attributes)?;
        for (stage, words) in &draw.stand_ins {
            let name = format!("stand_in{index}_{}", shaders::name(*stage));
            self.declarations.push(shaders::inline(*stage, &name, words)?);
            body.push(format!("ATTACH {name}"));
        }
        if draw.attributes.is_empty() {
            // Amber refuses a draw without vertex data.
            let values = vec![[0; 4]; vertices as usize];
            draw.attributes.insert(0, VertexAttribute { scalar: U32, channels: 1, values });
        }
        for (&location, attribute) in &draw.attributes {
            body.push(self.vertex_data(index, location, attribute));
        }
        body.push("FRAMEBUFFER_SIZE 1 1".to_owned());
        // Amber wants no gap between the locations.
        for location in 0..=draw.colours.keys().last().copied().unwrap_or(0) {
            let channel = draw.colours.get(&location).copied().unwrap_or(U32);
            body.push(self.colour(index, location, channel));
        }
        let facing = Slot::BuiltIn { built_in: BuiltIn::FrontFacing, index: 0 };
        if entries.iter().flat_map(|e| self.reflection.interface(e)).any(|s| s.slot == facing) {
            body.push("VIEWPORT 0 1 SIZE 1 -1 # so that clockwise triangles face the front".into());
        }
        let tessellation = Stage::TessellationControl..=Stage::TessellationEvaluation;
        let topology = match vertices {
            _ if entries.iter().any(|entry| tessellation.contains(&entry.stage)) => {
                body.push(format!("PATCH_CONTROL_POINTS {vertices}"));
                "PATCH_LIST"
            }
            1 => "POINT_LIST",
            2 => "LINE_LIST",
            4 => "LINE_LIST_WITH_ADJACENCY",
            6 => "TRIANGLE_LIST_WITH_ADJACENCY",
            _ => "TRIANGLE_LIST",
        };
        Ok(format!("DRAW_ARRAY AS {topology} START_IDX 0 COUNT {vertices}"))
    }

    fn vertex_data(&mut self, index: usize, location: u32, attribute: &VertexAttribute) -> String {
        let VertexAttribute { scalar, channels, ref values } = *attribute;
        let bytes: Vec<_> = (0..values.len()).flat_map(|vertex| attribute.bytes(vertex)).collect();
        // The type is only for the reader. FORMAT says what the device fetches.
        let readable = data(&bytes, scalar).filter(|_| scalar.bits() == 32).map(|d| (scalar, d));
        let (unit, data) = readable.unwrap_or_else(|| (U32, data(&bytes, U32).unwrap_or_default()));
        let name = format!("pipeline{index}_location{location}");
        self.declarations.push(format!("BUFFER {name} DATA_TYPE {} {data}", scalar_name(unit)));
        // Amber's own stride would pad three channels to four.
        let (format, stride) = (plain_format(scalar, channels), bytes.len() / values.len().max(1));
        format!("VERTEX_DATA {name} LOCATION {location} FORMAT {format} STRIDE {stride}")
    }

    fn colour(&mut self, index: usize, location: u32, channel: ScalarType) -> String {
        let (name, format) =
            (format!("pipeline{index}_colour{location}"), plain_format(channel, 4));
        let fill = literal(channel, channel.encode(UNTOUCHED)).unwrap_or_default();
        self.declarations
            .push(format!("IMAGE {name} FORMAT {format} DIM_2D WIDTH 1 HEIGHT 1 FILL {fill}"));
        let checks = self.claims.iter().filter_map(|claim| match claim.place {
            Place::Output { pipeline, stage: Stage::Fragment, varying } if pipeline == index => {
                let Slot::Location { location: own, component } = varying.slot else { return None };
                (own == location).then(|| Check::widened(claim, 4 * component as usize, channel))?
            }
            _ => None,
        });
        self.expect_texels(&name, channel, 4, &checks.collect::<Vec<_>>());
        format!("BIND BUFFER {name} AS color LOCATION {location}")
    }
}
