//! Pipelines and their entry points. Stages are written in pipeline order, so that each one's
//! inputs are outputs that the one before it really wrote.

pub(crate) mod built_ins;
mod endings;
pub(crate) mod inputs;
mod layout;
pub(crate) mod outputs;
mod vertex_set;

use crate::generator::Generator;
use crate::memory::Variable;
use crate::plan;
use crate::script::Script;
use crate::subgroups::Promise;
use crate::values::Value;
use layout::{Draw, Workgroups};
use outputs::{Locations, Varying};
use spvhunt_case::{Feature, Pipeline, Stage, StageEntry};
use spvhunt_spirv::spirv::{BuiltIn, Op, Word};
use std::collections::BTreeMap;

const ODD_NAMES: [&str; 7] = ["a.b", "my main", "1st", "fn", "größe", "main(vf4;", "gl_main"];

/// The entry point being written.
pub(crate) struct Entry {
    pub(crate) stage: Stage,
    /// How many run; [`Generator::invocation_index`] tells them apart.
    pub(crate) invocations: u32,
    pub(crate) writes_buffers: bool,
    /// Whether all that the next stage needs is written already.
    pub(crate) may_return_early: bool,
    /// Whether an invocation may have returned or been discarded by now.
    pub(crate) may_have_left: bool,
    pub(crate) workgroups: Workgroups,
    pub(crate) workgroup_variables: u32,
    /// `None` unless it is a compute stage with subgroup operations.
    pub(crate) subgroups: Option<Promise>,
    draw: Draw,
    is_first: bool,
    /// Whether it ends a draw that has no fragment stage, so that a device shows none of its outputs.
    is_unseen: bool,
    /// Whether its positions must cover the pixel.
    feeds_rasteriser: bool,
    inputs: Vec<Varying>,
    outputs: Vec<Varying>,
    input_locations: u32,
    output_locations: Locations,
    attributes: BTreeMap<spvhunt_case::Varying, u64>,
    built_ins: Vec<(BuiltIn, Word)>,
    /// What a geometry stage must store again for each vertex.
    vertex_stores: Vec<(Variable, Value)>,
    /// Execution modes and their operands.
    modes: Vec<Vec<u32>>,
}

impl Entry {
    pub(crate) fn new(stage: Stage) -> Self {
        Self {
            stage,
            invocations: 1,
            writes_buffers: stage == Stage::Compute,
            may_return_early: matches!(stage, Stage::Compute | Stage::Fragment),
            may_have_left: false,
            workgroups: Workgroups::ONE,
            workgroup_variables: 0,
            subgroups: None,
            draw: Draw::TRIANGLE,
            is_first: true,
            is_unseen: false,
            feeds_rasteriser: false,
            inputs: Vec::new(),
            outputs: Vec::new(),
            input_locations: 0,
            output_locations: Locations::default(),
            attributes: BTreeMap::new(),
            built_ins: Vec::new(),
            vertex_stores: Vec::new(),
            modes: Vec::new(),
        }
    }
}

impl Generator {
    pub(crate) fn pipeline(&mut self, script: &Script, stages: &[Stage]) -> Pipeline {
        if plan::is_partial(stages) {
            self.takes(Feature::PartialPipelines);
        }
        self.dice = script.entry_dice(self.entry_names.len()).fork();
        let draw = Draw::choose(self, stages);
        let (mut entries, mut attributes, mut inputs) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (index, &stage) in stages.iter().enumerate() {
            let feeds_rasteriser = stages.get(index + 1) == Some(&Stage::Fragment);
            let is_unseen = index + 1 == stages.len() && stage < Stage::Fragment;
            self.entry = Entry {
                draw,
                is_first: index == 0,
                is_unseen,
                feeds_rasteriser,
                ..Entry::new(stage)
            };
            self.receive(inputs);
            entries.push(StageEntry { stage, entry: self.entry_point(script) });
            attributes.append(&mut self.entry.attributes);
            inputs = std::mem::take(&mut self.entry.outputs);
        }
        match stages {
            [Stage::Compute] => {
                let groups = [self.entry.workgroups.count, 1, 1];
                Pipeline::Compute { entry: entries.swap_remove(0).entry, groups }
            }
            _ => Pipeline::Graphics { stages: entries, vertices: draw.vertices, attributes },
        }
    }

    /// Writes the whole entry point, and returns its name.
    fn entry_point(&mut self, script: &Script) -> String {
        let (number, stage) = (self.entry_names.len(), self.entry.stage);
        self.uses(plan::stage_feature(stage));
        self.dice = script.entry_dice(number);
        self.data = self.dice.fork();
        let records =
            script.records.iter().filter(|record| record.owner(self.entry_count) == number);
        self.records = records.rev().copied().collect();
        self.function = self.new_function();
        self.entry.writes_buffers |=
            (self.dice.chance(45) || self.entry.is_unseen) && self.may(Feature::GraphicsStores);
        self.lay_out_invocations();
        let name = self.entry_name();
        self.control_subgroups(&name);
        let mut ending = self.dice.fork();
        // With the vertex set written first, the rest may return early.
        let vertex_set_first =
            matches!(stage, Stage::Vertex | Stage::TessellationEvaluation) && self.dice.chance(40);
        if vertex_set_first {
            self.write_vertex_set();
            self.entry.may_return_early = true;
        }
        self.statements(usize::MAX);
        (self.data, self.dice) = (ending.fork(), ending);
        self.end_stage(vertex_set_first);
        self.emit(Op::Return, &[]);
        self.declare_entry_point(&name);
        self.entry_names.push((stage, name.clone()));
        name
    }

    fn entry_name(&mut self) -> String {
        let stage = self.entry.stage;
        let name =
            if self.opts(Feature::OddNames, 6) { self.dice.pick(&ODD_NAMES) } else { "main" };
        let mut namesakes = self.entry_names.iter().filter(|other| other.1 == name).peekable();
        let (is_taken, clashes) =
            (namesakes.peek().is_some(), namesakes.any(|other| other.0 == stage));
        if !is_taken || !clashes && self.takes(Feature::SharedEntryNames) {
            return name.to_owned();
        }
        format!("{name}_{}x", self.entry_names.len())
    }

    fn declare_entry_point(&mut self, name: &str) {
        let mut function = std::mem::take(&mut self.function);
        self.add_function(&function);
        // Before SPIR-V 1.4 a variable may be listed twice, though not a built-in (VUID 09658).
        if let Some(&first) =
            function.interface.iter().find(|id| !self.module.built_ins.contains(id))
            && self.module.version < 4
            && self.entry.stage == Stage::Fragment
            && self.opts(Feature::UnusedInterface, 3)
        {
            function.interface.push(first);
        }
        let head = [self.entry.stage.model() as u32, function.id];
        self.module.entry_points.push_text(Op::EntryPoint, &head, name, &function.interface);
        if self.may(Feature::SeveralEntryPoints)
            && self.entry.stage == Stage::Compute
            && self.opts(Feature::SharedEntryFunctions, 3)
        {
            self.uses(Feature::SeveralEntryPoints);
            let alias = format!("alias_{}x", self.entry_names.len());
            self.module.entry_points.push_text(Op::EntryPoint, &head, &alias, &function.interface);
        }
        let float_modes = self.float_modes.iter().map(|&(mode, bits)| vec![mode as u32, bits]);
        for mode in self.entry.modes.drain(..).chain(float_modes) {
            self.module.modes.push_parts(Op::ExecutionMode, &[&[function.id], &mode]);
        }
    }

    /// Whether invocations may see different values. Evaluation invocations never do, since a device
    /// orders their vertices as it likes.
    pub(crate) fn may_diverge(&self) -> bool {
        self.entry.invocations > 1
            && self.entry.stage != Stage::TessellationEvaluation
            && !self.function.is_shared
    }

    /// Notes a write to a buffer or an image.
    pub(crate) fn note_memory_write(&mut self) {
        if self.entry.stage != Stage::Compute {
            self.uses(Feature::GraphicsStores);
        }
    }

    /// Whether a place in memory can be the invocation's own to change.
    pub(crate) fn has_own_memory(&self) -> bool {
        self.has_output_buffer() && matches!(self.entry.stage, Stage::Compute | Stage::Fragment)
    }

    /// Whether memory may be read back. A device may run any invocation of a draw twice.
    pub(crate) fn may_read_back(&self) -> bool {
        self.has_output_buffer() && self.entry.stage == Stage::Compute
    }
}
