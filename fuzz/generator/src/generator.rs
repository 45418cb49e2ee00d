//! The state of one case in the making, and the writing of single instructions.

use crate::control::{Function, Helper};
use crate::memory::Buffers;
use crate::module::{Aggregate, Builder, Ty};
use crate::ops::descriptors::Descriptors;
use crate::script::{Dice, Record, Script};
use crate::stage::Entry;
use crate::values::Value;
use crate::{ExpressionCoverage, Generated, debug_info, ops, plan};
use rustc_hash::FxHashMap;
use spvhunt_case::{Case, Descriptor, Feature, FeatureSet, Inputs, ScalarType, Stage};
use spvhunt_spirv::spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op, Op, Word};

pub(crate) struct Generator {
    pub(crate) module: Builder,
    pub(crate) inputs: Inputs,
    /// For the choices of the statement at hand.
    pub(crate) dice: Dice,
    /// For its numbers.
    pub(crate) data: Dice,
    /// The entry point's statements that are still to come, last first.
    pub(crate) records: Vec<Record>,
    /// The statement at hand.
    pub(crate) record: Record,
    /// What a campaign has seen so far.
    pub(crate) steering: Option<ExpressionCoverage>,
    /// Each record that steering has replaced, and with what.
    replaced: Vec<(Record, Record)>,
    /// Whether most statements are expressions.
    pub(crate) favours_expressions: bool,
    pub(crate) type_ids: FxHashMap<Ty, Word>,
    pub(crate) aggregates: Vec<Aggregate>,
    /// The scalar types that new values take; a favoured one is listed more often.
    pub(crate) palette: Vec<ScalarType>,
    /// Each with the width that it is set for.
    pub(crate) float_modes: Vec<(ExecutionMode, u32)>,
    pub(crate) spec_constants: Vec<Value>,
    pub(crate) source_file: Option<Word>,
    pub(crate) buffers: Buffers,
    pub(crate) descriptors: Descriptors,
    pub(crate) helpers: Vec<Helper>,
    pub(crate) entry_names: Vec<(Stage, String)>,
    pub(crate) entry_count: usize,
    pub(crate) entry: Entry,
    pub(crate) function: Function,
    /// By id: whether a value has yet to reach an output.
    pub(crate) waiting: Vec<bool>,
    /// The operand chosen last, which the next should not be by accident.
    pub(crate) last_operand: Word,
    bindings: u32,
    swarm: FeatureSet,
    used: FeatureSet,
}

impl Generator {
    pub(crate) fn run(
        mut script: Script,
        allowed: FeatureSet,
        steering: Option<ExpressionCoverage>,
    ) -> Generated {
        let shapes = plan::pipelines(script.pipeline_dice(), allowed);
        let mut generator = Self { steering, ..Self::new(&script, allowed, shapes.concat().len()) };
        generator.choose_module_style();
        let pipelines = shapes.iter().map(|stages| generator.pipeline(&script, stages)).collect();
        generator.declare_buffers();
        generator.dice = script.module_dice().fork().fork();
        generator.state_fast_math();
        let debug_info = generator.choose_debug_info();
        if generator.module.has_groups() {
            generator.uses(Feature::DecorationGroups);
        }
        for (old, new) in &generator.replaced {
            script
                .records
                .iter_mut()
                .filter(|record| *record == old)
                .for_each(|record| *record = *new);
        }
        let Self { module, inputs, used, .. } = generator;
        let mut words = module.finish();
        if let Some(style) = debug_info {
            words = debug_info::describe(&words, style);
        }
        let case = Case { words, pipelines, inputs, ..Case::default() };
        Generated { case, features: used, bytes: script.bytes() }
    }

    fn new(script: &Script, allowed: FeatureSet, entry_count: usize) -> Self {
        let mut dice = script.module_dice();
        Self {
            module: Builder::default(),
            inputs: Inputs::default(),
            data: dice.fork(),
            dice,
            records: Vec::new(),
            record: Record::default(),
            steering: None,
            replaced: Vec::new(),
            favours_expressions: false,
            type_ids: FxHashMap::default(),
            aggregates: Vec::new(),
            palette: Vec::new(),
            float_modes: Vec::new(),
            spec_constants: Vec::new(),
            source_file: None,
            buffers: Buffers::default(),
            descriptors: Descriptors::default(),
            helpers: Vec::new(),
            entry_names: Vec::new(),
            entry_count,
            entry: Entry::new(Stage::Compute),
            function: Function::default(),
            waiting: Vec::new(),
            last_operand: 0,
            bindings: 0,
            swarm: plan::swarm(script, allowed),
            used: FeatureSet::NONE,
        }
    }

    fn choose_module_style(&mut self) {
        self.module.capability(Capability::Shader);
        let (old, new) = (self.dice.pick(&[0, 0, 0, 1, 2, 3, 3, 3]), 4 + self.dice.below(3));
        self.module.version = if self.opts(Feature::NewSpirv, 50) { new } else { old };
        self.module.groups_decorations = self.dice.chance(8) && self.may(Feature::DecorationGroups);
        self.buffers.use_buffer_block =
            self.dice.chance(30) && self.module.version == 3 || self.module.version < 3;
        if self.entry_count > 1 {
            self.uses(Feature::SeveralEntryPoints);
        }
        self.choose_palette();
        self.favours_expressions = self.dice.chance(15);
        if self.opts(Feature::FloatControls, 30) {
            self.choose_float_modes();
        }
        ops::debug::describe_source(self);
        self.choose_memory_model();
        self.choose_fast_math();
    }

    pub(crate) fn may(&self, feature: Feature) -> bool {
        self.swarm.contains(feature)
    }

    /// Those that a statement may use. Float controls are set for the whole module or not at all.
    pub(crate) fn features(&self) -> FeatureSet {
        let unset = [(Feature::FloatControls, 32), (Feature::SpecialsAtAllWidths, 64)];
        let unset = unset.into_iter().filter(|&(_, bits)| !self.preserves_specials(bits));
        self.swarm.without(unset.map(|(feature, _)| feature))
    }

    /// Goes on as if the statement at hand had been this one.
    pub(crate) fn replace_record(&mut self, record: Record) {
        self.replaced.push((std::mem::replace(&mut self.record, record), record));
    }

    pub(crate) fn uses(&mut self, feature: Feature) {
        self.used = self.used.with(feature);
    }

    pub(crate) fn has_used(&self, feature: Feature) -> bool {
        self.used.contains(feature)
    }

    /// Uses a feature if the case may.
    pub(crate) fn takes(&mut self, feature: Feature) -> bool {
        if self.may(feature) {
            self.uses(feature);
        }
        self.may(feature)
    }

    /// Uses a feature with this chance, if the case may.
    pub(crate) fn opts(&mut self, feature: Feature, percent: u32) -> bool {
        self.dice.chance(percent) && self.takes(feature)
    }

    /// Gives a variable the next binding, and returns its first descriptor.
    pub(crate) fn bind(&mut self, variable: Word) -> Descriptor {
        let descriptor =
            Descriptor { set: self.bindings / 3 % 2, binding: self.bindings, element: 0 };
        self.bindings += 1;
        self.module.decorate(variable, Decoration::DescriptorSet, &[descriptor.set]);
        self.module.decorate(variable, Decoration::Binding, &[descriptor.binding]);
        descriptor
    }

    /// An instruction with no result.
    pub(crate) fn emit(&mut self, op: Op, operands: &[u32]) {
        self.function.code.push(op, operands);
    }

    /// An instruction whose result is not a value: a pointer, an image or a sampler.
    pub(crate) fn emit_typed(&mut self, op: Op, type_id: Word, operands: &[u32]) -> Word {
        let id = self.module.id();
        self.function.code.push_parts(op, &[&[type_id, id], operands]);
        id
    }

    pub(crate) fn op(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Value {
        let type_id = self.type_id(ty);
        Value::new(self.emit_typed(op, type_id, operands), ty)
    }

    pub(crate) fn glsl(&mut self, op: GlslStd450Op, ty: Ty, operands: &[u32]) -> Value {
        let (type_id, set) = (self.type_id(ty), self.module.import("GLSL.std.450"));
        let id = self.module.id();
        self.function.code.push_parts(Op::ExtInst, &[&[type_id, id, set, op as u32], operands]);
        Value::new(id, ty)
    }

    /// `value` combined with an integer constant.
    pub(crate) fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.splat(value.ty, bits);
        self.op(op, value.ty, &[value.id, constant])
    }

    pub(crate) fn extract(&mut self, composite: Value, index: u32) -> Value {
        let ty = self.part(composite.ty, index);
        self.op(Op::CompositeExtract, ty, &[composite.id, index]).with(composite.fact)
    }
}
