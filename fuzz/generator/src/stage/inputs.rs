//! A stage's inputs: what the stage before it wrote, or for the first stage the draw's attributes.

use super::outputs::{Binding, Varying};
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{F32, I32, Scalars, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, Slot, Stage};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, GlslStd450Op as Glsl, StorageClass};

const ATTRIBUTE_LOCATIONS: u32 = 8;
/// The size that glslang gives the inputs of the tessellation stages.
const MAX_PATCH_VERTICES: u32 = 32;

pub(crate) fn has_inputs(g: &Generator) -> bool {
    !g.entry.inputs.is_empty() && !g.function.is_shared
}

pub(crate) fn read(g: &mut Generator) {
    let unread = g.entry.inputs.iter().position(|input| input.variable.is_none());
    let index = unread.unwrap_or_else(|| g.dice.index(g.entry.inputs.len()));
    g.read_input(index);
}

fn is_interpolant(input: &Varying) -> bool {
    !input.is_flat && input.ty.is_float() && input.ty.bits() == 32
}

pub(crate) fn can_interpolate_at(g: &Generator) -> bool {
    g.entry.stage == Stage::Fragment
        && g.is_uniform()
        && g.can_sink()
        && (g.entry.inputs.iter().any(is_interpolant) || g.can_add_attribute(F32))
}

pub(crate) fn interpolate_at(g: &mut Generator) {
    g.module.capability(Capability::InterpolationFunction);
    let index = g.entry.inputs.iter().position(is_interpolant).unwrap_or_else(|| {
        let ty = g.new_type(|ty| ty.of(F32) == ty);
        let scalars = g.random_scalars(ty, Fact::INPUT);
        let index = g.add_attribute(ty, Fact::INPUT, &[scalars]);
        g.entry.inputs[index].is_flat = false;
        index
    });
    let variable = g.input_varying(index);
    let pointer = g.pointer_to(&variable);
    let (op, argument) = match g.dice.below(3) {
        0 => (Glsl::InterpolateAtCentroid, None),
        1 => (Glsl::InterpolateAtSample, Some(g.splat(I32, 0))),
        _ => (Glsl::InterpolateAtOffset, Some(g.between(F32.with_lanes(2), -0.375, 0.375).id)),
    };
    let value = g.glsl(op, variable.ty, &[&[pointer], argument.as_slice()].concat());
    g.sink(value.with(Fact::ANY));
}

impl Generator {
    /// Takes the outputs of the stage before as inputs that may be declared.
    pub(super) fn receive(&mut self, outputs: Vec<Varying>) {
        let stage = self.entry.stage;
        let arrives = |output: &Varying| match output.binding {
            Binding::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance) => true,
            _ => !(output.is_vertex_set && stage == Stage::Fragment),
        };
        let inputs = outputs.into_iter().filter(arrives);
        self.entry.inputs = inputs.map(|output| Varying { variable: None, ..output }).collect();
    }

    /// How many vertices an input has, and how many its array is declared with.
    fn input_vertices(&self) -> Option<(u32, u32)> {
        let draw = self.entry.draw;
        match self.entry.stage {
            Stage::TessellationControl => Some((draw.vertices, MAX_PATCH_VERTICES)),
            Stage::TessellationEvaluation => Some((draw.patch_vertices, MAX_PATCH_VERTICES)),
            Stage::Geometry => Some((draw.primitive.1, draw.primitive.1)),
            _ => None,
        }
    }

    /// The input with this index, for one of its vertices.
    pub(super) fn input_varying(&mut self, index: usize) -> Variable {
        let mut input = self.entry.inputs[index].clone();
        let vertices = self.input_vertices().filter(|_| !input.is_patch);
        let is_fragment = self.entry.stage == Stage::Fragment;
        if input.variable.is_none() {
            let length = vertices.map(|(_, length)| length);
            let id = self.declare_varying(&mut input, StorageClass::Input, length).root;
            if is_fragment && !input.is_vertex_set {
                self.choose_interpolation(id, input.is_flat);
            }
            self.entry.inputs[index].variable = Some(id);
        }
        let root = input.variable.expect("declared above");
        let is_interpolated = is_fragment && (input.is_vertex_set || !input.is_flat);
        let fact = if is_interpolated { Fact::rounded(input.fact.magnitude) } else { input.fact };
        let mut variable = Variable { fact, ..Variable::new(root, StorageClass::Input, input.ty) };
        if let Some((count, _)) = vertices {
            // Choosing a vertex may itself take an input, so it is seldom computed.
            let vertex = self.dice.below(count);
            let vertex = if self.dice.chance(40) { self.index(count) } else { self.uint(vertex) };
            variable.path.push(vertex);
        }
        match self.dice.among(input.members) {
            Some(member) => variable.at(self.uint(member), self.part(input.ty, member)),
            None => variable,
        }
    }

    fn choose_interpolation(&mut self, variable: u32, is_flat: bool) {
        if is_flat {
            return self.module.decorate(variable, Decoration::Flat, &[]);
        }
        if self.dice.chance(30) {
            self.module.decorate(variable, Decoration::NoPerspective, &[]);
        }
        if self.opts(Feature::SampleShading, 15) {
            self.module.capability(Capability::SampleRateShading);
            self.module.decorate(variable, Decoration::Sample, &[]);
        } else if self.dice.chance(20) {
            self.module.decorate(variable, Decoration::Centroid, &[]);
        }
    }

    pub(super) fn read_input(&mut self, index: usize) {
        let variable = self.input_varying(index);
        let part = self.some_part(&variable);
        let value = self.load(&part);
        self.offer(value);
    }

    pub(crate) fn can_add_attribute(&self, ty: Ty) -> bool {
        // Not every device has vertex formats of three halves or of doubles.
        let has_format = ty.bits() == 32 || ty.bits() == 16 && ty.is_vector() && ty.lanes() != 3;
        self.entry.is_first
            && self.entry.stage != Stage::Compute
            && !self.function.is_shared
            && self.entry.input_locations + 4 <= ATTRIBUTE_LOCATIONS
            && (ty.is_vector() || self.may(Feature::IoAggregates))
            && has_format
            && self.can_pass(ty.scalar())
    }

    pub(crate) fn read_new_attribute(&mut self, ty: Ty, fact: Fact) -> Value {
        let draw = self.entry.draw;
        let distinct = if draw.is_even { 1 } else { draw.vertices };
        let vertices: Vec<_> = (0..distinct).map(|_| self.random_scalars(ty, fact)).collect();
        let index = self.add_attribute(ty, fact, &vertices);
        let variable = self.input_varying(index);
        self.load(&variable)
    }

    /// Adds an input whose vertices hold these scalars in turn, and returns its index.
    pub(super) fn add_attribute(&mut self, ty: Ty, fact: Fact, vertices: &[Scalars]) -> usize {
        let first = self.entry.input_locations;
        self.entry.input_locations += self.location_count(ty);
        let rows = if let Ty::Matrix { rows, .. } = ty { rows } else { ty.lanes() };
        if !ty.is_vector() {
            self.uses(Feature::IoAggregates);
        }
        let count = if self.entry.stage == Stage::Fragment { 1 } else { self.entry.draw.vertices };
        for (vertex, scalars) in (0..count).zip(vertices.iter().cycle()) {
            for (index, &bits) in (0..).zip(scalars) {
                let slot =
                    Slot::Location { location: first + index / rows, component: index % rows };
                self.entry
                    .attributes
                    .insert(spvhunt_case::Varying { vertex: Some(vertex), slot }, bits);
            }
        }
        self.entry.inputs.push(Varying::new(
            ty,
            Binding::Location { location: first, component: 0 },
            fact,
        ));
        self.entry.inputs.len() - 1
    }
}
