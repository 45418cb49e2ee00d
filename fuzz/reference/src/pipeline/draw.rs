//! Draws: each stage's outputs become the next one's inputs.

use super::entry::{Entry, initialise_shared};
use crate::Stop;
use crate::float::FloatFormat;
use crate::machine::{Invocation, Machine, Pause};
use crate::memory::{PATCH, Runs};
use crate::prediction::Prediction;
use crate::value::{Space, Value, mask};
use rustc_hash::FxHashMap;
use spvhunt_case::reflect::InterfaceScalar;
use spvhunt_case::{Place, Rasteriser, ScalarType, Slot, Stage, StageEntry, Varying};
use spvhunt_spirv::spirv::{BuiltIn, ExecutionMode, StorageClass};
use std::collections::BTreeMap;

/// No device has larger patches or more geometry invocations.
const MAX_VERTICES: u32 = 128;

/// What one stage hands to the next.
#[derive(Default)]
pub(super) struct Vertices {
    pub(super) count: u32,
    pub(super) values: FxHashMap<Varying, (Value, ScalarType)>,
    pub(super) shape: Shape,
    /// A tessellator gave them, in an order of the device's own.
    pub(super) is_shuffled: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Shape {
    /// No stage has run: the values are the draw's attributes.
    #[default]
    Attributes,
    /// The first vertex of each triangle, in strips.
    Triangles(Vec<u32>),
    /// The corners of a quad domain.
    Quad,
    /// Points, lines or a patch.
    Other,
}

pub(super) struct Draw<'d, 'a> {
    pub(super) machine: &'d mut Machine<'a>,
    pub(super) entries: &'d [Entry<'a>],
    pub(super) attributes: &'d BTreeMap<Varying, u64>,
    pub(super) before: Vertices,
}

pub(super) fn run(
    machine: &mut Machine,
    stages: &[StageEntry],
    vertices: u32,
    attributes: &BTreeMap<Varying, u64>,
    rotation: u32,
    prediction: &mut Prediction,
) -> Result<(), Stop> {
    let entries = stages.iter().map(|stage| Entry::find(machine, stage.stage, &stage.entry));
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    let pipeline = machine.pipeline as usize - 1;
    let before = Vertices { count: limited(vertices)?, ..Vertices::default() };
    let mut draw = Draw { machine, entries: &entries, attributes, before };
    draw.machine.memory.runs = draw.first_runs();
    for entry in &entries {
        let stage = entry.point.stage;
        let made = match stage {
            Stage::Vertex => draw.vertex(entry)?,
            Stage::TessellationControl => draw.control(entry)?,
            Stage::TessellationEvaluation => draw.evaluation(entry)?,
            Stage::Geometry => draw.geometry(entry, rotation)?,
            Stage::Fragment => draw.fragment(entry)?,
            Stage::Compute => return Err(Stop::unsupported("a compute stage in a draw")),
        };
        for (&varying, &(value, scalar)) in &made.values {
            if let Some(value) = draw.as_seen(stage, varying, value, scalar) {
                let controls = FloatFormat::of(scalar).map(|f| draw.machine.controls[f as usize]);
                let preserves_specials = !draw.is_on_device()
                    && controls.is_some_and(|controls| controls.preserves_specials);
                let place = Place::Output { pipeline, stage, varying };
                prediction.add(place, scalar, value, preserves_specials);
            }
        }
        if !draw.is_on_device() && matches!(stage, Stage::Geometry | Stage::Fragment) {
            prediction.limit_vertices(pipeline, stage, made.count);
        }
        draw.before = made;
    }
    Ok(())
}

fn limited(count: u32) -> Result<u32, Stop> {
    match count {
        ..=MAX_VERTICES => Ok(count),
        _ => Err(Stop::unsupported(format_args!("{count} vertices or invocations in a draw"))),
    }
}

/// The built-ins that are the same in every stage before the rasteriser.
fn constant_built_in(input: &InterfaceScalar) -> Option<Value> {
    use BuiltIn::*;
    let Slot::BuiltIn { built_in, .. } = input.slot else { return None };
    match built_in {
        InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex | DeviceIndex
        | PrimitiveId => Some(Value::Bits(0)),
        Position | PointSize | ClipDistance | CullDistance | TessLevelOuter | TessLevelInner => {
            None
        }
        _ => Some(Value::UNKNOWN),
    }
}

pub(super) fn built_in(input: &InterfaceScalar) -> Option<(BuiltIn, usize)> {
    match input.slot {
        Slot::BuiltIn { built_in, index } => Some((built_in, index as usize)),
        Slot::Location { .. } => None,
    }
}

impl<'a> Draw<'_, 'a> {
    pub(super) fn is_on_device(&self) -> bool {
        self.machine.rasteriser == Rasteriser::Device
    }

    pub(super) fn has(&self, stage: Stage) -> bool {
        self.entries.iter().any(|entry| entry.point.stage == stage)
    }

    /// Either tessellation stage may declare the modes of both.
    pub(super) fn tessellates_with(&self, mode: ExecutionMode) -> bool {
        let stages = Stage::TessellationControl..=Stage::TessellationEvaluation;
        let mut both = self.entries.iter().filter(|entry| stages.contains(&entry.point.stage));
        both.any(|entry| entry.mode(self.machine, mode).is_some())
    }

    /// What the stage before left in a slot, for an input of type `scalar`.
    pub(super) fn incoming(&self, vertex: Option<u32>, slot: Slot, scalar: ScalarType) -> Value {
        let varying = Varying { vertex, slot };
        if vertex.is_some_and(|vertex| vertex >= self.before.count) {
            return Value::UNDEFINED;
        }
        if self.before.shape == Shape::Attributes {
            let bits = self.attributes.get(&varying).copied().unwrap_or(0) & mask(scalar.bits());
            return self.through_fixed_function(Value::Bits(bits), scalar);
        }
        match self.before.values.get(&varying) {
            None => Value::UNDEFINED,
            Some(&(value, written)) if written == scalar => value,
            Some(_) => Value::DOUBTFUL,
        }
    }

    /// Starts an invocation that is a group of its own, and runs it until it pauses. `input` gives
    /// each input, by its index in a per-vertex array.
    pub(super) fn invoke(
        &mut self,
        entry: &Entry<'a>,
        invocation: &mut Invocation<'a>,
        input: impl Fn(&Self, &InterfaceScalar, Option<u32>) -> Value,
    ) -> Result<Pause, Stop> {
        self.machine.start_group();
        self.begin(entry, invocation, 0, input)?;
        self.machine.run(invocation)
    }

    fn begin(
        &mut self,
        entry: &Entry<'a>,
        invocation: &mut Invocation<'a>,
        number: u32,
        input: impl Fn(&Self, &InterfaceScalar, Option<u32>) -> Value,
    ) -> Result<(), Stop> {
        for port in &entry.inputs {
            for (vertex, offset) in port.offsets() {
                invocation.registers[offset] = input(self, &port.declared, vertex);
            }
        }
        entry.begin(self.machine, invocation, number)
    }

    /// Moves an invocation's outputs into `made`.
    pub(super) fn collect(
        &mut self,
        entry: &Entry,
        invocation: &mut Invocation,
        vertex: Option<u32>,
        made: &mut Vertices,
    ) {
        for port in &entry.outputs {
            let register = &mut invocation.registers[port.offset as usize];
            let value = std::mem::replace(register, Value::UNDEFINED);
            let varying = Varying { vertex, slot: port.declared.slot };
            self.keep(made, varying, (value, port.declared.scalar), Space::Local, port.offset);
        }
        made.count += 1;
    }

    fn keep(
        &mut self,
        made: &mut Vertices,
        varying: Varying,
        value: (Value, ScalarType),
        space: Space,
        offset: u32,
    ) {
        if value.0 == Value::UNDEFINED {
            return;
        }
        made.values.insert(varying, value);
        let (pipeline, stage) = (self.machine.pipeline as usize - 1, self.machine.stage);
        if let Some(trace) = &mut self.machine.trace {
            trace.output(Place::Output { pipeline, stage, varying }, space, offset);
        }
    }

    fn vertex(&mut self, entry: &Entry<'a>) -> Result<Vertices, Stop> {
        let shape = if self.before.count == 3 { Shape::Triangles(vec![0]) } else { Shape::Other };
        let mut made = Vertices { shape, ..Vertices::default() };
        let invocation = &mut entry.prepare(self.machine, 1)?[0];
        for vertex in 0..self.before.count {
            self.invoke(entry, invocation, |draw, input, _| match built_in(input) {
                Some((BuiltIn::VertexIndex, _)) => Value::Bits(vertex.into()),
                _ => draw.before_rasteriser(input, Some(vertex)),
            })?;
            self.collect(entry, invocation, Some(vertex), &mut made);
        }
        Ok(made)
    }

    fn before_rasteriser(&self, input: &InterfaceScalar, vertex: Option<u32>) -> Value {
        match built_in(input) {
            Some((BuiltIn::PatchVertices, _)) => Value::Bits(self.before.count.into()),
            _ => constant_built_in(input).unwrap_or_else(|| match vertex {
                Some(_) if self.before.is_shuffled => self.any_vertex(input),
                _ => self.incoming(vertex, input.slot, input.scalar),
            }),
        }
    }

    fn control(&mut self, entry: &Entry<'a>) -> Result<Vertices, Stop> {
        let declared =
            |entry: &Entry<'a>| entry.mode_number(self.machine, ExecutionMode::OutputVertices);
        let tessellation = self.entries.iter().filter(|e| e.point.stage < Stage::Geometry);
        let count = tessellation.filter_map(declared).next().unwrap_or(self.before.count);
        let mut invocations = entry.prepare(self.machine, limited(count)? as usize)?;
        self.machine.start_group();
        self.machine.memory.start_patch(self.machine.program.registers.len());
        initialise_shared(self.machine, StorageClass::Output, PATCH)?;
        for (number, invocation) in (0..).zip(&mut invocations) {
            self.begin(entry, invocation, number, |draw, input, vertex| match built_in(input) {
                Some((BuiltIn::InvocationId, _)) => Value::Bits(number.into()),
                _ => draw.before_rasteriser(input, vertex),
            })?;
        }
        self.machine.run_group(&mut invocations)?;
        let mut made = Vertices { count, shape: Shape::Other, ..Vertices::default() };
        for port in &entry.outputs {
            for (vertex, offset) in port.offsets().take(count.max(1) as usize) {
                let value = (self.machine.memory.final_value(PATCH, offset), port.declared.scalar);
                let varying = Varying { vertex, slot: port.declared.slot };
                self.keep(&mut made, varying, value, Space::Shared(PATCH), offset as u32);
            }
        }
        Ok(made)
    }

    fn evaluation(&mut self, entry: &Entry<'a>) -> Result<Vertices, Stop> {
        let (corners, shape): (&[[u8; 3]], _) = if self.tessellates_with(ExecutionMode::Quads) {
            (&[[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]], Shape::Quad)
        } else if self.tessellates_with(ExecutionMode::Isolines) {
            (&[[0, 0, 0], [1, 0, 0]], Shape::Other)
        } else {
            (&[[1, 0, 0], [0, 1, 0], [0, 0, 1]], Shape::Triangles(vec![0]))
        };
        let is_at_corners = !self.is_on_device() || self.makes_only_corners(entry, &shape);
        if !is_at_corners {
            self.machine.memory.runs = Runs::AnyNumber;
        }
        let shape =
            if self.tessellates_with(ExecutionMode::PointMode) { Shape::Other } else { shape };
        let mut made = Vertices { shape, is_shuffled: self.is_on_device(), ..Vertices::default() };
        let invocation = &mut entry.prepare(self.machine, 1)?[0];
        for (index, corner) in (0..).zip(corners) {
            self.invoke(entry, invocation, |draw, input, vertex| match built_in(input) {
                Some((BuiltIn::TessCoord, axis @ 0..3)) if is_at_corners => {
                    Value::Bits(input.scalar.encode(corner[axis].into()))
                }
                _ => draw.before_rasteriser(input, vertex),
            })?;
            self.collect(entry, invocation, Some(index), &mut made);
        }
        Ok(made)
    }

    fn geometry(&mut self, entry: &Entry<'a>, rotation: u32) -> Result<Vertices, Stop> {
        let number = |mode| entry.mode_number(self.machine, mode);
        let count = limited(number(ExecutionMode::Invocations).unwrap_or(1))?;
        let most = number(ExecutionMode::OutputVertices).ok_or_else(Stop::malformed)?;
        let makes_triangles =
            entry.mode(self.machine, ExecutionMode::OutputTriangleStrip).is_some();
        let takes_triangles = entry.mode(self.machine, ExecutionMode::Triangles).is_some();
        let rotate = |vertex| match vertex {
            0..3 if takes_triangles => (vertex + rotation % 3) % 3,
            _ => vertex,
        };
        let (mut made, mut triangles) = (Vertices::default(), Vec::new());
        let invocation = &mut entry.prepare(self.machine, 1)?[0];
        for number in 0..count {
            let mut pause =
                self.invoke(entry, invocation, |draw, input, vertex| match built_in(input) {
                    Some((BuiltIn::InvocationId, _)) => Value::Bits(number.into()),
                    _ => draw.before_rasteriser(input, vertex.map(rotate)),
                })?;
            let (first, mut strip) = (made.count, made.count);
            while pause != Pause::Finished {
                if pause != Pause::EmitVertex {
                    strip = made.count;
                } else if made.count - first == most {
                    return Err(Stop::undefined("more vertices are emitted than OutputVertices"));
                } else {
                    self.machine.use_fuel(4 * entry.outputs.len())?;
                    self.collect(entry, invocation, Some(made.count), &mut made);
                    triangles.extend(made.count.checked_sub(3).filter(|&start| start >= strip));
                }
                pause = self.machine.run(invocation)?;
            }
        }
        made.shape = if makes_triangles { Shape::Triangles(triangles) } else { Shape::Other };
        Ok(made)
    }
}
