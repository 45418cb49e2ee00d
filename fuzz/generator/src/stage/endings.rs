//! What each stage does after its last statement.

use super::built_ins;
use super::outputs::{Binding, Varying};
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{BOOL, F32, I32};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, Stage};
use spvhunt_spirv::spirv::{
    BuiltIn, ExecutionMode as Mode, MemorySemantics, Op, Scope, StorageClass,
};

/// More results than this are folded together, to keep interfaces short.
const MAX_RESULTS: u32 = 4;

impl Generator {
    pub(super) fn end_stage(&mut self, has_vertex_set: bool) {
        self.use_remaining_inputs();
        match self.entry.stage {
            Stage::Compute => {
                // A case with nothing to compare would be wasted.
                if self.leftovers().is_empty() {
                    crate::ops::memory::load_input(self);
                }
                self.drain(0);
            }
            Stage::Fragment => {
                self.write_fragment_built_ins();
                self.write_results();
            }
            Stage::Geometry => self.emit_primitive(),
            Stage::TessellationControl => {
                self.write_vertex_set();
                self.write_patch();
                self.write_results();
            }
            Stage::Vertex | Stage::TessellationEvaluation => {
                if !has_vertex_set {
                    self.write_vertex_set();
                }
                self.write_results();
            }
        }
    }

    /// Most inputs are read, so that an early stage's results reach the end of the pipeline.
    fn use_remaining_inputs(&mut self) {
        for index in 0..self.entry.inputs.len() {
            let input = &self.entry.inputs[index];
            let odds = if input.is_vertex_set { 40 } else { 80 };
            if input.variable.is_some() {
                continue;
            }
            if self.dice.chance(odds) {
                self.read_input(index);
            } else if self.opts(Feature::UnusedInterface, 30) {
                self.input_varying(index);
            }
        }
        if self.opts(Feature::UnusedInterface, 20) {
            built_ins::list_unused(self);
        }
        let is_tessellation =
            matches!(self.entry.stage, Stage::TessellationControl | Stage::TessellationEvaluation);
        if self.dice.chance(if is_tessellation { 45 } else { 10 }) {
            built_ins::read(self);
        }
    }

    fn write_results(&mut self) {
        self.drain(self.free_locations().min(MAX_RESULTS) as usize);
        let is_compared = |output: &Varying| {
            !output.is_vertex_set
                && !matches!(output.binding, Binding::BuiltIn(_))
                && output.fact != Fact::ANY
        };
        if self.leftovers().is_empty() && !self.entry.outputs.iter().any(is_compared) {
            crate::ops::memory::load_input(self);
        }
        let leftovers = self.leftovers();
        let block = &leftovers[..leftovers.len().min(3)];
        let has_room = !block.is_empty() && self.free_locations() > 2 * block.len() as u32;
        if has_room && self.entry.stage != Stage::Fragment && self.opts(Feature::IoBlocks, 30) {
            self.write_block(block);
        }
        self.leftovers().into_iter().for_each(|value| self.sink(value));
        if self.entry.stage == Stage::TessellationControl {
            self.read_other_vertex();
        }
    }

    /// After a barrier, one control invocation may read what another wrote.
    fn read_other_vertex(&mut self) {
        let plain = |output: &&Varying| !output.is_patch && output.members.is_empty();
        let Some(output) = self.dice.among(self.entry.outputs.iter().filter(plain)).cloned() else {
            return;
        };
        if !(self.free_locations() > 0
            && self.may(Feature::Barriers)
            && self.opts(Feature::OutputReads, 60))
        {
            return;
        }
        self.uses(Feature::Barriers);
        // Only without the memory model does the barrier order outputs by itself.
        let outputs = MemorySemantics::OUTPUT_MEMORY | MemorySemantics::ACQUIRE_RELEASE;
        let operands = match self.has_memory_model() {
            true => [Scope::Workgroup as u32, Scope::Workgroup as u32, outputs.bits()],
            false => [Scope::Workgroup as u32, Scope::Invocation as u32, 0],
        };
        let operands = operands.map(|operand| self.uint(operand));
        self.emit(Op::ControlBarrier, &operands);
        let root = output.variable.expect("an output is declared when it is added");
        let vertex = self.index(self.entry.invocations);
        let variable = Variable::new(root, StorageClass::Output, output.ty).at(vertex, output.ty);
        let value = self.load(&variable).with(output.fact);
        self.sink(value);
    }

    /// One invocation writes the levels, which are all 1, and the patch's other values.
    fn write_patch(&mut self) {
        let count = self.dice.pick(&[0, 1, 1, 2]).min(self.free_locations() as usize / 4);
        let values: Vec<Value> = self.leftovers().into_iter().take(count).collect();
        let write = |g: &mut Self| {
            for (built_in, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
                g.write_levels(built_in, length);
            }
            values.iter().for_each(|&value| drop(g.write_varying(value, true)));
            true
        };
        if self.entry.invocations == 1 {
            write(self);
            return;
        }
        self.uses(Feature::Selections);
        let writer = self.dice.below(self.entry.invocations);
        let operands = [self.invocation_index().id, self.splat(I32, writer.into())];
        let is_writer = self.op(Op::IEqual, BOOL, &operands);
        self.only_if(is_writer.id, write);
    }

    fn write_levels(&mut self, built_in: BuiltIn, length: u32) {
        let (ty, one) = (self.array(F32, length), F32.scalar().encode(1.0));
        let mut varying =
            Varying { is_patch: true, ..Varying::new(ty, Binding::BuiltIn(built_in), Fact::UNIT) };
        let variable = self.declare_varying(&mut varying, StorageClass::Output, None);
        if self.dice.chance(70) {
            let ones = self.constant(ty, &[one; 4][..length as usize]);
            return self.store(&variable, ones);
        }
        for index in 0..length {
            let (element, one) = (variable.at(self.uint(index), F32), self.constant(F32, &[one]));
            self.store(&element, one);
        }
    }

    fn emit_primitive(&mut self) {
        let (mode, count) = match self.dice.below(3) {
            _ if self.entry.feeds_rasteriser => (Mode::OutputTriangleStrip, 3),
            0 if self.may(Feature::PointSize) => (Mode::OutputPoints, 1),
            1 => (Mode::OutputLineStrip, 2),
            _ => (Mode::OutputTriangleStrip, 3),
        };
        let spare = self.dice.pick(&[0, 0, 1]);
        self.mode(mode, &[]);
        self.mode(Mode::OutputVertices, &[count + spare]);
        let position = self.write_vertex_set_here(mode == Mode::OutputPoints);
        self.write_primitive_built_ins();
        self.write_results();
        self.emit(Op::EmitVertex, &[]);
        // Emitting leaves every output undefined.
        let stores = std::mem::take(&mut self.entry.vertex_stores);
        for vertex in 1..count as usize {
            stores.iter().for_each(|(variable, value)| self.store(variable, *value));
            if self.entry.feeds_rasteriser {
                let corner = self.covering_corner(vertex);
                self.store(&position, corner);
            }
            self.emit(Op::EmitVertex, &[]);
        }
        if self.dice.chance(70) {
            self.emit(Op::EndPrimitive, &[]);
        }
    }

    /// There is one layer. The next stage reads neither value.
    fn write_primitive_built_ins(&mut self) {
        for built_in in [BuiltIn::PrimitiveId, BuiltIn::Layer] {
            if self.opts(Feature::GeometryBuiltIns, 20) {
                let value = if built_in == BuiltIn::Layer {
                    self.constant(I32, &[0])
                } else {
                    self.exact(I32)
                };
                let mut varying = Varying::new(I32, Binding::BuiltIn(built_in), Fact::UNIT);
                let variable = self.declare_varying(&mut varying, StorageClass::Output, None);
                self.store_output(&variable, value);
            }
        }
    }

    fn write_fragment_built_ins(&mut self) {
        // Once declared, each must be written on every path.
        if self.entry.may_have_left {
            return;
        }
        if self.opts(Feature::FragDepth, 12) {
            self.mode(Mode::DepthReplacing, &[]);
            // The primitive lies at depth 0.
            if self.opts(Feature::DepthModes, 30) {
                self.mode(Mode::DepthGreater, &[]);
            }
            let depth = self.between(F32, 0.0, 1.0);
            let variable = self.add_varying(Varying::new(
                F32,
                Binding::BuiltIn(BuiltIn::FragDepth),
                depth.fact,
            ));
            self.store(&variable, depth);
        } else if self.opts(Feature::DepthModes, 8) {
            self.mode(Mode::EarlyFragmentTests, &[]);
        }
        if self.opts(Feature::SampleMask, 8) {
            let (ty, bits) = (self.array(I32, 1), self.exact(I32));
            let mask = self.with_constant(Op::BitwiseOr, bits, 1);
            let variable = self.add_varying(Varying::new(
                ty,
                Binding::BuiltIn(BuiltIn::SampleMask),
                Fact::UNIT,
            ));
            let element = variable.at(self.uint(0), I32);
            self.store(&element, mask);
        }
    }
}
