//! One stage of a draw as a case of its own, whose outputs a device shows wherever its vertices lie.

use super::Editor;
use super::capture::{SLOT_BYTES, stored_type};
use super::outputs::hidden_outputs;
use crate::reflect::{InterfaceScalar, Reflection};
use crate::{Case, Descriptor, Observed, Pipeline, Place, Resource, Stage, Varying};

const TRIANGLE: u32 = 3;

/// What the buffer starts with. No output is likely to have these bits.
const UNWRITTEN: u8 = 0xa5;

/// A case whose one stage also stores to a buffer the outputs that no attachment shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capturing {
    pub case: Case,
    stage: Stage,
    buffer: Descriptor,
    /// The buffer has an array for each, with an element for each vertex.
    outputs: Vec<InterfaceScalar>,
    vertices: usize,
}

impl Case {
    /// The case with nothing but one stage of the draw with this index. The first stage keeps its
    /// attributes, and any other gets seeded ones. Of a dispatch it is one invocation.
    pub fn stage_alone(&self, pipeline: usize, stage: Stage) -> Option<Self> {
        let mut draw = self.pipelines.get(pipeline)?.clone();
        let (stages, vertices, attributes) = match &mut draw {
            Pipeline::Graphics { stages, vertices, attributes } => (stages, vertices, attributes),
            Pipeline::Compute { entry, .. } if stage == Stage::Compute => {
                return self.one_invocation(entry);
            }
            Pipeline::Compute { .. } => return None,
        };
        let position = stages.iter().position(|each| each.stage == stage)?;
        stages.retain(|each| each.stage == stage);
        // With no stage to take a patch or a line, the vertices must make a triangle.
        if stage == Stage::Vertex && ![0, TRIANGLE].contains(vertices) {
            let count = std::mem::replace(vertices, TRIANGLE);
            let copies = |(from, bits): (Varying, u64)| {
                let takers =
                    (0..TRIANGLE).filter(move |vertex| from.vertex == Some(vertex % count));
                takers.map(move |vertex| (Varying { vertex: Some(vertex), ..from }, bits))
            };
            *attributes = std::mem::take(attributes).into_iter().flat_map(copies).collect();
        }
        let mut alone = Self { pipelines: vec![draw], expectations: Vec::new(), ..self.clone() };
        if position > 0 {
            alone.pipelines = alone.reseeded(0)?.pipelines;
        }
        Some(alone)
    }

    /// `None` unless the case is one draw of one stage, with outputs that a device does not show.
    pub fn capturing(&self) -> Option<Capturing> {
        let [Pipeline::Graphics { stages, vertices, .. }] = &self.pipelines[..] else {
            return None;
        };
        let [only] = &stages[..] else { return None };
        let module = self.module().ok()?;
        let reflection = Reflection::new(&module, &self.inputs.specialisation);
        let entry = reflection.entry_point(only.stage, &only.entry)?;
        let outputs = hidden_outputs(&reflection, &entry);
        let declared = reflection.resources().into_iter().map(|it| (it.set, it.binding));
        let given = self.inputs.resources.keys().map(|at| (at.set, at.binding));
        let last = declared.chain(given).filter(|at| at.0 == 0).map(|at| at.1).max();
        let binding = last.map_or(Some(0), |last| last.checked_add(1))?;
        let buffer = Descriptor { set: 0, binding, element: 0 };
        let mut editor = Editor::new(&reflection, &entry);
        let vertices = editor.capture(&outputs, *vertices, buffer)? as usize;
        let mut case = Self { words: editor.module.encode(), ..self.clone() };
        let bytes = vec![UNWRITTEN; outputs.len() * vertices * SLOT_BYTES];
        case.inputs.resources.insert(buffer, Resource::Buffer(bytes));
        Some(Capturing { case, stage: only.stage, buffer, outputs, vertices })
    }
}

impl Capturing {
    fn place(&self, output: &InterfaceScalar, vertex: usize, pipeline: usize) -> Place {
        let vertex = (!output.patch && self.stage != Stage::Fragment).then_some(vertex as u32);
        Place::Output {
            pipeline,
            stage: self.stage,
            varying: Varying { vertex, slot: output.slot },
        }
    }

    /// The output that a place in the buffer stands for, as one of this pipeline.
    pub fn output_at(&self, place: Place, pipeline: usize) -> Option<Place> {
        let Place::Memory { descriptor, offset } = place else { return None };
        let slot = offset / SLOT_BYTES;
        let output =
            self.outputs.get(slot / self.vertices).filter(|_| descriptor == self.buffer)?;
        Some(self.place(output, slot % self.vertices, pipeline))
    }

    /// The bits of each output that a run stored. One that the shader left unwritten has any bits.
    pub fn outputs(&self, seen: &Observed, pipeline: usize) -> Vec<(Place, u64)> {
        let bytes = seen.memory.get(&self.buffer).map_or(&[][..], Vec::as_slice);
        let offset = |output: usize, vertex| (output * self.vertices + vertex) * SLOT_BYTES;
        // Each invocation of a geometry stage has room for more vertices than it may have emitted.
        let is_stored = |&vertex: &usize| {
            let slot = |output| bytes.get(offset(output, vertex)..offset(output, vertex + 1));
            (0..self.outputs.len()).filter_map(slot).any(|slot| slot != [UNWRITTEN; SLOT_BYTES])
        };
        let mut found = Vec::new();
        for (number, vertex) in (0..self.vertices).filter(is_stored).enumerate() {
            for (index, output) in self.outputs.iter().enumerate() {
                let (scalar, wide) = (output.scalar, stored_type(output.scalar));
                let bits = wide.read(bytes, offset(index, vertex));
                let narrow =
                    |bits| if wide == scalar { bits } else { scalar.encode(wide.decode(bits)) };
                found.extend(bits.map(|bits| (self.place(output, number, pipeline), narrow(bits))));
            }
        }
        found
    }
}
