//! Which definitions the entry points need.

use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::dr::{Function, Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, Module};

/// The ids that the entry points' effects, or one of `pinned`, depend on.
pub(crate) fn live_ids(module: &Module, pinned: &FxHashSet<Word>) -> FxHashSet<Word> {
    let mut marker = Marker::new(module, pinned);
    let outermost = module.global_inst_iter().filter_map(|global| global.result_id);
    for id in outermost.chain(module.functions.iter().filter_map(Function::def_id)) {
        if pinned.contains(&id) {
            marker.mark(id);
        }
    }
    marker.live
}

/// Few ids that, if pinned, make everything live.
pub(crate) fn unused_roots(module: &Module) -> Vec<Word> {
    let nothing = FxHashSet::default();
    let mut marker = Marker::new(module, &nothing);
    let mut all: Vec<_> = module.all_inst_iter().filter_map(|each| each.result_id).collect();
    all.extend(module.functions.iter().rev().filter_map(Function::def_id));
    all.reverse();
    all.retain(|&id| {
        let is_root = !marker.live.contains(&id);
        marker.mark(id);
        is_root
    });
    all
}

struct Marker<'m> {
    pinned: &'m FxHashSet<Word>,
    definitions: FxHashMap<Word, &'m Instruction>,
    functions: FxHashMap<Word, &'m Function>,
    /// Stores that matter only once their variable turns out to be read.
    unread_stores: FxHashMap<Word, Vec<&'m Instruction>>,
    live: FxHashSet<Word>,
    pending: Vec<Word>,
}

impl<'m> Marker<'m> {
    fn new(module: &'m Module, pinned: &'m FxHashSet<Word>) -> Self {
        let definitions = module.all_inst_iter().filter_map(|each| Some((each.result_id?, each)));
        let functions = module.functions.iter().filter_map(|each| Some((each.def_id()?, each)));
        let mut marker = Self {
            pinned,
            definitions: definitions.collect(),
            functions: functions.collect(),
            unread_stores: FxHashMap::default(),
            live: FxHashSet::default(),
            pending: Vec::new(),
        };
        for global in module.global_inst_iter().filter(|global| global.result_id.is_none()) {
            let ids = global.ids();
            match global.op() {
                Op::EntryPoint | Op::GroupDecorate | Op::GroupMemberDecorate => {
                    marker.pending.extend(ids.take(1));
                }
                Op::ExecutionModeId | Op::DecorateId => marker.pending.extend(ids.skip(1)),
                Op::Source | Op::Line => marker.pending.extend(ids),
                // This constant overrides LocalSize whether or not it is used.
                _ if global.operands.contains(&Operand::BuiltIn(BuiltIn::WorkgroupSize)) => {
                    marker.pending.extend(ids);
                }
                _ => {}
            }
        }
        module.interludes.iter().for_each(|interlude| marker.need(&interlude.instruction));
        marker.propagate();
        marker
    }

    fn mark(&mut self, id: Word) {
        self.pending.push(id);
        self.propagate();
    }

    fn propagate(&mut self) {
        while let Some(id) = self.pending.pop() {
            if !self.live.insert(id) {
                continue;
            }
            if let Some(definition) = self.definitions.get(&id) {
                self.need(definition);
            }
            if let Some(function) = self.functions.get(&id) {
                self.need_effects(function);
            }
            for store in self.unread_stores.remove(&id).unwrap_or_default() {
                self.need(store);
            }
        }
    }

    fn need(&mut self, instruction: &Instruction) {
        self.pending.extend(instruction.ids().chain(instruction.result_type));
    }

    fn need_effects(&mut self, function: &'m Function) {
        for instruction in function.all_inst_iter() {
            match instruction.result_id {
                Some(id) if self.pinned.contains(&id) || self.has_effect(instruction) => {
                    self.pending.push(id);
                }
                Some(_) => {}
                None => match self.private_destination(instruction) {
                    Some(variable) if !self.live.contains(&variable) => {
                        self.unread_stores.entry(variable).or_default().push(instruction);
                    }
                    _ => self.need(instruction),
                },
            }
        }
    }

    /// For an instruction with a result. One that is handed a pointer may write through it.
    fn has_effect(&self, instruction: &Instruction) -> bool {
        match instruction.op() {
            Op::FunctionCall | Op::FunctionParameter | Op::Label | Op::ReportIntersectionKHR => {
                true
            }
            Op::Load
            | Op::Variable
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::ImageTexelPointer
            | Op::ArrayLength
            | Op::CopyObject
            | Op::Bitcast
            | Op::Select
            | Op::Phi => false,
            _ => instruction.ids().any(|id| {
                let ty = self.definitions.get(&id).and_then(|value| value.result_type);
                ty.and_then(|ty| self.definitions.get(&ty))
                    .is_some_and(|ty| ty.op() == Op::TypePointer)
            }),
        }
    }

    /// The variable that a store writes, if nothing outside the shader can see it.
    fn private_destination(&self, store: &Instruction) -> Option<Word> {
        use StorageClass::{Function, Private, Workgroup};
        let mut step = matches!(store.op(), Op::Store | Op::CopyMemory).then_some(store)?;
        for _ in 0..32 {
            step = self.definitions.get(&step.id_at(0)?)?;
            match (step.op(), step.operands.first()?) {
                (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, _) => {}
                (Op::Variable, Operand::StorageClass(Function | Private | Workgroup)) => {
                    return step.result_id;
                }
                _ => break,
            }
        }
        None
    }
}
