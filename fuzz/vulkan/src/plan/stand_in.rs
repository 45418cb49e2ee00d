//! Shaders for the stages that Vulkan needs and a draw lacks.
//!
//! A stand-in declares its outputs with the very types of the next stage's inputs, as interface
//! matching demands.

use super::interface::built_in;
use super::{Context, Shader};
use crate::{Failure, Result, requirements, unfit};
use spvhunt_case::reflect::{Direction, EntryPoint, InterfaceScalar, Type};
use spvhunt_case::{ScalarType, Slot, Stage, Varying, assemble_as};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, Word};
use std::collections::BTreeMap;
use std::collections::BTreeSet;

pub(super) type Attributes = BTreeMap<Varying, u64>;

const F32: ScalarType = ScalarType::Float(32);
const U32: ScalarType = ScalarType::Uint(32);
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
    context: &'c Context<'c>,
    stage: Stage,
    vertices: u32,
    attributes: &'c Attributes,
    capabilities: BTreeSet<&'static str>,
    variables: Vec<String>,
    annotations: Vec<String>,
    declared: BTreeSet<String>,
    globals: Vec<String>,
    body: Vec<String>,
}

impl<'c> StandIn<'c> {
    pub(super) fn new(
        context: &'c Context<'c>,
        stage: Stage,
        vertices: u32,
        attributes: &'c Attributes,
    ) -> Self {
        let capability = if stage == Stage::Vertex { "Shader" } else { "Tessellation" };
        let mut stand_in = Self {
            context,
            stage,
            vertices,
            attributes,
            capabilities: [capability].into(),
            variables: Vec::new(),
            annotations: Vec::new(),
            declared: BTreeSet::new(),
            globals: Vec::new(),
            body: Vec::new(),
        };
        if stage != Stage::TessellationEvaluation {
            let source = if stage == Stage::Vertex { "VertexIndex" } else { "InvocationId" };
            let ty = stand_in.scalar(U32);
            let variable = stand_in.variable("Input", &ty, &[format!("BuiltIn {source}")]);
            stand_in.body.push(format!("%vertex = OpLoad {ty} {variable}"));
        }
        stand_in
    }

    /// Gives `next` the draw's attributes as its inputs.
    pub(super) fn feeding(mut self, next: &EntryPoint) -> Result<Self> {
        let inputs = self.context.scalars(next, Direction::Input);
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
                    return unfit("no fragment has a negative clip or cull distance");
                }
                if self.may_access(input) {
                    let pointer = self.element("Output", &variable, input);
                    self.store(&pointer, input.scalar, &values);
                }
            }
        }
        if is_fragment {
            let float = self.scalar(F32);
            let ty = self.declare("%f32x4".into(), format!("OpTypeVector {float} 4"));
            let position = self.variable("Output", &ty, &["BuiltIn Position".into()]);
            for (index, values) in (0..).zip(COVERING_POSITIONS) {
                let pointer = self.chain("Output", F32, &position, &[index]);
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
        let inputs = self.context.scalars(next, Direction::Input);
        for scalars in inputs.chunk_by(|a, b| a.variable == b.variable).filter(is_passed_on) {
            let output = self.mirror(&scalars[0], "Output");
            if scalars[0].patch {
                continue;
            }
            let input = self.mirror(&scalars[0], "Input");
            for scalar in scalars {
                if self.may_access(scalar) {
                    let (from, ty) =
                        (self.element("Input", &input, scalar), self.scalar(scalar.scalar));
                    let value = self.compute(format!("OpLoad {ty} {from}"));
                    let to = self.element("Output", &output, scalar);
                    self.body.push(format!("OpStore {to} {value}"));
                }
            }
        }
        self.set_levels(&[]);
        self
    }

    /// A level is 1 unless the next stage reads it from the attributes.
    fn set_levels(&mut self, inputs: &[InterfaceScalar]) {
        for (built_in, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
            let float = self.scalar(F32);
            let ty = self.array(&float, length);
            let decorations = [format!("BuiltIn {built_in:?}"), "Patch".into()];
            let variable = self.variable("Output", &ty, &decorations);
            for index in 0..length {
                let slot = Slot::BuiltIn { built_in, index };
                let level = match inputs.iter().any(|input| input.slot == slot) {
                    true => *self.attributes.get(&Varying { vertex: None, slot }).unwrap_or(&0),
                    false => F32.encode(1.0),
                };
                let pointer = self.chain("Output", F32, &variable, &[index]);
                self.store(&pointer, F32, &[level]);
            }
        }
    }

    pub(super) fn finish(self, modes: &[String]) -> Result<Shader> {
        let mut lines: Vec<_> =
            self.capabilities.iter().map(|name| format!("OpCapability {name}")).collect();
        lines.push("OpMemoryModel Logical GLSL450".into());
        let (model, interface) = (self.stage.model(), self.variables.join(" "));
        lines.push(format!("OpEntryPoint {model:?} %main \"main\" {interface}"));
        lines.extend(modes.iter().map(|mode| format!("OpExecutionMode %main {mode}")));
        lines.extend(self.annotations.into_iter().chain(self.globals));
        lines.push("%void = OpTypeVoid %signature = OpTypeFunction %void".into());
        lines.push("%main = OpFunction %void None %signature %start = OpLabel".into());
        lines.extend(self.body);
        lines.push("OpReturn OpFunctionEnd".into());
        let broken = |error: String| Failure::Unfit(format!("no stand-in can be made: {error}"));
        let words = assemble_as(&lines.join("\n"), "spv1.3").map_err(|e| broken(e.to_string()))?;
        spvhunt_case::validate(&words, &Default::default()).map_err(|e| broken(e.to_string()))?;
        let module = spvhunt_spirv::decode(&words).map_err(|e| broken(e.to_string()))?;
        requirements::check(self.context.abilities, &module)?;
        Ok(Shader { stage: self.stage, entry: c"main".into(), stand_in: Some(words) })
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
        let mut declarations = self.context.module.capabilities.iter();
        let is_declared = declarations.any(|d| d.operands == [Operand::Capability(capability)]);
        self.capabilities.extend(is_declared.then_some(name));
        is_declared
    }

    /// A variable like the one that holds `input`.
    fn mirror(&mut self, input: &InterfaceScalar, class: &str) -> String {
        let mut ty = self.copy_type(self.context.unarrayed_type(input));
        if self.is_arrayed(input) {
            ty = self.array(&ty, self.vertices);
        }
        self.variable(class, &ty, &self.decorations(input.variable, None))
    }

    fn is_arrayed(&self, scalar: &InterfaceScalar) -> bool {
        self.stage == Stage::TessellationControl && !scalar.patch
    }

    fn decorations(&self, id: Word, member: Option<u32>) -> Vec<String> {
        let copy = |decoration| {
            let parameters = self.context.reflection.decoration(id, member, decoration)?;
            Some(parameters.iter().fold(format!("{decoration:?}"), |all, p| format!("{all} {p}")))
        };
        COPIED_DECORATIONS.into_iter().filter_map(copy).collect()
    }

    fn copy_type(&mut self, id: Word) -> String {
        match self.context.reflection.type_of(id) {
            Type::Scalar(scalar) => self.scalar(scalar),
            Type::Vector(scalar, lanes) => {
                let lane = self.scalar(scalar);
                self.declare(format!("{lane}x{lanes}"), format!("OpTypeVector {lane} {lanes}"))
            }
            Type::Matrix { column, columns } => {
                let column = self.copy_type(column);
                self.declare(
                    format!("{column}x{columns}"),
                    format!("OpTypeMatrix {column} {columns}"),
                )
            }
            Type::Array { element, length } => {
                let element = self.copy_type(element);
                self.array(&element, length.unwrap_or(1))
            }
            Type::Struct(members) if !self.declared.contains(&format!("%struct{id}")) => {
                let name = format!("%struct{id}");
                let types: Vec<_> = members.iter().map(|&member| self.copy_type(member)).collect();
                for member in (0..members.len() as u32).map(Some).chain([None]) {
                    let target = member.map_or(format!("OpDecorate {name}"), |index| {
                        format!("OpMemberDecorate {name} {index}")
                    });
                    let decorations = self.decorations(id, member);
                    self.annotations.extend(decorations.iter().map(|d| format!("{target} {d}")));
                }
                self.declare(name, format!("OpTypeStruct {}", types.join(" ")))
            }
            _ => format!("%struct{id}"),
        }
    }

    fn scalar(&mut self, scalar: ScalarType) -> String {
        let (definition, capabilities): (_, &[&str]) = match scalar {
            ScalarType::Bool => ("OpTypeBool".into(), &[]),
            ScalarType::Float(bits) => (format!("OpTypeFloat {bits}"), &["Float16", "Float64"]),
            ScalarType::Sint(bits) => (format!("OpTypeInt {bits} 1"), &["Int16", "Int64"]),
            ScalarType::Uint(bits) => (format!("OpTypeInt {bits} 0"), &["Int16", "Int64"]),
        };
        match scalar.bits() {
            16 => self.capabilities.extend([capabilities[0], "StorageInputOutput16"]),
            64 => self.capabilities.extend([capabilities[1]]),
            _ => {}
        }
        self.declare(format!("%{scalar}"), definition)
    }

    fn array(&mut self, element: &str, length: u32) -> String {
        let count = self.constant(U32, length.into());
        self.declare(format!("{element}_by{length}"), format!("OpTypeArray {element} {count}"))
    }

    fn constant(&mut self, scalar: ScalarType, bits: u64) -> String {
        let ty = self.scalar(scalar);
        let words = match scalar {
            ScalarType::Sint(16) => format!("!{}", bits as i16 as u32),
            _ if scalar.bits() == 16 => format!("!{}", bits as u16),
            _ if scalar.bits() == 64 => format!("!{} !{}", bits as u32, bits >> 32),
            _ => format!("!{}", bits as u32),
        };
        self.declare(format!("{ty}_{bits}"), format!("OpConstant {ty} {words}"))
    }

    fn pointer(&mut self, class: &str, ty: &str) -> String {
        self.declare(format!("{ty}_{class}"), format!("OpTypePointer {class} {ty}"))
    }

    fn variable(&mut self, class: &str, ty: &str, decorations: &[String]) -> String {
        let (name, pointer) =
            (format!("%variable{}", self.variables.len()), self.pointer(class, ty));
        self.variables.push(name.clone());
        self.annotations.extend(decorations.iter().map(|d| format!("OpDecorate {name} {d}")));
        self.declare(name, format!("OpVariable {pointer} {class}"))
    }

    fn declare(&mut self, name: String, definition: String) -> String {
        if self.declared.insert(name.clone()) {
            self.globals.push(format!("{name} = {definition}"));
        }
        name
    }

    fn compute(&mut self, instruction: String) -> String {
        let name = format!("%value{}", self.body.len());
        self.body.push(format!("{name} = {instruction}"));
        name
    }

    /// A pointer to this invocation's copy of `scalar` in a mirrored variable.
    fn element(&mut self, class: &str, variable: &str, scalar: &InterfaceScalar) -> String {
        let base = if self.is_arrayed(scalar) { &format!("{variable} %vertex") } else { variable };
        self.chain(class, scalar.scalar, base, &scalar.path)
    }

    fn chain(&mut self, class: &str, scalar: ScalarType, base: &str, path: &[u32]) -> String {
        if path.is_empty() && !base.contains(' ') {
            return base.to_owned();
        }
        let ty = self.scalar(scalar);
        let pointer = self.pointer(class, &ty);
        let indices: Vec<_> = path.iter().map(|&index| self.constant(U32, index.into())).collect();
        self.compute(format!("OpAccessChain {pointer} {base} {}", indices.join(" ")))
    }

    /// Stores this vertex's value; the first serves the vertices that have none.
    fn store(&mut self, pointer: &str, scalar: ScalarType, values: &[u64]) {
        let mut chosen = self.constant(scalar, values[0]);
        for (vertex, &bits) in (0..).zip(values).filter(|(_, bits)| **bits != values[0]) {
            let (boolean, index) = (self.scalar(ScalarType::Bool), self.constant(U32, vertex));
            let is_this = self.compute(format!("OpIEqual {boolean} %vertex {index}"));
            let (ty, value) = (self.scalar(scalar), self.constant(scalar, bits));
            chosen = self.compute(format!("OpSelect {ty} {is_this} {value} {chosen}"));
        }
        self.body.push(format!("OpStore {pointer} {chosen}"));
    }
}

/// Whether a variable comes from the stage before, and not from the fixed functions.
fn is_passed_on(scalars: &&[InterfaceScalar]) -> bool {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
    matches!(built_in(&scalars[0]), None | Some(Position | PointSize | ClipDistance | CullDistance))
}
