//! What a Vulkan device needs for a draw beside the case's own stages
//! (`docs/internals/execution.md`).
//!
//! The runner and the Amber writer both start from this, so a script draws what a campaign drew.

mod alone;
mod capture;
mod editor;
mod outputs;
mod stand_in;
mod text;

pub use alone::Capturing;
pub(crate) use editor::Editor;

use crate::reflect::{Direction, EntryPoint, InterfaceScalar, Reflection, Type};
use crate::{ScalarType, Slot, Stage, Varying};
use spvhunt_spirv::spirv::{BuiltIn, ExecutionMode, Word};
use stand_in::StandIn;
use std::collections::BTreeMap;

type Attributes = BTreeMap<Varying, u64>;

/// The stand-in stages, vertex attributes and colour attachments of one draw.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceDraw {
    /// A module with the entry point `main` for each stage that Vulkan needs and the draw lacks.
    pub stand_ins: Vec<(Stage, Vec<u32>)>,
    /// By location.
    pub attributes: BTreeMap<u32, VertexAttribute>,
    /// The type of each colour attachment's four channels, by location.
    pub colours: BTreeMap<u32, ScalarType>,
}

/// What the vertex stage reads at one location.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VertexAttribute {
    pub scalar: ScalarType,
    /// Narrow types get four, since devices lack some of their other formats.
    pub channels: u8,
    /// The bits of each vertex's channels.
    pub(crate) values: Vec<[u64; 4]>,
}

impl VertexAttribute {
    /// One vertex's channels, as a device fetches them.
    pub fn bytes(&self, vertex: usize) -> Vec<u8> {
        let channels = self.values[vertex].iter().take(self.channels.into());
        channels.flat_map(|bits| bits.to_le_bytes().into_iter().take(self.scalar.size())).collect()
    }
}

impl DeviceDraw {
    /// `entries` are the draw's stages in pipeline order. The error says why no device can run it.
    pub fn new(
        reflection: &Reflection,
        entries: &[EntryPoint],
        vertices: u32,
        attributes: &Attributes,
    ) -> Result<Self, String> {
        let first = entries.first().ok_or("a draw has no stage")?;
        let find = |stage| entries.iter().find(|entry| entry.stage == stage);
        let stand_in = |stage| StandIn::new(reflection, stage, vertices, attributes);
        let mut draw = Self::default();
        match first.stage {
            Stage::Vertex => draw.add_attributes(reflection, first, vertices, attributes)?,
            Stage::TessellationEvaluation => {
                draw.stand_ins.push(stand_in(Stage::Vertex).finish(&[])?)
            }
            _ => draw.stand_ins.push(stand_in(Stage::Vertex).feeding(first)?.finish(&[])?),
        }
        let modes = |other| undeclared_modes(reflection, other, vertices);
        match (find(Stage::TessellationControl), find(Stage::TessellationEvaluation)) {
            (Some(control), None) => {
                let evaluation = stand_in(Stage::TessellationEvaluation);
                draw.stand_ins.push(evaluation.finish(&modes(control))?);
            }
            (None, Some(evaluation)) => {
                let control = stand_in(Stage::TessellationControl);
                let control = match first.stage {
                    Stage::Vertex => control.forwarding_to(evaluation),
                    _ => control.feeding(evaluation)?,
                };
                draw.stand_ins.push(control.finish(&modes(evaluation))?);
            }
            _ => {}
        }
        if let Some(fragment) = find(Stage::Fragment) {
            draw.add_colours(reflection, fragment)?;
        }
        Ok(draw)
    }

    fn add_attributes(
        &mut self,
        reflection: &Reflection,
        entry: &EntryPoint,
        vertices: u32,
        given: &Attributes,
    ) -> Result<(), String> {
        for input in scalars(reflection, entry, Direction::Input) {
            let Some((location, channel)) = attribute_channel(reflection, &input) else { continue };
            let attribute = self.attributes.entry(location).or_insert(VertexAttribute {
                scalar: input.scalar,
                channels: if input.scalar.bits() < 32 { 4 } else { 1 },
                values: vec![[0; 4]; vertices as usize],
            });
            if attribute.scalar != input.scalar {
                return Err("vertex inputs of different types share a location".to_owned());
            }
            attribute.channels = attribute.channels.max(channel + 1);
            for (vertex, values) in (0..).zip(&mut attribute.values) {
                let bits = given.get(&Varying { vertex: Some(vertex), slot: input.slot });
                values[usize::from(channel)] = bits.copied().unwrap_or(0);
            }
        }
        Ok(())
    }

    fn add_colours(&mut self, reflection: &Reflection, entry: &EntryPoint) -> Result<(), String> {
        for output in scalars(reflection, entry, Direction::Output) {
            let Slot::Location { location, .. } = output.slot else { continue };
            // 32 bits hold a narrower output exactly.
            let channel = match output.scalar {
                ScalarType::Float(..=32) => ScalarType::Float(32),
                ScalarType::Sint(..=32) => ScalarType::Sint(32),
                ScalarType::Uint(..=32) => ScalarType::Uint(32),
                other => return Err(format!("a fragment output is {other}")),
            };
            if self.colours.insert(location, channel).is_some_and(|other| other != channel) {
                return Err("fragment outputs of different types share a location".to_owned());
            }
        }
        Ok(())
    }
}

/// The modes that a stand-in must declare, as assembly, beside the `other` tessellation stage.
fn undeclared_modes(reflection: &Reflection, other: &EntryPoint, vertices: u32) -> Vec<String> {
    use ExecutionMode::*;
    let size = format!("OutputVertices {vertices}");
    let defaults: [(&str, &[ExecutionMode]); 4] = [
        ("Triangles", &[Triangles, Quads, Isolines]),
        ("SpacingEqual", &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd]),
        ("VertexOrderCcw", &[VertexOrderCcw, VertexOrderCw]),
        (&size, &[OutputVertices]),
    ];
    let is_declared = |&mode: &ExecutionMode| reflection.execution_mode(other, mode).is_some();
    let missing = defaults.iter().filter(|(_, choices)| !choices.iter().any(is_declared));
    missing.map(|(default, _)| (*default).to_owned()).collect()
}

/// A long 64-bit vector spans two locations but is one attribute.
fn attribute_channel(reflection: &Reflection, input: &InterfaceScalar) -> Option<(u32, u8)> {
    let Slot::Location { location, component } = input.slot else { return None };
    let (mut ty, mut lane) = (unarrayed_type(reflection, input), 0);
    for &index in &input.path {
        match reflection.type_of(ty) {
            Type::Array { element: part, .. } | Type::Matrix { column: part, .. } => ty = part,
            Type::Struct(members) => ty = members[index as usize],
            _ => lane = index,
        }
    }
    Some(match input.scalar.bits() {
        64 if (2..4).contains(&lane) => (location.checked_sub(1)?, lane as u8),
        64 => (location, component as u8 / 2),
        _ => (location, component as u8),
    })
}

fn scalars(reflection: &Reflection, entry: &EntryPoint, of: Direction) -> Vec<InterfaceScalar> {
    let mut scalars = reflection.interface(entry);
    scalars.retain(|scalar| scalar.direction == of);
    scalars
}

/// The type of the scalar's variable, without its per-vertex array.
fn unarrayed_type(reflection: &Reflection, scalar: &InterfaceScalar) -> Word {
    let ty = reflection.variable(scalar.variable).map_or(0, |(_, ty)| ty);
    match reflection.type_of(ty) {
        Type::Array { element, .. } if scalar.vertices.is_some() => element,
        _ => ty,
    }
}

fn built_in(scalar: &InterfaceScalar) -> Option<BuiltIn> {
    match scalar.slot {
        Slot::BuiltIn { built_in, .. } => Some(built_in),
        Slot::Location { .. } => None,
    }
}
