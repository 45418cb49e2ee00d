//! Shaders for the stages that Vulkan needs and a draw lacks.
//!
//! A stand-in declares its outputs with the very types of the next stage's inputs, as interface
//! matching demands.

use super::text::{Text, U32};
use super::{Attributes, built_in, scalars, unarrayed_type};
use crate::reflect::{Direction, EntryPoint, InterfaceScalar, Reflection, Type};
use crate::{ScalarType, Slot, Stage, Varying};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, Word};

const F32: ScalarType = ScalarType::Float(32);
/// By component, then vertex: a front-facing triangle over the whole viewport.
const COVERING_POSITIONS: [[f64; 3]; 4] =
    [[-1.0, 3.0, -1.0], [-1.0, -1.0, 3.0], [0.0; 3], [1.0; 3]];
const COPIED_DECORATIONS: [Decoration; 5] = [
    Decoration::Location,
    Decoration::Component,
    Decoration::BuiltIn,
    Decoration::Patch,
    Decoration::Block,
];

pub(super) struct StandIn<'c> {
    reflection: &'c Reflection<'c>,
    stage: Stage,
    vertices: u32,
    attributes: &'c Attributes,
    text: Text,
}

impl<'c> StandIn<'c> {
    pub(super) fn new(
        reflection: &'c Reflection<'c>,
        stage: Stage,
        vertices: u32,
        attributes: &'c Attributes,
    ) -> Self {
        let capability = if stage == Stage::Vertex { "Shader" } else { "Tessellation" };
        let mut text = Text::default();
        text.capabilities.insert(capability);
        if stage != Stage::TessellationEvaluation {
            let source = if stage == Stage::Vertex { "VertexIndex" } else { "InvocationId" };
            let ty = text.scalar(U32);
            let variable = text.variable("Input", &ty, &[format!("BuiltIn {source}")]);
            text.body.push(format!("%vertex = OpLoad {ty} {variable}"));
        }
        Self { reflection, stage, vertices, attributes, text }
    }

    /// Gives `next` the draw's attributes as its inputs.
    pub(super) fn feeding(mut self, next: &EntryPoint) -> Result<Self, String> {
        let inputs = scalars(self.reflection, next, Direction::Input);
        let is_fragment = next.stage == Stage::Fragment;
        for scalars in inputs.chunk_by(|a, b| a.variable == b.variable).filter(is_passed_on) {
            let variable = self.mirror(&scalars[0], "Output");
            for input in scalars {
                let value = |vertex| self.attributes.get(&Varying { vertex, slot: input.slot });
                let values: Vec<_> = match (input.patch, is_fragment) {
                    (true, _) => vec![value(None)],
                    (_, true) => vec![value(Some(0))],
                    _ => (0..self.vertices).map(Some).map(value).collect(),
                };
                let values: Vec<_> = values.into_iter().map(|bits| *bits.unwrap_or(&0)).collect();
                if is_fragment && built_in(input).is_some() && F32.decode(values[0]) < 0.0 {
                    return Err("no fragment has a negative clip or cull distance".to_owned());
                }
                if self.may_access(input) {
                    let pointer = self.element("Output", &variable, input);
                    self.store(&pointer, input.scalar, &values);
                }
            }
        }
        if is_fragment {
            let float = self.text.scalar(F32);
            let ty = self.text.declare("%f32x4".into(), format!("OpTypeVector {float} 4"));
            let position = self.text.variable("Output", &ty, &["BuiltIn Position".into()]);
            for (index, values) in (0..).zip(COVERING_POSITIONS) {
                let pointer = self.text.chain("Output", F32, &position, &[index]);
                self.store(&pointer, F32, &values.map(|value| F32.encode(value)));
            }
        }
        if self.stage == Stage::TessellationControl {
            self.set_levels(&inputs);
        }
        Ok(self)
    }

    /// Copies each vertex from the stage before to `next`.
    pub(super) fn forwarding_to(mut self, next: &EntryPoint) -> Self {
        let inputs = scalars(self.reflection, next, Direction::Input);
        for scalars in inputs.chunk_by(|a, b| a.variable == b.variable).filter(is_passed_on) {
            let output = self.mirror(&scalars[0], "Output");
            if scalars[0].patch {
                continue;
            }
            let input = self.mirror(&scalars[0], "Input");
            for scalar in scalars {
                if self.may_access(scalar) {
                    let (from, ty) =
                        (self.element("Input", &input, scalar), self.text.scalar(scalar.scalar));
                    let value = self.text.compute(format!("OpLoad {ty} {from}"));
                    let to = self.element("Output", &output, scalar);
                    self.text.body.push(format!("OpStore {to} {value}"));
                }
            }
        }
        self.set_levels(&[]);
        self
    }

    /// A level is 1 unless the next stage reads it from the attributes.
    fn set_levels(&mut self, inputs: &[InterfaceScalar]) {
        for (built_in, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
            let float = self.text.scalar(F32);
            let ty = self.text.array(&float, length);
            let decorations = [format!("BuiltIn {built_in:?}"), "Patch".into()];
            let variable = self.text.variable("Output", &ty, &decorations);
            for index in 0..length {
                let slot = Slot::BuiltIn { built_in, index };
                let level = match inputs.iter().any(|input| input.slot == slot) {
                    true => *self.attributes.get(&Varying { vertex: None, slot }).unwrap_or(&0),
                    false => F32.encode(1.0),
                };
                let pointer = self.text.chain("Output", F32, &variable, &[index]);
                self.store(&pointer, F32, &[level]);
            }
        }
    }

    pub(super) fn finish(self, modes: &[String]) -> Result<(Stage, Vec<u32>), String> {
        let words = self.text.assemble(self.stage, modes);
        Ok((self.stage, words.map_err(|error| format!("no stand-in can be made: {error}"))?))
    }

    /// A block may declare built-ins whose capability the module lacks, if it never touches them.
    fn may_access(&mut self, scalar: &InterfaceScalar) -> bool {
        let (capability, name) = match built_in(scalar) {
            Some(BuiltIn::ClipDistance) => (Capability::ClipDistance, "ClipDistance"),
            Some(BuiltIn::CullDistance) => (Capability::CullDistance, "CullDistance"),
            Some(BuiltIn::PointSize) if self.stage != Stage::Vertex => {
                (Capability::TessellationPointSize, "TessellationPointSize")
            }
            _ => return true,
        };
        let mut declarations = self.reflection.module.capabilities.iter();
        let is_declared = declarations.any(|d| d.operands == [Operand::Capability(capability)]);
        self.text.capabilities.extend(is_declared.then_some(name));
        is_declared
    }

    /// A variable like the one that holds `input`.
    fn mirror(&mut self, input: &InterfaceScalar, class: &str) -> String {
        let mut ty = self.copy_type(unarrayed_type(self.reflection, input));
        if self.is_arrayed(input) {
            ty = self.text.array(&ty, self.vertices);
        }
        let decorations = self.decorations(input.variable, None);
        self.text.variable(class, &ty, &decorations)
    }

    fn is_arrayed(&self, scalar: &InterfaceScalar) -> bool {
        self.stage == Stage::TessellationControl && !scalar.patch
    }

    fn decorations(&self, id: Word, member: Option<u32>) -> Vec<String> {
        let copy = |decoration| {
            let parameters = self.reflection.decoration(id, member, decoration)?;
            Some(parameters.iter().fold(format!("{decoration:?}"), |all, p| format!("{all} {p}")))
        };
        COPIED_DECORATIONS.into_iter().filter_map(copy).collect()
    }

    fn copy_type(&mut self, id: Word) -> String {
        match self.reflection.type_of(id) {
            Type::Scalar(scalar) => self.text.scalar(scalar),
            Type::Vector(scalar, lanes) => {
                let lane = self.text.scalar(scalar);
                self.text.declare(format!("{lane}x{lanes}"), format!("OpTypeVector {lane} {lanes}"))
            }
            Type::Matrix { column, columns } => {
                let column = self.copy_type(column);
                self.text.declare(
                    format!("{column}x{columns}"),
                    format!("OpTypeMatrix {column} {columns}"),
                )
            }
            Type::Array { element, length } => {
                let element = self.copy_type(element);
                self.text.array(&element, length.unwrap_or(1))
            }
            Type::Struct(members) if !self.text.declared.contains(&format!("%struct{id}")) => {
                let name = format!("%struct{id}");
                let types: Vec<_> = members.iter().map(|&member| self.copy_type(member)).collect();
                for member in (0..members.len() as u32).map(Some).chain([None]) {
                    let target = member.map_or(format!("OpDecorate {name}"), |index| {
                        format!("OpMemberDecorate {name} {index}")
                    });
                    let decorations = self.decorations(id, member);
                    self.text
                        .annotations
                        .extend(decorations.iter().map(|d| format!("{target} {d}")));
                }
                self.text.declare(name, format!("OpTypeStruct {}", types.join(" ")))
            }
            _ => format!("%struct{id}"),
        }
    }

    /// A pointer to this invocation's copy of `scalar` in a mirrored variable.
    fn element(&mut self, class: &str, variable: &str, scalar: &InterfaceScalar) -> String {
        let base = if self.is_arrayed(scalar) { &format!("{variable} %vertex") } else { variable };
        self.text.chain(class, scalar.scalar, base, &scalar.path)
    }

    /// Stores this vertex's value; the first serves the vertices that have none.
    fn store(&mut self, pointer: &str, scalar: ScalarType, values: &[u64]) {
        let mut chosen = self.text.constant(scalar, values[0]);
        for (vertex, &bits) in (0..).zip(values).filter(|(_, bits)| **bits != values[0]) {
            let (boolean, index) =
                (self.text.scalar(ScalarType::Bool), self.text.constant(U32, vertex));
            let is_this = self.text.compute(format!("OpIEqual {boolean} %vertex {index}"));
            let (ty, value) = (self.text.scalar(scalar), self.text.constant(scalar, bits));
            chosen = self.text.compute(format!("OpSelect {ty} {is_this} {value} {chosen}"));
        }
        self.text.body.push(format!("OpStore {pointer} {chosen}"));
    }
}

/// Whether a variable comes from the stage before, and not from the fixed functions.
fn is_passed_on(scalars: &&[InterfaceScalar]) -> bool {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
    matches!(built_in(&scalars[0]), None | Some(Position | PointSize | ClipDistance | CullDistance))
}
